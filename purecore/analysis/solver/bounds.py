"""Runs a block on sets of values, link by link through what it calls, and notes what each of its parts may be.

The sets are never too small, so a goal outside them is infeasible, and the solver need not read the whole chain.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, takewhile
from typing import TypeAlias

from purecore.analysis.mutation.goal import Attempt, Part
from purecore.analysis.mutation.ways import Way, condition_of, tests_of
from purecore.analysis.solver.budget import BOUNDS_WORK
from purecore.model import types as t
from purecore.model.intervals.arithmetic import ALL, added, between, joined
from purecore.model.intervals.sets import End, Intervals, compared
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.logic.ranges import range_of
from purecore.model.types.ranges import numbers_of
from purecore.model.values import EXACT, Number, Value, is_number

# The numbers that a value may be, or those of a record's fields. Only `ALL` may also be a list or another record.
# A value that is one of a few strings, truths or null has those instead.
Known: TypeAlias = "Intervals | frozenset[Value] | dict[str, Known]"
# What is known of each name, of other parts that have been compared, and of how two paths compare with each other.
Facts: TypeAlias = Mapping[Hashable, Known]

_SIGNS = {each: frozenset[Value]("<>" if each == "!=" else each) for each in e.COMPARISONS}
_DEEPEST_RECORD = 3
_MOST_TOTALS = 256
# Up to so many combinations of the inputs that have few values are followed apart, since each link may read them.
_MOST_COMBINATIONS = 4


class _GaveUp(Exception):
    pass


class Bounds:
    def __init__(self, block: a.Artifact, artifacts: Mapping[str, a.Artifact]) -> None:
        self._artifacts, self._work = artifacts, BOUNDS_WORK
        self._results: dict[Hashable, Known] = {}
        self._facts: dict[Part, list[Facts]] = defaultdict(list)
        self._is_whole = False
        with suppress(_GaveUp, RecursionError):
            for facts in _starts(block):
                self._result(block, facts)
            self._is_whole = True

    def rules_out(self, target: Part, attempt: Attempt, way: Way) -> bool:
        """Whether it is proved that no run meets the attempt."""
        if not self._is_whole:
            return False
        choices = [each for each in (target, attempt.swaps and attempt.instead) if isinstance(each, a.Row | a.Branch)]
        conditions = [*(test for each in choices for test in tests_of(each)), attempt.when]
        if attempt.decides and isinstance(way.choice, a.Row) and way.is_only:
            # A change in one cell shows only where the row's later cells hold.
            later = way.choice.conditions[way.choice.conditions.index((*way.around, target)[0]) + 1 :]
            conditions += takewhile(_cannot_fault, filter(None, later))
        self._work = BOUNDS_WORK // 100
        with suppress(_GaveUp, RecursionError):
            return not any(
                self._assuming(e.And((*conditions, *more)), True, facts) is not None
                for more in _differences(target, attempt, way)
                for facts in self._facts[target]
            )
        return False

    def _note(self, part: Part, facts: Facts) -> None:
        self._work -= 1
        if self._work < 0:
            raise _GaveUp
        if not self._is_whole and not ((known := self._facts[part]) and known[-1] is facts):
            known.append(facts)

    def _result(self, block: a.Artifact, facts: Facts) -> Known:
        self._note(block, facts)
        found: list[Mapping[str, Known]] = []
        match block:
            case a.Formula():
                for line in block.assignments:
                    facts = {**facts, line.name: self._value(line.value, facts)}
                found.append({each.name: facts[each.name] for each in block.outputs})
            case a.DecisionTable():
                found += self._choices(block.rows, facts, in_order=block.hit is a.HitPolicy.FIRST)
                if block.hit in (*a.LISTING_POLICIES, a.HitPolicy.COUNT):
                    return ALL
                if block.hit is a.HitPolicy.SUM:
                    found = [{each.name: self._sums(block.rows, each.name, facts) for each in block.outputs}]
            case a.DecisionTree():
                found += self._choices(block.branches, facts, in_order=True)
            case a.Validation():
                self._value(block.condition, facts)
                return ()
            case a.ValidationSet():
                for rule in block.rules:
                    self._value(rule.condition, facts)
                return ALL
            case _:
                raise _GaveUp
        outputs = {it.name: _either(each[it.name] for each in found) for it in block.outputs}
        return outputs if block.named_outputs else outputs.get(a.RESULT, ALL)

    def _choices(
        self, choices: Sequence[a.Row | a.Branch], facts: Facts, *, in_order: bool
    ) -> Iterator[Mapping[str, Known]]:
        for choice in choices:
            self._note(choice, facts)
            condition = condition_of(choice)
            if (inside := self._assuming(condition, True, facts)) is not None:
                if isinstance(choice, a.Branch) and choice.branches:
                    yield from self._choices(choice.branches, inside, in_order=True)
                else:
                    yield {name: self._value(value, inside) for name, value in choice.outputs.items()}
            if (rest := self._assuming(condition, False, facts) if in_order else facts) is None:
                return
            facts = rest
        # It may be that none is taken.
        yield defaultdict(lambda: frozenset([None]))

    def _sums(self, rows: Sequence[a.Row], output: str, facts: Facts) -> Known:
        """A scorecard has only a few totals, since most of its rows exclude one another."""
        totals = [(facts, between(0, 0))]
        for row in rows:
            before, totals = totals, []
            for known, total in before:
                if (inside := self._assuming(row.matches, True, known)) is not None:
                    totals.append((inside, added(total, _numbers(self._value(row.outputs[output], inside)))))
                if (outside := self._assuming(row.matches, False, known)) is not None:
                    totals.append((outside, total))
            if len(totals) > _MOST_TOTALS:
                return ALL
        return _either(total for _, total in totals)

    def _assuming(self, condition: e.Expression, truth: bool, facts: Facts) -> Facts | None:
        """What is known once the condition has had this value, or None if it cannot have it."""
        self._note(condition, facts)
        match condition:
            case e.Literal():
                return facts if condition.value is truth else None
            case e.Not():
                return self._assuming(condition.operand, not truth, facts)
            case e.And() | e.Or():
                neutral, settled = isinstance(condition, e.And), []
                rest: Facts | None = facts
                for operand in condition.operands:
                    if rest is not None:
                        settled += [] if truth is neutral else [self._assuming(operand, truth, rest)]
                        rest = self._assuming(operand, neutral, rest)
                return rest if truth is neutral else _common([each for each in settled if each is not None])
            case e.Binary() if condition.operator in e.COMPARISONS and (limit := _number(condition.right)) is not None:
                left, operator = condition.left, condition.operator if truth else e.NEGATED[condition.operator]
                self._value(condition.right, facts)
                known = self._value(left, facts)
                # What is no number at all is unequal too.
                if operator == "!=" and (known == ALL or not isinstance(known, tuple)):
                    return facts
                numbers = compared(_numbers(known), operator, End(Decimal(limit)))
                if numbers or operator == "!=":
                    return {**facts, _key(left): numbers}
                return None
            case e.Binary("==" | "!=" as operator, left, e.Literal(None | bool() | str() as value)):
                self._value(condition.right, facts)
                return self._being(left, value, truth is (operator == "=="), facts)
            case e.Binary(operator, left, right) if operator in e.COMPARISONS and all(pair := _paths(left, right)):
                self._value(condition, facts)
                allowed = _SIGNS[operator if truth else e.NEGATED[operator]]
                signs = allowed.intersection(facts.get(pair, allowed))
                return {**facts, pair: signs} if signs else None
        return self._being(condition, True, truth, facts)

    def _being(self, node: e.Expression, value: Value, truth: bool, facts: Facts) -> Facts | None:
        if not isinstance(known := self._value(node, facts), frozenset):
            return facts
        left = known & {value} if truth else known - {value}
        return None if not left else facts if left == known else {**facts, _key(node): left}

    def _value(self, node: e.Expression, facts: Facts) -> Known:
        self._note(node, facts)
        match node:
            case e.Name():
                return facts.get(node.name, ALL)
            case e.Literal(value):
                return _constant(value)
            case e.And() | e.Or():
                self._assuming(node, isinstance(node, e.And), facts)
                return ()
            case e.Conditional():
                ways = zip((node.then, node.otherwise), (True, False), strict=True)
                taken = ((value, self._assuming(node.condition, truth, facts)) for value, truth in ways)
                return _either([self._value(value, inside) for value, inside in taken if inside is not None])
            case e.Aggregate():
                self._value(node.source, facts)
                for part in e.children(node)[1:]:
                    self._value(part, {**facts, node.variable: ALL})
                return ALL
        parts = [self._value(part, facts) for part in e.children(node)]
        if node in facts:
            return facts[node]
        if isinstance(node, e.ArtifactCall):
            if (key := (node.artifact, *node.arguments, *map(_frozen, parts))) not in self._results:
                given: Facts = dict(zip(node.arguments, parts, strict=True))
                self._results[key] = self._result(self._artifacts[node.artifact], given)
            return self._results[key]
        if isinstance(node, e.Member):
            return parts[0].get(node.name, ALL) if isinstance(parts[0], dict) else ALL
        return range_of(node, [_numbers(each) for each in parts])


def _differences(target: Part, attempt: Attempt, way: Way) -> list[tuple[e.Expression, ...]]:
    """Where the attempt changes an ordering of something with a number, the two ways in which its value can differ."""
    old, new = target, attempt.instead
    if isinstance(old, e.Literal) and way.is_only and isinstance(new, e.Expression) and way.around:
        old, new = (around := way.around[-1]), e.replaced(around, old, new)
    if not (isinstance(old, e.Binary) and isinstance(new, e.Binary) and old.left is new.left):
        return [()]
    is_plain = old.operator in e.ORDERINGS and new.operator in e.COMPARISONS
    if not is_plain or None in (_number(old.right), _number(new.right)):
        return [()]
    return [(old, e.Not(new)), (e.Not(old), new)]


def _cannot_fault(cell: e.Expression) -> bool:
    nodes = (node for node in e.walk(cell) if not isinstance(node, e.Name | e.Literal | e.And | e.Or | e.Not))
    return all(isinstance(node, e.Binary) and node.operator in ("==", "!=") for node in nodes)


def _number(node: e.Expression) -> Number | None:
    if isinstance(node, e.Negate) and (number := _number(node.operand)) is not None:
        return EXACT.minus(number)
    return node.value if isinstance(node, e.Literal) and is_number(node.value) else None


def _numbers(known: Known) -> Intervals:
    return known if isinstance(known, tuple) else ()


def _paths(*nodes: e.Expression) -> tuple[tuple[str, ...] | None, ...]:
    return tuple(map(e.path_of, nodes))


def _key(node: e.Expression) -> str | e.Expression:
    return node.name if isinstance(node, e.Name) else node


def _frozen(known: Known) -> Hashable:
    return ("record", *known, *map(_frozen, known.values())) if isinstance(known, dict) else known


def _constant(value: Value) -> Known:
    if is_number(value):
        return between(value, value)
    return frozenset([value]) if value is None or isinstance(value, bool | str) else ALL


def _starts(block: a.Artifact) -> list[Facts]:
    starts: list[Facts] = [{}]
    for each in block.parameters:
        known = _of_type(t.read_type(each), 0)
        options = [known]
        if isinstance(known, frozenset) and len(starts) * len(known) <= _MOST_COMBINATIONS:
            options = [frozenset([value]) for value in sorted(known, key=repr)]
        starts = [{**facts, each.name: option} for facts in starts for option in options]
    return starts


def _either(options: Iterable[Known]) -> Known:
    every = list(options)
    if every and all(isinstance(each, frozenset) for each in every):
        return frozenset[Value]().union(*(each for each in every if isinstance(each, frozenset)))
    every = [each for each in every if each != () and not isinstance(each, frozenset)]
    if not (records := [each for each in every if isinstance(each, dict)]):
        return joined(chain.from_iterable(map(_numbers, every)))
    if len(records) < len(every):
        return ALL
    return {name: _either(each.get(name, ALL) for each in records) for name in records[0]}


def _common(options: Sequence[Facts]) -> Facts | None:
    """What is known if any of them is."""
    if len(options) < 2:
        return options[0] if options else None
    shared = ((key, [each.get(key) for each in options]) for key in options[0])
    return {
        key: first if all(each is first for each in known) else _either(each for each in known if each is not None)
        for key, known in shared
        if None not in known and (first := known[0]) is not None
    }


def _of_type(declared: t.Type, depth: int) -> Known:
    def of(branch: t.Alternative) -> Known:
        if isinstance(branch, t.IntType | t.DecimalType):
            return numbers_of(branch)
        if isinstance(branch, t.RecordType) and depth < _DEEPEST_RECORD:
            return {each.name: _of_type(t.read_type(each), depth + 1) for each in branch.fields}
        if isinstance(branch, t.BoolType | t.NullType):
            return frozenset((False, True) if isinstance(branch, t.BoolType) else (None,))
        if isinstance(branch, t.EnumType):
            return _either(map(_constant, branch.members))
        return () if isinstance(branch, t.StringType | t.TemporalType) else ALL

    return ALL if any(each.loose for each in t.walk(declared)) else _either(map(of, t.alternatives(declared)))
