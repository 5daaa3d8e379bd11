"""The commands of the pre-commit hooks and of the CI recipe pass a sound project, and stop a faulty one."""

import re

import pytest
import yaml

from tests.support import HEADER, ROOT, invoke, write_files

SUITE = HEADER + "unit Pay\n"
HOOKS = {hook["id"]: hook for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"suites/a.pcore": SUITE}))
    return tmp_path


def run_hook(id, staged):
    hook = HOOKS[id]
    assert re.search(hook["files"], staged)
    names = [staged] if hook.get("pass_filenames", True) else []
    return invoke(*hook["entry"].split()[1:], *hook.get("args", ()), *names).exit_code


def test_a_staged_config_has_its_suite_checked(project):
    assert run_hook("purecore-check", "suites/a.pcore") == 0

    write_files(project, {"suites/a.yaml": "suite: Other\nagent: Clerk\nintent: Sell\n"})

    assert run_hook("purecore-check", "suites/a.yaml") == 1


@pytest.mark.parametrize("id", HOOKS)
def test_a_broken_suite_stops_the_commit(project, id):
    write_files(project, {"suites/a.pcore": HEADER + "unit\n"})

    assert run_hook(id, "suites/a.pcore") == 1


def test_a_staged_suite_is_formatted(project):
    write_files(project, {"suites/a.pcore": SUITE.replace(" ", "   ")})

    assert run_hook("purecore-fmt", "suites/a.pcore") == 0
    assert (project / "suites/a.pcore").read_text() == SUITE


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        (SUITE, [0, 0, 0]),
        (SUITE.replace(" ", "  "), [1, 0, 0]),
        (SUITE + "unit Pay\n", [0, 1, 1]),
        (SUITE + "unit Refund\n", [0, 0, 1]),
    ],
    ids=["sound", "unformatted", "warning", "stale"],
)
def test_the_ci_recipe(project, text, statuses):
    commands = re.findall(
        r"- run: purecore ((?:fmt|check|compile) .*)", (ROOT / "docs" / "pipelines.md").read_text(encoding="utf-8")
    )
    invoke("compile", "-o", "bundles", "suites", "--pretty")
    write_files(project, {"suites/a.pcore": text})

    assert [invoke(*command.split()).exit_code for command in commands] == statuses
