"""What all types have in common, and the groups that share their handling."""

from __future__ import annotations

from enum import StrEnum
from typing import Any, ClassVar, TypeAlias

import attrs

from purecore.model.source.suggestions import counted
from purecore.model.values import Value, value_text

# The arguments that every type takes.
MARKS = ("secret", "fresh", "untested", "loose")


class Shape(StrEnum):
    """What the type checker sees of a type, in the words of its messages."""

    INT = "a whole number"
    DECIMAL = "a decimal number"
    STRING = "a string"
    BOOL = "true or false"
    DATE = "a date"
    INSTANT = "an instant"
    LIST = "a list"
    MAP = "a map"
    RECORD = "a record"
    NULL = "null"
    ANY = "any value"


class ViolationCode(StrEnum):
    BELOW_MIN = "below_min"
    ABOVE_MAX = "above_max"
    TOO_SHORT = "too_short"
    TOO_LONG = "too_long"
    WRONG_TYPE = "wrong_type"
    MISSING = "missing"
    NOT_IN_ENUM = "not_in_enum"
    PATTERN_MISMATCH = "pattern_mismatch"
    BAD_FORMAT = "bad_format"
    BAD_STEP = "bad_step"
    NOT_UNIQUE = "not_unique"
    UNKNOWN_FIELD = "unknown_field"
    AMBIGUOUS = "ambiguous"
    EXCLUDED = "excluded"
    INVARIANT_FAILED = "invariant_failed"


# Each rule that a value breaks, with the words that complete "it must be ...".
Broken: TypeAlias = list[tuple[ViolationCode, str]]


@attrs.frozen(kw_only=True)
class Type:
    """An `untested` type may hold more than it should, so its values are accepted but none is generated.

    A `loose` type rules only on values of its own sort. It accepts all others, and none of those is generated.
    """

    # As a bundle spells it.
    name: ClassVar[str]
    shape: ClassVar[Shape] = Shape.ANY
    # JSON Schema's word for its values, unless they may be of several sorts.
    json_type: ClassVar[str | None] = None

    secret: bool = False
    fresh: bool = False
    untested: bool = False
    loose: bool = False

    def has_shape(self, value: Value) -> bool:
        """Whether a value is of the right sort, whatever the bounds. Ask this of a type's `alternatives`."""
        raise NotImplementedError

    def broken_rules(self, value: Any) -> Broken:
        """For a value that has the shape. The rules of its items and fields are left to the validator."""
        return []


class ScalarType(Type):
    """Its values hold no others."""

    __slots__ = ()

    def accepts(self, value: Value) -> bool:
        return self.has_shape(value) and not self.broken_rules(value)

    def typed(self, value: Value) -> Value:
        """A value from JSON in the class that the type gives it. A value of another sort stays as it is."""
        return value


class OrderedType(ScalarType):
    """Its values lie on a line."""

    __slots__ = ()
    min: Any
    max: Any

    def broken_rules(self, value: Any) -> Broken:
        broken = []
        if self.min is not None and value < self.min:
            broken.append((ViolationCode.BELOW_MIN, f"at least {value_text(self.min)}"))
        if self.max is not None and value > self.max:
            broken.append((ViolationCode.ABOVE_MAX, f"at most {value_text(self.max)}"))
        return broken


def broken_lengths(size: int, least: int | None, most: int | None, noun: str) -> Broken:
    broken = []
    if least is not None and size < least:
        broken.append((ViolationCode.TOO_SHORT, f"at least {counted(least, noun)} long"))
    if most is not None and size > most:
        broken.append((ViolationCode.TOO_LONG, f"at most {counted(most, noun)} long"))
    return broken
