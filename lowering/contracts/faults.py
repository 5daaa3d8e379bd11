"""Values that break exactly one rule of a site's type."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import partial
from itertools import repeat
from math import ceil

from purecore.analysis.edges import OrderedType, edges_of, line_of, moved, times
from purecore.analysis.samples import sized, wanted_of
from purecore.analysis.seeding import Key
from purecore.analysis.strings import Preference, Wanted, near_misses, some_string
from purecore.lowering.contracts.boundaries import string_for
from purecore.lowering.contracts.outsiders import enum_faults, guard_faults
from purecore.lowering.contracts.sites import Probe, Site, Subtree, further_site
from purecore.lowering.contracts.supply import Supply
from purecore.model import types as t
from purecore.model.coverage import Reason
from purecore.model.paths import ABSENT, get
from purecore.model.spelling import counted
from purecore.model.validation import Breach, has_shape, validate
from purecore.model.values import EXACT, Number, Path, Value, is_number, value_text

_HALF = Decimal("0.5")
_NOT_A_NUMBER = "not-a-number"
# Lenient validators turn "12" and true into numbers, 12 into a string or a date, and ["a"] into "a". None turns
# these into another type.
_STRANGERS: tuple[tuple[str, Value], ...] = (
    ("a string", "unexpected-text"),
    ("a record", {"unexpected": "record"}),
    ("a list", ["unexpected", "list"]),
)


def type_faults(site: Site) -> Iterator[Probe]:
    """The faults that concern all of a site's branches at once."""
    if site.field is not None and not site.field.optional:
        yield Probe(site, (), "is missing", ABSENT, code=Breach.MISSING)
    alternatives = t.alternatives(site.declared)
    if alternatives[0] is not site.declared or isinstance(site.declared, t.EnumType):
        yield from guard_faults(site)
        yield from enum_faults(site)
    if any(branch.loose or isinstance(branch, t.AnyType) for branch in alternatives):
        return
    for noun, stranger in _STRANGERS:
        if not any(map(has_shape, alternatives, repeat(stranger))):
            if isinstance(stranger, str) and any(map(has_shape, alternatives, repeat(1))):
                stranger = _NOT_A_NUMBER
            yield Probe(site, (), "has the wrong type", stranger, f"it is {noun}", Breach.WRONG_TYPE)
            break
    # Many targets take null for absence, so it is tried only where a value is required.
    is_typed = site.channel is None or site.channel.keeps_types
    if is_typed and not (site.field is not None and site.field.optional) and not t.is_nullable(site.declared):
        yield Probe(site, ("null",), "is null, which it may not be", None, code=Breach.WRONG_TYPE, extra=True)


def last_item_faults(faults: Iterable[Probe]) -> Iterator[Probe]:
    """For each list, one fault of its first item again in its last, which a check that stops early lets through."""
    chosen: dict[Path, Probe] = {}
    # A decoder finds a wrong type or a missing field by itself, so a fault that takes a written check is better.
    in_lists = [probe for probe in faults if 0 in probe.site.path]
    for probe in sorted(in_lists, key=lambda probe: probe.code in (Breach.WRONG_TYPE, Breach.MISSING)):
        path = probe.site.path
        if probe.extra or probe.site.labels or isinstance(probe.content, Reason):
            continue
        start, rest = path[: path.index(0)], path[path.index(0) + 1 :]
        items = get(probe.site.home.inputs, start)
        if start not in chosen and isinstance(items, list) and len(items) > 1 and get(items[-1], rest) is not ABSENT:
            last = len(items) - 1
            site = probe.site._replace(path=(*start, last, *rest), judge=_moved(probe.site.judge, start, last))
            chosen[start] = probe._replace(site=site, extra=True)
    return iter(chosen.values())


def _moved(judge: Subtree | None, start: Path, index: int) -> Subtree | None:
    if judge is None or len(judge.path) <= len(start):
        return judge
    return Subtree((*start, index, *judge.path[len(start) + 1 :]), judge.type)


def branch_faults(site: Site, supply: Supply) -> Iterator[Probe]:
    match type := site.type:
        case t.StringType():
            yield from _string_faults(site, type, supply)
        case t.IntType() | t.DecimalType():
            yield from _range_faults(site, type)
            yield from _step_faults(site, type)
        case t.DateType() | t.DateTimeType():
            yield from _range_faults(site, type)
            yield from _calendar_faults(site, type)
        case t.ListType() | t.MapType():
            yield from _size_faults(site, type, supply)
        case t.RecordType(closed=True):
            further = further_site(site, type)._replace(judge=site.judge or Subtree(site.path, type))
            yield Probe(further, (), "is not a field of its record", "unexpected-text", code=Breach.UNKNOWN_FIELD)


def _string_faults(site: Site, type: t.StringType, supply: Supply) -> Iterator[Probe]:
    wanted = wanted_of(type)._replace(disputed=True)

    def beyond(length: int, window: Wanted, prefer: Preference) -> Value | Reason:
        text = string_for(site, supply, wanted.exactly(length))
        return string_for(site, supply, window, prefer) if text is Reason.INFEASIBLE else text

    if type.min:
        text = beyond(type.min - 1, wanted._replace(min_length=0, max_length=type.min - 1), "longest")
        yield Probe(site, (), "is too short", text, _sizes(text, "least", type.min), Breach.TOO_SHORT)
    if type.max is not None:
        text = beyond(type.max + 1, wanted._replace(min_length=type.max + 1, max_length=None), "shortest")
        yield Probe(site, (), "is too long", text, _sizes(text, "most", type.max), Breach.TOO_LONG)
    if type.pattern is not None:
        miss = wanted._replace(pattern=None, not_pattern=type.pattern)
        yield from _misses(site, supply, miss, "does not match its pattern", Breach.PATTERN_MISMATCH)
        yield from _miscounts(site, wanted_of(type))
    if type.format is not None:
        miss = wanted._replace(format=None, not_format=type.format)
        yield from _misses(site, supply, miss, f"is not a valid {type.format}", Breach.BAD_FORMAT)


def _misses(site: Site, supply: Supply, wanted: Wanted, phrase: str, code: Breach) -> Iterator[Probe]:
    yield Probe(site, (), phrase, string_for(site, supply, wanted), wanted.not_pattern or "", code)
    key = supply.key(site) if site.channel is None else supply.steady_key(site)
    for label, text in near_misses(wanted, key, site.hint):
        yield Probe(site, (label,), f"{phrase} ({label.replace('_', ' ')})", text, code=code, extra=True)


def _miscounts(site: Site, wanted: Wanted) -> Iterator[Probe]:
    """One character short of the shortest match and one past the longest, which find a count that is off by one."""
    shortest, longest = (some_string(wanted, site.hint, end) for end in ("shortest", "longest"))
    code = Breach.PATTERN_MISMATCH
    if shortest:
        yield Probe(site, ("one_fewer",), "is a character short of its pattern", shortest[:-1], code=code, extra=True)
    if longest:
        text = longest + longest[-1]
        yield Probe(site, ("one_more",), "is a character longer than its pattern", text, code=code, extra=True)


def _sizes(value: Value, end: str, limit: int) -> str:
    size = (
        counted(len(value), "character" if isinstance(value, str) else "item")
        if isinstance(value, (str, list, dict))
        else ""
    )
    return f"it has {size}, and the {end} allowed is {limit:,}"


def _range_faults(site: Site, type: OrderedType) -> Iterator[Probe]:
    line = edges_of(type)
    for edge, beyond, outwards, place, end, code in (
        (line.least, line.below, -1, "below its minimum", "least", Breach.BELOW_MIN),
        (line.greatest, line.above, 1, "above its maximum", "greatest", Breach.ABOVE_MAX),
    ):
        if edge is None:
            continue
        limit = f"and the {end} valid value is {value_text(edge)}"
        content = Reason.INFEASIBLE if beyond is None else beyond
        yield Probe(site, (), f"is {place}", content, f"it is {value_text(beyond)}, {limit}", code)
        # A check such as `qty != 0`, meant for `qty > 0`, refuses the value beside the edge and no other.
        # Among branches that share numbers, a far one might lie beyond another branch's edge.
        if is_number(beyond) and not (site.judge and site.labels):
            far = line.move(beyond, outwards * _steps_to_far(line.step))
            yield Probe(site, ("far",), f"is far {place}", far, f"it is {value_text(far)}, {limit}", code, extra=True)


def _steps_to_far(step: Number) -> int:
    """Ten, or as many as make a whole unit, so that a target which rounds is still past the edge."""
    return 10 if isinstance(step, int) else max(10, ceil(1 / Fraction(step)))


def _step_faults(site: Site, type: t.IntType | t.DecimalType) -> Iterator[Probe]:
    line = line_of(type)
    if isinstance(type, t.IntType):
        whole = _off_step(site, type, _HALF, Breach.WRONG_TYPE)
        yield Probe(site, ("fraction",), "is not a whole number", whole, code=Breach.WRONG_TYPE, extra=True)
    if line.dense or (isinstance(type, t.IntType) and line.step == 1):
        return
    nudge: Number = 1
    if isinstance(type, t.DecimalType):
        # With both `step` and `scale`, a value that keeps the scale tests the step alone.
        unit = None if type.scale is None else Decimal(1).scaleb(-type.scale, EXACT)
        nudge = unit if unit is not None and unit < line.step else EXACT.multiply(line.step, _HALF)
    phrase = f"is not a multiple of {value_text(line.step)}"
    yield Probe(site, (), phrase, _off_step(site, type, nudge, Breach.BAD_STEP), code=Breach.BAD_STEP)


def _off_step(site: Site, type: t.IntType | t.DecimalType, nudge: Number, code: Breach) -> Value | Reason:
    """A number between two valid ones, or else beside one, that is within the bounds."""
    line = line_of(type)
    bounds = type if isinstance(type, t.DecimalType) else t.DecimalType(min=type.min, max=type.max)
    for start in (get(site.home.inputs, site.path), line.least, line.greatest):
        for distance in (nudge, times(nudge, -1)) if is_number(start) else ():
            assert is_number(start)
            value = moved(start, distance)
            is_within = all(found.code is Breach.BAD_STEP for found in validate(bounds, value))
            if is_within and [found.code for found in validate(site.declared, value)] == [code]:
                return value
    return Reason.INFEASIBLE


def _calendar_faults(site: Site, type: t.DateType | t.DateTimeType) -> Iterator[Probe]:
    current = get(site.home.inputs, site.path)
    text = current if isinstance(current, str) else value_text(None if current is ABSENT else current)
    impossible = f"{text[:4]}-02-30{text[10:]}"
    yield Probe(site, (), "is not in the calendar", impossible, "it is on 30 February", Breach.BAD_FORMAT)
    if isinstance(type, t.DateTimeType):
        yield Probe(site, ("no_offset",), "has no offset from UTC", text[:19], code=Breach.BAD_FORMAT, extra=True)


def _size_faults(site: Site, type: t.ListType | t.MapType, supply: Supply) -> Iterator[Probe]:
    if type.min:
        items = supply.sized(site, type, type.min - 1)
        yield Probe(site, (), "has too few items", items, _sizes(items, "least", type.min), Breach.TOO_SHORT)
    if type.max is not None:
        items = supply.sized(site, type, type.max + 1)
        yield Probe(site, (), "has too many items", items, _sizes(items, "most", type.max), Breach.TOO_LONG)
    if isinstance(type, t.ListType) and type.unique:
        repeating = supply.draw(site, partial(_with_a_repeat, site, type))
        yield Probe(site, (), "has an item twice", repeating, code=Breach.NOT_UNIQUE)


def _with_a_repeat(site: Site, type: t.ListType, key: Key) -> Value | Reason:
    items = get(site.home.inputs, site.path)
    if isinstance(items, list) and items and (type.max is None or len(items) < type.max):
        return [*items, items[0]]
    size = max(2, type.min or 0)
    if type.max is not None and type.max < size:
        return Reason.INFEASIBLE
    others = sized(type, size - 1, key, site.hint)
    return [*others, others[0]] if isinstance(others, list) else others
