"""Makes generated cases and counterexamples the author's own, by writing them into the source."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path

import attrs

from purecore.analysis.flows.symbolic.type_facts import is_of_one_sort
from purecore.analysis.proofs import Proof
from purecore.grammar.formatting.quoting import NOWHERE, value_expression
from purecore.grammar.nodes import checks as nodes
from purecore.grammar.nodes.expressions import Conditional
from purecore.lowering.contracts import default_inputs
from purecore.lowering.generated import unit_cases
from purecore.lowering.written import lower_case
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.expressions import free_names
from purecore.model.logic.flows import WalkStep
from purecore.model.logic.outcomes import Expectation
from purecore.model.plan.cases import Case, CaseKind, Origin
from purecore.model.plan.claims import Claim
from purecore.model.plan.coverage import Reason
from purecore.model.plan.program import Program
from purecore.model.plan.settings import Kind
from purecore.model.source.diagnostics import Diagnostic, Severity
from purecore.model.types import mentions_mark, read_type
from purecore.model.types.validation import fits
from purecore.model.values import Value, identity, same
from purecore.outputs import Changed, write_atomically
from purecore.semantics.incremental.declared import Declared
from purecore.semantics.incremental.symbols import Sort
from purecore.workspace.editing.case_blocks import case_block, with_blocks
from purecore.workspace.results import Checked, Compiled
from purecore.workspace.workspace import Workspace


class NotPinned(Exception):
    """The source was left as it was, for the reason given."""


def generated_cases(compiled: Compiled, program: Program, artifact: Artifact) -> list[Case]:
    """The cases that the artifact's unit tests generate, or that a plain `unit` line would, less those now written."""
    tests = compiled.plan.tests if compiled.plan else ()
    cases = [
        case for test in tests if (test.kind, test.name) == (Kind.UNIT, artifact.name) for case in test.cases or ()
    ]
    if all(case.origin is Origin.WRITTEN for case in cases):
        cases = list(unit_cases(artifact, program.artifacts, _seed(compiled)).cases)
    taken = {each.id for each in program.cases if each.artifact == artifact.name}
    taken |= {each.id for each in program.skips if each.artifact == artifact.name}
    return list({case.id: case for case in cases if case.id.removesuffix(".generated") not in taken}.values())


def saves_a_misfit(case: Case, program: Program) -> bool:
    """Such a case cannot be written, since a value after `saves` must fit its field."""
    saved = ((save.entity, *each) for save in case.expect.saves or () for each in save.fields.items())
    fields = ((program.entities[entity].field(name), value) for entity, name, value in saved)
    return any(field is not None and not fits(read_type(field), value) for field, value in fields)


def blocks_for(cases: Sequence[Case], compiled: Compiled, program: Program, artifact: Artifact) -> list[nodes.Case]:
    return [case_block(case, artifact) for case in less_supplied(cases, compiled, program, artifact)]


def less_supplied(cases: Sequence[Case], compiled: Compiled, program: Program, artifact: Artifact) -> Iterator[Case]:
    """A written input is sent as it stands, so one that the runtime should still supply is left unwritten."""
    defaults = default_inputs(artifact, program.artifacts, _seed(compiled))
    supplied = {
        each.name: defaults[each.name]
        for each in artifact.parameters
        if not isinstance(defaults, Reason) and not each.optional and (each.source or mentions_mark(each.type, "fresh"))
    }
    for case in cases:
        inputs = {name: v for name, v in case.inputs.items() if name not in supplied or not same(v, supplied[name])}
        yield attrs.evolve(case, inputs=inputs)


def _seed(compiled: Compiled) -> int:
    return compiled.plan.seed if compiled.plan else 0


def counterexample_id(proof: Proof) -> str:
    return f"policy.{proof.policy.name}"


def counterexample_block(proof: Proof, declared: Declared) -> nodes.Case | None:
    """The refuting inputs, with what the policy expected of them.

    It is None if the policy has a pinned case that still fails, or has these inputs. After a mend that went only part
    of the way, the next counterexample gets the next number.
    """
    policy, program = proof.policy, declared.program
    assert proof.claim is not None and proof.inputs is not None
    # The automatic transitions are the very ones that a mended flow would not take.
    events = tuple(attrs.evolve(step, label=step.event) for step in proof.steps if step.event is not None)
    written = {each.id: each for each in program.cases if each.artifact == policy.artifact}
    id, number = counterexample_id(proof), 1
    while id in written:
        warnings: list[Diagnostic] = []
        pinned = lower_case(written[id], program.artifacts, 0, warnings)
        if pinned is None or warnings or _sent(pinned.inputs, pinned.steps or ()) == _sent(proof.inputs, events):
            return None
        id = f"{counterexample_id(proof)}.{(number := number + 1)}"
    artifact = program.artifacts[policy.artifact]
    name = policy.title or f"A counterexample to {policy.name}"
    case = Case(id, name, "", CaseKind.VALID, Origin.WRITTEN, proof.inputs, Expectation(), steps=events)
    if policy.is_always:
        return case_block(case, artifact, [])
    line = next(each for each in declared.scope.nodes[Sort.POLICY][policy.name].body if each.span == proof.claim.span)
    claim = line.claim
    if _needs_its_condition(proof.claim, artifact):
        claim = Conditional(line.condition, claim, value_expression(True), NOWHERE)
    return case_block(case, artifact, [claim])


def _sent(inputs: Mapping[str, Value], steps: Sequence[WalkStep]) -> Hashable:
    return identity(dict(inputs)), *((step.event, identity(dict(step.arguments))) for step in steps if step.event)


def _needs_its_condition(claim: Claim, artifact: Artifact) -> bool:
    """A `when` about the result may be false once the logic is mended, and one about a null makes the claim legal."""
    if claim.when is None:
        return False
    inputs = {each.name: read_type(each) for each in artifact.parameters}
    shared = free_names(claim.expected)
    return any(
        name not in inputs or (name in shared and not is_of_one_sort(inputs[name])) for name in free_names(claim.when)
    )


def text_with(blocks: Sequence[nodes.Case], checked: Checked, config: Path | None) -> str:
    """The source with the blocks added, provided that it still has no error."""
    assert checked.document is not None
    text = with_blocks(checked.document.source, blocks)
    trace = Workspace()
    trace.set_overlay(checked.path, text)
    for found in trace.check(checked.path, config=config).diagnostics:
        if found.severity is Severity.ERROR:
            raise NotPinned(f"With the new cases it would have an error, at `{found.span.text}`. {found.message}")
    return text


def save(text: str, checked: Checked) -> None:
    assert checked.document is not None
    try:
        write_atomically(checked.path, text.encode(), replacing=checked.document.source.text.encode())
    except Changed:
        raise NotPinned("It changed while the cases were being made.") from None
