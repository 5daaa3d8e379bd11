"""Small whole numbers, tried one by one where the solver has given up. A hard equation often has a small solution."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, product

from purecore.model import types as t
from purecore.model.types.validation import fits, typed
from purecore.model.values import Value

_MOST_POINTS = 1000
_NUMBERS = (t.IntType, t.DecimalType)
_SMALL = sorted(range(-100, 101), key=lambda number: (abs(number), -number))


def small_points(fields: Sequence[t.Field]) -> Iterator[dict[str, Value]]:
    """Valid values for those of the fields that are numbers, each as near to zero as the others leave room for."""
    numeric = [field for field in fields if all(isinstance(each, _NUMBERS) for each in t.alternatives(field.type))]
    if not numeric:
        return
    width = max(each for each in range(1, len(_SMALL) + 1) if each ** len(numeric) <= _MOST_POINTS)
    columns = [
        list(islice((typed(field.type, number) for number in _SMALL if fits(field.type, number)), width))
        for field in numeric
    ]
    for values in product(*columns):
        yield {field.name: value for field, value in zip(numeric, values, strict=True)}
