"""The valid values that a careful tester would try at a site."""

from __future__ import annotations

from collections.abc import Iterator

from purecore.analysis.domains.base import Focus
from purecore.analysis.domains.containers import domain_of
from purecore.lowering.contracts.branches import choices_of
from purecore.lowering.contracts.sites import Candidate, Site
from purecore.lowering.contracts.value_source import ValueSource, branch_of
from purecore.model import types as t
from purecore.model.plan.coverage import Reason
from purecore.model.plan.naming import member_word
from purecore.model.types.validation import surely_fits
from purecore.model.values import Value, value_text
from purecore.model.values.paths import ABSENT, differences, get

MOST_MEMBERS = 1000


def member_candidates(site: Site) -> Iterator[Candidate]:
    """Each member of an enum, each boolean, and null."""
    choices = choices_of(site.declared)
    members = choices.members
    if len(members) == 1 and site.labels and not choices.branches:
        # This is a branch's tag, which the case for the branch has.
        return
    if len(members) > MOST_MEMBERS:
        yield Candidate(site, ("*",), "", Reason.BOUND, f"Only the first {MOST_MEMBERS:,} members are tried.")
    for member in members[:MOST_MEMBERS]:
        phrase = "is one of its members" if site.secret and member is not None else f"is {value_text(member)}"
        yield Candidate(site, (member_word(member, secret=site.secret),), phrase, member)


def edge_candidates(site: Site, values: ValueSource) -> Iterator[Candidate]:
    """The edges of one branch."""
    type = t.resolved(site.type)
    assert not isinstance(type, t.UnionType)
    for variant in domain_of(type).edges(values.place(site)):
        yield Candidate(site, *variant)
    if isinstance(type, t.RecordType) and (not site.always or (site.field is not None and site.field.optional)):
        current = get(site.home.inputs, site.path)
        if current is not ABSENT and differences(current, bare := stripped(type, current)):
            yield Candidate(site, ("minimal",), "has no optional field", bare, focus=Focus.EXAMPLE)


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
