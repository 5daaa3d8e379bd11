"""Functions of dates and instants. An instant is read, and moved, in its own offset."""

from __future__ import annotations

from calendar import monthrange
from datetime import MAXYEAR, MINYEAR, date, datetime, timedelta
from decimal import Decimal

from purecore.model.logic.operators import EvaluationError, multiply, number, whole, wrong_operand
from purecore.model.types import TemporalType
from purecore.model.values import EXACT, Temporal, Value
from purecore.model.values.datetimes import as_date, as_instant

_MICROSECOND = timedelta(microseconds=1)


def _outside() -> EvaluationError:
    return EvaluationError("bad_date", "the date is outside the years 1 to 9999")


def day_of(value: Value) -> date:
    if (day := as_date(value)) is None:
        raise wrong_operand("a date", value)
    return day


def instant_of(value: Value) -> datetime:
    if (moment := as_instant(value)) is None:
        raise wrong_operand("an instant", value)
    return moment


def day_or_instant(value: Value) -> date:
    return as_instant(value) or day_of(value)


def make_date(*parts: Value) -> Value:
    first = parts[0]
    if len(parts) == 3:
        first = "{:04}-{:02}-{:02}".format(*map(whole, parts))
    moment = as_instant(first)
    if (day := moment.date() if moment else as_date(first)) is None:
        raise EvaluationError("bad_date", f"there is no such date as {first}")
    return day


def from_text(type: TemporalType, text: Value) -> Temporal:
    if (value := type.parse(text)) is None:
        raise EvaluationError("bad_date", f"there is no such {type.shape.split()[-1]} as {text}")
    return value


def add_days(day: Value, days: Value) -> Value:
    try:
        return day_of(day) + timedelta(days=whole(days))
    except OverflowError:
        raise _outside() from None


def add_months(start: Value, months: Value) -> Value:
    moment = day_or_instant(start)
    year, earlier_months = divmod(moment.year * 12 + moment.month - 1 + whole(months), 12)
    if not MINYEAR <= year <= MAXYEAR:
        raise _outside()
    month = earlier_months + 1
    return moment.replace(year, month, min(moment.day, monthrange(year, month)[1]))


def add_seconds(start: Value, seconds: Value) -> Value:
    moment, microseconds = instant_of(start), EXACT.multiply(number(seconds), 10**6).__floor__()
    try:
        return moment + timedelta(microseconds=microseconds)
    except OverflowError:
        raise _outside() from None


def seconds_between(first: Value, second: Value) -> Value:
    start = instant_of(first)
    microseconds = (instant_of(second) - start) // _MICROSECOND
    return multiply(microseconds, Decimal("0.000001")) if microseconds % 10**6 else microseconds // 10**6


def offset_minutes(moment: Value) -> Value:
    return (instant_of(moment).utcoffset() or timedelta()) // timedelta(minutes=1)
