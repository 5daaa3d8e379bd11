"""Turns nodes built in code into formatted source. Their spans are never read."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from purecore.grammar.formatting.expression_printer import (
    bindings_text,
    cell_text,
    expression_text,
    options_text,
    type_text,
)
from purecore.grammar.formatting.formatter import format_source
from purecore.grammar.formatting.quoting import (
    Unprintable,
    bare_text,
    id_text,
    key_text,
    line_name_text,
    name_text,
    string_text,
)
from purecore.grammar.nodes import checks, declarations, lines, logic
from purecore.grammar.nodes.document import Comment, Item
from purecore.grammar.nodes.expressions import Binding
from purecore.grammar.nodes.lines import Word
from purecore.grammar.nodes.types import Field, RecordType
from purecore.model.source.spans import LINE_BREAK, Source


def print_items(items: Iterable[Item | Comment]) -> str:
    """The source for some items, with `\\n` line endings. A comment goes above the item that follows it.

    Raises `Unprintable` if an item has no spelling, so that the text returned always parses.
    """
    written: list[str] = []
    comments: list[str] = []
    previous: type | None = None
    for item in items:
        if isinstance(item, Comment):
            comments += [line if line.startswith("#") else f"# {line}" for line in LINE_BREAK.split(item.text)]
            continue
        kind = lines.Header if isinstance(item, lines.KindsLine) else type(item)
        written += [*([""] if kind is not previous or comments else []), *comments, _item(item)]
        previous, comments = kind, []
    text, errors, refusal = format_source(Source("", "\n".join([*written, "", *comments])))
    if refusal:
        raise Unprintable(refusal)
    if text is None:
        place = errors[0].span
        line = place.source.line_text(place.source.position(place.start).line)
        raise Unprintable(f"{errors[0].message} The line is: {line.strip()[:200]}")
    return text


def _item(item: Item) -> str:
    match item:
        case lines.Header(keyword, name):
            return f"{keyword.text} {line_name_text(name.text)}"
        case lines.KindsLine(kinds):
            return f"kinds {_kinds(kinds)}"
        case lines.TestLine(kind, name, attributes):
            return " ".join([kind.text, line_name_text(name.text), *map(_attribute, attributes)])
        case lines.Use(path):
            return f"use {_string(path)}"
        case declarations.TypeDeclaration(name, kind_of_value):
            return f"type {_name(name)} = {type_text(kind_of_value, spread=True)}"
        case declarations.Store(name, place):
            return f"store {_name(name)} in {expression_text(place)}"
        case declarations.Constant(name, value):
            return f"const {_name(name)} = {expression_text(value)}"
        case declarations.Entity(name, fields):
            return f"entity {_name(name)} {_block(fields)}"
        case declarations.Action():
            return _head("action", item) + (f" {_block(item.body)}" if item.body else "")
        case declarations.Route(http, artifact):
            return f"{_line(http)} for {_name(artifact)}"
        case declarations.Fixture(name, call, scope, cleanup):
            undo = f" cleanup {expression_text(cleanup)}" if cleanup else ""
            return f"fixture {_name(name)} = {expression_text(call)}{_clause('per', scope)}{undo}"
        case declarations.Auth(scheme, carrier, values, prefix):
            named = f" {bare_text(carrier.text)} =" if carrier else ""
            before = f" prefix={_string(prefix)}" if prefix else ""
            given = ", ".join(map(expression_text, values))
            return f"auth {_name(scheme)}{named} {given}{before}{_clause('as', item.user)}"
        case logic.Validation():
            return f"{_head('validation', item)} = {expression_text(item.condition)}"
        case logic.ValidationSet():
            return f"{_head('validationset', item)} {_block(item.rules)}"
        case logic.Formula(body=logic.FormulaBody() as formula_body):
            return f"{_head('formula', item)} {_block(formula_body.lines)}"
        case logic.Formula() if not isinstance(item.body, logic.FormulaBody):
            return f"{_head('formula', item)} = {expression_text(item.body)}"
        case logic.Table():
            rows = _block([*item.requires, item.header, *item.rows])
            return f"{_head('table', item)} {' '.join(options_text(item.options))} {rows}"
        case logic.Tree():
            return f"{_head('tree', item)} {_block([*item.body.requires, *item.body.branches])}"
        case logic.Flow():
            return f"{_head('flow', item)} {_block(item.body)}"
        case checks.Case():
            return f"case {id_text(item.id.text)} on {_name(item.artifact)} {_block(item.body)}"
        case checks.Skip():
            return f"skip {id_text(item.id.text)} on {_name(item.artifact)} {_string(item.reason)}"
        case checks.Dataset(name, path, options):
            return " ".join([f"dataset {_name(name)} from {_string(path)}", *options_text(options)])
        case checks.DatasetTest(name, artifact, dataset):
            return f"test {_name(name)} on {_name(artifact)} over {_name(dataset)} {_block(item.body)}"
        case checks.Policy(name, artifact):
            return f"policy {_name(name)} on {_name(artifact)} {_block(item.body)}"
        case checks.Template():
            clauses = _clause("on", item.artifact) + _clause("over", item.dataset)
            return f"template {_name(item.name)} from {_string(item.path)}{clauses} {_block(item.body)}"
    raise Unprintable(f"A {type(item).__name__} is not an item that can be written.")


def _block(body: Iterable[object]) -> str:
    return "\n".join(["{", *map(_line, body), "}"])


def _line(line: object) -> str:
    match line:
        case Field(name, optional, kind):
            return f"{key_text(name.text)}{'?' * optional}: {type_text(kind, spread=True)}"
        case declarations.Rule(name, condition):
            return f"{_name(name)}: {expression_text(condition)}"
        case declarations.Require(name, condition):
            return f"require {_name(name)}: {expression_text(condition)}"
        case declarations.Ensure(name, condition):
            return f"ensure {_name(name)}: {expression_text(condition)}"
        case declarations.Http(method, path, ok, rejects, _, content):
            lists = {"ok": ok, "rejects": rejects}
            statuses = (f"{key}={','.join(map(expression_text, codes))}" for key, codes in lists.items() if codes)
            media = [f"content={_string(content)}"] if content else []
            return " ".join(["http", _name(method), _string(path), *statuses, *media])
        case declarations.NoAuth():
            return "auth none"
        case declarations.Cleanup(call):
            return f"cleanup {expression_text(call)}"
        case declarations.Reply():
            return _reply(line)
        case declarations.Example(bindings):
            return f"example ({bindings_text(bindings)})"
        case declarations.Take(path, origin):
            return f"take {'.'.join(map(_name, path))} from {'.'.join(map(_name, origin))}"
        case declarations.Needs(name):
            return f"needs {_name(name)}"
        case declarations.Adds(name, origin):
            return f"adds {_name(name)} from {'.'.join(map(_name, origin))}"
        case declarations.Hold(reason):
            return f"hold {_string(reason)}"
        case Binding():
            return bindings_text([line])
        case logic.Let(name, value):
            return f"let {_name(name)} = {expression_text(value)}"
        case logic.TableHeader(columns):
            return "".join(f"| {'.'.join(map(_name, column.path))} " for column in columns) + "|"
        case logic.Row(cells):
            return "".join(f"| {cell_text(cell)} " for cell in cells) + "|"
        case logic.Branch():
            return _branch(line)
        case logic.Start(state):
            return f"start {_name(state)}"
        case logic.Terminal(states):
            return f"terminal {', '.join(map(_name, states))}"
        case logic.Variable(name, kind, initial):
            return f"var {_name(name)}: {type_text(kind)} = {expression_text(initial)}"
        case logic.Transition():
            return _transition(line)
        case logic.Always(name, condition):
            return f"always {_name(name)}: {expression_text(condition)}"
        case logic.Expect(condition):
            return f"expect {expression_text(condition)}"
        case logic.Set(name, value, _, part):
            return f"set {expression_text(part) if part else _name(name)} = {expression_text(value)}"
        case logic.Save(record):
            return f"save {_record(record)}"
        case logic.CallEffect(call):
            return f"call {expression_text(call)}"
    return _check_line(line)


def _reply(reply: declarations.Reply) -> str:
    words = ["reply", id_text(reply.statuses.text), ", ".join(map(_string, reply.media))]
    if reply.headers:
        words.append(f"headers {type_text(RecordType(reply.headers, (), reply.span))}")
    return " ".join([*filter(None, words), *(["->", type_text(reply.body)] if reply.body else [])])


def _check_line(line: object) -> str:
    match line:
        case checks.Title(text):
            return f"name {_string(text)}"
        case checks.Description(text):
            return f"description {_string(text)}"
        case checks.Given(bindings):
            return f"given {bindings_text(bindings)}" if bindings else ""
        case checks.Steps(steps):
            written = (_name(name) + (f"({bindings_text(given)})" if given else "") for name, given, _ in steps)
            return f"steps {', '.join(written)}" if steps else ""
        case checks.Expectation(condition, claim):
            return f"{f'when {expression_text(condition)} ' if condition else ''}expect {expression_text(claim)}"
        case checks.Rejects(path, code):
            return f"rejects {id_text(path.text)} {_name(code)}"
        case checks.Saves(records):
            return f"saves {', '.join(map(_record, records))}"
        case checks.Calls(artifacts):
            return f"calls {', '.join(map(_name, artifacts))}"
        case checks.Snapshot(path):
            return f"snapshot {_string(path)}"
    raise Unprintable(f"A {type(line).__name__} cannot stand between braces.")


def _head(keyword: str, artifact: Any) -> str:
    parameters, result, _ = artifact.signature
    head = f"{keyword} {_name(artifact.name)}{_parameters(parameters)}"
    if isinstance(result, declarations.Outputs):
        fields = (
            f"{key_text(name.text)}{'?' * optional}: {type_text(kind)}" for name, optional, kind, _ in result.fields
        )
        return f"{head} -> ({', '.join(fields)})"
    return f"{head} -> {type_text(result)}" if result else head


def _parameters(parameters: Iterable[declarations.Parameter]) -> str:
    written = (
        f"{_name(name)}{'?' * optional}: {type_text(kind)}{_clause('in', location)}"
        + (f" style={_name(style)}" if style else "")
        + (f" from {'.'.join(map(_name, origin))}" if origin else "")
        for name, optional, kind, location, origin, _, style in parameters
    )
    return f"({', '.join(written)})"


def _branch(branch: logic.Branch) -> str:
    condition, outcome, _ = branch
    start = f"when {expression_text(condition)}" if condition else "otherwise"
    if isinstance(outcome, logic.Branches):
        return f"{start} {_block(outcome.branches)}"
    leaf = bindings_text(outcome.bindings) if isinstance(outcome, logic.Assignments) else expression_text(outcome)
    return f"{start}{' then' if condition else ''} {leaf}"


def _transition(transition: logic.Transition) -> str:
    source, target, label, event, guard, effects, _, refusal = transition
    text = f"{_name(label)}:" if label else ""
    if source and target:
        text = f"{_name(source)} -> {_name(target)}{_clause(':', label)}"
    if isinstance(event, logic.CallEvent):
        values = (
            ".".join(map(_name, path)) + (f" = {expression_text(value)}" if value else "")
            for path, value, _ in event.values
        )
        text += f" on call {_name(event.name)}({', '.join(values)}){_clause('as', event.user)}"
    elif event:
        text += f" on {_name(event.name)}{_parameters(event.parameters) if event.parameters else ''}"
    if guard:
        text += " otherwise" if isinstance(guard, logic.Otherwise) else f" when {expression_text(guard)}"
    if refusal:
        codes = (_name(code) if isinstance(code, Word) else expression_text(code) for code in refusal.codes)
        text += f" rejects {', '.join(codes)}".rstrip()
    return f"{text} {_block(effects)}" if effects else text


def _verbatim(written: Word, allowed: str) -> str:
    """Text that has no quoted form, and so must not hold what would end it."""
    if not re.fullmatch(allowed, written.text):
        raise Unprintable(f"{string_text(written.text)} cannot be written without quotes, and none are allowed there.")
    return written.text


def _attribute(attribute: lines.Attribute) -> str:
    value = _verbatim(attribute.value, r"\S*+(?:(?<=,)[ \t]++[^\s=#][^\s=]*+)*+")
    return _verbatim(attribute.key, r"[^\s=#]+") + "=" + value


def _kinds(kinds: Iterable[Word]) -> str:
    return ",".join(_verbatim(kind, r"[^\s,#]+") for kind in kinds)


def _record(record: logic.Record) -> str:
    return f"{_name(record.entity)}({bindings_text(record.fields)})"


def _clause(keyword: str, name: Word | None) -> str:
    return f" {keyword} {_name(name)}" if name else ""


def _name(name: Word) -> str:
    return name_text(name.text)


def _string(text: Word) -> str:
    return string_text(text.text)
