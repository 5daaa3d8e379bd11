"""Makes strings with the lengths and the test results that were picked, or says which picks cannot go together."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import date
from itertools import combinations
from typing import NamedTuple

from purecore.analysis.domains.strings import Wanted, find_string
from purecore.analysis.domains.strings.language import language_of
from purecore.analysis.seeding import Key
from purecore.analysis.solver.arithmetic.dates import MICROSECOND
from purecore.analysis.solver.arithmetic.problem import Problem
from purecore.analysis.solver.arithmetic.terms import FALSE, Term, Variable, disjunction, within
from purecore.analysis.solver.symbolic.texts import TextCondition, UnknownText, all_at_once, tests_of
from purecore.model import types as t
from purecore.model.intervals.sets import INFINITY, Intervals
from purecore.model.patterns import PatternError, compile_pattern
from purecore.model.plan.coverage import Reason
from purecore.model.types.formats import FORMATS
from purecore.model.values import temporal_text

_TRIES = 4
# A lemma lists the possible lengths up to this far beyond the one that failed.
_LENGTHS_AHEAD = 64


class Clash(NamedTuple):
    """One of some picks has to change. Unless that `is_proved`, a string may merely not have been found."""

    lemma: Term
    is_proved: bool


class _Demand(NamedTuple):
    test: TextCondition
    holds: bool
    # What the type demands has no flag.
    flag: Variable | None = None


def spell(drafts: Mapping[UnknownText, str], problem: Problem) -> dict[UnknownText, str] | Clash:
    groups = {text: [text] for text in drafts}
    flags = {}
    for text, other in combinations(drafts, 2):
        if (flag := text.equalities.get(other)) is not None and flag.mask & problem.active:
            flags[text, other] = flag
            if problem.pick(flag, drafts[text] == drafts[other]) and groups[text] is not groups[other]:
                joined = groups[text] + groups[other]
                groups.update(dict.fromkeys(joined, joined))
    spellers = [_Speller(group, flags, problem) for text, group in groups.items() if text is group[0]]
    spelt: dict[UnknownText, str] = {}
    # A string that has no choice goes first, so that those which must differ from it can.
    for speller in sorted(spellers, key=lambda speller: not speller.forced):
        if isinstance(result := speller.spell(drafts, spelt), Clash):
            return result
        spelt.update(dict.fromkeys(speller.group, result))
    return spelt


class _Speller:
    """Spells one string for a group of unknowns that are equal."""

    def __init__(
        self, group: list[UnknownText], flags: Mapping[tuple[UnknownText, UnknownText], Variable], problem: Problem
    ) -> None:
        self.group, self._problem = group, problem
        self._links = [flag for pair, flag in flags.items() if pair[0] in group and pair[1] in group]
        self._rivals = {
            (other if text in group else text, flag): None
            for (text, other), flag in flags.items()
            if (text in group) != (other in group)
        }
        self._demands = [_Demand(test, True) for text in group for test in tests_of(text.type)]
        self._demands += sorted(
            (
                _Demand(test, bool(problem.picked[flag]), flag)
                for text in group
                for test, flag in text.tests.items()
                if flag.mask & problem.active
            ),
            key=lambda demand: demand[:2],
        )
        self._measured = [text.length for text in group if text.length.mask & problem.active]
        self._least = max(text.length.low for text in group)
        self._most = min(text.length.high for text in group)
        self._size = problem.picked[self._measured[0]] if self._measured else None
        self.forced = self._operands("equals") or list(self._moments())

    def spell(self, drafts: Mapping[UnknownText, str], spelt: Mapping[UnknownText, str]) -> str | Clash:
        avoided = [spelt[rival] for rival, _ in self._rivals if rival in spelt]
        demands = self._demands + [_Demand(TextCondition("equals", text), False) for text in avoided]
        candidates = self.forced or self._candidates([drafts[text] for text in self.group], demands)
        least, most = self._window
        for text in candidates:
            if least <= len(text) <= most and all(demand.test.passes(text) == demand.holds for demand in demands):
                return text
        if (lemma := self._refutation()) is not None:
            self.group[0].lemmas.append(lemma)
            return Clash(lemma, is_proved=True)
        variables = [demand.flag for demand in self._demands if demand.flag] + self._links + self._measured
        variables += [flag for _, flag in self._rivals] + [x for text in self.group for x in text.moments.values()]
        return Clash(disjunction(*self._problem.other_picks(variables)), is_proved=False)

    @property
    def _window(self) -> tuple[int, float]:
        if self._size is None:
            return self._least, self._most
        return max(self._least, self._size), min(self._most, self._size)

    def _operands(self, name: str, holds: bool = True) -> list[str]:
        return [demand.test.operand for demand in self._demands if demand.test.name == name and demand.holds == holds]

    def _moments(self) -> Iterator[str]:
        for text in self.group:
            parts = {name: self._problem.picked[variable] for name, variable in text.moments.items()}
            if self._operands("date") and "date" in parts:
                yield date.fromordinal(parts["date"]).isoformat()
            elif self._operands("instant") and "offset" in parts:
                try:
                    yield temporal_text(t.DateTimeType.value_at(parts["microseconds"] * MICROSECOND, parts["offset"]))
                except OverflowError:
                    yield ""

    def _candidates(self, drafts: list[str], demands: list[_Demand]) -> Iterator[str]:
        yield from drafts
        formats = self._operands("format")
        if not formats:
            yield from map(self._decorated, drafts)
        least, most = self._window
        hint, key = self.group[0].hint, Key(0, drafts[0])
        wanted = Wanted(least, None if most == INFINITY else int(most), format=next(iter(formats), None))
        wanted = wanted._replace(not_format=next(iter(self._operands("format", holds=False)), None))
        # What has to match usually gives a string that avoids the rest, and it looks more like data.
        for included in ([demand for demand in demands if demand.holds], demands):
            patterns = [(pattern, each.holds) for each in included if (pattern := each.test.pattern) is not None]
            for attempt in range(_TRIES):
                try:
                    text = find_string(wanted._replace(pattern=all_at_once(patterns)), key.child(attempt), hint=hint)
                except PatternError:
                    return
                if isinstance(text, Reason):
                    return
                yield text

    def _decorated(self, draft: str) -> str:
        """The draft with the pieces that it lacks, cut short or repeated to fit."""
        start, end = (max(self._operands(name), key=len, default="") for name in ("starts_with", "ends_with"))
        body = draft.removeprefix(start).removesuffix(end)
        end = "".join(piece for piece in self._operands("contains") if piece not in start + end) + end
        least, most = self._window
        room = max(0, int(max(least, min(len(start + body + end), most))) - len(start + end))
        return start + (f"{body} " * (room // (len(body) + 1) + 1))[:room].rstrip().ljust(room, "s") + end

    def _refutation(self) -> Term | None:
        """What the automata prove: which few of the picks no string of the picked length meets."""
        if not self._is_impossible(self._demands, *self._window):
            return None
        is_any_length = self._is_impossible(self._demands, self._least, self._most)
        window = (self._least, self._most) if is_any_length else self._window
        core = [demand for demand in self._demands if demand.holds or demand.test.name != "equals"]
        if not self._is_impossible(core, *window):
            core = self._demands
        for demand in [each for each in core if each.flag]:
            if self._is_impossible(fewer := [each for each in core if each is not demand], *window):
                core = fewer
        ways = self._problem.other_picks([demand.flag for demand in core if demand.flag] + self._links)
        if not is_any_length:
            ways.append(within(self._measured[0], self._possible_lengths(core)))
        # A type with no strings at all says nothing of a value that is absent or of another type.
        return None if (lemma := disjunction(*ways)) is FALSE else lemma

    def _possible_lengths(self, demands: list[_Demand]) -> Intervals:
        """Ranges that hold every possible length, and not the one that was picked."""
        size = self._size or 0
        start, end = max(self._least, size - 4 * _LENGTHS_AHEAD), size + _LENGTHS_AHEAD
        *found, ending = _lengths(demands, start, min(end, self._most))
        if ending is not Reason.INFEASIBLE:
            return (-INFINITY, size - 1), (size + 1, INFINITY)
        ways = [within(self._measured[0], ((each, each),)) for each in found if isinstance(each, int)]
        if not self._is_impossible(demands, self._least, min(start - 1, self._most)):
            ways.append(within(self._measured[0], ((-INFINITY, start - 1),)))
        if not self._is_impossible(demands, end + 1, self._most):
            ways.append(within(self._measured[0], ((end + 1, INFINITY),)))
        return disjunction(*ways).data or ()

    @staticmethod
    def _is_impossible(demands: list[_Demand], least: int, most: float) -> bool:
        for demand in demands:
            if demand.holds and demand.test.name == "equals":
                text = demand.test.operand
                return not least <= len(text) <= most or any(x.test.passes(text) != x.holds for x in demands)
        return least > most or next(_lengths(demands, least, most)) is Reason.INFEASIBLE


def _lengths(demands: list[_Demand], least: int, most: float) -> Iterator[int | Reason]:
    """The lengths of the strings that meet what a pattern can say of the demands."""
    constraints = []
    for test, holds, _ in demands:
        if test.pattern is not None:
            constraints.append((compile_pattern(test.pattern), holds))
        elif test.name == "format" and (holds or FORMATS[test.operand].check is None):
            constraints.append((compile_pattern(FORMATS[test.operand].grammar).whole, holds))
        elif holds:
            constraints.append((compile_pattern(FORMATS["date" if test.name == "date" else "date-time"].grammar), True))
    return language_of(tuple(constraints)).lengths(least, None if most == INFINITY else int(most))
