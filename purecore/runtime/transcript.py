"""Steps, which say what to send and what to expect, and the transcript of what happened when they ran."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

import attrs

from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.evaluator import Names
from purecore.model.logic.expressions import ArtifactCall, Expression
from purecore.model.logic.flows import WalkStep
from purecore.model.logic.outcomes import Expectation
from purecore.model.plan.scenarios import Expect, Run, Scenario
from purecore.model.values import Number, Value
from purecore.runtime.calls import Call, ObjectUse, Reply
from purecore.runtime.capabilities import Capability
from purecore.runtime.results import Mark
from purecore.runtime.traces import marks_of

ACCEPTANCE = Expectation()


class Role(StrEnum):
    """Why a call is made. A trace shows this word."""

    TEST = "send"
    FIXTURE = "fixture"
    CLEANUP = "cleanup"


class Settings(NamedTuple):
    """What all the steps of a test are judged under."""

    artifacts: Mapping[str, Artifact]
    capabilities: frozenset[Capability]
    tolerance: Number | None = None
    max_events: int | None = None


class ScenarioStep(NamedTuple):
    """What a step has beyond others, for being the run of the index `at` in a scenario."""

    scenario: Scenario
    at: int
    # Of `status`, `headers` and `error`, those that its `Expect` lines read.
    reply_names: frozenset[str]
    # The other names that they read.
    names: tuple[str, ...]
    # The fields that a declared type has, and which may therefore be absent.
    declared_fields: frozenset[str]
    # Its use of objects, but for what only a run can tell.
    objects: ObjectUse

    @property
    def run(self) -> Run:
        return self.scenario.runs[self.at]


@attrs.define(eq=False)
class Step:
    """One call. Its `artifact` is None for a name that the suite does not declare."""

    settings: Settings
    name: str
    artifact: Artifact | None
    role: Role = Role.TEST
    # Constant inputs. Fresh values and fixtures replace those that are not `verbatim`.
    values: Names = attrs.Factory(dict)
    verbatim: Container[str] = ()
    # Inputs that are worked out from fixtures and earlier replies: by name, or in order.
    arguments: Mapping[str, Expression] = attrs.Factory(dict)
    positional: Sequence[Expression] | None = None
    # The target's hook that gives an undeclared test its one argument.
    input_hook: str = ""
    events: Sequence[WalkStep] | None = None
    # The fixtures to make first, beside those that its inputs come from.
    needs: Sequence[str] = ()
    anonymous: bool = False
    content: str | None = None
    user: str | None = None
    # The credentials to send in place of the right ones: `none` or `wrong`.
    forged: str = ""
    # The name under which later steps, and this step's `cleanup`, read its result.
    result_name: str | None = None
    cleanup: ArtifactCall | None = None

    expect: Expectation = ACCEPTANCE
    walk: Sequence[WalkStep] | None = None
    # Whether `expect` and `walk` come from the logic, which must be asked again when the inputs change.
    is_derived: bool = False
    # A scenario's `Expect` lines.
    lines: Sequence[Expect] = ()
    part: ScenarioStep | None = None
    # In a security test, the shape of the marker that is sent, and whether the reply is searched for secrets.
    marker: str | None = None
    is_watched: bool = False

    # What is worked out when the step first runs, for a test that runs it many times.
    checks: Sequence[Any] | None = attrs.field(default=None, init=False)
    constant_inputs: Names | None = attrs.field(default=None, init=False)
    hook_arguments: list[Value] | None = attrs.field(default=None, init=False)


class Script(NamedTuple):
    """The steps of one case or scenario. `names` are what they can read from the start."""

    id: str
    steps: Sequence[Step]
    names: Names = MappingProxyType({})
    # The values among the names that no report may show.
    secrets: Sequence[str] = ()


class Transcript:
    """`step`, `call` and `reply` are those being judged. `exchanges` are the calls of the thing under test so far."""

    __slots__ = ("__weakref__", "_marks", "_traced", "answers", "call", "exchanges", "names", "reply", "step", "unseen")
    step: Step
    call: Call
    reply: Reply

    def __init__(self) -> None:
        self.exchanges: list[tuple[Call, Reply]] = []
        # The script's own names, and the results that its steps have named.
        self.names: dict[str, Value] = {}
        # Those of the results that only real code could give.
        self.unseen: set[str] = set()
        # What the target's own predicates said, by the text of the line.
        self.answers: dict[str, Reply] = {}
        self._marks: list[Mark] = []
        self._traced = 0

    @property
    def trace(self) -> list[Mark]:
        """Exchanges are traced only on demand, since a load test shows one trace of all its thousands."""
        for call, reply in self.exchanges[self._traced :]:
            self._marks += marks_of(Role.TEST, call, reply)
        self._traced = len(self.exchanges)
        return self._marks
