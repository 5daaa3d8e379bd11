"""What an importer is given, and what it gives back."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from purecore.grammar.nodes.document import Comment, Item
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.suggestions import nearest_word
from purecore.model.types.base import Type

# A byte-order mark or blanks, then `<`, in UTF-8 or UTF-16.
_XML_START = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\x00]*<")


class InputFile(NamedTuple):
    path: str
    content: bytes

    @property
    def is_xml(self) -> bool:
        return _XML_START.match(self.content) is not None


class Refused(Exception):
    """Nothing can be imported. The reason is a diagnostic if it has a place, else a sentence."""

    def __init__(self, reason: Diagnostic | str) -> None:
        super().__init__(reason if isinstance(reason, str) else reason.message)
        self.reason = reason


class Job(NamedTuple):
    """The files to import together, the patterns of the names to keep, and how to read a file that one refers to.

    `is_empty` says whether a search finds that a type has no value, which `check` would report as an error.
    """

    files: tuple[InputFile, ...]
    only: tuple[str, ...] = ()
    read: Callable[[str], bytes] | None = None
    is_empty: Callable[[Type], bool] = lambda type: False

    def chosen(self, names: Iterable[str], noun: str) -> list[str]:
        """The names that `only` keeps, in order and whatever their case. A pattern that keeps none is refused."""
        known = list(names)
        kept: set[str] = set()
        for pattern in self.only:
            matches = [name for name in known if name == pattern or fnmatchcase(name.lower(), pattern.lower())]
            if not matches:
                hint = f" Did you mean `{nearest}`?" if (nearest := nearest_word(pattern, known)) else ""
                raise Refused(f"`--only {pattern}` matches no {noun}.{hint}")
            kept.update(matches)
        return [name for name in known if name in kept or not self.only]


class Imported(NamedTuple):
    """The items to print, and a warning for each thing left out, with its place in the document."""

    items: tuple[Item | Comment, ...]
    warnings: tuple[Diagnostic, ...] = ()
