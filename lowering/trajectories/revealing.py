"""Adds a case for each likely slip that the other cases would let pass.

Reaching a wrong guard or value is not enough: the walk must carry the difference to something that a test can see.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from purecore.analysis.goals import Survey
from purecore.analysis.walks.contrast import Contrast
from purecore.analysis.walks.explorer import Explorer
from purecore.analysis.walks.replay import play
from purecore.analysis.walks.twins import Slip, slips
from purecore.lowering.contracts.naming import digest, word
from purecore.lowering.trajectories.aims import transition_word
from purecore.lowering.trajectories.itinerary import Itinerary
from purecore.model.artifacts import Artifact
from purecore.model.cases import CaseKind, Expectation, Save, Step
from purecore.model.flows import Flow, Transition
from purecore.model.values import Value, same

# The whole search stops after this much work, counted in transitions run.
_MOST_WORK = 120_000
_WORK_OF_A_TWIN = 20
_WORK_OF_A_PAIR = 20
_WORK_OF_A_QUESTION = 60


def add_revealing_cases(
    itinerary: Itinerary, survey: Survey, make_explorer: Callable[[], Explorer], *, refusals: bool
) -> bool:
    """Whether every slip in the flow's own text was tried. The explorer must keep all the stored names.

    Work that is left over goes to the slips of called blocks, which have tests of their own.
    """
    flow, artifacts = itinerary.flow, itinerary.artifacts
    contrast = cache(lambda: Contrast(make_explorer(), refusals=refusals))
    work = 0
    for in_callees in (False, True):
        for slip in slips(flow, survey, in_callees=in_callees):
            state = slip.original.source if isinstance(slip.original, Transition) else None
            if not (cases := itinerary.by_state[flow.start if state is None else state]):
                continue
            if work > _MOST_WORK or itinerary.is_full:
                return in_callees
            twin = slip.twin(flow)
            work += _WORK_OF_A_TWIN + len(flow.transitions) // 8
            for case in reversed(cases):
                work += len(case.steps or ())
                if _notices(twin, artifacts, case.inputs, case.steps or (), case.expect):
                    break
            else:
                work += _reveal(itinerary, contrast(), slip, twin, state)
    return True


def _reveal(itinerary: Itinerary, contrast: Contrast, slip: Slip, twin: Flow, state: str | None) -> int:
    explorer, original = contrast.explorer, slip.original
    unknowns = explorer.machine.unknowns
    pairs, questions = contrast.pairs_seen, unknowns.questions
    place = transition_word(original) if isinstance(original, Transition) else word(original.name)
    for witness in contrast.walks(twin, state):
        inputs, sends = explorer.inputs(witness), explorer.sends(witness)
        outcome = play(itinerary.flow, itinerary.artifacts, inputs, sends)
        if outcome is None:
            continue
        steps = sends if any(step.refused for step in sends) else outcome.steps
        id, name = f"reveal.{place}.{digest(slip.wording)}", f"{slip.wording}, in a way that shows"
        if _notices(twin, itinerary.artifacts, inputs, steps, outcome.expectation()) and itinerary.add(
            id, name, CaseKind.BOUNDARY, inputs, sends
        ):
            break
    return _WORK_OF_A_PAIR * (contrast.pairs_seen - pairs) + _WORK_OF_A_QUESTION * (unknowns.questions - questions)


def _notices(
    twin: Flow,
    artifacts: Mapping[str, Artifact],
    inputs: Mapping[str, Value],
    steps: Sequence[Step],
    expect: Expectation,
) -> bool:
    """Whether the case fails on the twin. Automatic steps leave no trace of their own, so they do not count."""
    # A twin may loop for ever, so it gets only a few times the effort that the case needs.
    if (outcome := play(twin, artifacts, inputs, steps, effort=100 * len(steps) + 3000)) is None:
        return True
    if expect.rejected is not None:
        return False
    # The name of a block's twin is the block's own, and then a further line.
    calls, expected_calls = {name.partition("\n")[0] for name in outcome.calls}, set(expect.called_artifacts or ())
    return not (
        outcome.state == expect.terminal
        and same(dict(outcome.outputs), dict(expect.outputs or {}))
        and same(_as_value(outcome.saves), _as_value(expect.saves or ()))
        and expected_calls <= calls
        and all(artifacts[name].type == "block" for name in calls - expected_calls)
    )


def _as_value(saves: Iterable[Save]) -> Value:
    return [[save.entity, dict(save.fields)] for save in saves]
