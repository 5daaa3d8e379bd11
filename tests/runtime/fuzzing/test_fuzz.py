"""Fuzzing finds what the generated cases do not, and its strategies never mislabel."""

import json
import os
import shutil
import string

import pytest
from hypothesis import HealthCheck, Phase, assume, given, note, seed, settings
from hypothesis import strategies as st

import purecore
from purecore.lowering.generated import unit_cases
from purecore.model import types as t
from purecore.model.plan import plan
from purecore.model.plan.coverage import Reason, Uncovered
from purecore.model.plan.settings import Kind
from purecore.runtime.fuzzing.shrinking import shrink
from purecore.runtime.fuzzing.skips import Skips
from tests.support import EXAMPLES, invoke, run_purecore, write_files
from tests.support.contracts import KEYWORDS, contracts, fault_readings
from tests.support.payloads import SIGNALLING, as_json, contract_of
from tests.support.running import header, mutant
from tests.support.small_blocks import program_of

SCALE = int(os.environ.get("PURECORE_EXAMPLES_SCALE", "1"))
SUITE = header("unit") + "action Join(name: String(min=1, max=80), age: Int(min=18, max=120))\nunit Join\n"
SOUND = """
def join(name, age):
    if type(name) is not str or type(age) is not int or not (1 <= len(name) <= 80 and 18 <= age <= 120):
        raise ValueError
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fuzz(*arguments, seed=1):
    # In a process of its own, Hypothesis is not inside a test of ours.
    finished = run_purecore("fuzz", *arguments, "--seed", str(seed), "--format", "json")
    assert finished.returncode in (0, 1), finished.stderr
    return json.loads(finished.stdout)["results"]


def test_a_loose_type_is_sent_no_value_of_another_type(tmp_path):
    action = "action Span(start: Int(loose=true), end: Int(loose=true)) { require ordered: start <= end }\nunit Span\n"
    code = "def span(start, end):\n    if end - start < 0:\n        raise ValueError\n"
    write_files(tmp_path, {"span.pcore": header("unit") + action, "span.py": code})
    results = fuzz("span.pcore", "--target", "python:span.py", "--examples", "60", seed=1769308747)
    assert [each["verdict"] for each in results] == ["passed"]


@settings(max_examples=60 * SCALE, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
@given(contracts() | contracts(with_rules=True), st.data())
def test_every_example_has_the_label_that_an_independent_judge_gives(tmp_path_factory, model, data):
    source = header("unit") + model.source()
    note(source)
    assume(purecore.compile_source(source).ok)
    contract = contract_of(tmp_path_factory.mktemp("fuzz"), source)
    for _ in range(3):
        assert fault_readings(model, as_json(data.draw(contract.valid_inputs()))) == [[]]
        example = data.draw(contract.invalid_examples())
        readings = fault_readings(model, as_json(example.inputs))
        assert any(len(each) == 1 and each[0][0] in KEYWORDS[example.rejected[1]] for each in readings)


def test_a_bug_that_no_generated_case_reveals_is_found_shrunk_and_pinned_once(tmp_path):
    code = SOUND + "    if age > 40 and age < 100 and len(name) < 70:\n        name.encode('ascii')\n"
    write_files(tmp_path, {"shop.pcore": SUITE, "shop.py": code})
    target = ["shop.pcore", "--target", "python:shop.py"]
    assert invoke("run", *target, "--no-history").exit_code == 0

    target += ["--examples", "1000"]
    (first,) = fuzz(*target)
    (found,) = fuzz(*target, "--pin")
    pinned = (tmp_path / "shop.pcore").read_text()
    (again,) = fuzz(*target, "--pin")

    assert (found["verdict"], found["code"]) == ("failed", "rejected")
    assert found["details"]["inputs"] == 'name = "\x80", age = 41'
    assert (first["examples"], first["shrinks"], again["case"]) == (found["examples"], found["shrinks"], found["case"])
    assert (tmp_path / "shop.pcore").read_text() == pinned
    results = json.loads(invoke("run", *target[:3], "--no-history", "--format", "json").stdout)["results"]
    assert [each["case"] for each in results if each["verdict"] != "passed"] == [found["case"]]
    assert {path.name for path in tmp_path.iterdir()} - {"__pycache__"} == {"shop.pcore", "shop.py"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [(SOUND, ""), (mutant(SOUND, "18 <= age <= 120", "(18 <= age <= 120 or age > 130)"), "accepted")],
)
def test_one_fault_inputs_must_be_rejected(tmp_path, code, expected):
    write_files(tmp_path, {"shop.pcore": SUITE, "shop.py": code})

    assert [each["code"] for each in fuzz("shop.pcore", "--target", "python:shop.py")] == [expected]


FLOW = """
flow Door() {
  start Shut
  terminal Gone
  Shut -> Open on open
  Open -> Shut on shut
  Shut -> Gone on remove
}
unit Door refusals=true
"""
DOOR = """
class Door:
    state, opened = "Shut", 0

    def move(self, source, target):
        if self.state != source:
            raise ValueError
        self.state = target

    def open(self):
        self.move("Shut", "Open" if self.opened < 2 else "Shut")
        self.opened += 1

    def shut(self):
        self.move("Open", "Shut")

    def remove(self):
        self.move("Shut", "Gone")
"""


PIN = header("unit") + "action Unlock(pin: String(min=4, max=4, pattern='^[0-9]{4}$'%s))\nunit Unlock\n"
UNLOCK = """
import re
from purecore import Rejected

def unlock(pin):
    if type(pin) is not str:
        raise ValueError
    checks = [("too_short", len(pin) >= 4), ("too_long", len(pin) <= 4)]
    checks += [("pattern_mismatch", re.fullmatch("[0-9]{4}", pin))]
    for code, passes in checks:
        if not passes:
            raise Rejected("pin", code)
"""


@pytest.mark.parametrize("mark", ["", ", fresh=true"])
@pytest.mark.parametrize("order", ["in checks:", "in checks[::-1]:"])
def test_a_string_that_breaks_two_rules_may_be_rejected_for_either(tmp_path, order, mark):
    write_files(tmp_path, {"door.pcore": PIN % mark, "door.py": UNLOCK.replace("in checks:", order)})

    assert [each["verdict"] for each in fuzz("door.pcore", "--target", "python:door.py")] == ["passed"]


@pytest.mark.parametrize(
    ("right", "wrong", "code"),
    [
        ("in checks:", 'in [("pattern_mismatch", re.fullmatch("[0-9]+", pin))]:', "accepted"),
        ('("too_short", len', '("below_min", len', "wrong_rejection"),
    ],
)
def test_a_length_that_no_case_can_break_alone_is_fuzzed_and_pinned(tmp_path, right, wrong, code):
    write_files(tmp_path, {"door.pcore": PIN % "", "door.py": mutant(UNLOCK, right, wrong)})
    target = ["door.pcore", "--target", "python:door.py"]
    assert invoke("run", *target, "--no-history").exit_code == 0

    (found,) = fuzz(*target, "--pin")

    assert found["code"] == code
    assert invoke("check", "door.pcore", "--strict").exit_code == 0
    assert invoke("run", *target, "--no-history").exit_code == 1
    (tmp_path / "door.py").write_text(UNLOCK.replace("in checks:", "in checks[::-1]:"))
    assert invoke("run", *target, "--no-history").exit_code == 0


def test_a_walk_is_shrunk_to_the_events_that_matter_and_runs_again_when_pinned(tmp_path):
    write_files(tmp_path, {"door.pcore": header("unit") + FLOW, "door.py": DOOR})
    target = ["door.pcore", "--target", "python:door.py"]
    assert invoke("run", *target, "--no-history").exit_code == 0

    (found,) = fuzz(*target, "--pin")

    assert (found["code"], found["details"]["events"]) == ("wrong_state", "open, shut, open, shut, open")
    assert invoke("run", *target, "--no-history").exit_code == 1
    write_files(tmp_path, {"door.py": mutant(DOOR, ' if self.opened < 2 else "Shut"', "")})
    assert invoke("run", *target, "--no-history").exit_code == 0


def test_sound_examples_pass_and_the_model_finds_a_result_that_is_missing(tmp_path):
    for name in ("lending.pcore", "lending.py"):
        shutil.copy(EXAMPLES / name, tmp_path)
    ratio = "formula Ratio(a: Int(min=0, max=99)) -> Decimal = 1 / (a - 37)\nunit Ratio\n"
    write_files(tmp_path, {"ratio.pcore": header("unit") + ratio})

    sound = fuzz("lending.pcore", "--target", "python:lending.py", "--examples", "40")
    (missing,) = fuzz("ratio.pcore")

    assert [each["verdict"] for each in sound] == ["passed"] * 7
    assert (missing["code"], missing["details"]["inputs"]) == ("no_result", "a = 37")


def test_a_function_that_is_missing_costs_one_call_and_nothing_to_fuzz_is_no_success(tmp_path):
    write_files(tmp_path, {"shop.pcore": SUITE, "shop.py": ""})

    (found,) = fuzz("shop.pcore", "--target", "python:shop.py", "--time", "600")

    assert (found["verdict"], found["examples"], found["shrinks"]) == ("error", 1, 0)
    assert invoke("fuzz", "shop.pcore").exit_code == 2
    assert invoke("fuzz", "shop.pcore", "--target", "python:shop.py", "-k", "nothing").exit_code == 2


@given(purecore.load_contract(EXAMPLES / "lending.pcore", "Disburse").valid_examples(refusals=True))
def test_public_walks_say_where_they_end(example):
    moves = {"send": ("Queued", "Sent"), "confirm": ("Sent", "Paid"), "bounce": ("Sent", "Failed")}
    moves |= {"retry": ("Failed", "Sent"), "give_up": ("Failed", "Abandoned")}
    state, retries, refused = "Queued", 0, None
    for event, _ in example.events:
        assert refused is None
        if moves[event][0] != state or (event == "retry" and retries == 2):
            refused = event, "refused"
        else:
            state, retries = moves[event][1], retries + (event == "retry")
    assert (example.state, example.rejected) == (state, refused)


def test_a_signal_while_shrinking_keeps_the_failure(tmp_path):
    code = SIGNALLING + "seen = []\ndef join(name, age):\n    seen.append(age)\n"
    code += "    if len(seen) == 2:\n        signal_the_runner()\n    raise KeyError\n"
    write_files(tmp_path, {"shop.pcore": SUITE, "shop.py": code})

    finished = run_purecore("fuzz", "shop.pcore", "--target", "python:shop.py", "--pin", "--seed", "1")

    assert finished.returncode == 130
    assert "FAILED    Join" in finished.stdout and finished.stdout.endswith("Interrupted.\n")
    assert "case fuzz." in (tmp_path / "shop.pcore").read_text()


def test_a_fixture_that_fails_is_neither_shrunk_nor_pinned(tmp_path):
    suite = (
        "fixture it = Make() per case\naction Make() -> (id: Int)\naction Use(id: Int from it.id, n: Int)\nunit Use\n"
    )
    write_files(tmp_path, {"shop.pcore": header("unit") + suite, "shop.py": "def make():\n    raise KeyError\n"})

    (found,) = fuzz("shop.pcore", "--target", "python:shop.py", "--pin")

    assert (found["code"], found["shrinks"]) == ("fixture", 0)
    assert (tmp_path / "shop.pcore").read_text() == header("unit") + suite


def test_paring_keeps_only_what_the_failure_needs_and_never_alters_a_host():
    fields = {"age": t.IntType(18, 120), "name": t.StringType(1), "tags": t.ListType(t.INT), "site": t.STRING}
    least = [{"age": 58, "name": "Ana O'Neil", "tags": [4, 900, 7], "site": "example.com"}]

    def fails(inputs):
        assert inputs["site"] == "example.com"
        if inputs["age"] > 50 and "'" in inputs["name"] and any(tag > 99 for tag in inputs["tags"]):
            least.append(inputs)
        return least[-1] is inputs

    shrink(t.RecordType(tuple(t.Field(*each) for each in fields.items())), least[0], fails)

    assert least[-1] == {"age": 51, "name": "'", "tags": [100], "site": "example.com"}


def test_a_string_in_a_path_has_no_fault_that_could_arrive(tmp_path):
    source = 'action Act(name: String) {\n  http GET "/users/{name}"\n}'

    assert contract_of(tmp_path, source).invalid_examples().is_empty


def test_plain_text_soon_has_every_mark_that_needs_escaping(tmp_path):
    seen = set()

    @seed(1)
    @settings(max_examples=100, phases=[Phase.generate])
    @given(contract_of(tmp_path, "action Act(text: String(max=200))").valid_inputs())
    def draw(inputs):
        seen.update(inputs["text"])

    draw()
    assert seen >= set(string.punctuation)


def test_a_report_masks_its_own_secrets_and_not_those_of_every_example_before_it(tmp_path):
    suite = "fixture key = Key() per run\naction Key() -> (text: String(secret=true))\n"
    suite += (
        "action Pay(key: String from key.text, pin: String(min=1, max=8, secret=true), tip: Int(min=0))\nunit Pay\n"
    )
    code = "calls = []\ndef key():\n    return {'text': 'k3y-k3y'}\ndef pay(key, pin, tip):\n"
    code += "    if type(pin) is not str or type(tip) is not int or not (1 <= len(pin) <= 8 and tip >= 0):\n"
    code += "        raise ValueError\n    calls.append(pin)\n    assert len(calls) < 30, f'{key} {pin} 0'\n"
    write_files(tmp_path, {"shop.pcore": header("unit") + suite, "shop.py": code})

    (found,) = fuzz("shop.pcore", "--target", "python:shop.py")

    assert found["details"]["inputs"] == 'key = "***", pin = "***", tip = 0'
    assert "*** *** 0" in found["message"]


SPAN = """action Span(
  start: Int(min=0, max=9, loose=true),
  end: Int(min=0, max=9, loose=true),
  notes: Map({size: Int(max=5, loose=true)}(loose=true), loose=true),
) {
  require ordered: start <= end
}
unit Span
"""
SPAN_CHECKS = {
    "invalid.start.ordered.invariant_failed": "start <= end",
    "invalid.end.above_max": "end <= 9",
    "invalid.notes.alpha.size.above_max": "all(each.get('size', 0) <= 5 for each in notes.values())",
}


@pytest.mark.parametrize("skipped", SPAN_CHECKS)
def test_the_rule_of_a_skipped_invalid_case_is_not_broken_and_the_others_still_are(tmp_path, skipped):
    def write_without(unchecked):
        checks = ["0 <= start <= 9", "0 <= end", "all('size' in each for each in notes.values())"]
        checks += (check for id, check in SPAN_CHECKS.items() if id != unchecked)
        code = f"def span(start, end, notes):\n    if not ({' and '.join(checks)}):\n        raise ValueError\n"
        write_files(tmp_path, {"span.py": code, "span.pcore": f'{header("unit")}{SPAN}skip {skipped} on Span "no"\n'})

    write_without(skipped)
    assert [each["verdict"] for each in fuzz("span.pcore", "--target", "python:span.py")] == ["passed"]

    write_without(next(id for id in SPAN_CHECKS if id != skipped))
    assert [each["code"] for each in fuzz("span.pcore", "--target", "python:span.py")] == ["accepted"]


def test_an_artifact_with_a_skipped_valid_case_is_called_only_if_it_is_named_in_full(tmp_path):
    erase = 'action Erase(mode: Enum(soft, hard))\nunit Erase\nskip boundary.mode.hard on Erase "It is final."\n'
    code = SOUND + "def erase(mode):\n    open('called', 'w').close()\n"
    write_files(tmp_path, {"shop.pcore": SUITE + erase, "shop.py": code})
    words = ["fuzz", "shop.pcore", "--target", "python:shop.py", "--examples", "20", "--seed", "1"]

    everything, by_part = run_purecore(*words), run_purecore(*words, "-k", "ras")

    assert (everything.returncode, by_part.returncode) == (0, 2)
    for finished in (everything, by_part):
        assert "`Erase` was not fuzzed, since its case `boundary.mode.hard` is skipped" in finished.stderr
    assert not (tmp_path / "called").exists()
    run_purecore(*words, "-k", "erase")
    assert (tmp_path / "called").exists()


def test_what_a_projects_patterns_leave_out_is_fuzzed_only_on_request(tmp_path):
    project = '[[suites]]\npath = "shop.pcore"\ntarget = "python:shop.py"\npatterns = ["Join"]\n'
    suite = SUITE + "action Erase(id: Int(loose=true))\nunit Erase\n"
    write_files(tmp_path, {"purecore.toml": project, "shop.pcore": suite, "shop.py": SOUND + "def erase(id): ...\n"})

    assert [each["test"] for each in fuzz("--examples", "5")] == ["Join"]
    assert [each["test"] for each in fuzz("--examples", "5", "-k", "Erase")] == ["Erase"]


def test_a_search_with_no_target_passes_only_if_the_model_is_named(tmp_path):
    write_files(tmp_path, {"s.pcore": header("unit") + "formula Twice(n: Int) -> Int = n * 2\nunit Twice\n"})
    words = ["fuzz", "s.pcore", "--examples", "3"]

    unnamed, named = run_purecore(*words), run_purecore(*words, "--target", "model")

    assert (unnamed.returncode, named.returncode) == (1, 0)
    assert "None of your code was fuzzed" in unnamed.stderr


def test_each_invalid_case_is_ruled_out_by_its_own_id():
    fields = "n: Int(max=9), `x y`: Int(max=4), `a.b`: {`c d`: Int(max=4)}, m: Map(Int(max=5)), u: Int(max=3) | Bool"
    fields += ", _n: Int(max=3), `$n`: Int(max=2), `n-1`: Int(max=2), r: {n: Int(max=1), s: {n: Int(max=2)}}"
    fields += ", l: List({k: Int(max=2)}, max=2), p: {sort: Enum(card), card: {k: Int(max=2)}} | {sort: Enum(cash)}"
    artifacts = program_of(f"action A({fields}) {{ require `two words`: n != 4 }}").artifacts
    invalid = [each for each in unit_cases(artifacts["A"], artifacts, 0).cases if each.expect.rejected]

    def ruled_out(by):
        test = plan.Test(Kind.UNIT, "A", {}, uncovered=(Uncovered(by, Reason.SKIPPED, ""),))
        return [each.id for each in invalid if Skips(test, artifacts).rule_out(each)]

    assert [each.id for each in invalid if each.id not in ruled_out(each.id)] == []
    for place in ("x_y", "n", "_n", "$n", "n-1", "r.n", "r.s.n"):
        assert ruled_out(f"invalid.{place}.above_max") == [f"invalid.{place}{far}.above_max" for far in ("", ".far")]
