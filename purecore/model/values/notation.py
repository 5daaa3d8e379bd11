"""Numbers and dates as people write them. What could mean two things is never guessed."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import TypeVar

from purecore.model.values import MOST_DIGITS
from purecore.model.values.datetimes import as_instant

_Read = TypeVar("_Read")

POINT, COMMA = "point", "comma"
DAY_FIRST, MONTH_FIRST = "dmy", "mdy"


def _number_shape(mark: str, groupers: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?P<grouper>[{groupers} '’])[0-9]{{3}}(?:(?P=grouper)[0-9]{{3}})*"
    return re.compile(
        rf"(?P<sign>[-+]?)(?=[{mark}]?[0-9])(?P<whole>{whole})?(?:[{mark}](?P<part>[0-9]*))?(?P<power>[eE][-+]?[0-9]{{1,9}})?"
    )


_NUMBER_SHAPES = {POINT: _number_shape(".", ","), COMMA: _number_shape(",", ".")}
# How a spreadsheet saves a long number that it shows in a narrow column.
_SHORTENED = re.compile(r"[1-9][.,][0-9]{1,5}E\+(1[1-9]|[2-9][0-9])")
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:size]: n for n, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, len(name))}
_YEAR_FIRST = re.compile(r"([0-9]{4})([-/.])([0-9]{1,2})\2([0-9]{1,2})")
_YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4})")
_NAMED_MONTH = (
    re.compile(r"(?P<day>[0-9]{1,2})[-. ]+(?P<month>[a-z]+)[-., ]+(?P<year>[0-9]{4})"),
    re.compile(r"(?P<month>[a-z]+)[-. ]+(?P<day>[0-9]{1,2})[-, ]+(?P<year>[0-9]{4})"),
)
_TIME = re.compile(
    r"(?:T|,? )(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}(?:\.[0-9]+)?))?(?: ?(?P<half>[AP]M))?"
    r"(?: ?(?P<offset>Z|UTC|[-+][0-9]{2}(?::?[0-9]{2})?))?$",
    re.IGNORECASE,
)


class Misread(Exception):
    """`cause` completes "the cell ...". It holds no value, which may be secret.

    `option` is what a `dataset` line could say to settle it. `nameless` is the cause without the names of the cell's
    members, which are secret if the cell is.
    """

    def __init__(self, cause: str, option: str = "", nameless: str = "") -> None:
        super().__init__(f"{cause}. Add {option} to the `dataset` line" if option else cause)
        self.cause, self.option, self.nameless = cause, option, nameless or cause


class Ambiguous(Misread):
    """The text is of the type, but could be either of two values."""


def _plain(text: str) -> str:
    """Without wide digits, special blanks or the typographic minus. Powers and fractions stay what they are."""
    if text.isascii():
        return text
    kept = (each if unicodedata.category(each) == "No" else unicodedata.normalize("NFKC", each) for each in text)
    return "".join(kept).replace("−", "-")


def check_whole(text: str) -> None:
    if "E+" in text and _SHORTENED.fullmatch(text):
        raise Misread("has lost digits to a spreadsheet's notation. Format the column as text, and export it again")


def bounded(number: Decimal) -> Decimal:
    """With no exponent left to show in a rendering."""
    if abs(number.adjusted()) > MOST_DIGITS:
        raise Misread(f"has more than {MOST_DIGITS:,} digits")
    return Decimal(format(number, "f"))


def number_readings(text: str) -> dict[str, Decimal]:
    """What the text means under each decimal mark that allows it."""
    text = _plain(text)
    readings = {}
    for mark, shape in _NUMBER_SHAPES.items():
        if found := shape.fullmatch(text):
            whole = (found["whole"] or "0").replace(found["grouper"] or " ", "")
            readings[mark] = Decimal(f"{found['sign']}{whole}.{found['part'] or ''}{found['power'] or ''}")
    return readings


def _split(text: str) -> tuple[str, re.Match[str] | None]:
    clock = _TIME.search(text := _plain(text))
    return (text[: clock.start()] if clock else text), clock


def date_readings(text: str) -> dict[str, date]:
    """The day that the text means under each order of day and month that allows it."""
    text = _split(text)[0].lower()
    parts: dict[str, tuple[str, str | int, str]] = {}
    if found := _YEAR_FIRST.fullmatch(text):
        parts = dict.fromkeys((DAY_FIRST, MONTH_FIRST), (found[1], found[3], found[4]))
    elif found := _YEAR_LAST.fullmatch(text):
        parts = {DAY_FIRST: (found[4], found[3], found[1]), MONTH_FIRST: (found[4], found[1], found[3])}
    elif found := _NAMED_MONTH[0].fullmatch(text) or _NAMED_MONTH[1].fullmatch(text):
        month = _MONTH_NUMBERS.get(found["month"], 0)
        parts = dict.fromkeys((DAY_FIRST, MONTH_FIRST), (found["year"], month, found["day"]))
    readings = {}
    for order, numbers in parts.items():
        try:
            readings[order] = date(*map(int, numbers))
        except ValueError:
            continue
    return readings


def _chosen(
    readings: dict[str, _Read], option: str, stated: str | None, shown: Callable[[], str | None], doubt: str
) -> _Read:
    if stated is not None:
        if stated not in readings:
            raise Misread(f"does not agree with `{option}={stated}`")
        return readings[stated]
    first, *others = readings.values()
    if not others or others[0] == first:
        return first
    if (convention := shown()) is None:
        raise Ambiguous(f"is ambiguous: {doubt}", " or ".join(f"`{option}={each}`" for each in readings))
    return readings[convention]


def read_number(text: str, stated: str | None, shown: Callable[[dict[str, Decimal]], str | None]) -> Decimal:
    """`shown` chooses the decimal mark between two readings, if anything shows it."""
    if not (readings := number_readings(text)):
        if text.startswith("#"):
            raise Misread("is a spreadsheet's error, not a number")
        has_digits = any(each.isdigit() for each in text)
        raise Misread("is not a number" + ". Leave out any unit, currency or percent sign" * has_digits)
    check_whole(text)
    doubt = "its mark may set off decimals or thousands"
    return bounded(_chosen(readings, "decimal", stated, lambda: shown(readings), doubt))


def _read_day(text: str, stated: str | None, shown: Callable[[], str | None]) -> date:
    if readings := date_readings(text):
        return _chosen(readings, "dates", stated, shown, "the day or the month may come first")
    if re.fullmatch(r"[0-9]{5}([.,][0-9]+)?", text):
        raise Misread("is a spreadsheet's serial number, which has two possible starts. Format the column as dates")
    if re.fullmatch(r"[0-9]{1,2}[-/. ]\w{1,9}[-/. ][0-9]{2}", _split(text)[0]):
        raise Misread("has a year of two digits. Write it in full, as in 2024-01-31")
    raise Misread("is not a date, such as 2024-01-31")


def read_date(text: str, stated: str | None, shown: Callable[[], str | None]) -> date:
    day, clock = _read_day(text, stated, shown), _split(text)[1]
    if clock and _time_of_day(clock).strip("0:."):
        raise Misread("has a time of day, but a date is wanted")
    return day


def read_instant(text: str, stated: str | None, shown: Callable[[], str | None], offset: str | None) -> datetime:
    day, clock = _read_day(text, stated, shown), _split(text)[1]
    if (offset := (clock and clock["offset"]) or offset) is None:
        raise Misread("has no offset from UTC, such as Z or -03:00", '`offset="-03:00"` or the like')
    if offset[0] in "+-":
        offset = f"{offset[:3]}:{offset[3:].lstrip(':') or '00'}"
    time = _time_of_day(clock) if clock else "00:00:00"
    if (moment := as_instant(f"{day.isoformat()}T{time}{offset if offset[0] in '+-' else 'Z'}")) is None:
        raise Misread("is not an instant, such as 2024-01-31T09:30:00Z")
    return moment


def _time_of_day(clock: re.Match[str]) -> str:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"].upper() == "PM")
    return f"{hour:02}:{clock['minute']}:{clock['second'] or '00'}"
