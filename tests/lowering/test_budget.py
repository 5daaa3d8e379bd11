"""Logic that is slow to evaluate ends the search for its cases, and never gives a wrong answer."""

import json

from purecore.model.logic import budget, evaluator
from tests.support import HEADER, compile_text, invoke

SQUARE = """
formula F(xs: List(Int(min=0, max=9), max=60)) -> Int = sum(sum(a + b for b in xs) for a in xs)
unit F
policy Never on F { when len(xs) > 40 expect result < 0 }
"""


def test_a_search_that_is_given_up_keeps_its_quick_cases_and_says_so(monkeypatch):
    monkeypatch.setattr(budget, "MOST_STEPS_OF_A_SEARCH", 100)
    monkeypatch.setattr(evaluator.Evaluator, "long_below", evaluator.MOST_STEPS - 1000)

    (test,) = compile_text(HEADER + SQUARE)["tests"]
    (proof,) = json.loads(invoke("prove", "-", "--format", "json", stdin=HEADER + SQUARE).stdout)

    assert {each["target"]: each["reason"] for each in test["uncovered"]}["boundary.xs.max"] == "bound"
    assert test["cases"]
    for case in test["cases"]:
        assert case["expect"]["outputs"]["result"] == 2 * len(xs := case["inputs"]["xs"]) * sum(xs)
    assert proof["verdict"] == "undecided"


def test_an_action_with_no_case_is_not_covered():
    suite = HEADER + "action A(x: Int(untested=true))\nunit A\n"

    assert invoke("coverage", "-", "--fail-under", "1", stdin=suite).exit_code == 1
