"""All the generated cases of one test: those from the signature, then those from the logic."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import attrs

from purecore.analysis.seeding import Key
from purecore.lowering.contracts import cases_for_kind, contract_cases
from purecore.lowering.trajectories.accounts import joined, with_defaults
from purecore.model.artifacts import Action, Artifact
from purecore.model.cases import Case, CaseKind, Generated
from purecore.model.coverage import Reason, Uncovered
from purecore.model.effort import Overworked, limited_effort
from purecore.model.flows import Flow
from purecore.model.interpreter import Interpreter, Outcome
from purecore.model.operators import Fault
from purecore.model.settings import Kind
from purecore.model.values import Value

_TOO_LONG = "The logic takes too many steps to evaluate, so the search for its cases was given up."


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
    limits = with_defaults(options)
    with limited_effort():
        signature = _with_results(signature, _runner(artifact, artifacts, seed, limits["max_depth"]))
        try:
            return _with_logic(signature, artifact, artifacts, seed, options) if kind is Kind.UNIT else signature
        except Overworked:
            return Generated(signature.cases, (*signature.uncovered, Uncovered("logic", Reason.BOUND, _TOO_LONG)))


def _with_logic(
    signature: Generated, artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int, options: Mapping[str, Value]
) -> Generated:
    # A suite of contracts alone never loads the search through logic.
    if isinstance(artifact, Flow):
        from purecore.lowering.trajectories.planner import flow_cases

        return joined(signature, flow_cases(artifact, artifacts, seed, options), with_defaults(options)["max_paths"])
    from purecore.lowering.blocks import block_cases

    logic = block_cases(artifact, artifacts, seed, signature.cases)
    return Generated(signature.cases + logic.cases, signature.uncovered + logic.uncovered)


def _runner(
    artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int, most_steps: int | None
) -> Callable[[Mapping[str, Value]], Outcome | Reason]:
    if isinstance(artifact, Flow):
        from purecore.analysis.walks.completion import Completer

        return Completer(artifact, artifacts, Key(seed, artifact.name), most_steps)

    def run(inputs: Mapping[str, Value]) -> Outcome | Reason:
        try:
            return Interpreter(artifacts).run(artifact, inputs)
        except Fault:
            return Reason.INFEASIBLE

    return run


def _with_results(signature: Generated, run: Callable[[Mapping[str, Value]], Outcome | Reason]) -> Generated:
    """Give each accepted case what the logic makes of it. Where the logic has no result, there is nothing to expect."""
    cases: list[Case] = []
    lost: dict[str, tuple[Reason, str]] = {}
    for case in signature.cases:
        if case.kind is CaseKind.INVALID:
            cases.append(case)
            continue
        try:
            outcome = run(case.inputs)
        except Overworked:
            lost[case.id] = Reason.BOUND, _TOO_LONG
            continue
        if outcome is Reason.INFEASIBLE:
            lost[case.id] = Reason.DEAD_END, "The logic reaches no result on these inputs."
        elif isinstance(outcome, Reason):
            lost[case.id] = outcome, "No walk to a terminal was found on these inputs within the limits."
        else:
            steps = outcome.steps if isinstance(outcome.artifact, Flow) else None
            cases.append(attrs.evolve(case, expect=outcome.expectation(), steps=steps))
    for case in cases:
        if case.base in lost:
            lost[case.id] = lost[case.base][0], f"No result was reached on its base, `{case.base}`."
    uncovered = (Uncovered(id, *why) for id, why in lost.items())
    return Generated(tuple(case for case in cases if case.id not in lost), (*signature.uncovered, *uncovered))
