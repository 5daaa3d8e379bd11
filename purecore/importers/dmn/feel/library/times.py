"""FEEL's functions and properties of dates, times and durations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from purecore.grammar.formatting.quoting import literal
from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel import operators
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.arithmetic import midnight_of, time_of
from purecore.importers.dmn.feel.kinds import DATED, DURATIONS, TIMES, Kind, Type
from purecore.importers.dmn.feel.library.forms import ANY, NUMBER, STRING, Form
from purecore.importers.dmn.feel.templates import fill
from purecore.importers.dmn.feel.temporal import read_temporal
from purecore.importers.dmn.feel.terms import Body, Term

_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTHS = "January February March April May June July August September October November December"
_SIGN = "(if a < 0 then -1 else 1)"
_PROPERTIES: Mapping[tuple[Kind, str], str] = {
    **{(kind, name): f"{name}(a)" for kind in DATED for name in ("year", "month", "day", "weekday")},
    **{(kind, name): f"{name}(a)" for kind in (Kind.INSTANT, Kind.CLOCK) for name in ("hour", "minute")},
    **{(kind, "second"): "seconds_between(1970-01-01T00:00:00Z, a) % 60" for kind in (Kind.INSTANT, Kind.CLOCK)},
    (Kind.TIME, "hour"): "div(a, 3600)",
    (Kind.TIME, "minute"): "div(a, 60) % 60",
    (Kind.TIME, "second"): "a % 60",
    (Kind.SECONDS, "days"): f"{_SIGN} * div(abs(a), 86400)",
    (Kind.SECONDS, "hours"): f"{_SIGN} * (div(abs(a), 3600) % 24)",
    (Kind.SECONDS, "minutes"): f"{_SIGN} * (div(abs(a), 60) % 60)",
    (Kind.SECONDS, "seconds"): f"{_SIGN} * (abs(a) % 60)",
    (Kind.MONTHS, "years"): f"{_SIGN} * div(abs(a), 12)",
    (Kind.MONTHS, "months"): f"{_SIGN} * (abs(a) % 12)",
}
# For each sort of duration: its shape, and what one of each of its parts is worth.
_DURATION_TEXTS = {
    Kind.SECONDS: (
        "^-?P(?=.)([0-9]+D)?(T(?=.)([0-9]+H)?([0-9]+M)?([0-9]+([.][0-9]+)?S)?)?$",
        '(if ends_with(part, "D") then 86400 else if ends_with(part, "H") then 3600 '
        'else if ends_with(part, "M") then 60 else 1)',
    ),
    Kind.MONTHS: ("^-?P(?=.)([0-9]+Y)?([0-9]+M)?$", '(if ends_with(part, "Y") then 12 else 1)'),
}


def property_of(body: Body, target: Term, name: str) -> Term | None:
    kind = target.type.kind
    if name == "time offset" and kind in (Kind.INSTANT, *TIMES):
        if target.type.is_local:
            return t.constant(None)
        if kind is Kind.TIME and target.type.is_local is None:
            raise Untranslatable("the `time offset` of a time that may have none is not supported")
        return fill(body, "offset_minutes(a) * 60", Kind.SECONDS, a=operators.as_clock(target))
    return fill(body, _PROPERTIES[kind, name], Kind.NUMBER, a=target) if (kind, name) in _PROPERTIES else None


def temporal_literal(text: str, *kinds: Kind) -> Term:
    value, type = read_temporal(text, *kinds)
    return Term(literal(value), type)


def _read(body: Body, source: Term, kind: Kind, *spellings: str) -> Term:
    """The first of the spellings of the text `a` that is an instant, or a date."""
    function, source = "read_date" if kind is Kind.DATE else "read_datetime", body.shared(source)
    *others, text = (f"{function}({each})" for each in spellings)
    for each in reversed(others):
        text = f"if {each} != null then {each} else {text}"
    return t.opaque(fill(body, text, kind, a=source).written, Type(kind), nullable=True)


def _date(body: Body, source: Term) -> Term:
    if source.type.kind is not Kind.STRING:
        return source if source.type.kind is Kind.DATE else fill(body, "date(a)", Kind.DATE, a=source)
    return (
        temporal_literal(str(source.literal.value), Kind.DATE)
        if source.literal
        else _read(body, source, Kind.DATE, "a")
    )


def _date_of_parts(body: Body, year: Term, month: Term, day: Term) -> Term:
    numbers = [part.number for part in (year, month, day)]
    if numbers[0] is not None and not 1 <= numbers[0] <= 9999:
        raise Untranslatable("the language has only the years 1 to 9999")
    if all(type(number) is int for number in numbers):
        return temporal_literal("{:0>4}-{:0>2}-{:0>2}".format(*map(str, numbers)), Kind.DATE)
    in_month = "floor(d) <= day(add_months(date(floor(y), 1, 31), floor(m) - 1))"
    conditions = ("y >= 1 and y < 10000 and m >= 1 and m < 13 and d >= 1", in_month)
    return fill(body, "date(floor(y), floor(m), floor(d))", Kind.DATE, *conditions, y=year, m=month, d=day)


def _instant(body: Body, source: Term) -> Term:
    if source.type.kind is not Kind.STRING:
        return source if source.type.kind is Kind.INSTANT else midnight_of(body, source)
    if source.literal:
        return temporal_literal(str(source.literal.value), Kind.INSTANT)
    return _read(body, source, Kind.INSTANT, "a", 'a + "Z"', 'a + "T00:00:00Z"')


def _instant_of_parts(body: Body, day: Term, time: Term, *zone: Term) -> Term:
    if zone:
        raise Untranslatable("`date and time` is not supported with a time zone")
    type, text = Type(Kind.INSTANT, is_local=time.type.is_local), "add_seconds(b, days_between(1970-01-01, a) * 86400)"
    return fill(body, text, type, a=_date(body, day), b=operators.as_clock(time))


def _time(body: Body, source: Term) -> Term:
    match source.type.kind:
        case Kind.STRING if source.literal:
            return temporal_literal(str(source.literal.value), *TIMES)
        case Kind.STRING:
            return _read(body, source, Kind.CLOCK, '"1970-01-01T" + a', '"1970-01-01T" + a + "Z"')
        case Kind.DATE:
            return t.derived(literal(0), Type(Kind.TIME, is_local=False), source)
    return time_of(body, source) if source.type.kind is Kind.INSTANT else source


def _time_of_parts(body: Body, hour: Term, minute: Term, second: Term, offset: Term | None = None) -> Term:
    inside = "h >= 0 and h < 24 and m >= 0 and m < 60 and s >= 0 and s < 60"
    type = Type(Kind.TIME, is_local=True)
    local = fill(body, "floor(h) * 3600 + floor(m) * 60 + s", type, inside, h=hour, m=minute, s=second)
    if offset is None or offset.type.kind is Kind.NULL:
        return local
    body.lessons.require(offset.type, "`time`", Kind.SECONDS)
    amount = offset.number
    if amount is not None and (amount % 60 or not -14 * 3600 <= amount <= 14 * 3600):
        raise Untranslatable("the language has no such offset")
    # With no offset, the time is taken for UTC.
    offset = body.shared(body.guarded(offset))
    seconds = Term(t.conditional(t.connected("and", offset.guards), offset.value, literal(0)), offset.type)
    hours, minutes = (f"slice(text(100 + {part}), 1, null)" for part in ("div(abs(b), 3600)", "div(abs(b), 60) % 60"))
    text = f'add_seconds(datetime("1970-01-01T00:00:00" + (if b < 0 then "-" else "+") + {hours} + ":" + {minutes}), a)'
    return fill(body, text, Type(Kind.CLOCK, is_local=False), "abs(b) <= 50400 and b % 60 == 0", a=local, b=seconds)


def _duration(body: Body, source: Term) -> Term:
    if source.type.kind is not Kind.STRING:
        return source
    if source.literal is None:
        raise Untranslatable(
            "`duration` of a text that varies is supported only as a whole decision of a declared type"
        )
    return temporal_literal(str(source.literal.value), *DURATIONS)


def duration_of_kind(body: Body, source: Term, kind: Kind) -> Term:
    """Which sort of duration a text spells shows only when it is read. One of the other sort gives null."""
    body.lessons.require(source.type, "`duration`", Kind.STRING)
    shape, worth = _DURATION_TEXTS[kind]
    total = f"sum(number(slice(part, 0, -1)) * {worth} for part in pieces(a, '[0-9.]+[A-Z]') if matches(part, '[0-9]'))"
    text = f'(if starts_with(a, "-") then -1 else 1) * {f"floor({total})" if kind is Kind.MONTHS else total}'
    return fill(body, text, kind, f"matches(a, '{shape}')", a=source)


def _months_between(body: Body, start: Term, end: Term) -> Term:
    """Whole months, by the dates alone."""
    start, end = (body.shared(_date(body, each)) for each in (start, end))
    months = fill(body, "(year(b) - year(a)) * 12 + month(b) - month(a)", Kind.MONTHS, a=start, b=end)
    text = "if c > 0 and day(b) < day(a) then c - 1 else if c < 0 and day(b) > day(a) then c + 1 else c"
    return fill(body, text, Kind.MONTHS, a=start, b=end, c=months)


def _of_a_day(result: Kind, text: str) -> list[Form]:
    return [Form({"date": DATED}, lambda body, day: fill(body, text, result, a=_date(body, day)))]


def _week(body: Body, day: Term) -> Term:
    """A week belongs to the year of its Thursday."""
    thursday = fill(body, "add_days(a, 4 - weekday(a))", Kind.DATE, a=_date(body, day))
    return fill(body, "div(days_between(date(year(a), 1, 1), a), 7) + 1", Kind.NUMBER, a=thursday)


def _names(words: str) -> str:
    return str(words.split()).replace("'", '"')


_CLOCK = {"hour": NUMBER, "minute": NUMBER, "second": NUMBER}
FUNCTIONS: Mapping[str, Sequence[Form]] = {
    "date": [
        Form({"from": (*STRING, *DATED)}, _date),
        Form({"year": NUMBER, "month": NUMBER, "day": NUMBER}, _date_of_parts),
    ],
    "date and time": [
        Form({"from": (*STRING, *DATED)}, _instant),
        Form({"date": DATED, "time": TIMES}, _instant_of_parts),
        Form({"date": DATED, "time": TIMES, "timezone": STRING}, _instant_of_parts),
    ],
    "time": [
        Form({"from": (*STRING, *TIMES, *DATED)}, _time),
        Form(_CLOCK, _time_of_parts),
        Form({**_CLOCK, "offset": ANY}, _time_of_parts),
    ],
    "duration": [Form({"from": (*STRING, *DURATIONS)}, _duration)],
    "years and months duration": [Form({"from": DATED, "to": DATED}, _months_between)],
    "day of year": _of_a_day(Kind.NUMBER, "days_between(date(year(a), 1, 1), a) + 1"),
    "day of week": _of_a_day(Kind.STRING, f"{_names(_DAYS)}[weekday(a) - 1]"),
    "month of year": _of_a_day(Kind.STRING, f"{_names(_MONTHS)}[month(a) - 1]"),
    "week of year": [Form({"date": DATED}, _week)],
}
