"""FEEL's functions, conversions and boxes, against values worked out by hand from the specification."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from tests.support import codes_of
from tests.support.dmn import column, decision, feel, function, imported, input_data, model, output, table, tag, tck

STAFF = [{"name": "Ann", "dept": 1}, {"name": "Bo", "dept": 2}, {"name": "Cy", "dept": 1}]
GIVEN = {"n": 2, "s": "banana", "xs": [3, 1, 2], "words": ["a", "b"], "staff": STAFF, "d": date(2024, 1, 31)}


def definition(name, base=None, *parts, **attributes):
    return tag("itemDefinition", f"<typeRef>{base}</typeRef>" if base else "", *parts, name=name, **attributes)


def component(name, base):
    return tag("itemComponent", f"<typeRef>{base}</typeRef>", name=name)


DECLARED = [
    definition("tNumbers", "number", isCollection="true"),
    definition("tWords", "string", isCollection="true"),
    definition("tPerson", None, component("name", "string"), component("dept", "number")),
    definition("tStaff", "tPerson", isCollection="true"),
    definition("tSmall", "number", feel("[0..5]", "allowedValues")),
    *map(input_data, GIVEN, ("number", "string", "tNumbers", "tWords", "tStaff", "date")),
]
VALUES = {
    'staff[dept = staff[name = "Cy"].dept[1]].name': ["Ann", "Cy"],
    "[xs[n], xs[-n], xs[n + 2], xs[n - 2]]": [1, 1, None, None],
    "for x in xs, y in 1..n return x * y": [3, 6, 1, 2, 2, 4],
    "for x in xs return {half: 1 / (x - 1), next: half + 1}.next": [Decimal("1.5"), None, 2],
    'some p in staff satisfies (if p.dept > 1 then p.name else null) + s = "Bobanana"': True,
    "sort(staff, function(a, b) a.dept > b.dept).name": ["Bo", "Ann", "Cy"],
    "[sort(xs, function(a, b) a < b), remove(xs, -1), insert before(xs, n, 9)]": [[1, 2, 3], [3, 1], [3, 9, 1, 2]],
    "[index of(xs, 2), sublist(xs, -2, 1), mode(append(xs, 3, 1)), list replace(xs, 1, 0)]": [
        [3],
        [1],
        [1, 3],
        [0, 1, 2],
    ],
    "[median(xs), median(1, n), product(xs), stddev(xs), sum(xs[item > 9])]": [2, Decimal("1.5"), 6, 1, None],
    "[list contains(words, xs), list contains(xs, n), xs in [[3, 1, 2], [1]], xs in [3, 1, 2]]": [
        False,
        True,
        True,
        True,
    ],
    "flatten(append(words, words))": ["a", "b", "a", "b"],
    'flatten([[words], "c"])': ["a", "b", "c"],
    '[substring(s, -n), substring(s, n, 3), substring(s, 9), substring before(s, "n")]': ["na", "ana", None, "ba"],
    '[replace(s, "(an)+", "*"), replace(s, "[bn]", "[$0]"), string join(words, s)]': [
        "b*a",
        "[b]a[n]a[n]a",
        "abananab",
    ],
    'split("a , b,c" + s, "\\\\s*,\\\\s*")': ["a", "b", "cbanana"],
    '[matches(s, "^BAN", "i"), string(n > 1) = "true", number(string(n) + ",5", " ", ",") = 2.5]': [True] * 3,
    "[n / 3 * 3, n ** -n, (-n) ** 0.5, sqrt(n + 7), decimal(log(exp(n)), 9)]": [2, Decimal("0.25"), None, 3, 2],
    "[round half down(n + 0.5, 0), round up(-n / 3, 1), floor(-n / 3, 2)]": [2, Decimal("-0.7"), Decimal("-0.67")],
    '[d + @"P1M", date(2023, n, 29), date(2024, n, 29), date(s)]': [date(2024, 2, 29), None, date(2024, 2, 29), None],
    'date and time(d, time(n, 0, 0, @"-PT1H30M")) + @"PT1S"': datetime.fromisoformat("2024-01-31T02:00:01-01:30"),
    '[week of year(d), day of year(d), years and months duration(d, @"2025-01-30").months]': [5, 31, 11],
    "day of week(d) + month of year(d)": "WednesdayJanuary",
    "{add: function(a) function(b) a + b, r: add(n)(b: 3)}.r": 5,
    "{r: [1..n], inside: 2 in r, top: r.end}.inside": True,
    'get value(context put(staff[1], "age", n), "age") + get value({a: 1, b: 2}, words[n])': 4,
    "[n instance of number, s instance of number, [1] instance of tNumbers]": [True, False, True],
}


@pytest.fixture(scope="module")
def values():
    return imported(model(*DECLARED, *(decision(f"D{place}", text) for place, text in enumerate(VALUES))))


@pytest.mark.parametrize(("place", "text"), list(enumerate(VALUES)))
def test_an_expression_has_the_value_that_feel_gives_it(values, place, text):
    assert f"D{place}" in values.artifacts, values.warnings
    assert values.run(f"D{place}", **GIVEN) == VALUES[text]


@pytest.mark.parametrize(
    ("text", "type", "expected", "warns"),
    [
        ("n", "tNumbers", [2], False),
        ("xs[item = n]", "number", 2, False),
        ("xs", "number", None, False),
        ("n * 2", "tSmall", 4, False),
        ("n * 3", "tSmall", None, False),
        ("{name: s, dept: n, more: 1}", "tPerson", {"name": "banana", "dept": 2, "more": 1}, False),
        ("{name: s}", "tPerson", None, True),
        ("[n, s]", "tNumbers", None, True),
        ("n + s", None, None, True),
        ("upper case(n)", None, None, True),
        ('duration("-P" + string(n) + "DT1M0.5S")', "days and time duration", Decimal("-172860.5"), False),
    ],
)
def test_a_value_is_converted_to_the_type_that_is_wanted_or_else_is_null(text, type, expected, warns):
    result = imported(model(*DECLARED, decision("D", text, type)))
    assert result.run("D", **GIVEN) == expected
    assert [each[:5] for each in result.warnings] == ["W5105"] * warns


def test_boxes_iterate_and_may_hold_a_table():
    band = table([column("x")], [output()], [["< n", '"low"'], [">= n", '"high"']])
    kept = tag("filter", tag("in", feel("xs")), tag("match", feel("item != 2")))
    loop = tag("for", tag("in", kept), tag("return", band), iteratorVariable="x")
    assert imported(model(*DECLARED, decision("D", loop))).run("D", **GIVEN) == ["high", "low"]


def test_a_knowledge_model_may_take_a_function_or_values_of_several_types():
    twice, same = function("twice", {"f": None}, feel("f(f(1))")), function("same", {"v": None}, feel("v"))
    document = model(
        *DECLARED, twice, same, decision("D", "string(twice(function(v) v + n)) + same(s) + string(same(n))")
    )
    assert imported(document).run("D", **GIVEN) == "5banana2"


def test_a_decision_service_is_given_its_input_decisions_and_does_not_work_them_out():
    def named(name, text):
        return tag("decision", tag("variable", name=name, typeRef="number"), feel(text), name=name, id=name)

    links = (
        tag("outputDecision", href="#Total"),
        tag("outputDecision", href="#Tax"),
        tag("inputDecision", href="#Base"),
    )
    decisions = (named("Base", "10"), named("Tax", "Base / 5"), named("Total", "Base + Tax"))
    result = imported(
        model(*decisions, tag("decisionService", *links, name="Bill"), decision("D", "Bill(5).Total + Total"))
    )

    assert (result.run("Bill", Base=20), result.run("D")) == ({"Total": 24, "Tax": 4}, 18)


@pytest.mark.parametrize(
    ("namespace", "count", "listed"),
    [
        ("urn:other", None, None),
        ("http://www.drools.org/kie/dmn/1.2", 0, []),
        ("http://camunda.org/schema/1.0/dmn", 0, None),
    ],
)
def test_no_matching_rule_gives_what_the_models_engine_gives(namespace, count, listed):
    tables = (table([column("n")], [output()], [["> 5", "1"]], "COLLECT", each) for each in ("COUNT", None))
    result = imported(model(*DECLARED, *map(decision, ("Count", "List"), tables), **{"xmlns:engine": namespace}))
    assert [result.run(name, n=n) for n in (2, 6) for name in ("Count", "List")] == [count, listed, 1, [1]]


def test_the_rows_that_a_table_collects_can_be_counted_and_filtered():
    rows = table([column("n")], [output("a"), output("b")], [["> 0", "1", '"x"'], ["> 1", "2", '"y"']], "COLLECT")
    result = imported(model(*DECLARED, decision("Rows", rows), decision("D", "[count(Rows), count(Rows[a > 1].b)]")))
    assert [result.run("D", n=n) for n in (2, 0)] == [[2, 1], [None, None]]


@pytest.mark.parametrize(
    "text",
    [
        'distinct values([@"PT2S", n])',
        'union(xs, [@"P1M"])',
        'distinct values([{a: @"PT2S"}, {a: n}])',
        '(if n > 1 then @"PT2S" else s) = n',
        'list contains(append(xs, s, @"PT9S"), 9)',
        '[@"PT2S", n] = [n, n]',
        'list contains([@"P2M", 5], n)',
        'index of([2, @"PT9S"], @"PT2S")',
        'list contains(append(xs, s), @"PT2S")',
        'list contains([{a: @"PT2S"}], {a: n})',
        '(if n > 1 then @"PT2S" else [@"PT2S"]) = n',
        'distinct values(flatten([[@"PT2S"], @"PT3S", n]))',
        table([], [output()], [['@"PT2S"'], ["2"]], "ANY"),
    ],
)
def test_a_duration_among_other_types_is_not_taken_for_its_number(text):
    result = imported(model(*DECLARED, decision("D", text), decision("Other", "n")))
    assert "D" not in result.artifacts and "it compares" in result.warnings[0]


def test_a_duration_is_not_taken_for_its_number_inside_a_knowledge_model():
    sorts = function("sorts", {"x": None}, feel("count(distinct values(x))"))
    result = imported(model(*DECLARED, sorts, decision("D", 'sorts([@"PT2S", n])'), decision("Other", "n")))
    assert "D" not in result.artifacts


def test_a_duration_can_be_told_from_a_word_that_stands_for_none():
    result = imported(model(*DECLARED, decision("D", '(if n > 5 then @"PT2S" else "none") = "none"')))
    assert [result.run("D", n=n) for n in (2, 9)] == [True, False]


def test_other_mixed_lists_and_lists_of_durations_have_distinct_values():
    texts = {"Mixed": "distinct values([n, s, 2])", "Spans": 'count(distinct values([@"PT60S", @"PT1M", null]))'}
    result = imported(model(*DECLARED, *map(decision, texts, texts.values())))
    assert [result.run(name, **GIVEN) for name in texts] == [[2, "banana"], 2]


def test_each_decision_that_is_left_out_names_the_construct_at_the_root():
    result = imported(model(decision("A", "B + 1"), decision("B", "C + 1"), decision("C", "now()"), decision("D", "1")))
    assert ["`now`" in each for each in result.warnings] == [True] * 3


@pytest.mark.parametrize(("last", "codes"), [(">= 5", []), (">= 6", ["W4101"])])
def test_check_warns_only_of_gaps_that_the_inputs_can_reach(last, codes):
    band = table([column("n")], [output()], [["< 5", '"light"'], [">= 5", '"heavy"']])
    fee = function(
        "Fee",
        {"band": "string", "kg": "number"},
        table([column("band"), column("kg")], [output()], [['"light"', "< 5", "3"], ['"heavy"', last, "9"]]),
    )
    text = imported(model(*DECLARED, decision("Band", band), fee, decision("Total", "Fee(Band, n) * 2"))).text
    assert codes_of(text) == codes


def test_an_input_of_no_type_takes_that_of_its_test_values():
    result = imported(model(input_data("v"), decision("D", "string(v)")), tck(({"v": 4}, {"D": "4"})))
    assert (result.warnings, result.run("D", v=4)) == ([], "4")


def test_a_parameter_may_be_named_as_a_path_is_written():
    greet = function("greet", {"p.name": "string"}, feel('"Hi " + p.name'))
    result = imported(model(*DECLARED, greet, decision("D", "for p in staff return greet(p.name)")))
    assert result.run("D", **GIVEN) == ["Hi Ann", "Hi Bo", "Hi Cy"]


@pytest.mark.parametrize("type", ["date", "tDay"])
@pytest.mark.parametrize(("other", "declared"), [("at > day", None), ("at - day", None), ("day", "date and time")])
def test_a_date_stays_a_date_though_another_decision_meets_it_with_a_time(type, other, declared):
    inputs = (definition("tDay", "date"), input_data("day", type), input_data("at", "date and time"))
    result = imported(model(*inputs, decision("Other", other, declared), decision("D", 'day + @"PT25H"')))
    assert result.run("D", day=date(2024, 1, 31)) == date(2024, 2, 1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r'[matches(s, "a\\sb"), matches(s, "A\\sB", "i"), matches(s, "^\\S+\\sc$")]', [False, False, True]),
        (r'[matches(s, "^[\\s\\S]+$"), matches(s, "\\\\s")]', [True, False]),
        (r'split(s, "[,\\s]+")', ["a\xa0b", "c"]),
    ],
)
def test_a_no_break_space_is_no_white_space_in_a_pattern(text, expected):
    assert imported(model(*DECLARED, decision("D", text))).run("D", s="a\xa0b c") == expected


@pytest.mark.parametrize(
    ("namespace", "expected"),
    [("urn:other", [True, True, True, False]), ("http://camunda.org/schema/1.0/dmn", [False, False, False, True])],
)
def test_digits_and_word_characters_are_those_of_the_models_engine(namespace, expected):
    text = r'[matches(s, "^\\d"), matches(s, "^[\\w]{2}"), matches(s, "^\\d\\w", "i"), matches(s, "\\w$")]'

    result = imported(model(*DECLARED, decision("D", text), **{"xmlns:engine": namespace}))

    assert result.run("D", s="\u0663\xe9_") == expected
