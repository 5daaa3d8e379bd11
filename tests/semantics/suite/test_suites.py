import re

import pytest

import purecore
from tests.support import HEADER, codes_of, compile_text

ACTION = "action Checkout(items: Int(min=1, max=9))\n"
FORMULA = "formula Double(n: Int(min=0, max=9)) -> Int = n * 2\n"
SCENARIO = "Entity: Order\nInput total = 100\nRun price(total)\nExpect isTruth\n"


def test_a_line_overrides_the_config_which_overrides_the_default():
    config = "suite: Shop\nagent: Clerk\nintent: Sell\nstress_workers: 16\nstress_max_failures: 2\n"

    _, first, second = compile_text(HEADER + "unit A\nstress A workers=8\nstress B\n", config_text=config)["tests"]

    assert [(test["workers"], test["max_failures"], test["duration_ms"]) for test in (first, second)] == [
        (8, 2, 1000),
        (16, 2, 1000),
    ]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("unit A invariant=x", "Did you mean `invariants`?"),
        ("unti A", "`unit`"),
        ("unit A\nstress A stress_workers=2", "is called `workers`"),
        ("unit A workers=2", "applies to `stress` tests"),
        ("unit A combine=2", "not a declared artifact"),
        ("unit A paths=edgs", "Did you mean `edges`?"),
        ("unit A refusals=yes", "must be `true` or `false`"),
        ("unit A max_events=0", "from 1 to 1,000,000,000"),
        ("unit", "name"),
        ("load A", "no `unit` test"),
        (ACTION + "unit Checkout paths=all", "only to a flow"),
        (ACTION + "unit Checkout invalid=false", "always gets"),
        (ACTION + "unit Checkout combine=4", "from 2 to 3"),
    ],
)
def test_one_mistake_gives_one_error_that_names_it(lines, words):
    result = purecore.compile_source(f"{HEADER}{lines}\n")

    (found,) = result.diagnostics
    assert (found.severity, result.bundle) == ("error", None)
    assert words in found.message


def test_three_mistakes_give_three_diagnostics_in_plain_words():
    diagnostics = purecore.compile_source(HEADER + "unit A subjct=a\nlaod B\nstress C workers\nchaos D\n").diagnostics

    assert [found.line for found in diagnostics] == [5, 6, 7]
    assert [found.message for found in diagnostics if re.search(r"[A-Z_]{4}", re.sub("`.*?`", "", found.message))] == []


def test_an_opaque_name_warns_only_among_declared_artifacts():
    assert codes_of(HEADER + "unit Chekout\n") == []
    result = purecore.compile_source(HEADER + ACTION + "unit Chekout combine=2\n")

    (found,) = result.diagnostics
    assert (found.code, result.ok) == ("W2013", True)
    assert "`Checkout`" in found.message


def test_a_written_case_counts_as_a_unit_test():
    assert codes_of(HEADER + FORMULA) == ["E2004"]
    assert codes_of(HEADER + FORMULA + "case two on Double {\n  given n = 1\n  expect result == 2\n}\n") == []


def test_a_library_is_checked_but_has_no_bundle():
    assert purecore.compile_source(ACTION) == purecore.CompileResult(bundle=None, diagnostics=())
    assert not purecore.compile_source("action Checkout(items: Nothing)\n").ok


def test_the_seed_comes_from_the_option_then_the_config():
    suite, config = HEADER + ACTION + "unit Checkout\n", "suite: Shop\nagent: Clerk\nintent: Sell\nseed: 7\n"

    assert compile_text(suite)["seed"] == 0
    assert compile_text(suite, config_text=config)["seed"] == 7
    assert compile_text(suite, config_text=config, seed=0)["seed"] == 0
    assert "seed" not in compile_text(HEADER + "unit A\n", seed=3)


def test_scenarios_take_their_identity_from_headers_then_a_config_then_themselves():
    def identity(text, **options):
        bundle = compile_text(text, **options)
        return bundle["suite"], bundle["agent"], bundle["intent"]

    assert identity(HEADER + SCENARIO) == ("Shop", "Clerk", "Sell")
    assert identity(SCENARIO, config_text="suite: A\nagent: B\nintent: C\n") == ("A", "B", "C")
    assert identity(SCENARIO) == ("Order", "Order", "price")
    assert codes_of("suite Shop\n" + SCENARIO) == ["E2002"]


def test_a_scenarios_own_kinds_must_still_satisfy_a_suite():
    narrow = SCENARIO + "Kinds load\n"

    assert [test["kind"] for test in compile_text(narrow)["tests"]] == ["load"]
    assert codes_of(HEADER + narrow) == ["E2004"]


def test_scenarios_of_one_name_are_numbered_and_stay_in_order_among_tests():
    tests = compile_text(HEADER + SCENARIO + "unit Between\n" + SCENARIO + SCENARIO)["tests"]

    assert [test["name"] for test in tests] == ["Order.price", "Between", "Order.price.2", "Order.price.3"]


def test_an_expect_applies_to_the_nearest_run_above_it_or_the_first():
    text = "Entity: U\nInput a = 1\nExpect early\nRun f(a) as made\nExpect one\nRun g(made.id, a)\nExpect two\n"

    scenario = compile_text(text)["tests"][0]["scenario"]

    assert [(each["predicate"], each["run"]) for each in scenario["expectations"]] == [
        ("early", 0),
        ("one", 0),
        ("two", 1),
    ]
    assert scenario["runs"] == [
        {"action": "f", "arguments": ["a"], "as": "made"},
        {"action": "g", "arguments": ["made.id", "a"]},
    ]


@pytest.mark.parametrize(
    ("lines", "codes"),
    [
        ("Input b = 2\nRun f(a)\nExpect result == b", []),
        ("Input `b c` = 2\nRun f(a)\nExpect equals(`b c`)", []),
        ('Input b = 2\nRun f(a)\nExpect result.b == "b"', ["W2204"]),
        ("Input total = 2\nRun f(a, totl)\nExpect isTruth", ["E2203"]),
        ("Run f(b, b)\nExpect isTruth", ["E2203"]),
        ("Run f(later)\nRun g(a) as later\nExpect isTruth", ["E2203"]),
        ("Run f(a) as b\nRun g(b) as b\nExpect isTruth", ["E2205"]),
        ("Run f(b)", ["E2201", "E2203"]),
        ("Expect isTruth", ["E2201"]),
        ("Run f(a)\nExpect isTruth\nKinds unit\nKinds load", ["E2003"]),
    ],
)
def test_a_scenarios_names(lines, codes):
    assert codes_of(f"Entity: U\nInput a = 1\n{lines}\n") == codes
