"""Gives a scenario's inputs the types of the parameters that they feed, and its `Expect` lines their trees."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from difflib import get_close_matches
from typing import TYPE_CHECKING

import attrs

from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes import lines
from purecore.grammar.nodes.document import Damaged
from purecore.grammar.parsing.parser import parse_expression
from purecore.model import types as t
from purecore.model.logic.artifacts import RESULT, Parameter
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.plan.scenarios import PREDICATES, Expect, Scenario
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.suggestions import counted, nearest_word
from purecore.model.types.printing import type_text
from purecore.model.types.validation import fits, typed
from purecore.model.values import Value, same, value_text
from purecore.semantics.expressions.checker import Checker
from purecore.semantics.expressions.context import Context, Local
from purecore.semantics.expressions.signatures import Signature, read_signature
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Scope, Work
from purecore.semantics.incremental.symbols import Sort
from purecore.semantics.types.shapes import plain

if TYPE_CHECKING:
    from purecore.semantics.incremental.declared import Declared

_LOOSE_NUMBER = re.compile(r"[+-]?[0-9]{1,1000}(\.[0-9]{1,1000})?([eE][+-]?[0-9]{1,3})?")
_ONE_WORD = re.compile(r"[\w./-]+")
_OPENING = re.compile(r"(\w++)(?![/-])\s*([=<>!.\[+*%]?)")
_LEFT_TO_TARGET = "As it stands, the whole line is taken as the name of the target's own predicate."
_UNKNOWN = (DeclarationCode.UNKNOWN_NAME, DeclarationCode.UNKNOWN_DECLARATION)


def bind_scenario(
    node: lines.Scenario, scenario: Scenario, declared: Declared | None
) -> tuple[Scenario, list[Diagnostic]]:
    scope = declared.scope if declared else Scope({sort: {} for sort in Sort})
    work = Work(scope, node)
    inputs = {line.name.text: line for line in reversed(node.lines) if isinstance(line, lines.InputLine)}
    runs = [line for line in node.lines if isinstance(line, lines.RunLine)]
    values, types = dict(scenario.inputs), dict[str, t.Type]()
    results: list[t.Type] = []
    for index, run in enumerate(runs):
        signature = _signature(run, work)
        results.append(signature.result_type if signature else t.ANY)
        on_purpose = any(each.run == index and each.predicate == "isRejected" for each in scenario.expectations)
        for (name, *fields), parameter in zip(run.arguments, signature.parameters if signature else (), strict=False):
            if fields or name.text not in inputs:
                continue
            value = _read_input(inputs[name.text], parameter, work, on_purpose=on_purpose)
            if name.text in types and not same(value, values[name.text]):
                message = (
                    f"`{name.text}` is read as {value_text(value)} here, and as {value_text(values[name.text])} before."
                )
                work.error(DeclarationCode.TYPE_MISMATCH, message, name.span, "Use two inputs.")
            values[name.text] = value
            types[name.text] = plain(t.without_null(parameter.type)) if fits(parameter.type, value) else t.ANY

    names = {name: Local(types.get(name, t.ANY), Sort.PARAMETER, line.name.span) for name, line in inputs.items()}
    written = (line for line in node.lines if isinstance(line, lines.ExpectLine))
    expectations = []
    for line, expect in zip(written, scenario.expectations, strict=True):
        earlier = zip(runs[: expect.run + 1], results, strict=False)
        named = {
            run.result_name.text: Local(type, Sort.VARIABLE, run.result_name.span)
            for run, type in earlier
            if run.result_name
        }
        context = Context({**names, **named, RESULT: Local(results[expect.run])})
        expectations.append(_read_expect(line.predicate, expect, context, work))
    if declared:
        declared.scenario_references.extend(work.references)
    return attrs.evolve(scenario, inputs=values, expectations=tuple(expectations)), work.diagnostics


def _signature(run: lines.RunLine, work: Work) -> Signature | None:
    action, artifacts = run.action, work.scope.nodes[Sort.ARTIFACT]
    if (node := artifacts.get(action.text)) is None:
        if nearest_word(action.text, artifacts):
            message = f"`{action.text}` is not a declared artifact, so its inputs are not typed."
            work.unknown(DeclarationCode.UNDECLARED_RUN, message, action, artifacts)
        return None
    work.refer(action.span, node.name.span, Sort.ARTIFACT)
    if isinstance(node, Damaged):
        return None
    signature = work.scope.result(read_signature, node)
    most = len(signature.parameters)
    least = max(
        (index + 1 for index, each in enumerate(signature.parameters) if not (each.optional or each.source)), default=0
    )
    if not least <= len(run.arguments) <= most:
        takes = counted(most, "argument") if least == most else f"{least} to {most} arguments"
        message = f"`{signature.name}` takes {takes}, not {len(run.arguments)}."
        work.clash(DeclarationCode.BAD_ARGUMENTS, message, run.span, signature.span, "declared here")
    return signature


def _readings(line: lines.InputLine) -> Iterator[Value]:
    yield line.value
    text = line.written.text
    if not text.startswith(('"', "'")):
        yield text
        if _LOOSE_NUMBER.fullmatch(text):
            yield Decimal(text)


def _read_input(line: lines.InputLine, parameter: Parameter, work: Work, *, on_purpose: bool) -> Value:
    wanted = t.read_type(parameter)
    shaped = [each for each in _readings(line) if any(branch.has_shape(each) for branch in t.alternatives(wanted))]
    if not shaped:
        if not on_purpose:
            message = f"This is passed as `{parameter.name}`, whose type is `{type_text(parameter.type)}`."
            hint = "If the wrong type is meant, write `Expect isRejected`."
            work.report(Diagnostic(DeclarationCode.INPUT_OF_WRONG_TYPE, message, line.written.span, help=hint))
        return line.value
    return typed(wanted, next((each for each in shaped if fits(wanted, each)), shaped[0]))


def _read_expect(text: lines.Word, expect: Expect, context: Context, work: Work) -> Expect:
    """A predicate that every target has, else an expression, else the target's own predicate."""
    node = parse_expression(text)
    if node is None:
        _check_unreadable(text, context, work)
        return expect
    attempt = Work(work.scope, node)
    checker = Checker(attempt)
    if (called := _predicate_call(node, context, work)) is None:
        read = attrs.evolve(expect, expression=checker.condition(node, context))
    else:
        name, arguments = called
        _check_predicate(name, len(arguments), work)
        hint = context.names[RESULT].type if name.text != "hasLength" else None
        trees = tuple(checker.infer(argument, context, hint).expression for argument in arguments)
        read = attrs.evolve(expect, arguments=trees if isinstance(node, nodes.Call) else None)
    unknown = next((found for found in attempt.diagnostics if found.code in _UNKNOWN), None)
    if unknown is None:
        work.diagnostics += attempt.diagnostics
        work.references += attempt.references
        return read
    if not _ONE_WORD.fullmatch(text.text) and (attempt.references or RESULT in text.text or called):
        work.report(attrs.evolve(unknown, code=DeclarationCode.EXPECT_LEFT_TO_TARGET, help=_LEFT_TO_TARGET))
    return expect


def _check_unreadable(text: lines.Word, context: Context, work: Work) -> None:
    """Prose may name a target's predicate, but `equals 75` and `result = 1` are typos."""
    if (opening := _OPENING.match(text.text)) is None:
        return
    word, symbol = opening.groups()
    if word in PREDICATES:
        form = f"{word}({', '.join('ab'[: PREDICATES[word]])})" if PREDICATES[word] else word
        message = f"This starts like the predicate `{form}`, but does not have its form."
    elif word in context.names and symbol:
        message = f"This starts like an expression, such as `{word} == 1`, but cannot be read as one."
    else:
        return
    work.report(Diagnostic(DeclarationCode.EXPECT_LEFT_TO_TARGET, message, text.span, help=_LEFT_TO_TARGET))


def _predicate_call(
    node: nodes.Expression, context: Context, work: Work
) -> tuple[lines.Word, tuple[nodes.Expression, ...]] | None:
    if isinstance(node, nodes.Name) and (node.name.text in PREDICATES or node.name.text not in context.names):
        return node.name, ()
    if not isinstance(node, nodes.Call) or node.named:
        return None
    name = node.function.text
    is_expression = name in FUNCTIONS or name in work.scope.nodes[Sort.ARTIFACT]
    return None if is_expression and PREDICATES.get(name) != len(node.positional) else (node.function, node.positional)


def _check_predicate(name: lines.Word, count: int, work: Work) -> None:
    if name.text not in PREDICATES:
        # A target may have predicates of its own, so only a very near miss is taken for a typo.
        folded = {known.casefold(): known for known in PREDICATES}
        for close in get_close_matches(name.text.casefold()[:100], folded, n=1, cutoff=0.85):
            message = f"`{name.text}` is not a built-in predicate, so the target must define it."
            work.unknown(DeclarationCode.EXPECT_LEFT_TO_TARGET, message, name, [folded[close]])
    elif count != PREDICATES[name.text]:
        message = f"`{name.text}` takes {counted(PREDICATES[name.text], 'argument')}, not {count}."
        work.error(DeclarationCode.BAD_ARGUMENTS, message, name.span)
