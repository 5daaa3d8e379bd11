"""Checks an action's `reply`, `example`, `take`, `needs`, `adds` and `hold` lines."""

from __future__ import annotations

import re
from collections.abc import Iterable

import attrs

from purecore.grammar.nodes import declarations as nodes
from purecore.grammar.nodes.lines import Word
from purecore.model import types as t
from purecore.model.http.operations import LOCATION, Addition, Link, Operation, Response, field_in, items_of
from purecore.model.logic.artifacts import Action
from purecore.model.source.spans import Span
from purecore.model.types.base import ViolationCode
from purecore.model.types.validation import typed, validate
from purecore.model.values import Value
from purecore.semantics.artifacts.services import checked_origin
from purecore.semantics.expressions.checker import Checker
from purecore.semantics.expressions.context import Context
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Work
from purecore.semantics.incremental.symbols import Sort
from purecore.semantics.types.reading import read_fields, read_type

MEDIA_RANGE = re.compile(r"[\w!#$&^.+*-]+/[\w!#$&^.+*-]+", re.ASCII)
REPLY_STATUS = re.compile(r"[1-5](?:[0-9][0-9]|XX)|default")


def as_operation(action: Action, node: nodes.Action, checker: Checker) -> Action:
    """An action with none of these lines stays as it is."""

    if not any(isinstance(line, nodes.OperationLine) for line in node.body):
        return action
    work = checker.work
    example, hold = work.only(node.lines(nodes.Example), "example"), work.only(node.lines(nodes.Hold), "hold")
    return Operation(
        **attrs.asdict(action, recurse=False),
        replies=tuple(_reply(line, work) for line in node.lines(nodes.Reply)),
        example=None if example is None else _example(example, action, work),
        links=tuple(filter(None, (_link(line, action, checker) for line in node.lines(nodes.Take)))),
        needs=tuple(line.name.text for line in node.lines(nodes.Needs) if work.find(Sort.FIXTURE, line.name)),
        additions=tuple(_addition(line, action, work) for line in node.lines(nodes.Adds)),
        hold="" if hold is None else hold.reason.text or "It has a `hold` line.",
    )


def _reply(line: nodes.Reply, work: Work) -> Response:
    statuses = tuple(line.statuses.text.split(","))
    if not all(map(REPLY_STATUS.fullmatch, statuses)):
        message = "A reply is for statuses such as `404`, `400,422`, `4XX` or `default`."
        work.error(DeclarationCode.BAD_ROUTE, message, line.statuses.span)
    for word in line.media:
        if not MEDIA_RANGE.fullmatch(word.text):
            message = "A reply names media types, such as `application/json` or `image/*`."
            work.error(DeclarationCode.BAD_ROUTE, message, word.span)
    media, headers = tuple(word.text for word in line.media), read_fields(line.headers, work, Sort.FIELD)
    return Response(statuses, media, headers, None if line.body is None else read_type(line.body, work))


def _example(line: nodes.Example, action: Action, work: Work) -> dict[str, Value]:
    checker, declared = Checker(work, may_be_invalid=True), {each.name: each for each in action.parameters}
    seen: dict[str, Span] = {}
    values = {}
    for name, written, _ in line.bindings:
        if (parameter := declared.get(name.text)) is None:
            message = f"`{action.name}` has no parameter `{name.text}`."
            work.unknown(DeclarationCode.BAD_ARGUMENTS, message, name, declared)
        elif work.is_first(name, seen, "a value"):
            work.refer(name.span, parameter.span, Sort.PARAMETER, parameter.type)
            work.depend_on_bounds(parameter.type)
            setbacks = work.setbacks
            value = values[name.text] = typed(
                parameter.type, checker.constant(written, parameter.type, {}, Context({}))
            )
            # What is missing is generated.
            found = validate(parameter.type, value, (name.text,), lambda it: it.code is ViolationCode.MISSING)
            faults = [each for each in found if each.code is not ViolationCode.MISSING]
            if faults and work.setbacks == setbacks:
                message = f"An example must be valid, so `{faults[0].parameter}` must be {faults[0].expected}."
                work.error(DeclarationCode.TYPE_MISMATCH, message, written.span)
    return values


def _link(line: nodes.Take, action: Action, checker: Checker) -> Link | None:
    if (type := _type_at(line.path, action, checker.work)) is None:
        return None
    source = checked_origin(line.origin, t.either(items_of(type)), checker)
    return None if source is None else Link(tuple(word.text for word in line.path), source)


def _addition(line: nodes.Adds, action: Action, work: Work) -> Addition:
    path = tuple(word.text for word in line.origin)
    if path == (LOCATION,) and action.input_type.field(LOCATION) is None:
        return Addition(line.name.text)
    _type_at(line.origin, action, work)
    return Addition(line.name.text, path)


def _type_at(path: Iterable[Word], action: Action, work: Work) -> t.Type | None:
    type: t.Type = action.input_type
    for at, word in enumerate(path):
        if (field := field_in(type, word.text)) is None:
            known = [it.name for each in items_of(type) if isinstance(each, t.RecordType) for it in each.fields]
            message = f"The inputs of `{action.name}` have no `{word.text}` here."
            work.unknown(DeclarationCode.UNKNOWN_FIELD, message, word, known)
            return None
        work.refer(word.span, field.span, Sort.FIELD if at else Sort.PARAMETER, field.type)
        type = field.type
    return type
