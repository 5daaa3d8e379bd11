"""Gathers an `Entity:` line and the lines under it into a scenario."""

from __future__ import annotations

from purecore.grammar.codes import MOST_ERRORS, Mistake, SyntaxCode
from purecore.grammar.lexing.input_values import input_warning
from purecore.grammar.lexing.keywords import SCENARIO_LINES, SCENARIO_START, TOP_LEVEL
from purecore.grammar.nodes.document import Comment, Damaged
from purecore.grammar.nodes.lines import ExpectLine, InputLine, KindsLine, RunLine, Scenario
from purecore.grammar.parsing.chunks import (
    REST_OF_LINE,
    TO_NEXT_STATEMENT,
    Chunk,
    comment_at,
    end_of,
    first_word,
    span_between,
)
from purecore.grammar.parsing.line_reader import EntityLine, read_line
from purecore.grammar.parsing.suggestions import meant_keyword, unknown_keyword
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Anchor


def continues_scenario(text: str, line_end: int) -> bool:
    """Whether the next line belongs to the scenario above it, even if its keyword is wrong."""
    start = end_of(TO_NEXT_STATEMENT, text, line_end)
    word = first_word(text, start)
    if word in SCENARIO_LINES:
        return True
    if word in TOP_LEVEL or start == len(text):
        return False
    meant = meant_keyword(text, start)
    if meant in (SCENARIO_START, *SCENARIO_LINES):
        return meant != SCENARIO_START
    following = end_of(TO_NEXT_STATEMENT, text, end_of(REST_OF_LINE, text, start))
    return first_word(text, following) in SCENARIO_LINES


def read_scenario(anchor: Anchor) -> Chunk:
    """Read a scenario, or lines that would be one if they had their `Entity:` line."""
    text = anchor.source.text
    entity = None
    lines: list[InputLine | RunLine | ExpectLine | KindsLine] = []
    comments: list[Comment] = []
    diagnostics: list[Diagnostic] = []
    errors = 0
    start = anchor.offset
    while True:
        end = end_of(REST_OF_LINE, text, start)
        written = text[start:end].rstrip()
        span = span_between(anchor, start, start + len(written))
        word = first_word(text, start)
        try:
            if start == anchor.offset and word in SCENARIO_LINES:
                message = f"This `{word}` line is outside any scenario."
                hint = "Put an `Entity: NAME` line above it. Any other kind of line ends a scenario."
                raise Mistake(SyntaxCode.OUTSIDE_SCENARIO, message, span.part(0, len(word)), hint)
            if word != SCENARIO_START and word not in SCENARIO_LINES:
                raise unknown_keyword(span, SCENARIO_LINES)
            line, comment = read_line(word, written, span)
        except Mistake as mistake:
            diagnostics.append(mistake.diagnostic)
            errors += 1
        else:
            span = line.span
            if comment:
                comments.append(comment_at(anchor, comment.start))
            if isinstance(line, InputLine) and (warning := input_warning(line, comment)):
                diagnostics.append(warning)
            if isinstance(line, EntityLine):
                entity = line.name
            elif isinstance(line, InputLine | RunLine | ExpectLine | KindsLine):
                lines.append(line)
        if errors >= MOST_ERRORS or not continues_scenario(text, end):
            break
        start = end_of(TO_NEXT_STATEMENT, text, end)
        while (mark := text.find("#", end, start)) >= 0:
            comments.append(comment_at(anchor, mark))
            end = comments[-1].span.end

    whole = span_between(anchor, anchor.offset, span.end)
    item = Scenario(entity, tuple(lines), errors > 0, whole) if entity else Damaged(SCENARIO_START, None, whole)
    return Chunk(text[anchor.offset : end], anchor, item, tuple(comments), tuple(diagnostics))
