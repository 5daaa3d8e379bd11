"""A checked program in; what only a search for values can find wrong with it out, each with an example."""

from __future__ import annotations

from purecore.analysis.lints.contracts import ContractCode, find_in_contracts, takes_empty_type
from purecore.model.logic.flows import Flow
from purecore.model.plan.program import Program
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Source


def find(program: Program, *, within: Source | None = None, strict: bool = False) -> list[Diagnostic]:
    """With `within`, only what that file declares is looked at. If `strict`, a search that gives up says so."""
    found = list(find_in_contracts(program, within))
    # With a type that has no values, all the logic that takes it would seem dead.
    has_empty_types = any(each.code is ContractCode.NO_SUCH_VALUE for each in found)
    wanted = [
        each
        for each in program.artifacts.values()
        if each.span and within in (None, each.span.source) and not (has_empty_types and takes_empty_type(each))
    ]
    # Each search loads only if there is something for it to do.
    if blocks := [each for each in wanted if each.type == "block"]:
        from purecore.analysis.lints.blocks import find_in_blocks

        found += find_in_blocks(blocks, program)
    if flows := [each for each in wanted if isinstance(each, Flow)]:
        from purecore.analysis.lints.flows import find_in_flows

        found += find_in_flows(flows, program)
    return found if strict else [each for each in found if each.code != "W4109"]
