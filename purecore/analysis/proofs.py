"""Proves a policy for all valid inputs, or finds inputs that break it.

A refutation has been confirmed by the interpreter. A proof also shows that the artifact never faults where a claim
applies, since a claim about a result says nothing when there is none.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

import attrs

from purecore.analysis.domains import typical_inputs
from purecore.analysis.flows.concrete.counters import Counters
from purecore.analysis.flows.concrete.exhausting import Exhaustion
from purecore.analysis.flows.concrete.scout import Scout
from purecore.analysis.flows.concrete.stepper import Node
from purecore.analysis.flows.explorer import Explorer, Witness
from purecore.analysis.flows.hazards import endless_walk, hazards, provoke
from purecore.analysis.flows.queries import WalkQuery
from purecore.analysis.flows.symbolic.machine import Machine
from purecore.analysis.flows.symbolic.terms import Conditions
from purecore.analysis.seeding import Key
from purecore.analysis.solver import Point, Solver
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT, Artifact, ValidationSet
from purecore.model.logic.budget import Overworked, limited_effort
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Outcome
from purecore.model.logic.substitution import names_read, substitute
from purecore.model.plan.claims import Claim, Policy
from purecore.model.plan.coverage import Reason
from purecore.model.plan.program import Program
from purecore.model.types.composite import Field, ListType
from purecore.model.types.scalars import EnumType
from purecore.model.values import Value

_FAILED_RULES = "failed_rules"
_DOUBTS = {
    Reason.BOUND: "The search stopped at its limit, so some {} were not examined.",
    Reason.UNDECIDED: "The solver could not decide it for some {}.",
}


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNDECIDED = "undecided"
    # A claim's `when` holds for no valid input, so the claim says nothing.
    VACUOUS = "vacuous"


@attrs.frozen(eq=False)
class Proof:
    """A refutation has the `inputs`, the broken `claim` and the `outcome`. An undecided policy has a `reason`, and
    `inputs` too if they make the artifact or a claim fault. `idle` are the claims whose `when` can never hold.
    """

    policy: Policy
    verdict: Verdict
    inputs: Mapping[str, Value] | None = None
    claim: Claim | None = None
    outcome: Outcome | None = None
    reason: str = ""
    idle: tuple[Claim, ...] = ()

    @property
    def steps(self) -> tuple[WalkStep, ...]:
        return self.outcome.steps if self.outcome else ()


class _Example(NamedTuple):
    inputs: Mapping[str, Value]
    sends: Sequence[WalkStep] = ()


class _Runs(Protocol):
    noun: str

    def ending(self, conditions: Conditions) -> _Example | Reason:
        """A run that ends, after which the conditions hold. They read what a claim does."""

    def failing(self, conditions: Conditions) -> _Example | Reason:
        """A run that faults, on inputs for which the conditions hold."""


def prove(policy: Policy, program: Program, seed: int = 0) -> Proof:
    try:
        with limited_effort():
            return _prove(policy, program, seed)
    except Overworked:
        return Proof(policy, Verdict.UNDECIDED, reason=_DOUBTS[Reason.BOUND].format("inputs"))


def _prove(policy: Policy, program: Program, seed: int) -> Proof:
    artifact = program.artifacts[policy.artifact]
    key = Key(seed, artifact.name)
    if isinstance(artifact, Flow) and policy.is_always:
        return _prove_always(policy, artifact, program)
    runs: _Runs = (
        (_DataWalks if artifact.holds_data else _Walks)(artifact, program.artifacts, key, policy)
        if isinstance(artifact, Flow)
        else _Calls(artifact, program.artifacts, key)
    )
    applies = [runs.ending((claim.when or e.TRUE,)) for claim in policy.claims]
    idle = tuple(claim for claim, found in zip(policy.claims, applies, strict=True) if found is Reason.INFEASIBLE)
    doubts = []
    for found, claim in _suspects(policy, artifact, runs):
        if isinstance(found, _Example):
            judged = attrs.evolve(_judge(policy, program, claim, found), idle=idle)
            if judged.verdict is Verdict.REFUTED:
                return judged
            doubts.append(judged)
        elif found is not Reason.INFEASIBLE:
            doubts.append(Proof(policy, Verdict.UNDECIDED, reason=_DOUBTS[found].format(runs.noun), idle=idle))
    if doubts:
        return min(doubts, key=lambda doubt: doubt.inputs is None)
    if idle:
        return Proof(policy, Verdict.VACUOUS, idle=idle)
    if any(isinstance(found, Reason) for found in applies):
        return Proof(
            policy, Verdict.UNDECIDED, reason=f"Nothing breaks it, but no {runs.noun} were found that meet each `when`."
        )
    return Proof(policy, Verdict.PROVED)


def always_policies(program: Program) -> Iterator[Policy]:
    """A policy for each `always` line."""
    for flow in (each for each in program.artifacts.values() if isinstance(each, Flow)):
        for rule in flow.always:
            assert rule.span is not None
            claims = (Claim(rule.condition, span=rule.span),)
            yield Policy(f"{flow.name}.{rule.name}", flow.name, claims, rule.span, "", "", is_always=True)


def _prove_always(policy: Policy, flow: Flow, program: Program) -> Proof:
    (claim,), scout = policy.claims, Scout.of(flow, program.artifacts)
    if Counters(scout.flow_graph, program.artifacts).always_holds(claim.expected):
        return Proof(policy, Verdict.PROVED)
    places = Exhaustion(scout, [claim.expected])
    if node := places.first(lambda each: not Point(program.artifacts, each.names).satisfies(claim.expected)):
        outcome = Interpreter(program.artifacts).run(flow, node.inputs, node.sends())
        return Proof(policy, Verdict.REFUTED, node.inputs, claim, outcome)
    if places.is_whole:
        return Proof(policy, Verdict.PROVED)
    return Proof(policy, Verdict.UNDECIDED, reason=_DOUBTS[Reason.BOUND].format("walks"))


def _suspects(policy: Policy, artifact: Artifact, runs: _Runs) -> Iterator[tuple[_Example | Reason, Claim]]:
    """An answer for each way in which a claim could fail to hold. Those that would refute it come first."""
    for claim in policy.claims:
        yield runs.ending((claim.when or e.TRUE, e.Not(claim.expected))), claim
    inputs = {parameter.name for parameter in artifact.parameters} - {RESULT}
    for claim in policy.claims:
        when = claim.when or e.TRUE
        yield runs.ending((e.Fails(e.And((when, claim.expected))),)), claim
        parts = when.operands if isinstance(when, e.And) else (when,)
        yield runs.failing(tuple(part for part in parts if names_read(part) <= inputs)), claim


def _judge(policy: Policy, program: Program, claim: Claim, example: _Example) -> Proof:
    artifact, inputs = program.artifacts[policy.artifact], example.inputs
    culprit = f"`{artifact.name}` has no result"
    try:
        outcome = Interpreter(program.artifacts).run(artifact, inputs, example.sends)
        culprit = "A claim has no value"
        given = {parameter.name: inputs.get(parameter.name) for parameter in artifact.parameters}
        point = Point(program.artifacts, {**outcome.names(), **given, RESULT: outcome.result})
        ended = not isinstance(artifact, Flow) or artifact.may_stop(outcome.state or "")
        if ended and point.value(claim.when or e.TRUE) and not point.value(claim.expected):
            return Proof(policy, Verdict.REFUTED, inputs, claim, outcome)
    except EvaluationError as fault:
        # The fault's message may quote a secret, and its code never does.
        reason = f"{culprit} for some valid inputs ({fault.code.replace('_', ' ')})."
        return Proof(policy, Verdict.UNDECIDED, inputs, reason=reason)
    return Proof(policy, Verdict.UNDECIDED, reason="The interpreter did not confirm the solver's example.")


class _Calls:
    noun = "inputs"

    def __init__(self, block: Artifact, artifacts: Mapping[str, Artifact], key: Key) -> None:
        self._block = block
        self._inputs = [parameter.name for parameter in block.parameters]
        self._call = e.ArtifactCall(block.name, {name: e.Name(name) for name in self._inputs})
        self._solver = Solver(block.parameters, artifacts, assumed=block.preconditions)
        usual = typical_inputs(block.parameters, key)
        self._usual = {} if isinstance(usual, Reason) else usual
        self._failed_rules: Conditions = ()
        if isinstance(block, ValidationSet) and block.rules and _FAILED_RULES not in self._inputs:
            names = EnumType(tuple(rule.name for rule in block.rules))
            self._solver.declare(Field(_FAILED_RULES, ListType(names, max=len(block.rules))))
            self._failed_rules = tuple(_listing_of_failures(block))

    def ending(self, conditions: Conditions) -> _Example | Reason:
        wanted = [substitute(condition, {RESULT: self._call}) for condition in conditions]
        if any(_FAILED_RULES in names_read(condition) for condition in conditions):
            wanted += self._failed_rules
        return self._find([e.Not(e.Fails(self._call)), *wanted])

    def failing(self, conditions: Conditions) -> _Example | Reason:
        return self._find([*conditions, e.Fails(self._call)])

    def _find(self, conditions: Sequence[e.Expression]) -> _Example | Reason:
        found = self._solver.find(conditions, self._usual)
        if isinstance(found, Reason):
            return found
        return _Example({name: found[name] for name in self._inputs if name in found})


def _listing_of_failures(block: ValidationSet) -> Iterator[e.Expression]:
    """The language cannot build a list item by item, so `failed_rules` is an unknown that these conditions pin down."""
    listing = e.Name(_FAILED_RULES)
    count: e.Expression = e.Literal(0)
    for rule in block.rules:
        yield e.Or((rule.condition, e.Binary("==", e.Index(listing, count), e.Literal(rule.name))))
        count = e.Binary("+", count, e.Conditional(rule.condition, e.Literal(0), e.Literal(1)))
    yield e.Binary("==", e.Call("len", (listing,)), count)


class _Walks:
    noun = "walks"

    def __init__(self, flow: Flow, artifacts: Mapping[str, Artifact], key: Key, policy: Policy) -> None:
        self._flow = flow
        claims = [part for claim in policy.claims for part in (claim.when or e.TRUE, claim.expected)]
        read: set[str] = set().union(*(names_read(_at(flow, flow.start, part)) for part in claims))
        self._explorer = Explorer(Machine(flow, artifacts, key, observed=read))

    def ending(self, conditions: Conditions) -> _Example | Reason:
        queries = (
            WalkQuery(end, tuple(_at(self._flow, end, each) for each in conditions)) for end in self._flow.terminals
        )
        return self._first(self._explorer.reach(query, finish=False) for query in queries)

    def failing(self, conditions: Conditions) -> _Example | Reason:
        def attempts() -> Iterator[Witness | Reason]:
            yield from (
                provoke(self._explorer, each, conditions) for each in hazards(self._explorer.machine.flow_graph)
            )
            yield endless_walk(self._explorer, conditions)

        return self._first(attempts())

    def _first(self, attempts: Iterator[Witness | Reason]) -> _Example | Reason:
        reason = Reason.INFEASIBLE
        for found in attempts:
            if isinstance(found, Witness):
                sends = [attrs.evolve(step, refused=False) for step in self._explorer.sends(found)]
                return _Example(self._explorer.inputs(found), sends)
            reason = reason if found is Reason.INFEASIBLE else found
        return reason


class _DataWalks:
    """The solver does not follow a flow that holds data, so its walks are run."""

    noun = "walks"

    def __init__(self, flow: Flow, artifacts: Mapping[str, Artifact], key: Key, policy: Policy) -> None:
        self._flow, self._artifacts = flow, artifacts
        claims = [part for claim in policy.claims for part in (claim.when or e.TRUE, claim.expected)]
        scout = Scout.of(flow, artifacts)
        self._places = Exhaustion(scout, [_at(flow, flow.start, each) for each in claims])
        self._flow_graph, self._counters = scout.flow_graph, Counters(scout.flow_graph, artifacts)

    def ending(self, conditions: Conditions) -> _Example | Reason:
        flow = self._flow
        wanted = {at: e.all_of(_at(flow, at, it) for it in conditions) for at in flow.outgoing if flow.may_stop(at)}

        def meets(node: Node) -> bool:
            return node.state in wanted and Point(self._artifacts, node.names).satisfies(wanted[node.state])

        if (node := self._places.first(meets)) is not None:
            return _Example(node.inputs, node.sends())
        never = (e.Not(self._flow_graph.terms.holding([each])) for each in wanted.values())
        return (
            Reason.INFEASIBLE if self._places.is_whole or all(map(self._counters.always_holds, never)) else Reason.BOUND
        )

    def failing(self, conditions: Conditions) -> _Example | Reason:
        self._places.first(lambda _: False)
        if self._places.is_whole:
            return Reason.UNDECIDED if self._places.has_fault else Reason.INFEASIBLE
        loops = any(each.event is None and self._flow_graph.repeats(each) for each in self._flow.transitions)
        is_safe = not loops and all(
            not it.opening and self._counters.rules_out(it.query) for it in hazards(self._flow_graph)
        )
        return Reason.INFEASIBLE if is_safe else Reason.BOUND


def _at(flow: Flow, terminal: str, claim: e.Expression) -> e.Expression:
    """Part of a claim, over the names that the flow itself has when it ends there."""
    inputs = {parameter.name for parameter in flow.parameters}
    outputs = {output.name: e.Name(output.name) for output in flow.outputs}
    bindings: dict[str, e.Expression] = {} if "terminal" in inputs else {"terminal": e.Literal(terminal)}
    if flow.named_outputs:
        bindings[RESULT] = e.RecordOf(outputs)
    elif not outputs:
        bindings[RESULT] = e.NOTHING
    return _picked(substitute(claim, bindings), bindings.get(RESULT))


def _picked(node: e.Expression, result: e.Expression | None) -> e.Expression:
    """Reading `result.a` as `a` lets walks merge that differ only in other outputs."""
    if isinstance(node, e.Member) and node.target is result and isinstance(result, e.RecordOf):
        return result.fields[node.name]
    return e.map_children(node, lambda part: _picked(part, result))
