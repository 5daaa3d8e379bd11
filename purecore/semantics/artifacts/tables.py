"""Checks decision tables, and turns each input cell into a condition on its column."""

from __future__ import annotations

from typing import NamedTuple

from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes import logic
from purecore.grammar.nodes.lines import Word
from purecore.model import types as t
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.logic.printing import expression_text
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import counted, listed
from purecore.model.types import shapes
from purecore.model.types.base import Shape
from purecore.model.values import Value
from purecore.semantics.artifacts.blocks import Labels
from purecore.semantics.expressions.checker import Checker
from purecore.semantics.expressions.context import Context, Typed
from purecore.semantics.expressions.guards import Place, place_of
from purecore.semantics.expressions.operations import compare
from purecore.semantics.expressions.signatures import Signature
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.symbols import Sort
from purecore.semantics.types.arguments import option_value
from purecore.semantics.types.shapes import NUMBERS, ORDERED, members_of

_RANKING = (a.HitPolicy.PRIORITY, a.HitPolicy.OUTPUT_ORDER)
_AGGREGATING = {a.HitPolicy.SUM: NUMBERS, a.HitPolicy.MIN: ORDERED, a.HitPolicy.MAX: ORDERED}


class _Column(NamedTuple):
    value: Typed
    place: Place


class _Test(NamedTuple):
    """`on_null` is what the test gives for a null input, if that is known."""

    condition: e.Expression
    text: str
    on_null: bool | None


def check_table(node: logic.Table, signature: Signature, checker: Checker, context: Context) -> a.Artifact:
    work = checker.work
    setbacks = work.setbacks
    columns, outputs = _read_header(node.header, signature, checker, context)
    priorities = _check_hit_policy(signature, outputs, checker) if work.setbacks == setbacks else ()
    if not node.rows:
        work.error(DeclarationCode.EMPTY_BODY, f"`{signature.name}` has a header but no row.", node.name.span)
    rows, labels = [], Labels()
    for row in node.rows if work.setbacks == setbacks else ():
        if len(row.cells) != len(node.header.columns):
            message = f"This row has {counted(len(row.cells), 'cell')}, but the header has {len(node.header.columns)}."
            work.clash(DeclarationCode.RAGGED_TABLE, message, row.span, node.header.span, "the header")
            continue
        tests = [_input_cell(cell, column, checker, context) for cell, column in zip(row.cells, columns, strict=False)]
        tested = [(test, column) for test, column in zip(tests, columns, strict=True) if test]
        inner = context.knowing(frozenset(column.place for test, column in tested if test.on_null is False))
        cells = zip(row.cells[len(columns) :], outputs, strict=True)
        values = {output.name: _output_cell(cell, output, signature, checker, inner) for cell, output in cells}
        label = labels.make("|".join(test.text if test else "-" for test in tests) or "-")
        rows.append(a.Row(label, tuple(test and test.condition for test in tests), values, span=row.span))
        if signature.hit is a.HitPolicy.FIRST and len(tested) == 1 and tested[0][0].on_null:
            context = context.knowing(frozenset({tested[0][1].place}))
    return a.DecisionTable(
        **signature.shared_fields(),
        hit=signature.hit,
        columns=tuple(column.value.expression for column in columns),
        rows=tuple(rows),
        priorities=priorities,
        only_reached_gaps=any(each.key.text == "gaps" and option_value(each) == "reached" for each in node.options),
    )


def _read_header(
    header: logic.TableHeader, signature: Signature, checker: Checker, context: Context
) -> tuple[list[_Column], list[t.Field]]:
    work = checker.work
    if not signature.produced:
        work.setbacks += 1
        return [], []
    waiting = {output.name: output for output in signature.produced}
    cells, outputs = list(header.columns), list[t.Field]()
    while cells and len(cells[-1].path) == 1 and (output := waiting.pop(cells[-1].path[0].text, None)):
        work.refer(cells.pop().span, output.span, Sort.OUTPUT, output.type)
        outputs.insert(0, output)
    if waiting:
        message = f"The header must end with a column for each output, and {listed(waiting, 'and')} is not there."
        if cells and cells[-1].path[0].text not in context.names:
            work.unknown(DeclarationCode.BAD_TABLE_HEADER, message, cells[-1].path[0], waiting)
        else:
            work.error(DeclarationCode.BAD_TABLE_HEADER, message, header.span)
        return [], []
    columns = []
    for (first, *fields), span in cells:
        path: nodes.Expression = nodes.Name(first, first.span)
        for field in fields:
            path = nodes.Member(path, field, span)
        columns.append(_Column(checker.infer(path, context), place_of(path)))
    return columns, outputs


def _check_hit_policy(
    signature: Signature, outputs: list[t.Field], checker: Checker
) -> tuple[tuple[str, tuple[Value, ...]], ...]:
    hit, problem = signature.hit, ""
    ranked = tuple((each.name, tuple(members)) for each in outputs if (members := members_of(each.type)))
    if hit in _RANKING and not ranked:
        problem = "needs an `Enum` output, whose members are the priorities from highest to lowest"
    elif (hit in _AGGREGATING or hit is a.HitPolicy.COUNT) and len(outputs) > 1:
        problem = "needs a table with one output"
    elif hit in _AGGREGATING and not shapes(outputs[0].type) <= _AGGREGATING[hit] | {Shape.ANY}:
        problem = "needs an output that is " + (
            "a number" if hit is a.HitPolicy.SUM else "a number, a string or a date"
        )
    if problem:
        checker.work.error(DeclarationCode.BAD_OPTION, f"`hit={hit}` {problem}.", signature.span)
    return ranked if hit in _RANKING else ()


def _bare_member(node: nodes.Expression, type: t.Type, context: Context) -> nodes.Expression:
    """In an enum's column a bare word is a member. One that is not, and names no input, is a misspelt member."""
    if not isinstance(node, nodes.Name) or not (members := members_of(type)):
        return node
    word = node.name.text
    closed = all(isinstance(each, t.EnumType | t.NullType) for each in t.alternatives(type))
    return nodes.Literal(word, word, node.span) if word in members or (closed and word not in context.names) else node


def _input_cell(cell: logic.Cell, column: _Column, checker: Checker, context: Context) -> _Test | None:
    if isinstance(cell, logic.EmptyCell):
        checker.work.error(DeclarationCode.BAD_CELL, "This cell is empty.", cell.span, "Write `-` for any value.")
    if not isinstance(cell, logic.ChoiceCell):
        return None
    tests = [_cell_test(test, column, checker, context) for test in cell.tests]
    condition = tests[0].condition if len(tests) == 1 else e.Or(tuple(test.condition for test in tests), span=cell.span)
    text = ",".join(test.text for test in tests)
    verdicts = {test.on_null for test in tests}
    on_null = True if True in verdicts else None if None in verdicts else False
    if cell.negated:
        return _Test(e.Not(condition, span=cell.span), f"not({text})", None if on_null is None else not on_null)
    return _Test(condition, text, on_null)


def _cell_test(test: logic.CellTest, column: _Column, checker: Checker, context: Context) -> _Test:
    subject, declared = column.value

    def against(operator: str, operand: nodes.Expression, span: Span) -> e.Binary:
        type = t.without_null(declared) if operator in e.ORDERINGS else declared
        value = checker.infer(_bare_member(operand, type, context), context, type)
        return compare(checker, operator, (Typed(subject, type), span), (value, operand.span), span)

    if isinstance(test, logic.Range):
        low = against(">=" if test.includes_low else ">", test.low, test.span)
        high = against("<=" if test.includes_high else "<", test.high, test.span)
        opening, closing = "[" if test.includes_low else "(", "]" if test.includes_high else ")"
        bounds, text = [low, high], f"{opening}{expression_text(low.right)}..{expression_text(high.right)}{closing}"
    else:
        operator, operand = (test.operator.text, test.operand) if isinstance(test, logic.Comparison) else ("==", test)
        bounds = [comparison := against(operator, operand, test.span)]
        text = ("" if operator == "==" else operator) + expression_text(comparison.right)
        if operator not in e.ORDERINGS:
            other = comparison.right
            on_null = (other.value is None) == (operator == "==") if isinstance(other, e.Literal) else None
            return _Test(comparison, text, on_null)
    if t.is_nullable(declared):
        # Null is in no range, rather than a fault.
        bounds.insert(0, e.Binary("!=", subject, e.Literal(None, type=t.NULL), span=test.span, type=t.BOOL))
    return _Test(bounds[0] if len(bounds) == 1 else e.And(tuple(bounds), span=test.span), text, on_null=False)


def _output_cell(
    cell: logic.Cell, output: t.Field, signature: Signature, checker: Checker, context: Context
) -> e.Expression:
    match cell:
        case logic.ChoiceCell(tests=(value,)) if not isinstance(value, logic.Comparison | logic.Range):
            if cell.negated:
                value = nodes.Unary(Word("not", cell.span), value, cell.span)
            # What is only counted may be anything.
            wanted = t.ANY if signature.hit is a.HitPolicy.COUNT and shapes(output.type) <= NUMBERS else output.type
            return checker.check(_bare_member(value, wanted, context), wanted, context)
    hint = "Write `null` for no value." if isinstance(cell, logic.AnyCell | logic.EmptyCell) else ""
    message = f"`{output.name}` is an output, so this cell needs one value or expression."
    checker.work.error(DeclarationCode.BAD_CELL, message, cell.span, hint)
    return e.NOTHING
