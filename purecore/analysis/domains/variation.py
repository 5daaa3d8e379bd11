"""New values that test what an old one tested, for a type marked `fresh`."""

from __future__ import annotations

from collections.abc import Container, Mapping

from purecore.analysis.domains.scalars import scalar_domain
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.contracts import validate_inputs
from purecore.model.types.validation import fits, tied_violations, typed
from purecore.model.values import Value, identity, same

_TRIES = 8
_TRIES_WITHIN_THE_RULES = 32
_TRIES_FOR_AN_UNUSED_VALUE = 100
_MOST_REMEMBERED = 1_000_000


class UsedValues:
    """The fresh values so far, by the name of their field.

    `scarce` has the fields that have had one twice for want of others, and `hemmed_in` the parameters that have been
    left as they were twice, because each new value changed which rules hold.
    """

    def __init__(self) -> None:
        self.scarce: dict[str, None] = {}
        self.hemmed_in: dict[str, None] = {}
        self._hashes: set[int] = set()
        self._drawn: set[int] = set()

    def another(self, type: t.Type, key: Key, like: Value, hint: str) -> Value:
        for attempt in range(_TRIES if hint in self.scarce else _TRIES_FOR_AN_UNUSED_VALUE):
            value = varied(type, key.child(attempt), like=like, hint=hint)
            # What comes back as it was is a class to itself.
            if same(value, typed(type, like)) or self._draw(hint, value):
                return value
        self.scarce[hint] = None
        return value

    def keep_drawn(self) -> None:
        if len(self._hashes) < _MOST_REMEMBERED:
            self._hashes |= self._drawn
        self._drawn.clear()

    def put_back_drawn(self) -> None:
        self._drawn.clear()

    def keep_unchanged(self, name: str, value: Value) -> None:
        if not self._draw(name, value):
            self.hemmed_in[name] = None
        self.keep_drawn()

    def _draw(self, name: str, value: Value) -> bool:
        """False if it has been drawn before."""
        mark = hash((name, identity(value)))
        is_new = mark not in self._hashes and mark not in self._drawn
        self._drawn.add(mark)
        return is_new


def refreshed(
    artifact: Artifact,
    artifacts: Mapping[str, Artifact],
    inputs: Mapping[str, Value],
    key: Key,
    verbatim: Container[str] = (),
    used: UsedValues | None = None,
) -> dict[str, Value]:
    """A case's inputs with each `fresh` value `varied`, as far as they then break just the rules that they broke."""
    result, used = dict(inputs), used or UsedValues()
    for each in artifact.parameters:
        name = each.name
        if name in inputs and name not in verbatim and each.source is None and t.mentions_mark(each.type, "fresh"):
            before = broken_rules(artifact, artifacts, result)
            for attempt in range(_TRIES if name in used.hemmed_in else _TRIES_WITHIN_THE_RULES):
                changed = result | {name: _refreshed(each.type, key.child(name, attempt), inputs[name], name, used)}
                if broken_rules(artifact, artifacts, changed) == before:
                    result = changed
                    used.keep_drawn()
                    break
                used.put_back_drawn()
            else:
                used.keep_unchanged(name, inputs[name])
    return result


def broken_rules(artifact: Artifact, artifacts: Mapping[str, Artifact], inputs: Mapping[str, Value]) -> list[object]:
    """What new values must leave as it is. A case may expect the violation of any of the nearest branches."""
    violations = validate_inputs(artifact, inputs, artifacts)
    if violations:
        violations += tied_violations(artifact.input_type, dict(inputs))
    return [(found.code, found.path, found.rule) for found in violations]


def _refreshed(declared: t.Type, key: Key, value: Value, hint: str, used: UsedValues) -> Value:
    shaped = [branch for branch in t.alternatives(declared) if branch.has_shape(value)]
    type = next((branch for branch in shaped if fits(branch, value)), shaped[0] if shaped else t.NULL)
    if type.fresh and fits(type, value):
        return used.another(type, key, value, hint)
    if isinstance(type, t.RecordType) and isinstance(value, dict):
        present = (field for field in type.fields if field.name in value)
        return value | {f.name: _refreshed(f.type, key.child(f.name), value[f.name], f.name, used) for f in present}
    if isinstance(type, t.MapType) and isinstance(value, dict):
        return {name: _refreshed(type.item, key.child(name), item, hint, used) for name, item in value.items()}
    if isinstance(type, t.ListType) and isinstance(value, list):
        return [_refreshed(type.item, key.child(index), item, hint, used) for index, item in enumerate(value)]
    return value


def varied(type: t.Type, key: Key, *, like: Value, hint: str = "") -> Value:
    """Another valid value with the branches, fields and lengths of `like`.

    What is a class to itself stays as it is: a number or a date at an edge, a member of an enum, a boolean, null, and
    whatever is invalid. A security marker stays too. So `like` itself comes back when there is no other such value.
    """
    like = typed(type, like)
    if not fits(type, like):
        return like
    for attempt in range(_TRIES):
        value = _varied(type, key.child(attempt), like, hint)
        if not same(value, like) and fits(type, value):
            return value
    return like


def _varied(declared: t.Type, key: Key, like: Value, hint: str) -> Value:
    type = next(branch for branch in t.alternatives(declared) if fits(branch, like))
    match type:
        case t.ScalarType():
            return scalar_domain(type).varied(like, key, hint)
        case t.ListType() if isinstance(like, list):
            return [_varied(type.item, key.child(index), item, hint) for index, item in enumerate(like)]
        case t.MapType() if isinstance(like, dict):
            return {name: _varied(type.item, key.child(name), item, hint) for name, item in like.items()}
        case t.RecordType() if isinstance(like, dict):
            present = (field for field in type.fields if field.name in like)
            return like | {f.name: _varied(f.type, key.child(f.name), like[f.name], f.name) for f in present}
    return like
