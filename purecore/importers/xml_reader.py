"""Reads XML into elements that know their place. A document type is refused, and with it every entity."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NoReturn
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler

import attrs
from defusedxml import DefusedXmlException
from defusedxml.expatreader import DefusedExpatParser

from purecore.importers.job import InputFile, Refused
from purecore.model.source.diagnostics import Code, Diagnostic
from purecore.model.source.spans import Source, Span

_DEEPEST = 200
_LONGEST_TAG_SHOWN = 400


class XmlCode(Code):
    BAD_XML = "E5100"


@attrs.define(eq=False)
class Element:
    """Names are local, because the versions of one format differ in little but their namespaces."""

    tag: str
    namespace: str
    attributes: dict[str, str]
    source: Source
    offset: int
    children: list[Element] = attrs.Factory(list)
    text: str = ""

    @property
    def span(self) -> Span:
        """The start tag, as far as its first line goes."""
        tag = self.source.text[self.offset : self.offset + _LONGEST_TAG_SHOWN].partition("\n")[0].rstrip()
        return self.source.span(self.offset, self.offset + (tag.find(">") + 1 or len(tag)))

    def get(self, attribute: str, default: str = "") -> str:
        return self.attributes.get(attribute, "").strip() or default

    def flag(self, attribute: str, *, default: bool = False) -> bool:
        return self.get(attribute, str(default)).lower() in ("true", "1")

    def every(self, tag: str, *inner: str) -> list[Element]:
        """The elements at the end of a path of tags."""
        found = [child for child in self.children if child.tag == tag]
        return [each for child in found for each in child.every(*inner)] if inner else found

    def first(self, tag: str, *inner: str) -> Element | None:
        return next(iter(self.every(tag, *inner)), None)

    def text_of(self, tag: str, *inner: str) -> str:
        found = self.first(tag, *inner)
        return found.text.strip() if found else ""

    def descendants(self) -> Iterator[Element]:
        pending = [self]
        while pending:
            yield (element := pending.pop())
            pending += reversed(element.children)


def read_xml(file: InputFile) -> Element:
    # The parser decodes the bytes by itself. This text only shows a diagnostic's line.
    builder = _Builder(Source(file.path, file.content.decode(json.detect_encoding(file.content), "replace")))
    try:
        builder.parser.feed(file.content)
        builder.parser.close()
    except DefusedXmlException:
        builder.refuse("This file has a `<!DOCTYPE>`, whose entities could expand without end or read other files.")
    except SAXParseException as error:
        builder.refuse(f"This is not well-formed XML: {error.getMessage()}.")
    except (LookupError, ValueError):
        builder.refuse("The encoding that this file declares cannot be read. Save it as UTF-8.")
    return builder.root


class _Builder(ContentHandler):
    root: Element

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source = source
        self.open: list[tuple[Element, list[str]]] = []
        self.parser = DefusedExpatParser(namespaceHandling=True, forbid_dtd=True)
        self.parser.setContentHandler(self)

    def offset(self) -> int:
        starts = self.source.line_starts
        line = min(self.parser.getLineNumber() or 1, len(starts))
        return min(starts[line - 1] + (self.parser.getColumnNumber() or 0), len(self.source.text))

    def refuse(self, message: str) -> NoReturn:
        at = self.offset()
        raise Refused(Diagnostic(XmlCode.BAD_XML, message, self.source.span(at, at))) from None

    def startElementNS(self, name: tuple[str | None, str], qname: str | None, attrs: Any) -> None:
        if len(self.open) == _DEEPEST:
            self.refuse(f"Elements are nested more than {_DEEPEST} deep here.")
        # An attribute of the format itself wins over a vendor's of the same name.
        ordered = sorted(attrs.items(), key=lambda pair: pair[0][0] is None)
        element = Element(name[1], name[0] or "", {key[1]: text for key, text in ordered}, self.source, self.offset())
        if self.open:
            self.open[-1][0].children.append(element)
        else:
            self.root = element
        self.open.append((element, []))

    def characters(self, content: str) -> None:
        self.open[-1][1].append(content)

    def endElementNS(self, name: tuple[str | None, str], qname: str | None) -> None:
        element, pieces = self.open.pop()
        element.text = "".join(pieces)
