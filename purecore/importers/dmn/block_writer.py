"""Writes translated blocks as declarations."""

from __future__ import annotations

from purecore.grammar.formatting.quoting import NOWHERE, word
from purecore.grammar.nodes import logic
from purecore.grammar.nodes.declarations import Outputs, Parameter, Signature
from purecore.grammar.nodes.expressions import Binding, ListDisplay
from purecore.grammar.nodes.types import Field, Option, TypeExpression
from purecore.importers.dmn.feel.kinds import Kind, Slot, Type
from purecore.importers.dmn.feel.terms import Block, TableParts
from purecore.importers.dmn.tables import column_path
from purecore.importers.dmn.type_writer import TypeWriter
from purecore.model.logic.artifacts import LISTING_POLICIES, RESULT


def declaration_of(block: Block, types: TypeWriter) -> logic.Table | logic.Formula:
    def signature(result: TypeExpression | Outputs) -> Signature:
        return Signature(parameters, result, NOWHERE)

    parameters = tuple(
        Parameter(word(name), False, types.spell(slot), None, (), NOWHERE) for name, slot in block.parameters.items()
    )
    if not isinstance(rules := block.logic, TableParts):
        lets, value = rules
        body = logic.FormulaBody((*lets, Binding(word(RESULT), value, NOWHERE)), NOWHERE) if lets else value
        return logic.Formula(word(block.name), signature(types.spell(block.result)), body, NOWHERE)
    fields = [Field(word(name), False, types.spell(_declared(rules, name)), NOWHERE) for name in rules.outputs]
    paths = [*map(column_path, rules.columns), *([name] for name in rules.outputs)]
    has_gaps = rules.hit in ("unique", "first", "any", "priority")
    options = {"hit": rules.hit, **({"gaps": "reached"} if block.is_helper and has_gaps else {})}
    return logic.Table(
        word(block.name),
        signature(Outputs(tuple(fields), NOWHERE) if len(fields) > 1 else fields[0].type),
        tuple(Option(word(key), word(value), NOWHERE) for key, value in options.items()),
        logic.TableHeader(tuple(logic.Column(tuple(map(word, path)), NOWHERE) for path in paths), NOWHERE),
        tuple(rules.rows),
        NOWHERE,
    )


def _declared(rules: TableParts, output: str) -> Slot:
    """A listing table's list type is read as that of its whole result, unless some cell is written as a list."""
    slot = rules.outputs[output]
    if rules.hit not in LISTING_POLICIES or slot.type.kind is not Kind.LIST or slot.nullable:
        return slot
    cells = (cell for row in rules.rows for cell in row.cells if isinstance(cell, logic.ChoiceCell))
    return slot if any(isinstance(cell.tests[0], ListDisplay) for cell in cells) else Slot(Type(Kind.LIST, item=slot))
