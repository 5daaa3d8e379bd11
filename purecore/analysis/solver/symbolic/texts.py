"""Unknown strings. The solver sees only a length and the truth of each test; `spelling` then makes the string."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from purecore.analysis.domains.strings import MAX_BYTES
from purecore.analysis.solver.arithmetic.dates import MICROSECOND, offset_of
from purecore.analysis.solver.arithmetic.linear import amount
from purecore.analysis.solver.arithmetic.operations import is_zero
from purecore.analysis.solver.arithmetic.problem import Problem
from purecore.analysis.solver.arithmetic.terms import (
    FALSE,
    TRUE,
    Part,
    Store,
    Term,
    Variable,
    conjunction,
    disjunction,
    equivalence,
    implication,
    negation,
    within,
)
from purecore.analysis.solver.symbolic.values import Scalar, Text
from purecore.model.intervals.sets import INFINITY
from purecore.model.patterns import compile_pattern
from purecore.model.types.base import Shape
from purecore.model.types.formats import FORMATS
from purecore.model.types.ranges import position
from purecore.model.types.scalars import StringType
from purecore.model.types.temporal import DAY_SECONDS, LAST_DAY
from purecore.model.types.validation import fits
from purecore.model.values.datetimes import as_date, as_instant

_ANYTHING = r"[\s\S]*"
# For fewer, spelling is quicker than starting the solver.
_MANY_PREFIXES = 3
_SOME_INSTANT = datetime(2024, 6, 12, tzinfo=UTC)


class TextCondition(NamedTuple):
    """Something that is true or false of one string."""

    name: str
    operand: str = ""

    def passes(self, text: str) -> bool:
        match self.name:
            case "equals":
                return text == self.operand
            case "starts_with":
                return text.startswith(self.operand)
            case "ends_with":
                return text.endswith(self.operand)
            case "contains":
                return self.operand in text
            case "below":
                return text < self.operand
            case "matches":
                return compile_pattern(self.operand).matches(text)
            case "format":
                return FORMATS[self.operand].accepts(text)
        return (as_date if self.name == "date" else as_instant)(text) is not None

    @property
    def pattern(self) -> str | None:
        """A pattern that matches exactly the strings that pass, if there is one."""
        spelt = [rf"\u{{{ord(character):x}}}" for character in self.operand]
        if self.name == "below":
            options = [f"{''.join(spelt[:place])}(?:$|[^{last}-\\u{{10ffff}}])" for place, last in enumerate(spelt)]
            return f"^(?:{'|'.join(options)})"
        forms = {"equals": "^{}$", "starts_with": "^{}", "ends_with": "{}$", "contains": "{}"}
        if self.name in forms:
            return forms[self.name].format("".join(spelt))
        return self.operand if self.name == "matches" else None


def tests_of(type: StringType) -> list[TextCondition]:
    return [
        TextCondition(name, operand)
        for name, operand in (("matches", type.pattern), ("format", type.format))
        if operand
    ]


def all_at_once(patterns: list[tuple[str, bool]]) -> str | None:
    """One pattern for the strings that match, or do not match, each of several."""
    if len(patterns) == 1 and patterns[0][1]:
        return patterns[0][0]
    looks = "".join(f"(?{'=' if holds else '!'}{_ANYTHING}(?:{pattern}))" for pattern, holds in patterns)
    return f"^{looks}{_ANYTHING}$" if patterns else None


def _prefix_laws(flags: Mapping[str, Variable]) -> Iterator[Term]:
    """A prefix implies those that it extends, and excludes the others. Spelling would find that out pair by pair."""
    if len(flags) < _MANY_PREFIXES:
        return
    extensions: dict[str | None, list[Variable]] = {}
    stems: list[str] = []
    for prefix in sorted(flags):
        while stems and not prefix.startswith(stems[-1]):
            stems.pop()
        if stems:
            yield implication(flags[prefix].is_set, flags[stems[-1]].is_set)
        extensions.setdefault(stems[-1] if stems else None, []).append(flags[prefix])
        stems.append(prefix)
    for rivals in extensions.values():
        yield from _at_most_one([flag.is_set for flag in rivals])


def _at_most_one(truths: list[Term]) -> Iterator[Term]:
    if half := len(truths) // 2:
        yield negation(conjunction(disjunction(*truths[:half]), disjunction(*truths[half:])))
        yield from _at_most_one(truths[:half])
        yield from _at_most_one(truths[half:])


class UnknownText(Part):
    def __init__(self, store: Store, type: StringType, hint: str, parent: Part | None) -> None:
        self.type, self.hint, self.parent = type, hint, parent
        self.store = store
        limits = (type.max, FORMATS[type.format].max_length if type.format else None)
        longest = min((limit for limit in limits if limit is not None), default=INFINITY)
        self.length = Variable(store, type.min or 0, max(longest, type.min or 0), self)
        self.length.cap = within(self.length, ((0, MAX_BYTES),))
        # Two strings are equal exactly when these are, which gives the solver the laws of equality.
        self._identity = Variable(store, -INFINITY, INFINITY, self)
        self.tests: dict[TextCondition, Variable] = {}
        self.equalities: dict[UnknownText, Variable] = {}
        self.moments: dict[str, Variable] = {}
        # Arbitrary strings that take the place of concatenations which begin with this one.
        self.stand_ins: dict[Text, UnknownText] = {}
        # What has been proved while trying to spell it.
        self.lemmas: list[Term] = []

    def passes(self, test: TextCondition) -> Term:
        if test not in self.tests:
            if test in tests_of(self.type):
                return TRUE
            if test.name == "equals" and not fits(self.type, test.operand):
                return FALSE
            flag = self.tests[test] = Variable(self.store, 0, 1, self)
            if test.name == "equals":
                number = self.store.texts.setdefault(test.operand, len(self.store.texts))
                flag.definition = equivalence(flag.is_set, within(self._identity, ((number, number),)))
        return self.tests[test].is_set

    def equals(self, other: UnknownText) -> Term:
        if other not in self.equalities:
            flag = self.equalities[other] = other.equalities[self] = Variable(self.store, 0, 1, self)
            flag.definition = equivalence(flag.is_set, is_zero(amount(self._identity) - amount(other._identity)))
        return self.equalities[other].is_set

    def moment(self, kind: Shape) -> tuple[Term, Scalar]:
        """Whether it spells a date or an instant, and which."""
        if kind is Shape.DATE:
            return self.passes(TextCondition("date")), Scalar(kind, amount(self._part("date", 1, LAST_DAY)))
        last = int((LAST_DAY + 2) * DAY_SECONDS / MICROSECOND)
        seconds, offset = amount(self._part("microseconds", 0, last)), amount(self._part("offset", -1439, 1439))
        return self.passes(TextCondition("instant")), Scalar(kind, seconds * MICROSECOND, offset)

    def pick(self, draft: str, problem: Problem) -> None:
        """Settle what is asked of it, keeping to the draft where that is feasible."""
        asked = [test for test, flag in self.tests.items() if flag.mask & problem.active]
        # The last test that could fail is the one that passes, so the first in the alphabet comes last.
        for test in sorted(asked, key=lambda test: (test == ("equals", draft), test), reverse=True):
            problem.pick(self.tests[test], test.passes(draft))
        if self.length.mask & problem.active:
            problem.pick(self.length, len(draft))
        day, instant = as_date(draft), as_instant(draft)
        targets = {
            "date": (day or _SOME_INSTANT).toordinal(),
            "offset": offset_of(instant or _SOME_INSTANT),
            "microseconds": int(position(instant or _SOME_INSTANT) / MICROSECOND),
        }
        for name, target in targets.items():
            if name in self.moments:
                problem.pick(self.moments[name], target)

    def rules(self, active: int) -> Iterator[Term]:
        yield from (lemma for lemma in self.lemmas if not lemma.mask & ~active)
        tests = [(test, flag.is_set) for test, flag in self.tests.items() if flag.mask & active]
        others = [(test, flag) for test, flag in tests if test.name != "equals"]
        is_measured = self.length.mask & active
        for test, flag in tests:
            size = len(test.operand)
            if test.name == "equals":
                known = [each if other.passes(test.operand) else negation(each) for other, each in others]
                if is_measured:
                    known.append(within(self.length, ((size, size),)))
                yield implication(flag, conjunction(*known))
            elif is_measured and test.name in ("starts_with", "ends_with", "contains"):
                yield implication(flag, within(self.length, ((size, INFINITY),)))
        for name, way in (("starts_with", 1), ("ends_with", -1)):
            yield from _prefix_laws({test.operand[::way]: self.tests[test] for test, _ in others if test.name == name})
        for other, equal in self.equalities.items():
            if is_measured and equal.mask & active:
                yield implication(equal.is_set, is_zero(amount(self.length) - amount(other.length)))

    def _part(self, name: str, low: int, high: int) -> Variable:
        if name not in self.moments:
            self.moments[name] = Variable(self.store, low, high, self)
        return self.moments[name]
