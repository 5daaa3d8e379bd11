"""Values of the right sort that an enum, a `OneOf` or an `Except` still keeps out."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, islice

from purecore.analysis.edges import moved
from purecore.analysis.samples import typical_within, wanted_of
from purecore.analysis.seeding import Key
from purecore.analysis.strings import find_string
from purecore.lowering.contracts.branches import choices_of
from purecore.lowering.contracts.sites import Probe, Site
from purecore.model import types as t
from purecore.model.coverage import Reason
from purecore.model.validation import Breach, fits, surely_fits, validate
from purecore.model.values import Value, is_number, value_text

_DRAWS = 24
_MOST_PAIRS = 30
_KEY = Key(0)


def enum_faults(site: Site) -> Iterator[Probe]:
    """An outsider keeps the enum's other rules, so that not being a member is its only fault."""
    enums = [each for each in t.alternatives(site.declared) if isinstance(each, t.EnumType) and not each.untested]
    if not enums:
        return
    members = choices_of(site.declared).members
    spellings = {member.lower() for member in members if isinstance(member, str)}
    code = Breach.NOT_IN_ENUM

    def is_outside(enum: t.EnumType, value: Value) -> bool:
        is_bare = (enum.min, enum.max, enum.pattern, enum.format) == (None,) * 4
        return (is_bare or fits(enum.domain, value)) and not fits(site.declared, value)

    outsiders = (
        value
        for enum in enums
        for value in _near_members(enum, site.hint)
        if not (isinstance(value, str) and value.lower() in spellings) and is_outside(enum, value)
    )
    if (outsider := next(outsiders, None)) is not None:
        yield Probe(site, (), "is none of its members", outsider, value_text(outsider), code)
    elif len(enums) == len(t.alternatives(site.declared)):
        yield Probe(site, (), "is none of its members", Reason.UNDECIDED, code=code)
    swapped = (
        member.swapcase()
        for enum in enums
        for member in enum.members
        if isinstance(member, str) and member.isascii() and is_outside(enum, member.swapcase())
    )
    if not site.secret and (other := next(swapped, None)) is not None:
        yield Probe(site, ("wrong_case",), "is a member in the wrong case", other, value_text(other), code, extra=True)


def _near_members(enum: t.EnumType, hint: str) -> Iterator[Value]:
    if isinstance(domain := enum.domain, t.StringType):
        yield "unknown"
        for draw in range(_DRAWS):
            if isinstance(text := find_string(wanted_of(domain), _KEY.child(draw), hint=hint, prefer="varied"), Reason):
                break
            yield text
    numbers = sorted((member for member in enum.members if is_number(member)), reverse=True)
    yield from (moved(number, distance) for distance in (1, -1) for number in numbers)
    yield from (not member for member in enum.members if isinstance(member, bool))


def guard_faults(site: Site) -> Iterator[Probe]:
    """A value that an `Except` names, and one that fits two branches of a `OneOf`."""
    guards = choices_of(site.declared).guards
    if excepts := [union for union in guards if union.without is not None]:
        pairs = ((union.without, union.branches[0]) for union in excepts if union.without is not None)
        yield Probe(
            site, (), "is a value that is excluded", _in_both(site, pairs, Breach.EXCLUDED), code=Breach.EXCLUDED
        )
    if exclusives := [union for union in guards if union.exclusive]:
        rivals = ((first, second) for union in exclusives for first, second in combinations(union.branches, 2))
        value = _in_both(site, islice(rivals, _MOST_PAIRS), Breach.AMBIGUOUS)
        yield Probe(site, (), "fits two branches", value, code=Breach.AMBIGUOUS, extra=True)


def _in_both(site: Site, pairs: Iterator[tuple[t.Type, t.Type]], code: Breach) -> Value | Reason:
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
