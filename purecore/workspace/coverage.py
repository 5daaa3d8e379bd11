"""Coverage over several sources. An artifact that suites share through `use` is reported once, with all its tests."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from purecore.lowering.coverage import measure, tested_by
from purecore.model.plan.coverage import Coverage
from purecore.model.plan.plan import Test
from purecore.model.plan.program import Program
from purecore.workspace.files import real_path
from purecore.workspace.results import Compiled


def coverage_of(sources: Iterable[Compiled]) -> list[Coverage]:
    found: dict[tuple[Path | None, str], tuple[Program, list[Test]]] = {}
    for compiled in sources:
        if (program := compiled.checked.program) is None:
            continue
        tests: dict[str, list[Test]] = {}
        for test in compiled.plan.tests if compiled.plan else ():
            for name in tested_by(test):
                tests.setdefault(name, []).append(test)
        for name, artifact in program.artifacts.items():
            home = real_path(artifact.span.source.path) if artifact.span else None
            found.setdefault((home, name), (program, []))[1].extend(tests.get(name, ()))
    return [measure(program.artifacts[name], tests, program.artifacts) for (_, name), (program, tests) in found.items()]
