"""All that a template may call, and how large each result would be, worked out before it is made.

An estimate takes the arguments of the call. It need only be right within a small factor, since the result is measured
too. So what gives no more than a few times what it is given has no estimate.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sized
from contextlib import suppress
from datetime import date, time, timedelta, tzinfo
from decimal import Decimal
from itertools import islice
from typing import Any

from jinja2 import Environment
from jinja2.runtime import BlockReference, LoopContext, Macro, Undefined
from jinja2.sandbox import SandboxedFormatter, safe_range
from jinja2.utils import Cycler, Joiner, Namespace, generate_lorem_ipsum

from purecore.model.logic.operators import LONGEST_TEXT
from purecore.model.values import MOST_DIGITS
from purecore.runtime.templates.memory import ITEM, Memory, parts_of, refuse_past_limit

Estimate = Callable[..., float]

_TOO_LARGE = LONGEST_TEXT + 1
_MOST_ITEMS = LONGEST_TEXT // ITEM
_LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_WORD = re.compile(r"\w+|[^\w\s]")
_CONVERSION = re.compile(r"[-#0 +]*(\*|[0-9]*)(?:\.(\*|[0-9]*))?[hlL]?(.?)", re.DOTALL)
# A float in fixed notation, or a name that `strftime` writes.
_LONGEST_FLOAT, _LONGEST_DATE_PART = 320, 32

_PLAIN_FILTERS = (
    "abs attr capitalize count d default dictsort filesizeformat first float int items last length lower map max min "
    "random reject rejectattr reverse safe select selectattr string sum trim truncate unique upper"
)
_PLAIN_METHODS = (
    "as_integer_ratio bit_count bit_length capitalize casefold conjugate copy count decode difference endswith find "
    "fromkeys get hex index intersection is_integer isalnum isalpha isascii isdecimal isdigit isdisjoint isidentifier "
    "islower isnumeric isprintable isspace issubset issuperset istitle isupper items keys lower lstrip maketrans "
    "partition removeprefix removesuffix rfind rindex rpartition rstrip startswith strip swapcase "
    "symmetric_difference title union upper values"
)
# Every method of these is plain, but for `strftime`.
_PLAIN_OWNERS = (Decimal, float, date, time, timedelta, tzinfo, Cycler, LoopContext)
_PLAIN_CALLABLES = (Macro, LoopContext, BlockReference, Joiner, Undefined)
_PLAIN_FUNCTIONS = (safe_range, dict, Cycler, Joiner, Namespace)


def _plain(*_: Any, **__: Any) -> int:
    return 0


class Estimates:
    """Parameters have the names that the real ones have. A call with wrong arguments is left to fail by itself."""

    def __init__(self, environment: Environment, memory: Memory) -> None:
        self._environment, self._size = environment, memory.size
        self.filters: dict[str, Estimate] = {
            **dict.fromkeys(_PLAIN_FILTERS.split(), _plain),
            **dict.fromkeys(("e", "escape", "xmlattr"), self.escaped),
            **dict.fromkeys(("striptags", "title", "wordcount"), _words),
            **dict.fromkeys(("list", "groupby"), _items),
            "forceescape": lambda value, *_, **__: self.escaped(str(value)),
            "format": lambda value, /, *given, **named: self.percent(str(value), named or given),
            "batch": self._batched,
            "center": _padded,
            "indent": _indented,
            "join": lambda value, d="", *_, **__: self._joined(d, value),
            "pprint": self._pretty,
            "replace": lambda value, old="", new="", count=None, *_, **__: self._replaced(
                str(value), str(old), str(new), count
            ),
            "round": _rounded,
            "slice": self._sliced,
            "sort": self._sorted,
            "tojson": self._json,
            "urlencode": lambda value, *_, **__: self._size(value) * (1 if str(value).isascii() else 3),
            "urlize": self._linked,
            "wordwrap": self._wrapped,
        }
        self._methods: dict[str, Estimate] = {
            **dict.fromkeys(_PLAIN_METHODS.split(), _plain),
            **dict.fromkeys(("center", "ljust", "rjust", "zfill"), _padded),
            **dict.fromkeys(("split", "rsplit"), _split),
            **dict.fromkeys(("striptags", "unescape"), _words),
            "encode": _encoded,
            "escape": lambda _, s="", *__, **___: self.escaped(s),
            "expandtabs": lambda text, tabsize=8, *_, **__: _text(text).count("\t") * _amount(tabsize),
            "format": lambda text, /, *given, **named: self._formatted(text, given, named),
            "format_map": lambda text, named=None, *_, **__: self._formatted(text, (), named),
            "join": self._joined,
            "replace": self._replaced,
            "splitlines": lambda text, *_, **__: _lines(_text(text)) * ITEM,
            "strftime": _dated,
            "to_bytes": lambda _, length=1, *__, **___: _amount(length),
            "translate": self._translated,
        }

    def of_call(self, function: Any, arguments: Iterable[Any], named: Mapping[str, Any]) -> float | None:
        """None for what may not be called."""
        if isinstance(function, _PLAIN_CALLABLES) or not callable(function) or function in _PLAIN_FUNCTIONS:
            return 0
        if function is generate_lorem_ipsum:
            return _lorem(*arguments, **named)
        # The sandbox puts a function of its own around `str.format`.
        method = function if hasattr(function, "__self__") else getattr(function, "__wrapped__", None)
        owner, name = getattr(method, "__self__", None), getattr(method, "__name__", "")
        if name != "strftime" and issubclass(owner if isinstance(owner, type) else type(owner), _PLAIN_OWNERS):
            return 0
        return self._methods[name](owner, *arguments, **named) if name in self._methods else None

    def of_operator(self, operator: str, left: Any, right: Any) -> float:
        if isinstance(left, int) and isinstance(right, int):
            bits = {"**": left.bit_length() * right, "*": left.bit_length() + right.bit_length()}.get(operator, 0)
            return _TOO_LARGE if abs(left) > 1 and bits > 4 * MOST_DIGITS else 0
        if operator == "*":
            times, repeated = (left, right) if isinstance(left, int) else (right, left)
            is_repeat = isinstance(times, int) and isinstance(repeated, str | bytes | list | tuple)
            return self._size(repeated) * times if is_repeat else 0
        if operator == "+" and (hasattr(left, "__html__") or hasattr(right, "__html__")):
            return self.escaped(left) + self.escaped(right)
        return self.percent(left, right) if operator == "%" else 0

    def escaped(self, value: Any, *_: Any, **__: Any) -> int:
        size = self._size(value)
        if size > LONGEST_TEXT or hasattr(value, "__html__") or not (isinstance(value, str) or parts_of(value)):
            return size
        text = str(value)
        return len(text) + 4 * sum(map(text.count, "<>&'\""))

    def percent(self, pattern: Any, given: Any = 2, *_: Any, **__: Any) -> float:
        """Of `pattern % given`."""
        if not isinstance(pattern, str | bytes):
            return 0
        text, values = _text(pattern), iter(given if isinstance(given, tuple) else [given])
        size: float = len(text)
        at = 0
        while size <= LONGEST_TEXT and (at := text.find("%", at) + 1):
            key, at = _key_at(text, at)
            conversion = _CONVERSION.match(text, at)
            assert conversion is not None
            at = conversion.end()
            if key is not None:
                with suppress(LookupError, TypeError):
                    values = iter([given[key if isinstance(pattern, str) else key.encode("latin-1")]])
            for width in conversion.group(1, 2):
                size += _amount(next(values, 0)) if width == "*" else float(width or 0)
            if conversion[3] != "%":
                size += self._field(next(values, ""), pattern)
        return size

    def _field(self, value: Any, pattern: Any) -> int:
        if isinstance(value, float) and abs(value) > 2**64:
            return _LONGEST_FLOAT
        return max(self._size([value]), self.escaped(value) if hasattr(pattern, "__html__") else 0)

    def _formatted(self, pattern: str, given: Any, named: Any) -> float:
        """A width may itself be a field, so this goes through the fields as `str.format` will."""
        formatter = _MeasuringFormatter(self._environment, lambda value: self._field(value, pattern))
        if named is not None:
            formatter.vformat(pattern, given, named)
        return formatter.size

    def _joined(self, separator: Any, items: Any = (), *_: Any, **__: Any) -> float:
        count = len(items) if isinstance(items, Sized) else 0
        size = _items(items) + count * self.escaped(separator)
        return size if size > LONGEST_TEXT or not parts_of(items) else size + sum(map(self.escaped, items))

    def _replaced(self, text: Any, old: Any = "", new: Any = "", count: Any = None, *_: Any, **__: Any) -> float:
        found = _text(text).count(_text(old))
        times = min(found, count) if isinstance(count, int) and count >= 0 else found
        return len(text) + times * (self.escaped(new) - self._size(old))

    def _translated(self, text: Any, table: Any = None, *_: Any, **__: Any) -> float:
        return len(text) * max((len(each) for each in parts_of(table) if isinstance(each, str)), default=1)

    def _batched(self, value: Any, linecount: Any = 0, fill_with: Any = None, *_: Any, **__: Any) -> float:
        return _items(value) + (0 if fill_with is None else _amount(linecount) * self._size([fill_with]))

    def _sliced(self, value: Any, slices: Any = 0, fill_with: Any = None, *_: Any, **__: Any) -> float:
        return _items(value) + _amount(slices) * (ITEM + self._size(fill_with))

    def _sorted(self, value: Any, reverse: Any = 0, case_sensitive: Any = 0, attribute: Any = "", **_: Any) -> float:
        """Each item gets a key, with a copy of each attribute that is named."""
        further = str(attribute).count(",")
        return _items(value) + further * (self._size(value) + ITEM * (len(value) if isinstance(value, Sized) else 0))

    def _json(self, value: Any, indent: Any = None, *_: Any, **__: Any) -> float:
        step = self.escaped(indent) if isinstance(indent, str) else _amount(indent)
        size, text = self._size(value), str(value)
        size = size * (1 if text.isascii() else 3) + 5 * sum(map(text.count, "<>&'"))
        return size + step + (_margins(value, lambda _: step, lambda _: 1) if step else 0)

    def _pretty(self, value: Any, *_: Any, **__: Any) -> float:
        """A value is set as far in as its key is long, and a long text may take a line for each word."""

        def step(holder: Any) -> float:
            return 1 + max(map(self._size, holder), default=0) if isinstance(holder, dict) else 1

        return _margins(value, step, lambda each: 1 + len(each) / 8 if isinstance(each, str | bytes) else 1)

    def _linked(self, value: Any, *options: Any, **named: Any) -> float:
        text = str(value)
        links = min(sum(map(text.count, ".:@")), len(text) // 4)
        attributes = sum(self.escaped(each) for each in (*options, *named.values()))
        return max(_words(text), self.escaped(text) + links * (2 * ITEM + attributes))

    def _wrapped(
        self, value: Any, width: Any = 79, break_long_words: Any = 1, wrapstring: Any = "", *_: Any, **__: Any
    ) -> float:
        text = str(value)
        lines = _lines(text) + len(text) / max(_amount(width), 1)
        return max(_words(text), len(text) + lines * (ITEM + self._size(wrapstring)))


class _MeasuringFormatter(SandboxedFormatter):
    def __init__(self, environment: Environment, size_of: Callable[[Any], int]) -> None:
        super().__init__(environment)
        self._size_of = size_of
        self.size: float = 0

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        self._add(self._size_of(value))
        return super().convert_field(value, conversion)

    def format_field(self, value: Any, format_spec: str) -> Any:
        if isinstance(value, date | time):
            self._add(_dated(value, format_spec))
        else:
            self._add(sum(float(found[0]) for found in islice(re.finditer(r"\d+", format_spec), 3)))
        return super().format_field(value, format_spec)

    def _add(self, size: float) -> None:
        self.size += size
        refuse_past_limit(self.size, "the result of `format` is too large")


def _text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value if isinstance(value, str) else ""


def _amount(value: Any) -> float:
    """A width or a count. Python takes a negative width after `%` for a positive one."""
    size: Any = abs(value) if isinstance(value, int | float | Decimal) else 0
    return float(min(size, _TOO_LARGE))


def _key_at(pattern: str, start: int) -> tuple[str | None, int]:
    """The key of `%(key)s`, in which brackets may nest, and where the rest begins."""
    if not pattern.startswith("(", start):
        return None, start
    depth = 0
    for at in range(start, len(pattern)):
        depth += {"(": 1, ")": -1}.get(pattern[at], 0)
        if not depth:
            return pattern[start + 1 : at], at + 1
    return None, len(pattern)


def _margins(value: Any, step: Callable[[Any], float], lines: Callable[[Any], float]) -> float:
    """The blanks before the lines of a value that is set out with each part further in than its holder."""
    size: float = 0
    waiting: list[tuple[Any, float]] = [(value, 0)]
    while waiting and size <= LONGEST_TEXT:
        each, margin = waiting.pop()
        size += (margin + 1) * lines(each)
        if parts := parts_of(each):
            inner = margin + step(each)
            waiting += ((part, inner) for part in (each.values() if isinstance(each, dict) else parts))
    return size


def _items(value: Any, *_: Any, **__: Any) -> int:
    """To go through a text is to make an item of each character."""
    return len(value) * ITEM if isinstance(value, str | bytes) else 0


def _lines(text: str) -> int:
    return 1 + sum(map(text.count, _LINE_BREAKS))


def _words(value: Any, *_: Any, **__: Any) -> int:
    text = _text(value) or str(value)
    return 0 if len(text) <= _MOST_ITEMS else ITEM * sum(1 for _ in islice(_WORD.finditer(text), _MOST_ITEMS + 1))


def _split(text: Any, sep: Any = None, maxsplit: Any = -1, *_: Any, **__: Any) -> float:
    size = _words(text) if sep is None else ITEM * _text(text).count(_text(sep))
    return min(size, ITEM * maxsplit) if isinstance(maxsplit, int) and maxsplit >= 0 else size


def _padded(value: Any, width: Any = 0, *_: Any, **__: Any) -> float:
    return _amount(width)


def _indented(value: Any, width: Any = 4, *_: Any, **__: Any) -> float:
    text = str(value)
    return len(text) + _lines(text) * max(ITEM, len(width) if isinstance(width, str) else _amount(width))


def _rounded(value: Any, precision: Any = 0, *_: Any, **__: Any) -> int:
    """Rounding may work out ten to the power of the precision."""
    return _TOO_LARGE if _amount(precision) > MOST_DIGITS else 0


def _encoded(text: Any, encoding: Any = "", errors: Any = "", *_: Any, **__: Any) -> int:
    return len(text) * (1 if text.isascii() else 2 * ITEM if errors == "namereplace" else 3)


def _dated(moment: Any, format: Any = "", *_: Any, **__: Any) -> float:
    widths = re.finditer(r"%[-_^#+]*(\d*)", _text(format))
    return sum(_LONGEST_DATE_PART + float(found[1] or 0) for found in islice(widths, _MOST_ITEMS))


def _lorem(n: Any = 5, html: Any = True, min: Any = 20, max: Any = 100, *_: Any, **__: Any) -> float:
    return _amount(n) * (1 + _amount(max)) * ITEM
