"""Checks written cases and `skip` lines. Whether a case agrees with the logic is found when it is lowered."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from purecore.grammar.nodes import checks as nodes
from purecore.grammar.nodes import logic
from purecore.grammar.nodes.declarations import NoAuth
from purecore.grammar.nodes.expressions import Binding
from purecore.grammar.nodes.lines import Word
from purecore.model import types as t
from purecore.model.logic.flows import Flow
from purecore.model.logic.outcomes import REFUSED, STATUS, Rejection, Save
from purecore.model.plan.claims import Skip, WrittenCase, WrittenStep
from purecore.model.source.spans import Span
from purecore.model.types.validation import typed, validate
from purecore.model.values import Value
from purecore.semantics.artifacts.checking import check_artifact
from purecore.semantics.artifacts.claims import lines_of, outcome_context, titles_of
from purecore.semantics.artifacts.flows import entity_fields
from purecore.semantics.artifacts.states import name_definitions
from purecore.semantics.expressions.checker import Checker
from purecore.semantics.expressions.context import Context, Local, locals_of
from purecore.semantics.expressions.signatures import Signature, find_signature
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Work
from purecore.semantics.incremental.symbols import Sort


def check_skip(node: nodes.Skip, work: Work) -> Skip:
    work.find(Sort.ARTIFACT, node.artifact)
    return Skip(node.id.text, node.artifact.text, node.reason.text, node.id.span)


def check_case(node: nodes.Case, work: Work) -> WrittenCase | None:
    name, description = titles_of(node.body, work)
    if (signature := find_signature(node.artifact, work)) is None:
        return None
    declaration = work.peek(Sort.ARTIFACT, signature.name)
    artifact = work.need(check_artifact, declaration).artifact
    bindings = (binding for line in lines_of(node.body, nodes.Given) for binding in line.bindings)
    given = _values(bindings, signature.parameters, signature.name, work)

    steps = None
    if step_lines := lines_of(node.body, nodes.Steps):
        if isinstance(artifact, Flow):
            steps = _steps(step_lines, artifact, declaration, work)
        else:
            message = f"`{signature.name}` is not a flow, so its cases have no `steps`."
            work.error(DeclarationCode.LINE_DOES_NOT_APPLY, message, step_lines[0].span)

    checker = Checker(work, unguarded=True)
    context = outcome_context(signature, work)
    context = context._replace(names={STATUS: Local(t.INT), **context.names})
    conditions = tuple(checker.condition(line.claim, context) for line in lines_of(node.body, nodes.Expectation))

    rejects = work.only(lines_of(node.body, nodes.Rejects), "rejects")
    events = list(artifact.events) if isinstance(artifact, Flow) else []
    saves, calls = lines_of(node.body, nodes.Saves), lines_of(node.body, nodes.Calls)
    called = [word for line in calls for word in line.artifacts]
    for word in called:
        work.find(Sort.ARTIFACT, word)
    records = (record for line in saves for record in line.records)
    return WrittenCase(
        id=node.id.text,
        artifact=signature.name,
        name=name,
        description=description,
        given=given,
        steps=steps,
        conditions=conditions,
        rejected=rejects and _rejection(rejects, signature, events, work),
        saves=tuple(_save(record, given, signature, work) for record in records) if saves else None,
        calls=tuple(dict.fromkeys(word.text for word in called)) if calls else None,
        anonymous=work.only(lines_of(node.body, NoAuth), "auth none") is not None,
        span=node.id.span,
    )


def _values(bindings: Iterable[Binding], fields: Sequence[t.Field], owner: str, work: Work) -> dict[str, Value]:
    checker = Checker(work, may_be_invalid=True)
    declared = {field.name: field for field in fields}
    seen: dict[str, Span] = {}
    values = {}
    for name, value, _ in bindings:
        if (field := declared.get(name.text)) is None:
            work.unknown(DeclarationCode.BAD_ARGUMENTS, f"`{owner}` has no parameter `{name.text}`.", name, declared)
        elif work.is_first(name, seen, "a value"):
            work.refer(name.span, field.span, Sort.PARAMETER, field.type)
            work.depend_on_bounds(field.type)
            values[name.text] = typed(field.type, checker.constant(value, field.type, {}, Context({})))
    return values


def _steps(lines: Iterable[nodes.Steps], flow: Flow, declaration: logic.Flow, work: Work) -> tuple[WrittenStep, ...]:
    known = {**flow.events, **{each.label: each.parameters for each in flow.transitions}}
    definitions = name_definitions(declaration)
    steps = []
    for name, arguments, span in (step for line in lines for step in line.steps):
        if name.text not in known:
            message = f"`{flow.name}` has no transition or event `{name.text}`."
            work.unknown(DeclarationCode.UNKNOWN_NAME, message, name, known)
            continue
        sort = Sort.EVENT if name.text in flow.events else Sort.LABEL
        work.refer(name.span, definitions.get((sort, name.text)), sort)
        steps.append(WrittenStep(name.text, _values(arguments, known[name.text], name.text, work), span=span))
    return tuple(steps)


def _rejection(line: nodes.Rejects, signature: Signature, events: list[str], work: Work) -> Rejection:
    """The code may be the target's own, such as `already_taken`, so only the place is checked."""
    path = line.path
    parameters = {each.name: each for each in signature.parameters}
    known = events if line.code.text == REFUSED else list(parameters)
    start = max((name for name in known if re.match(re.escape(name) + r"($|[.\[])", path.text)), key=len, default=None)
    if start is None:
        word = Word(re.split(r"[.\[]", path.text)[0], path.span)
        message = f"`{signature.name}` has no {'event' if line.code.text == REFUSED else 'parameter'} `{word.text}`."
        work.unknown(DeclarationCode.UNKNOWN_NAME, message, word, known)
    elif start in parameters and path.span.text == path.text:
        work.refer(path.span.part(0, len(start)), parameters[start].span, Sort.PARAMETER, parameters[start].type)
    return Rejection(path.text, line.code.text)


def _save(record: logic.Record, given: dict[str, Value], signature: Signature, work: Work) -> Save:
    checker = Checker(work)
    context = Context(locals_of(each for each in signature.parameters if each.name in given))
    fields = {}
    for binding, field in entity_fields(record, work):
        setbacks = work.setbacks
        work.depend_on_bounds(field.type)
        fields[field.name] = typed(field.type, checker.constant(binding.value, field.type, given, context))
        for violation in validate(t.read_type(field), fields[field.name])[: work.setbacks == setbacks]:
            message = f"`{field.name}` of `{record.entity.text}` must be {violation.expected}."
            work.error(DeclarationCode.TYPE_MISMATCH, message, binding.value.span)
    return Save(record.entity.text, fields)
