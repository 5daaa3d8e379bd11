"""The keys of a project file, and the values that each takes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from purecore.errors import JobError
from purecore.model.plan.settings import LARGEST_SEED, Kind
from purecore.model.source.suggestions import listed, nearest_word

if TYPE_CHECKING:
    from purecore.runtime.host.settings import Binding

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([^\0-\x08\n-\x1f\x7f]*)", re.ASCII)
LONGEST_TIMEOUT = 7 * 24 * 3600
FORMATS = ("text", "json", "github")


class BadProject(JobError):
    """The message names the file, and the line if there is one."""


class BadValue(Exception):
    """`keys` lead from the table that was being read to the value."""

    def __init__(self, message: str, *keys: str | int) -> None:
        super().__init__(message)
        self.keys = keys


def unknown(name: str, known: Iterable[str]) -> BadValue:
    nearest = nearest_word(name, known := list(known))
    hint = f" Did you mean `{nearest}`?" if nearest else f" Use {listed(known)}." if len(known) < 6 else ""
    return BadValue(f"There is no key `{name}`.{hint}", name)


def _taking(what: str, fits: Callable[[Any], object], make: Callable[[Any], Any] = lambda it: it) -> Any:
    def read(value: Any) -> Any:
        if not fits(value):
            # The value is not quoted, since it may be a secret.
            raise BadValue(f"This must be {what}.")
        return make(value)

    return read


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def _choice(*words: str) -> Any:
    return _taking(listed(words), lambda it: it in words)


text = _taking("text in quotes", _is_text)
table = _taking("a table", lambda it: isinstance(it, dict))
_flag = _taking("`true` or `false`", lambda it: isinstance(it, bool))
_path = _taking("a path in quotes", _is_text, Path)
_seed = _taking(f"a whole number from 0 to {LARGEST_SEED}", lambda it: type(it) is int and 0 <= it <= LARGEST_SEED)
_seconds = _taking(
    "a number of seconds above 0, and at most a week",
    lambda it: type(it) in (int, Decimal) and 0 < float(it) <= LONGEST_TIMEOUT,
    float,
)


def texts(value: Any) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    if not all(map(_is_text, items)):
        raise BadValue("This must be text in quotes, or a list of such.")
    return tuple(items)


def _words(value: Any) -> frozenset[str]:
    return frozenset(word.strip().removeprefix("@") for each in texts(value) for word in each.split(","))


def _kinds(value: Any) -> frozenset[Kind]:
    return frozenset(map(Kind, map(_choice(*Kind), _words(value))))


def _headers(value: Any) -> tuple[tuple[str, str], ...]:
    lines = [f"{name}: {text(each)}" for name, each in value.items()] if isinstance(value, dict) else texts(value)
    return header_pairs(lines)


def header_pairs(lines: Iterable[str]) -> tuple[tuple[str, str], ...]:
    matches = [_HEADER.fullmatch(each) for each in lines]
    if not all(matches):
        # The text is not quoted, since it may well be a secret.
        raise BadValue("A header is `Name: value`, on one line.")
    return tuple((match[1], match[2].strip()) for match in matches if match)


def within(key: str | int, read: Callable[[Any], Any], value: Any) -> Any:
    try:
        return read(value)
    except BadValue as fault:
        raise BadValue(str(fault), key, *fault.keys) from None


def _binding(value: Any) -> Binding:
    from purecore.runtime.host.settings import Binding

    if not isinstance(value, dict):
        return Binding(text(value))
    readers = {"call": text, "build": text, "arguments": table, "per": _choice("suite", "call")}
    for name in value.keys() - readers.keys():
        raise unknown(name, readers)
    read = {name: within(name, readers[name], each) for name, each in value.items()}
    if "call" not in read:
        raise BadValue("This needs `call`, the function or the method.")
    if read.keys() & {"arguments", "per"} and "build" not in read and "." not in read["call"]:
        raise BadValue("`arguments` and `per` are for a method. Write `call` as `Class.method`, or add `build`.")
    return Binding(read["call"], read.get("build"), read.get("arguments", {}), read.get("per") == "call")


def _functions(value: Any) -> dict[str, Binding]:
    return {name: within(name, _binding, each) for name, each in table(value).items()}


class _Key(NamedTuple):
    """`option` is the name of the parameter of `run` that it stands for."""

    option: str
    read: Callable[[Any], Any]


_FLAGS = ("allow_unchecked", "verbose", "no_history", "keep_values", "update_snapshots", "update_baseline", "force")
KEYS: Mapping[str, _Key] = {
    **{name: _Key(name, text) for name in ("target", "serve", "hooks")},
    **{name: _Key(name, _flag) for name in (*_FLAGS, "isolate")},
    **{name: _Key(name, _path) for name in ("root", "config", "junit", "history", "rendered", "bundles")},
    **{name: _Key(name, _seed) for name in ("seed", "run_seed")},
    **{name: _Key(name, texts) for name in ("refusals", "python_path")},
    # Each of these is also spelt as its flag is.
    **dict.fromkeys(("kinds", "kind"), _Key("kinds", _kinds)),
    **dict.fromkeys(("tags", "tag"), _Key("tags", _words)),
    **dict.fromkeys(("without_tags", "without_tag"), _Key("without_tags", _words)),
    **dict.fromkeys(("patterns", "k"), _Key("patterns", texts)),
    **dict.fromkeys(("headers", "header"), _Key("headers", _headers)),
    "timeout": _Key("timeout", _seconds),
    "format": _Key("output_format", _choice(*FORMATS)),
    "baseline": _Key("baseline_path", _path),
    "functions": _Key("functions", _functions),
}


def read_settings(given: Any, others: Iterable[str] = ()) -> dict[str, Any]:
    """By the names of `run`'s parameters. `others` are the keys that the caller reads."""
    settings, others = {}, list(others)
    for name, value in table(given).items():
        if name in others:
            continue
        if (key := KEYS.get(name.replace("-", "_"))) is None:
            raise unknown(name, [*KEYS, *others])
        if key.option in settings:
            raise BadValue(f"`{name}` is given twice, in two spellings.", name)
        settings[key.option] = within(name, key.read, value)
    return settings
