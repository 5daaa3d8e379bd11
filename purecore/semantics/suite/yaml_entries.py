"""A config's YAML as keys and values with their spans. Every scalar stays text.

It reads the parser's events, not a composed tree, so that it can stop at a limit before doing the work.
"""

from __future__ import annotations

import re
from typing import NamedTuple, TypeAlias

import yaml

from purecore.grammar.nodes.lines import Word
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Source, Span
from purecore.semantics.suite.codes import SuiteCode

LONGEST_CONFIG = 250_000
DEEPEST_NESTING = 64

_AROUND_VALUE = r"(?m)^\ufeff?[ \xa0]*+(?:\w++[ \xa0]*+:|-)?[ \xa0]*+|(?<![ \xa0])[ \xa0]++(?=\r|$)"
_SHAPE = "Each line is `key: value`, with a space after the colon. Put a value in quotes if it holds `: ` or ` #`."


class Collection(NamedTuple):
    """A list, or a mapping with its keys and values in turn. `size` counts characters with aliases expanded."""

    is_mapping: bool
    items: tuple[Node, ...]
    size: int
    span: Span


Node: TypeAlias = Word | Collection


class Entry(NamedTuple):
    key: Word
    value: Node

    @property
    def span(self) -> Span:
        return self.key.span.through(self.value.span)


class _Refused(Exception):
    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


def read_entries(source: Source) -> list[Entry] | Diagnostic:
    """The top-level entries in order, or the fault that stops the reading."""
    root = read_root(source)
    try:
        return root if isinstance(root, Diagnostic) else _entries(root)
    except _Refused as refusal:
        return refusal.diagnostic


def read_root(source: Source) -> Node | Diagnostic | None:
    """The document, whatever its shape. An empty one is None."""
    try:
        if len(source.text) > LONGEST_CONFIG:
            raise _past_limit(f"This config is longer than {LONGEST_CONFIG:,} characters.", source.span(0, 0))
        return _Reader(source).document()
    except _Refused as refusal:
        return refusal.diagnostic
    except yaml.reader.ReaderError as error:
        at = error.position
        message = f"YAML does not allow the character U+{ord(source.text[at]):04X}."
        return Diagnostic(SuiteCode.BAD_YAML, message, source.span(at, at + 1))
    except yaml.MarkedYAMLError as error:
        return _syntax_error(source, error)
    except (ValueError, OverflowError):
        # PyYAML passes on Python's complaint about an escape such as `\UFFFFFFFF`, with no position.
        return Diagnostic(SuiteCode.BAD_YAML, "This config holds an escape that is no character.", source.span(0, 0))


def _syntax_error(source: Source, error: yaml.MarkedYAMLError) -> Diagnostic:
    # What was never finished is best shown where it began.
    unfinished = error.context and any(word in error.context for word in ("simple key", "quoted", "flow"))
    mark = error.context_mark if unfinished and error.context_mark else error.problem_mark
    at = min(mark.index if mark else 0, len(source.text))
    if unfinished and "simple key" in str(error.context):
        cause = "this line has no `: ` after its key"
    elif "flow" in str(error.context):
        cause = "this bracket is not closed, or what it holds is not parted by commas"
    elif "end of stream" in str(error.problem):
        cause = "this quote is never closed"
    elif "block" in str(error.context) or "document start" in str(error.problem):
        cause = "this does not line up with the keys above it, or follows a finished value"
    elif "cannot start" in str(error.problem):
        cause = f"no key or value may start with {source.text[at : at + 1]!r}"
    elif "mapping values" in str(error.problem):
        cause = "a second `: ` stands in one entry, or this line is indented under a value"
    else:
        cause = str(error.problem)
    span = source.span(at, min(at + 1, len(source.text)))
    return Diagnostic(SuiteCode.BAD_YAML, f"This is not valid YAML: {cause}.", span, help=_SHAPE)


def _bad(message: str, span: Span, hint: str = "") -> _Refused:
    return _Refused(Diagnostic(SuiteCode.BAD_YAML, message, span, help=hint))


def _past_limit(message: str, span: Span) -> _Refused:
    return _Refused(Diagnostic(SuiteCode.CONFIG_PAST_LIMIT, message, span))


def _entries(root: Node | None) -> list[Entry]:
    if root is None:
        return []
    if not isinstance(root, Collection) or not root.is_mapping:
        raise _bad("A config must be made of keys and values.", root.span, _SHAPE)
    entries = []
    for key, value in zip(root.items[::2], root.items[1::2], strict=True):
        if not isinstance(key, Word):
            raise _bad("A config's key must be a word.", key.span, _SHAPE)
        entries.append(Entry(key, value))
    return entries


def _size(node: Node) -> int:
    return len(node.text) + 1 if isinstance(node, Word) else node.size


def _with_plain_spaces(text: str) -> str:
    """Tabs become spaces, as do the no-break spaces that pasting leaves around a key or a value. No offset moves."""
    text = text.replace("\t", " ")
    if "\xa0" not in text:
        return text
    return re.sub(_AROUND_VALUE, lambda found: found.group().replace("\xa0", " "), text)


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._events = yaml.parse(_with_plain_spaces(source.text), Loader=yaml.BaseLoader)
        self._anchors: dict[str, Node] = {}
        self._expanded = 0

    def document(self) -> Node | None:
        root = None
        for event in self._events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            node = self._node(event, 1)
            if isinstance(node, Word) and not node.text:
                continue
            if root is not None:
                raise _bad("A config is one YAML document, but a second begins here.", node.span)
            root = node
        return root

    def _span(self, event: yaml.Event) -> Span:
        assert event.start_mark and event.end_mark
        return self._source.span(event.start_mark.index, event.end_mark.index)

    def _node(self, event: yaml.NodeEvent, depth: int) -> Node:
        span = self._span(event)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), span)
        if getattr(event, "tag", None):
            raise _bad("A config's values take no YAML tag.", span, "Put a value that starts with `!` in quotes.")
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = Word(_whole_characters(event.value, span), span)
        else:
            node = self._collection(isinstance(event, yaml.MappingStartEvent), span, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, name: str, span: Span) -> Node:
        if name not in self._anchors:
            message = f"No finished value above has the anchor `&{name}`."
            raise _bad(message, span, "Put a value that starts with `*` in quotes.")
        node = self._anchors[name]
        self._expanded += _size(node)
        if self._expanded > LONGEST_CONFIG:
            raise _past_limit(f"This config's aliases expand to more than {LONGEST_CONFIG:,} characters.", span)
        return node._replace(span=span)

    def _collection(self, is_mapping: bool, opening: Span, depth: int) -> Collection:
        if depth > DEEPEST_NESTING:
            raise _past_limit(f"This config nests more than {DEEPEST_NESTING} levels deep.", opening)
        items = []
        while isinstance(event := next(self._events), yaml.NodeEvent):
            items.append(self._node(event, depth + 1))
        # A block has no closing bracket, and its end is reported at the next key.
        closing = self._span(event)
        last = closing if closing.text or not items else items[-1].span
        return Collection(is_mapping, tuple(items), 1 + sum(map(_size, items)), opening.through(last))


def _whole_characters(text: str, span: Span) -> str:
    """Join the surrogate pairs that JSON's escapes make, and refuse half of one."""
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise _bad("This text holds an escape that is only half of a character.", span) from None
