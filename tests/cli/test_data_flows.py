"""The commands, on flows that hold data."""

import json

import pytest

from tests.support import EXAMPLES, codes_of, invoke, run_purecore
from tests.support.running import header, mutant

HERE = EXAMPLES / "stateful"
CACHE = mutant(mutant((HERE / "cache.pcore").read_text(), "stress Cache invariants=linearizable\n", ""), ",stress", "")
CODE = (HERE / "cache.py").read_text()


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cache.pcore").write_text(CACHE)
    (tmp_path / "cache.py").write_text(CODE)
    (tmp_path / "bank.pcore").write_text((HERE / "bank.pcore").read_text())


def test_always_is_proved_or_refuted_with_a_walk(tmp_path):
    assert "proved" in invoke("prove", "cache.pcore").output
    (tmp_path / "cache.pcore").write_text(mutant(CACHE, "len(order) < capacity", "len(order) <= capacity"))
    refuted = invoke("prove", "cache.pcore")
    assert refuted.exit_code == 1 and "refuted" in refuted.output and "store(" in refuted.output


@pytest.mark.parametrize(("name", "case"), [("cache", "transition.store"), ("bank", "spread.1")])
def test_a_pinned_walk_is_the_same_walk(tmp_path, name, case):
    def steps():
        assert invoke("compile", f"{name}.pcore", "-o", "out").exit_code == 0
        tests = json.loads((tmp_path / "out" / f"{name}.json").read_text())["tests"]
        return next(each for test in tests for each in test["cases"] if each["id"] == case)

    before = steps()
    pinned = invoke("pin", f"{name}.pcore", name.title(), case)
    assert pinned.exit_code == 0, pinned.output
    after = steps()
    assert (after["origin"], after["steps"]) == ("written", before["steps"])


def test_a_written_walk_is_run(tmp_path):
    case = 'case mine on Cache {\n  given capacity = 1\n  steps put(key = "a", value = 1), get(key = "a")\n}\n'
    (tmp_path / "cache.pcore").write_text(CACHE + case)
    run = ("run", "cache.pcore", "--target", "python:cache.py", "-k", "mine")
    assert invoke(*run).exit_code == 0
    (tmp_path / "cache.py").write_text(mutant(CODE, "return self._items[key]", "return 0"))
    assert invoke(*run).exit_code == 1


def test_coverage_and_diagrams_show_the_transitions():
    table = invoke("coverage", "cache.pcore", "bank.pcore").output
    assert "4/4 transitions" in table and "6/6 transitions" in table
    diagram = invoke("export", "mermaid", "bank.pcore").output
    assert all(label in diagram for label in ("paid", "short", "unknown"))


def test_an_export_says_that_it_leaves_the_flow_out():
    assert "Bank" in (exported := invoke("export", "k6", "bank.pcore")).output and "holds data" in exported.output


def test_fuzz_finds_and_shrinks_a_walk(tmp_path):
    rare = mutant(CODE, "self._items[key] = value", "self._items[key] = value + (self._items.get(key) == value)")
    (tmp_path / "cache.py").write_text(rare)
    options = ("--target", "python:cache.py", "--seed", "1", "--examples", "100", "--format", "json")
    finished = run_purecore("fuzz", "cache.pcore", *options)
    assert finished.returncode == 1, finished.stderr
    [failure] = [each for each in json.loads(finished.stdout)["results"] if each["verdict"] == "failed"]
    assert len(failure["details"]["walk"].splitlines()) == 1 + 3


def test_nothing_is_proved_of_what_a_reply_may_hold(tmp_path):
    flow = "flow Last() {\n var last: Int = 0\n on take {\n set last = reply\n }\n always still: last == 0\n}\n"
    (tmp_path / "last.pcore").write_text(header("unit") + flow + "unit Last\n")
    assert "refuted" in invoke("prove", "last.pcore").output


ACTIONS = "action Get(id: String) -> (n: Int)\nformula One() -> Int = 1\n"


@pytest.mark.parametrize(
    "line",
    [
        "on call Missing()",
        "on call One()",
        "on call Get(name)",
        "on call Get(id) as carol",
        "on call Get(id) rejects 200",
        "on call Get(id) when reply.n > 0",
        "on call Get(id) {\n expect reply.m == 1\n}",
        "on call Get(id) {\n set seen[id] = id\n}",
        "on call Get(id) {\n set other[id] = 1\n}",
        "on call Get(id) {\n set seen[id] = status\n}",
        "on call Get(id)\n always odd: 1",
    ],
)
def test_a_wrong_flow_is_an_error(line):
    def codes(line):
        return codes_of(f"{ACTIONS}flow F() {{\n var seen: Map(Int) = {{}}\n {line}\n}}\n")

    assert codes("on call Get(id) {\n set seen[id] = reply.n\n}") == []
    assert [code[0] for code in codes(line)] == ["E"]
