"""A type's `key=value` arguments: each is known and well formed, and together they leave some value."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import attrs

from purecore.grammar.nodes.expressions import Literal
from purecore.grammar.nodes.lines import Word
from purecore.grammar.nodes.logic import Flow
from purecore.grammar.nodes.types import Option
from purecore.model import types as t
from purecore.model.patterns import PatternError, compile_pattern
from purecore.model.source.spans import Span
from purecore.model.types.formats import FORMATS
from purecore.model.types.printing import SWITCHES, type_arguments, type_text
from purecore.model.types.ranges import line_of
from purecore.model.types.validation import validate
from purecore.model.values import Value, is_number, value_text
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Work

MOST_PLACES = 1000
ONLY_VARIABLES_HAVE_KEYS = "Only a flow's `var` takes `key`. A map that is sent or returned has strings for keys."


def option_value(option: Option) -> Value:
    return option.value.value if isinstance(option.value, Literal) else option.value.text


def apply_options(
    type: t.Type, options: Iterable[Option], span: Span, work: Work, named: Callable[[Word], t.Type]
) -> t.Type:
    """`named` looks up the type that an argument names."""
    known = type_arguments(type.__class__)
    seen: dict[str, Span] = {}
    changes: dict[str, Any] = {}
    for option in options:
        key = option.key.text
        if key not in known:
            sort = "A record" if isinstance(type, t.RecordType) else f"`{type_text(type).partition('(')[0]}`"
            work.unknown(DeclarationCode.BAD_TYPE_ARGUMENT, f"{sort} has no argument `{key}`.", option.key, known)
        elif not work.is_first(option.key, seen, "an argument"):
            continue
        elif key == "others" and isinstance(option.value, Word):
            changes[key] = named(option.value)
        elif key == "key" and isinstance(option.value, Word):
            changes[key] = _key_type(named(option.value), option, work)
        elif (value := _read(type, option, work)) is not None:
            changes[key] = value
    if not changes:
        return type
    changed = attrs.evolve(type, **changes)
    if reason := why_empty(changed):
        work.error(DeclarationCode.EMPTY_TYPE, f"No value has this type: {reason}.", span)
        return type
    if reason := _why_at_odds(changed):
        work.error(DeclarationCode.BAD_TYPE_ARGUMENT, reason, span)
        return type
    return changed


def _key_type(type: t.Type, option: Option, work: Work) -> t.Type:
    work.depend_on_bounds(type)
    if not isinstance(work.node, Flow):
        work.error(DeclarationCode.BAD_TYPE_ARGUMENT, ONLY_VARIABLES_HAVE_KEYS, option.span)
    elif t.shapes(type) not in ({t.Shape.INT}, {t.Shape.STRING}, {t.Shape.ANY}):
        work.error(DeclarationCode.BAD_TYPE_ARGUMENT, "A key is a string or a whole number.", option.value.span)
    return type


def _why_at_odds(type: t.Type) -> str:
    if isinstance(type, t.RecordType) and type.closed and type.others is not None:
        return "A closed record has no further fields, so it takes no `others`."
    if isinstance(type, t.EnumType) and (type.min, type.max, type.pattern, type.format) != (None,) * 4:
        if isinstance(type.base, t.DecimalType) and (type.pattern, type.format) != (None, None):
            return "Only an `Enum` of strings takes `pattern` and `format`."
        for member in (member for member in type.members if member is not None):
            if broken := validate(type.base, member):
                return f"The member {value_text(member)} is not {broken[0].expected}."
    return ""


def _read(type: t.Type, option: Option, work: Work) -> Value:
    key, value = option.key.text, option_value(option)
    whole = int(value) if is_number(value) and value == int(value) else None
    read: Value
    if key in SWITCHES:
        needed, read = "`true` or `false`", value if isinstance(value, bool) else None
    elif key in ("others", "key"):
        needed, read = "the name of a type", None
    elif key == "format":
        formats = t.BINARY_FORMATS if isinstance(type, t.DecimalType) else FORMATS
        if value in formats:
            return value
        word = Word(str(value), option.value.span)
        work.unknown(DeclarationCode.BAD_TYPE_ARGUMENT, f"There is no format `{word.text}`.", word, formats)
        return None
    elif key == "pattern":
        needed, read = "a pattern in quotes", value if isinstance(value, str) else None
        if isinstance(value, str) and not check_pattern(value, option.value.span, work):
            return None
    elif isinstance(type, t.TemporalType):
        offset = " with an offset," * isinstance(type, t.DateTimeType)
        needed, read = f"{type.shape}{offset} such as `{type.example}`", type.parse(value)
    elif key == "scale":
        needed, read = (
            f"a whole number from 0 to {MOST_PLACES}",
            whole if whole is not None and 0 <= whole <= MOST_PLACES else None,
        )
    elif key == "step" and isinstance(type, t.IntType):
        needed, read = "a whole number above 0", whole if whole and whole > 0 else None
    elif key == "step":
        needed, read = "a number above 0", value if is_number(value) and value > 0 else None
    elif isinstance(type.base if isinstance(type, t.EnumType) else type, t.DecimalType):
        needed, read = "a number", value if is_number(value) else None
    elif isinstance(type, t.IntType):
        needed, read = "a whole number", whole
    else:
        needed, read = "a whole number, 0 or more", whole if whole is not None and whole >= 0 else None
    if read is None:
        work.error(DeclarationCode.BAD_TYPE_ARGUMENT, f"`{key}` must be {needed}.", option.value.span)
    return read


def check_pattern(pattern: str, span: Span, work: Work) -> bool:
    try:
        compile_pattern(pattern)
    except PatternError as error:
        # Escapes shift the offsets, so the exact place is marked only in a string that has none.
        exact = span.text[1:-1] == pattern and error.offset < len(pattern)
        place = span.part(error.offset + 1, error.offset + 2) if exact else span
        work.error(DeclarationCode.BAD_PATTERN, f"This pattern cannot be used. {error.message}", place)
        return False
    return True


def why_empty(type: Any) -> str:
    """Why a type's own bounds leave no value, if they do not."""
    lower = [(key, bound) for key in ("min", "above") if (bound := getattr(type, key, None)) is not None]
    upper = [(key, bound) for key in ("max", "below") if (bound := getattr(type, key, None)) is not None]
    grid = type.grid if isinstance(type, t.DecimalType) else getattr(type, "step", None)
    for low_key, low in lower:
        for high_key, high in upper:
            bounds = f"`{low_key}={value_text(low)}` and `{high_key}={value_text(high)}`"
            if low > high or (low == high and (low_key, high_key) != ("min", "max")):
                return f"nothing meets both {bounds}"
            if grid is not None and line_of(t.DecimalType(step=grid, **{low_key: low, high_key: high})).is_empty:
                return f"no multiple of {value_text(grid)} meets both {bounds}"
    return ""
