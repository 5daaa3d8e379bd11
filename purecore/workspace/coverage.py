"""Coverage over several sources. An artifact that suites share through `use` is reported once, with all its tests."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from purecore.lowering.coverage import measure, tested_by
from purecore.model.plan.coverage import Coverage
from purecore.model.plan.plan import Test
from purecore.model.plan.program import Program
from purecore.workspace.files import real_path
from purecore.workspace.results import Compiled


class Gathered(NamedTuple):
    """One declaration, the sources that know it, and the tests that they have of it."""

    name: str
    program: Program
    sources: list[Compiled]
    tests: list[Test]

    def coverage(self) -> Coverage:
        return measure(self.program.artifacts[self.name], self.tests, self.program.artifacts)


def gather(sources: Iterable[Compiled]) -> list[Gathered]:
    found: dict[tuple[Path | None, str], Gathered] = {}
    real = cache(real_path)
    for compiled in sources:
        if (program := compiled.checked.program) is None:
            continue
        tests: dict[str, list[Test]] = {}
        for test in compiled.plan.tests if compiled.plan else ():
            for name in tested_by(test):
                tests.setdefault(name, []).append(test)
        for name, artifact in program.artifacts.items():
            home = real(artifact.span.source.path) if artifact.span else None
            gathered = found.setdefault((home, name), Gathered(name, program, [], []))
            gathered.sources.append(compiled)
            gathered.tests.extend(tests.get(name, ()))
    return list(found.values())


def coverage_of(sources: Iterable[Compiled]) -> list[Coverage]:
    return [each.coverage() for each in gather(sources)]
