"""Runs the slow stages in a process of their own, which the next edit can kill in the middle of a solver's query."""

from __future__ import annotations

import asyncio
import pickle
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from purecore.model.diagnostics import Diagnostic
from purecore.model.masking import masked_fields
from purecore.model.values import value_text
from purecore.workspace import Workspace

if TYPE_CHECKING:
    from purecore.model.artifacts import Artifact
    from purecore.model.cases import Case

_SAMPLES = 3
_LONGEST_VALUE = 40
# -P keeps the folder that the editor is in off the module path, so that no file there is run.
_COMMAND = (sys.executable, "-P", "-c", "from purecore.lsp.analyst import answer; answer()")


class Summary(NamedTuple):
    cases: int
    uncovered: int
    samples: tuple[str, ...]


class Findings(NamedTuple):
    diagnostics: tuple[Diagnostic, ...]
    summaries: dict[str, Summary]


class AnalysisFailed(Exception):
    pass


async def analyse(root: Path, buffers: Mapping[Path, str]) -> Findings:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*_COMMAND, stdin=pipe, stdout=pipe, stderr=pipe)
    try:
        output, errors = await process.communicate(pickle.dumps((root, buffers)))
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        raise AnalysisFailed(errors.decode(errors="replace"))
    # Unpickling may import the modules that define the codes, which takes a moment.
    findings: Findings = await asyncio.to_thread(pickle.loads, output)
    return findings


def answer() -> None:
    """The other process's side."""
    root, buffers = pickle.load(sys.stdin.buffer)
    workspace = Workspace()
    for path, text in buffers.items():
        workspace.set_overlay(path, text)
    compiled = workspace.compile(root)
    summaries: dict[str, Summary] = {}
    plan = compiled.plan
    # An artifact's unit test says the most about it, so that comes last.
    for test in sorted(plan.tests, key=lambda test: test.kind == "unit") if plan else ():
        if plan and plan.program and test.cases is not None:
            spread = test.cases[:: max(len(test.cases) // _SAMPLES, 1)][:_SAMPLES]
            samples = tuple(_sample(case, plan.program.artifacts[test.name]) for case in spread)
            summaries[test.name] = Summary(len(test.cases), len(test.uncovered), samples)
    pickle.dump(Findings(compiled.diagnostics, summaries), sys.stdout.buffer)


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
