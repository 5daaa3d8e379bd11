"""A case on its way to and from an editor: shown with its secrets masked, and read back from what was typed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import attrs

from purecore.analysis.proofs import Proof
from purecore.grammar.formatting.expression_printer import bindings_text, expression_text
from purecore.grammar.formatting.quoting import NOWHERE, name_text, value_expression, word
from purecore.grammar.nodes import checks as nodes
from purecore.grammar.nodes import expressions as syntax
from purecore.grammar.nodes.declarations import NoAuth
from purecore.grammar.nodes.lines import Word
from purecore.grammar.parsing.parser import parse_expression
from purecore.lowering.written.expectations import read_expectation
from purecore.model.logic import printing as wording
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.logic.contracts import typed_inputs, validate_inputs, value_at
from purecore.model.logic.expressions import Expression
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Expectation, Rejection, Save
from purecore.model.plan.cases import Case, CaseKind, Origin
from purecore.model.source.spans import LINE_BREAK, Source
from purecore.model.types.composite import Field, RecordType
from purecore.model.types.masking import MASK, masked_fields
from purecore.model.types.validation import typed
from purecore.model.values import Path, Value, path_text, same
from purecore.workspace.editing.case_blocks import case_block
from purecore.workspace.editing.pinning import less_supplied
from purecore.workspace.subjects import Subject

Values = Mapping[str, Value]


class Unreadable(ValueError):
    """What was typed is not what was asked for."""


class CaseDraft(NamedTuple):
    """`conditions` stands for the case's own, as source text. Of each step, only the label and arguments count."""

    case: Case
    conditions: tuple[str, ...] = ()


def new_case(id: str, inputs: Values, expect: Expectation | None = None, steps: Iterable[WalkStep] = ()) -> Case:
    return Case(id, "", "", CaseKind.VALID, Origin.WRITTEN, inputs, expect or Expectation(), steps=tuple(steps))


def shown(case: Case, subject: Subject) -> CaseDraft:
    masked = _each_record(case, subject, lambda _, fields, values: masked_fields(fields, values))
    return CaseDraft(masked, tuple(map(_condition_text, case.expect.conditions)))


def counterexample_of(proof: Proof, subject: Subject) -> Case:
    """A proof's inputs as a case to show, whose expectation is what the logic gives for them."""
    gives = proof.outcome.expectation() if proof.outcome else None
    return shown(new_case("", proof.inputs or {}, gives, proof.steps), subject).case


def as_written(id: str, subject: Subject) -> Case | None:
    """A written case without what the compiler fills in, so that saving it again adds nothing. Else a generated one."""
    if (written := subject.written.get(id)) is None:
        return subject.cases.get(id)
    steps = (WalkStep("", step.label, "", None, step.arguments) for step in written.steps or ())
    case = new_case(id, written.given, read_expectation(written, subject.artifact), steps)
    return attrs.evolve(case, name=written.name, description=written.description, anonymous=written.anonymous)


def with_secrets(draft: CaseDraft, subject: Subject, original: str | None) -> CaseDraft:
    """A secret that is still masked takes the value that it has in the case that the draft began as."""
    kept: dict[object, Values] = {}
    if original is not None and (case := as_written(original, subject)) is not None:
        # The API shows a written case with what the compiler fills in, secrets included.
        for source in (subject.cases.get(original, case), case):
            _each_record(source, subject, lambda place, _, values: kept.setdefault(place, values))

    def restored(place: object, fields: tuple[Field, ...], values: Values) -> Values:
        secrets = masked_fields(fields, {name: _blanked(value) for name, value in values.items()})
        record = typed(RecordType(fields), _unmasked(dict(values), secrets, dict(kept.get(place, {}))))
        assert isinstance(record, dict)
        return record

    return draft._replace(case=_each_record(draft.case, subject, restored))


def block_of(draft: CaseDraft, subject: Subject, original: str | None) -> nodes.Case:
    case, suite = with_secrets(draft, subject, original).case, subject.suite
    if not suite.is_broken:
        (lean,) = less_supplied([case], suite.compiled, suite.program, subject.artifact)
        stated = subject.written[original].given if original is not None and original in subject.written else {}
        case = attrs.evolve(case, inputs={n: v for n, v in case.inputs.items() if n in lean.inputs or n in stated})
    block = case_block(case, subject.artifact, [read_expression(text) for text in draft.conditions])
    body = [line for line in block.body if case.name or not isinstance(line, nodes.Title)]
    if case.anonymous and not any(isinstance(line, NoAuth) for line in body):
        body.append(NoAuth(NOWHERE))
    return block._replace(body=tuple(body))


def expected_of(case: Case, subject: Subject) -> Expectation:
    """What the contract and the declared logic say of a case's inputs and events, less whatever is secret."""
    artifact, artifacts = subject.artifact, subject.suite.program.artifacts
    if subject.suite.compiled.checked.has_errors:
        raise Unreadable(f"`{subject.suite.name}` has errors that must be mended first.")
    required = {each.name for each in artifact.parameters if not each.optional}
    generated = {name: value for name, value in subject.typical_inputs().items() if name in required}
    inputs = typed_inputs(artifact, {**generated, **case.inputs})
    if violations := validate_inputs(artifact, inputs, artifacts):
        return Expectation(rejected=Rejection(violations[0].parameter, violations[0].code))
    if isinstance(artifact, Action):
        return Expectation()
    events = _events(artifact)
    sends = [attrs.evolve(step, event=events[step.label]) for step in case.steps or () if step.label in events]
    try:
        expect = Interpreter(artifacts).run(artifact, inputs, sends).expectation()
    except EvaluationError as fault:
        raise Unreadable(f"`{artifact.name}` has no result for this case: {fault}.") from None
    public = _each_record(new_case("", {}, expect), subject, lambda _, fields, values: less_secrets(fields, values))
    return public.expect if public.expect.saves == expect.saves else attrs.evolve(public.expect, saves=None)


def less_secrets(fields: Iterable[Field], values: Values) -> Values:
    masked = masked_fields(fields, values)
    return {name: value for name, value in values.items() if same(value, masked[name])}


def _events(artifact: Artifact) -> dict[str, str]:
    """The event that a step sends, by either of the names that the step may have."""
    transitions = artifact.transitions if isinstance(artifact, Flow) else ()
    return {name: each.event for each in transitions if each.event for name in (each.label, each.event)}


def _each_record(case: Case, subject: Subject, change: Callable[[object, tuple[Field, ...], Values], Values]) -> Case:
    """Change each typed group of values: inputs, outputs, a step's arguments, a save's fields."""
    artifact, entities, expect = subject.artifact, subject.suite.program.entities, case.expect
    events = _events(artifact)
    parameters = artifact.events if isinstance(artifact, Flow) else {}
    steps = (
        attrs.evolve(
            step, arguments=change((n, step.label), parameters.get(events.get(step.label, ""), ()), step.arguments)
        )
        for n, step in enumerate(case.steps or ())
    )
    saves = (
        Save(save.entity, change(n, entities.get(save.entity, RecordType(())).fields, save.fields))
        for n, save in enumerate(expect.saves or ())
    )
    expect = attrs.evolve(
        expect,
        outputs=expect.outputs and change("outputs", artifact.outputs, expect.outputs),
        saves=expect.saves and tuple(saves),
    )
    inputs = change("inputs", artifact.parameters, case.inputs)
    return attrs.evolve(case, inputs=inputs, expect=expect, steps=case.steps and tuple(steps))


def _blanked(value: Value) -> Value:
    """With no text that looks like a mask, so that whatever is one after masking is a secret."""
    if isinstance(value, dict):
        return {key: _blanked(member) for key, member in value.items()}
    return list(map(_blanked, value)) if isinstance(value, list) else "" if value == MASK else value


def _unmasked(new: Value, secrets: Value, old: Value, path: Path = ()) -> Value:
    if new == secrets == MASK:
        if old is None:
            raise Unreadable(f"`{path_text(path)}` is secret, and `{MASK}` hides no value here. Give it one.")
        return old
    if isinstance(new, dict) and isinstance(secrets, dict):
        return {key: _unmasked(new[key], secrets[key], value_at(old, (key,)), (*path, key)) for key in new}
    if isinstance(new, list) and isinstance(secrets, list):
        return [_unmasked(item, secrets[n], value_at(old, (n,)), (*path, n)) for n, item in enumerate(new)]
    return new


def _condition_text(condition: Expression) -> str:
    text = condition.span.text if condition.span else ""
    return text if text and not LINE_BREAK.search(text) else wording.expression_text(condition)


def read_expression(text: str) -> syntax.Expression:
    text = text.strip()
    if not text or (node := parse_expression(Word(text, Source("", text).span(0, len(text))))) is None:
        raise Unreadable(f"`{text[:80]}` is not an expression.")
    return node


def literal_text(value: Value) -> str:
    return expression_text(value_expression(value))


def read_literal(text: str) -> Value:
    try:
        return _constant(read_expression(text))
    except Unreadable:
        raise Unreadable('Write one value, such as `12`, `"text"`, `null`, `[1, 2]` or `{a: 1}`.') from None


def calls_text(calls: Iterable[tuple[str, Values]]) -> str:
    def one(name: str, values: Values) -> str:
        bindings = [syntax.Binding(word(key), value_expression(value), NOWHERE) for key, value in values.items()]
        return name_text(name) + (f"({bindings_text(bindings)})" if bindings else "")

    return ", ".join(one(*call) for call in calls)


def read_calls(text: str) -> list[tuple[str, Values]]:
    """Names, each with any `(field = value)`, parted by commas: steps and saves are both written so."""
    refusal = Unreadable("Write names with commas between them, each with any values as in `name(field = 1)`.")
    try:
        listed = read_expression(f"[{text}]")
    except Unreadable:
        raise refusal from None
    calls: list[tuple[str, Values]] = []
    for item in listed.items if isinstance(listed, syntax.ListDisplay) else (listed,):
        if isinstance(item, syntax.Name):
            calls.append((item.name.text, {}))
        elif isinstance(item, syntax.Call) and not item.positional:
            calls.append((item.function.text, _record(item.named)))
        else:
            raise refusal
    return calls


def _record(bindings: Iterable[syntax.Binding]) -> dict[str, Value]:
    record: dict[str, Value] = {}
    for each in bindings:
        if each.name.text in record:
            raise Unreadable(f"`{each.name.text}` is given twice.")
        record[each.name.text] = _constant(each.value)
    return record


def _constant(node: syntax.Expression) -> Value:
    match node:
        case syntax.Literal():
            return node.value
        case syntax.ListDisplay():
            return [_constant(item) for item in node.items]
        case syntax.RecordDisplay():
            return _record(node.fields)
    raise Unreadable(f"`{node.span.text}` is not a plain value. Text goes in double quotes.")
