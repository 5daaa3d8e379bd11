"""Null, booleans, strings, numbers and enums."""

from __future__ import annotations

from collections.abc import Hashable
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm
from typing import Any

import attrs

from purecore.model.patterns import compile_pattern
from purecore.model.types.base import Broken, OrderedType, ScalarType, Shape, ViolationCode, broken_lengths
from purecore.model.types.formats import FORMATS
from purecore.model.values import EXACT, Number, Temporal, Value, identity, is_number, value_text

# One step beyond the edge of a Decimal that has neither `step` nor `scale`.
FINEST_STEP = Decimal("0.000001")
# The binary forms in which a target may keep a Decimal, and how many significant bits each has.
BINARY_FORMATS = {"float": 24, "double": 53}


@attrs.frozen
class AnyType(ScalarType):
    name = "Any"

    def has_shape(self, value: Value) -> bool:
        return True


@attrs.frozen
class NullType(ScalarType):
    name, shape, json_type = "Null", Shape.NULL, "null"

    def has_shape(self, value: Value) -> bool:
        return value is None


@attrs.frozen
class BoolType(ScalarType):
    name, shape, json_type = "Bool", Shape.BOOL, "boolean"

    def has_shape(self, value: Value) -> bool:
        return isinstance(value, bool)


@attrs.frozen
class StringType(ScalarType):
    name, shape, json_type = "String", Shape.STRING, "string"

    min: int | None = None
    max: int | None = None
    pattern: str | None = None
    format: str | None = None

    def has_shape(self, value: Value) -> bool:
        return isinstance(value, str)

    def broken_rules(self, value: Any) -> Broken:
        broken = broken_lengths(len(value), self.min, self.max, "character")
        if self.pattern is not None and not compile_pattern(self.pattern).matches(value):
            broken.append((ViolationCode.PATTERN_MISMATCH, f"a match for {self.pattern}"))
        if self.format is not None and not FORMATS[self.format].accepts(value):
            broken.append((ViolationCode.BAD_FORMAT, f"a valid {self.format}"))
        return broken


@attrs.frozen
class IntType(OrderedType):
    """With `step`, the values are its multiples, counted from zero."""

    name, shape, json_type = "Int", Shape.INT, "number"

    min: int | None = None
    max: int | None = None
    step: int | None = None

    def has_shape(self, value: Value) -> bool:
        return type(value) is int or (type(value) is Decimal and value == value.to_integral_value())

    def broken_rules(self, value: Any) -> Broken:
        broken = OrderedType.broken_rules(self, value)
        if self.step is not None and int(value) % self.step:
            broken.append((ViolationCode.BAD_STEP, f"a multiple of {self.step}"))
        return broken

    def typed(self, value: Value) -> Value:
        return int(value) if isinstance(value, Decimal) and value == int(value) else value


# Slots would slow every attribute, because of `grid`. The state that it would inherit has only the marks.
@attrs.frozen(slots=False, getstate_setstate=True)
class DecimalType(OrderedType):
    """`format` changes no verdict. It keeps the values beside an edge apart from it in a binary form."""

    name, shape, json_type = "Decimal", Shape.DECIMAL, "number"

    min: Number | None = None
    max: Number | None = None
    above: Number | None = None
    below: Number | None = None
    scale: int | None = None
    step: Number | None = None
    format: str | None = None

    @cached_property
    def grid(self) -> Decimal | None:
        """Every value is a multiple of this. It is None when values may have any number of digits."""
        unit = None if self.scale is None else Decimal(1).scaleb(-self.scale, EXACT)
        if self.step is None or unit is None:
            return unit if self.step is None else Decimal(self.step)
        step, least = Fraction(self.step), Fraction(unit)
        return EXACT.divide(lcm(step.numerator, least.numerator), gcd(step.denominator, least.denominator))

    def has_shape(self, value: Value) -> bool:
        return type(value) is Decimal or type(value) is int

    def broken_rules(self, value: Any) -> Broken:
        broken = OrderedType.broken_rules(self, value)
        if self.above is not None and value <= self.above:
            broken.append((ViolationCode.BELOW_MIN, f"above {value_text(self.above)}"))
        if self.below is not None and value >= self.below:
            broken.append((ViolationCode.ABOVE_MAX, f"below {value_text(self.below)}"))
        if (grid := self.grid) is not None and EXACT.remainder(value, grid):
            broken.append((ViolationCode.BAD_STEP, f"a multiple of {value_text(grid)}"))
        return broken

    def typed(self, value: Value) -> Value:
        return Decimal(value) if is_number(value) else value


def _member_keys(members: tuple[Value, ...]) -> Hashable:
    return tuple(map(identity, members))


def _json_kind(value: Value) -> type:
    return int if is_number(value) else str if isinstance(value, Temporal) else type(value)


@attrs.frozen(cache_hash=True)
class EnumType(ScalarType):
    """Members are strings, numbers, booleans or null. The other arguments are further rules that they all keep."""

    name = "Enum"

    members: tuple[Value, ...] = attrs.field(eq=_member_keys)
    min: Number | None = None
    max: Number | None = None
    pattern: str | None = None
    format: str | None = None

    @property
    def base(self) -> StringType | DecimalType:
        """The strings or the numbers that keep the further rules, members or not."""
        if any(isinstance(member, str) for member in self.members):
            least, most = (None if size is None else int(size) for size in (self.min, self.max))
            return StringType(least, most, self.pattern, self.format)
        return DecimalType(self.min, self.max)

    @cached_property
    def _keys(self) -> frozenset[Hashable]:
        return frozenset(map(identity, self.members))

    @cached_property
    def _expected(self) -> str:
        return "one of " + ", ".join(map(value_text, self.members))

    @cached_property
    def _kinds(self) -> frozenset[type]:
        return frozenset(map(_json_kind, self.members))

    def has_shape(self, value: Value) -> bool:
        return type(value) in self._kinds or _json_kind(value) in self._kinds

    def broken_rules(self, value: Any) -> Broken:
        if (value if type(value) is str else identity(value)) in self._keys:
            return []
        return [(ViolationCode.NOT_IN_ENUM, self._expected)]
