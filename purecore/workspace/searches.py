"""Runs the slow work on each artifact: says which is in hand, and takes from the cache what has been done before."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from purecore.analysis.lints import find, find_in_artifact
from purecore.lowering.case_set import CaseSet
from purecore.lowering.generated import generate
from purecore.model.logic.artifacts import Artifact
from purecore.model.plan.program import Program
from purecore.model.plan.settings import Kind
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.values import Value

_Result = TypeVar("_Result")


class Searches:
    def __init__(self, program: Program, *, cached: bool, announce: Callable[[str], None] | None) -> None:
        self._program = program
        self._announce = announce
        self._cache = None
        if cached:
            from purecore.workspace.artifact_cache import ArtifactCache

            self._cache = ArtifactCache(program)

    def findings(self, *, strict: bool) -> list[Diagnostic]:
        return find(self._program, strict=strict, search=self._findings_in)

    def cases(
        self, kind: Kind, artifact: Artifact, artifacts: Mapping[str, Artifact], seed: int, options: Mapping[str, Value]
    ) -> CaseSet:
        work = partial(generate, kind, artifact, artifacts, seed, options)
        return self._run(f"Finding {kind} cases for", artifact, (kind, seed, sorted(options.items())), work)

    def _findings_in(self, artifact: Artifact, program: Program) -> list[Diagnostic]:
        return self._run("Checking", artifact, "findings", partial(find_in_artifact, artifact, program))

    def _run(self, doing: str, artifact: Artifact, job: object, work: Callable[[], _Result]) -> _Result:
        if self._announce:
            self._announce(f"{doing} {artifact.name}")
        return self._cache.get(artifact, job, work) if self._cache else work()
