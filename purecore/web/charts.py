"""Where the marks of a chart go. A template draws them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

WIDTH, HEIGHT = 1100, 240
LEFT, RIGHT, TOP, BOTTOM = 64, WIDTH - 16, 22, HEIGHT - 28
_MOST_TICKS, _MOST_LABELS = 4, 10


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
    """`ticks` and `limit` are heights, each with its value. The scale starts at zero."""

    columns: Sequence[Column]
    ticks: Sequence[tuple[float, float]]
    series: Mapping[str, Sequence[Point]]
    limit: tuple[float, float] | None


def round_ticks(highest: float) -> list[float]:
    """From zero to at least `highest`, in steps of 1, 2 or 5 times a power of ten."""
    least_step = (highest or 1) / _MOST_TICKS
    power = 10.0 ** floor(log10(least_step))
    step = next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= least_step)
    return [index * step for index in range(max(ceil(highest / step), 1) + 1)]


def plot(labels: Sequence[str], series: Mapping[str, Iterable[float | None]], limit: float | None = None) -> Chart:
    """Each series has a value for each label, or None where it has no mark."""
    known = {
        name: [(column, value) for column, value in enumerate(values) if value is not None]
        for name, values in series.items()
    }
    ticks = round_ticks(max([limit or 0, *(value for values in known.values() for _, value in values)]))
    width, stride = (RIGHT - LEFT) / len(labels), ceil(len(labels) / _MOST_LABELS)

    def across(column: int) -> float:
        return round(LEFT + (column + 0.5) * width, 1)

    def height(value: float) -> float:
        return round(BOTTOM - value / ticks[-1] * (BOTTOM - TOP), 1)

    return Chart(
        [Column(across(n), label, (len(labels) - 1 - n) % stride == 0) for n, label in enumerate(labels)],
        [(height(tick), tick) for tick in ticks],
        {name: [Point(across(n), height(value), value, n) for n, value in values] for name, values in known.items()},
        None if limit is None else (height(limit), limit),
    )
