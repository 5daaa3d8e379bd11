"""Each artifact's cases in brief, for hover. An artifact has them even if nothing tests it, or its file has errors."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from purecore.grammar.formatting.quoting import line_name_text
from purecore.grammar.nodes.document import Document, Item
from purecore.grammar.nodes.lines import TestLine
from purecore.model.plan.plan import Plan
from purecore.model.plan.settings import Kind
from purecore.model.source.diagnostics import Diagnostic, Severity
from purecore.model.types.masking import masked_fields
from purecore.model.values import value_text
from purecore.workspace import Compiled, Workspace
from purecore.workspace.files import CONFIG_SUFFIXES

if TYPE_CHECKING:
    from purecore.model.logic.artifacts import Artifact
    from purecore.model.plan.cases import Case

_Item = TypeVar("_Item", bound="Item")

_SAMPLES = 3
_LONGEST_VALUE = 40
_HEADER = "suite _\nagent _\nintent _\nkinds unit"
# Leaving out a broken declaration breaks those that need it, which go in the next round.
_MOST_ROUNDS = 8


class Summary(NamedTuple):
    """Of an artifact's unit test or, if it is not `tested`, of the one that it could have."""

    cases: int
    uncovered: int
    samples: tuple[str, ...]
    tested: bool


def summarise(workspace: Workspace, compiled: Compiled) -> dict[str, Summary]:
    """This overwrites the workspace's overlays."""
    checked = compiled.checked
    if checked.document is None or checked.program is None:
        return {}
    lines = [line for line in checked.document.tests if line.kind.text == Kind.UNIT]
    tested = {line.name.text for line in lines}
    plan = compiled.plan
    if plan is None or checked.program.artifacts.keys() - tested:
        sound = {line.name.text: line for line in _sound(checked.document, lines[::-1], compiled.diagnostics)}
        plan = _plan_of_what_is_sound(workspace, compiled, sound)
    summaries: dict[str, Summary] = {}
    for test in plan.tests if plan else ():
        if plan and plan.program and test.kind is Kind.UNIT and test.cases is not None and test.name not in summaries:
            spread = test.cases[:: max(len(test.cases) // _SAMPLES, 1)][:_SAMPLES]
            samples = tuple(_sample(case, plan.program.artifacts[test.name]) for case in spread)
            summaries[test.name] = Summary(len(test.cases), len(test.uncovered), samples, test.name in tested)
    return summaries


def _plan_of_what_is_sound(workspace: Workspace, compiled: Compiled, lines: dict[str, TestLine]) -> Plan | None:
    checked = compiled.checked
    assert checked.document and checked.program
    tests = [
        lines[name].span.text if name in lines else f"unit {line_name_text(name)}" for name in checked.program.artifacts
    ]
    kept = [item.span.text for item in (*checked.document.uses, *checked.document.declarations)]
    seed = checked.config.settings.get("seed") if checked.config else None
    for suffix in CONFIG_SUFFIXES:
        # With none of a config's keys it is no config, and so cannot disagree with the header.
        workspace.set_overlay(checked.path.with_suffix(suffix), "other: file")
    workspace.set_overlay(checked.path, "\n".join([_HEADER, *kept, *tests]))
    for _ in range(_MOST_ROUNDS if tests else 0):
        attempt = workspace.compile(checked.path, seed=seed if isinstance(seed, int) else None)
        if attempt.plan or attempt.checked.document is None:
            return attempt.plan
        for document in (attempt.checked.document, *attempt.checked.libraries):
            items = _sound(document, document.items, attempt.diagnostics)
            workspace.set_overlay(Path(document.source.path), "\n".join(item.span.text for item in items))
    return None


def _sound(document: Document, items: Sequence[_Item], diagnostics: Sequence[Diagnostic]) -> list[_Item]:
    errors = [
        found.span.start
        for found in diagnostics
        if found.severity is Severity.ERROR and found.span.source.path == document.source.path
    ]
    return [item for item in items if not any(item.span.start <= error <= item.span.end for error in errors)]


def _sample(case: Case, artifact: Artifact) -> str:
    def brief(text: str) -> str:
        return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"

    inputs = masked_fields(artifact.parameters, case.inputs)
    given = [f"{name} = {brief(value_text(value))}" for name, value in inputs.items()]
    expect = case.expect
    if expect.rejected:
        outcome = f"rejects {expect.rejected.parameter} {expect.rejected.code}"
    elif expect.bool_result is not None:
        outcome = value_text(expect.bool_result)
    else:
        outputs = masked_fields(artifact.outputs, expect.outputs or {})
        outcome = expect.terminal or ", ".join(brief(value_text(value)) for value in outputs.values()) or "accepted"
    events = [step.event for step in case.steps or () if step.event]
    return f"{case.id}\n  {', '.join([*given, *events]) or '()'} -> {outcome}"
