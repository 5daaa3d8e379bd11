"""Turns the test cases of a TCK file into written cases, one for each expected result."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

import attrs

from purecore.grammar.formatting.quoting import NOWHERE, literal, value_expression, word
from purecore.grammar.nodes import checks
from purecore.grammar.nodes import expressions as nodes
from purecore.importers.dmn.codes import Untranslatable, blaming
from purecore.importers.dmn.decisions import Decisions
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.kinds import DURATIONS, TIMES, Kind, Lessons, Slot, Type, item_of
from purecore.importers.dmn.feel.temporal import read_temporal
from purecore.importers.dmn.feel.terms import Block
from purecore.importers.dmn.models import Model, Node
from purecore.importers.xml_nodes import one_line
from purecore.importers.xml_reader import Element
from purecore.model.logic.artifacts import LISTING_POLICIES, RESULT
from purecore.model.values import Value, is_number, value_text

# The TCK publishes quotients to fewer digits than FEEL keeps, and its runners compare them this closely.
_CLOSE = Decimal("0.00000001")
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,100}(?:\.[0-9]{0,100})?|\.[0-9]{1,100})(?:[eE][-+]?[0-9]{1,3})?")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_XSD_KINDS = {
    **dict.fromkeys(("decimal", "double", "float", "integer", "int", "long", "short"), (Kind.NUMBER,)),
    "string": (Kind.STRING,),
    "boolean": (Kind.BOOLEAN,),
    "date": (Kind.DATE,),
    "dateTime": (Kind.INSTANT,),
    "time": TIMES,
    **dict.fromkeys(("duration", "dayTimeDuration", "yearMonthDuration"), DURATIONS),
}


class Expected(NamedTuple):
    """One result of one test case. `node` is `None` if the model has nothing of that name."""

    id: str
    test: Element
    result: Element
    name: str
    node: Node | None


def expected_results(root: Element, model: Model) -> Iterator[Expected]:
    for number, test in enumerate(root.every("testCase"), 1):
        for result in test.every("resultNode"):
            name = test.get("invocableName") if test.get("type") in ("bkm", "decisionService") else result.get("name")
            node = model.nodes.get(name)
            yield Expected(test.get("id", str(number)), test, result, name, None if node and node.is_input else node)


def case_lines(expected: Expected, decisions: Decisions) -> tuple[checks.CaseLine, ...]:
    """The inputs also teach their types, and that they may be null."""
    test, node, lessons = expected.test, expected.node, decisions.lessons
    with blaming(expected.result.span):
        if node is None:
            raise Untranslatable(f"the model has no decision named `{expected.name}`")
        block = decisions.needed(node)
        if (outcome := expected.result.first("expected")) is None:
            raise Untranslatable("it has no `expected` result")
        # An error in FEEL gives null, which the TCK expects beside this flag.
        if expected.result.flag("errorResult") and not _is_null(outcome):
            raise Untranslatable("it expects an error rather than a result")
        given = {each.get("name"): each for each in test.every("inputNode")}
        others = [name for name in given if name in node.model.nodes and name not in node.formals]
        if overridden := [name for name in others if not node.model.nodes[name].is_input]:
            raise Untranslatable(f"it sets the decision `{overridden[0]}` as if that were an input")
        if node.is_function:
            sources = [_argument(given.get(name), slot.type) for name, slot in node.formals.items()]
        else:
            sources = [_given_to(decisions.inputs[name], test) for name in block.parameters]
        lessons.place = test.span
        bindings = [
            nodes.Binding(word(name), value_expression(_input(source, slot, lessons)), NOWHERE)
            for source, (name, slot) in zip(sources, block.parameters.items(), strict=True)
        ]
        place, type, output = t.name(RESULT), block.result.type, expected.result.get("name")
        if len(node.linked("outputDecision")) > 1 and output in type.fields:
            place, type = t.member(place, output), type.fields[output].type
        value = _result(outcome, block) if type is block.result.type else _expected(outcome, type)
        claims = _claims(place, value, type, roughly=block.divides)
        description = one_line(test.text_of("description"))
        return (
            *([checks.Title(word(one_line(test.get("name"))), NOWHERE)] if test.get("name") else []),
            *([checks.Description(word(description), NOWHERE)] if description else []),
            *([checks.Given(tuple(bindings), NOWHERE)] if bindings else []),
            *(checks.Expectation(None, claim, NOWHERE) for claim in claims),
        )


def teach_untyped_inputs(tests: Sequence[Expected], decisions: Decisions) -> None:
    """Where its uses do not show an input's type, the values that it is given do."""
    for source in decisions.inputs.values():
        kinds: dict[Node, set[Kind]] = {}
        for each in tests if source.declared.type.kind is Kind.UNKNOWN else ():
            given = _given_to(source, each.test)
            if each.node and given and not _is_null(given) and (value := given.first("value")):
                with suppress(Untranslatable):
                    kinds.setdefault(each.node, set()).add(_scalar(value, Kind.STRING)[1].kind)
        if len(found := set[Kind]().union(*kinds.values())) == 1:
            decisions.lessons.kind(source.declared.type, Type(found.pop()))
            continue
        for user, own in kinds.items():
            decisions.own_slots[source, user] = Slot(
                Type(Kind.INSTANT if Kind.INSTANT in own else min(own)), given=True
            )


def _given_to(source: Node, test: Element) -> Element | None:
    """An input of an imported model is named with that model's namespace, or is a component of its prefix."""
    namespace, given = source.model.root.get("namespace"), test.every("inputNode")
    for each in given:
        if each.get("name") == source.name and each.get("namespace", namespace) == namespace:
            return each
    pending = [(each.get("name"), each) for each in given]
    for name, each in pending:
        found = next((part for part in each.every("component") if part.get("name") == source.name), None)
        if found and name in source.model.prefixes:
            return found
        pending += ((part.get("name"), part) for part in each.every("component"))
    qualified = {f"{prefix}.{source.name}" for prefix in source.model.prefixes}
    return next((each for each in given if each.get("name") in qualified), None)


def _argument(given: Element | None, type: Type) -> Element | None:
    """What a function receives: DMN converts to or from a list of one, and makes any other misfit null."""
    if given is None or _is_null(given) or not type.is_sure:
        return given
    if (items := given.first("list")) is not None and type.kind is not Kind.LIST:
        return _argument(only[0], type) if len(only := items.every("item")) == 1 else None
    if items is None and type.kind is Kind.LIST:
        item = _argument(given, item_of(type).type)
        return item and attrs.evolve(
            given, children=[attrs.evolve(given, tag="list", children=[attrs.evolve(item, tag="item")])]
        )
    value = given.first("value")
    kinds = _XSD_KINDS.get(value.get("type").rpartition(":")[2], (type.kind,)) if value else (type.kind,)
    return given if type.kind in kinds else None


def _is_null(element: Element) -> bool:
    inner = element.first("value") or element.first("list")
    return element.flag("nil") or (inner.flag("nil") if inner else not element.every("component"))


def _scalar(element: Element, wanted: Kind) -> tuple[Value, Type]:
    """A value with no `xsi:type` is read as the model's type for it."""
    kinds = _XSD_KINDS.get(element.get("type").rpartition(":")[2], (wanted,))
    text = element.text.strip()
    if kinds == (Kind.NUMBER,):
        if not _NUMBER.fullmatch(text):
            raise Untranslatable(f"`{text[:40]}` is not a number")
        number = Decimal(text)
        return int(number) if number == int(number) else number, Type(Kind.NUMBER)
    if kinds == (Kind.BOOLEAN,):
        if text not in _BOOLEANS:
            raise Untranslatable(f"`{text[:40]}` is not a boolean")
        return _BOOLEANS[text], Type(Kind.BOOLEAN)
    if kinds[0] in (Kind.DATE, Kind.INSTANT, *TIMES, *DURATIONS):
        return read_temporal(text, *((wanted,) if wanted is Kind.CLOCK and wanted in kinds else kinds))
    return element.text, Type(Kind.STRING)


def _input(element: Element | None, slot: Slot, lessons: Lessons) -> Value:
    """An input or a field that is not given is null."""
    if element is None or _is_null(element):
        lessons.nullable(slot)
        return None
    with blaming(element.span):
        type, scalar, items = slot.type, element.first("value"), element.first("list")
        value, actual = _scalar(scalar, type.kind) if scalar else (None, Type(Kind.LIST if items else Kind.CONTEXT))
        lessons.kind(type, actual)
        if scalar and (type.kind, actual.kind) == (Kind.INSTANT, Kind.DATE):
            # DMN takes a date for its midnight in UTC.
            value, actual = read_temporal(scalar.text.strip(), Kind.INSTANT)
        if (type.kind, actual.kind) == (Kind.TIME, Kind.CLOCK):
            type.kind, lessons.count = Kind.CLOCK, lessons.count + 1
        if type.kind not in (actual.kind, Kind.UNKNOWN):
            raise Untranslatable(f"it gives {actual.kind} where the model takes {type.kind}")
        if scalar:
            if not type.allows(value) or (type.whole and is_number(value) and value != int(value)):
                raise Untranslatable(f"the model does not allow the input {value_text(value)}")
            return value
        if items:
            return [_input(item, item_of(type), lessons) for item in items.every("item")]
        given = {each.get("name"): each for each in element.every("component")}
        for name in given:
            lessons.field(type, name)
        return {name: _input(given.get(name), field, lessons) for name, field in type.fields.items()}


def _result(element: Element, block: Block) -> Value:
    value = _expected(element, block.result.type)
    lists_rows = isinstance(block.logic, t.TableParts) and block.logic.hit in LISTING_POLICIES
    if value == [] and block.result.type.transposed and not (lists_rows or block.witnesses):
        return {key: [] for key in block.result.type.fields}
    if value is None or (value == [] and (lists_rows or block.witnesses)):
        return dict.fromkeys(block.result.type.fields) if block.witnesses else None
    return value


def _expected(element: Element, type: Type) -> Value:
    if _is_null(element):
        return None
    if type.kind is Kind.LIST and type.item and not element.first("list"):
        # FEEL takes a list of one item for that item.
        return [_expected(element, type.item.type)]
    if scalar := element.first("value"):
        value, actual = _scalar(scalar, type.kind)
        if type.kind not in (actual.kind, Kind.UNKNOWN, Kind.NULL):
            raise Untranslatable(f"it expects {actual.kind} where the model gives {type.kind}")
        return value
    items = element.first("list")
    if type.transposed:
        row = Type(Kind.CONTEXT, fields={name: item_of(slot.type) for name, slot in type.fields.items()})
        rows = [_expected(item, row) for item in (items.every("item") if items else [element])]
        return {key: [each.get(key) for each in rows if isinstance(each, dict)] for key in row.fields} if rows else []
    if type.kind not in (kind := Kind.LIST if items else Kind.CONTEXT, Kind.UNKNOWN, Kind.NULL):
        raise Untranslatable(f"it expects {kind} where the model gives {type.kind}")
    if items:
        return [_expected(item, type.item.type if type.item else Type(Kind.UNKNOWN)) for item in items.every("item")]
    fields = {each.get("name"): each for each in element.every("component")}
    if type.kind is Kind.CONTEXT and (extra := sorted(fields.keys() - type.fields.keys())):
        raise Untranslatable(f"it expects an entry `{extra[0]}`, which the model does not give")
    unknown = Slot(Type(Kind.UNKNOWN))
    found = {name: _expected(each, type.fields.get(name, unknown).type) for name, each in fields.items()}
    return {**dict.fromkeys(type.fields), **found}


def _claims(place: nodes.Expression, value: Value, type: Type, *, roughly: bool) -> Iterator[nodes.Expression]:
    if isinstance(value, dict) and value and type.kind is Kind.CONTEXT:
        for name, field in value.items():
            yield from _claims(t.member(place, name), field, type.fields[name].type, roughly=roughly)
    elif isinstance(value, list) and roughly and type.kind is Kind.LIST:
        yield t.binary(t.call("len", place), "==", literal(len(value)))
        for index, item in enumerate(value):
            yield from _claims(nodes.Index(place, literal(index), NOWHERE), item, item_of(type).type, roughly=True)
    elif roughly and isinstance(value, Decimal) and type.kind is not Kind.NULL:
        yield t.binary(t.call("abs", t.binary(place, "-", literal(value))), "<", literal(_CLOSE))
    else:
        yield t.binary(place, "==", value_expression(value))
