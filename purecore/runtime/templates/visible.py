"""The text that a reader of an HTML page sees."""

from __future__ import annotations

import re
from collections import defaultdict
from html.parser import HTMLParser

_UNSEEN = frozenset({"script", "style", "template", "title"})
_CELLS = frozenset({"td", "th"})
_is_void = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr").fullmatch
_is_block = re.compile(
    "address|article|aside|blockquote|br|caption|dd|details|dialog|div|dl|dt|fieldset|figcaption|figure|footer|form"
    "|h[1-6]|header|hr|legend|li|main|nav|ol|option|p|pre|section|summary|table|tr|ul"
).fullmatch
# Their end tags may be left out: the next of the same name ends them.
_SELF_ENDING = frozenset({"p", "li", "dd", "dt", "td", "th", "tr", "option"})
_LISTS = frozenset({"ul", "ol", "dl", "table"})
_NOT_DISPLAYED = re.compile(r"(^|;)\s*display\s*:\s*none", re.IGNORECASE)
# Eight digits are already past the last character, and Python refuses to read thousands.
_NUMBERED = re.compile("&#0*([0-9]{1,8})[0-9]*")


def visible_text(html: str) -> str:
    """Each block is a line, and each run of blanks in it one space. Style sheets are not read."""
    reader = _Reader()
    reader.feed(_NUMBERED.sub(r"&#\1", html))
    reader.close()
    lines = (" ".join(line.split()) for line in "".join(reader.pieces).split("\n"))
    return "\n".join(filter(None, lines))


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        # Each open element, whether it is hidden, and whether it keeps its line breaks.
        self._open = [("", False, False)]
        # Where each name stands in that list, so that an end tag with no start costs no search.
        self._depths: dict[str, list[int]] = defaultdict(list)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _SELF_ENDING:
            self._close(tag, _LISTS)
        _, hidden, keeps_lines = self._open[-1]
        given = dict(attrs)
        hidden = hidden or tag in _UNSEEN or "hidden" in given or bool(_NOT_DISPLAYED.search(given.get("style") or ""))
        if not hidden:
            self._part(tag)
        if not _is_void(tag):
            self._depths[tag].append(len(self._open))
            self._open.append((tag, hidden, keeps_lines or tag == "pre"))

    def handle_endtag(self, tag: str) -> None:
        if not self._open[-1][1]:
            self._part(tag)
        self._close(tag, frozenset())

    def handle_data(self, data: str) -> None:
        _, hidden, keeps_lines = self._open[-1]
        if not hidden:
            self.pieces.append(data if keeps_lines else data.replace("\n", " "))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """A browser takes `<![` for a comment that the next `>` ends. Older Pythons expect SGML there, and raise."""
        return self.parse_bogus_comment(i)

    def _part(self, tag: str) -> None:
        self.pieces.append("\n" if _is_block(tag) else " " if tag in _CELLS else "")

    def _close(self, tag: str, barriers: frozenset[str]) -> None:
        if (depth := self._innermost(tag)) > max(map(self._innermost, barriers), default=0):
            while len(self._open) > depth:
                self._depths[self._open.pop()[0]].pop()

    def _innermost(self, tag: str) -> int:
        return depths[-1] if (depths := self._depths.get(tag)) else 0
