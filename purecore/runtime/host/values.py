"""Between the protocol's JSON and a target's own objects."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from math import isfinite
from typing import Any

_TAGS: Mapping[str, Any] = {"$decimal": Decimal, "$date": date.fromisoformat, "$datetime": datetime.fromisoformat}


def untagged(members: dict[str, Any]) -> Any:
    for key, value in members.items():
        if key in _TAGS:
            return _TAGS[key](value)
        if key.startswith("$"):
            return {name.removeprefix("$"): member for name, member in members.items()}
    return members


def plain(value: Any, outputs: Iterable[str] = ()) -> Any:
    """A value as a bundle would spell it. An object gives its public attributes, and any properties among `outputs`."""
    if isinstance(value, Enum):
        return plain(value.value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float | Decimal):
        finite = value.is_finite() if isinstance(value, Decimal) else isfinite(value)
        if not finite:
            return str(value)
        return {"$number": format(value, "f")} if isinstance(value, Decimal) else value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {_key(key): plain(member) for key, member in value.items()}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, Set):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, bytes | bytearray):
        return value.decode("utf-8", "replace")
    if isinstance(value, list | tuple) or hasattr(value, "__next__"):
        return [plain(item) for item in value]
    if getattr(value, "ndim", None) is not None and hasattr(value, "tolist"):
        return plain(value.tolist())
    if type(value).__module__.partition(".")[0] in ("uuid", "ipaddress", "pathlib"):
        return str(value)
    if hasattr(value, "as_integer_ratio"):
        numerator, denominator = value.as_integer_ratio()
        return plain(Decimal(numerator) / denominator)
    slots = (name for sort in type(value).__mro__ for name in getattr(sort, "__slots__", ()))
    names = [name for name in (*getattr(value, "__dict__", ()), *slots, *outputs) if not name.startswith("_")]
    return plain({name: getattr(value, name) for name in names if hasattr(value, name)}) if names else str(value)


def _key(key: Any) -> str:
    text = str(key.value if isinstance(key, Enum) else key)
    return f"${text}" if text.startswith("$") else text
