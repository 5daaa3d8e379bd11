"""Whether the branches of a `oneOf` share values, and which values are one branch's alone."""

from __future__ import annotations

from itertools import product

import attrs

from purecore.importers.schemas.containers import OneWayField
from purecore.importers.schemas.scalars import excepting
from purecore.importers.schemas.translator import PendingType
from purecore.model import types as t
from purecore.model.types.validation import fits

_ONE_OF_EACH_SORT = (None, True, "", 1, [], {})  # type: ignore[var-annotated]


def are_apart(first: t.Type, second: t.Type, *, by_fields: bool = True) -> bool:
    """Whether it is plain that no value fits both."""
    pairs = product(t.alternatives(first), t.alternatives(second))
    return all(_are_plainly_apart(one, other, by_fields) for one, other in pairs)


def _are_plainly_apart(one: t.Type, other: t.Type, by_fields: bool) -> bool:
    if one.loose or other.loose:
        return False
    for enum, rest in ((one, other), (other, one)):
        if isinstance(enum, t.EnumType):
            return not any(fits(rest, member) for member in enum.members)
    if not (isinstance(one, t.RecordType) and isinstance(other, t.RecordType)):
        return not any(one.has_shape(value) and other.has_shape(value) for value in _ONE_OF_EACH_SORT)
    return by_fields and any(
        record.closed
        if (theirs := record.field(field.name)) is None
        else are_apart(field.type, theirs.type, by_fields=False)
        for needing, record in ((one, other), (other, one))
        for field in needing.fields
        if not field.optional and not isinstance(field, OneWayField)
    )


def stands_out(first: t.Type, second: t.Type) -> bool:
    """Whether the first has values that the second does not, judging by the fields that they declare."""
    records = ([each for each in t.alternatives(type) if isinstance(each, t.RecordType)] for type in (first, second))
    return all(_misses(one, other) for one, other in product(*records))


def _misses(one: t.RecordType, other: t.RecordType) -> bool:
    for field in other.fields:
        own = one.field(field.name)
        if own is not None and are_apart(own.type, field.type, by_fields=False):
            return True
        if not field.optional and (own is None or own.optional):
            return True
    return other.closed and any(other.field(field.name) is None for field in one.fields)


def alone(branch: t.Type, rivals: list[t.Type]) -> t.Type | None:
    """Values of a branch that fit none of its rivals, or None if no way to make one is known."""
    if not (rivals := [each for each in rivals if not are_apart(branch, each)]):
        return branch
    if not all(stands_out(branch, each) for each in rivals):
        tested = [each for each in t.alternatives(branch) if not each.untested]
        if len(tested) != 1 or not isinstance(record := tested[0], t.RecordType) or t.is_guarded(branch):
            return None
        for other in (each for rival in rivals for each in t.alternatives(rival) if isinstance(each, t.RecordType)):
            if not _misses(record, other):
                if (field := _unfit_field(record, other)) is None:
                    return None
                record = attrs.evolve(record, fields=(*record.fields, field))
        draft = PendingType(f"{branch.definition.name if isinstance(branch, t.NamedType) else ''}Alone")
        draft.type = record
        branch = t.NamedType(draft)
    return excepting(branch, t.either(rivals))


def _unfit_field(record: t.RecordType, other: t.RecordType) -> t.Field | None:
    """A field that only the other declares, with a value that it does not allow there."""
    if record.closed or record.others is not None:
        return None
    theirs = [each for each in other.fields if record.field(each.name) is None and not isinstance(each, OneWayField)]
    for value, type in ((None, t.NULL), (False, t.EnumType((False,))), (0, t.EnumType((0,)))):
        if unfit := [each for each in theirs if not fits(each.type, value)]:
            return t.Field(unfit[0].name, type, False)
    return None
