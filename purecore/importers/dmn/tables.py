"""Translates a decision table into a `table`, and gives the term that calls it.

A table's header holds only names. So whatever else a column or a cell needs is computed by the caller, and passed in.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from purecore.grammar.formatting.quoting import NOWHERE, word
from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes import logic
from purecore.importers.dmn.codes import Untranslatable, blaming
from purecore.importers.dmn.feel import containers, operators
from purecore.importers.dmn.feel import nodes as f
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.conformance import as_allowed, conforms, is_allowed
from purecore.importers.dmn.feel.expressions import SUBJECT, holds_values, is_condition
from purecore.importers.dmn.feel.kinds import ORDERED, TIMES, Kind, Slot, Type, plain
from purecore.importers.dmn.feel.terms import Block, Scope, TableParts, Term
from purecore.importers.dmn.gaps import unmatched
from purecore.importers.dmn.item_definitions import read_allowed
from purecore.importers.xml_nodes import Names
from purecore.importers.xml_reader import Element
from purecore.model.logic.artifacts import RESULT
from purecore.model.source.suggestions import counted

if TYPE_CHECKING:
    from purecore.importers.dmn.boxes import Boxes

_POLICIES = ("unique", "first", "any", "priority", "rule_order", "output_order", "collect")
_AGGREGATIONS = ("sum", "min", "max", "count")
_LISTING = ("rule_order", "output_order", "collect")
_RANKING = ("priority", "output_order")
_ANY = logic.AnyCell(NOWHERE)


def translate_table(boxes: Boxes, element: Element, scope: Scope, name: str, declared: Type) -> Term:
    """`declared` is the type of the decision, which may say what the outputs leave unsaid."""
    body, hit = boxes.body, _hit_policy(element)
    inputs, outputs, rules = element.every("input"), element.every("output"), element.every("rule")
    if not outputs:
        raise Untranslatable("its table has no output")
    columns = [_column(boxes, each, scope) for each in inputs]
    dashes = [_dash(boxes, *pair) for pair in zip(inputs, columns, strict=True)]
    names = Names()
    keys = [names.claim(each.get("name") or each.get("label")) for each in outputs] if len(outputs) > 1 else [RESULT]
    defaults = [boxes.literal(each.first("defaultOutputEntry"), scope) for each in outputs]
    has_default = any(each.type.kind is not Kind.NULL for each in defaults)
    nothing = None if has_default else _of_no_rows(boxes, hit, keys)
    if not rules:
        return _together(keys, defaults) if has_default else nothing or t.constant(None)

    tests, conditions, values = [], [], []
    for rule in rules:
        with blaming(rule.span):
            cells = zip(_entries(rule, "input", len(inputs)), inputs, columns, dashes, strict=True)
            read = [_input_cell(boxes, *cell, scope) for cell in cells]
            tests.append([cell for cell, _ in read])
            conditions.append(t.connected("and", (condition for _, condition in read)))
            values.append([boxes.literal(entry, scope) for entry in _entries(rule, "output", len(outputs))])
    if any(condition != t.TRUE for condition in conditions):
        columns.append(body.local("holds", Term(t.TRUE, Type(Kind.BOOLEAN, members=[True]))))
        for row, condition in zip(tests, conditions, strict=True):
            row.append(_ANY if condition == t.TRUE else _choice(condition))
    if has_default and (gaps := _default_rows(hit, columns, tests)) is not None:
        tests, values, has_default = tests + gaps, values + [defaults] * len(gaps), False
    is_total = any(all(isinstance(cell, logic.AnyCell) for cell in row) for row in tests)

    if hit in _LISTING and declared.item:
        declared = declared.item.type
    slots: dict[str, Slot] = {}
    results = [list(column) for column in zip(*values, strict=True)]
    for key, output, column in zip(keys, outputs, results, strict=True):
        hint = declared if len(outputs) == 1 else declared.fields[key].type if key in declared.fields else None
        with boxes.at(output):
            slots[key], column[:] = _output(boxes, output, column, None if hit in _AGGREGATIONS else hint)
    for slot in slots.values() if hit == "any" else ():
        slot.type.refuse_hidden_times()
    if hit in _RANKING:
        _rank(slots, [bool(each.text_of("outputValues", "text")) for each in outputs])
    _check_aggregation(boxes, hit, slots, results[0])
    rows = [
        logic.Row((*row, *(_choice(each.written) for each in given)), NOWHERE)
        for row, *given in zip(tests, *results, strict=True)
    ]
    block = _block(
        boxes,
        name,
        TableParts(hit, [column.written for column in columns], slots, rows, len(rows) - len(rules)),
        is_total=is_total,
    )
    found = boxes.call_table(block)
    if is_total or not (has_default or nothing):
        return found
    return _or_else(boxes, found, nothing or _default(boxes, block, defaults))


def _of_no_rows(boxes: Boxes, hit: str, keys: list[str]) -> Term | None:
    """What the model's engine gives when no rule matches, if that is not null."""
    if hit == "count" and boxes.node.model.counts_nothing:
        return t.constant(0)
    if hit != "collect" or not boxes.node.model.is_drools:
        return None
    return _listed(keys, [containers.list_of(boxes.body, []) for _ in keys])


def _listed(keys: list[str], lists: list[Term]) -> Term:
    term = _together(keys, lists)
    term.type.transposed = len(keys) > 1
    return term


def _default_rows(hit: str, columns: list[Term], tests: list[list[logic.Cell]]) -> list[list[logic.Cell]] | None:
    gaps = unmatched([Slot(column.type, bool(column.guards)) for column in columns], tests)
    if gaps != [] and hit in ("first", "count"):
        return [[_ANY] * len(columns)] if hit == "first" else None
    return gaps


def _hit_policy(element: Element) -> str:
    hit = element.get("hitPolicy", "UNIQUE").lower().replace(" ", "_")
    if hit not in _POLICIES:
        raise Untranslatable(f"`{element.get('hitPolicy')}` is not a hit policy")
    aggregation = element.get("aggregation").lower() if hit == "collect" else ""
    if aggregation and aggregation not in _AGGREGATIONS:
        raise Untranslatable(f"`{element.get('aggregation')}` is not an aggregation")
    return aggregation or hit


def _entries(rule: Element, side: str, wanted: int) -> list[Element]:
    if len(entries := rule.every(f"{side}Entry")) != wanted:
        raise Untranslatable(f"a rule has {counted(len(entries), f'{side} cell')}, but the table has {wanted}")
    return entries


def _column(boxes: Boxes, element: Element, scope: Scope) -> Term:
    body, source = boxes.body, element.first("inputExpression")
    if source is None or not source.text_of("text"):
        with blaming(element.span):
            raise Untranslatable("a column of its table has no input expression")
    term = boxes.literal(source, scope, names_inputs=True)
    body.lessons.kind(term.type, boxes.types.declared(source).type)
    if term.slot and term.slot.given:
        boxes.types.narrow(term.slot, element.first("inputValues"))
        if term.slot.type is not term.type:
            term = boxes.literal(source, scope)
            body.lessons.count += 1
    if column_path(term.written):
        return term
    return body.local(element.get("label") or source.text_of("text")[:40], term)


def _dash(boxes: Boxes, element: Element, column: Term) -> f.Tests:
    """What `-` stands for: the column's input values, if its value may be outside them. Camunda ignores those."""
    values, type = element.first("inputValues"), Type(column.type.kind)
    if values is None or boxes.body.is_camunda or not boxes.types.apply(type, values):
        return f.Tests(())
    takes_null = (allowed := read_allowed(values)) and allowed.null
    is_inside = is_allowed(boxes.body, column, type) and (takes_null or not column.guards)
    return f.Tests(()) if is_inside else boxes.tests(values)


def column_path(place: nodes.Expression) -> list[str]:
    """Empty unless the expression is a name and its fields."""
    if isinstance(place, nodes.Member) and (start := column_path(place.target)):
        return [*start, place.name.text]
    return [place.name.text] if isinstance(place, nodes.Name) else []


def _choice(*tests: logic.CellTest, negated: bool = False) -> logic.Cell:
    return logic.ChoiceCell(tests, negated, NOWHERE)


def _input_cell(
    boxes: Boxes, entry: Element, source: Element, column: Term, dash: f.Tests, scope: Scope
) -> tuple[logic.Cell, nodes.Expression]:
    """The cell, and a further condition for what a cell cannot say."""
    # Camunda calls the value under test `cellInput`, unless the column names it.
    inner = {**scope, SUBJECT: column, source.get("inputVariable", "cellInput"): column}
    with boxes.at(entry):
        cell = own if (own := boxes.tests(entry)).tests else dash
        if not cell.tests:
            return _ANY, t.TRUE
        plain_tests = [_plain_test(boxes, test, column, inner) for test in cell.tests]
        if kept := [test for test in plain_tests if test is not None] if None not in plain_tests else []:
            orders = any(isinstance(test, f.Interval) or _orders(test) for test in cell.tests)
            # In FEEL null is neither inside a range nor outside it.
            unless_null = [t.NULL] if cell.negated and orders and column.guards and t.NULL not in kept else []
            return _choice(*kept, *unless_null, negated=cell.negated), t.TRUE
        passes = boxes.translator.passes(column, cell.tests, inner)
        return _ANY, passes.is_false if cell.negated else passes.is_true


def _orders(test: f.Node) -> bool:
    return isinstance(test, f.Comparison) and test.operator not in ("=", "!=")


def _plain_test(boxes: Boxes, test: f.Node, column: Term, scope: Scope) -> logic.CellTest | None:
    def operand(node: f.Node, *, ordering: bool) -> nodes.Expression | None:
        term = boxes.translator.term(node, scope)
        is_many = term.type.kind is Kind.RANGE or holds_values(term, column)
        if node is test and (is_many or is_condition(boxes.body, test, column, term, scope)):
            return None
        if {term.type.kind, column.type.kind} == set(TIMES):
            return None
        term = operators.comparable(boxes.body, column, term, ordering=ordering)
        return None if (ordering and term.guards) or _reads_as_member(term, column.type) else term.written

    if column.type.kind is Kind.NULL or (isinstance(test, f.ListOf) and column.type.kind is not Kind.LIST):
        return None
    if isinstance(test, f.Interval):
        low, high = operand(test.low, ordering=True), operand(test.high, ordering=True)
        return low and high and logic.Range(low, high, test.includes_low, test.includes_high, NOWHERE)
    if not isinstance(test, f.Comparison):
        return operand(test, ordering=False)
    value = operand(test.operand, ordering=_orders(test))
    return value if value is None or test.operator == "=" else logic.Comparison(word(test.operator), value, NOWHERE)


def _reads_as_member(term: Term, type: Type) -> bool:
    return isinstance(written := term.written, nodes.Name) and written.name.text in type.members


def _output(boxes: Boxes, output: Element, cells: list[Term], hint: Type | None) -> tuple[Slot, list[Term]]:
    """An output's type, and its cells held to the column's allowed values. The caller holds the result to `hint`'s."""
    body, slot = boxes.body, boxes.types.declared(output)
    boxes.types.narrow(slot, output.first("outputValues"))
    type, limits = Type(Kind.NULL), slot.type
    is_own = bool(limits.members or limits.bounds)
    if hint and (hint.members == limits.members != [] or (not is_own and (hint.members or hint.bounds))):
        limits = hint if limits.kind in (hint.kind, Kind.UNKNOWN) else limits
    for cell in cells:
        body.lessons.kind(cell.type, limits)
        # Engines differ over a rule whose output is not of its column's type.
        if limits.kind not in (Kind.LIST, Kind.CONTEXT) and conforms(cell.type, limits) is False:
            raise Untranslatable(f"it gives {cell.type.kind} where {limits.kind} is declared")
        type = body.lessons.joined(type, cell.type)
        for value in t.outcomes(cell.written):
            body.lessons.member(limits, value)
        if _reads_as_member(cell, limits):
            raise Untranslatable("one of its output values is also the name of an input")
    if is_own or all(is_allowed(body, cell, limits) for cell in cells):
        cells = [as_allowed(body, cell, limits) for cell in cells] if is_own else cells
        if limits.members and type.kind in (limits.kind, Kind.NULL):
            type = limits
        elif limits.bounds and type.kind is limits.kind:
            type = attrs.evolve(type, bounds=limits.bounds)
    return Slot(type, any(cell.guards for cell in cells)), cells


def _rank(slots: dict[str, Slot], listing: list[bool]) -> None:
    """A table ranks by every enum, from the left. DMN passes over an output that does not list its values."""
    if not any(slot.type.members for slot in slots.values()):
        raise Untranslatable("its hit policy ranks the outputs, but no output lists its values")
    for place, (key, slot) in enumerate(slots.items()):
        if listing[place] and not slot.type.members:
            raise Untranslatable(f"its hit policy ranks the outputs, but the values of `{key}` cannot be ranked")
        if not listing[place] and any(listing[place:]):
            slot.type = plain(slot.type)


def _check_aggregation(boxes: Boxes, hit: str, slots: dict[str, Slot], cells: Sequence[Term]) -> None:
    if (
        hit == "count"
        and boxes.node.model.is_drools
        and len({x.literal.value for x in cells if x.literal}) < len(cells)
    ):
        raise Untranslatable("Drools counts equal outputs once, and the standard counts each")
    if hit not in _AGGREGATIONS:
        return
    if len(slots) > 1:
        raise Untranslatable("it aggregates a table with several outputs")
    if hit != "count":
        slots[RESULT] = Slot(plain(slots[RESULT].type), slots[RESULT].nullable)
        kinds = (Kind.NUMBER,) if hit == "sum" else ORDERED
        boxes.body.lessons.require(slots[RESULT].type, f"the aggregation `{hit}`", *kinds)
        if slots[RESULT].nullable:
            raise Untranslatable(f"the aggregation `{hit}` is not supported on outputs that may be null")


def _block(boxes: Boxes, name: str, rules: TableParts, *, is_total: bool) -> Block:
    def gathered(cell: Slot) -> Slot:
        if rules.hit in _LISTING:
            return Slot(Type(Kind.LIST, item=cell), not is_total)
        if rules.hit == "count":
            return Slot(Type(Kind.NUMBER), not is_total)
        return Slot(cell.type, cell.nullable or not is_total)

    body = boxes.body
    used = t.names_in((tuple(rules.columns), tuple(rules.rows)))
    parameters = {key: slot for key, slot in {**body.parameters, **body.locals}.items() if key in used}
    fields = {key: gathered(slot) for key, slot in rules.outputs.items()}
    if len(fields) == 1:
        return Block(name, parameters, fields[RESULT], rules)
    sure = [key for key, slot in rules.outputs.items() if rules.hit in _LISTING or not slot.nullable]
    result = Slot(Type(Kind.CONTEXT, fields=fields, transposed=rules.hit in _LISTING, closed=True))
    return Block(name, parameters, result, rules, witnesses=() if is_total else sure[:1] or list(fields))


def _together(keys: list[str], values: list[Term]) -> Term:
    return values[0] if len(values) == 1 else containers.record_of(dict(zip(keys, values, strict=True)))


def _default(boxes: Boxes, block: Block, defaults: list[Term]) -> Term:
    rules = block.logic
    assert isinstance(rules, TableParts)
    if rules.hit in _LISTING:
        return _listed(list(rules.outputs), [containers.list_of(boxes.body, [each]) for each in defaults])
    if rules.hit != "count" and all(slot.nullable for slot in rules.outputs.values()):
        raise Untranslatable("default outputs are not supported where each output may also be null")
    return _together(list(rules.outputs), defaults)


def _or_else(boxes: Boxes, found: Term, other: Term) -> Term:
    found = boxes.body.guarded(found)
    return operators.choose(boxes.body, Term(t.connected("and", found.guards), Type(Kind.BOOLEAN)), found, other)
