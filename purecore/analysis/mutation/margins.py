"""Under a `tolerance`, a mutant is killed only by a result that is far enough from the right one."""

from __future__ import annotations

from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.values import Number


def margins(tolerance: Number | None) -> tuple[Number, ...]:
    """The distances to try, best first. Code may itself be a whole tolerance nearer than its mistake puts it."""
    return () if tolerance is None else (2 * tolerance, tolerance)


def apart(left: e.Expression, right: e.Expression, type: t.Type, margin: Number | None) -> e.Expression:
    """Whether two values of a type differ, and any numbers in them by more than the margin."""
    differ, branches = e.Binary("!=", left, right), t.alternatives(t.without_null(type))
    if margin is None or not any(isinstance(each, t.IntType | t.DecimalType) for each in t.walk(type)):
        return differ
    far: e.Expression
    match branches:
        case _ if all(isinstance(each, t.IntType | t.DecimalType) for each in branches):
            far = e.Binary(">", e.Call("abs", (e.Binary("-", left, right),)), e.Literal(margin))
        case (t.RecordType() as record,) if not _is_recursive(record):
            far = e.any_of(
                apart(e.Member(left, it.name), e.Member(right, it.name), it.type, margin) for it in record.fields
            )
        case (t.ListType() as items,) if not _is_recursive(items):
            sizes, firsts = ([*map(part, (left, right))] for part in (_size, _first))
            is_far = apart(firsts[0], firsts[1], items.item, margin)
            far = e.Or((e.Binary("!=", sizes[0], sizes[1]), is_far))
        case _:
            return differ
    return e.And((differ, e.Or((e.Binary("==", left, e.NOTHING), e.Binary("==", right, e.NOTHING), far))))


def _size(items: e.Expression) -> e.Expression:
    return e.Call("len", (items,))


def _first(items: e.Expression) -> e.Expression:
    return e.Index(items, e.Literal(0))


def _is_recursive(type: t.Type) -> bool:
    return any(each in t.walk(part) for each in t.walk(type) if isinstance(each, t.NamedType) for part in t.parts(each))
