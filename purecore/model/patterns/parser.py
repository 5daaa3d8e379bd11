"""Reads ECMA-262 patterns as with the `u` flag, but forgives the needless escapes and stray braces of real ones."""

from __future__ import annotations

import re

from purecore.model.intervals.sets import Intervals, union
from purecore.model.patterns.characters import DIGIT, LAST_CODE_POINT, LINE_BREAK, SPACE, WORD, all_but
from purecore.model.patterns.tree import Anchor, Chars, Choice, Look, Node, Repeat, Sequence, unrolled_size

MAX_LENGTH = 20_000
MAX_DEPTH = 50
MAX_SIZE = 10_000
MAX_RANGES = 100_000

_QUANTIFIER = re.compile(r"(?:([*+?])|\{([0-9]+)(?:(,)([0-9]*))?\})\??")
_GROUP_OPENING = re.compile(r"\((?:\?(?::|(<?)([=!])|<(?![0-9])[\w$]+>)|(?!\?))")
_FLAGS = re.compile(r"\(\?[a-zA-Z-]+[:)]")
_POSIX_CLASS = re.compile(r"\[:\^?[a-z]+:\]")
_PROPERTY = re.compile(r"\\[pP]\{([^}]*)\}")
_CONTROL = re.compile(r"\\c([a-zA-Z])")
_SURROGATE_PAIR = re.compile(r"\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})")
_HEXADECIMAL = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]+)\})")
_NUL = re.compile(r"\\0(?![0-9])")

_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_SETS = {"d": DIGIT, "w": WORD, "s": SPACE, "D": all_but(DIGIT), "W": all_but(WORD), "S": all_but(SPACE)}
# `\b` is a backspace only inside a class. Outside, it is read before this table is.
_CONTROLS = {"b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13}
_ADVICE = {
    "A": "Write `^`.",
    "Z": "Write `$`.",
    "z": "Write `$`.",
    "c": "It needs a letter, as in `\\cJ`.",
    "x": "It needs two hexadecimal digits, as in `\\x41`.",
    "u": "It needs hexadecimal digits, as in `\\u00e9` or `\\u{1F600}`.",
    "p": "It needs a property in braces, as in `\\p{L}`.",
    "P": "It needs a property in braces, as in `\\P{L}`.",
    "0": "Write an octal code in hexadecimal, as in `\\x1b`.",
}


class PatternError(ValueError):
    """`offset` counts code points from the pattern's start."""

    def __init__(self, message: str, offset: int) -> None:
        super().__init__(message, offset)
        self.message = message
        self.offset = offset

    def __str__(self) -> str:
        return self.message


def parse_pattern(text: str) -> Node:
    if len(text) > MAX_LENGTH:
        raise PatternError(f"A pattern may have at most {MAX_LENGTH:,} characters.", MAX_LENGTH)
    parser = _Parser(text)
    tree = parser.choice(depth=0)
    if parser.at < len(text):
        raise PatternError("This `)` closes no group. Write `\\)` for the character.", parser.at)
    _check_size(tree, 0)
    return tree


def _check_size(node: Node, offset: int) -> None:
    if unrolled_size(node) > MAX_SIZE:
        raise PatternError(
            f"With its repeated groups written out, this pattern has more than {MAX_SIZE:,} parts. "
            "Repeat with `*` or `+`, and limit the length with `max`.",
            offset,
        )


def _word_boundary(negated: bool) -> Node:
    word = Chars(WORD)
    return Choice(
        tuple(
            Sequence((Look(word, behind=True, negated=outside), Look(word, behind=False, negated=outside == negated)))
            for outside in (False, True)
        )
    )


def _as_ranges(member: int | Intervals) -> Intervals:
    return ((member, member),) if isinstance(member, int) else member


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.property_ranges = 0

    def peek(self, ahead: int = 0) -> str:
        return self.text[self.at + ahead : self.at + ahead + 1]

    def skip(self, word: str) -> bool:
        found = self.text.startswith(word, self.at)
        self.at += found * len(word)
        return found

    def take(self, expression: re.Pattern[str]) -> re.Match[str] | None:
        if found := expression.match(self.text, self.at):
            self.at = found.end()
        return found

    def choice(self, depth: int) -> Node:
        options = [self.sequence(depth)]
        while self.skip("|"):
            options.append(self.sequence(depth))
        if len(options) == 1:
            return options[0]
        sets = [option for option in options if isinstance(option, Chars)]
        if len(sets) == len(options):
            return Chars(union(span for chars in sets for span in chars.ranges))
        return Choice(tuple(options))

    def sequence(self, depth: int) -> Node:
        items = []
        while self.peek() not in ("", "|", ")"):
            items.append(self.assertion() or self.repeated(self.atom(depth)))
        return items[0] if len(items) == 1 else Sequence(tuple(items))

    def assertion(self) -> Node | None:
        for anchor in Anchor:
            if self.skip(anchor.value):
                return anchor
        if self.skip("\\b") or self.skip("\\B"):
            return _word_boundary(negated=self.text[self.at - 1] == "B")
        return None

    def repeated(self, item: Node) -> Node:
        found = self.take(_QUANTIFIER)
        if not found:
            return item
        sign, low, comma, high = found.groups("")
        if max(len(low), len(high)) > 18:
            raise PatternError("A count may have at most 18 digits.", found.start())
        least, most = _REPEATS[sign] if sign else (int(low), int(high) if high else None if comma else int(low))
        if most is not None and least > most:
            raise PatternError(f"The counts in `{found[0]}` are out of order.", found.start())
        node = Repeat(item, least, most)
        _check_size(node, found.start())
        return node

    def atom(self, depth: int) -> Node:
        if found := self.take(_QUANTIFIER):
            raise PatternError(f"There is nothing for `{found[0]}` to repeat.", found.start())
        if self.peek() == "(":
            return self.group(depth + 1)
        if self.peek() == "[":
            return self.character_class()
        if self.skip("."):
            return Chars(all_but(LINE_BREAK))
        return Chars(_as_ranges(self.character()))

    def group(self, depth: int) -> Node:
        start = self.at
        if depth > MAX_DEPTH:
            raise PatternError(f"Groups may be nested at most {MAX_DEPTH} deep.", start)
        opening = self.take(_GROUP_OPENING)
        if not opening:
            if flags := self.take(_FLAGS):
                raise PatternError(
                    f"Flags such as `{flags[0]}` are not supported. For either case, write `[aA]`.", start
                )
            raise PatternError("A group starts with `(`, `(?:`, `(?<name>`, `(?=`, `(?!`, `(?<=` or `(?<!`.", start)
        item = self.choice(depth)
        if not self.skip(")"):
            raise PatternError("This `(` is never closed. Write `\\(` for the character.", start)
        return Look(item, behind=opening[1] == "<", negated=opening[2] == "!") if opening[2] else item

    def character_class(self) -> Node:
        start = self.at
        self.at += 1
        negated = self.skip("^")
        spans: list[tuple[int, int]] = []
        while not self.skip("]"):
            if not self.peek():
                raise PatternError("This `[` is never closed. Write `\\[` for the character.", start)
            if found := self.take(_POSIX_CLASS):
                raise PatternError(f"`{found[0]}` is not supported. Write a range, such as `a-z`.", found.start())
            spans += self.class_member()
        return Chars(all_but(union(spans)) if negated else union(spans))

    def class_member(self) -> Intervals:
        start = self.at
        low = self.character()
        if self.peek(1) in ("", "]") or not self.skip("-"):
            return _as_ranges(low)
        high = self.character()
        if not (isinstance(low, int) and isinstance(high, int)):
            # Browsers read the hyphen of `[\w-.]` as itself.
            return _as_ranges(low) + _as_ranges(ord("-")) + _as_ranges(high)
        if low > high:
            raise PatternError(f"The range `{self.text[start : self.at]}` is out of order.", start)
        return ((low, high),)

    def character(self) -> int | Intervals:
        """One code point, or the set that an escape stands for."""
        if self.peek() == "\\":
            return self.escape()
        self.at += 1
        return ord(self.text[self.at - 1])

    def escape(self) -> int | Intervals:
        start, letter = self.at, self.peek(1)
        if found := self.take(_PROPERTY):
            ranges = self.unicode_property(found[1], start)
            return all_but(ranges) if letter == "P" else ranges
        if found := self.take(_SURROGATE_PAIR):
            return ord(bytes.fromhex(found[1] + found[2]).decode("utf-16-be"))
        if found := self.take(_HEXADECIMAL):
            code_point = int("".join(found.groups("")), 16)
            if code_point > LAST_CODE_POINT:
                raise PatternError(f"`{found[0]}` is beyond the last code point, `\\u{{10FFFF}}`.", start)
            return code_point
        if found := self.take(_CONTROL):
            return ord(found[1]) % 32
        if self.take(_NUL):
            return 0
        if not letter:
            raise PatternError("The pattern ends in a `\\`. Write `\\\\` for the character.", start)
        self.at += 2
        if known := _SETS.get(letter) or _CONTROLS.get(letter):
            return known
        if letter in "123456789k":
            raise PatternError("Back-references are not supported, because matching them can take too long.", start)
        if letter.isascii() and letter.isalnum():
            # Other dialects give these letters meanings, so reading one as itself would change the pattern in silence.
            advice = _ADVICE.get(letter, f"Write `{letter}` for the letter.")
            raise PatternError(f"`\\{letter}` has no meaning here. {advice}", start)
        return ord(letter)

    def unicode_property(self, name: str, start: int) -> Intervals:
        from purecore.model.patterns.properties import property_ranges

        ranges = property_ranges(name)
        if ranges is None:
            raise PatternError(f"`{name}` is not a known Unicode category, script or property.", start)
        self.property_ranges += len(ranges)
        if self.property_ranges > MAX_RANGES:
            raise PatternError(f"The Unicode properties in this pattern hold more than {MAX_RANGES:,} ranges.", start)
        return ranges
