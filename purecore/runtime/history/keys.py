"""What makes a suite, a test or a target the same one from run to run."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from purecore.model.logic.printing import expression_text
from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.model.values import value_text
from purecore.runtime.history.database import DEFAULT_PATH
from purecore.runtime.inputs import target_files
from purecore.runtime.options import Options, variant_of


class TestKey(NamedTuple):
    """A test with an `identity` is the same as any other that has it, whatever their names.

    `variant` is a digest of its settings. They tell it apart only if it `has_twin`, a test of the same kind and name.
    """

    path: str
    kind: Kind
    name: str
    identity: str
    variant: str
    has_twin: bool

    def takes_in(self, past: TestKey) -> bool:
        """What 0.1.0 recorded has no identity, and goes by its name."""
        is_same = past.identity == self.identity if past.identity else past.name == self.name
        is_alike = past.variant == self.variant or not (past.has_twin or self.has_twin)
        return (past.path, past.kind) == (self.path, self.kind) and is_same and is_alike


def keys_of(path: str, tests: Sequence[Test]) -> list[TestKey]:
    """Those of all a suite's tests, in order."""
    names = [(test.kind, test.name, _identity(test)) for test in tests]
    counts = Counter(names)
    return [TestKey(path, *name, variant_of(test), counts[name] > 1) for name, test in zip(names, tests, strict=True)]


def storable(text: str) -> str:
    """A file's name may hold bytes that are not text."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def path_name(path: Path, history: Path) -> str:
    """A suite is known by its path from the history's folder, so a project can be moved with its history."""
    return _relative(path, history.resolve().parent)


def target_name(target: str) -> str:
    """The rest of a command may hold a secret."""
    return (target.split()[0] if target.startswith("exec:") else target).partition("=")[0]


def target_id(options: Options, history: Path) -> str:
    """A file is one target however its path is spelt, and one program is several if it is given different files."""
    folder = history.resolve().parent
    project = folder.parent if folder.name == DEFAULT_PATH.parent.name else folder
    if options.module.endswith(".py"):
        return f"python:{_relative((options.folder or Path()) / options.module, project)}"
    files = [_relative(file, project) for file in target_files(options)] if options.target.startswith("exec:") else []
    return " ".join([storable(target_name(options.target)).rstrip("/"), *files])


def _relative(path: Path, folder: Path) -> str:
    return storable(Path(os.path.relpath(path.resolve(), folder)).as_posix())


def _identity(test: Test) -> str:
    """A scenario with no `Name` is numbered by its place, which another may take. So it is known by what it does."""
    if (scenario := test.scenario) is None or scenario.name:
        return ""
    runs = [
        (run.action, run.result_name, *map(expression_text, scenario.operands(run)), *run.named)
        for run in scenario.runs
    ]
    lines = [
        (line.run, (line.expression and expression_text(line.expression)) or line.predicate)
        for line in scenario.expectations
    ]
    inputs = sorted((name, value_text(value)) for name, value in scenario.inputs.items())
    return hashlib.sha256(json.dumps([scenario.entity, inputs, runs, lines]).encode()).hexdigest()[:16]
