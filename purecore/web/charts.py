"""Where the marks of a chart go, in percent of its width and height. So its text keeps its size on any screen."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

_MOST_TICKS, _MOST_LABELS = 4, 6
# A limit this many times the highest value would flatten the values, so it is named and not drawn.
_FARTHEST_LIMIT = 3


class Point(NamedTuple):
    x: float
    y: float
    value: float
    column: int


class Column(NamedTuple):
    """`is_labelled` is false where labels would run together."""

    x: float
    label: str
    is_labelled: bool


class Chart(NamedTuple):
    """`ticks` are heights, each with its value. The scale starts at zero. `width` is that of a column."""

    columns: Sequence[Column]
    width: float
    ticks: Sequence[tuple[float, float]]
    series: Mapping[str, Sequence[Point]]
    limits: Sequence[Point]
    far_limits: Sequence[float]


def round_ticks(highest: float) -> list[float]:
    """From zero to at least `highest`, in steps of 1, 2 or 5 times a power of ten."""
    least_step = (highest or 1) / _MOST_TICKS
    power = 10.0 ** floor(log10(least_step))
    step = next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= least_step)
    return [index * step for index in range(max(ceil(highest / step), 1) + 1)]


def plot(
    labels: Sequence[str],
    series: Mapping[str, Iterable[float | None]],
    limits: Sequence[float | None] = (),
    least: float = 0,
) -> Chart:
    """Each series has a value for each label, or None where it has no mark. So has `limits`, if there are any."""
    known = {
        name: [(column, value) for column, value in enumerate(values) if value is not None]
        for name, values in series.items()
    }
    highest = max([least, *(value for values in known.values() for _, value in values)])
    near = {n: limit for n, limit in enumerate(limits) if limit is not None and limit <= highest * _FARTHEST_LIMIT}
    ticks = round_ticks(max([highest, *near.values()]))
    width, stride = 100 / len(labels), ceil(len(labels) / _MOST_LABELS)

    def across(column: int) -> float:
        return round((column + 0.5) * width, 2)

    def height(value: float) -> float:
        return round(100 - value / ticks[-1] * 100, 2)

    def points(values: Iterable[tuple[int, float]]) -> list[Point]:
        return [Point(across(n), height(value), value, n) for n, value in values]

    return Chart(
        [Column(across(n), label, (len(labels) - 1 - n) % stride == 0) for n, label in enumerate(labels)],
        width,
        [(height(tick), tick) for tick in ticks],
        {name: points(values) for name, values in known.items()},
        points(near.items()),
        sorted({limit for n, limit in enumerate(limits) if limit is not None and n not in near}),
    )
