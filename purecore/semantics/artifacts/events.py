"""Checks what a transition waits for: the call of an action, the answer to it, and its refusal."""

from __future__ import annotations

from typing import NamedTuple

from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes import logic
from purecore.grammar.nodes.lines import Word
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.flows import HEADERS, REPLY, STATUS, ActionCall
from purecore.model.source.spans import Span
from purecore.semantics.expressions.checker import Checker
from purecore.semantics.expressions.context import Context, Local, locals_of
from purecore.semantics.expressions.guards import place_of
from purecore.semantics.expressions.signatures import find_signature
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Work


class Event(NamedTuple):
    """The `context` has the values that the transition names. `fixed` are the tests that it adds to its guard."""

    parameters: tuple[t.Field, ...]
    context: Context
    reply: t.Type = t.ANY
    call: ActionCall | None = None
    fixed: tuple[e.Expression, ...] = ()


def answer_names(reply: t.Type) -> dict[str, Local]:
    return {REPLY: Local(reply), STATUS: Local(t.INT), HEADERS: Local(t.MapType(t.STRING))}


def check_call_event(node: logic.CallEvent, checker: Checker, context: Context) -> Event:
    work = checker.work
    roots = {each.path[0].text: Local(t.ANY) for each in node.values}
    if (action := find_signature(node.name, work)) is None:
        return Event((), context.with_names(roots))
    if action.keyword != "action":
        message = f"`on call` sends an action, and `{action.name}` is a {action.keyword}."
        work.error(DeclarationCode.CALL_NOT_ALLOWED, message, node.name.span)
        return Event((), context.with_names(roots))
    # What a fixture supplies is sent without being generated.
    fields = tuple(t.Field(p.name, p.type, p.optional or p.source is not None, span=p.span) for p in action.parameters)
    for field in fields:
        if (taken := context.names.get(field.name)) and taken.definition:
            message = f"`{action.name}` has a parameter `{field.name}`, so the flow needs another name for this."
            work.clash(DeclarationCode.REPEATED_NAME, message, taken.definition, node.name.span, "called here")
    known = locals_of(fields)
    inner = context.with_names({name: known.get(name, local) for name, local in roots.items()})
    seen: dict[str, Span] = {}
    fixed, tests = {}, []
    for path, value, span in node.values:
        if path[0].text not in known:
            work.unknown(
                DeclarationCode.BAD_ARGUMENTS, f"`{action.name}` has no parameter `{path[0].text}`.", path[0], known
            )
        elif work.is_first(name := Word(".".join(each.text for each in path), span), seen, "a value"):
            inner, place = _present(path, inner)
            found = checker.infer(place, inner)
            if value is not None:
                fixed[name.text] = checker.check(value, found.type, context)
                tests.append(e.Binary("==", found.expression, fixed[name.text], span=span, type=t.BOOL))
    call = ActionCall(action.name, node.user.text if node.user else None, tuple(seen), fixed)
    return Event(fields, inner, action.result_type, call, tuple(tests))


def _present(path: tuple[Word, ...], context: Context) -> tuple[Context, nodes.Expression]:
    """A value that is named is always sent, and so is each record on the way to it."""
    place: nodes.Expression = nodes.Name(path[0], path[0].span)
    places = [place]
    for word in path[1:]:
        places.append(place := nodes.Member(place, word, path[0].span.through(word.span)))
    return context.knowing(frozenset(map(place_of, places))), place


def refusal_codes(node: logic.Refusal, work: Work) -> tuple[int | str, ...]:
    codes: list[int | str] = []
    for code in node.codes:
        if isinstance(code, Word):
            codes.append(code.text)
        elif type(code.value) is int and 400 <= code.value < 500:
            codes.append(code.value)
        else:
            work.error(DeclarationCode.BAD_TRANSITION, "A refusal has a status from 400 to 499, or a code.", code.span)
    return tuple(codes)
