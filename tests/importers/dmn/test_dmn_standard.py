"""Rules of the DMN specification that the TCK's folders do not exercise."""

from decimal import Decimal

import pytest

from tests.importers.dmn.test_dmn_feel import DECLARED, GIVEN, component, definition
from tests.support.dmn import column, decision, feel, function, imported, input_data, model, output, table, tag

CAMUNDA = {"namespace": "http://camunda.org/schema/1.0/dmn"}
TYPES = [
    definition("tLetter", "string", feel('"a", "b"', "allowedValues")),
    definition("tSmaller", "tSmall", feel("< 4", "allowedValues")),
    definition("tBoth", "number", feel(">= 0", "allowedValues"), feel("< 4", "typeConstraint")),
    definition("tPair", None, component("x", "tSmall"), component("y", "number")),
    definition("tPairs", "tPair", isCollection="true"),
]


def of(*elements, **attributes):
    return imported(model(*DECLARED, *TYPES, *elements, decision("Other", "1"), **attributes))


def results(*elements, ns=(2, 9), **attributes):
    found = of(*elements, **attributes)
    assert found.warnings == []
    return [found.run("D", **GIVEN | {"n": n}) for n in ns]


def always(*cells, hit=None, aggregation=None, **attributes):
    return table([column("n")], [output(**attributes)], [["-", each] for each in cells], hit, aggregation)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("every x in [1, null] satisfies x < n", [None, None]),
        ("every x in [3, null] satisfies x < n", [False, None]),
        ("some x in [3, null] satisfies x < n", [None, True]),
        ("not(some x in xs[item > 9] satisfies 1 / x < n)", [True, True]),
        ("n between 5 and 1 / (n - n)", [False, None]),
        ("decimal(155.5 + n, -1.5)", [160, 160]),
        ("number(n)", [2, 9]),
        ('number(from: "1,000", grouping separator: ",")', [1000, 1000]),
        ("(function(x: tSmall) x = null)(n)", [False, None]),
        ("decimal(n / 27, 33) + 1000", [Decimal("1000.0" + "740" * 9 + "74"), Decimal("1000." + "3" * 30)]),
    ],
)
def test_expressions(text, expected):
    assert results(decision("D", text)) == expected


PAIR = [output("x"), output("y")]


@pytest.mark.parametrize(
    ("logic", "type", "expected"),
    [
        (always("n"), "tSmall", [2, None]),
        (always("n", type="tSmall"), None, [2, None]),
        (always("n", values="[0..5]"), None, [2, None]),
        (always('if n < 5 then "a" else s'), "tLetter", ["a", None]),
        (always('if n < 5 then "a" else s', values='"a", "b"'), None, ["a", None]),
        (always("1", "n", hit="COLLECT", aggregation="SUM"), "tSmall", [3, None]),
        (table([], PAIR, [["n", "1"]]), "tPair", [{"x": 2, "y": 1}, None]),
        (table([], PAIR, [["n", "1"]], "COLLECT"), "tPairs", [[{"x": 2, "y": 1}], None]),
        ("5 - n", "tSmaller", [3, None]),
        ("if n < 5 then n else 4", "tBoth", [2, None]),
    ],
    ids=lambda each: str(each)[-40:],
)
def test_a_result_outside_its_allowed_values_is_null(logic, type, expected):
    assert results(decision("D", logic, type)) == expected


def test_a_table_of_allowed_constants_needs_no_formula_around_it():
    assert of(decision("D", always("4"), "tSmall")).artifacts["D"].logic_type == "DecisionTable"


def test_a_constant_outside_its_range_is_null_with_a_warning():
    found = of(decision("D", always("7", type="tSmall")))
    assert (found.run("D", n=1), [each[:5] for each in found.warnings]) == (None, ["W5105"])


@pytest.mark.parametrize(
    ("type", "logic"),
    [("tSmall", feel("1")), ("number", table([column("x", values="[0..5]")], [output()], [["-", "1"]]))],
)
def test_a_call_with_an_argument_outside_its_allowed_values_is_null(type, logic):
    assert results(function("f", {"x": type}, logic), decision("D", "f(n)")) == [1, None]


@pytest.mark.parametrize(("attributes", "expected"), [({}, [1, None, None]), (CAMUNDA, [1, 1, 1])])
def test_a_dash_matches_only_the_columns_input_values(attributes, expected):
    logic = table([column("n * n / n", values="[0..5]")], [output()], [["-", "1"]])
    assert results(decision("D", logic), ns=(2, 9, 0), **attributes) == expected


def test_a_cell_without_a_question_mark_is_a_condition_only_in_camunda():
    logic = decision("D", table([column("n")], [output()], [["n > 5", "1"]]))
    assert results(logic, **CAMUNDA) == [None, 1]
    assert "it compares a number with a boolean" in of(logic).warnings[0]


def test_only_outputs_that_list_their_values_are_ranked():
    outputs = [output("a", "tLetter"), output("b", values="2, 1")]
    logic = table([], outputs, [['"a"', "1"], ['"b"', "2"]], "PRIORITY")
    assert results(decision("D", logic), ns=[0]) == [{"a": "b", "b": 2}]


def test_a_name_means_what_the_decision_requires():
    def needing(id, text):
        link = tag("informationRequirement", tag("requiredDecision", href=f"#{id}"))
        return tag("decision", link, feel(text), name="D")

    base, twin = (tag("decision", feel(text), name="Base", id=id) for id, text in (("one", "n"), ("two", "100")))
    assert results(base, decision("Base - 1", "100"), needing("one", "Base - 1")) == [1, 8]
    for text, values in {"2 * (Base + 1)": [6, 20], "Base > 2": [False, True], "max(Base, 3)": [3, 9]}.items():
        assert results(base, decision(text, "100"), needing("one", text)) == values
    assert results(base, decision("Base fee", "100"), needing("one", "Base fee")) == [100, 100]
    assert results(base, twin, needing("one", "Base")) == [2, 9]


def test_a_function_whose_name_starts_with_a_required_one_is_still_called():
    functions = [function(name, {"p": "number"}, feel(text)) for name, text in (("Base-fee", "p * 2"), ("fee", "1"))]
    link = tag("informationRequirement", tag("requiredDecision", href="#base"))
    base, caller = (
        tag("decision", feel("n"), name="Base", id="base"),
        tag("decision", link, feel("Base-fee(Base)"), name="D"),
    )

    assert results(base, *functions, caller) == [4, 18]


RANKED = table(
    [], [output("a", values='"y", "x"'), output("b", values="1, 2")], [['"x"', "1"], ['"y"', "2"]], "PRIORITY"
)


@pytest.mark.parametrize(
    ("elements", "attributes", "cause"),
    [
        ([decision("D", "sum([])")], {"expressionLanguage": "https://www.omg.org/spec/DMN/20240513/B-FEEL/"}, "B-FEEL"),
        ([decision("D", tag("literalExpression", tag("importedValues")))], {}, "in another file"),
        ([decision("D", 'date and time(d, time("10:00:00"), "Z")')], {}, "with a time zone"),
        ([decision("D", 'string join(words, ",", "[", "]")')], CAMUNDA, "does not take these arguments"),
        ([decision("D", '[{a: @"P1D"}] = [{a: 86400}]')], {}, "parts are of different types"),
        ([decision("D", RANKED), decision("E", 'D.a < "z"')], {}, "ranks the outputs"),
        (
            [decision("D", always("1", "1", hit="COLLECT", aggregation="COUNT"))],
            {"xmlns:kie": "http://www.drools.org/kie/dmn/1.2"},
            "equal outputs",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_would_be_worked_out_wrongly_is_left_out(elements, attributes, cause):
    found = of(*elements, **attributes)
    assert "D" not in found.artifacts
    assert any(cause in each for each in found.warnings)


def test_input_values_do_not_widen_an_inputs_own_range():
    logic = table([column("v", values=">= 1")], [output()], [["-", "1"]])
    assert "v: Decimal(max=5, min=1)" in of(input_data("v", "tSmall"), decision("D", logic)).text
