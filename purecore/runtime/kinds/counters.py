"""The numbers in a probe's answer, and how a call moves them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import isclose

from purecore.model.values import EXACT, Number, Path, Value, is_number, path_text
from purecore.runtime.engine.session import Session

Counters = Mapping[str, Number]


async def read_counters(session: Session) -> Counters | None:
    reply = await session.probe()
    return None if reply is None else dict(_counters(reply.result, ()))


def _counters(value: Value, path: Path) -> Iterator[tuple[str, Number]]:
    """A collection counts by its size and its sums too, since fresh values give its members new names each time."""
    name = f"`{path_text(('probe', *path))}`"
    if is_number(value):
        yield name, value
    elif isinstance(value, list | dict):
        members = list(value.values()) if isinstance(value, dict) else value
        for key, member in value.items() if isinstance(value, dict) else ():
            yield from _counters(member, (*path, key))
        yield f"the size of {name}", len(members)
        sums: dict[Path, Number] = {(): 0}
        for place, number in (found for member in members for found in _numbers(member, ())):
            sums[place] = EXACT.add(sums.get(place, 0), number)
        for place, total in sums.items():
            yield f"the sum of {f'`{path_text(place)}` in ' if place else ''}{name}", total


def _numbers(value: Value, path: Path) -> Iterator[tuple[Path, Number]]:
    """Those in one row of a collection."""
    if is_number(value):
        yield path, value
    elif isinstance(value, list | dict):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _numbers(member, (*path, key))


def moved(before: Counters, after: Counters) -> dict[str, Number]:
    return {name: EXACT.subtract(after.get(name, 0), before.get(name, 0)) for name in {**before, **after}}


def summed(first: Counters, second: Counters, times: int = 1) -> dict[str, Number]:
    return {name: EXACT.fma(second.get(name, 0), times, first.get(name, 0)) for name in {**first, **second}}


def alike(first: Number, second: Number) -> bool:
    """A probe that adds floats is allowed their rounding."""
    return isclose(first, second, rel_tol=1e-12, abs_tol=1e-6)
