"""Dates and instants: ordered values that JSON spells as text."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from datetime import date, datetime, timedelta, timezone
from fractions import Fraction
from typing import Any, ClassVar, TypeAlias, get_args

import attrs

from purecore.model.types.base import Broken, OrderedType, Shape, ViolationCode
from purecore.model.values import Temporal, Value
from purecore.model.values.datetimes import as_date, as_instant

DAY_SECONDS = 86_400
LAST_DAY = date.max.toordinal()


class TemporalType(OrderedType):
    __slots__ = ()
    json_type = "string"

    value_class: ClassVar[type[Temporal]]
    # The name of the built-in function that makes one from text, and JSON Schema's `format` for that text.
    function: ClassVar[str]
    json_format: ClassVar[str]
    example: ClassVar[str]
    # One step beyond an edge. It is `dense` if there are values between steps.
    unit: ClassVar[timedelta]
    dense: ClassVar[bool] = False
    # No value has a `position` outside these.
    limits: ClassVar[tuple[int, int]]

    @staticmethod
    @abstractmethod
    def parse(value: object) -> Temporal | None:
        """The value that this is, or spells."""

    @staticmethod
    @abstractmethod
    def position(value: Any) -> Fraction:
        """Where a value lies, in units."""

    @staticmethod
    @abstractmethod
    def value_at(position: Fraction) -> Temporal: ...

    def has_shape(self, value: Value) -> bool:
        return isinstance(value, (str, Temporal))

    def broken_rules(self, value: Any) -> Broken:
        if (parsed := self.parse(value)) is None:
            return [(ViolationCode.BAD_FORMAT, f"{self.shape} such as {self.example}")]
        return OrderedType.broken_rules(self, parsed)

    def typed(self, value: Value) -> Value:
        return value if (parsed := self.parse(value)) is None else parsed


@attrs.frozen
class DateType(TemporalType):
    name, shape, value_class = "Date", Shape.DATE, date
    function, json_format, example = "date", "date", "2024-01-31"
    unit, limits = timedelta(days=1), (1, LAST_DAY)
    parse = staticmethod(as_date)

    min: date | None = None
    max: date | None = None

    @staticmethod
    def position(value: Any) -> Fraction:
        return Fraction(value.toordinal())

    @staticmethod
    def value_at(position: Fraction) -> date:
        return date.fromordinal(int(position))


@attrs.frozen
class DateTimeType(TemporalType):
    name, shape, value_class = "DateTime", Shape.INSTANT, datetime
    function, json_format, example = "datetime", "date-time", "2024-01-31T09:30:00Z"
    unit, dense, limits = timedelta(seconds=1), True, (0, (LAST_DAY + 2) * DAY_SECONDS)
    parse = staticmethod(as_instant)

    # Equal instants in two zones are spelt differently, so they make different types.
    min: datetime | None = attrs.field(default=None, eq=str)
    max: datetime | None = attrs.field(default=None, eq=str)

    @staticmethod
    def position(value: Any) -> Fraction:
        """Seconds since the midnight before day 1, in UTC."""
        since = value.replace(tzinfo=None) - datetime.min - (value.utcoffset() or timedelta())
        return Fraction(since // timedelta.resolution, 10**6) + DAY_SECONDS

    @staticmethod
    def value_at(position: Fraction, offset: int = 0) -> datetime:
        """`offset` is in minutes. Raises `OverflowError` outside the years 1 to 9999."""
        local = timedelta(minutes=offset, microseconds=int((position - DAY_SECONDS) * 10**6))
        return (datetime.min + local).replace(tzinfo=timezone(timedelta(minutes=offset)))


KnownTemporal: TypeAlias = DateType | DateTimeType
# Each type without bounds, by the class of its values.
TEMPORAL: Mapping[type, KnownTemporal] = {each.value_class: each() for each in get_args(KnownTemporal)}
