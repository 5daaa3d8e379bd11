"""The README, the guides and the list of examples do what they say, when a reader follows them in an empty folder."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support import EXAMPLES, ROOT, skip_unless, write_files
from tests.support.pages import GUIDES, Reader, fences, lines_not_printed
from tests.support.workbench import serving

README, API_GUIDE, CI_GUIDE = (ROOT / name for name in ("README.md", "docs/testing-apis.md", "docs/pipelines.md"))
SESSIONS = [fence.text for fence in fences((EXAMPLES / "README.md").read_text(encoding="utf-8"))]


def file_in(page, name):
    return next(fence.text for fence in fences(page.read_text(encoding="utf-8")) if fence.options.get("file") == name)


@pytest.mark.parametrize("page", [page for page in GUIDES if page != CI_GUIDE], ids=lambda page: page.name)
def test_a_guide_does_what_it_says(page, tmp_path):
    Reader(tmp_path).follow(page)


def test_the_ci_guide_leaves_a_repository_on_which_its_workflow_passes(tmp_path):
    reader = Reader(tmp_path)
    reader.follow(CI_GUIDE)
    steps = re.findall(r"- run: (purecore .*)", CI_GUIDE.read_text(encoding="utf-8"))

    reader.type("$ git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first")
    reader.type("$ git update-ref refs/remotes/origin/main HEAD && rm -r reports\n$ export GITHUB_STEP_SUMMARY=summary")
    reader.type("\n".join(f"$ {step}" for step in steps))

    assert "<testcase" in reader.read("reports/purecore.xml")
    assert "equivalent" in reader.read("summary")

    (prove,) = (step for step in steps if " prove " in step)
    policy = "policy Cheap on Fee { expect result < 490 }\n"
    write_files(tmp_path, {"suites/fees.pcore": reader.read("suites/fees.pcore") + policy})
    reader.type(f"$ ({prove}); echo status $?\nrefuted    Cheap on Fee\nstatus 1")


def test_the_readmes_http_scenario_passes_on_the_api_guides_server(tmp_path):
    write_files(tmp_path, {"notes.pcore": file_in(README, "notes.pcore"), "server.py": file_in(API_GUIDE, "server.py")})
    command = re.search(r"`(purecore run notes\.pcore .*?)`", README.read_text(encoding="utf-8"))[1]

    Reader(tmp_path).type(f'$ export API_TOKEN=letmein\n$ {command} --serve "python server.py 8000"\n1 passed in ...')


@pytest.mark.parametrize("session", SESSIONS, ids=lambda session: re.search(r"[\w/]+\.pcore", session)[0])
def test_an_example_passes_on_its_target_with_nothing_unchecked(session, tmp_path):
    skip_unless("exec:node" not in session or shutil.which("node"), "Node.js is not installed")
    assert "--allow-unchecked" not in session

    Reader(shutil.copytree(EXAMPLES, tmp_path / "examples")).type(session)


def test_every_example_is_run():
    named = {name for session in SESSIONS for name in re.findall(r"\w+\.pcore", session)}

    assert {path.name for path in EXAMPLES.rglob("*.pcore")} == named


def test_shown_output_must_be_printed_whole_and_in_order():
    output = "expected  490\nactual    790\n"

    assert lines_not_printed(["expected  490", "actual ... 790"], output) == []
    assert lines_not_printed(["expected  49"], output) == ["expected  49"]
    assert lines_not_printed(["actual    790", "expected  490"], output) == ["expected  490"]


def test_the_workbench_pages_script_adds_a_case(tmp_path):
    skip_unless(shutil.which("curl"), "curl is not installed")
    script = next(each.text for each in fences((ROOT / "docs/workbench.md").read_text("utf-8")) if "curl" in each.text)
    suite = shutil.copytree(EXAMPLES, tmp_path / "examples") / "lending.pcore"

    with serving(suite, tmp_path / "history.db") as served:
        script = script.replace("http://127.0.0.1:8710", served.origin)
        subprocess.run(["sh", "-c", script], env={"PATH": os.environ["PATH"], "TOKEN": served.token}, check=True)

    assert "case small on WithinLimit {" in suite.read_text(encoding="utf-8")
