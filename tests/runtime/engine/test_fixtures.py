"""Fixtures, fresh values and clean-up, on a Python target that writes down each call."""

import json

import pytest

from tests.support.running import header, mutant, run_suite

DECLARED = """
fixture login = LogIn(password = env("SHOP_PASSWORD")) per run
fixture team = CreateTeam() per run cleanup Delete(id = team.id)
fixture user = CreateUser(age = 30) per case
auth bearer login.token

action LogIn(password: String) -> (token: String)
action CreateTeam() -> (id: Int)
action CreateUser(team: Int from team.id, email: String(format=email, fresh=true), age: Int) -> (id: Int) {
  cleanup Delete(id = result.id)
}
action GetUser(id: Int from user.id)
action Delete(id: Int from user.id)
"""
TARGET = """
import json, pathlib
from purecore import current_call

rows, log = {}, pathlib.Path(__file__).with_name("calls")

def note(*what):
    with log.open("a") as file:
        print(json.dumps(what), file=file)
    assert what[0] == "login" or current_call().auth == {"Authorization": "Bearer token-for-today"}
    return len(log.read_text().splitlines())

def log_in(password):
    note("login")
    return {"token": "token-for-today"}

def create_team():
    rows[id := note("team")] = "team"
    return {"id": id}

def create_user(team, email, age):
    assert rows[team] == "team" and email not in rows.values()
    rows[id := note("user", email)] = email
    return {"id": id}

def get_user(id):
    note("get", rows[id])

def delete(id):
    note("delete", rows.pop(id))

def probe():
    return len(rows)
"""
GET_TWICE = "load GetUser repetitions=2"


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "open-sesame")


def run(folder, line, code=TARGET, **options):
    (folder / "calls").write_text("")
    ran = run_suite(folder, f"{header(line.split()[0])}{DECLARED}{line}\n", code, **options)
    ran.calls = [json.loads(line) for line in (folder / "calls").read_text().splitlines()]
    ran.order = [call[0] for call in ran.calls]
    return ran


def test_fixtures_last_as_long_as_they_say_and_are_undone_in_reverse(tmp_path):
    ran = run(tmp_path, GET_TWICE + " invariants=ephemeral")
    assert ran.unpassed == {}
    assert ran.order == ["login", "team", "user", "get", "delete", "user", "get", "delete", "delete"]
    assert ran.calls[-1] == ["delete", "team"]


def test_a_run_seed_repeats_the_fresh_values(tmp_path):
    first, again, other = (run(tmp_path, GET_TWICE, seed=seed).calls for seed in (1, 1, 2))
    assert first == again != other


def test_a_replay_keeps_its_value_and_is_cleaned_up_once(tmp_path):
    code = mutant(
        TARGET,
        "    assert rows[team]",
        "    for id in [id for id in rows if rows[id] == email]:\n        return {'id': id}\n    assert rows[team]",
    )
    ran = run(tmp_path, "load CreateUser repetitions=1 invariants=idempotent", code)
    assert ran.unpassed == {}
    assert ran.order == ["login", "team", "user", "delete", "delete"]


def test_what_a_case_has_deleted_is_not_deleted_again(tmp_path):
    assert run(tmp_path, "load Delete repetitions=2").unpassed == {}


def test_workers_share_the_fixtures_of_the_run(tmp_path):
    code = mutant(
        TARGET, "    return len(log.read_text().splitlines())", "    return id(kept.append(object()) or kept[-1])"
    )
    ran = run(
        tmp_path, "stress GetUser duration_ms=100", "kept = []" + code.replace("rows.values()", "list(rows.values())")
    )
    assert ran.unpassed == {}
    assert (ran.order.count("login"), ran.order.count("team")) == (1, 1)
    assert ran.order.count("delete") == ran.order.count("user") + 1


def test_clean_up_follows_a_failure(tmp_path):
    ran = run(tmp_path, GET_TWICE, mutant(TARGET, 'note("get", rows[id])', "1 / 0"))
    assert ran.unpassed == {"calls": "crashed"}
    assert ran.order.count("delete") == 3


def test_a_clean_up_that_fails_is_reported_and_leaves_the_test_not_ephemeral(tmp_path):
    ran = run(tmp_path, GET_TWICE + " invariants=ephemeral", mutant(TARGET, "rows.pop(id)", "1 / 0"))
    assert ran.unpassed == {"cleanup": "cleanup", "invariant.ephemeral": "left_behind"}
    assert ran["GetUser::cleanup"].message.startswith("2 clean-ups failed.")
    assert ran["(teardown)::cleanup"].verdict == "error"


def test_a_fixture_that_fails_makes_its_cases_errors_and_shows_no_secret(tmp_path):
    ran = run(tmp_path, "unit GetUser", mutant(TARGET, 'note("login")', "raise KeyError(password)"))
    assert {(result.verdict, result.code) for result in ran.results} == {("error", "fixture")}
    assert "KeyError: '***'" in ran.text


def test_a_token_under_another_name_is_not_shown(tmp_path):
    ran = run(tmp_path, "unit GetUser", mutant(TARGET, '{"token": ', '{"access_token": '))
    assert "has no `token`" in ran.text
    assert "token-for-today" not in ran.text


def test_a_variable_that_is_not_set_stops_the_run_before_any_call(tmp_path, monkeypatch):
    monkeypatch.delenv("SHOP_PASSWORD")
    ran = run(tmp_path, GET_TWICE)
    assert "`SHOP_PASSWORD`" in ran.summary.obstacle
    assert ran.calls == []


def test_a_block_expects_what_its_fresh_value_gives(tmp_path):
    suite = header("unit") + 'formula Greet(name: String(min=8, fresh=true)) -> String = "Hi " + name\nunit Greet\n'
    assert run_suite(tmp_path, suite, "def greet(name):\n    return 'Hi ' + name").unpassed == {}
