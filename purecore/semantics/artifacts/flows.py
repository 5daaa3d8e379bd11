"""Checks a flow's variables, guards and effects."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import attrs

from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes import logic
from purecore.grammar.nodes.expressions import Binding
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic import flows as f
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.expressions import Expression, Literal
from purecore.model.logic.substitution import names_read
from purecore.model.source.spans import Span
from purecore.model.types.base import Shape
from purecore.model.types.printing import fields_text
from purecore.model.types.validation import validate
from purecore.semantics.artifacts import states
from purecore.semantics.artifacts.blocks import check_distinct_outputs, check_rules
from purecore.semantics.artifacts.events import Event, answer_names, check_call_event, refusal_codes
from purecore.semantics.expressions.calls import artifact_call, new_local
from purecore.semantics.expressions.checker import Checker
from purecore.semantics.expressions.context import Context, Local, Reach, Typed, locals_of
from purecore.semantics.expressions.guards import after_putting, reads, shown_by
from purecore.semantics.expressions.signatures import Signature, find_signature, read_parameters
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Work
from purecore.semantics.incremental.symbols import Sort
from purecore.semantics.types.arguments import ONLY_VARIABLES_HAVE_KEYS
from purecore.semantics.types.reading import check_entity, read_type


def check_flow(node: logic.Flow, signature: Signature, checker: Checker, context: Context) -> Artifact:
    work = checker.work
    check_distinct_outputs(signature, checker, context)
    settable = locals_of(signature.outputs, Sort.OUTPUT)
    variables = []
    for line in node.body:
        if isinstance(line, logic.Variable):
            variables.append(variable := _variable(line, checker, context))
            declared = new_local(checker, line.name, variable.type, context.with_names(settable))
            context, settable = context.with_names(declared), settable | declared
    context = context.with_names(settable)

    graph = states.check_states(node, work)
    is_service = any(isinstance(line.event, logic.CallEvent) for line in graph.transitions)
    events: dict[str, tuple[t.Field, ...]] = {}
    written = []
    for line, known in zip(graph.transitions, states.known_not_null(graph), strict=True):
        event = Event((), context._replace(sees_fixtures=is_service))
        if isinstance(line.event, logic.CallEvent):
            event = check_call_event(line.event, checker, event.context)
        elif line.event:
            parameters = _event_parameters(line.event, events, checker, context)
            event = Event(parameters, event.context.with_names(locals_of(parameters)))
        written.append(_transition(line, event, known, settable, checker))
    seen: dict[str, Span] = {}
    always = check_rules((line for line in node.body if isinstance(line, logic.Always)), checker, context, seen)
    sent = (each for fields in (signature.parameters, signature.outputs, *events.values()) for each in fields)
    for field in (each for each in sent if any(getattr(part, "key", None) for part in t.walk(each.type))):
        work.error(DeclarationCode.BAD_TYPE_ARGUMENT, ONLY_VARIABLES_HAVE_KEYS, field.span or signature.span)
    stateless = [each for each in written if each.everywhere]
    copies = (attrs.evolve(each, source=state, target=state) for state in graph.waiting for each in stateless)
    return f.Flow(
        **signature.shared_fields(),
        start=graph.start,
        terminals=graph.terminals,
        transitions=(*(each for each in written if not each.everywhere), *copies),
        variables=tuple(variables),
        always=always,
    )


def _transition(
    line: logic.Transition, event: Event, known: states.Known, settable: Mapping[str, Local], checker: Checker
) -> f.Transition:
    written_guard = states.guard_of(line)
    guard = written_guard and checker.condition(written_guard, event.context.knowing(known.before_guard))
    if event.fixed:
        guard = e.all_of([*event.fixed, *filter(None, [guard])])
    context = event.context.knowing(known.after_guard)
    if line.event:
        answer = answer_names(t.ANY if line.refusal else event.reply)
        context = context._replace(names={**answer, **context.names})
    effects = _effects(line.effects, settable, checker, context)
    for kept in (each for each in effects if line.event and not isinstance(each, f.ExpectEffect)):
        read = frozenset().union(*map(names_read, f.values_of(kept).values())).difference(event.context.names)
        for name in sorted(read & {f.STATUS, f.HEADERS}):
            message = f"Only an `expect` can read `{name}`. Other effects can keep a part of `reply`."
            checker.work.error(DeclarationCode.BAD_TRANSITION, message, kept.span or line.span)
    for effect in line.effects if line.event is None else ():
        if isinstance(effect, logic.Expect):
            message = "An automatic transition has no reply to expect anything of."
            checker.work.error(DeclarationCode.BAD_TRANSITION, message, effect.span, "Write `always name: CONDITION`.")
    return f.Transition(
        line.source.text if line.source else f.UNNAMED,
        states.label_of(line).text,
        line.target.text if line.target else f.UNNAMED,
        states.event_of(line),
        event.parameters,
        guard,
        effects,
        line.source is None,
        event.call,
        line.refusal and refusal_codes(line.refusal, checker.work),
        span=states.heading_of(line),
    )


def _variable(line: logic.Variable, checker: Checker, context: Context) -> f.Variable:
    setbacks = checker.work.setbacks
    type = read_type(line.type, checker.work)
    initial = checker.check(line.initial, type, context)
    if checker.work.setbacks == setbacks and isinstance(initial, Literal):
        checker.work.depend_on_bounds(type)
        for violation in validate(type, initial.value)[:1]:
            message = f"`{line.name.text}` must be {violation.expected}."
            checker.work.error(DeclarationCode.TYPE_MISMATCH, message, line.initial.span)
    return f.Variable(line.name.text, type, initial, span=line.name.span)


def _event_parameters(
    event: logic.Event, events: dict[str, tuple[t.Field, ...]], checker: Checker, context: Context
) -> tuple[t.Field, ...]:
    """An event is one method of the target, so it has the same parameters wherever it stands."""
    work = checker.work
    for parameter in event.parameters:
        if misplaced := parameter.location or next(iter(parameter.origin), None):
            message = "An event's parameter takes neither `in` nor `from`."
            work.error(DeclarationCode.BAD_TRANSITION, message, misplaced.span)
        if (taken := context.names.get(parameter.name.text)) and taken.definition:
            message = f"The name `{parameter.name.text}` is already in use here."
            work.clash(DeclarationCode.REPEATED_NAME, message, parameter.name.span, taken.definition)
    setbacks, known = work.setbacks, len(work.references)
    fields = tuple(t.Field(p.name, p.type, p.optional, span=p.span) for p in read_parameters(event.parameters, work))
    if (first := events.setdefault(event.name.text, fields)) == fields:
        # They are the same parameters, so an editor renames them together.
        originals = {again.span: original.span for again, original in zip(fields, first, strict=True)}
        work.references[known:] = (
            each._replace(definition=originals.get(each.definition) or each.definition)
            for each in work.references[known:]
        )
        return first
    if work.setbacks == setbacks:
        wanted = f"{event.name.text}({fields_text(first)})"
        message = f"An event has the same parameters everywhere, and this one was first written as `{wanted}`."
        work.error(DeclarationCode.BAD_TRANSITION, message, event.span)
    return fields


def _effects(
    lines: Iterable[logic.Effect], settable: Mapping[str, Local], checker: Checker, context: Context
) -> tuple[f.Effect, ...]:
    work = checker.work
    context = context._replace(reach=Reach.BLOCKS_AND_FLOWS)
    effects: list[f.Effect] = []
    for line in lines:
        if isinstance(line, logic.Save):
            fields = _saved_fields(line.record, checker, context)
            effects.append(f.SaveEffect(line.record.entity.text, fields, span=line.span))
        elif isinstance(line, logic.Expect):
            effects.append(f.ExpectEffect(checker.condition(line.condition, context), span=line.span))
            context = context.knowing(shown_by(line.condition).if_true)
        elif isinstance(line, logic.CallEffect):
            if (called := find_signature(line.call.function, work)) is None:
                continue
            if called.has_events:
                message = f"`{called.name}` waits for events, which a caller cannot send."
                work.error(DeclarationCode.CALL_NOT_ALLOWED, message, line.call.function.span)
            effects.append(f.CallEffect(artifact_call(checker, line.call, called, context), span=line.span))
        elif (target := settable.get(name := line.name.text)) is None:
            message = f"Only an output or a `var` can be set, and `{name}` is neither."
            work.unknown(DeclarationCode.UNKNOWN_NAME, message, line.name, settable)
        elif line.part is not None:
            effects.append(f.SetEffect(name, _with_part(line.part, line.value, checker, context), span=line.span))
            context = context._replace(not_null=after_putting(context.not_null, name, line.part))
        else:
            work.refer(line.name.span, target.definition, target.sort, target.type)
            effects.append(f.SetEffect(name, checker.check(line.value, target.type, context), span=line.span))
            context = context._replace(not_null=frozenset(p for p in context.not_null if not reads(p, name)))
    return tuple(effects)


def _with_part(part: nodes.Expression, value: nodes.Expression, checker: Checker, context: Context) -> Expression:
    """The whole variable, with one part of it replaced."""
    setbacks, place = checker.work.setbacks, checker.infer(part, context).expression
    if checker.work.setbacks > setbacks or not isinstance(place, e.Index | e.Member):
        return e.NOTHING
    holder = t.without_null(place.target.type)
    if Shape.STRING in t.shapes(holder):
        checker.work.error(DeclarationCode.TYPE_MISMATCH, "A string can be set only as a whole.", part.span)
    checker.work.depend_on_bounds(holder)
    changed = checker.check(value, place.type if Shape.RECORD in t.shapes(holder) else t.item_type(holder), context)
    while isinstance(place, e.Index | e.Member):
        key = place.index if isinstance(place, e.Index) else e.Literal(place.name)
        changed, place = (
            e.Call("put", (place.target, key, changed), span=part.span, type=place.target.type),
            place.target,
        )
    return changed


def _saved_fields(record: logic.Record, checker: Checker, context: Context) -> dict[str, Expression]:
    fields = {}
    for binding, field in entity_fields(record, checker.work):
        expression, type = checker.infer(binding.value, context, field.type)
        # Whether a null really gets here is for the solver to say.
        checker.assign(Typed(expression, t.without_null(type)), t.read_type(field), binding.value.span)
        fields[field.name] = expression
    return fields


def entity_fields(record: logic.Record, work: Work) -> list[tuple[Binding, t.Field]]:
    """Each value that a `save` or `saves` gives, with the entity's field that it is for."""
    if (node := work.find(Sort.ENTITY, record.entity)) is None:
        return []
    entity = work.need(check_entity, node)
    seen: dict[str, Span] = {}
    found = []
    for binding in record.fields:
        name = binding.name
        if (field := entity.field(name.text)) is None:
            message = f"The entity `{record.entity.text}` has no field `{name.text}`."
            work.unknown(DeclarationCode.UNKNOWN_FIELD, message, name, (each.name for each in entity.fields))
        elif work.is_first(name, seen, "a field"):
            work.refer(name.span, field.span, Sort.FIELD, field.type)
            found.append((binding, field))
    return found
