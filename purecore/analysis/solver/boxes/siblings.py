"""Which of a tree's branches can be taken within a box, in place of one of their siblings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate

from purecore.analysis.solver.boxes.sketch import Sketch, hull, without
from purecore.analysis.solver.boxes.space import Box, overlap
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Branch, DecisionTree


class Siblings:
    """The branches under one parent. In a list that is in order, the answers take no longer as it grows."""

    def __init__(self, branches: Sequence[Branch], sketch: Sketch) -> None:
        self.branches = branches
        self._conditions = [branch.condition for branch in branches if branch.condition is not None]
        self.refusals: list[e.Expression] = list(map(e.Not, self._conditions))
        self._around = list(map(sketch.around, self._conditions))
        self._within = list(map(sketch.within, self._conditions))
        self._up_to = list(accumulate(self._around, hull))
        self._onward = list(accumulate(reversed(self._around), hull))[::-1]

    def before(self, index: int, box: Box) -> tuple[list[e.Expression], Box]:
        """What must hold for an input in the box to get past the earlier branches, and what of the box may."""
        found = []
        for earlier in reversed(range(index)):
            if not all(overlap(box, self._up_to[earlier])):
                break
            if all(overlap(box, self._around[earlier])):
                found.append(self.refusals[earlier])
                box = without(box, self._within[earlier])
        return found[::-1], box

    def after(self, index: int, box: Box) -> list[Branch]:
        """The later branches that an input in the box may fall through to."""
        found = []
        for later in range(index + 1, len(self._conditions)):
            if not all(overlap(box, self._onward[later])):
                break
            if all(overlap(box, self._around[later])):
                found.append(self.branches[later])
                box = without(box, self._within[later])
        return [*found, *self.branches[max(len(self._conditions), index + 1) :]] if all(box) else found


class Rivals:
    """For a branch of a tree, the refusals of the earlier branches that could take its inputs. It costs no budget."""

    def __init__(self, tree: DecisionTree) -> None:
        self._sketch = Sketch(tree.parameters, filter(None, (branch.condition for branch in tree.every_branch())))

    def among(self, branches: Sequence[Branch]) -> Iterator[list[e.Expression]]:
        siblings = Siblings(branches, self._sketch)
        for place, branch in enumerate(branches):
            yield siblings.before(place, self._sketch.around(e.all_of([branch.condition] if branch.condition else [])))[
                0
            ]
