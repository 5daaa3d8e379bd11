"""Inputs that put a date, given or worked out, where the calendar turns. A specification gets that from the language,
and has no edge there; real code works it out for itself.
"""

from __future__ import annotations

from calendar import monthrange
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta

from purecore.analysis.search import scattered_inputs
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.types.validation import surely_fits
from purecore.model.values import Value

_LAST = 31
# Each sort of year, as a period and a remainder: leap by the rules of 400 and of 4, and common by those of 100 and 4.
_YEARS = ((400, 0), (400, 100), (4, 0), (100, 99), (4, 1))
_AROUND_LEAPS = ((2, _LAST), (3, 1), (12, _LAST), (1, 1))
_TURNS = (
    *((years, day) for years in _YEARS for day in _AROUND_LEAPS),
    *(((1, 0), (month, _LAST)) for month in (1, *range(3, 12))),
)
_DRAWS = 3


def calendar_inputs(block: Artifact, artifacts: Mapping[str, Artifact], key: Key) -> Iterator[dict[str, Value]]:
    """At most one for each turn. Several dates take the turns in rotation."""
    fields = [each for each in (*block.parameters, *block.outputs) if _is_date(each.type)]
    for number, turn in enumerate(_TURNS if fields else ()):
        field = fields[number % len(fields)]
        samples = filter(None, (scattered_inputs(block.parameters, key.child(number, n)) for n in range(_DRAWS)))
        moved = (found for inputs in samples for found in _moved(block, artifacts, inputs, field, *turn))
        if (found := next(moved, None)) is not None:
            yield found


def _is_date(declared: t.Type) -> bool:
    return isinstance(t.resolved(t.without_null(declared)), t.DateType)


def _moved(
    block: Artifact,
    artifacts: Mapping[str, Artifact],
    inputs: dict[str, Value],
    field: t.Field,
    years: tuple[int, int],
    day: tuple[int, int],
) -> Iterator[dict[str, Value]]:
    """A result mostly follows some input day for day, so each is tried with the days that are lacking."""
    is_input = any(field is each for each in block.parameters)

    def read(values: Mapping[str, Value]) -> Value:
        with suppress(EvaluationError):
            return (values if is_input else Interpreter(artifacts).run(block, values).outputs).get(field.name)
        return None

    if type(now := read(inputs)) is not date:
        return
    period, remainder = years
    earlier = now.year - (now.year - remainder) % period
    for year in (each for each in (earlier, earlier + period) if date.min.year <= each <= date.max.year):
        wanted = date(year, day[0], min(day[1], monthrange(year, day[0])[1]))
        for parameter in [field] if is_input else block.parameters:
            value = _shifted(inputs.get(parameter.name), (wanted - now).days)
            if value is not None and surely_fits(parameter.type, value):
                yield from (each for each in [{**inputs, parameter.name: value}] if read(each) == wanted)


def _shifted(value: Value, days: int) -> Value:
    with suppress(OverflowError):
        if type(value) is date:
            return value + timedelta(days)
    return value + days if type(value) is int else None
