"""A tree's dead branches, and the inputs that take none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import tee

from purecore.analysis.lints.queries import BlockCode, BlockQueries
from purecore.analysis.solver import Rivals
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.plan.coverage import Reason
from purecore.model.source.diagnostics import Diagnostic, Label
from purecore.model.source.spans import Span


def find_in_tree(tree: a.DecisionTree, queries: BlockQueries) -> dict[str, Iterator[Diagnostic]]:
    """A search for each sort of finding."""
    dead, gaps = tee(_among(tree.branches, [], queries.span, Rivals(tree), queries))
    return {
        "has a dead branch or a gap": (it for it in dead if it.code is BlockCode.DEAD_BRANCH),
        "has a gap": (it for it in gaps if it.code is BlockCode.GAP),
    }


def _among(
    branches: Sequence[a.Branch], way: list[e.Expression], parent: Span, rivals: Rivals, queries: BlockQueries
) -> Iterator[Diagnostic]:
    refusals = [e.Not(branch.condition) for branch in branches if branch.condition is not None]
    for place, (branch, relevant) in enumerate(zip(branches, rivals.among(branches), strict=True)):
        own = [] if branch.condition is None else [branch.condition]
        if queries.is_impossible([*way, *relevant, *own]):
            yield _dead_branch(branch, branches[:place], [*way, *own], queries)
        elif branch.branches:
            # An example that a message gives must really get this far, so nothing is left out of the way.
            further = [*way, *refusals[:place], *own]
            yield from _among(branch.branches, further, branch.span or parent, rivals, queries)
    if branches[-1].condition is not None and not isinstance(found := queries.find([*way, *refusals]), Reason):
        message = f"No branch of `{queries.block.name}` is taken{queries.when(found)}, so the result is null."
        yield Diagnostic(BlockCode.GAP, message, parent, help="Add an `otherwise`.")


def _dead_branch(
    branch: a.Branch, earlier: Sequence[a.Branch], own: list[e.Expression], queries: BlockQueries
) -> Diagnostic:
    message, labels = f"This branch of `{queries.block.name}` can never be taken", []
    if isinstance(found := queries.find(own), Reason):
        message += ": no valid input that gets here meets its condition." if found is Reason.INFEASIBLE else "."
    else:
        last = next(each for each in earlier if not queries.holds(e.Not(each.condition or e.TRUE), found))
        if queries.holds(last.condition or e.TRUE, found):
            reason, label = "an earlier one always is, as happens", "this one is taken instead"
        else:
            reason, label = "no input gets past the earlier conditions, one of which has no value", "this has no value"
        message += f": {reason}{queries.when(found)}."
        labels = [Label(last.span, label)] if last.span else []
    return Diagnostic(BlockCode.DEAD_BRANCH, message, branch.span or queries.span, labels=tuple(labels))
