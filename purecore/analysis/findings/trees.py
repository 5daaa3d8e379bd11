"""A tree's dead branches, and the inputs that take none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from purecore.analysis.boxes import Siblings, Sketch
from purecore.analysis.findings.inquiry import BlockCode, Inquiry
from purecore.model import artifacts as a
from purecore.model import expressions as e
from purecore.model.coverage import Reason
from purecore.model.diagnostics import Diagnostic, Label
from purecore.model.source import Span


def find_in_tree(tree: a.DecisionTree, inquiry: Inquiry) -> Iterator[Diagnostic]:
    sketch = Sketch(tree.parameters, filter(None, (branch.condition for branch in tree.every_branch())))
    return _among(tree.branches, [], inquiry.span, sketch, inquiry)


def _among(
    branches: Sequence[a.Branch], way: list[e.Expression], parent: Span, sketch: Sketch, inquiry: Inquiry
) -> Iterator[Diagnostic]:
    siblings = Siblings(branches, sketch)
    for place, branch in enumerate(branches):
        own = [] if branch.condition is None else [branch.condition]
        refusals, _ = siblings.before(place, sketch.around(e.all_of(own)))
        if inquiry.is_impossible([*way, *refusals, *own]):
            yield _dead_branch(branch, branches, [*way, *own], inquiry)
        elif branch.branches:
            # An example that a message gives must really get this far, so nothing is left out of the way.
            further = [*way, *siblings.refusals[:place], *own]
            yield from _among(branch.branches, further, branch.span or parent, sketch, inquiry)
    if branches[-1].condition is not None and not isinstance(found := inquiry.find([*way, *siblings.refusals]), Reason):
        message = f"No branch of `{inquiry.block.name}` is taken{inquiry.when(found)}, so the result is null."
        yield Diagnostic(BlockCode.GAP, message, parent, help="Add an `otherwise`.")


def _dead_branch(
    branch: a.Branch, siblings: Sequence[a.Branch], own: list[e.Expression], inquiry: Inquiry
) -> Diagnostic:
    message, labels = f"This branch of `{inquiry.block.name}` can never be taken", []
    if isinstance(found := inquiry.find(own), Reason):
        message += ": no valid input that gets here meets its condition." if found is Reason.INFEASIBLE else "."
    else:
        message += f": an earlier one always is, as happens{inquiry.when(found)}."
        taken = (each for each in siblings if each.condition and inquiry.holds(each.condition, found))
        labels = [Label(each.span, "this one is taken instead") for each in islice(taken, 1) if each.span]
    return Diagnostic(BlockCode.DEAD_BRANCH, message, branch.span or inquiry.span, labels=tuple(labels))
