"""Secrets are planted in every place that takes one, and looked for in all that every command prints or writes."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from purecore.cli.main import cli
from tests.lsp.test_protocol import EXIT, INITIALIZE, SHUTDOWN, asking, converse, opening
from tests.support import invoke
from tests.support.running import free_port
from tests.support.workbench import Page, serving

PLANTED = Path(__file__).with_name("planted")
# Two letters alone turn up by chance in a database's bytes.
SECRET = re.compile(rb"zq(?:[- +_]|%20)[a-z]{3}[-\w]*|7,?654,?321", re.IGNORECASE)
ENVIRONMENT = {
    "VAULT_USER": "zq-user",
    "VAULT_PASSWORD": "zq pass&word",
    "VAULT_KEY": "zq-query/key",
    "VAULT_SID": "zq-sid",
    "INHERITED_API_KEY": "zq-inherited",
    "BROKER_URL": "amqp://app:zq-inherited-address@broker.invalid",
}
SETTINGS = "DB_PASSWORD='zq served' OTHER=zq-unnamed-4 STORE=postgres://app:zq-store@db.invalid/app"
OPTIONS = "--token zq-option --api-key=zq-joined-option"
# These give what the author wrote in the source, to be compiled or run. `repair -o` gives a payload to be sent.
MAY_HOLD_WRITTEN = ("bundles", "script.js", "script.py", "pinned.pcore")
# These serve until they are stopped, so each has a test of its own here.
SERVERS = {"lsp", "serve"}


def targets():
    port, program = free_port(), f"{shlex.quote(sys.executable)} talkative.py"
    headers = ["--header", "X-Api-Key: zq-header", "--header", "X-Tenant: zq-tenant-77"]
    served = ["--target", f"http://127.0.0.1:{port}", *headers, "--serve"]
    return {
        "python": ["--target", "python:talkative.py"],
        "http": [*served, f"{SETTINGS} {program} {port} {OPTIONS}"],
        "http-fails": [*served, f"{SETTINGS} {program} fail {OPTIONS}"],
        "exec-fails": ["--target", f"exec:{SETTINGS} {program} fail {OPTIONS}"],
        "address": ["--target", f"http://app:zq-address@127.0.0.1:{port}"],
        "query": ["--target", f"http://127.0.0.1:{port}/?zq-bare-token"],
        "no-scheme": ["--target", f"{SETTINGS} python3 talkative.py"],
        "model": [],
    }


def commands_on(target):
    kept = ["--junit", "junit.xml", "--keep-values", "--update-snapshots", "--rendered", "rendered", "-v"]
    yield ["run", "vault.pcore", *target, "--format", "github", "--kind", "unit", "--no-history"]
    for form in ("text", "json"):
        yield ["run", "vault.pcore", *target, *kept, "--format", form]
        yield ["fuzz", "vault.pcore", *target, "--examples", 3, "--seed", 1, "--format", form]
        yield ["repair", "vault.pcore", "Pay", "payload.json", *target, "--format", form]
        for question in ([], ["Pay"], ["--run", 1], ["Pay", "--run", 1]):
            yield ["history", *question, "--format", form]


def commands_on_sources():
    yield from (["check", "vault.pcore", "--format", form] for form in ("text", "json", "github", "sarif"))
    yield from (["coverage", "vault.pcore", "--cases", "--format", form] for form in ("text", "json"))
    yield from (["prove", "vault.pcore", "--format", form] for form in ("text", "json"))
    yield ["compile", "vault.pcore", "-o", "bundles"]
    yield ["export", "k6", "vault.pcore", "-o", "script.js"]
    yield ["export", "locust", "vault.pcore", "-o", "script.py"]
    yield from (["export", form, "vault.pcore"] for form in ("mermaid", "dot"))
    yield from (["diff", "vault.pcore", "pinned.pcore", "--format", form] for form in ("text", "json", "markdown"))
    yield ["fmt", "--check", "vault.pcore"]
    yield ["pin", "pinned.pcore", "Bonus"]
    yield ["import", "payload.json"]
    yield from (["explain", "E2004"], ["completion", "zsh"], ["init", "new"])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(PLANTED, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(tmp_path)
    for name, text in {**ENVIRONMENT, "PYTHONDONTWRITEBYTECODE": "1"}.items():
        monkeypatch.setenv(name, text)
    return tmp_path


def output_of(commands):
    """All that they print, none of which may hold a secret."""
    printed = b""
    for command in commands:
        result = invoke(*command)
        assert not SECRET.findall(result.output_bytes), (command, result.output)
        printed += result.output_bytes
    return printed.decode()


def assert_files_hold_none(folder):
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path.is_file() and not (PLANTED / name).exists():
            found = SECRET.findall(bytes(name) + b" " + path.read_bytes())
            if name.parts[0] in MAY_HOLD_WRITTEN:
                found = [each for each in found if not each.startswith(b"zq-written")]
            assert not found, name


@pytest.mark.parametrize(
    ("target", "sign"),
    [
        ("python", "RuntimeError: ***"),
        ("http", '{"voucher": "***"}'),
        ("http-fails", "It printed"),
        ("exec-fails", "It printed"),
        ("address", "Credentials go in `auth` lines"),
        ("query", "Credentials go in `auth` lines"),
        ("no-scheme", "A target is"),
        ("model", "old_cards::row 2"),
    ],
)
def test_no_command_on_a_target_prints_or_stores_a_secret(folder, target, sign):
    printed = output_of(commands_on(targets()[target]))

    assert sign in printed
    assert_files_hold_none(folder)


def test_no_command_on_a_source_prints_or_stores_a_secret(folder):
    shutil.copy("vault.pcore", "pinned.pcore")

    output_of(commands_on_sources())

    assert all((folder / name).exists() for name in MAY_HOLD_WRITTEN)
    assert_files_hold_none(folder)


def test_pytest_prints_and_stores_no_secret(folder):
    _, address, *_, serve = targets()["http"]
    options = ["--purecore-target", address, "--purecore-serve", serve, "--junitxml", "junit.xml", "--showlocals"]

    ran = subprocess.run([sys.executable, "-m", "pytest", "vault.pcore", *options], capture_output=True)

    assert b"The status is 500" in ran.stdout
    assert not SECRET.findall(ran.stdout + ran.stderr)
    assert_files_hold_none(folder)


def test_no_page_of_the_workbench_shows_a_secret_of_a_run(folder):
    with serving(folder, folder / "history.db", target="python:talkative.py", folder=folder, keep_values=True) as site:
        site.run(suite="vault.pcore")
        pages, waiting = {}, ["/"]
        while waiting:
            if (address := waiting.pop()) not in pages:
                # A picture's base64 holds any two letters.
                pages[address] = re.sub(r"base64,[^\"]+", "", site.get(address).text)
                links = Page(pages[address]).attributes("a", "href")
                waiting += (link.partition("#")[0] for link in links if link.startswith("/"))

    assert any("RuntimeError: ***" in text for text in pages.values())
    for address, text in pages.items():
        # The workbench edits the source, so it shows what the author wrote there.
        assert not [each for each in SECRET.findall(text.encode()) if not each.startswith(b"zq-written")], address
    assert_files_hold_none(folder)


def test_the_language_server_shows_no_value_of_the_environment(folder):
    uri, text = (folder / "vault.pcore").as_uri(), (folder / "vault.pcore").read_text()
    places = [(n, line.index("env(")) for n, line in enumerate(text.splitlines()) if "env(" in line]
    questions = [
        asking(f"{method} {line} {offset}", method, uri, line, column + offset)
        for method in ("hover", "completion")
        for line, column in places
        for offset in (1, 6)
    ]

    _, answers, notices = converse(INITIALIZE, opening(uri, text), *questions, SHUTDOWN, EXIT)

    assert len(answers) == len(questions) + 2
    assert not SECRET.findall(repr((answers, notices)).encode())


def test_every_command_is_searched_for_secrets():
    searched = {command[0] for command in (*commands_on([]), *commands_on_sources())}

    assert searched | SERVERS == set(cli.list_commands(None))
