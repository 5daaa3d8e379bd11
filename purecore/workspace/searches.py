"""Runs the slow work on each artifact: says which is in hand, and takes from the cache what has been done before."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from purecore.analysis.lints.contracts import ContractCode, find_in_contracts, takes_empty_type
from purecore.lowering.case_set import CaseSet
from purecore.lowering.generated import generate
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow
from purecore.model.plan.program import Program
from purecore.model.plan.settings import Kind
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Source
from purecore.model.values import Value

_Result = TypeVar("_Result")


def find_in_artifact(artifact: Artifact, program: Program) -> list[Diagnostic]:
    """The findings about a block or a flow depend only on it and on what it uses, so they can be cached."""
    # Each search loads only if there is something for it to do.
    if isinstance(artifact, Flow):
        from purecore.analysis.lints.flows import find_in_flows

        return list(find_in_flows([artifact], program))
    from purecore.analysis.lints.blocks import find_in_blocks

    return list(find_in_blocks([artifact], program))


def find(
    program: Program,
    *,
    within: Source | None = None,
    strict: bool = False,
    search: Callable[[Artifact, Program], list[Diagnostic]] = find_in_artifact,
) -> list[Diagnostic]:
    """With `within`, only what that file declares is looked at. If `strict`, a search that gives up says so."""
    found = list(find_in_contracts(program, within))
    # With a type that has no values, all the logic that takes it would seem dead.
    has_empty_types = any(each.code is ContractCode.NO_SUCH_VALUE for each in found)
    for artifact in program.artifacts.values():
        is_wanted = artifact.type != "action" and artifact.span and within in (None, artifact.span.source)
        if is_wanted and not (has_empty_types and takes_empty_type(artifact)):
            found += search(artifact, program)
    return found if strict else [each for each in found if each.code != "W4109"]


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
