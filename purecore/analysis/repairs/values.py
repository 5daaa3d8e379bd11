"""Brings a value within its type, part by part."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from purecore.analysis.repairs.changes import MADE_UP, Change, Remedy
from purecore.analysis.repairs.scalars import candidates, converted
from purecore.analysis.samples import sized, typical
from purecore.model import types as t
from purecore.model.coverage import Reason
from purecore.model.paths import ABSENT, last_name, put
from purecore.model.validation import Breach, fits, has_shape, validate
from purecore.model.values import Path, Value, identity, is_number


def mend(declared: t.Type, value: Value, path: Path = ()) -> list[Change]:
    """No change for a value that fits. Where the type has no value to offer, the fault stays."""
    if fits(declared, value):
        return []
    type = t.resolved(declared)
    if isinstance(type, t.UnionType):
        return _union(type, value, path)
    if not has_shape(type, value):
        for reading in converted(type, value):
            action = Remedy.ROUND if isinstance(type, t.IntType) and _has_fraction(value) else Remedy.CONVERT
            return [Change(path, Breach.WRONG_TYPE, action, value, reading), *mend(type, reading, path)]
        return _replaced(type, value, path)
    if isinstance(type, t.RecordType) and isinstance(value, dict):
        return list(_record(type, value, path))
    if isinstance(type, t.ListType) and isinstance(value, list):
        return list(_list(type, value, path))
    if isinstance(type, t.MapType) and isinstance(value, dict):
        return list(_map(type, value, path))
    for action, candidate in candidates(type, value):
        if fits(type, candidate):
            return [Change(path, validate(type, value)[0].code, action, value, candidate)]
    return _replaced(type, value, path)


def made_up(type: t.Type, path: Path) -> Value | Reason:
    return typical(type, MADE_UP.child(*path), last_name(path), lean=True)


def _has_fraction(value: Value) -> bool:
    return any(is_number(number) and number != int(number) for number in converted(t.DecimalType(), value))


def _after(value: Value, path: Path, changes: list[Change]) -> Any:
    for change in changes:
        value = put(value, change.path[len(path) :], change.after)
    return value


def _replaced(type: t.Type, value: Value, path: Path) -> list[Change]:
    other = made_up(type, path)
    return (
        [] if isinstance(other, Reason) else [Change(path, validate(type, value)[0].code, Remedy.REPLACE, value, other)]
    )


def _union(union: t.UnionType, value: Value, path: Path) -> list[Change]:
    def distance(branch: t.Type) -> tuple[int, ...]:
        """The branch by which the validator judged the value comes first."""
        sorts = t.alternatives(branch)
        if not any(has_shape(each, value) for each in sorts):
            return (1, not any(converted(each, value) for each in sorts), isinstance(sorts[0], t.NullType))
        found = validate(branch, value)
        return 0, t.resolved(branch).untested, len(found), sum(each.code is Breach.NOT_IN_ENUM for each in found)

    for branch in sorted(union.branches, key=distance):
        changes = mend(branch, value, path)
        if fits(union, _after(value, path, changes)):
            return changes
    return _replaced(union, value, path)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold() or name


def _record(type: t.RecordType, value: dict[str, Value], path: Path) -> Iterator[Change]:
    declared = {field.name for field in type.fields}
    strays = {_letters(name): member for name, member in value.items() if name not in declared}
    for field in type.fields:
        place = (*path, field.name)
        if field.name not in value and not field.optional and _letters(field.name) in strays:
            # What was given as `Email` is a better `email` than one that is made up.
            yield Change(place, Breach.MISSING, Remedy.ADD, ABSENT, strays[_letters(field.name)])
            yield from mend(field.type, strays[_letters(field.name)], place)
        elif field.name not in value:
            if not field.optional and not isinstance(added := made_up(field.type, place), Reason):
                yield Change(place, Breach.MISSING, Remedy.ADD, ABSENT, added)
        elif field.optional and value[field.name] is None and not fits(field.type, None):
            yield Change(place, Breach.WRONG_TYPE, Remedy.REMOVE, None, ABSENT)
        else:
            yield from mend(field.type, value[field.name], place)
    for name, member in value.items():
        if name not in declared and type.others is not None:
            yield from mend(type.others, member, (*path, name))
        elif name not in declared and type.closed:
            yield Change((*path, name), Breach.UNKNOWN_FIELD, Remedy.REMOVE, member, ABSENT)


def _list(type: t.ListType, items: list[Value], path: Path) -> Iterator[Change]:
    if type.unique and len(distinct := list({identity(item): item for item in items}.values())) < len(items):
        yield Change(path, Breach.NOT_UNIQUE, Remedy.REMOVE, items, distinct)
        items = distinct
    if type.max is not None and len(items) > type.max:
        yield Change(path, Breach.TOO_LONG, Remedy.CUT, items, items[: type.max])
    items = items[: type.max]
    taken = {identity(item) for item in items} if type.unique else set()

    def unused(size: int) -> list[Value]:
        """Among so many different items, those that the list does not have yet."""
        spare = sized(type, size, MADE_UP.child(*path), last_name(path), lean=True)
        return [item for item in spare if identity(item) not in taken] if isinstance(spare, list) else []

    mended: list[Value] = []
    for index, item in enumerate(items):
        place = (*path, len(mended))
        changes = mend(type.item, item, place)
        new = _after(item, place, changes)
        if changes and identity(new) in taken:
            # The nearest value is another item's, and that one is not at fault.
            spare = unused(sum(fits(type.item, each) for each in (*mended, *items[index + 1 :])) + 1)
            if not spare:
                rest = items[index + 1 :]
                yield Change(path, changes[0].code, Remedy.REMOVE, [*mended, item, *rest], [*mended, *rest])
                continue
            changes, new = [Change(place, changes[0].code, Remedy.REPLACE, item, spare[0])], spare[0]
        yield from changes
        mended.append(new)
        if type.unique:
            taken.add(identity(new))
    if type.min is not None and len(mended) < type.min and (further := unused(type.min)):
        yield Change(path, Breach.TOO_SHORT, Remedy.PAD, mended, (mended + further)[: type.min])


def _map(type: t.MapType, members: dict[str, Value], path: Path) -> Iterator[Change]:
    if type.max is not None and len(members) > type.max:
        kept = dict(list(members.items())[: type.max])
        yield Change(path, Breach.TOO_LONG, Remedy.CUT, members, kept)
        members = kept
    if type.min is not None and len(members) < type.min:
        spare = sized(type, type.min, MADE_UP.child(*path), last_name(path), lean=True)
        if isinstance(spare, dict):
            padded = members | dict(
                [each for each in spare.items() if each[0] not in members][: type.min - len(members)]
            )
            yield Change(path, Breach.TOO_SHORT, Remedy.PAD, members, padded)
    for name, member in members.items():
        yield from mend(type.item, member, (*path, name))
