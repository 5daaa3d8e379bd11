"""Nodes for blocks and flows."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from purecore.grammar.nodes.declarations import Parameter, Require, Rule, Signature
from purecore.grammar.nodes.expressions import Binding, Call, Expression, Literal
from purecore.grammar.nodes.lines import Word
from purecore.grammar.nodes.types import Option, TypeExpression
from purecore.model.source.spans import Span


class Validation(NamedTuple):
    name: Word
    signature: Signature
    condition: Expression
    span: Span


class ValidationSet(NamedTuple):
    name: Word
    signature: Signature
    rules: tuple[Rule, ...]
    span: Span


class Let(NamedTuple):
    name: Word
    value: Expression
    span: Span


class FormulaBody(NamedTuple):
    """`require`, `let x = ...` and `output = ...` lines between braces."""

    lines: tuple[Require | Let | Binding, ...]
    span: Span


class Formula(NamedTuple):
    name: Word
    signature: Signature
    body: Expression | FormulaBody
    span: Span


class Comparison(NamedTuple):
    """`>= 700` in a cell. The operator is `<`, `<=`, `>`, `>=`, `==` or `!=`."""

    operator: Word
    operand: Expression
    span: Span


class Range(NamedTuple):
    """`[low..high)` in a cell."""

    low: Expression
    high: Expression
    includes_low: bool
    includes_high: bool
    span: Span


CellTest: TypeAlias = Comparison | Range | Expression


class AnyCell(NamedTuple):
    """`-`."""

    span: Span


class EmptyCell(NamedTuple):
    """Nothing between two bars. The span covers both."""

    span: Span


class ChoiceCell(NamedTuple):
    """One test or several, parted by commas; `negated` when the whole cell is `not(...)`.

    An output cell is a choice of one expression. If it is negated, it is the `not` of that expression.
    """

    tests: tuple[CellTest, ...]
    negated: bool
    span: Span


Cell: TypeAlias = AnyCell | EmptyCell | ChoiceCell


class Column(NamedTuple):
    """A header cell: a name, then any fields."""

    path: tuple[Word, ...]
    span: Span


class TableHeader(NamedTuple):
    columns: tuple[Column, ...]
    span: Span


class Row(NamedTuple):
    cells: tuple[Cell, ...]
    span: Span


class Table(NamedTuple):
    """Rows are as written, ragged or not. A Markdown rule under the header leaves no node."""

    name: Word
    signature: Signature
    options: tuple[Option, ...]
    header: TableHeader
    rows: tuple[Row, ...]
    span: Span
    requires: tuple[Require, ...] = ()


class Assignments(NamedTuple):
    """A leaf that names its outputs: `a = 1, b = 2`."""

    bindings: tuple[Binding, ...]
    span: Span


class Branches(NamedTuple):
    """Branches between braces, as written: `otherwise` may be missing or misplaced."""

    branches: tuple[Branch, ...]
    span: Span
    requires: tuple[Require, ...] = ()


class Branch(NamedTuple):
    """`when condition ...`, or `otherwise ...`, which has no condition."""

    condition: Expression | None
    outcome: Expression | Assignments | Branches
    span: Span


class Tree(NamedTuple):
    name: Word
    signature: Signature
    body: Branches
    span: Span


class Start(NamedTuple):
    state: Word
    span: Span


class Terminal(NamedTuple):
    states: tuple[Word, ...]
    span: Span


class Variable(NamedTuple):
    name: Word
    type: TypeExpression
    initial: Expression
    span: Span


class Always(NamedTuple):
    name: Word
    condition: Expression
    span: Span


class Set(NamedTuple):
    """With a `part`, such as `m[k].field`, only that changes. `name` is then the word that it starts with."""

    name: Word
    value: Expression
    span: Span
    part: Expression | None = None


class Expect(NamedTuple):
    condition: Expression
    span: Span


class Record(NamedTuple):
    """`entity(field = value)`, after `save` or `saves`."""

    entity: Word
    fields: tuple[Binding, ...]
    span: Span


class Save(NamedTuple):
    record: Record
    span: Span


class CallEffect(NamedTuple):
    call: Call
    span: Span


Effect: TypeAlias = Set | Save | CallEffect | Expect


class Event(NamedTuple):
    name: Word
    parameters: tuple[Parameter, ...]
    span: Span


class NamedValue(NamedTuple):
    """`body.name`, which the transition reads, or `body.private = true`, which it fixes."""

    path: tuple[Word, ...]
    value: Expression | None
    span: Span


class CallEvent(NamedTuple):
    """`on call Action(values) as user`."""

    name: Word
    values: tuple[NamedValue, ...]
    user: Word | None
    span: Span


class Refusal(NamedTuple):
    """`rejects 403, 404`, or `rejects CODE`."""

    codes: tuple[Literal | Word, ...]
    span: Span


class Otherwise(NamedTuple):
    span: Span


class Transition(NamedTuple):
    """`source -> target: label on event when guard rejects code { effects }`.

    It has a label, an event or both. One with no states holds wherever the flow waits.
    """

    source: Word | None
    target: Word | None
    label: Word | None
    event: Event | CallEvent | None
    guard: Expression | Otherwise | None
    effects: tuple[Effect, ...]
    span: Span
    refusal: Refusal | None = None


FlowLine: TypeAlias = Start | Terminal | Variable | Always | Transition


class Flow(NamedTuple):
    name: Word
    signature: Signature
    body: tuple[FlowLine, ...]
    span: Span
