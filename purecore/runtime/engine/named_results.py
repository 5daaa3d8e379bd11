"""The results that a script's steps have named: their values here, and the objects that the target keeps."""

from __future__ import annotations

from itertools import count

from purecore.model.logic.artifacts import RESULT, Artifact
from purecore.runtime.attributes import Attributes
from purecore.runtime.calls import Answer, Call, ObjectUse, Reply
from purecore.runtime.checks.claims import has_result
from purecore.runtime.engine.shaping import shape
from purecore.runtime.results import Stopped, unchecked
from purecore.runtime.targets.base import Target
from purecore.runtime.transcript import Step, Transcript

_scopes = count(1)


class NamedResults:
    """With `outlasts_process`, the target hands over its objects after each call, so that a restart loses none."""

    def __init__(self, target: Target, transcript: Transcript, *, outlasts_process: bool) -> None:
        self._target, self._transcript = target, transcript
        self._scope, self._attributes = 0, Attributes()
        self._stored = "" if outlasts_process else None
        self._makers: dict[str, Artifact | None] = {}

    def use_for(self, use: ObjectUse) -> ObjectUse | None:
        if not self._target.keeps_objects:
            if use.on is not None:
                raise Stopped(unchecked("This step calls a method, and this target keeps no objects."))
            return None
        if use.keep:
            self._scope = self._scope or next(_scopes)
        return use._replace(scope=self._scope, stored=self._stored)

    def take(self, step: Step, call: Call, reply: Reply) -> None:
        names, unseen = self._transcript.names, self._transcript.unseen
        for name, value in (reply.shown or {}).items():
            if isinstance(value, Attributes):
                self._attributes.by_owner |= value.by_owner
                names[name] = self._attributes
                continue
            again = Reply(Answer.ACCEPTED, value)
            if artifact := self._makers.get(name):
                shape(artifact, again)
            names[name] = again.result
        if reply.stored is not None:
            self._stored = reply.stored
        is_hidden = step.part is None or RESULT in step.part.scenario.inputs
        for name in filter(None, (step.result_name, None if is_hidden else RESULT)):
            names[name], self._makers[name] = reply.result, call.artifact
            (unseen.discard if has_result(step.settings, step.artifact) else unseen.add)(name)

    def release(self) -> None:
        if self._scope:
            self._target.release(self._scope)
