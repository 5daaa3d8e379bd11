"""Values of the right sort that an enum, a `OneOf` or an `Except` still keeps out."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, islice

from purecore.analysis.domains import typical_within
from purecore.lowering.contracts.branches import choices_of
from purecore.lowering.contracts.sites import Candidate, Site
from purecore.model import types as t
from purecore.model.plan.coverage import Reason
from purecore.model.types.base import ViolationCode
from purecore.model.types.validation import surely_fits, validate
from purecore.model.values import Value

_MOST_PAIRS = 30


def guard_faults(site: Site) -> Iterator[Candidate]:
    """A value that an `Except` names, and one that fits two branches of a `OneOf`."""
    guards = choices_of(site.declared).guards
    if excepts := [union for union in guards if union.without is not None]:
        pairs = ((union.without, union.branches[0]) for union in excepts if union.without is not None)
        yield Candidate(
            site,
            (),
            "is a value that is excluded",
            _in_both(site, pairs, ViolationCode.EXCLUDED),
            code=ViolationCode.EXCLUDED,
        )
    if exclusives := [union for union in guards if union.exclusive]:
        rivals = ((first, second) for union in exclusives for first, second in combinations(union.branches, 2))
        value = _in_both(site, islice(rivals, _MOST_PAIRS), ViolationCode.AMBIGUOUS)
        yield Candidate(site, (), "fits two branches", value, code=ViolationCode.AMBIGUOUS, extra=True)


def _in_both(site: Site, pairs: Iterator[tuple[t.Type, t.Type]], code: ViolationCode) -> Value | Reason:
    for first, second in pairs:
        for value in _shared_values(first, second, site.hint):
            is_in_both = not isinstance(value, Reason) and surely_fits(first, value) and surely_fits(second, value)
            if is_in_both and [each.code for each in validate(site.declared, value)] == [code]:
                return value
    return Reason.UNDECIDED


def _shared_values(first: t.Type, second: t.Type, hint: str) -> Iterator[Value | Reason]:
    left, right = (typical_within(each, each, hint, lean=True) for each in (first, second))
    if isinstance(left, dict) and isinstance(right, dict):
        yield from (left | right, right | left)
    yield typical_within(second, first, hint, lean=True)
    yield typical_within(first, second, hint, lean=True)
