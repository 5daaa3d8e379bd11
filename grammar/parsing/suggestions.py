"""What a line that starts with no keyword was meant to be."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from purecore.grammar.codes import Mistake, SyntaxCode
from purecore.grammar.lexing.keywords import (
    BODY_LINES,
    EFFECTS,
    EXPRESSION_WORDS,
    SCENARIO_LINES,
    SCENARIO_START,
    TOP_LEVEL,
)
from purecore.grammar.lexing.literals import shown
from purecore.grammar.parsing.chunks import first_word
from purecore.grammar.parsing.foreign import FOREIGN_KEYWORDS, foreign_keyword
from purecore.model.source.diagnostics import Edit, Fix
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import listed, nearest_word

CONTINUATION_HELP = (
    "A statement goes on to the next line only inside `(` or `[`, or after `=`, a comma or an operator. "
    "Move this to the end of the line above."
)
_LONGEST_GUESSED = 100


def meant_keyword(text: str, start: int) -> str:
    """The keyword that a line has or most likely meant, or nothing if there is no telling."""
    word = first_word(text, start)
    if word in FOREIGN_KEYWORDS:
        return FOREIGN_KEYWORDS[word][0]
    meant = word if word in TOP_LEVEL or word in SCENARIO_LINES else _nearest_keyword(word[:_LONGEST_GUESSED])
    if meant.lower() != "entity" or word == SCENARIO_START:
        return meant
    # The two keywords differ only in case, and the colon tells them apart.
    return SCENARIO_START if re.compile(r"[ \t]*:").match(text, start + len(word)) else "entity"


@lru_cache(maxsize=256)
def _nearest_keyword(word: str) -> str:
    if word in EXPRESSION_WORDS or (word.capitalize() not in SCENARIO_LINES and _owners(word)):
        return ""
    known = [*TOP_LEVEL, *SCENARIO_LINES]
    joined = [keyword for keyword in known if word.startswith(keyword) and word[len(keyword) :][:1].isupper()]
    meant = max(joined, key=len) if joined else nearest_word(word, known) or ""
    # These two stand in both letter cases.
    return (meant.capitalize() if word[0].isupper() else meant.lower()) if meant.lower() in ("kinds", "use") else meant


def _owners(word: str) -> list[str]:
    return [owner for owner, lines in BODY_LINES.items() if word in lines or (owner == "flow" and word in EFFECTS)]


def unknown_keyword(line: Span, choices: Iterable[str]) -> Mistake:
    text = line.source.text
    word = first_word(text, line.start)
    if mistake := foreign_keyword(word, line):
        return mistake
    if word in EXPRESSION_WORDS or not word[:1].isalnum():
        found = word if word in EXPRESSION_WORDS else text[line.start]
        place = line.part(0, len(found))
        if found in ")]}":
            return Mistake(SyntaxCode.UNEXPECTED_TEXT, f"This `{found}` closes nothing.", place)
        hint = CONTINUATION_HELP if found in EXPRESSION_WORDS or found in "{(|=+-*<>," else ""
        if word.startswith(("//", "/*", "--", ";")):
            hint = "A comment starts with `#`."
        return Mistake(SyntaxCode.UNEXPECTED_TEXT, f"A line cannot start with {shown(found)}.", place, hint)

    place = line.part(0, len(word))
    message = f"{shown(word)} is not a keyword."
    if meant := meant_keyword(text, line.start):
        rest = word.removeprefix(meant)
        mended = f"{meant} {rest}" if rest != word and rest[:1].isupper() else meant
        fix = Fix(f"Change to `{mended}`", (Edit(place, mended),))
        if owners := _owners(word):
            message = f"`{word}` belongs between the braces of {listed(owners)}. A scenario has `{meant}`."
        if word == "entity":
            message = f"In a scenario, `{word}` is written with a capital."
        return Mistake(SyntaxCode.UNKNOWN_KEYWORD, f"{message} Did you mean {shown(mended)}?", place, fix=fix)
    if owners := _owners(word):
        message = f"`{word}` belongs between the braces of {listed(owners)}."
        return Mistake(SyntaxCode.UNKNOWN_KEYWORD, message, place)
    return Mistake(SyntaxCode.UNKNOWN_KEYWORD, message, place, f"A line here starts with {listed(choices)}.")
