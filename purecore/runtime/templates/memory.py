"""How large a template's values are, and how much of them a rendering holds at once."""

from __future__ import annotations

import io
import sys
from collections.abc import Collection, Iterable, Iterator, MappingView
from datetime import date
from decimal import Decimal
from types import GeneratorType, MethodType
from typing import Any

from jinja2.environment import TemplateModule
from jinja2.runtime import LoopContext
from jinja2.utils import Cycler, Namespace

from purecore.model.logic.operators import LONGEST_TEXT

# What it counts to make one item of a list, such as a word of a text that is split.
ITEM = 16
MOST_HELD = 128 * 2**20

_COLLECTIONS = (list, tuple, dict, set, frozenset, MappingView)
_HOLDERS = (Namespace, LoopContext, Cycler, TemplateModule, MethodType)
# A smaller value is quicker to measure again than to remember.
_WORTH_KEEPING = 256
_PUNCTUATION = 4
_OBJECT_BYTES = 64


def refuse_past_limit(size: float, what: str = "a value has grown too large") -> None:
    if size > LONGEST_TEXT:
        raise OverflowError(what)


class Memory:
    """A value's size is about the length of its text, so an item that a list has twice counts twice."""

    def __init__(self) -> None:
        # By identity, which no other object can take while the entry holds the value.
        self._held: dict[int, tuple[object, int]] = {}
        self._sizes: dict[int, int] = {}
        self._total = 0

    def clear(self) -> None:
        self._held.clear()
        self._sizes.clear()
        self._total = 0

    def size(self, value: Any) -> int:
        """Counting stops once it is past the limit."""
        return self._measure(value)[0]

    def admit(self, value: Any, size: int | None = None) -> None:
        """Refuse a value that is too large, alone or with the others in use. `size` is given if it is known."""
        size, is_fixed = self._measure(value) if size is None else (size, True)
        refuse_past_limit(size)
        if (size < _WORTH_KEEPING and not isinstance(value, Namespace | GeneratorType)) or id(value) in self._held:
            return
        if isinstance(value, _COLLECTIONS):
            self.hold(value, size + _OBJECT_BYTES * len(value))
            if is_fixed:
                self._sizes[id(value)] = size
        else:
            self.hold(value, sys.getsizeof(value) + _WORTH_KEEPING)

    def fixed_size(self, value: Any) -> int | None:
        """The size of a value that holds nothing that can change."""
        size, is_fixed = self._measure(value)
        return size if is_fixed else None

    def hold(self, value: object, cost: int) -> None:
        """Count `cost` more bytes for as long as the template uses the value."""
        self._held[id(value)] = (value, cost + self._held.get(id(value), (None, 0))[1])
        self._total += cost
        if self._total > MOST_HELD:
            self._drop_unused()
            # With less room than this, nearly every step would have to look for more.
            if self._total > MOST_HELD * 3 // 4:
                raise OverflowError("the values in use are too large together")

    def _drop_unused(self) -> None:
        # Text and lists take no weak references, so a value is unused if it has as few references as a new object.
        unused = _references((object(), 0))
        # The newest go first, since they may hold older ones.
        for key in reversed(list(self._held)):
            if _references(self._held[key]) <= unused:
                self._total -= self._held.pop(key)[1]
                self._sizes.pop(key, None)

    def _measure(self, value: Any) -> tuple[int, bool]:
        if isinstance(value, str):
            return len(value), True
        size, is_fixed, waiting = 0, True, [value]
        while waiting and size <= LONGEST_TEXT:
            each = waiting.pop()
            if isinstance(each, str):
                # Inside a list, a character that cannot be printed is spelt out.
                size += len(each) * (1 if each.isascii() or each.isprintable() else 3)
            elif (known := self._sizes.get(id(each))) is not None:
                size += known
            elif isinstance(each, (*_COLLECTIONS, *_HOLDERS)):
                is_fixed = is_fixed and isinstance(each, _COLLECTIONS)
                parts = parts_of(each)
                size += _PUNCTUATION * len(parts)
                waiting += parts
            else:
                size += _scalar_size(each)
        return size, is_fixed


def _references(entry: tuple[object, int]) -> int:
    return sys.getrefcount(entry[0])


def parts_of(value: Any) -> Collection[Any]:
    """What a template can reach through a value, or print with it."""
    match value:
        case dict():
            return [*value, *value.values()]
        case Namespace():
            return [object.__getattribute__(value, "_Namespace__attrs")]
        case LoopContext():
            return [value._before, value._after]
        case MethodType():
            return [value.__self__]
        case Cycler() | TemplateModule():
            return list(vars(value).values())
    parts: Any = value if isinstance(value, _COLLECTIONS) else ()
    return list(parts) if isinstance(value, MappingView) else parts


def _scalar_size(value: object) -> int:
    match value:
        case int():
            return value.bit_length() // 3 + 1
        case bytes():
            return len(value)
        case Decimal():
            return len(str(value)) + abs(value.adjusted())
        case float() | date() | None:
            return 8
    return 32


class Buffer:
    """The output of a template, or of a macro or a block, as it is written."""

    def __init__(self, memory: Memory, pieces: Iterable[str] = ()) -> None:
        self._memory, self._text = memory, io.StringIO(newline="")
        self._size = self._counted = 0
        for piece in pieces:
            self.append(piece)

    def append(self, piece: str) -> None:
        self._size += len(piece)
        refuse_past_limit(self._size, "the rendering is too large: it is longer than 16 MiB")
        if self._size - self._counted > _WORTH_KEEPING * ITEM:
            # A character may take four bytes.
            self._memory.hold(self, (self._size - self._counted) * (1 if piece.isascii() else 4))
            self._counted = self._size
        self._text.write(piece)

    def __iter__(self) -> Iterator[str]:
        yield self._text.getvalue()
