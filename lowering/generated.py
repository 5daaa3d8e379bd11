"""All the generated cases of one test: those from the signature, then those from the logic."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import attrs

from purecore.analysis.seeding import Key
from purecore.lowering.contracts import cases_for_kind, contract_cases
from purecore.model.artifacts import Action, Artifact
from purecore.model.cases import Case, CaseKind, Generated
from purecore.model.coverage import Reason, Uncovered
from purecore.model.flows import Flow
from purecore.model.interpreter import Interpreter, Outcome
from purecore.model.operators import Fault
from purecore.model.settings import Kind
from purecore.model.values import Value


def generate(
    kind: Kind, artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int, options: Mapping[str, Value]
) -> Generated:
    if kind is Kind.UNIT:
        invalid = isinstance(artifact, Action) or options.get("invalid") is True
        strength = combine if isinstance(combine := options.get("combine"), int) else None
        signature = contract_cases(artifact, artifacts, seed, invalid=invalid, combine=strength)
    else:
        signature = cases_for_kind(kind, artifact, artifacts, seed)
    if isinstance(artifact, Action):
        return signature
    signature = _with_results(signature, _runner(artifact, artifacts, seed))
    if kind is not Kind.UNIT:
        return signature
    # A suite of contracts alone never loads the search through logic.
    if isinstance(artifact, Flow):
        from purecore.lowering.trajectories import flow_cases

        logic = flow_cases(artifact, artifacts, seed, options)
    else:
        from purecore.lowering.blocks import block_cases

        logic = block_cases(artifact, artifacts, seed, signature.cases)
    return Generated(signature.cases + logic.cases, signature.uncovered + logic.uncovered)


def _runner(
    artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int
) -> Callable[[Mapping[str, Value]], Outcome | None]:
    if isinstance(artifact, Flow):
        from purecore.lowering.trajectories import Completer

        return Completer(artifact, artifacts, Key(seed, artifact.name))

    def run(inputs: Mapping[str, Value]) -> Outcome | None:
        try:
            return Interpreter(artifacts).run(artifact, inputs)
        except Fault:
            return None

    return run


def _with_results(signature: Generated, run: Callable[[Mapping[str, Value]], Outcome | None]) -> Generated:
    """Give each accepted case what the logic makes of it. Where the logic has no result, there is nothing to expect."""
    cases: list[Case] = []
    lost: dict[str, str] = {}
    for case in signature.cases:
        if case.kind is CaseKind.INVALID:
            cases.append(case)
        elif (outcome := run(case.inputs)) is None:
            lost[case.id] = "The logic reaches no result on these inputs."
        else:
            steps = outcome.steps if isinstance(outcome.artifact, Flow) else None
            cases.append(attrs.evolve(case, expect=outcome.expectation(), steps=steps))
    lost |= {case.id: f"The logic reaches no result on its base, `{case.base}`." for case in cases if case.base in lost}
    uncovered = (Uncovered(id, Reason.DEAD_END, detail) for id, detail in lost.items())
    return Generated(tuple(case for case in cases if case.id not in lost), (*signature.uncovered, *uncovered))
