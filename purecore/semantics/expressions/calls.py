"""Type-checks calls of functions and of artifacts, and comprehensions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes.lines import Word
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.evaluator import Evaluator
from purecore.model.logic.functions import ENV, FUNCTIONS
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.substitution import substitute
from purecore.model.source.diagnostics import Diagnostic, Edit, Fix
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import counted, listed, unknown_word
from purecore.model.types import shapes
from purecore.model.types.base import Shape
from purecore.model.types.printing import TYPE_CLASSES
from purecore.semantics.expressions.containers import RULES, container_call, keys_of
from purecore.semantics.expressions.context import BROKEN, Context, Local, Reach, Typed
from purecore.semantics.expressions.guards import place_of, shown_by
from purecore.semantics.expressions.operations import check_membership, number_type
from purecore.semantics.expressions.signatures import Signature, find_signature
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.scope import Work
from purecore.semantics.incremental.symbols import Sort
from purecore.semantics.types.arguments import check_pattern
from purecore.semantics.types.shapes import NUMBERS, ORDERED, can_be_equal, plain

if TYPE_CHECKING:
    from purecore.semantics.expressions.checker import Checker

_ALLOWED = {
    **{name: frozenset({each.shape}) for name, each in TYPE_CLASSES.items()},
    "Number": NUMBERS,
    "Ordered": ORDERED,
    "T": frozenset(Shape),
}
_HINTS: dict[str, t.Type] = {"Int": t.INT, "Number": t.DECIMAL, "Date": t.DATE, "DateTime": t.DATETIME}
# What other languages call our functions.
_OTHER_NAMES = {
    **dict.fromkeys(("str", "string", "String", "toString", "to_string"), "text"),
    **dict.fromkeys(("length", "size"), "len"),
    "float": "number",
    "strip": "trim",
}


def call(checker: Checker, node: nodes.Call, context: Context, hint: t.Type | None) -> Typed:
    work, name = checker.work, node.function.text
    if work.peek(Sort.ARTIFACT, name) is None:
        if name in FUNCTIONS:
            return _function(checker, node, context, hint)
        if name == ENV:
            return _environment(checker, node, context)
        if not work.scope.incomplete:
            work.report(_unknown_function(node.function, work))
            return BROKEN
    if (signature := find_signature(node.function, work)) is None:
        return BROKEN
    if reason := _out_of_reach(signature, context.reach):
        work.error(DeclarationCode.CALL_NOT_ALLOWED, reason, node.function.span)
        return BROKEN
    return Typed(artifact_call(checker, node, signature, context), signature.result_type)


def _unknown_function(word: Word, work: Work) -> Diagnostic:
    code = DeclarationCode.UNKNOWN_DECLARATION
    message = f"`{word.text}` is neither a built-in function nor a declared artifact, such as a formula or a table."
    if meant := _OTHER_NAMES.get(word.text):
        fix = Fix(f"Change to `{meant}`", (Edit(word.span, meant),))
        return Diagnostic(code, f"{message} Did you mean `{meant}`?", word.span, fix=fix)
    if word.text in ("approx", "isclose", "closeTo"):
        return Diagnostic(code, message, word.span, help="For a tolerance, write `abs(result - 0.2) < 0.001`.")
    return unknown_word(code, message, word.text, word.span, [*FUNCTIONS, *work.names(Sort.ARTIFACT)])


def _out_of_reach(signature: Signature, reach: Reach) -> str:
    name = signature.name
    if reach is Reach.NOTHING:
        return f"`{name}` cannot be called here, where a plain value is needed."
    if signature.keyword == "action":
        return f"`{name}` is an action, so its result is not known. A flow can `call` it as an effect."
    if signature.has_events:
        return f"`{name}` waits for events, which a caller cannot send."
    if signature.keyword == "flow" and reach is Reach.BLOCKS:
        return f"`{name}` is a flow, which only the effects of another flow can call."
    return ""


def artifact_call(
    checker: Checker, node: nodes.Call, signature: Signature, context: Context, *, may_omit: Sequence[str] = ()
) -> e.ArtifactCall:
    work, parameters = checker.work, {each.name: each for each in signature.parameters}
    setbacks = work.setbacks
    if len(node.positional) > len(parameters):
        message = f"`{signature.name}` takes {counted(len(parameters), 'argument')}, not {len(node.positional)}."
        work.clash(DeclarationCode.BAD_ARGUMENTS, message, node.span, signature.span, "declared here")
    given = dict(zip(parameters, node.positional, strict=False))
    seen = {name: value.span for name, value in given.items()}
    for name, value, _ in node.named:
        if name.text not in parameters:
            message = f"`{signature.name}` has no parameter `{name.text}`."
            work.unknown(DeclarationCode.BAD_ARGUMENTS, message, name, parameters)
        elif work.is_first(name, seen, "an argument"):
            work.refer(name.span, parameters[name.text].span, Sort.PARAMETER, parameters[name.text].type)
            given[name.text] = value
    missing = [name for name, each in parameters.items() if not (each.optional or name in given or name in may_omit)]
    if missing and work.setbacks == setbacks:
        message = f"`{signature.name}` also needs {listed(missing, 'and')}."
        work.clash(DeclarationCode.BAD_ARGUMENTS, message, node.span, signature.span, "declared here")
    arguments = {
        name: checker.check(given[name], t.read_type(each), context)
        for name, each in parameters.items()
        if name in given
    }
    return e.ArtifactCall(signature.name, arguments, span=node.span)


def _environment(checker: Checker, node: nodes.Call, context: Context) -> Typed:
    if not context.sees_environment:
        message = "`env` is read at run time, so it is allowed only in fixtures, scenarios and `auth` lines."
        checker.work.error(DeclarationCode.CALL_NOT_ALLOWED, message, node.span)
        return BROKEN
    match node:
        case nodes.Call(positional=(nodes.Literal(value=str() as name),), named=()) if name:
            # The runtime reads the text as the type that it is passed to.
            return Typed(e.Call(ENV, (e.Literal(name),), span=node.span), t.ANY)
    checker.work.error(DeclarationCode.BAD_ARGUMENTS, '`env` takes one name in quotes: `env("TOKEN")`.', node.span)
    return BROKEN


@cache
def _forms(function: str, count: int) -> list[tuple[list[str], str]]:
    """The signatures of a function that take so many arguments, as parameters and a result."""
    found = []
    for signature in FUNCTIONS[function].signatures:
        written, _, result = signature.partition(" -> ")
        parameters = written[1:-1].split(", ")
        if parameters[-1] == "...":
            parameters[-1:] = parameters[-2:-1] * (count - len(parameters) + 1)
        if len(parameters) == count:
            found.append((parameters, result))
    return found


def _function(checker: Checker, node: nodes.Call, context: Context, hint: t.Type | None) -> Typed:
    work, name = checker.work, node.function.text
    forms = _forms(name, len(node.positional))
    if node.named or not forms:
        usage = listed(name + signature for signature in FUNCTIONS[name].signatures)
        message = (
            f"`{name}` takes its arguments by position."
            if node.named
            else f"`{name}` does not take {counted(len(node.positional), 'argument')}."
        )
        work.error(DeclarationCode.BAD_ARGUMENTS, message, node.span, f"It is {usage}.")
        return BROKEN
    if name in RULES:
        return container_call(checker, node, context, hint)
    setbacks = work.setbacks
    arguments: list[tuple[Typed, Span]] = []
    for argument, parameter in zip(node.positional, forms[0][0], strict=True):
        like = (plain(arguments[0][0].type) if arguments else hint) if parameter == "Ordered" else _HINTS.get(parameter)
        arguments.append((checker.infer(argument, context, like), argument.span))
    if work.setbacks > setbacks:
        return BROKEN
    expression = e.Call(name, tuple(argument.expression for argument, _ in arguments), span=node.span)
    if name == "contains":
        check_membership(checker, arguments[1], arguments[0], "`contains`")
        return Typed(expression, t.BOOL)
    if (result := _result_type(checker, name, forms, arguments)) is None:
        return BROKEN
    if name in ("matches", "pieces") and isinstance(pattern := expression.arguments[1], e.Literal):
        check_pattern(str(pattern.value), arguments[1][1], work)
    if name in (each.function for each in t.TEMPORAL.values()) and all(
        isinstance(each, e.Literal) for each in expression.arguments
    ):
        try:
            return Typed(e.Literal(Evaluator().evaluate(expression, {}), span=node.span), result)
        except EvaluationError as fault:
            work.error(DeclarationCode.NO_VALUE, f"This has no value: {fault}.", node.span)
    return Typed(expression, result)


def _result_type(
    checker: Checker, name: str, forms: list[tuple[list[str], str]], arguments: list[tuple[Typed, Span]]
) -> t.Type | None:
    # The first argument tells a function's forms of one length apart.
    firsts = [_ALLOWED[parameters[0].partition("(")[0]] for parameters, _ in forms]
    first, first_span = arguments[0]
    if not checker.has_shape(first, frozenset().union(*firsts), f"`{name}`", first_span):
        return None
    parameters, result = next(
        (form for form, ok in zip(forms, firsts, strict=True) if ok & shapes(first.type)), forms[0]
    )
    deciding = []
    for parameter, (argument, span) in zip(parameters, arguments, strict=True):
        outer, _, inner = parameter.removesuffix(")").partition("(")
        part = Typed(argument.expression, t.item_type(argument.type)) if inner else argument
        if (inner or span is not first_span) and not checker.has_shape(
            part, _ALLOWED[inner or outer], f"`{name}`", span
        ):
            return None
        if (inner or outer) == result:
            deciding.append(part)
    if result == "Number":
        return number_type(*deciding)
    if (
        name == "pow"
        and number_type(*(each for each, _ in arguments)) is t.INT
        and _is_natural(checker, arguments[1][0])
    ):
        return t.INT
    if result.endswith(" | Null"):
        return t.or_null(t.UNBOUNDED[TYPE_CLASSES[result.partition(" ")[0]].shape])
    if result.startswith("List("):
        return t.ListType(t.UNBOUNDED.get(TYPE_CLASSES[result[5:-1]].shape, t.ANY))
    if len({each for _, each in forms}) > 1 and result != "Ordered" and Shape.ANY in shapes(first.type):
        return t.ANY
    if result != "Ordered":
        return t.UNBOUNDED[TYPE_CLASSES[result].shape]
    if not all(can_be_equal(deciding[0].type, other.type) for other in deciding):
        checker.work.error(DeclarationCode.TYPE_MISMATCH, f"`{name}` needs values of one type.", first_span)
        return None
    return plain(t.either(each.type for each in deciding))


def _is_natural(checker: Checker, number: Typed) -> bool:
    """Whether its type keeps a whole number from being negative."""
    checker.work.depend_on_bounds(number.type)
    for branch in t.alternatives(number.type):
        lows = branch.members if isinstance(branch, t.EnumType) else (getattr(branch, "min", None),)
        if not all(isinstance(low, int) and low >= 0 for low in lows):
            return False
    return True


def aggregate(checker: Checker, node: nodes.Aggregate, context: Context, hint: t.Type | None) -> Typed:
    work, function = checker.work, node.function.text
    if function not in (*e.AGGREGATES, "list"):
        message = f"`{function}` does not take `... for x in ...`; only {listed(e.AGGREGATES, 'and')} do."
        work.error(DeclarationCode.BAD_ARGUMENTS, message, node.function.span)
        return BROKEN
    whole = source = checker.infer(node.collection, context)
    if node.item is not None or shapes(whole.type) == {Shape.MAP}:
        checker.has_shape(whole, {Shape.MAP}, "`for key, item`", node.collection.span)
        source = keys_of(whole, node.collection.span)
        key = nodes.Name(node.variable, node.variable.span)
        context = context.knowing(frozenset({("key", place_of(node.collection), place_of(key))}))
    checker.has_shape(source, {Shape.LIST}, "`for`", node.collection.span)
    inner = context.with_names(new_local(checker, node.variable, t.item_type(source.type), context))
    if node.item is not None:
        inner = inner.with_names(new_local(checker, node.item, t.item_type(whole.type), inner))
    condition = None
    if node.condition is not None:
        condition = checker.condition(node.condition, inner)
        inner = inner.knowing(shown_by(node.condition).if_true)
    type: t.Type = t.BOOL
    if function in ("any", "all"):
        element = checker.condition(node.element, inner)
    elif function == "list":
        element, item = checker.infer(node.element, inner, hint and t.item_type(hint))
        type = t.ListType(item)
    else:
        element, element_type = found = checker.infer(node.element, inner, t.DECIMAL)
        type = t.INT
        if function == "sum":
            type = number_type(found) if checker.has_shape(found, NUMBERS, "`sum`", node.element.span) else t.ANY
        elif shapes(element_type) == {Shape.BOOL}:
            # `count(x > 0 for x in xs)` can only mean the items for which it holds.
            condition = element if condition is None else e.And((condition, element), span=node.span)
            element = e.Name(node.variable.text, type=t.item_type(source.type))
    if node.item is not None:
        looked_up = {
            node.item.text: e.Index(whole.expression, e.Name(node.variable.text), type=t.item_type(whole.type))
        }
        element, condition = substitute(element, looked_up), condition and substitute(condition, looked_up)
    return Typed(e.Aggregate(function, element, node.variable.text, source.expression, condition, span=node.span), type)


def new_local(checker: Checker, word: Word, type: t.Type, context: Context) -> dict[str, Local]:
    """Declare a name, which may hide no other."""
    if (taken := context.names.get(word.text)) is not None:
        message = f"The name `{word.text}` is already in use here."
        if taken.definition is None:
            checker.work.error(DeclarationCode.REPEATED_NAME, message, word.span)
        else:
            checker.work.clash(DeclarationCode.REPEATED_NAME, message, word.span, taken.definition)
    checker.work.define(word, Sort.VARIABLE, type)
    return {word.text: Local(type, Sort.VARIABLE, word.span)}
