import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from purecore.importers import Refused
from tests.support import codes_of, invoke, write_files
from tests.support.dmn import column, decision, feel, function, imported, input_data, model, output, table, tag, tck
from tests.support.tck import folders_of, tally

AGE = input_data("Age", "number")
BAND = table([column("Age")], [output()], [["< 18", '"minor"'], [">= 18", '"adult"']])


def test_a_table_stays_a_table_and_a_decision_that_needs_it_calls_it():
    fee = table([column("Age Band")], [output()], [['"minor"', "0"], ['"adult"', "Age / 4"]])

    result = imported(model(AGE, decision("Fee", fee), decision("Age Band", BAND)))

    assert result.artifacts["Age Band"].logic_type == "DecisionTable"
    assert [result.run("Fee", Age=age) for age in (17, 18)] == [0, Decimal("4.5")]
    assert result.warnings == []


def test_only_keeps_a_decision_with_what_it_needs():
    document = model(AGE, decision("Band", BAND), decision("Minor", 'Band = "minor"'), decision("Other", "Age ** Age"))

    result = imported(document, tck(({"Age": 3}, {"Band": "minor", "Minor": True})), only=("min*",))

    assert (set(result.artifacts), result.warnings) == ({"Band", "Minor"}, [])
    assert (result.text.count("\nunit "), result.text.count("\ncase ")) == (1, 1)


def test_default_outputs_fill_the_gaps_and_draw_no_finding():
    partial = table([column("Age", values="[0..130]")], [output(default='"none"')], [["[18..65)", '"full"']])

    result = imported(model(AGE, decision("Fare", partial)))

    assert '| [0..18), [65..130] | "none" |' in result.text
    assert codes_of(result.text) == []


def test_knowledge_models_are_called_by_position_by_name_and_from_a_box():
    def binding(name, text):
        return tag("binding", tag("parameter", name=name), feel(text))

    net = function("net price", {"gross": "number", "tax rate": None}, feel("gross - gross * tax rate"))
    boxed = tag("invocation", feel("net price"), binding("tax rate", "0.5"), binding("gross", "Age"))
    calls = {
        "A": "net price(Age, 0.1)",
        "B": "net price(tax rate: 0.2, gross: Age)",
        "C": boxed,
        "D": "net price(1/0, 1)",
    }

    result = imported(model(AGE, net, *(decision(*each) for each in calls.items())))

    assert [result.run(name, Age=10) for name in calls] == [9, 8, 5, None]


def test_contexts_lists_and_relations():
    def entry(name, box):
        return tag("contextEntry", tag("variable", name=name) if name else "", box)

    rates = tag("relation", tag("column", name="to"), tag("row", feel("1")), tag("row", feel("Age")))
    context = tag("context", entry("rates", rates), entry("band", BAND), entry("", tag("list", feel("rates[2].to"))))

    assert imported(model(AGE, decision("Last", context))).run("Last", Age=7) == [7]


def test_item_definitions_become_named_types():
    risk = tag("itemDefinition", "<typeRef>string</typeRef>", feel('"Low", "High"', "allowedValues"), name="tRisk")
    score = tag("itemComponent", "<typeRef>number</typeRef>", feel("[0..10)", "allowedValues"), name="Risk Score")
    friends = tag("itemComponent", "<typeRef>tPerson</typeRef>", name="friends", isCollection="true")
    person = tag(
        "itemDefinition", tag("itemComponent", "<typeRef>tRisk</typeRef>", name="risk"), score, friends, name="tPerson"
    )

    text = imported(model(risk, person, input_data("P", "tPerson"), decision("D", "P.Risk Score"))).text

    for line in ('tRisk = Enum("Low", "High")', "`Risk Score`: Decimal(min=0, below=10)", "friends: List(tPerson)"):
        assert line in text


def test_a_camunda_model_declares_no_inputs_and_reads_a_decision_by_its_output():
    dish = table(
        [column("season", "string"), column("guests", "integer"), column("day", "date")],
        [output("desiredDish", "string")],
        [['"Fall"', "<= 8", "", '"Ribs"'], ["", "cellInput > 8", '> date and time("2024-01-01T00:00:00")', '"Stew"']],
        "FIRST",
    )
    drink = table(
        [column("desiredDish", "string")], [output("drink")], [['"Ribs"', '"Beer"'], ["", '"Water"']], "FIRST"
    )
    needs = tag("informationRequirement", tag("requiredDecision", href="#dish"))

    result = imported(model(tag("decision", dish, id="dish", name="Dish"), tag("decision", needs, drink, id="drink")))

    day = datetime(2024, 6, 1, tzinfo=UTC)
    assert "(season: String, guests: Int, day: DateTime)" in result.text
    assert [result.run("drink", season="Fall", guests=count, day=day) for count in (8, 9)] == ["Beer", "Water"]


def test_a_model_may_import_another():
    shared = model(function("twice", {"n": "number"}, feel("2 * n")), namespace="urn:shared")
    main = model(tag("import", name="lib", namespace="urn:shared"), AGE, decision("D", "lib.twice(Age)"))

    assert imported(main, shared).run("D", Age=4) == 8


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('date("2024-03-01") - duration("P1D")', date(2024, 2, 29)),
        ('(date("2024-03-01") - @"2024-02-01").days', 29),
        ('time("10:30:00").minute + duration("P1Y2M").years', 31),
        ("mean(1, 2) + sum([3]) + count([]) + 2 ** -1", 5),
        ("[decimal(2.5, 0), decimal(-0.35, 1), round half up(2.5, 0)]", [2, Decimal("-0.4"), 3]),
        ('"a\\u00e9\\"" /* note */ + "b"', 'aé"b'),
        ('matches("foobar", "^fo*b") and list contains([1, 2], 2) and 3 between 1 and 3', True),
        ("[1, 2][3]", None),
    ],
)
def test_functions_and_moments(text, expected):
    assert imported(model(decision("D", text))).run("D") == expected


@pytest.mark.parametrize(
    ("logic", "cause"),
    [
        ("for i in 1..3 return partial", "`partial` is not supported"),
        ("if Age > 1 then abs else sqrt", "it chooses between functions"),
        ("{f: function(g) g(g), r: f(f)}.r", "too deeply nested"),
        ('replace("ab", "a|ab", "")', "only by a simple pattern"),
        ('@"2024-01-01T00:00:00@Europe/Paris"', "no date, time or duration such as"),
        ("today()", "the function `today` is not supported"),
        ("Age +", "this is not FEEL, which needs a value at the end"),
        ("Agee + 1", "nothing in the model is named `Agee` (did you mean `Age`?)"),
        ("Age = [18]", "it compares a number with a list"),
        ("Needs", "it needs `Needs`, which is left out"),
        ("(" * 5000 + "1" + ")" * 5000, "too deeply nested"),
        (feel("Age > 1 ? 1 : 2", expressionLanguage="javascript"), "is in `javascript`"),
        (tag("functionDefinition", feel("1"), kind="Java"), "not written in FEEL"),
        (table([column("Age")], [output()], [["1"]]), "a rule has 0 output cells, but the table has 1"),
        (table([column("Age")], [output()], [["1", "1"]], "PRIORITY"), "no output lists its values"),
        (table([column("Age")], [output(type="string")], [["1", "1"]]), "it gives a number where a string is declared"),
        ('(if Age > 1 then {a: 1} else "x") + 1', "`+` is not supported"),
    ],
    ids=lambda text: text[:30],
)
def test_what_cannot_be_translated_is_left_out_with_all_that_needs_it(logic, cause):
    document = model(AGE, decision("Bad", logic), decision("Needs", "Bad"), decision("Good", "Age"))

    result = imported(document, tck(({"Age": 1}, {"Bad": 1, "Needs": 1, "Good": 1})))

    assert cause in result.warnings[0]
    assert [each[:13] for each in result.warnings] == ["W5101 `Bad` i", "W5101 `Needs`"]
    assert (list(result.artifacts), result.text.count("\ncase ")) == (["Good"], 1)


def test_a_value_outside_the_allowed_ones_is_added_with_a_warning():
    logic = table([column("Tier", values='"a", "b"')], [output()], [['"c"', "1"], ['not("c")', "2"]])

    result = imported(model(input_data("Tier", "string"), decision("D", logic)))

    assert 'Enum("a", "b", "c")' in result.text
    assert [each[:29] for each in result.warnings] == ['W5103 The model uses "c" here']


@pytest.mark.parametrize(
    ("inputs", "results", "cause"),
    [
        ({"Age": "old"}, {"D": 1}, "it gives a string where the model takes a number"),
        ({"Age": 11}, {"D": 1}, "the model does not allow the input 11"),
        ({"Age": 1}, {"E": 1}, "the model has no decision named `E`"),
        ({"Age": 1}, {"D": "one"}, "it expects a string where the model gives a number"),
        ({"Age": 1, "D": 5}, {"D": 5}, "it sets the decision `D` as if that were an input"),
    ],
)
def test_a_test_case_that_might_be_mislabelled_is_left_out(inputs, results, cause):
    logic = table([column("Age", values="[0..10]")], [output()], [["-", "1"]])

    result = imported(model(AGE, decision("D", logic)), tck((inputs, results)))

    assert result.warnings == [f"W5102 Test `001` of `{next(iter(results))}` is left out: {cause}."]
    assert "case " not in result.text


def verdicts(folder, *files):
    assert invoke("import", *files, "-o", folder / "suite.pcore").exit_code == 0
    ran = invoke("run", folder / "suite.pcore", "--target", "model", "--no-history", "--format", "json")
    return [each["verdict"] for each in json.loads(ran.stdout)["results"]]


def test_written_cases_keep_the_published_result_even_when_it_is_wrong(tmp_path):
    third = [({"Age": 1}, {"D": Decimal("0.333333333")}), ({"Age": 1}, {"D": Decimal("0.3333")}), ({}, {"D": None})]
    write_files(tmp_path, {"m.dmn": model(AGE, decision("D", "Age / 3")), "t.xml": tck(*third)})

    assert verdicts(tmp_path, tmp_path / "t.xml", tmp_path / "m.dmn") == ["passed", "failed", "passed"]


def test_names_and_descriptions_stay_text():
    about = "<description>one\nunit Injected</description>"
    named = [tag("decision", about, feel("result + 1"), name=name) for name in ("a`b }\n#", "min", "min ")]

    result = imported(model(input_data("result", "number"), *named, name="my = suite\n# x"))

    assert result.text.count("\nunit ") == 3
    assert [result.run(name, result_2=1) for name in ("a'b } #", "min_2", "min_3")] == [2, 2, 2]


@pytest.mark.parametrize(
    ("documents", "reason"),
    [
        ([model(AGE)], "This model has no decision."),
        ([model(decision("D", "now()"))], "Nothing can be imported. `D` is left out"),
        ([tck()], "holds the test cases of one model. Give that file too."),
        (['<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"/>'], "is not a DMN model"),
        (['<!DOCTYPE d [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><definitions>&b;</definitions>'], "<!DOCTYPE>"),
        (["<definitions><decision></definitions>"], "not well-formed XML: mismatched tag"),
        (["<a>" * 300], "nested more than 200 deep"),
        ([model(), "<Edmx/>"], "are of different formats"),
    ],
)
def test_refusals(documents, reason):
    with pytest.raises(Refused) as refusal:
        imported(*documents)

    assert reason in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_encodings_and_line_endings_change_nothing(encoding):
    document = model(AGE, decision("Média", BAND))
    saved = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\n{document}'.replace("\n", "\r\n")

    assert invoke("import", "-", stdin=saved.encode(encoding)).stdout == imported(document).text


def test_the_tck_gives_no_wrong_answer_and_most_folders_pass_whole(corpus):
    tallies = {folder: tally(folder) for folder in folders_of(corpus)}

    assert {folder.name: each.wrong for folder, each in tallies.items() if each.wrong} == {}
    level_2 = [each.is_whole for folder, each in tallies.items() if folder.parent.name.endswith("2")]
    level_3 = [
        each.is_whole for folder, each in tallies.items() if folder.parent.name.endswith("3") and each.has_inputs
    ]
    assert level_2 and all(level_2) and 4 * sum(level_3) >= 3 * len(level_3)


def test_the_kits_tables_give_their_published_results_through_the_commands(corpus, tmp_path):
    models = sorted((corpus / "dmn").rglob("*.dmn"))

    assert models
    for path in models:
        tests = sorted(path.parent.glob("*.xml"))
        (folder := tmp_path / path.stem).mkdir()
        published = sum(each.read_text(encoding="utf-8-sig").count("resultNode>") for each in tests)
        assert verdicts(folder, path, *tests) == ["passed"] * published, path.name


def test_a_test_case_that_expects_an_error_expects_null():
    tests = tck(({"Age": 0}, {"Share": None})).replace("<resultNode", '<resultNode errorResult="true"')

    result = imported(model(AGE, decision("Share", "1 / Age")), tests)

    assert result.warnings == [] and "expect result == null" in result.text


@pytest.mark.parametrize(
    ("text", "value"), [("2 ** (5 + 3)", 256), ("2 ** (1 - 2 * 1)", Decimal("0.5")), ("3 ** 2.0", 9)]
)
def test_an_exponent_may_be_worked_out_from_constants(text, value):
    assert imported(model(decision("Power", text))).run("Power") == value


def test_any_word_of_a_name_may_have_a_separate_accent():
    logic = table([column("prix re\u0301duit")], [output()], [["> 1", "true"]])

    assert len(imported(model(decision("Dear", logic))).artifacts["Dear"].parameters) == 1
