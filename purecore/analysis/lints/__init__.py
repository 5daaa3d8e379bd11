"""A checked program in; what only a search for values can find wrong with it out, each with an example."""

from __future__ import annotations

from collections.abc import Callable

from purecore.analysis.lints.contracts import ContractCode, find_in_contracts, takes_empty_type
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow
from purecore.model.plan.program import Program
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Source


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
