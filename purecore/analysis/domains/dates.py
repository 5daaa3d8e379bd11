"""Dates and instants."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, timezone

from purecore.analysis.domains.base import Place, Variant
from purecore.analysis.domains.ordered import OrderedDomain
from purecore.model import types as t
from purecore.model.types.base import ViolationCode
from purecore.model.types.ranges import Ordered
from purecore.model.values import value_text
from purecore.model.values.paths import ABSENT, Content

_BIRTH_WORDS = frozenset({"birth", "birthdate", "birthday", "born", "dob"})
_BIRTH_YEARS, _OTHER_YEARS = (1960, 2000), (2021, 2025)
_LEAP_DAY = date(2024, 2, 29)
_HALF_HOUR_ZONE = timezone(timedelta(hours=5, minutes=30))


class DateDomain(OrderedDomain[t.DateType]):
    fuzzed = date(1900, 1, 1), date(2100, 12, 31)

    @property
    def wide_spread(self) -> int:
        return 36_500

    def usual(self, words: list[str]) -> tuple[Ordered, Ordered, Ordered]:
        first, last = (date(year, 1, 1) for year in _years(words))
        return first, first, last

    def edges(self, place: Place) -> Iterator[Variant]:
        yield from super().edges(place)
        if (self.type.min or date.min) < _LEAP_DAY < (self.type.max or date.max) and not (place.fresh or place.secret):
            yield Variant(("leap_day",), "is a leap day", _LEAP_DAY, extra=True)

    def invalid(self, place: Place) -> Iterator[Variant]:
        yield from super().invalid(place)
        yield _not_in_the_calendar(place)


class InstantDomain(OrderedDomain[t.DateTimeType]):
    fuzzed = datetime(1900, 1, 1, tzinfo=UTC), datetime(2100, 12, 31, tzinfo=UTC)

    def usual(self, words: list[str]) -> tuple[Ordered, Ordered, Ordered]:
        first, last = (datetime(year, 1, 1, tzinfo=UTC) for year in _years(words))
        return first, first, last

    def edges(self, place: Place) -> Iterator[Variant]:
        yield from super().edges(place)
        now = place.current
        if isinstance(now, datetime) and date.min.year < now.year < date.max.year and not place.fresh:
            yield Variant(("offset",), "has an offset from UTC", now.astimezone(_HALF_HOUR_ZONE), extra=True)

    def invalid(self, place: Place) -> Iterator[Variant]:
        yield from super().invalid(place)
        yield _not_in_the_calendar(place)
        local = _text(place.current)[:19]
        yield Variant(("no_offset",), "has no offset from UTC", local, code=ViolationCode.BAD_FORMAT, extra=True)


def _years(words: list[str]) -> tuple[int, int]:
    return _BIRTH_YEARS if _BIRTH_WORDS.intersection(words) else _OTHER_YEARS


def _text(value: Content) -> str:
    return value if isinstance(value, str) else value_text(None if value is ABSENT else value)


def _not_in_the_calendar(place: Place) -> Variant:
    text, day = _text(place.current), ("02-30", "04-31", "13-01")[place.further % 3]
    return Variant(
        (), "is not in the calendar", f"{text[:4]}-{day}{text[10:]}", "it is on 30 February", ViolationCode.BAD_FORMAT
    )
