"""An imported suite, with no edit, on a service that keeps state."""

import copy
import json
import re
import xml.etree.ElementTree as ElementTree
from types import SimpleNamespace

import pytest

from purecore.reporting.runs.causes import causes_of
from purecore.runtime.engine import overlap
from purecore.runtime.kinds import unit
from tests.support import invoke
from tests.support.library_service import document, serving
from tests.support.openapi import imported
from tests.support.running import run_suite


@pytest.fixture(scope="module")
def source():
    return imported(document())[0]


@pytest.fixture
def run(tmp_path, source):
    (tmp_path / "api.pcore").write_text(source)

    def run(*faults, options=()):
        with serving(*faults) as library:
            return invoke("run", tmp_path / "api.pcore", "--target", library.url, "--no-history", *options)

    return run


def test_a_correct_service_passes_and_is_left_as_it_was(tmp_path, source):
    with serving() as library:
        before = copy.deepcopy(library.shelves)
        ran = run_suite(tmp_path, source, target=library.url)

    assert {(each.test, each.code) for each in ran.results if each.verdict != "passed"} == {
        ("removeLoan", "held"),
        ("editAccount", "held"),
    }
    assert ran.summary.is_success()
    assert library.shelves == before
    assert not [path for _, path, _ in library.requests if path.startswith(("/me", "/loans"))]


def test_a_change_goes_only_to_a_record_that_the_run_made(tmp_path, source):
    with serving() as library:
        run_suite(tmp_path, source, target=library.url)

    made = {
        body.get("name")
        for _, path, body in library.requests
        if path == "/shelves" and isinstance(body, dict) and isinstance(body.get("name"), str)
    }
    changed = [path.split("/") for method, path, _ in library.requests if method != "GET" and path != "/shelves"]
    assert changed and all(parts[2] in made and int((parts[4:] or [100])[0]) >= 100 for parts in changed)


def test_deleting_the_hold_line_sends_the_operation(tmp_path, source):
    opted = "\n".join(line for line in source.splitlines() if "hold " not in line)
    with serving() as library:
        run_suite(tmp_path, opted, target=library.url, patterns=("removeLoan::valid.default",))

    assert [method for method, _, _ in library.requests] == ["DELETE"]


def test_a_scenario_that_calls_a_held_operation_does_not_pass(tmp_path, source):
    with serving() as library:
        ran = run_suite(
            tmp_path,
            source + "Entity: Loan\n  Run removeLoan(7)\n  Expect isNull\n",
            target=library.url,
            patterns=("Loan.",),
        )

    assert (library.requests, ran.summary.is_success(), ran.summary.counts.total()) == ([], False, 1)


def test_cases_that_are_sent_at_once_give_the_same_results(tmp_path, source):
    def verdicts(at_once):
        with serving("chokes", "lax") as library:
            text = source.replace("unit addBook", f"unit addBook at_once={at_once}")
            ran = run_suite(tmp_path, text, target=library.url, patterns=("addBook",))
        assert list(library.shelves) == ["theirs"]
        return [(each.case, each.code) for each in ran.results]

    assert verdicts(4) == verdicts(1)


def test_the_report_gives_each_cause_once_and_the_worst_first(run):
    result = run("chokes", "null_pages", "odd_refusal", "lax")

    sections = [line.partition(":")[0] for line in result.stdout.splitlines() if line.endswith(("results", "result"))]
    assert sections[:3] == ["Server errors", "Broken replies", "Invalid inputs that were accepted"]
    assert "1 x addBook answered 500\n      case      addBook::extreme.body.title.nul" in result.stdout
    assert result.stdout.count("A value is null where it may not be") == 1
    assert "A required field is absent" in result.stdout
    assert "(removeLoan, editAccount).\nReached 8 of 10 operations." in result.stdout
    assert result.exit_code == 1 and result.stdout.count("\n") < 100


def test_a_server_that_fails_on_a_mislabelled_body_is_found(run):
    result = run("parses_forms")

    assert "1 x addBook answered 500\n      case      addBook::extreme.content_type" in result.stdout
    assert "Content-Type: multipart/form-data" in result.stdout


def test_a_refused_base_is_told_once_with_the_servers_message(run):
    text = run("closed").stdout

    assert text.count("no such name is allowed") == 1
    assert "x addShelf answered 400" in text and "cure " in text and "Reached 0 of 10 operations." in text


def test_a_baseline_accepts_only_the_failures_that_it_lists(tmp_path, run):
    path, junit = tmp_path / "known.json", tmp_path / "junit.xml"
    known = ["--baseline", path, "-k", "addBook::extreme.body.title.nul", "-k", "addBook::valid.default"]
    assert run("chokes", options=known).exit_code == 2
    assert run("chokes", options=[*known, "--update-baseline"]).exit_code == 0
    listed = {"Library unit addBook::extreme.body.title.nul": ["bad_status 500"]}
    assert json.loads(path.read_text())["failures"] == listed

    again = run("chokes", options=[*known, "--junit", junit])
    assert again.exit_code == 0 and "1 passed, 1 known failure in" in again.stdout
    assert len(ElementTree.parse(junit).findall(".//skipped")) == 1
    results = json.loads(run("chokes", options=[*known, "--format", "json"]).stdout)["results"]
    assert [(each["verdict"], each.get("known")) for each in results] == [("passed", None), ("failed", True)]

    assert run("chokes", "null_pages", options=known).exit_code == 1
    assert run("null_pages", options=known[:4]).exit_code == 1
    mended = run(options=known)
    assert mended.exit_code == 0 and "Mended: 1 known failure" in mended.stderr

    run(options=["--baseline", path, "--update-baseline", "-k", "getShelf"])
    assert json.loads(path.read_text())["failures"] == listed
    run(options=[*known, "--update-baseline"])
    assert json.loads(path.read_text())["failures"] == {}


def test_a_baseline_never_replaces_another_file(tmp_path, run):
    (path := tmp_path / "notes.json").write_text("[1]")

    assert run(options=["--baseline", path, "--update-baseline"]).exit_code == 2
    assert run(options=["--baseline", path]).exit_code == 2
    assert path.read_text() == "[1]"


@pytest.mark.parametrize(
    ("fault", "step"), [("forgetful", "getBook"), ("undying", "listBooks"), ("unlisted", "listBooks")]
)
def test_a_resources_flow_catches_what_no_single_call_shows(tmp_path, source, fault, step):
    with serving(fault) as library:
        ran = run_suite(tmp_path, source, target=library.url, patterns=("Life",))

    failed = [each for each in ran.results if each.verdict == "failed"]
    assert {each.test for each in failed} == {"BookLife"} and all(f"`{step}`" in each.message for each in failed)


@pytest.mark.parametrize(
    ("code", "known", "new"),
    [
        ("wrong_reply", "Step 2, `get`: `reply.a == 1` does not hold.", "Step 2, `get`: `reply.b == 1` does not hold."),
        ("rejected", "Step 6, `drop`: It was refused.", "Step 2, `get`: It was refused."),
    ],
)
def test_a_baseline_tells_apart_the_failures_of_one_walk(code, known, new):
    def causes(message):
        return causes_of(SimpleNamespace(code=code, message=message, trace=()))

    assert causes(known) != causes(new)


def test_a_baseline_tells_apart_the_failures_of_a_fixture(tmp_path, run):
    known = ["--baseline", tmp_path / "known.json", "-k", "getBook::valid.default"]
    assert run("closed", options=[*known, "--update-baseline"]).exit_code == 0
    (causes,) = json.loads(known[1].read_text())["failures"].values()

    assert causes == ["fixture 400: The fixture `the_shelf` failed. Valid inputs were rejected."]
    assert run("closed", options=known).exit_code == 0
    known[1].write_text(known[1].read_text().replace("the_shelf", "the_book"))
    assert run("closed", options=known).exit_code == 1


def test_a_record_that_a_refused_case_left_alone_serves_the_next(tmp_path, source):
    def ran_with(at_once):
        with serving() as library:
            text = source.replace("unit editBook", f"unit editBook at_once={at_once}")
            ran = run_suite(tmp_path, text, target=library.url, patterns=("editBook",))
        assert list(library.shelves) == ["theirs"]
        methods = [method for method, _, _ in library.requests]
        assert methods.count("POST") == methods.count("DELETE")
        return [(each.case, each.code) for each in ran.results], methods.count("POST")

    (together, few), (alone, many) = ran_with(2), ran_with(1)

    assert together == alone and few < many


def test_an_operation_whose_fixture_is_held_is_not_sent_and_fails_nothing(tmp_path, source):
    (tmp_path / "api.pcore").write_text(
        re.sub(r"(action addBook\b.*?\n  http .*?\n)", r'\1  hold "No."\n', source, flags=re.S)
    )
    with serving() as library:
        words = ("-k", "getBook", "-k", "getShelf", "--no-history")
        result = invoke("run", tmp_path / "api.pcore", "--target", library.url, *words)

    assert result.exit_code == 0 and "Not sent, since a fixture of each is held (getBook)." in result.stdout


def test_fuzzing_lists_an_operation_as_held(tmp_path, source):
    (tmp_path / "api.pcore").write_text(source)
    with serving() as library:
        words = ("-k", "removeLoan", "-k", "getShelf", "--examples", "3")
        result = invoke("fuzz", tmp_path / "api.pcore", "--target", library.url, *words)

    assert "HELD      removeLoan" in result.stdout and "UNCHECKED" not in result.stdout and result.exit_code == 0


@pytest.mark.parametrize("faults", [(), ("forgetful",)])
def test_a_slow_server_gets_the_same_verdicts_on_its_flows(tmp_path, source, faults, monkeypatch):
    def ran_with(seconds):
        monkeypatch.setattr(overlap, "_SLOW_SECONDS", seconds)
        with serving(*faults) as library:
            ran = run_suite(tmp_path, source, target=library.url, patterns=("Life",))
        assert list(library.shelves) == ["theirs"]
        return [(each.test, each.case, each.code) for each in ran.results]

    together = []
    perform = unit.perform_together
    monkeypatch.setattr(unit, "perform_together", lambda *given: together.append(given[0].test.name) or perform(*given))

    assert ran_with(0) == ran_with(99) and "BookLife" in together


def test_a_write_that_is_lost_among_other_walks_is_not_excused_by_a_second_try(tmp_path, source):
    suite = source.replace("unit BookLife", "unit BookLife at_once=4")
    with serving("forgets_once") as library:
        ran = run_suite(tmp_path, suite, target=library.url, patterns=("BookLife",))

    assert list(ran.unpassed.values()) == ["wrong_reply"] and len(ran.results) > 1


def test_a_refusal_in_a_walk_is_held_to_its_reply_line(tmp_path, source):
    with serving("curt") as library:
        ran = run_suite(tmp_path, source, target=library.url, patterns=("BookLife",))

    assert set(ran.unpassed.values()) == {"result_type"} and "`result.message`" in ran.text


def test_a_walk_that_went_past_a_faulty_reply_shows_that_call(tmp_path, source):
    with serving("null_pages") as library:
        ran = run_suite(tmp_path, source, target=library.url, patterns=("BookLife::valid.default",))

    assert "-X POST" in dict(ran.results[0].details)["curl"]
