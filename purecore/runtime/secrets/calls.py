"""Finds the secrets in calls, replies and expectations, by what the suite declares."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT, Artifact
from purecore.model.logic.contracts import read_paths, value_at
from purecore.model.logic.flows import Flow
from purecore.model.logic.outcomes import Expectation, Save
from purecore.model.plan.program import Program
from purecore.model.types.base import ViolationCode
from purecore.model.types.masking import MASK, masked_with_strays
from purecore.model.types.validation import validate
from purecore.model.values import Path, Value
from purecore.runtime.calls import Call, Reply
from purecore.runtime.secrets import DISTINCTIVE, secrets_in, texts_of
from purecore.runtime.secrets.given import is_secret_name

# What is shorter is no token, and masking it everywhere would spoil the reports.
_SHORTEST_STRAY = 4


class CallSecrets:
    def __init__(self, program: Program) -> None:
        self._entities = {name: each for name, each in program.entities.items() if _has_secret(each)}
        # For each artifact, the places in its result from which a credential or a secret input is taken.
        self._taken: dict[str, list[Path]] = {}
        for source in _secret_sources(program):
            for name, *path in read_paths(source):
                if (fixture := program.fixtures.get(str(name))) is not None:
                    self._taken.setdefault(fixture.call.artifact, []).append(tuple(path))
        self._giving = {*self._taken, *(name for name, it in program.artifacts.items() if _has_secret(it.result_type))}
        self._taking = {
            name
            for name, each in program.artifacts.items()
            if any(_has_secret(field.type) for field in _all_inputs(each))
        }

    def exchanged(self, call: Call, reply: Reply, returned: Value) -> list[str]:
        """`returned` is the result as the target gave it, before it took its artifact's shape."""
        found = self._saved(reply.saves) if self._entities and reply.saves else []
        if (artifact := call.artifact) is None:
            return found
        if call.name in self._taking:
            found += secrets_in(artifact.parameters, call.inputs)
            events = artifact.events if isinstance(artifact, Flow) else {}
            for step in call.events or ():
                found += secrets_in(events.get(step.event or "", ()), step.arguments)
        if call.name in self._giving:
            found += self._replied(artifact, reply, returned)
        return found

    def expected(self, artifact: Artifact, expect: Expectation) -> list[str]:
        """What a case expects of a secret is as secret as what comes."""
        found = self._saved(expect.saves or ())
        if artifact.name not in self._giving and artifact.name not in self._taking:
            return found
        found += secrets_in(artifact.outputs, expect.outputs or {})
        names = t.RecordType((*artifact.parameters, t.Field(RESULT, artifact.result_type)))
        for node in (node for condition in expect.conditions for node in e.walk(condition)):
            if isinstance(node, e.Binary | e.Call) and any(
                masked_with_strays(names, "", path) == MASK and names.field(str(path[0])) for path in read_paths(node)
            ):
                texts = (each.value for each in e.children(node) if isinstance(each, e.Literal))
                found += (text for text in texts_of(list(texts)) if len(text) >= _SHORTEST_STRAY)
        return found

    def _saved(self, saves: Iterable[Save]) -> list[str]:
        entities = ((self._entities.get(save.entity), save.fields) for save in saves)
        return [text for entity, fields in entities if entity for text in secrets_in(entity.fields, fields)]

    def _replied(self, artifact: Artifact, reply: Reply, returned: Value) -> Iterator[str]:
        yield from named_like_secrets(returned)
        if not (reply.accepted or (reply.status is not None and reply.status < 400)):
            return
        type, result = artifact.result_type, reply.result
        declared = secrets_in([t.Field(RESULT, type)], {RESULT: result})
        taken = [value_at(result, path) for path in self._taken.get(artifact.name, ())]
        yield from (*declared, *texts_of(taken))
        # A secret that is not where the suite says may be anywhere else, so only the reply's shape can be shown.
        if None in taken:
            shown = None
        elif _has_secret(type) and (
            not declared or any(it.code is ViolationCode.MISSING for it in validate(type, result))
        ):
            shown = masked_with_strays(type, result)
        elif taken and isinstance(record := t.resolved(type), t.RecordType):
            # What a log-in gives beyond its declared fields may be further tokens.
            shown = [value_at(result, (each.name,)) for each in record.fields]
        else:
            return
        strays = {*texts_of(returned), *_odd_keys(returned)} - {*texts_of(shown)}
        yield from sorted(text for text in strays if len(text) >= _SHORTEST_STRAY and text.lower() != "bearer")


def _has_secret(type: t.Type) -> bool:
    return t.mentions_mark(type, "secret")


def _all_inputs(artifact: Artifact) -> Iterator[t.Field]:
    yield from artifact.parameters
    for fields in artifact.events.values() if isinstance(artifact, Flow) else ():
        yield from fields


def _secret_sources(program: Program) -> Iterator[e.Expression]:
    """The expressions whose values are sent as credentials or as secret inputs."""
    yield from (credential.values[-1] for credential in (*program.auth, *program.users))
    for artifact in program.artifacts.values():
        yield from (each.source for each in artifact.parameters if each.source and _has_secret(each.type))
    for fixture in program.fixtures.values():
        arguments = fixture.call.arguments
        parameters = program.artifacts[fixture.call.artifact].parameters
        yield from (arguments[each.name] for each in parameters if each.name in arguments and _has_secret(each.type))


def named_like_secrets(value: Value) -> Iterator[str]:
    """Beside the token that the suite reads, a log-in often gives others, such as `refresh_token`."""
    if isinstance(value, list):
        for item in value:
            yield from named_like_secrets(item)
    for name, member in value.items() if isinstance(value, dict) else ():
        if isinstance(member, str) and len(member) > DISTINCTIVE and is_secret_name(name):
            yield member
        yield from named_like_secrets(member)


def _odd_keys(value: Value) -> Iterator[str]:
    """A key with several digits is data, and not the name of a field."""
    for key, member in value.items() if isinstance(value, dict) else ():
        if sum(map(str.isdigit, key)) > 2:
            yield key
        yield from _odd_keys(member)
