"""Changes and differences at one path of a value. Nothing is changed in place, so cases share what they can."""

from __future__ import annotations

from enum import Enum
from typing import Any, TypeAlias

from purecore.model.values import Path, Value, same


class Absence(Enum):
    ABSENT = "absent"


ABSENT = Absence.ABSENT
Inputs: TypeAlias = dict[str, Value]
Content: TypeAlias = "Value | Absence"


def put(whole: Any, path: Path, content: Content) -> Any:
    """A copy with this content at the path, whose parent must be there."""
    if not path:
        return content
    copy = whole.copy()
    if len(path) > 1:
        copy[path[0]] = put(whole[path[0]], path[1:], content)
    elif content is ABSENT:
        copy.pop(path[0], None)
    else:
        copy[path[0]] = content
    return copy


def get(whole: Any, path: Path) -> Content:
    for part in path:
        if isinstance(whole, dict) and isinstance(part, str):
            whole = whole.get(part, ABSENT)
        elif isinstance(whole, list) and isinstance(part, int) and 0 <= part < len(whole):
            whole = whole[part]
        else:
            return ABSENT
    content: Content = whole
    return content


def differences(first: Content, second: Content, path: Path = ()) -> list[Path]:
    """The deepest paths at which two values differ. Lists of two lengths differ as wholes."""
    if first is second:
        return []
    if isinstance(first, dict) and isinstance(second, dict):
        pairs = ((name, first.get(name, ABSENT), second.get(name, ABSENT)) for name in first | second)
        return [found for name, left, right in pairs for found in differences(left, right, (*path, name))]
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return [found for at, item in enumerate(first) for found in differences(item, second[at], (*path, at))]
    return [] if first is not ABSENT and second is not ABSENT and same(first, second) else [path]


def count_parts(value: Value) -> int:
    """How many values a value is made of. Unlike its size in bytes, this is the same for every seed."""
    if isinstance(value, (list, dict)):
        return 1 + sum(map(count_parts, value.values() if isinstance(value, dict) else value))
    return 1


def last_name(path: Path) -> str:
    """The nearest field's name, which hints at what a value there should look like."""
    return next((part for part in reversed(path) if isinstance(part, str)), "")


def common_start(paths: list[Path]) -> Path:
    start = paths[0]
    while any(path[: len(start)] != start for path in paths):
        start = start[:-1]
    return start
