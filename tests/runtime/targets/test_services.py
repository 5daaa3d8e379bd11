"""Real HTTP services that keep state, each started on loopback by the run itself."""

import json
import re
import shlex
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import EXAMPLES, run_purecore
from tests.support.running import free_port, mutant, run_suite

SERVICE = EXAMPLES / "service"
SUITE = (SERVICE / "accounts.pcore").read_text()
FASTAPI = Path(__file__).with_name("fastapi_service.py").read_text()
# Its users live in memory, so it is not asked to survive a restart.
FASTAPI_SUITE = mutant(mutant(SUITE, "interrupt,restart,", ""), " invariants=ephemeral", "").replace("=1000", "=60000")
# It has no probe either.
FASTAPI_SUITE = FASTAPI_SUITE.replace("idempotent", "replay-stable")
PASSWORD, TOKEN = "correct-horse-battery", "5ecre7c0ffee5ecre7c0ffee"


@pytest.fixture(autouse=True)
def administrator(monkeypatch, tmp_path):
    monkeypatch.setenv("TEST_USER", "administrator")
    monkeypatch.setenv("TEST_PASSWORD", PASSWORD)
    monkeypatch.setenv("ACCOUNTS_DATABASE", str(tmp_path / "accounts.db"))


def served(folder, code, *arguments):
    port = free_port()
    (folder / "server.py").write_text(code)
    command = shlex.join([sys.executable, str(folder / "server.py"), str(port), *map(str, arguments)])
    return {"target": f"http://127.0.0.1:{port}", "serve": command}


def example(folder):
    return served(folder, (SERVICE / "service.py").read_text(), folder / "accounts.db")


def test_the_example_passes_all_five_kinds_twice_and_leaves_no_rows(tmp_path):
    for _ in range(2):
        ran = run_suite(tmp_path, SUITE, hooks=str(SERVICE / "hooks.py"), **example(tmp_path))
        assert ran.unpassed == {}
        assert len({result.kind for result in ran.results}) == 5
        with closing(sqlite3.connect(tmp_path / "accounts.db")) as database:
            assert database.execute("SELECT count(*) FROM users").fetchone() == (0,)


def test_a_fastapi_service_passes(tmp_path):
    ran = run_suite(tmp_path, FASTAPI_SUITE, **served(tmp_path, FASTAPI))
    assert ran.unpassed == {}
    assert len({result.kind for result in ran.results}) == 5


def test_removing_a_bound_or_the_authentication_fails_exactly_the_matching_cases(tmp_path):
    code = mutant(mutant(FASTAPI, ", le=120", ""), '"/users/{id}", dependencies=[Depends(signed_in)]', '"/users/{id}"')
    ran = run_suite(tmp_path, FASTAPI_SUITE, **served(tmp_path, code))
    assert {(result.test, result.case) for result in ran.results if result.verdict != "passed"} == {
        ("CreateUser", "invalid.age.above_max"),
        ("CreateUser", "invalid.age.far.above_max"),
        ("GetUser", "credentials.none"),
        ("GetUser", "credentials.wrong"),
    }


@pytest.mark.parametrize(
    ("removed", "hint"),
    [
        (r"auth header .*", "an `auth` line"),
        (r" from user\.id", "`from`"),
        (r", fresh=true|cleanup .*", "`fresh=true`"),
    ],
)
def test_a_suite_that_does_not_allow_for_state_gets_a_hint(tmp_path, removed, hint):
    suite = re.sub(removed, "", re.sub(r"^(load|stress|chaos|security) .*", "", SUITE, flags=re.M)) + "kinds unit\n"
    ran = run_suite(tmp_path, suite, **example(tmp_path))
    assert any(hint in each for each in ran.summary.hints), ran.summary.hints


def test_the_password_and_the_token_appear_nowhere(tmp_path):
    code = mutant((SERVICE / "service.py").read_text(), "secrets.token_hex(16)", repr(TOKEN))
    code = mutant(code, '"an age is from 18 to 120"', 'request.headers["Authorization"] + os.environ["TEST_PASSWORD"]')
    options = served(tmp_path, mutant(code, "18 <= age", "19 <= age"), tmp_path / "accounts.db")
    (tmp_path / "accounts.pcore").write_text(SUITE)
    common = ["run", "accounts.pcore", "--target", options["target"], "--serve", options["serve"], "--kind", "unit"]
    text = run_purecore(*common, "--keep-values", "--junit", "junit.xml", "-v", cwd=tmp_path)
    as_json = run_purecore(*common, "--format", "json", cwd=tmp_path)
    bundle = run_purecore("compile", "accounts.pcore", cwd=tmp_path)
    (failure,) = (each for each in json.loads(as_json.stdout)["results"] if each["verdict"] == "failed")
    assert "Bearer ******" in failure["details"]["actual"]
    assert """'Authorization: Bearer '"$PURECORE_AUTHORIZATION\"""" in failure["details"]["curl"]
    files = [(tmp_path / name).read_bytes().decode("latin-1") for name in ("junit.xml", ".purecore/history.db")]
    for written in (text.stdout + text.stderr, as_json.stdout, bundle.stdout, *files):
        assert "boundary.age.min" in written
        assert PASSWORD not in written
        assert TOKEN not in written


@pytest.mark.parametrize(
    ("right", "wrong", "failing"),
    [
        ("", "", []),
        ("18 <= age", "17 <= age", ["User: Only adults may sign up"]),
        ("/users/{user['id']}", "/user/{user['id']}", ["User: Creating a user answers 201, and says where it is"]),
        ("web.HTTPConflict", "web.HTTPGone", ["User: An address is taken once, and its owner is unharmed"]),
    ],
)
def test_the_example_scenarios_need_no_glue(tmp_path, right, wrong, failing):
    code = (SERVICE / "service.py").read_text()
    options = served(tmp_path, mutant(code, right, wrong) if right else code, tmp_path / "accounts.db")
    flags = ["--target", options["target"], "--serve", options["serve"], "--format", "json"]
    results = json.loads(run_purecore("run", str(SERVICE / "scenarios.pcore"), *flags, cwd=tmp_path).stdout)["results"]
    assert len({each["test"] for each in results if ": " in each["test"]}) == 10
    assert [each["test"] for each in results if each["verdict"] != "passed"] == failing
