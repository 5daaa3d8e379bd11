"""All the generated cases of one test: those from the signature, then those from the logic."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from purecore.analysis.seeding import Key
from purecore.lowering.case_set import CaseSet, Draft, Entry, FinishedCases
from purecore.lowering.contracts import signature_cases
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.logic.budget import Overworked, limited_effort
from purecore.model.logic.flows import Flow
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Outcome
from purecore.model.plan.cases import CaseKind
from purecore.model.plan.coverage import Reason
from purecore.model.plan.settings import CASE_OPTIONS, Kind
from purecore.model.values import Value

_TOO_LONG = "The logic takes too many steps to evaluate, so the search for its cases was given up."
_DEPTH_OF_ALL_PATHS = 32


def generate(
    kind: Kind, artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int, options: Mapping[str, Value]
) -> CaseSet:
    """`options` are those of the test line."""
    cases, chosen = CaseSet(), with_defaults(options)
    invalid = isinstance(artifact, Action) or chosen["invalid"] is True
    signature = signature_cases(kind, artifact, artifacts, seed, cases, invalid=invalid, combine=chosen["combine"])
    if isinstance(artifact, Action):
        cases.add(signature)
        return cases
    with limited_effort():
        cases.add(_with_results(signature, _runner(artifact, artifacts, seed, chosen["max_depth"]), cases))
        try:
            # A suite of contracts alone never loads the search through logic.
            if isinstance(artifact, Flow) and (kind is Kind.UNIT or (artifact.holds_data and kind is Kind.LOAD)):
                from purecore.lowering.flows.planner import add_flow_cases

                add_flow_cases(artifact, artifacts, seed, chosen, cases)
            elif kind is Kind.UNIT:
                from purecore.lowering.blocks import add_block_cases

                add_block_cases(artifact, artifacts, seed, chosen, cases)
        except Overworked:
            cases.omit("logic", Reason.BOUND, _TOO_LONG)
    return cases


def unit_cases(artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int, **options: Value) -> FinishedCases:
    """Those of a `unit` line with these options, where nothing is written or skipped."""
    return generate(Kind.UNIT, artifact, artifacts, seed, options).finish(artifact, Kind.UNIT)


def with_defaults(options: Mapping[str, Value]) -> dict[str, Any]:
    """The options of a test line, and the default of each one that it leaves out."""
    chosen = {each.name: options.get(each.name, each.default) for each in CASE_OPTIONS}
    chosen["tolerance"] = options.get("tolerance")
    return chosen | {"max_depth": chosen["max_depth"] or (_DEPTH_OF_ALL_PATHS if chosen["paths"] == "all" else None)}


def _runner(
    artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int, most_steps: int | None
) -> Callable[[Mapping[str, Value]], Outcome | Reason]:
    if isinstance(artifact, Flow):
        from purecore.analysis.flows.completion import Completer

        return Completer(artifact, artifacts, Key(seed, artifact.name), most_steps)

    def run(inputs: Mapping[str, Value]) -> Outcome | Reason:
        try:
            return Interpreter(artifacts).run(artifact, inputs)
        except EvaluationError:
            return Reason.INFEASIBLE

    return run


def _with_results(
    signature: Iterable[Entry], run: Callable[[Mapping[str, Value]], Outcome | Reason], cases: CaseSet
) -> Iterator[Entry]:
    """A valid case expects what the logic makes of it. Where the logic has no result, there is nothing to expect."""
    lost: dict[str | None, Reason] = {}
    for entry in signature:
        draft = entry.draft
        if draft.base in lost:
            cases.omit(draft.id, lost[draft.base], f"No result was reached on its base, `{draft.base}`.")
        elif draft.kind is CaseKind.INVALID:
            yield entry
        elif isinstance(outcome := _result(run, draft), Outcome):
            yield Entry(draft, outcome.expectation(), outcome.steps if isinstance(outcome.artifact, Flow) else None)
        else:
            lost[draft.id] = outcome[0]
            cases.omit(draft.id, *outcome)


def _result(run: Callable[[Mapping[str, Value]], Outcome | Reason], draft: Draft) -> Outcome | tuple[Reason, str]:
    try:
        outcome = run(draft.inputs)
    except Overworked:
        return Reason.BOUND, _TOO_LONG
    if outcome is Reason.INFEASIBLE:
        return Reason.DEAD_END, "The logic reaches no result on these inputs."
    if isinstance(outcome, Reason):
        return outcome, "No walk to a terminal was found on these inputs within the limits."
    return outcome
