"""Cases from all over a block's domain. Real code has special cases and constants that its specification lacks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice

from purecore.analysis.search import scattered_inputs
from purecore.analysis.seeding import Key
from purecore.lowering.blocks.calendar_turns import calendar_inputs
from purecore.lowering.blocks.chosen import BlockCases
from purecore.lowering.blocks.coincidences import coinciding_inputs
from purecore.lowering.case_set import CaseSet, Draft, Entry
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.contracts import meets_requires
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.plan.cases import CaseKind
from purecore.model.values import Value

USUAL_COUNT = 32
_DRAWS = 4
_SCATTERED = "The inputs are drawn from the whole domain, to find a special case that the declared logic lacks."
_CALENDAR = "A date is at the turn of a month or a year, where arithmetic on dates goes wrong."
_COINCIDING = "Remainders or quotients are at their ends together, where cyclic arithmetic has its special cases."


def spread_cases(
    block: Artifact, artifacts: Mapping[str, Artifact], key: Key, count: int, chosen: BlockCases, cases: CaseSet
) -> Iterator[Entry]:
    """Up to `count` of each sort. Asking for more keeps the first ones. No case repeats another's inputs."""

    def entry(id: str, name: str, description: str, inputs: Mapping[str, Value] | None) -> Entry | None:
        if inputs is None or chosen.repeats(inputs) or not meets_requires(block, inputs, artifacts):
            return None
        try:
            outcome = Interpreter(artifacts).run(block, inputs)
        except EvaluationError:
            return None
        chosen.reserve(inputs)
        id = cases.claim(id, lambda taken: f"{taken}~")
        return Entry(Draft(id, name, description, CaseKind.VALID, inputs), outcome.expectation())

    for number in range(1, count + 1):
        draws = (scattered_inputs(block.parameters, key.child(number, draw)) for draw in range(_DRAWS))
        tries = (entry(f"spread.{number}", f"sample {number} of the whole domain", _SCATTERED, it) for it in draws)
        yield from islice(filter(None, tries), 1)
    for word, noun, description, find in (
        ("calendar", "turn of the calendar", _CALENDAR, calendar_inputs),
        ("cycle", "meeting of cycles", _COINCIDING, coinciding_inputs),
    ):
        for number, inputs in enumerate(islice(find(block, artifacts, key.child(word)), count), 1):
            yield from filter(None, [entry(f"spread.{word}.{number}", f"{noun} {number}", description, inputs)])
