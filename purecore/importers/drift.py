"""How a source differs from what its document now gives.

Declarations are compared as trees, so layout, order and comments do not count. Nor does what an author adds to make
the suite run: test lines, fixtures, cases, `from`, `fresh`, `secret`, `untested`, and the lines of an action other
than its route and its replies.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from purecore.grammar.nodes import declarations, logic
from purecore.grammar.nodes.checks import Case
from purecore.grammar.nodes.document import Document
from purecore.grammar.nodes.expressions import Literal
from purecore.grammar.nodes.lines import Word
from purecore.grammar.nodes.types import Field, Option
from purecore.model.source.spans import Span
from purecore.model.values import identity

KEYWORDS: dict[type, str] = {
    declarations.TypeDeclaration: "type",
    declarations.Entity: "entity",
    declarations.Action: "action",
    logic.Validation: "validation",
    logic.ValidationSet: "validationset",
    logic.Formula: "formula",
    logic.Table: "table",
    logic.Tree: "tree",
}
_AUTHORS_MARKS = ("secret", "fresh", "untested")
_AUTHORS_OWN = (
    *(declarations.Require, declarations.Ensure, declarations.Cleanup, declarations.NoAuth),
    *(declarations.Example, declarations.Take, declarations.Needs, declarations.Adds, declarations.Hold),
)


def differences(saved: Document, fresh: Document) -> Iterator[str]:
    """A line for each declaration that the document has gained, lost or changed."""
    old, new = _declarations(saved), _declarations(fresh)
    for name, node in new.items():
        if name not in old:
            yield f"added: {name}"
        elif _essence(node) != _essence(old[name]):
            parts = ", ".join(_changed_parts(old[name], node))
            yield f"changed: {name}" + (f" ({parts})" if parts else "")
    imported_sorts = {type(node) for node in new.values()} - {Case}
    yield from (f"removed: {name}" for name, node in old.items() if name not in new and type(node) in imported_sorts)


def _declarations(document: Document) -> dict[str, Any]:
    found: dict[str, Any] = {f"case {case.id.text} on {case.artifact.text}": case for case in document.every(Case)}
    items: Iterable[Any] = document.items
    return {f"{KEYWORDS[type(item)]} {item.name.text}": item for item in items if type(item) in KEYWORDS} | found


def _essence(node: Any) -> Any:
    if isinstance(node, Word):
        return node.text
    if isinstance(node, Literal):
        return identity(node.value)
    if not isinstance(node, tuple):
        return node
    if isinstance(node, declarations.Parameter):
        node = node._replace(origin=())
    kept = [
        _essence(part)
        for part in node
        if not isinstance(part, (Span, *_AUTHORS_OWN))
        and not (isinstance(part, Option) and part.key.text in _AUTHORS_MARKS)
    ]
    is_unordered = node and isinstance(node[0], Option | Field) and type(node) is tuple
    return frozenset(kept) if is_unordered else (type(node), *kept) if kept else frozenset()


def _changed_parts(old: Any, new: Any) -> list[str]:
    before, after = _parts(old), _parts(new)
    return [name for name in after | before if _essence(before.get(name)) != _essence(after.get(name))]


def _parts(node: Any) -> dict[str, Any]:
    if isinstance(node, declarations.Action):
        parameters = {each.name.text: each for each in node.signature.parameters}
        return {**parameters, "the result": node.signature.result, "the route": node.body}
    return {each.name.text: each for each in getattr(getattr(node, "type", node), "fields", ())}
