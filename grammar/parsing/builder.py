"""Builds the nodes of a declaration while Lark reads it."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple, get_args

from purecore.grammar.codes import MOST_EXPRESSION_DEPTH, Mistake, SyntaxCode, too_many_operations
from purecore.grammar.lexing.keywords import CONSTANTS
from purecore.grammar.lexing.literals import shown
from purecore.grammar.nodes import checks, declarations, expressions, logic, types
from purecore.grammar.nodes.expressions import Binary, Binding, Expression, Literal
from purecore.grammar.nodes.lines import Word
from purecore.model.source.diagnostics import Label
from purecore.model.source.spans import Span

_EXPRESSIONS = frozenset(get_args(Expression))
_LONGEST_UNGROUPED = 16


class Part(NamedTuple):
    """A token or a finished rule on the parser's stack. Keywords and punctuation have a place but no value."""

    type: str
    value: Any
    span: Span
    depth: int = 0


class Builder:
    """Lark asks it for a callback by the name of each rule."""

    def __getattr__(self, rule: str) -> Callable[[list[Part | None]], Part]:
        if rule not in _FROM_VALUES and rule not in _FROM_PARTS:
            raise AttributeError(rule)
        from_values, from_parts = _FROM_VALUES.get(rule), _FROM_PARTS.get(rule)

        def build(children: list[Part | None]) -> Part:
            parts = [child for child in children if child]
            span = Span(parts[0].span.anchor, parts[0].span.relative_start, parts[-1].span.relative_end)
            if from_values:
                # A part in square brackets that was left out comes as `None`, and keeps its position.
                node = from_values(
                    *[child and child.value for child in children if not child or child.value is not None], span
                )
                depth = max([part.depth for part in parts]) + (type(node) in _EXPRESSIONS and rule not in _WRAPPERS)
                built = Part(rule, node, span, depth)
            else:
                assert from_parts
                built = from_parts(parts, span)
            if built.depth > MOST_EXPRESSION_DEPTH:
                raise too_many_operations(span)
            return built

        return build


def _all(*values: Any) -> tuple[Any, ...]:
    return values[:-1]


def _word(parts: list[Part], span: Span) -> Part:
    return Part("word", Word(" ".join([part.span.text for part in parts]), span), span)


def _chain(parts: list[Part], span: Span) -> Part:
    """Join operands from the left, but halve a long chain wherever grouping cannot change its value."""
    if len(parts) > 2 * _LONGEST_UNGROUPED:
        operators = {at: parts[at].value.text for at in range(1, len(parts), 2)}
        free = {"and", "or", "+"} if {"/", "%"} & set(operators.values()) else {"and", "or", "+", "*"}
        if cuts := [at for at, operator in operators.items() if operator in free]:
            cut = min(cuts, key=lambda at: abs(at - len(parts) // 2))
            parts = [_chain(parts[:cut], span), parts[cut], _chain(parts[cut + 1 :], span)]
    left = parts[0]
    for operator, right in zip(parts[1::2], parts[2::2], strict=True):
        place = left.span.through(right.span)
        node = Binary(left.value, operator.value, right.value, place)
        left = Part("chain", node, place, max(left.depth, right.depth) + 1)
        if left.depth > MOST_EXPRESSION_DEPTH:
            break
    return left


def _compare(parts: list[Part], span: Span) -> Part:
    if len(parts) > 3:
        hint = "Join two comparisons with `and`, as in `a < b and b < c`."
        raise Mistake(SyntaxCode.CHAINED_COMPARISON, "Comparisons do not chain.", parts[3].span, hint)
    return _chain(parts, span)


def _range(parts: list[Part], span: Span) -> Part:
    opener, low, _, high, closer = parts
    node = logic.Range(low.value, high.value, opener.span.text == "[", closer.span.text == "]", span)
    return Part("range", node, span)


def _row(parts: list[Part], span: Span) -> Part:
    cells = [
        part.value or logic.EmptyCell(before.span.through(part.span))
        for before, part in pairwise(parts)
        if part.value or not before.value
    ]
    return Part("row", logic.Row(tuple(cells), span), span)


def _unary(operator: Word, operand: Expression, span: Span) -> Expression:
    if operator.text == "-" and isinstance(operand, Literal) and operand.span.text[0].isdigit():
        number = operand.value
        if type(number) is int:
            return Literal(-number, f"-{operand.written}", span)
        if isinstance(number, Decimal):
            return Literal(number.copy_negate() if number else number, f"-{operand.written}", span)
    return expressions.Unary(operator, operand, span)


def _call(function: Word, *rest: Any) -> expressions.Call:
    *arguments, span = rest
    for before, argument in pairwise(arguments):
        if isinstance(before, Binding) and not isinstance(argument, Binding):
            message = "An argument without a name cannot follow one with a name."
            raise Mistake(SyntaxCode.UNEXPECTED_TEXT, message, argument.span, "Write it as `name = VALUE`.")
    named = tuple(argument for argument in arguments if isinstance(argument, Binding))
    return expressions.Call(function, tuple(arguments[: len(arguments) - len(named)]), named, span)


def _record_display(fields: tuple[Binding, ...], span: Span) -> expressions.RecordDisplay:
    _refuse_repeats([field.name for field in fields], "in this record")
    return expressions.RecordDisplay(fields, span)


def _refuse_repeats(keys: list[Word], where: str) -> None:
    seen: dict[str, Word] = {}
    for key in keys:
        if (first := seen.setdefault(key.text, key)) is not key:
            labels = (Label(first.span, "It first stands here."),)
            raise Mistake(SyntaxCode.REPEATED_KEY, f"{shown(key.text)} stands twice {where}.", key.span, labels=labels)


def _named_type(name: Word, given: tuple[Any, ...] | None, span: Span) -> types.NamedType:
    arguments = tuple(argument for argument in given or () if not isinstance(argument, types.Option))
    options = tuple(argument for argument in given or () if isinstance(argument, types.Option))
    return types.NamedType(name, arguments, options, span)


def _http(method: Word, path: Word, *rest: Any) -> declarations.Http:
    *lists, span = rest
    _refuse_repeats([key for key, _ in lists], "on this line")
    statuses = {key.text: numbers for key, numbers in lists}
    content = statuses.get("content")
    return declarations.Http(method, path, statuses.get("ok", ()), statuses.get("rejects", ()), span, content)


def _table(name: Word, signature: declarations.Signature, options: Any, lines: Any, span: Span) -> logic.Table:
    requires, lines = _requires_apart(lines)
    for at, line in enumerate(lines):
        if isinstance(line, Word) and at != 1:
            message = "A rule of dashes can stand only right under the header."
            raise Mistake(SyntaxCode.UNEXPECTED_TEXT, message, line.span, "A cell that takes any value is one `-`.")
    if not lines:
        hint = "Name its inputs and then its outputs, as in `| score | rate |`."
        raise Mistake(SyntaxCode.UNEXPECTED_TEXT, f"The table {shown(name.text)} has no header.", name.span, hint)
    first, *rows = [line for line in lines if isinstance(line, logic.Row)]
    header = logic.TableHeader(tuple(map(_column, first.cells)), first.span)
    return logic.Table(name, signature, options or (), header, tuple(rows), span, requires)


def _branches(*values: Any) -> logic.Branches:
    requires, branches = _requires_apart(values[:-1])
    return logic.Branches(branches, values[-1], requires)


def _requires_apart(lines: Any) -> tuple[tuple[declarations.Require, ...], tuple[Any, ...]]:
    requires = tuple(line for line in lines if isinstance(line, declarations.Require))
    return requires, tuple(line for line in lines if not isinstance(line, declarations.Require))


def _column(cell: logic.Cell) -> logic.Column:
    is_single = isinstance(cell, logic.ChoiceCell) and len(cell.tests) == 1 and not cell.negated
    part = cell.tests[0] if isinstance(cell, logic.ChoiceCell) and is_single else None
    fields: list[Word] = []
    while isinstance(part, expressions.Member):
        fields.insert(0, part.name)
        part = part.target
    if not isinstance(part, expressions.Name):
        hint = "The first row names the inputs and then the outputs, as in `| customer.tier | rate |`."
        raise Mistake(SyntaxCode.UNEXPECTED_TEXT, "Expected the name of a column in this cell.", cell.span, hint)
    return logic.Column((part.name, *fields), cell.span)


def _transition(source: Any, target: Any, label: Any, event: Any, *rest: Any) -> logic.Transition:
    guard, refusal, effects, span = rest
    if label is None and event is None:
        ends = source.span.through(target.span)
        hint = "Write `A -> B: label` if the data decides, or `A -> B on event` if it waits for the outside world."
        raise Mistake(SyntaxCode.UNEXPECTED_TEXT, "This transition has neither a label nor an event.", ends, hint)
    return logic.Transition(source, target, label, event, guard, effects or (), span, refusal)


def _set(part: Any, value: Expression, span: Span) -> logic.Set:
    whole = part
    while not isinstance(whole, expressions.Name):
        whole = whole.target
    return logic.Set(whole.name, value, span, None if whole is part else part)


def _aggregate(function: Word, element: Expression, loop: Any, span: Span) -> expressions.Aggregate:
    variable, item, collection, condition = loop
    return expressions.Aggregate(function, element, variable, collection, condition, span, item)


# These take the rule's tokens too.
_FROM_PARTS: dict[str, Callable[[list[Part], Span], Part]] = {
    "word": _word,
    "chain": _chain,
    "compare": _compare,
    "range": _range,
    "row": _row,
}
_WRAPPERS = ("after", "group")

# These take the values in the rule, and then its span. Most are just a node's class.
_FROM_VALUES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(
        ("block", "fields", "parenthesised", "commas", "options", "path", "statuses", "table_body", "loop"), _all
    ),
    "after": lambda value, span: value,
    "group": lambda node, span: node._replace(span=span),
    # Types
    "type_declaration": declarations.TypeDeclaration,
    "const": declarations.Constant,
    "entity": declarations.Entity,
    "store": declarations.Store,
    "union_type": lambda *values: types.UnionType(values[:-1], values[-1]),
    "named_type": _named_type,
    "dashed_type": lambda name, span: types.NamedType(name, (), (), span),
    "record_type": lambda fields, options, span: types.RecordType(fields, options or (), span),
    "field": lambda name, mark, *rest: types.Field(name, mark is not None, *rest),
    "option": types.Option,
    # Signatures and actions
    "signature": declarations.Signature,
    "outputs": lambda *values: declarations.Outputs(values[:-1], values[-1]),
    "parameter": lambda name, mark, kind, location, style, origin, span: declarations.Parameter(
        name, mark is not None, kind, location, origin or (), span, style
    ),
    "action": lambda name, signature, body, span: declarations.Action(name, signature, body or (), span),
    "require": declarations.Require,
    "ensure": declarations.Ensure,
    "cleanup": declarations.Cleanup,
    "reply_line": lambda status, media, headers, *rest: declarations.Reply(status, media or (), headers or (), *rest),
    "example": declarations.Example,
    "take": declarations.Take,
    "needs": declarations.Needs,
    "adds": declarations.Adds,
    "hold": declarations.Hold,
    "http": _http,
    "no_auth": declarations.NoAuth,
    "route": declarations.Route,
    "fixture": declarations.Fixture,
    "named_auth": lambda scheme, name, value, prefix, user, span: declarations.Auth(
        scheme, name, (value,), prefix, span, user
    ),
    "unnamed_auth": lambda scheme, *rest: declarations.Auth(scheme, None, rest[:-2], None, rest[-1], rest[-2]),
    # Blocks
    "validation": logic.Validation,
    "validation_set": logic.ValidationSet,
    "rule": declarations.Rule,
    "formula": logic.Formula,
    "formula_body": logic.FormulaBody,
    "let": logic.Let,
    "table": _table,
    "any_cell": logic.AnyCell,
    "choice_cell": lambda tests, span: logic.ChoiceCell(tests, False, span),
    "negated_cell": lambda tests, span: logic.ChoiceCell(tests, True, span),
    "cell_comparison": logic.Comparison,
    "tree": logic.Tree,
    "branches": _branches,
    "branch": logic.Branch,
    "last_branch": lambda outcome, span: logic.Branch(None, outcome, span),
    "assignments": logic.Assignments,
    # Flows
    "flow": logic.Flow,
    "start": logic.Start,
    "terminal": logic.Terminal,
    "variable": logic.Variable,
    "transition": _transition,
    "event": lambda name, parameters, span: logic.Event(name, parameters or (), span),
    "otherwise": logic.Otherwise,
    "stateless": lambda *values: _transition(None, None, *values),
    "call_event": logic.CallEvent,
    "named_value": logic.NamedValue,
    "refusal": lambda codes, span: logic.Refusal(codes or (), span),
    "always": logic.Always,
    "expect_effect": logic.Expect,
    "set": _set,
    "save": logic.Save,
    "call_effect": logic.CallEffect,
    "record": logic.Record,
    # Cases, tests, policies and templates
    "case": checks.Case,
    "skip": checks.Skip,
    "dataset": lambda name, path, options, span: checks.Dataset(name, path, options or (), span),
    "dataset_test": checks.DatasetTest,
    "policy": checks.Policy,
    "template": checks.Template,
    "title": checks.Title,
    "description": checks.Description,
    "given": checks.Given,
    "steps": checks.Steps,
    "step": lambda name, arguments, span: checks.Step(name, arguments or (), span),
    "expectation": checks.Expectation,
    "plain_expectation": lambda claim, span: checks.Expectation(None, claim, span),
    "rejects": checks.Rejects,
    "saves": lambda records, span: checks.Saves(records or (), span),
    "calls": lambda artifacts, span: checks.Calls(artifacts or (), span),
    "snapshot": checks.Snapshot,
    # Expressions
    "conditional": expressions.Conditional,
    "unary": _unary,
    "name": expressions.Name,
    "member": expressions.Member,
    "index": expressions.Index,
    "slice": expressions.Slice,
    "aggregate": _aggregate,
    "comprehension": lambda element, loop, span: _aggregate(Word("list", span.part(0, 1)), element, loop, span),
    "list_display": lambda *values: expressions.ListDisplay(values[:-1], values[-1]),
    "record_display": _record_display,
    "call": _call,
    "binding": Binding,
    "string": lambda word, span: Literal(word.text, span.text, span),
    "constant": lambda span: Literal(CONSTANTS[span.text], span.text, span),
}
