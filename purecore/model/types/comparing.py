"""Whether two values agree within a tolerance, and where they do not."""

from __future__ import annotations

from collections.abc import Iterator

from purecore.model import types as t
from purecore.model.values import EXACT, Number, Path, Value, is_number, same


def close(expected: Value, actual: Value, tolerance: Number | None = None) -> bool:
    if expected == actual and not isinstance(expected, list | dict):
        return same(expected, actual)
    return next(differences(expected, actual, tolerance), None) is None


def differences(expected: Value, actual: Value, tolerance: Number | None = None, path: Path = ()) -> Iterator[Path]:
    """A field that is absent agrees with null, and a date with its text."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for name in {**expected, **actual}:
            yield from differences(expected.get(name), actual.get(name), tolerance, (*path, name))
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, (wanted, found) in enumerate(zip(expected, actual, strict=True)):
            yield from differences(wanted, found, tolerance, (*path, index))
    elif is_number(expected) and is_number(actual):
        if EXACT.abs(EXACT.subtract(expected, actual)) > (tolerance or 0):
            yield path
    elif temporal := t.TEMPORAL.get(type(expected)) or t.TEMPORAL.get(type(actual)):
        read = temporal.parse
        if read(expected) is None or read(expected) != read(actual):
            yield path
    elif not same(expected, actual):
        yield path
