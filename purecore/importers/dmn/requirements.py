"""Writes the block of one node, and gives its logic the values of the inputs, decisions and functions that it names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from purecore.importers.dmn.boxes import Boxes
from purecore.importers.dmn.codes import Mismatch, Static, Untranslatable
from purecore.importers.dmn.feel import conformance, containers, operators
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.expressions import closure
from purecore.importers.dmn.feel.kinds import Kind, Slot, Type
from purecore.importers.dmn.feel.terms import Block, Body, Scope, Term
from purecore.importers.dmn.models import Node, box_in
from purecore.importers.xml_nodes import Names
from purecore.model.logic.artifacts import RESULT

if TYPE_CHECKING:
    from purecore.importers.dmn.decisions import Decisions


def block_of(node: Node, decisions: Decisions) -> Block:
    names = Names([RESULT] if node.is_function else [RESULT, *decisions.input_names.taken])
    body = Body(node.name, decisions.lessons, names, decisions.helper_names)
    body.is_camunda = node.model.is_camunda
    if any(slot.type.is_static() for slot in node.formals.values()):
        raise Static("it takes a function")
    scope = {name: body.parameter(names.claim(name), slot) for name, slot in node.formals.items()}
    requirements = _Requirements(decisions, body, node, None)
    boxes = Boxes(body, node, requirements.value_of)
    term = requirements.service(node, scope) if node.is_service else boxes.logic(scope)
    if term.type.is_static():
        raise Static("it gives a function or a range")
    decisions.needs[node] = requirements.needs
    if not node.is_function:
        body.parameters = decisions.in_order(body.parameters)
    box, (block, call) = box_in(node.holder), boxes.last_table or (None, None)
    if (
        block
        and box
        and box.tag == "decisionTable"
        and term is call
        and block.parameters.keys() <= body.parameters.keys()
    ):
        # The table needs no formula around it.
        block.name, block.parameters, block.is_helper = node.block_name, body.parameters, node.is_function
        return block
    lets = body.needed_lets(term.written)
    block = Block(node.block_name, body.parameters, containers.slot_of(term), (lets, term.written))
    return body.with_callees(block, (*lets, term.written))


class _Requirements:
    """Within a decision service, its arguments are `given` in place of the model's inputs and of some decisions."""

    def __init__(self, decisions: Decisions, body: Body, owner: Node, given: Mapping[Node, Term] | None) -> None:
        self._decisions, self._body, self._owner, self._given = decisions, body, owner, given
        self._values = dict(given or {})
        # The decisions that were read, at any depth.
        self.needs: set[Node] = set()

    def value_of(self, node: Node) -> Term:
        if node not in self._values:
            self._values[node] = self._value_of(node)
        return self._values[node]

    def service(self, service: Node, scope: Scope) -> Term:
        given = {node: scope[node.name] for node in service.service_inputs}
        inner = _Requirements(self._decisions, self._body, self._owner, given)
        results = {node.name: inner.value_of(node) for node in service.linked("outputDecision")}
        if not results:
            raise Untranslatable("it has no output decision")
        term = next(iter(results.values())) if len(results) == 1 else containers.record_of(results)
        return conformance.as_declared(self._body, term, service.result_type)

    def _value_of(self, node: Node) -> Term:
        decisions, body = self._decisions, self._body
        if node.is_function:
            return t.function(partial(self._invoke, node))
        if node.is_input:
            if self._given is not None:
                raise Untranslatable(f"its decision service is not given `{node.name}`")
            return body.parameter(decisions.input_name(node), decisions.input_slot(node, self._owner))
        self.needs.add(node)
        outcome = decisions.open_outcome(node)
        replaced = {each for each in self._given or () if not each.is_input}
        if isinstance(outcome, Static) or (replaced and not decisions.needs.get(node, replaced).isdisjoint(replaced)):
            return body.let(node.name, self._written_out(node, {}))
        block = decisions.needed(node)
        self.needs |= decisions.needs[node]
        term = self._call(block, [self.value_of(decisions.inputs[name]) for name in block.parameters])
        return term if block.witnesses else body.let(node.name, term)

    def _written_out(self, node: Node, scope: Scope) -> Term:
        with self._decisions.opened(node):
            return self.service(node, scope) if node.is_service else Boxes(self._body, node, self.value_of).logic(scope)

    def _invoke(self, function: Node, positional: Sequence[Term], named: Mapping[str, Term]) -> Term:
        """A call of its block, if it has one that takes such arguments."""
        body, formals = self._body, function.declared_formals
        try:
            arguments = conformance.bound(body, formals, positional, named)
        except Mismatch as problem:
            return operators.or_null(body, problem)
        outcome = self._decisions.open_outcome(function)
        if isinstance(outcome, Block) and all(map(_suits, outcome.parameters.values(), arguments)):
            return self._call(outcome, arguments)
        for slot, argument in zip(function.formals.values(), arguments, strict=True):
            body.lessons.kind(slot.type, argument.type)
        apply = closure(body, formals, partial(self._written_out, function)).apply
        assert apply is not None
        try:
            return apply(arguments, {})
        except Untranslatable:
            if not isinstance(outcome, Block | Static):
                self._decisions.needed(function)
            raise

    def _call(self, block: Block, arguments: Sequence[Term]) -> Term:
        lessons = self._body.lessons
        for argument, slot in (pairs := list(zip(arguments, block.parameters.values(), strict=True))):
            if argument.slot is not slot:
                lessons.receive(slot, containers.slot_of(argument))
                for value in t.outcomes(argument.written):
                    lessons.member(slot.type, value)
        # A record that is written out in a call may have no field that the parameter lacks.
        given = (self._body.shared(each) if _has_more(each.type, slot.type) else each for each, slot in pairs)
        result = self._body.result_of(block, [each.written for each in given])
        return conformance.if_allowed(self._body, result, ((each, slot.type) for each, slot in pairs))


def _has_more(actual: Type, wanted: Type, depth: int = 8) -> bool:
    if actual is wanted or not depth:
        return False
    inner = [(slot, wanted.fields.get(key)) for key, slot in actual.fields.items()]
    inner += [(actual.item, wanted.item)] if actual.item and wanted.item else []
    return any(other is None or _has_more(slot.type, other.type, depth - 1) for slot, other in inner)


def _suits(parameter: Slot, argument: Term) -> bool:
    kinds = {parameter.type.kind, argument.type.kind} - {Kind.NULL}
    is_open = parameter.type.kind is Kind.UNKNOWN or (argument.type.kind is Kind.UNKNOWN and argument.type.inferred)
    if argument.type.is_static() or argument.type.transposed or (len(kinds) > 1 and not is_open):
        return False
    return is_open or (conformance.conforms(argument.type, parameter.type) is True and _same_items(parameter, argument))


def _same_items(parameter: Slot, argument: Term) -> bool:
    wanted, actual = parameter.type.item, argument.type.item
    return not (wanted and actual) or len({wanted.type.kind, actual.type.kind} - {Kind.NULL, Kind.UNKNOWN}) < 2
