"""A translated expression, with the conditions under which it is not null.

In FEEL nearly everything gives null when an operand is null or wrong. In the language that is an error, so a term
carries its guards along, and they are written once, around the whole.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import attrs

from purecore.grammar.formatting.quoting import NOWHERE, literal, word
from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes.expressions import Expression, Scalar
from purecore.grammar.nodes.logic import Let, Row
from purecore.grammar.nodes.walk import walk
from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel.kinds import Kind, Lessons, Slot, Type, type_of
from purecore.importers.xml_nodes import Names

TRUE, FALSE, NULL = literal(True), literal(False), literal(None)
_OPPOSITES = {"==": "!=", "!=": "==", "in": "not in", "not in": "in"}


def name(text: str) -> Expression:
    return nodes.Name(word(text), NOWHERE)


def binary(left: Expression, operator: str, right: Expression) -> Expression:
    return nodes.Binary(left, word(operator), right, NOWHERE)


def call(function: str, *arguments: Expression) -> Expression:
    return nodes.Call(word(function), arguments, (), NOWHERE)


def member(target: Expression, field: str) -> Expression:
    return nodes.Member(target, word(field), NOWHERE)


def conditional(condition: Expression, consequent: Expression, alternative: Expression) -> Expression:
    if condition in (TRUE, FALSE):
        return consequent if condition == TRUE else alternative
    return nodes.Conditional(condition, consequent, alternative, NOWHERE)


def negation(condition: Expression) -> Expression:
    if isinstance(condition, nodes.Binary) and (opposite := _OPPOSITES.get(condition.operator.text)):
        return condition._replace(operator=word(opposite))
    if isinstance(condition, nodes.Unary):
        return condition.operand
    return literal(condition == FALSE) if condition in (TRUE, FALSE) else nodes.Unary(word("not"), condition, NOWHERE)


def operands(condition: Expression, connective: str) -> list[Expression]:
    if isinstance(condition, nodes.Binary) and condition.operator.text == connective:
        return operands(condition.left, connective) + operands(condition.right, connective)
    return [condition]


def connected(connective: str, conditions: Iterable[Expression]) -> Expression:
    neutral, deciding = (TRUE, FALSE) if connective == "and" else (FALSE, TRUE)
    parts = dict.fromkeys(part for each in conditions for part in operands(each, connective) if part != neutral)
    if not parts or deciding in parts:
        return deciding if parts else neutral
    return reduce(lambda left, right: binary(left, connective, right), parts)


def names_in(tree: object) -> list[str]:
    return list(dict.fromkeys(node.name.text for node in walk(tree) if isinstance(node, nodes.Name)))


def outcomes(expression: Expression) -> list[Scalar]:
    """The constants that an expression may give outright."""
    if isinstance(expression, nodes.Conditional):
        return outcomes(expression.consequent) + outcomes(expression.alternative)
    return [expression.value] if isinstance(expression, nodes.Literal) else []


@attrs.frozen
class Term:
    """`value` may be read only where every guard holds. `whole`, if given, is right everywhere and may be null.

    `truth` is when a condition is true and when it is false, if that is shorter than its guards would make it.
    """

    value: Expression
    type: Type
    guards: tuple[Expression, ...] = ()
    whole: Expression | None = None
    slot: Slot | None = None
    truth: tuple[Expression, Expression] | None = None

    @property
    def written(self) -> Expression:
        if not self.guards:
            return self.value
        return self.whole or conditional(connected("and", self.guards), self.value, NULL)

    @property
    def is_true(self) -> Expression:
        return self.truth[0] if self.truth else connected("and", (*self.guards, self.value))

    @property
    def is_false(self) -> Expression:
        return self.truth[1] if self.truth else connected("and", (*self.guards, negation(self.value)))

    @property
    def literal(self) -> nodes.Literal | None:
        return self.value if isinstance(self.value, nodes.Literal) and not self.guards else None

    def knowing(self, facts: Iterable[Expression]) -> Term:
        known = set(facts)
        return attrs.evolve(self, guards=tuple(guard for guard in self.guards if guard not in known))


def constant(value: Scalar, kind: Kind | None = None) -> Term:
    return Term(literal(value), Type(kind) if kind else type_of(value), (FALSE,) if value is None else ())


def derived(value: Expression, type: Type | Kind, *sources: Term, unless_null: Iterable[Expression] = ()) -> Term:
    """A value that is null if any of its sources is."""
    guards = tuple(dict.fromkeys([*(guard for source in sources for guard in source.guards), *unless_null]))
    return constant(None) if FALSE in guards else Term(value, Type(type) if isinstance(type, Kind) else type, guards)


def stored(place: Expression, slot: Slot, *sources: Term) -> Term:
    """What a name, a field or an item holds."""
    if slot.type.kind is Kind.NULL:
        return constant(None)
    outer = derived(place, slot.type, *sources)
    own = (binary(place, "!=", NULL),) if slot.nullable else ()
    return attrs.evolve(outer, guards=outer.guards + own, whole=outer.written, slot=slot)


@attrs.define(eq=False)
class Block:
    """A table or a formula that has been written.

    A table with several outputs gives a null for each when no rule matches, where FEEL gives one null. Then
    `witnesses` are the outputs to look at. A block that `divides` gives numbers which others may round otherwise.
    """

    name: str
    parameters: dict[str, Slot]
    result: Slot
    logic: TableParts | tuple[list[Let], Expression]
    callees: Sequence[Block] = ()
    witnesses: Sequence[str] = ()
    divides: bool = False
    depth: int = 1


class TableParts(NamedTuple):
    """A table's parts. `outputs` are what one row gives, and the last `default_rows` stand for its defaults."""

    hit: str
    columns: list[Expression]
    outputs: dict[str, Slot]
    rows: list[Row]
    default_rows: int


class Body:
    """The parameters and the `let` lines of the block that is being written."""

    def __init__(self, lessons: Lessons, names: Names, outer: Callable[[Body, str], Term]) -> None:
        self.lessons = lessons
        self.names = names
        self.outer = outer
        self.parameters: dict[str, Slot] = {}
        self.locals: dict[str, Slot] = {}
        self.lets: list[Let] = []
        self.loop_variables: list[str] = []
        self.callees: dict[Block, None] = {}
        self.divides = False

    def parameter(self, text: str, slot: Slot) -> Term:
        self.parameters[text] = slot
        return stored(name(text), slot)

    def let(self, wanted: str, term: Term) -> Term:
        """Give a term a name, so that it can be guarded, and is written only once."""
        return term if term.type.kind is Kind.NULL or term.literal else self.local(wanted, term)

    def local(self, wanted: str, term: Term) -> Term:
        if self._is_in_loop(term):
            raise Untranslatable("what may be null inside `some` or `every` is too involved")
        local = self.names.claim(wanted)
        self.lets.append(Let(word(local), term.written, NOWHERE))
        self.locals[local] = Slot(term.type, bool(term.guards))
        return stored(name(local), self.locals[local])

    def _is_in_loop(self, term: Term) -> bool:
        return bool(self.loop_variables) and not set(self.loop_variables).isdisjoint(names_in(term.written))

    def shared(self, term: Term) -> Term:
        """A term that may be written several times."""
        is_place = isinstance(term.value, nodes.Name | nodes.Member)
        return term if is_place or self._is_in_loop(term) else self.let("part", term)

    def guarded(self, term: Term) -> Term:
        """A term whose guards let the compiler see that its value is not null."""
        is_opaque = term.guards and term.value is term.whole and not term.slot
        return self.let("part", term) if is_opaque else term

    def result_of(self, block: Block, arguments: Iterable[Expression]) -> Term:
        self.callees[block] = None
        self.divides |= block.divides
        called = call(block.name, *arguments)
        if block.result.type.kind is Kind.NULL:
            return constant(None)
        if not block.witnesses:
            return opaque(called, block.result.type, nullable=block.result.nullable)
        outputs = self.local(block.name, Term(called, block.result.type))
        matched = connected("or", (binary(member(outputs.value, each), "!=", NULL) for each in block.witnesses))
        return derived(outputs.value, outputs.type, unless_null=[matched])

    def needed_lets(self, results: object) -> list[Let]:
        needed, kept = set(names_in(results)), []
        for line in reversed(self.lets):
            if line.name.text in needed:
                needed.update(names_in(line.value))
                kept.append(line)
        return kept[::-1]


def opaque(whole: Expression, type: Type, *, nullable: bool) -> Term:
    """A value of which it is known only whether it may be null. `Body.guarded` makes it fit to be an operand."""
    if whole == NULL:
        return constant(None)
    return Term(whole, type, (binary(whole, "!=", NULL),) if nullable else (), whole)


Scope = Mapping[str, Term]
