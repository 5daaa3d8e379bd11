"""Which of many conditions may hold, found by bisection, so that a long table or tree is not read from the top."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property, reduce
from itertools import accumulate
from operator import and_, or_, xor
from typing import Any, NamedTuple

from purecore.model import bits
from purecore.model.intervals.cuts import Cuts
from purecore.model.intervals.sets import End
from purecore.model.logic import expressions as e
from purecore.model.values import Value

_EVERY = -1
_FEWEST_INDEXED = 8
# Making the index costs about as much as reading all the conditions this often.
_SCANS_BEFORE_INDEXING = 12
_SORTS: Mapping[type, type] = {int: int, Decimal: int, str: str, bool: bool, date: date, datetime: datetime}


class _Test(NamedTuple):
    """A test of one path against constants, which cannot fault on a value of the `sort`. With no sort, on any."""

    path: tuple[str, ...]
    sort: type | None
    constants: Sequence[Value]
    # The pieces in which it holds, of a line that is cut at its constants.
    pieces: Callable[[Cuts], int]


class _Column(NamedTuple):
    """For each piece, `places` has the conditions that may hold in it."""

    path: tuple[str, ...]
    sort: type
    cuts: Cuts
    places: Sequence[int]


class Shortlist:
    """A condition is left out only where evaluating it would give false, with no fault and no call."""

    def __init__(self, conditions: Sequence[e.Expression | None]) -> None:
        self._conditions, self.size = conditions, len(conditions)
        self._scans = 0

    def places(self, names: Mapping[str, Value]) -> Iterable[int]:
        found = _EVERY if self.size < _FEWEST_INDEXED else self.as_bits(names)
        return range(self.size) if found == _EVERY else bits.members(found)

    def as_bits(self, names: Mapping[str, Value]) -> int:
        if self._scans < _SCANS_BEFORE_INDEXING:
            self._scans += self.size >= _FEWEST_INDEXED
            return _EVERY
        found = _EVERY
        for path, sort, cuts, places in self._columns:
            value: Any = names.get(path[0])
            for name in path[1:]:
                value = value.get(name) if isinstance(value, dict) else None
            if _SORTS.get(type(value)) is not sort:
                return _EVERY
            found &= places[cuts.piece_of((value, 0))]
        return found

    @cached_property
    def _columns(self) -> list[_Column]:
        sorts: dict[tuple[str, ...], type] = {}
        tests: dict[tuple[str, ...], list[tuple[int, _Test]]] = {}
        for place, condition in enumerate(self._conditions):
            for each in map(_test_of, e.conjuncts(condition or e.TRUE)):
                if each is None or (each.sort and sorts.setdefault(each.path, each.sort) is not each.sort):
                    break
                tests.setdefault(each.path, []).append((place, each))
        if any(len(path) > 1 and path not in sorts for path in tests):
            # Reading a field may fault, and only a column would see that.
            return []
        return [_column(path, sort, tests[path], len(self._conditions)) for path, sort in sorts.items()]


class Amended(Shortlist):
    """For a copy in which the conditions at some places are changed. It shares the original's index."""

    def __init__(self, original: Shortlist, changed: Iterable[int]) -> None:
        self._original, self.size = original, original.size
        self._changed = sum(1 << place for place in set(changed))

    def as_bits(self, names: Mapping[str, Value]) -> int:
        return self._original.as_bits(names) | self._changed


def _column(path: tuple[str, ...], sort: type, tests: Sequence[tuple[int, _Test]], count: int) -> _Column:
    cuts = Cuts(End(each) for _, test in tests for each in test.constants)
    held: dict[int, int] = {}
    for place, test in tests:
        held[place] = held.get(place, cuts.all) & test.pieces(cuts)
    # Each condition starts as one that may hold, and turns wherever that changes.
    turns = [(1 << count) - 1] + [0] * cuts.size
    for place, pieces in held.items():
        for turn in bits.members(pieces ^ (pieces << 1 | 1)):
            turns[turn] ^= 1 << place
    return _Column(path, sort, cuts, list(accumulate(turns, xor)))


def _test_of(node: e.Expression) -> _Test | None:
    match node:
        case e.Binary(operator="in", right=e.ListOf(items=items)):
            return _joined((_compared(node.left, "==", item) for item in items), or_)
        case e.Binary() if node.operator in e.COMPARISONS:
            return _compared(node.left, node.operator, node.right)
        case e.Not() if inner := _test_of(node.operand):
            return inner._replace(pieces=lambda cuts: cuts.all ^ inner.pieces(cuts))
        case e.And() | e.Or():
            return _joined(map(_test_of, node.operands), and_ if isinstance(node, e.And) else or_)
    return None


def _compared(subject: e.Expression, operator: str, limit: e.Expression) -> _Test | None:
    if (path := e.path_of(subject)) is None or not isinstance(limit, e.Literal):
        return None
    if limit.value is None and operator not in e.ORDERINGS:
        return _Test(path, None, (), lambda cuts: cuts.all if operator == "!=" else 0)
    if (sort := _SORTS.get(type(limit.value))) is None or (sort is bool and operator in e.ORDERINGS):
        return None
    return _Test(path, sort, (limit.value,), lambda cuts: cuts.where(operator, End(limit.value)))


def _joined(parts: Iterator[_Test | None], join: Callable[[int, int], int]) -> _Test | None:
    every = list(parts)
    tests = [each for each in every if each is not None]
    sorts = {each.sort for each in tests} - {None}
    if len(tests) < len(every) or len({each.path for each in tests}) != 1 or len(sorts) > 1:
        return None
    constants = [constant for each in tests for constant in each.constants]
    return _Test(
        tests[0].path,
        next(iter(sorts), None),
        constants,
        lambda cuts: reduce(join, (each.pieces(cuts) for each in tests)),
    )
