"""The valid values that a careful tester would try at a site."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from functools import partial

from purecore.analysis.edges import OrderedType, edges_of
from purecore.analysis.samples import wanted_of
from purecore.analysis.strings import Preference, Wanted, find_string, some_string, wide_string
from purecore.analysis.strings.recipes import RECIPES
from purecore.lowering.contracts.branches import choices_of
from purecore.lowering.contracts.naming import member_word
from purecore.lowering.contracts.sites import Aim, Probe, Site
from purecore.lowering.contracts.supply import Supply, branch_of
from purecore.model import types as t
from purecore.model.coverage import Reason
from purecore.model.paths import ABSENT, differences, get
from purecore.model.spelling import counted
from purecore.model.validation import surely_fits
from purecore.model.values import Value, value_text

MOST_MEMBERS = 1000

_MOST_TRIES = 200
_LEAP_DAY = date(2024, 2, 29)
_HALF_HOUR_ZONE = timezone(timedelta(hours=5, minutes=30))


def member_probes(site: Site) -> Iterator[Probe]:
    """Each member of an enum, each boolean, and null."""
    members = choices_of(site.declared).members
    if len(members) == 1 and site.labels and not choices_of(site.declared).branches:
        # This is a branch's tag, which the case for the branch has.
        return
    if len(members) > MOST_MEMBERS:
        yield Probe(site, ("*",), "", Reason.BOUND, f"Only the first {MOST_MEMBERS:,} members are tried.")
    for member in members[:MOST_MEMBERS]:
        phrase = "is one of its members" if site.secret and member is not None else f"is {value_text(member)}"
        yield Probe(site, (member_word(member, secret=site.secret),), phrase, member)


def edge_probes(site: Site, supply: Supply) -> Iterator[Probe]:
    """The edges of one branch."""
    match type := site.type:
        case t.StringType():
            yield from _string_edges(site, type, supply)
        case t.IntType() | t.DecimalType() | t.DateType() | t.DateTimeType():
            yield from _ordered_edges(site, type)
        case t.ListType() | t.MapType():
            yield from _size_edges(site, type, supply)
    if isinstance(type, t.RecordType) and (not site.always or (site.field is not None and site.field.optional)):
        current = get(site.home.inputs, site.path)
        if current is not ABSENT and differences(current, bare := stripped(type, current)):
            yield Probe(site, ("minimal",), "has no optional field", bare, aim=Aim.EXAMPLE)


def stripped(declared: t.Type, value: Value) -> Value:
    """A valid value without its optional fields."""
    if not isinstance(value, (list, dict)):
        return value
    bare = _stripped_branch(branch_of(declared, value), value)
    # An optional field may be all that keeps a value out of a second branch.
    return value if choices_of(declared).guards and not surely_fits(declared, bare) else bare


def _stripped_branch(type: t.Type | None, value: Value) -> Value:
    if isinstance(type, t.RecordType) and isinstance(value, dict):
        return {field.name: stripped(field.type, value[field.name]) for field in type.fields if not field.optional}
    if isinstance(type, t.MapType) and isinstance(value, dict):
        return {name: stripped(type.item, item) for name, item in value.items()}
    if isinstance(type, t.ListType) and isinstance(value, list):
        items = [stripped(type.item, item) for item in value]
        if not type.unique or not differences(items, value):
            return items
        # The optional fields may be all that tells the items apart.
        return items[:1] if (type.min or 0) <= 1 else value
    return value


def string_for(site: Site, supply: Supply, wanted: Wanted, prefer: Preference = "typical") -> Value | Reason:
    return supply.draw(site, partial(find_string, wanted, hint=site.hint, prefer=prefer))


def _string_edges(site: Site, type: t.StringType, supply: Supply) -> Iterator[Probe]:
    wanted = wanted_of(type)
    ends: tuple[tuple[str, int | None, Preference], ...] = (("min", type.min, "shortest"), ("max", type.max, "longest"))
    for word, length, prefer in ends:
        text: Value | Reason = Reason.INFEASIBLE
        if length is not None:
            text = string_for(site, supply, wanted.exactly(length))
            phrase = f"is at its {word}imum length"
            yield Probe(site, (word,), phrase, text, counted(length, "character"), aim=Aim.LENGTH)
        if text is Reason.INFEASIBLE and type.pattern is not None and _has_several_lengths(site, wanted):
            text = string_for(site, supply, wanted, prefer)
            yield Probe(site, (prefer,), f"is the {prefer} that its pattern allows", text, extra=True)
    if site.fresh:
        # These have too few forms to be new on every call.
        return
    if type.min is None and type.max != 0 and wanted.is_plain:
        yield Probe(site, ("empty",), "is empty", "", extra=True)
    for word, is_turn in RECIPES[type.format].turns.items() if type.format else ():
        # The key is steady, so that the seed has no say in whether one is found.
        tries = (
            find_string(wanted, supply.steady_key(site).child(word, n), hint=site.hint) for n in range(_MOST_TRIES)
        )
        turn = next((each for each in tries if isinstance(each, Reason) or is_turn(each)), Reason.UNDECIDED)
        yield Probe(site, (word,), f"has a check digit at an edge ({word.replace('_', ' ')})", turn, extra=True)
    wide = wide_string(wanted, supply.key(site) if site.channel is None else supply.steady_key(site))
    if wide is not None:
        particulars = f"{counted(len(wide), 'character')}, which take more bytes than that"
        yield Probe(site, ("wide",), "has characters beyond ASCII", wide, particulars, extra=True)


def _has_several_lengths(site: Site, wanted: Wanted) -> bool:
    shortest = some_string(wanted, site.hint, "shortest")
    return shortest is not None and some_string(wanted._replace(min_length=len(shortest) + 1), site.hint) is not None


def _ordered_edges(site: Site, type: OrderedType) -> Iterator[Probe]:
    line = edges_of(type)
    for word, edge in (("min", line.least), ("max", line.greatest)):
        if edge is not None:
            yield Probe(site, (word,), f"is at its {word}imum", edge, value_text(edge))
    if site.fresh:
        return
    if isinstance(type, t.DateType):
        if (type.min or date.min) < _LEAP_DAY < (type.max or date.max) and not site.secret:
            yield Probe(site, ("leap_day",), "is a leap day", _LEAP_DAY, extra=True)
    elif isinstance(type, t.DateTimeType):
        moment = get(site.home.inputs, site.path)
        if isinstance(moment, datetime) and date.min.year < moment.year < date.max.year:
            yield Probe(site, ("offset",), "has an offset from UTC", moment.astimezone(_HALF_HOUR_ZONE), extra=True)
    elif 0 not in (line.least, line.greatest) and not site.secret:
        yield Probe(site, ("zero",), "is zero", 0 if isinstance(type, t.IntType) else Decimal(0), extra=True)


def _size_edges(site: Site, type: t.ListType | t.MapType, supply: Supply) -> Iterator[Probe]:
    for word, size in (("min", type.min), ("max", type.max)):
        if size is not None:
            items = supply.sized(site, type, size)
            yield Probe(site, (word,), f"is at its {word}imum size", items, counted(size, "item"), aim=Aim.LENGTH)
    if type.min is None and type.max != 0:
        yield Probe(site, ("empty",), "is empty", [] if isinstance(type, t.ListType) else {}, extra=True)
