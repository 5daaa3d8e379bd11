"""A translated expression, with the conditions under which it is not null.

In FEEL nearly everything gives null when an operand is null or wrong. In the language that is an error, so a term
carries its guards along, and they are written once, around the whole.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import reduce
from typing import NamedTuple, TypeAlias

import attrs

from purecore.grammar.formatting.quoting import NOWHERE, literal, word
from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes.expressions import Expression, Scalar
from purecore.grammar.nodes.logic import Let, Row
from purecore.grammar.nodes.walk import walk
from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel.kinds import Kind, Lessons, Slot, Type, type_of
from purecore.importers.xml_nodes import Names
from purecore.model.values import is_number

TRUE, FALSE, NULL = literal(True), literal(False), literal(None)
# It stands for a function or a range, and no block that reads it is written.
NO_VALUE = "no value"
_DEEPEST_CALL = 30
_OPPOSITES = {"==": "!=", "!=": "==", "in": "not in", "not in": "in"}


def name(text: str) -> Expression:
    return nodes.Name(word(text), NOWHERE)


def binary(left: Expression, operator: str, right: Expression) -> Expression:
    return nodes.Binary(left, word(operator), right, NOWHERE)


def call(function: str, *arguments: Expression) -> Expression:
    return nodes.Call(word(function), arguments, (), NOWHERE)


def member(target: Expression, field: str) -> Expression:
    return nodes.Member(target, word(field), NOWHERE)


def aggregate(
    function: str, element: Expression, variable: str, source: Expression, only: Expression | None = None
) -> Expression:
    return nodes.Aggregate(word(function), element, word(variable), source, None if only == TRUE else only, NOWHERE)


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
    `parts` are the items, entries or ends of what is written out, and `apply` calls a function.
    """

    value: Expression
    type: Type
    guards: tuple[Expression, ...] = ()
    whole: Expression | None = None
    slot: Slot | None = None
    truth: tuple[Expression, Expression] | None = None
    parts: Mapping[str, Term] | None = None
    apply: Apply | None = None

    @property
    def items(self) -> list[Term] | None:
        return list(self.parts.values()) if self.parts is not None and self.type.kind is Kind.LIST else None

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

    @property
    def number(self) -> int | Decimal | None:
        """Its value, if it is a number that is written out."""
        return self.literal.value if self.literal and is_number(self.literal.value) else None

    def knowing(self, facts: Iterable[Expression]) -> Term:
        known = set(facts)
        return attrs.evolve(self, guards=tuple(guard for guard in self.guards if guard not in known))


# It takes the arguments by position, and those by name.
Apply: TypeAlias = Callable[[Sequence[Term], Mapping[str, Term]], Term]


def function(apply: Apply) -> Term:
    return Term(name(NO_VALUE), Type(Kind.FUNCTION), apply=apply)


def constant(value: Scalar, kind: Kind | None = None) -> Term:
    return Term(literal(value), Type(kind) if kind else type_of(value), (FALSE,) if value is None else ())


def derived(value: Expression, type: Type | Kind, *sources: Term, unless_null: Iterable[Expression] = ()) -> Term:
    """A value that is null if any of its sources is."""
    guards = tuple(dict.fromkeys([*(guard for source in sources for guard in source.guards), *unless_null]))
    guards = tuple(guard for guard in guards if guard != TRUE)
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
    # Whether only the model's own logic gives it some of its arguments.
    is_helper: bool = False


class TableParts(NamedTuple):
    """A table's parts. `outputs` are what one row gives, and the last `default_rows` stand for its defaults."""

    hit: str
    columns: list[Expression]
    outputs: dict[str, Slot]
    rows: list[Row]
    default_rows: int


class Body:
    """The parameters and the `let` lines of the block that is being written. `helper_names` are the model's."""

    def __init__(self, title: str, lessons: Lessons, names: Names, helper_names: Names) -> None:
        self.title, self.lessons, self.names, self.helper_names = title, lessons, names, helper_names
        names.taken.add(NO_VALUE)
        self.parameters: dict[str, Slot] = {}
        self.locals: dict[str, Slot] = {}
        self.lets: list[Let] = []
        self.callees: dict[Block, None] = {}
        self.divides = False
        self.is_camunda = False
        # How many functions have been written out in it.
        self.expansions = 0
        self._loop_variables: list[str] = []

    def parameter(self, text: str, slot: Slot) -> Term:
        self.parameters[text] = slot
        return stored(name(text), slot)

    def let(self, wanted: str, term: Term) -> Term:
        """Give a term a name, so that it can be guarded, and is written only once."""
        is_plain = term.type.kind is Kind.NULL or term.literal or term.type.is_static()
        return term if is_plain else self.local(wanted, term)

    def local(self, wanted: str, term: Term) -> Term:
        local = self.names.claim(wanted)
        self.lets.append(Let(word(local), term.written, NOWHERE))
        self.locals[local] = Slot(term.type, bool(term.guards))
        return attrs.evolve(stored(name(local), self.locals[local]), parts=term.parts)

    def shared(self, term: Term) -> Term:
        """A term that may be written several times."""
        is_short = sum(isinstance(part, nodes.Name | nodes.Literal) for part in walk(term.value)) <= 3
        is_place = isinstance(term.value, nodes.Name | nodes.Member | nodes.Binary | nodes.Unary | nodes.Index)
        return term if is_place and is_short else self.let("part", term)

    @contextmanager
    def loop(self, wanted: str, slot: Slot) -> Iterator[tuple[str, Term]]:
        """The variable of a comprehension, and what it holds. Its parts must be `enclosed` before the loop ends."""
        variable = self.names.claim(wanted)
        self.locals[variable] = slot
        self._loop_variables.append(variable)
        try:
            yield variable, stored(name(variable), slot)
        finally:
            inner = self._lets_in_loop()
            self.lets = [line for line in self.lets if line.name.text not in inner]
            self._loop_variables.pop()

    def enclosed(self, expression: Expression, result: Slot) -> Expression:
        """A comprehension has no `let` lines, so a part that needs some becomes a formula of its own."""
        inner = self._lets_in_loop()
        if not (lets := [line for line in self.needed_lets(expression) if line.name.text in inner]):
            return expression
        used, slots = names_in((*lets, expression)), {**self.parameters, **self.locals}
        parameters = {key: slot for key, slot in slots.items() if key in used and key not in inner}
        title = self.helper_names.claim(f"{self.title} for {self._loop_variables[-1]}")
        block = self.with_callees(Block(title, parameters, result, (lets, expression)), (*lets, expression))
        self.callees[block] = None
        return call(title, *map(name, parameters))

    def reads_loop(self, expression: Expression) -> bool:
        return not {self._loop_variables[-1], *self._lets_in_loop()}.isdisjoint(names_in(expression))

    def _lets_in_loop(self) -> set[str]:
        found = {self._loop_variables[-1]}
        for line in self.lets:
            if not found.isdisjoint(names_in(line.value)):
                found.add(line.name.text)
        return found - {self._loop_variables[-1]}

    def with_callees(self, block: Block, logic: tuple[object, ...]) -> Block:
        if NO_VALUE in names_in(logic):
            raise Untranslatable("it chooses, compares or stores a function or a range")
        called = {each.function.text for each in walk(logic) if isinstance(each, nodes.Call)}
        block.callees = [each for each in self.callees if each.name in called]
        block.divides = self.divides
        block.depth = 1 + max((each.depth for each in block.callees), default=0)
        if block.depth > _DEEPEST_CALL:
            raise Untranslatable(f"the decisions that it needs are nested more than {_DEEPEST_CALL} deep")
        return block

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
