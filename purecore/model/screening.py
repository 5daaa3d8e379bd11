"""A quick answer to `fits`, for a type that judges many values. Whatever is unusual goes to the validator."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import TypeAlias

from purecore.model import types as t
from purecore.model.validation import fits
from purecore.model.values import EXACT, Value

Screen: TypeAlias = Callable[[Value], bool]

_ENDLESS = Decimal("Infinity")


def screen(declared: t.Type) -> Screen:
    """Gives what `fits(declared, value)` gives."""
    slowly = partial(fits, declared)
    match t.resolved(declared):
        case t.IntType(step=None) | t.DecimalType(above=None, below=None) as numbers:
            least = -_ENDLESS if numbers.min is None else numbers.min
            most = _ENDLESS if numbers.max is None else numbers.max
            if isinstance(numbers, t.IntType):
                return lambda value: (type(value) is int and least <= value <= most) or slowly(value)
            # A whole bound would be converted for each comparison.
            least, most, grid, remainder = Decimal(least), Decimal(most), numbers.grid, EXACT.remainder
            return lambda value: (
                (type(value) is Decimal and least <= value <= most and not (grid and remainder(value, grid)))
                or slowly(value)
            )
        case t.StringType(pattern=None, format=None) as texts:
            shortest, longest = texts.min or 0, _ENDLESS if texts.max is None else texts.max
            return lambda value: (type(value) is str and shortest <= len(value) <= longest) or slowly(value)
        case t.EnumType() as enum:
            words = frozenset(member for member in enum.members if isinstance(member, str))
            return lambda value: (type(value) is str and value in words) or slowly(value)
        case t.BoolType():
            return lambda value: type(value) is bool or slowly(value)
    return slowly
