"""One artifact's contract, from Python. The names here are exported by `purecore`, and kept from release to release."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Coroutine, Mapping
from copy import deepcopy
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from purecore.analysis.repair import Change, Refusal
from purecore.extras import needs_extra
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.contracts import typed_inputs
from purecore.model.logic.interpreter import Interpreter
from purecore.model.plan.cases import Case
from purecore.model.source.diagnostics import Severity
from purecore.model.source.suggestions import nearest_word
from purecore.model.values import path_text
from purecore.model.values.paths import ABSENT, Inputs, put
from purecore.reporting.records import place_of
from purecore.runtime.observing import Rejected
from purecore.runtime.payloads import payload_of
from purecore.runtime.repairing import Complaint, complaints_about, repair_by_contract, repair_by_function
from purecore.workspace import Workspace

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from purecore.runtime.fuzzing.strategies import Cases


@attrs.frozen(kw_only=True)
class Violation:
    """One broken rule. `expected` completes "it must be ..."."""

    code: str
    parameter: str
    expected: str
    actual: Any = attrs.field(repr=False)


@attrs.frozen(kw_only=True)
class RepairStep:
    """One change, and the fault that it answers. `before` is None for an `add`, and `after` for a field's `remove`."""

    parameter: str
    code: str
    action: str
    before: Any = attrs.field(repr=False)
    after: Any = attrs.field(repr=False)


@attrs.frozen(kw_only=True)
class Repair:
    """Unless it is `resolved`, `repaired` is as far as the steps got, and `reason` says why they stopped."""

    original: dict[str, Any] = attrs.field(repr=False)
    diagnostics: tuple[Violation, ...]
    steps: tuple[RepairStep, ...]
    repaired: dict[str, Any] = attrs.field(repr=False)
    resolved: bool
    reason: str | None


@attrs.frozen(kw_only=True)
class Example:
    """Inputs, and what is expected of them. Of a valid action's, nothing is expected but acceptance.

    `rejected` is the parameter and the code of the one fault, or an event and `refused`.
    """

    inputs: dict[str, Any]
    events: tuple[tuple[str, dict[str, Any]], ...] = ()
    rejected: tuple[str, str] | None = None
    result: Any = None
    state: str | None = None


class Contract:
    """Get one from `load_contract`."""

    def __init__(self, artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int) -> None:
        self._artifact, self._artifacts, self._seed = artifact, artifacts, seed

    def __repr__(self) -> str:
        return f"<Contract {self._artifact.name}>"

    def validate(self, inputs: Mapping[str, Any]) -> tuple[Violation, ...]:
        """Every rule that the inputs break. Raises ValueError if they are not data."""
        return tuple(map(_violation, complaints_about(self._artifact, payload_of(inputs), self._artifacts)))

    def repair(self, inputs: Mapping[str, Any], *, validator: Callable[..., object] | None = None) -> Repair:
        """The nearest valid inputs. A `validator` is called by keyword with each candidate, and is then the judge."""
        artifact, payload = self._artifact, payload_of(inputs)

        def judge(candidate: Inputs) -> Refusal | None:
            assert validator is not None
            try:
                if isinstance(answer := validator(**deepcopy(typed_inputs(artifact, candidate))), Coroutine):
                    asyncio.run(answer)
            except Rejected as rejected:
                return Refusal(rejected.parameter, rejected.code, rejected.message)
            except Exception as error:
                # Careless code may crash on a fault that it should reject. On valid inputs, that is its own bug.
                if not isinstance(error, ValueError) and not complaints_about(artifact, candidate, self._artifacts):
                    raise
                return Refusal(None, None, str(error))
            return None

        if validator is None:
            outcome = repair_by_contract(artifact, payload, self._artifacts)
        else:
            outcome = repair_by_function(artifact, payload, self._artifacts, judge)
        repaired = _containers(inputs)
        for change in outcome.changes:
            repaired = put(repaired, change.path, change.after)
        return Repair(
            original=_containers(inputs),
            diagnostics=tuple(map(_violation, outcome.complaints)),
            steps=tuple(map(_step, outcome.changes)),
            repaired=repaired,
            resolved=not outcome.obstacle,
            reason=outcome.obstacle or None,
        )

    def valid_inputs(self) -> SearchStrategy[dict[str, Any]]:
        """A Hypothesis strategy for inputs that keep every rule, weighted towards edges and the logic's constants."""
        return self._cases.inputs.valid.map(deepcopy)

    def valid_examples(self, *, refusals: bool = False) -> SearchStrategy[Example]:
        """Valid inputs and any events, with the logic's result. With `refusals`, the last event may be refused."""
        cases = self._cases.valid(refusals=refusals)
        from purecore.runtime.fuzzing.strategies import UNDEFINED

        return cases.filter(lambda case: case.id != UNDEFINED).map(self._example)

    def invalid_examples(self) -> SearchStrategy[Example]:
        """Inputs that break exactly one rule."""
        return self._cases.invalid.map(self._example)

    @cached_property
    def _cases(self) -> Cases:
        from purecore.lowering.generated import unit_cases

        if find_spec("hypothesis") is None:
            raise ImportError(needs_extra("A strategy", "fuzz"))
        from purecore.runtime.fuzzing.strategies import Cases

        known = unit_cases(self._artifact, self._artifacts, self._seed).cases
        return Cases(self._artifact, self._artifacts, known)

    def _example(self, case: Case) -> Example:
        steps, rejected = case.steps or (), case.expect.rejected
        example = Example(
            inputs=deepcopy(dict(case.inputs)),
            events=tuple((step.event, deepcopy(dict(step.arguments))) for step in steps if step.event is not None),
            rejected=(rejected.parameter, rejected.code) if rejected else None,
        )
        if rejected and not steps:
            return example
        outcome = Interpreter(self._artifacts).run(self._artifact, case.inputs, steps)
        return attrs.evolve(example, result=outcome.result, state=outcome.state)


def load_contract(path: str | os.PathLike[str], artifact: str) -> Contract:
    """Raises OSError if the source cannot be read, and ValueError if it has an error or lacks the artifact."""
    checked = Workspace().check(Path(path))
    for found in checked.diagnostics:
        if found.severity is Severity.ERROR:
            place = place_of(found.span)
            raise ValueError(f"{place.path}:{place.line}:{place.column}: {found.message}")
    artifacts = checked.program.artifacts if checked.program else {}
    if artifact not in artifacts:
        hint = f" Did you mean `{nearest}`?" if (nearest := nearest_word(artifact, artifacts)) else ""
        raise ValueError(f"`{path}` has no artifact `{artifact}`.{hint}")
    return Contract(artifacts[artifact], artifacts, checked.suite.seed if checked.suite else 0)


def _violation(found: Complaint) -> Violation:
    return Violation(code=found.code, parameter=found.parameter, expected=found.expected, actual=found.actual)


def _step(change: Change) -> RepairStep:
    before, after = (None if side is ABSENT else side for side in (change.before, change.after))
    code, action = str(change.code), str(change.action)
    return RepairStep(parameter=path_text(change.path), code=code, action=action, before=before, after=after)


def _containers(given: Any) -> Any:
    """A copy made of dicts and lists, in which each leaf is the caller's own object: a float stays a float."""
    if isinstance(given, Mapping):
        return {name: _containers(member) for name, member in given.items()}
    return list(map(_containers, given)) if isinstance(given, list | tuple) else given
