"""Inputs on which remainders and quotients are at their ends together, or take a rare value.

Cyclic arithmetic has its special cases there, and another algorithm for the same thing has them on the same inputs.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from itertools import combinations
from typing import Any

from purecore.analysis.mutation.mutants import reachable_parts
from purecore.analysis.search import scattered_inputs
from purecore.analysis.seeding import Key
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.evaluator import Names, Observer
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.values import Value

_MOST_SAMPLES = 1500
_MOST_EVALUATIONS = 150_000
# With fewer cyclic parts in one run, the cases at each part's own edges are enough.
_FEWEST_PARTS, _MOST_PARTS = 3, 16
_MOST_VALUES = 64


class _Watcher(Observer, Interpreter):
    evaluations: int
    seen: dict[e.Expression, int]

    def evaluate(self, expression: e.Expression, names: Names) -> Any:
        value = super().evaluate(expression, names)
        self.evaluations += 1
        if type(value) is int and _is_cyclic(expression) and len(self.seen) < _MOST_PARTS:
            self.seen[expression] = value
        return value


def _is_cyclic(node: object) -> bool:
    return (type(node) is e.Binary and node.operator == "%") or (
        type(node) is e.Call and node.function in ("floor", "div")
    )


def coinciding_inputs(block: Artifact, artifacts: Mapping[str, Artifact], key: Key) -> Iterator[dict[str, Value]]:
    """Of many samples, each time the one that adds the most to those before it. What is rarer counts for more."""
    samples = list(_samples(block, artifacts, key))
    values: dict[e.Expression, set[int]] = defaultdict(set)
    for _, seen in samples:
        for node, value in seen.items():
            values[node].add(value)
    ends = {node: (min(it), max(it) - 1, max(it)) for node, it in values.items() if 1 < len(it) <= _MOST_VALUES}
    traits: list[set[Hashable]] = []
    for _, seen in samples:
        at_ends = [(node, value) for node, value in seen.items() if value in ends.get(node, ())]
        traits.append({*(each for each in seen.items() if each[0] in ends), *combinations(at_ends, 2)})
    counts = Counter(trait for each in traits for trait in each)
    worth = {trait: _MOST_SAMPLES**2 // count for trait, count in counts.items()}
    while any(traits):
        best = max(range(len(traits)), key=lambda at: sum(map(worth.__getitem__, traits[at])))
        yield samples[best][0]
        traits = [each - traits[best] for each in traits]


def _samples(
    block: Artifact, artifacts: Mapping[str, Artifact], key: Key
) -> Iterator[tuple[dict[str, Value], dict[e.Expression, int]]]:
    if sum(map(_is_cyclic, reachable_parts(block, artifacts, set()))) < _FEWEST_PARTS:
        return
    evaluations = 0
    for number in range(_MOST_SAMPLES):
        if evaluations > _MOST_EVALUATIONS:
            return
        if (inputs := scattered_inputs(block.parameters, key.child(number))) is None:
            continue
        watcher = _Watcher(artifacts)
        watcher.evaluations, watcher.seen = 0, {}
        try:
            watcher.run(block, inputs)
        except EvaluationError:
            continue
        finally:
            evaluations += watcher.evaluations
        if len(watcher.seen) >= _FEWEST_PARTS:
            yield inputs, watcher.seen
