"""The cases in specs/conformance, the examples and the schemas. specs/README.md describes a case's files."""

import json
import os
import re

import pytest
import rfc8785
import yaml

import purecore
from purecore.model.plan.settings import CONFIG_SETTINGS, IDENTITY_KEYS, Form
from tests.support import EXAMPLES, HEADER, ROOT, compile_text, invoke
from tests.support.schemas import validator

CASES = sorted(path.parent for path in (ROOT / "specs" / "conformance").glob("*/*/suite.pcore"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_a_case_gives_its_result(case, monkeypatch):
    monkeypatch.chdir(case)
    expected, diagnostics, names = (case / name for name in ("expected.json", "diagnostics.txt", "names.txt"))

    result = invoke("compile", "suite.pcore")

    if expected.exists():
        assert result.exit_code == 0, result.stderr
        assert result.stdout_bytes == rfc8785.dumps(json.loads(expected.read_bytes()))
        validator("bundle").validate(json.loads(result.stdout))
    else:
        assert (result.exit_code, result.stdout) == (1, "")
        assert re.search(r"^error\[E\d{4}\]: .*\n *--> \S+:\d+:\d+$", result.stderr, re.MULTILINE)
    if names.exists():
        errors = [line for line in result.stderr.splitlines() if line.startswith("error")]
        assert any(names.read_text().strip() in line for line in errors)
    if os.environ.get("PURECORE_UPDATE") and result.stderr:
        diagnostics.write_bytes(result.stderr.encode())
    assert result.stderr == (diagnostics.read_bytes().decode() if diagnostics.exists() else "")


@pytest.mark.parametrize("example", sorted(EXAMPLES.rglob("*.pcore")), ids=lambda path: path.name)
def test_an_example_compiles_to_a_valid_canonical_bundle(example):
    result = purecore.compile_file(example)

    assert result.ok, "\n".join(map(str, result.diagnostics))
    if result.bundle is not None:
        bundle = json.loads(result.bundle)
        validator("bundle").validate(bundle)
        assert result.bundle == rfc8785.dumps(bundle)


def test_people_gives_ten_tests_and_keeps_the_leading_zero():
    tests = json.loads(purecore.compile_file(EXAMPLES / "people.pcore").bundle)["tests"]

    assert [test["name"] for test in tests] == ["Person.validate"] * 5 + ["Order.price"] * 5
    assert all(test["scenario"]["inputs"] == {"cpf": "01234567890"} for test in tests[:5])


@pytest.mark.parametrize(
    "change",
    [{"kind": "load"}, {"workers": 4}, {"max_events": 0}, {"oracle": "mine"}, {"invariants": "a"}, {"name": ""}],
)
def test_the_bundle_schema_refuses_a_damaged_test(change):
    bundle = compile_text(HEADER + "unit Checkout\n")
    assert validator("bundle").is_valid(bundle)

    bundle["tests"][0] |= change

    assert not validator("bundle").is_valid(bundle)


def test_the_config_schema_has_the_compilers_keys_defaults_and_ranges():
    properties = validator("config").schema["properties"]

    assert list(properties) == [*IDENTITY_KEYS, *CONFIG_SETTINGS]
    for key, setting in CONFIG_SETTINGS.items():
        assert properties[key].get("default") == setting.default
        if setting.form is Form.WHOLE_NUMBER:
            assert (properties[key]["minimum"], properties[key]["maximum"]) == (setting.least, setting.most)


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.parent.name in ("same", "mended")], ids=lambda case: case.name
)
def test_the_config_schema_accepts_what_the_compiler_does(case):
    validator("config").validate(yaml.safe_load((case / "suite.yaml").read_text(encoding="utf-8").replace("\t", " ")))


@pytest.mark.parametrize("name", ["huge-workers", "negative", "non-numeric", "unknown-key", "yaml-no-intent"])
def test_the_config_schema_refuses_mistakes(name):
    config = ROOT / "specs" / "conformance" / "rejected" / name / "suite.yaml"

    assert not validator("config").is_valid(yaml.safe_load(config.read_bytes()))


def test_the_reference_gives_every_config_key_its_range():
    reference = (ROOT / "specs" / "language" / "suites.md").read_text(encoding="utf-8")

    for key, setting in CONFIG_SETTINGS.items():
        row = next(line for line in reference.splitlines() if f"| `{key}` |" in line)
        if setting.form is Form.WHOLE_NUMBER:
            assert f"| {setting.default} | {setting.least:,} to {setting.most:,}" in row
