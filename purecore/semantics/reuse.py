"""Decides which checks from before an edit still hold, so that only the others are done again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args

from purecore.grammar.nodes.declarations import TypeDeclaration
from purecore.grammar.nodes.document import Damaged
from purecore.grammar.nodes.types import NamedType
from purecore.model import types as t
from purecore.model.types.base import MARKS
from purecore.semantics.incremental.scope import Name, Scope, Work, WorkKey
from purecore.semantics.incremental.symbols import Sort
from purecore.semantics.types.reading import fill_definition, make_definition, read_type

# Their arguments only bound their values, and expressions are checked by shape alone.
_SCALARS = [each.name for each in (t.StringType, *get_args(t.KnownOrdered))]


def keep_work(earlier: Scope, scope: Scope, declarations: Iterable[Any], *, in_place: bool) -> None:
    """Move to `scope` the work that read nothing which has changed.

    With `in_place`, a scalar type whose bounds were edited keeps its `Definition`, and so most of its users their work.
    """
    if earlier.incomplete != scope.incomplete:
        return
    scope.work = work = dict(earlier.work)
    for each in work.values():
        # Otherwise kept work would keep every earlier scope alive.
        each.scope = scope

    stale: set[WorkKey] = set()
    changed = {(Sort.TYPE, name) for name in earlier.cut_types ^ scope.cut_types}
    for name, old, new in _rebound(earlier, scope):
        if type(old) is type(new) is Damaged:
            stale |= _redirect(work, name, old, new)
        elif in_place and _differ_only_in_bounds(old, new, scope):
            stale |= _hand_over_definition(work, name, old, new)
        else:
            changed.add(name)

    present = set(map(id, declarations))
    relisted = {sort for sort, named in scope.nodes.items() if list(named) != list(earlier.nodes[sort])}
    stale.update(
        key
        for key, each in work.items()
        if key[1] not in present or not changed.isdisjoint(each.names_read) or each.sorts_listed & relisted
    )
    for key in _with_dependants(work, stale):
        del work[key]


def _rebound(earlier: Scope, scope: Scope) -> Iterator[tuple[Name, Any, Any]]:
    """Each name that has another node now, with the old one and the new. Either may be None."""
    for sort, named in scope.nodes.items():
        before = earlier.nodes[sort]
        for name in named.keys() | before.keys():
            if (old := before.get(name)) is not (new := named.get(name)):
                yield (sort, name), old, new


def _differ_only_in_bounds(old: Any, new: Any, scope: Scope) -> bool:
    def outline(node: Any) -> object:
        written = node.type if isinstance(node, TypeDeclaration) else None
        if not isinstance(written, NamedType) or written.name.text not in _SCALARS:
            return None
        type = read_type(written, Work(scope, node))
        return type.__class__, [getattr(type, mark) for mark in MARKS]

    return (before := outline(old)) is not None and before == outline(new)


def _redirect(work: Mapping[WorkKey, Work], name: Name, old: Any, new: Any) -> set[WorkKey]:
    """Point a name's references at its new node. Returns the work with diagnostics, which may point at the old."""
    was, now = old.name.span, new.name.span
    readers = {key: each for key, each in work.items() if name in each.names_read}
    for each in readers.values():
        each.references = [
            found._replace(definition=now) if found.definition is was else found for found in each.references
        ]
    return {key for key, each in readers.items() if each.diagnostics}


def _hand_over_definition(work: dict[WorkKey, Work], name: Name, old: Any, new: Any) -> set[WorkKey]:
    """Let the new node fill in the old one's `Definition`. Returns the work that does not survive this."""
    was, now = (make_definition, id(old)), (make_definition, id(new))
    made = work[now] = work.pop(was)
    made.node, made.work_read = new, {(fill_definition, id(new))}
    for each in work.values():
        if was in each.work_read:
            each.work_read ^= {was, now}
    users = _with_dependants(work, {now})
    return _redirect(work, name, old, new) | {key for key in users if work[key].reads_bounds}


def _with_dependants(work: Mapping[WorkKey, Work], keys: set[WorkKey]) -> set[WorkKey]:
    found = set(keys)
    while keys:
        keys = {key for key, each in work.items() if not each.work_read.isdisjoint(keys)} - found
        found |= keys
    return found
