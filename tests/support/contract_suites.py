"""A contract's cases and its checked model, from a few words of source."""

import json
from decimal import Decimal
from pathlib import Path

import purecore
from purecore.backends.bundle import bundle_bytes
from purecore.runtime.bundles import read_bundle
from purecore.workspace import Workspace
from tests.support import HEADER


class Suite(dict):
    """One test's inputs by case id."""

    def __init__(self, test):
        self._cases = {case["id"]: case for case in test["cases"]}
        super().__init__({id: case["inputs"] for id, case in self._cases.items()})
        self.accepted = [case["inputs"] for case in test["cases"] if case["kind"] != "invalid"]
        self.uncovered = {each["target"]: each["reason"] for each in test.get("uncovered", [])}

    def case(self, id):
        return self._cases[id]

    def values_of(self, name, *ids):
        return [self[id][name] for id in ids]


def exact_bundle(declarations, *, header=HEADER, **options):
    """The bundle with every number exact, or the diagnostics if there is none."""
    result = purecore.compile_source(header + declarations, **options)
    if result.bundle is None:
        return result.diagnostics
    return json.loads(
        result.bundle, parse_float=Decimal, object_hook=lambda it: Decimal(it["$number"]) if "$number" in it else it
    )


def suite_of(parameters, *lines, before="", options="", kind="unit", seed=0):
    body = " {\n" + "\n".join(lines) + "\n}" if lines else ""
    source = f"{before}\naction Act({parameters}){body}\n{kind} Act {options}\n"
    bundle = exact_bundle(source, header=HEADER.replace("kinds unit", f"kinds {kind}"), seed=seed)
    assert isinstance(bundle, dict), "\n".join(map(str, bundle))
    return Suite(bundle["tests"][0])


def artifacts_of(declarations):
    """Nothing, if the declarations have an error."""
    workspace, path = Workspace(), Path("contracts.pcore")
    workspace.set_overlay(path, declarations + "\n")
    program = workspace.check(path).program
    return {} if program is None else program.artifacts


def check_reads_back(declarations, *, header=HEADER):
    """What the runtime reads of a bundle gives the same bundle again."""
    content = purecore.compile_source(header + declarations).bundle
    assert bundle_bytes(read_bundle(content, Path("bundle.json")).plan) == content
