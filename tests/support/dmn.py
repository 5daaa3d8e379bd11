"""Writes small DMN models and TCK files, imports them, and runs what comes out."""

from decimal import Decimal
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from purecore.grammar.formatting.printer import print_items
from purecore.grammar.parsing.parser import parse
from purecore.importers import InputFile, Job, translate
from purecore.model.logic.interpreter import Interpreter
from purecore.model.source.spans import Source
from purecore.semantics.declarations import check_declarations


def tag(element, /, *children, **attributes):
    written = "".join(f" {key}={quoteattr(value)}" for key, value in attributes.items() if value is not None)
    return f"<{element}{written}>{''.join(children)}</{element}>\n"


def feel(text, element="literalExpression", **attributes):
    return "" if text is None else tag(element, f"<text>{escape(text)}</text>", **attributes)


def model(*elements, name="Model", **attributes):
    return tag(
        "definitions", "\n", *elements, xmlns="https://www.omg.org/spec/DMN/20230324/MODEL/", name=name, **attributes
    )


def input_data(name, type=None):
    return tag("inputData", tag("variable", name=name, typeRef=type), name=name)


def decision(name, logic, type=None):
    return tag(
        "decision", tag("variable", name=name, typeRef=type), logic if "<" in logic[:1] else feel(logic), name=name
    )


def function(name, parameters, logic):
    formal = [tag("formalParameter", name=key, typeRef=type) for key, type in parameters.items()]
    return tag("businessKnowledgeModel", tag("encapsulatedLogic", *formal, logic), name=name)


def column(text, type=None, values=None):
    return tag("input", feel(text, "inputExpression", typeRef=type), feel(values, "inputValues"))


def output(name=None, type=None, values=None, default=None):
    return tag("output", feel(values, "outputValues"), feel(default, "defaultOutputEntry"), name=name, typeRef=type)


def table(columns, outputs, rows, hit=None, aggregation=None):
    def rule(cells):
        sides = ["inputEntry"] * len(columns) + ["outputEntry"] * len(outputs)
        return tag("rule", *map(feel, cells, sides))

    return tag("decisionTable", *columns, *outputs, *map(rule, rows), hitPolicy=hit, aggregation=aggregation)


def tck_value(value):
    if isinstance(value, dict):
        return "".join(tag("component", tck_value(each), name=key) for key, each in value.items())
    if isinstance(value, list):
        return tag("list", *(tag("item", tck_value(each)) for each in value))
    if value is None:
        return '<value xsi:nil="true"/>'
    type = {bool: "boolean", int: "decimal", Decimal: "decimal", str: "string"}[value.__class__]
    return f'<value xsi:type="xsd:{type}">{escape(str(value).lower() if type == "boolean" else str(value))}</value>'


def tck(*tests):
    """Each test is its inputs and its expected results."""
    cases = (
        tag(
            "testCase",
            *(tag("inputNode", tck_value(value), name=name) for name, value in inputs.items()),
            *(tag("resultNode", tag("expected", tck_value(value)), name=name) for name, value in results.items()),
            id=f"{number:03}",
        )
        for number, (inputs, results) in enumerate(tests, 1)
    )
    return tag("testCases", *cases, **{"xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance"})


class Result(NamedTuple):
    text: str
    warnings: list
    artifacts: dict

    def run(self, name, /, **inputs):
        artifact = self.artifacts[name]
        given = {each.name: inputs[each.name] for each in artifact.parameters}
        return Interpreter(self.artifacts).run(artifact, given).result


def imported(*documents, only=()):
    files = tuple(InputFile(f"file{index}.xml", each.encode()) for index, each in enumerate(documents))
    items, warnings = translate(Job(files, only))
    text = print_items(items)
    declared = check_declarations(parse(Source("", text)), (), {})
    assert [found.message for found in declared.diagnostics if found.code.startswith("E")] == [], text
    return Result(text, [f"{found.code} {found.message}" for found in warnings], dict(declared.program.artifacts))
