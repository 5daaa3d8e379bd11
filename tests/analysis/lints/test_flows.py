"""Findings in flows: each is real, and comes with an example that shows it."""

import os

import pytest

from tests.support import EXAMPLES
from tests.support.findings import findings_in
from tests.support.small_flows import INPUTS, SENDS, Failure, can_end, program_of, random_flow

SEEDS = range(int(os.environ.get("PURECORE_FLOW_SEEDS", "30")))


def findings(text):
    return findings_in(program_of(text), "W42")


def flow(signature, *lines):
    return "\n".join([f"flow F{signature} {{", "start A", "terminal Z", *lines, "}\n"])


def test_the_lending_example_draws_none():
    assert findings((EXAMPLES / "lending.pcore").read_text(encoding="utf-8")) == []


DIGIT = "(x: Int(min=0, max=9))"
TABLE = {
    "shadowed": (
        flow(DIGIT, "A -> Z: big when x > 3", "A -> B: huge when x > 7", "A -> Z: rest otherwise", "B -> Z: on_"),
        ("W4201", "A -> B: huge", "written before it", ""),
    ),
    "contradicted": (
        flow(
            DIGIT, "A -> B: low when x < 3", "A -> Z: rest otherwise", "B -> Z: odd when x > 5", "B -> Z: z otherwise"
        ),
        ("W4201", "B -> Z: odd", "guard never holds", ""),
    ),
    "island": (
        flow("()", "A -> Z: go", "C -> Z: second", "B -> C: first"),
        ("W4202", "B -> C: first", "to `B`", ""),
    ),
    "dead end": (
        flow(DIGIT, "A -> B: off when x == 7", "A -> Z: go otherwise", "B -> C: further"),
        ("W4203", "B -> C: further", "`C` is not a terminal", "x = 7"),
    ),
    "loop with no exit": (
        flow("()", "A -> B on enter", "A -> Z on leave", "B -> C on left", "C -> B on right"),
        ("W4203", "B -> C on left", "no exit", "sending enter"),
    ),
    "loop that changes nothing": (
        flow(DIGIT, "A -> A: spin when x == 4", "A -> Z: go otherwise"),
        ("W4203", "A -> A: spin", "for ever", "x = 4"),
    ),
    "closed by an input": (
        flow(DIGIT, "A -> A on poll", "A -> Z on leave when x != 6"),
        ("W4203", "A -> A on poll", "no events can", "x = 6"),
    ),
    "gap": (
        flow(DIGIT, "A -> Z: low when x < 5", "A -> Z: high when x > 5"),
        ("W4204", "A -> Z: low", "no guard holds", "x = 5"),
    ),
    "null in a gap": (
        flow("(x?: Bool)", "A -> Z: yes when x == true", "A -> Z: no when x == false"),
        ("W4204", "A -> Z: yes", "no guard holds", ""),
    ),
    "unset": (
        flow(DIGIT + " -> (y: Int)", "A -> Z: two when x == 2", "A -> Z: rest otherwise { set y = 1 }"),
        ("W4205", "y", "without setting `y`", "x = 2"),
    ),
    "read before it is set": (
        flow(
            DIGIT + " -> Int",
            "A -> B: some when x > 0 { set result = 1 }",
            "A -> B: none otherwise",
            "B -> Z: go { set result = result + 1 }",
        ),
        ("W4208", "result + 1", "never set", "x = 0"),
    ),
    "first value": (
        flow(DIGIT, "var n: Int(max=8) = x", "A -> Z: go"),
        ("W4206", "n", "at most 8, but can be given 9", "x = 9"),
    ),
    "overflow": (
        flow("()", "var n: Int(max=20) = 0", "A -> A on up { set n = n + 1 }", "A -> Z on stop"),
        ("W4206", "set n = n + 1", "can be given 21", "up, 13 more, up"),
    ),
    "save": (
        "entity e { v: Int(max=16) }\n" + flow(DIGIT, "A -> Z: go { save e(v = x * 2) }"),
        ("W4207", "x * 2", "at most 16, but can be given 18", "x = 9"),
    ),
    "zero": (
        flow("() -> Decimal", "A -> Z on split(n: Int(min=-3, max=3)) { set result = 6 / n }"),
        ("W4208", "6 / n", "divide by zero", "split(n = 0)"),
    ),
    "bad argument": (
        "formula Inverse(n: Int(min=1)) -> Decimal = 1 / n\n"
        + flow(DIGIT + " -> Decimal", "A -> Z: go { set result = Inverse(x) }"),
        ("W4208", "Inverse(x)", "divide by zero", "x = 0"),
    ),
}


@pytest.mark.parametrize("name", TABLE)
def test_one_mistake_gives_one_finding_with_its_example(name):
    text, (code, place, message, example) = TABLE[name]

    (found,) = findings(text)

    assert (found.code, found.span.text[: len(place)]) == (code, place)
    assert message in found.message
    assert example in found.help


def test_guards_on_the_way_are_taken_into_account():
    text = "entity e { v: Int(max=16) }\n" + flow(
        DIGIT, "A -> B: some when x > 0 and x < 9", "A -> Z: rest otherwise", "B -> Z: go { save e(v = x * 2 + 0 % x) }"
    )

    assert findings(text) == []


def test_a_fault_of_a_called_block_is_left_to_that_block():
    inverse = "formula Inverse(n: Int) -> Decimal = 1 / n\n"

    assert findings(inverse + flow(DIGIT + " -> Decimal", "A -> Z: go { set result = Inverse(x) }")) == []


def test_secrets_and_what_is_made_of_them_are_masked():
    text = "entity e { v: Int(max=9000) }\n" + flow(
        "(pin: Int(min=9377, max=9377, secret=true))", "A -> Z: go { save e(v = pin) }"
    )

    (found,) = findings(text)

    assert "9377" not in found.message + found.help
    assert "***" in found.help


@pytest.mark.parametrize("seed", SEEDS)
def test_findings_on_random_flows_agree_with_brute_force(seed):
    small = random_flow(seed)
    chosen, visited, failures, strands = set(), set(), set(), False
    for inputs in INPUTS:
        graph, _ = small.graph(inputs)
        strands |= len(can_end(graph)) < len(graph)
        for place in graph:
            visited.add(place.state)
            for event, arguments in SENDS if small.waits(place.state) else [(None, {})]:
                chosen.add(small.chosen(inputs, place, event, arguments))
                try:
                    small.advance(inputs, place, event, arguments)
                except Failure as failure:
                    failures.add(str(failure))

    found = findings(small.text)

    codes = {each.code for each in found}
    never = {arrow.label for arrow in small.arrows if arrow not in chosen and arrow.source in visited}
    assert {each.message.split("`")[1] for each in found if each.code == "W4201"} == never
    assert ("W4204" in codes) == ("stuck" in failures)
    assert ("W4206" in codes) == ("range" in failures)
    assert "W4203" in codes or "endless" not in failures
    assert strands or "W4203" not in codes
    assert codes or not strands
