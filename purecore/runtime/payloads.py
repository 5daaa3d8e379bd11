"""Payloads from outside, as JSON text or as Python objects, checked to be values that the language has."""

from __future__ import annotations

import json
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum

from purecore.model.values import Path, Temporal, Value, path_text
from purecore.model.values.paths import Inputs
from purecore.model.values.raw import DECODER, Spoilt

LARGEST_PAYLOAD = 16 * 2**20
DEEPEST_PAYLOAD = 64
MOST_DIGITS = 1000
_TOO_DEEP = f"is nested more than {DEEPEST_PAYLOAD} deep"


class BadPayload(ValueError):
    """The message names the place and the cause."""


def read_payload(content: bytes, name: str) -> Inputs:
    if len(content) > LARGEST_PAYLOAD:
        raise BadPayload(f"`{name}` is larger than {LARGEST_PAYLOAD >> 20} MiB, the most that a payload may be.")
    try:
        document = DECODER.decode(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise BadPayload(f"`{name}` is not UTF-8 text, at byte {error.start + 1:,}. Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        cause = "it holds NUL bytes, as UTF-16 does. Save it as UTF-8" if b"\0" in content else error.msg
        raise BadPayload(f"`{name}:{error.lineno}:{error.colno}` is not JSON: {cause}.") from None
    except RecursionError:
        raise BadPayload(f"`{name}` {_TOO_DEEP}.") from None
    except (ValueError, ArithmeticError):
        raise BadPayload(f"`{name}` has a number of more than {MOST_DIGITS:,} digits.") from None
    try:
        return payload_of(document)
    except BadPayload as reason:
        raise BadPayload(f"`{name}` cannot be used. {reason}") from None


def payload_of(given: object) -> Inputs:
    if not isinstance(given, Mapping):
        raise BadPayload("A payload is an object, with a member for each parameter.")
    inputs = _value(given, ())
    assert isinstance(inputs, dict)
    return inputs


def _value(given: object, path: Path) -> Value:
    def refuse(why: str) -> BadPayload:
        return BadPayload(f"`{path_text(path)}` {why}." if path else f"The payload {why}.")

    if len(path) > DEEPEST_PAYLOAD:
        raise BadPayload(f"`{path[0]}` {_TOO_DEEP}.")
    if isinstance(given, Spoilt):
        raise refuse(given.cause)
    if isinstance(given, Enum):
        return _value(given.value, path)
    if given is None or isinstance(given, bool | Temporal):
        return given
    if isinstance(given, str):
        if not given.isascii() and any("\ud800" <= character <= "\udfff" for character in given):
            raise refuse("holds half of a surrogate pair, which is not text")
        return str(given)
    if isinstance(given, int | float | Decimal):
        number = Decimal(repr(float(given)) if isinstance(given, float) else given)
        if not number.is_finite():
            raise refuse(f"is {given}, which is not a number")
        if max(number.adjusted(), -int(number.as_tuple().exponent)) >= MOST_DIGITS:
            raise refuse(f"has more than {MOST_DIGITS:,} digits")
        return int(given) if isinstance(given, int) else number
    if isinstance(given, list | tuple):
        return [_value(item, (*path, index)) for index, item in enumerate(given)]
    if not isinstance(given, Mapping):
        raise refuse(f"is a `{type(given).__name__}`, which is not data")
    if not all(isinstance(name, str) for name in given):
        raise refuse("has a key that is not a string")
    return {str(_value(name, path)): _value(member, (*path, name)) for name, member in given.items()}
