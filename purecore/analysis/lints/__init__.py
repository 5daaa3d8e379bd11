"""A checked program in; what only a search for values can find wrong with it out, each with an example."""

from __future__ import annotations

from purecore.analysis.lints.contracts import find_in_contracts
from purecore.model.logic.artifacts import Action
from purecore.model.logic.flows import Flow
from purecore.model.plan.program import Program
from purecore.model.source.diagnostics import Diagnostic, has_errors
from purecore.model.source.spans import Source


def find(program: Program, *, within: Source | None = None) -> list[Diagnostic]:
    """With `within`, only what that file declares is looked at."""
    found = list(find_in_contracts(program, within))
    if has_errors(found):
        # With a type that has no values, all the logic that takes it would seem dead.
        return found
    # Each search loads only if there is something for it to do.
    if any(not isinstance(artifact, Action | Flow) for artifact in program.artifacts.values()):
        from purecore.analysis.lints.blocks import find_in_blocks

        found += find_in_blocks(program, within)
    if any(isinstance(artifact, Flow) for artifact in program.artifacts.values()):
        from purecore.analysis.lints.flows import find_in_flows

        found += find_in_flows(program, within)
    return found
