"""The types of strings, numbers and enums, from all the rules that bear on one value."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor, gcd, lcm
from typing import Any

import attrs

from purecore.importers.schemas.clauses import Clauses, Restrictions, every, values_of
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.keywords import UNTESTED
from purecore.importers.schemas.library import Library
from purecore.model import types as t
from purecore.model.types.validation import fits
from purecore.model.values import EXACT, Value, identity, is_number
from purecore.semantics.types.arguments import why_empty

NEVER = t.UnionType((t.ANY,), without=t.ANY)
INTEGER_WIDTHS = {"int32": (-(2**31), 2**31 - 1), "int64": (-(2**63), 2**63 - 1)}


def excepting(type: t.Type, excluded: t.Type) -> t.Type:
    return t.UnionType((type,), without=excluded)


def unless_empty(type: t.Type) -> t.Type:
    return NEVER if why_empty(type) else type


def tightest(clauses: Clauses, least: str, most: str) -> tuple[int | None, int | None]:
    """The bounds on a size."""
    lows, highs = values_of(clauses, least), values_of(clauses, most)
    return (int(max(lows)) or None if lows else None), (int(min(highs)) if highs else None)


def string_type(clauses: Clauses, library: Library) -> t.Type:
    least, most = tightest(clauses, "minLength", "maxLength")
    patterns, formats = (list(dict.fromkeys(values_of(clauses, name))) for name in ("pattern", "format"))
    secret = bool(values_of(clauses, "secret"))
    # The last schema of an `allOf` is commonly the narrowest, so values are made for that.
    own = t.StringType(least, most, patterns.pop() if patterns else None, formats.pop() if formats else None)
    if why_empty(own):
        return NEVER
    if (own.pattern or own.format) and library.job.is_empty(own):
        return attrs.evolve(_unmatchable(own, clauses, library), secret=secret)
    moments: dict[t.Type, t.Type] = {t.StringType(format="date"): t.DATE, t.StringType(format="date-time"): t.DATETIME}
    type = attrs.evolve(moments.get(own, own), secret=secret)
    for other in (*(t.StringType(pattern=each) for each in patterns), *(t.StringType(format=each) for each in formats)):
        type = excepting(type, excepting(t.STRING, other))
    return type


def _unmatchable(type: t.StringType, clauses: Clauses, library: Library) -> t.Type:
    """This is a mistake in the document, and its server takes some strings. Which ones cannot be known."""
    keyword = "pattern" if type.pattern else "format"
    place = [rules.schema[keyword] for rules in every(clauses, Restrictions) if keyword in rules.keywords][-1]
    pattern = type.pattern or ""
    if pattern.startswith("/") and "/" in pattern[1:]:
        message = "No string matches this `pattern`, because the slashes around it count as characters."
    else:
        message = f"No string meets this `{keyword}` together with the schema's other rules."
    library.warn(SchemaCode.CONTRADICTORY_SCHEMA, place, message, UNTESTED)
    return t.StringType(untested=True)


def integer_type(clauses: Clauses) -> t.Type:
    widths = [INTEGER_WIDTHS[name] for name in values_of(clauses, "width") if name in INTEGER_WIDTHS]
    lows = [*map(ceil, values_of(clauses, "minimum")), *(floor(x) + 1 for x in values_of(clauses, "exclusiveMinimum"))]
    highs = [*map(floor, values_of(clauses, "maximum")), *(ceil(x) - 1 for x in values_of(clauses, "exclusiveMaximum"))]
    step = lcm(*(Fraction(each).numerator for each in values_of(clauses, "multipleOf")))
    least = max([*lows, *(low for low, _ in widths)], default=None)
    most = min([*highs, *(high for _, high in widths)], default=None)
    return unless_empty(t.IntType(least, most, None if step == 1 else step))


def decimal_type(clauses: Clauses) -> t.Type:
    least, above = _one_bound(clauses, "minimum", "exclusiveMinimum", max)
    most, below = _one_bound(clauses, "maximum", "exclusiveMaximum", min)
    step: Decimal | None = None
    if steps := [Fraction(each) for each in values_of(clauses, "multipleOf")]:
        step = EXACT.divide(lcm(*(each.numerator for each in steps)), gcd(*(each.denominator for each in steps)))
    # A binary form matters only beside an edge.
    has_edge = (least, above, most, below) != (None,) * 4
    format = next((name for name in t.BINARY_FORMATS if has_edge and name in values_of(clauses, "width")), None)
    return unless_empty(t.DecimalType(least, most, above, below, step=step, format=format))


def _one_bound(clauses: Clauses, closed: str, open: str, tighter: Callable[[list[Any]], Any]) -> tuple[Any, Any]:
    excluded = values_of(clauses, open)
    if not (bounds := [*values_of(clauses, closed), *excluded]):
        return None, None
    edge = tighter(bounds)
    return (None, edge) if edge in excluded else (edge, None)


def members_of(clauses: Clauses) -> list[Value] | None:
    """What every `enum` and `const` allows, if there are any."""
    if not (lists := values_of(clauses, "enum")):
        return None
    shared = set.intersection(*(set(map(identity, members)) for members in lists))
    return list({identity(member): member for member in lists[0] if identity(member) in shared}.values())


def enum_type(members: Iterable[Value], others: list[t.Type]) -> t.Type:
    """The members that fit one of the types that the other keywords give.

    Those keywords stay on the enum, so that the outsider of an invalid case breaks none of them.
    """
    kept = tuple(member for member in members if any(fits(type, member) for type in others))
    present = [member for member in kept if member is not None]
    if not present:
        return next(type for type in others if fits(type, None)) if kept else NEVER
    enum = t.EnumType(kept, untested=any(type.untested for type in others))
    for type in others:
        if all(isinstance(member, str) for member in present):
            if isinstance(type, t.StringType):
                return attrs.evolve(enum, min=type.min, max=type.max, pattern=type.pattern, format=type.format)
            if isinstance(type, t.TemporalType):
                return attrs.evolve(enum, format="date" if isinstance(type, t.DateType) else "date-time")
        elif all(map(is_number, present)) and isinstance(type, t.IntType | t.DecimalType):
            widths = [bound for width in INTEGER_WIDTHS.values() for bound in width]
            least, most = (None if bound in widths else bound for bound in (type.min, type.max))
            return attrs.evolve(enum, min=least, max=most)
    return enum
