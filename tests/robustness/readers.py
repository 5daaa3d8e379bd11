"""Each way in which bytes from outside reach the product, with inputs to start from. No reader may raise."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "specs" / "examples"
SAMPLES = Path(__file__).with_name("samples")
SUITE = "suite Shop\nagent Clerk\nintent Sell\nkinds unit\n"
RECORDS = """validation V(id: String, n: Decimal, day: Date, ok: Bool) = ok
dataset d from "{}" key=id
test t on V over d {{ expect result == ok }}
"""


class Reader(NamedTuple):
    read: Callable
    seeds: Callable


def fenced(*languages):
    """The examples in the reference and in the explanations of diagnostics."""
    for page in sorted(
        [*ROOT.glob("specs/**/*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("purecore/explanations/*.md")]
    ):
        for language, text in re.findall(r"^```(\w+)[^\n]*\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
            if language in languages:
                yield text.encode()


def samples(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(SAMPLES.glob(pattern))]


def source(content, folder, *, whole=False):
    from purecore.grammar.formatter import format_source
    from purecore.reporting.text import render_text
    from purecore.workspace import Workspace

    workspace, path = Workspace(within=folder), folder / "suite.pcore"
    workspace.set_overlay(path, content)
    checked = workspace.check(path)
    render_text(checked.diagnostics, colour=False)
    if whole:
        workspace.finish(checked).bundle()
    elif checked.document is not None:
        format_source(checked.document.source)


def config(content, folder):
    from purecore.workspace import Workspace

    workspace = Workspace(within=folder)
    workspace.set_overlay(folder / "suite.pcore", SUITE + "unit A\n")
    workspace.set_overlay(folder / "suite.yaml", content)
    workspace.compile(folder / "suite.pcore").bundle()


def pattern(content, folder):
    if (text := content.decode("utf-8", "replace")).isprintable() and "'" not in text:
        source(f"{SUITE}action A(s: String(pattern='{text[:60]}'))\nunit A\n".encode(), folder, whole=True)


def imported(suffix, content, folder):
    """What an import writes must be a source with no error."""
    from click.testing import CliRunner

    from purecore.cli.commands.import_ import command
    from purecore.workspace import Workspace

    (document := folder / f"document.{suffix}").write_bytes(content)
    result = CliRunner().invoke(command, [str(document)], catch_exceptions=False)
    if result.exit_code == 0 and result.stdout.strip():
        workspace = Workspace(within=folder)
        workspace.set_overlay(folder / "suite.pcore", result.stdout)
        checked = workspace.check(folder / "suite.pcore")
        assert not checked.has_errors, ([each.message for each in checked.diagnostics], result.stdout)


def bundle(content, folder):
    from purecore.runtime.bundles import read_bundle
    from purecore.runtime.results import Unrunnable

    with suppress(Unrunnable):
        read_bundle(content, folder / "bundle.json")


@cache
def _compiled(text):
    import purecore

    return purecore.compile_source(text).bundle


def dataset(suffix, content, folder):
    from purecore.runtime.bundles import read_bundle
    from purecore.runtime.options import Options
    from purecore.runtime.runner import run_bundles

    (folder / f"d.{suffix}").write_bytes(content)
    run_bundles([read_bundle(_compiled(SUITE + RECORDS.format(f"d.{suffix}")), folder / "suite.pcore")], Options(), [])


def payload(content, folder):
    from purecore.reporting.repairs import repair_json
    from purecore.runtime.payloads import BadPayload, read_payload
    from purecore.runtime.repairing import repair_by_contract

    artifacts = _signup()
    with suppress(BadPayload):
        outcome = repair_by_contract(artifacts["OpenAccount"], read_payload(content, "payload"), artifacts)
        assert not outcome.obstacle
        repair_json(outcome, artifacts["OpenAccount"])


@cache
def _signup():
    from purecore.workspace import Workspace

    return Workspace().check(EXAMPLES / "signup.pcore").program.artifacts


READERS = {
    "source": Reader(source, partial(fenced, "pcore")),
    "compile": Reader(partial(source, whole=True), partial(fenced, "pcore")),
    "config": Reader(config, lambda: [path.read_bytes() for path in EXAMPLES.glob("*.yaml")]),
    "pattern": Reader(pattern, lambda: [rb"^[A-Z]{2,3}-\d+$", rb"(?=.*\d)(a|\p{L}b)*?\b", rb"^(?!x)[^\s\w]\u00e9.{3}"]),
    "openapi": Reader(partial(imported, "yaml"), lambda: [*fenced("yaml"), *samples("*.yaml")]),
    "json-schema": Reader(partial(imported, "json"), lambda: [*fenced("json"), *samples("schema.json")]),
    "xml": Reader(partial(imported, "xml"), lambda: [*fenced("xml"), *samples("*.xml")]),
    "bundle": Reader(bundle, lambda: [_compiled(SUITE + RECORDS.format("d.csv")), _compiled(SUITE + "unit A\n")]),
    "csv": Reader(partial(dataset, "csv"), partial(samples, "*.csv")),
    "records": Reader(partial(dataset, "json"), partial(samples, "records.json")),
    "payload": Reader(payload, partial(samples, "payload.json")),
}
