"""Translates the logic of one decision or knowledge model, which DMN writes as nested boxes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes.walk import walk
from purecore.importers.dmn.codes import Untranslatable, blaming
from purecore.importers.dmn.feel import functions, operators
from purecore.importers.dmn.feel import nodes as f
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.expressions import Translator, record_of
from purecore.importers.dmn.feel.kinds import Kind, Slot, Type
from purecore.importers.dmn.feel.parser import parse_expression, parse_tests
from purecore.importers.dmn.feel.terms import Block, Body, Scope, Term
from purecore.importers.dmn.tables import translate_table
from purecore.importers.xml_nodes import Names
from purecore.importers.xml_reader import Element
from purecore.model.logic.artifacts import RESULT

if TYPE_CHECKING:
    from purecore.importers.dmn.decisions import Decisions
    from purecore.importers.dmn.models import Node

_NOT_BOXES = ("description", "extensionElements", "variable", "question", "allowedAnswers", "formalParameter")
_OTHER_BOXES = ("functionDefinition", "filter", "for", "some", "every")
_BOXES = ("literalExpression", "decisionTable", "context", "invocation", "list", "relation", "conditional")
_DEEPEST_CALL = 30
_UNKNOWN = Type(Kind.UNKNOWN)


def box_in(element: Element | None) -> Element | None:
    return next((each for each in element.children if each.tag in _BOXES + _OTHER_BOXES), None) if element else None


class Boxes:
    def __init__(self, decisions: Decisions, node: Node) -> None:
        self.decisions = decisions
        self.node = node
        self.types = node.model.types
        self.body = Body(decisions.lessons, Names([RESULT, *decisions.input_names.taken]), self._outer)
        self.translator = Translator(self.body, self._invoke)
        self._results: dict[Node, Term] = {}
        self._tables: list[Block] = []
        self._names_inputs = False

    def block(self) -> Block:
        body, element = self.body, self.node.element
        holder = element.first("encapsulatedLogic") if self.node.is_function else element
        if (box := box_in(holder)) is None or holder is None or holder.get("kind", "FEEL") != "FEEL":
            raise Untranslatable("it has no logic written in FEEL")
        if self.node.is_function:
            body.names = Names([RESULT])
        scope = {
            each.get("name"): body.parameter(body.names.claim(each.get("name")), self.types.declared(each))
            for each in holder.every("formalParameter")
        }
        term = self.term(box, scope, self.node.name, self.node.declared.type)
        if not self.node.is_function:
            body.parameters = self.decisions.in_order(body.parameters)
        is_table = box.tag == "decisionTable" and self._tables
        if is_table and self._is_all(self._tables[-1], term):
            block = self._tables[-1]
            block.name, block.parameters = self.node.block_name, body.parameters
            return block
        logic = body.needed_lets(term.written), term.written
        result = Slot(term.type, bool(term.guards))
        return self._with_callees(Block(self.node.block_name, body.parameters, result, logic), logic)

    def _is_all(self, table: Block, term: Term) -> bool:
        """Whether a table needs no formula around it."""
        lets = self.body.needed_lets(term.value)
        called = lets[0].value if len(lets) == 1 and term.value == t.name(lets[0].name.text) else term.value
        is_call = called == t.call(table.name, *map(t.name, table.parameters))
        return is_call and table.parameters.keys() <= self.body.parameters.keys()

    def _with_callees(self, block: Block, logic: tuple[Sequence[object], object]) -> Block:
        called = {each.function.text for each in walk((*logic[0], logic[1])) if isinstance(each, nodes.Call)}
        block.callees = [each for each in self.body.callees if each.name in called]
        block.divides = self.body.divides
        block.depth = 1 + max((each.depth for each in block.callees), default=0)
        if block.depth > _DEEPEST_CALL:
            raise Untranslatable(f"the decisions that it needs are nested more than {_DEEPEST_CALL} deep")
        return block

    def call_table(self, block: Block) -> Term:
        assert isinstance(block.logic, t.TableParts)
        block.name = self.decisions.helper_names.claim(f"{block.name} rules")
        self._tables.append(self._with_callees(block, (block.logic.rows, ())))
        return self.body.result_of(block, map(t.name, block.parameters))

    @contextmanager
    def at(self, element: Element) -> Iterator[None]:
        self.body.lessons.place = span = element.span
        with blaming(span):
            yield

    def term(self, box: Element | None, scope: Scope, name: str, declared: Type = _UNKNOWN) -> Term:
        if box is None:
            return t.constant(None)
        with self.at(box):
            if box.tag == "decisionTable":
                return translate_table(self, box, scope, name, declared)
            term = self._other(box, scope, name)
            if declared.kind is Kind.LIST and term.type.kind in _SCALARS and not term.guards:
                return functions.list_of(self.body, [term])
            self.conform(term, declared)
            return term

    def conform(self, term: Term, declared: Type) -> None:
        """Engines differ over a value that is not of its declared type, so it has no right answer."""
        self.body.lessons.kind(term.type, declared)
        is_sure = declared.kind in _SCALARS and not declared.inferred
        if is_sure and term.type.kind not in (declared.kind, Kind.NULL, Kind.UNKNOWN):
            raise Untranslatable(f"it gives {term.type.kind} where {declared.kind} is declared")

    def _other(self, box: Element, scope: Scope, name: str) -> Term:
        body = self.body
        match box.tag:
            case "literalExpression":
                return self.literal(box, scope)
            case "context":
                return self._context(box, scope, name)
            case "list":
                return functions.list_of(body, self._items(box, scope, name))
            case "relation":
                keys = [column.get("name") for column in box.every("column")]
                rows = [self._items(row, scope, name) for row in box.every("row")]
                if any(len(row) != len(keys) for row in rows):
                    raise Untranslatable("a row of its relation does not have a cell for each column")
                return functions.list_of(body, [record_of(dict(zip(keys, row, strict=True))) for row in rows])
            case "conditional":
                parts = (self.term(box_in(box.first(tag)), scope, name) for tag in ("if", "then", "else"))
                return operators.choose(body, *parts)
            case "invocation":
                arguments = {
                    parameter.get("name"): self.term(box_in(binding), scope, name)
                    for binding in box.every("binding")
                    for parameter in binding.every("parameter")
                }
                return self.translator.call(" ".join(box.text_of("literalExpression", "text").split()), (), arguments)
        raise Untranslatable(f"a `{box.tag}` box is not supported")

    def _items(self, holder: Element, scope: Scope, name: str) -> list[Term]:
        return [self.term(each, scope, name) for each in holder.children if each.tag not in _NOT_BOXES]

    def _context(self, box: Element, scope: Scope, name: str) -> Term:
        entries: dict[str, Term] = {}
        for entry in box.every("contextEntry"):
            if (variable := entry.first("variable")) is None:
                return self.term(box_in(entry), {**scope, **entries}, name)
            key, declared = variable.get("name"), self.types.declared(variable).type
            entries[key] = self.body.let(key, self.term(box_in(entry), {**scope, **entries}, key, declared))
        return record_of(entries)

    def literal(self, element: Element | None, scope: Scope, *, names_inputs: bool = False) -> Term:
        """With `names_inputs`, a name that the model does not declare is an input, as it is in Camunda."""
        if element is None or (text := element.text_of("text")) in ("", "-"):
            return t.constant(None)
        with self.at(element):
            language = self.node.model.foreign_language(element)
            if language and not self.node.model.is_plain(text):
                raise Untranslatable(f"an expression is in `{language}`, and only FEEL is supported")
            self._names_inputs = names_inputs
            term = self.translator.term(parse_expression(text, self.node.model.vocabulary), scope)
            self._names_inputs = False
            return term

    def tests(self, entry: Element) -> f.Tests:
        text = entry.text_of("text")
        if text and (language := self.node.model.foreign_language(entry)):
            raise Untranslatable(f"a cell is in `{language}`, and only FEEL is supported")
        return parse_tests(text, self.node.model.vocabulary)

    def _outer(self, body: Body, name: str) -> Term:
        if self.node.is_function:
            raise Untranslatable(f"`{name}` is not one of its parameters")
        found, output = self.node.model.find(name, self.node, may_add_input=self._names_inputs)
        if found.is_input:
            return body.parameter(self.decisions.input_name(found), found.declared)
        if found.is_function:
            raise Untranslatable(f"`{name}` is a function, which is supported only in a call")
        if found not in self._results:
            block = self.decisions.needed(found)
            body.parameters.update(block.parameters)
            term = body.result_of(block, map(t.name, block.parameters))
            self._results[found] = term if block.witnesses else body.let(name, term)
        return self.translator.field(self._results[found], output) if output else self._results[found]

    def _invoke(self, function: str, positional: Sequence[Term], named: Mapping[str, Term]) -> Term | None:
        if (found := self.node.model.nodes.get(function)) is None or not found.is_function:
            return None
        block, lessons = self.decisions.needed(found), self.body.lessons
        keys = [each.get("name") for each in found.element.every("encapsulatedLogic", "formalParameter")]
        if named.keys() - set(keys) or (not named and len(positional) != len(keys)):
            raise Untranslatable(f"it calls `{function}` with other arguments than that takes")
        arguments = list(positional) or [named.get(key, t.constant(None)) for key in keys]
        for argument, slot in zip(arguments, block.parameters.values(), strict=True):
            lessons.receive(slot, Slot(argument.type, bool(argument.guards)))
            for value in t.outcomes(argument.written):
                lessons.member(slot.type, value)
        return self.body.result_of(block, (each.written for each in arguments))


_SCALARS = frozenset(Kind) - {Kind.LIST, Kind.CONTEXT, Kind.NULL, Kind.UNKNOWN}
