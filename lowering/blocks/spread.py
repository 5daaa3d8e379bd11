"""Cases from all over a block's domain. Real code has special cases and constants that its specification lacks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from purecore.analysis.search import scattered_inputs
from purecore.analysis.seeding import Key
from purecore.lowering.blocks.chosen import BlockCases
from purecore.lowering.case_set import CaseSet, Draft, Entry
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.plan.cases import CaseKind

USUAL_COUNT = 32
_DRAWS = 4
_DESCRIPTION = "The inputs are drawn from the whole domain, to find a special case that the declared logic lacks."


def spread_cases(
    block: Artifact, artifacts: Mapping[str, Artifact], key: Key, count: int, chosen: BlockCases, cases: CaseSet
) -> Iterator[Entry]:
    """Asking for more keeps the first ones. A small domain has fewer, since no case repeats another."""
    for number in range(1, count + 1):
        for draw in range(_DRAWS):
            inputs = scattered_inputs(block.parameters, key.child(number, draw))
            if inputs is None or chosen.repeats(inputs):
                continue
            try:
                outcome = Interpreter(artifacts).run(block, inputs)
            except EvaluationError:
                continue
            chosen.reserve(inputs)
            id = cases.claim(f"spread.{number}", lambda taken: f"{taken}~")
            draft = Draft(id, f"sample {number} of the whole domain", _DESCRIPTION, CaseKind.VALID, inputs)
            yield Entry(draft, outcome.expectation())
            break
