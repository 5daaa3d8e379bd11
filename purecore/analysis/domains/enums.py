"""The types that name their values: enums, `Bool` and `Null`; and `Any`, which names a few of each sort."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

from purecore.analysis.domains.base import PLENTY, Place, Remedy, ScalarDomain, Variant
from purecore.analysis.domains.strings import find_string
from purecore.analysis.domains.strings.domain import StringDomain, wanted_of
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.plan.coverage import Reason
from purecore.model.source.similarity import is_typo
from purecore.model.types.base import ViolationCode
from purecore.model.types.ranges import moved
from purecore.model.types.validation import fits
from purecore.model.values import Value, identity, is_number, value_text

_DRAWS = 24
_LONGEST_COMPARED = 200
# Among shorter words, one letter makes another word: `http` and `https`.
_SHORTEST_MISSPELT = 5
_ONE_OF_EACH_SORT: tuple[Value, ...] = (7, True, [], {}, Decimal("7.5"), False, ["item"], {"name": "item"}, None)


class ConstantsDomain(ScalarDomain[t.EnumType | t.BoolType | t.NullType]):
    def sample(self, key: Key, hint: str, spread: int = 0) -> Value | Reason:
        return key.pick([each for each in self.listed(0, key, hint) if each is not None] or [None])

    def unusual(self, key: Key, hint: str) -> Iterable[Value | Reason]:
        return () if isinstance(self.type, t.NullType) else t.named_values(self.type)

    def count(self) -> int:
        return len(set(map(identity, t.named_values(self.type))))

    def listed(self, count: int, key: Key, hint: str) -> Iterator[Value]:
        return iter((False, True) if isinstance(self.type, t.BoolType) else t.named_values(self.type))


class EnumDomain(ConstantsDomain):
    type: t.EnumType

    def invalid(self, place: Place) -> Iterator[Variant]:
        """For all the enums of the place. An outsider keeps the other rules, so that it has only the one fault."""
        enums = [each for each in t.alternatives(place.declared) if isinstance(each, t.EnumType) and not each.untested]
        spellings = {member.lower() for enum in enums for member in enum.members if isinstance(member, str)}
        code = ViolationCode.NOT_IN_ENUM

        def is_outside(enum: t.EnumType, value: Value) -> bool:
            is_bare = (enum.min, enum.max, enum.pattern, enum.format) == (None,) * 4
            return (is_bare or fits(enum.base, value)) and not fits(place.declared, value)

        outsiders = (
            value
            for enum in enums
            for value in _near_members(enum, place)
            if not (isinstance(value, str) and value.lower() in spellings) and is_outside(enum, value)
        )
        if (outsider := next(outsiders, None)) is not None:
            yield Variant((), "is none of its members", outsider, value_text(outsider), code)
        elif len(enums) == len(t.alternatives(place.declared)):
            yield Variant((), "is none of its members", Reason.UNDECIDED, code=code)
        swapped = (
            member.swapcase()
            for enum in enums
            for member in enum.members
            if isinstance(member, str) and member.isascii() and is_outside(enum, member.swapcase())
        )
        if not place.secret and (other := next(swapped, None)) is not None:
            yield Variant(("wrong_case",), "is a member in the wrong case", other, value_text(other), code, extra=True)

    def repairs(self, value: Any) -> Iterator[tuple[Remedy, Value]]:
        if len(meant := _members_meant(self.type, value)) == 1:
            yield Remedy.NEAREST, meant[0]


class AnyDomain(ScalarDomain[t.AnyType]):
    def sample(self, key: Key, hint: str, spread: int = 0) -> Value | Reason:
        return StringDomain(t.STRING).sample(key, hint, spread)

    def unusual(self, key: Key, hint: str) -> Iterable[Value | Reason]:
        return _ONE_OF_EACH_SORT

    def count(self) -> int:
        return PLENTY

    def varied(self, like: Value, key: Key, hint: str) -> Value:
        return StringDomain(t.STRING).varied(like, key, hint) if isinstance(like, str) else like


def _near_members(enum: t.EnumType, place: Place) -> Iterator[Value]:
    if place.further and isinstance(member := place.key.pick(enum.members), str):
        yield member[: len(member) - place.further % 2] + "x"
    if isinstance(domain := enum.base, t.StringType):
        yield "unknown"
        for draw in range(_DRAWS):
            if isinstance(
                text := find_string(wanted_of(domain), Key(0, draw), hint=place.hint, prefer="varied"), Reason
            ):
                break
            yield text
    numbers = sorted((member for member in enum.members if is_number(member)), reverse=True)
    yield from (moved(number, distance) for distance in (1, -1) for number in numbers)
    yield from (not member for member in enum.members if isinstance(member, bool))


def _members_meant(type: t.EnumType, value: Value) -> list[Value]:
    if is_number(value):
        numbers = [member for member in type.members if is_number(member)]
        return [min(numbers, key=lambda member: abs(Fraction(member) - Fraction(value)))] if numbers else []
    if not isinstance(value, str) or len(value) > _LONGEST_COMPARED:
        return []
    given = _plain(value)
    members = [(member, _plain(member)) for member in type.members if isinstance(member, str)]
    alike: list[Value] = [member for member, text in members if text == given]
    return alike or [member for member, text in members if _is_misspelling(given, text)]


def _plain(text: str) -> str:
    """Without letter case and what parts words. A sign stays, as `A-` is not `A`."""
    return re.sub(r"(?<=[^\W\d])[-_ ]+(?=\w)", "", text.strip().casefold())


def _is_misspelling(given: str, member: str) -> bool:
    """A letter dropped, doubled or swapped with the next. Any other may make another word: `plan_c` and `plan_a`."""
    if min(len(given), len(member)) < _SHORTEST_MISSPELT or not is_typo(given, member) or given[0] != member[0]:
        return False
    if re.sub(r"[^\W\d]", "", given) != re.sub(r"[^\W\d]", "", member):
        return False
    return set(given) == set(member) or len(given) == len(member) - 1
