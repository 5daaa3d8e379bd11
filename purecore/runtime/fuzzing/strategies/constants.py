"""The constants in an artifact's logic, near which its behaviour is likely to change."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import attrs

from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.values import Temporal, Value, identity, is_number


def constants_of(artifact: Artifact, artifacts: Mapping[str, Artifact]) -> list[Value]:
    """Its numbers, strings and dates, and those of all that it calls, each once."""
    found: list[Value] = []
    reached = [artifact]
    for each in reached:
        for node in (node for expression in _expressions(each) for node in e.walk(expression)):
            if isinstance(node, e.ArtifactCall) and artifacts[node.artifact] not in reached:
                reached.append(artifacts[node.artifact])
            elif isinstance(node, e.Negate) and isinstance(inner := node.operand, e.Literal) and is_number(inner.value):
                found.append(-inner.value)
            elif isinstance(node, e.Literal) and (is_number(node.value) or isinstance(node.value, str | Temporal)):
                # A bundle spells a date as text.
                found += [node.value, *filter(None, (each.parse(node.value) for each in t.TEMPORAL.values()))]
    return list({identity(each): each for each in found}.values())


def _expressions(part: object) -> Iterator[e.Expression]:
    if isinstance(part, e.Expression):
        yield part
    elif isinstance(part, tuple | Mapping):
        for member in part.values() if isinstance(part, Mapping) else part:
            yield from _expressions(member)
    elif attrs.has(sort := type(part)):
        for field in attrs.fields(sort):
            if field.name not in ("span", "type"):
                yield from _expressions(getattr(part, field.name))
