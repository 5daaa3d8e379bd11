"""Proofs as text and as JSON. Secret values are masked in both."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import click
import orjson

from purecore.analysis.proofs import Proof, Verdict
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.printing import expression_text
from purecore.model.plan.claims import Claim
from purecore.model.plan.program import Program
from purecore.model.source.spans import Span
from purecore.model.types.masking import masked_fields
from purecore.model.types.printing import name_text
from purecore.model.values import Value, value_text
from purecore.model.values.json_values import Json, encode_value
from purecore.reporting.text import printable

_COLOURS = {Verdict.PROVED: "green", Verdict.REFUTED: "red", Verdict.UNDECIDED: "yellow", Verdict.VACUOUS: "yellow"}


def proof_text(proof: Proof, program: Program) -> str:
    policy = proof.policy
    verdict = click.style(f"{proof.verdict:9}", fg=_COLOURS[proof.verdict], bold=True)
    heading = printable(f"{policy.name} on {policy.artifact}{policy.title and f': {policy.title}'}")
    details = (printable(f"  {label:8} {text}") for label, text in _details(proof, program))
    return "\n".join((f"{verdict}  {heading}", *details))


def _details(proof: Proof, program: Program) -> Iterator[tuple[str, str]]:
    artifact = program.artifacts[proof.policy.artifact]
    if proof.reason:
        yield "because", proof.reason
    if proof.claim is not None:
        yield "claim", f"{_claim_text(proof.claim)}  ({_place(proof.claim.span or proof.policy.span)})"
    if proof.inputs:
        yield "given", _assignments(masked_fields(artifact.parameters, proof.inputs))
    if isinstance(artifact, Flow) and proof.steps:
        yield "steps", ", ".join(_step_text(step, artifact) for step in proof.steps)
    if (outcome := proof.outcome) is not None:
        ending = {"terminal": outcome.state} if outcome.state else {}
        failed: dict[str, Value] = {"failed_rules": list(outcome.failed_rules)} if outcome.failed_rules else {}
        if given := {**masked_fields(artifact.outputs, outcome.outputs), **failed, **ending}:
            yield "gives", _assignments(given)
    for claim in proof.idle:
        yield "note", f"This says nothing, since its `when` never holds: {_claim_text(claim)}"


def _claim_text(claim: Claim) -> str:
    condition = "" if claim.when is None else f"when {expression_text(claim.when)} "
    return f"{condition}expect {expression_text(claim.expected)}"


def _place(span: Span) -> str:
    return f"{span.source.path}:{span.source.position(span.start).line}"


def _assignments(values: Mapping[str, Value]) -> str:
    return ", ".join(f"{name_text(name)} = {value_text(value)}" for name, value in values.items())


def _arguments(step: WalkStep, flow: Flow) -> dict[str, Value]:
    return masked_fields(flow.events.get(step.event or "", ()), step.arguments)


def _step_text(step: WalkStep, flow: Flow) -> str:
    return f"{step.label}({_assignments(_arguments(step, flow))})" if step.arguments else step.label


def proofs_summary(proofs: Sequence[Proof]) -> str:
    counts = Counter(proof.verdict for proof in proofs)
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Verdict if counts[verdict]) + "."


def proofs_json(proofs: Iterable[tuple[Proof, Program]]) -> bytes:
    return orjson.dumps([_proof_value(proof, program) for proof, program in proofs], option=orjson.OPT_INDENT_2)


def _proof_value(proof: Proof, program: Program) -> Json:
    policy, artifact = proof.policy, program.artifacts[proof.policy.artifact]
    inputs = None if proof.inputs is None else masked_fields(artifact.parameters, proof.inputs)
    members: dict[str, Json] = {
        "policy": policy.name,
        "artifact": policy.artifact,
        "path": printable(policy.span.source.path),
        "verdict": proof.verdict.value,
        "inputs": encode_value(inputs),
    }
    if proof.reason:
        members["reason"] = proof.reason
    if isinstance(artifact, Flow) and proof.steps:
        members["steps"] = [_step_value(step, artifact) for step in proof.steps]
    return members


def _step_value(step: WalkStep, flow: Flow) -> Json:
    arguments = {"arguments": encode_value(_arguments(step, flow))} if step.arguments else {}
    return {"from": step.source, "label": step.label, "to": step.target, **arguments}
