"""Rewrites a `case` block by changing only the lines and values that differ, so that comments stay where they are."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from purecore.grammar.formatting.expression_printer import expression_text
from purecore.grammar.formatting.printer import print_items
from purecore.grammar.formatting.quoting import id_text
from purecore.grammar.nodes import checks as nodes
from purecore.grammar.nodes import expressions as syntax
from purecore.grammar.nodes.document import Document
from purecore.model.source.spans import Span


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def rewritten(document: Document, old: nodes.Case | nodes.Skip, new: nodes.Case, was: nodes.Case | None) -> str:
    """The document's text with `new` for `old`. `was` is `old` as we would write it, which may be another spelling."""
    text, editor = document.source.text, _Editor(document, new)
    if isinstance(old, nodes.Case) and editor.is_spread(old):
        edits = list(editor.of_block(old, was))
    else:
        edits = [editor.of_whole(old.span)]
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda each: (each.start, each.end)):
        pieces += [text[done : edit.start], edit.text.replace("\n", document.source.line_ending)]
        done = max(done, edit.end)
    return "".join(pieces) + text[done:]


class _Editor:
    def __init__(self, document: Document, new: nodes.Case) -> None:
        self._document, self._source, self._new = document, document.source, new

    def is_spread(self, block: nodes.Case) -> bool:
        """Whether each of its lines, and its closing brace, begins a line of the file."""
        starts = [*(line.span.start for line in block.body), block.span.end - 1]
        return not any(self._indent(start).strip() for start in starts)

    def of_whole(self, span: Span) -> _Edit:
        first, *rest = print_items([self._new]).rstrip("\n").split("\n")
        if (comments := [f"  {each}" for each in self._comments(span)]) and not rest:
            first, rest = first.removesuffix("}").rstrip(), ["}"]
        return _Edit(span.start, span.end, "\n".join([first, *comments, *rest]))

    def of_block(self, old: nodes.Case, was: nodes.Case | None) -> Iterator[_Edit]:
        if old.id.text != self._new.id.text:
            yield _Edit(old.id.span.start, old.id.span.end, id_text(self._new.id.text))
        stated = {self._printed(line) for line in (was.body if was else ()) if isinstance(line, nodes.Expectation)}
        topics = Counter(_topic(line) for line in old.body if self._printed(line) not in stated)
        lines = self._with_old_saves(_split_like(self._new.body, old.body), old.body)
        # The order of saves counts, so they are paired by their places alone.
        partners = _paired(lines, old.body, (lambda it: isinstance(it, nodes.Saves) or self._printed(it), _topic))
        indent = self._indent(old.body[0].span.start) if old.body else "  "
        place = self._line_after(old.span.start)
        for at, line in enumerate(lines):
            if (partner := partners.get(at)) is None:
                yield _Edit(place, place, indent + self._printed(line, indent) + "\n")
                continue
            place = self._line_after(partner.span.end)
            now, before = self._printed(line), self._printed(partner)
            is_respelt = now in stated and before not in stated and topics[_topic(partner)] == 1
            if now != before and not is_respelt:
                yield from self._of_line(partner, line)
        for line in old.body:
            if not any(line is each for each in partners.values()):
                yield self._removal(line.span)

    def _with_old_saves(self, new: list[nodes.CaseLine], old: Sequence[nodes.CaseLine]) -> list[nodes.CaseLine]:
        """Saves that are unchanged stay spread over the lines as they were."""

        def saves(lines: Sequence[nodes.CaseLine]) -> list[nodes.Saves]:
            return [line for line in lines if isinstance(line, nodes.Saves)]

        def records(lines: Sequence[nodes.CaseLine]) -> list[str]:
            return [self._printed(line._replace(records=(each,))) for line in saves(lines) for each in line.records]

        if not records(new) or records(new) != records(old):
            return new
        return [*(line for line in new if not isinstance(line, nodes.Saves)), *saves(old)]

    def _of_line(self, old: nodes.CaseLine, new: nodes.CaseLine) -> Iterator[_Edit]:
        if isinstance(old, nodes.Given) and isinstance(new, nodes.Given) and _same_names(old.bindings, new.bindings):
            yield from self._of_values(old.bindings, new.bindings)
        else:
            indent = self._indent(old.span.start)
            above = "".join(f"{each}\n{indent}" for each in self._comments(old.span))
            yield _Edit(old.span.start, old.span.end, above + self._printed(new, indent))

    def _of_values(self, old: Sequence[syntax.Binding], new: Sequence[syntax.Binding]) -> Iterator[_Edit]:
        values = {each.name.text: each.value for each in new}
        for binding in old:
            before, after = binding.value, values[binding.name.text]
            if expression_text(before) == expression_text(after):
                continue
            if _members(before) and _same_names(_members(before), _members(after)):
                yield from self._of_values(_members(before), _members(after))
                continue
            start = binding.span.start - len(lead := self._indent(binding.span.start))
            margin = lead[: len(lead) - len(lead.lstrip())]
            yield _Edit(start, start, "".join(f"{margin}{each}\n" for each in self._comments(binding.span)))
            name = binding.name.span.text
            sign = ": " if binding.span.text[len(name) :].lstrip().startswith(":") else " = "
            yield _Edit(binding.span.start, binding.span.end, name + sign + expression_text(after))

    def _removal(self, span: Span) -> _Edit:
        indent, end = self._indent(span.start), self._line_after(span.end)
        start = span.start - len(indent)
        return _Edit(start, end, "".join(f"{indent}{each}\n" for each in self._comments(self._source.span(start, end))))

    def _printed(self, line: nodes.CaseLine, indent: str = "") -> str:
        rows = print_items([self._new._replace(body=(line,))]).rstrip("\n").split("\n")[1:-1]
        return f"\n{indent}".join(row.removeprefix("  ") for row in rows)

    def _comments(self, span: Span) -> list[str]:
        return [each.text for each in self._document.comments if span.start <= each.span.start < span.end]

    def _indent(self, offset: int) -> str:
        return self._source.text[self._source.line_starts[self._source.position(offset).line - 1] : offset]

    def _line_after(self, offset: int) -> int:
        return self._source.line_starts[self._source.position(offset).line]


def _members(value: syntax.Expression) -> Sequence[syntax.Binding]:
    return value.fields if isinstance(value, syntax.RecordDisplay) else ()


def _same_names(old: Sequence[syntax.Binding], new: Sequence[syntax.Binding]) -> bool:
    return {each.name.text for each in old} == {each.name.text for each in new}


def _split_like(new: Sequence[nodes.CaseLine], old: Sequence[nodes.CaseLine]) -> list[nodes.CaseLine]:
    """The new lines, with the inputs spread over `given` lines as the old ones were. New inputs join the last."""
    givens = [line for line in old if isinstance(line, nodes.Given)]
    places = {each.name.text: at for at, line in enumerate(givens) for each in line.bindings}
    lines: list[nodes.CaseLine] = []
    for line in new:
        if not isinstance(line, nodes.Given):
            lines.append(line)
            continue
        groups: dict[int, list[syntax.Binding]] = {}
        for each in line.bindings:
            groups.setdefault(places.get(each.name.text, len(givens) - 1), []).append(each)
        lines += (line._replace(bindings=tuple(group)) for _, group in sorted(groups.items()))
    return lines


def _topic(line: nodes.CaseLine) -> Hashable:
    """What a line is about, whatever it says of it."""
    if not isinstance(line, nodes.Expectation):
        return (type(line).__name__,)
    claim = line.claim
    subject = claim.left if isinstance(claim, syntax.Binary) else claim
    return expression_text(subject.operand if isinstance(subject, syntax.Unary) else subject)


def _paired(
    new: Sequence[nodes.CaseLine], old: Sequence[nodes.CaseLine], keys: Sequence[Callable[[nodes.CaseLine], Hashable]]
) -> dict[int, nodes.CaseLine]:
    """The old line that each new one takes the place of, by the first key that they share."""
    partners: dict[int, nodes.CaseLine] = {}
    left = dict(enumerate(old))
    for key in keys:
        waiting: dict[Hashable, list[int]] = {}
        for place, line in left.items():
            waiting.setdefault(key(line), []).append(place)
        for at, line in enumerate(new):
            if at not in partners and (places := waiting.get(key(line))):
                partners[at] = left.pop(places.pop(0))
    return partners
