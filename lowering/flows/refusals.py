"""Events that are sent where the flow does not allow them. Each walk then goes on, to show that nothing changed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

import attrs

from purecore.analysis.flows.explorer import Explorer, WalkQuery
from purecore.analysis.flows.replay import notices, play
from purecore.lowering.case_set import Entry
from purecore.lowering.contracts.naming import word
from purecore.lowering.flows.walk_set import WalkSet
from purecore.model import types as t
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.plan.cases import CaseKind
from purecore.model.plan.coverage import Reason, Uncovered

# How many places in other walks are tried for one that shows what a refused event did.
_MOST_PLACES = 60


def add_refusals(explorer: Explorer, walk_set: WalkSet, *, everywhere: bool) -> Iterator[Uncovered]:
    """Those by a guard and then, if `everywhere`, those for want of any transition."""
    machine = explorer.machine
    flow, flow_graph = machine.flow, machine.flow_graph
    nearest = _nearest_visits(walk_set)
    waiting = [state for state in flow_graph.depths if flow_graph.waits(state) and state in nearest]
    for state in waiting:
        for event in dict.fromkeys(each.event for each in flow.outgoing[state] if each.event is not None):
            reason = _refuse_by_guard(explorer, walk_set, state, event, nearest[state][0])
            if reason not in (None, Reason.INFEASIBLE):
                yield Uncovered(_id(state, event), reason)
    for state in waiting if everywhere else ():
        base, length = nearest[state]
        known = {transition.event for transition in flow.outgoing[state]}
        for event in flow.events:
            if event not in known:
                step = WalkStep(state, event, state, event, machine.usual_arguments[event], refused=True)
                name, sends = f"`{event}` is refused in `{state}`", _inserted(base, length, step)
                if walk_set.add_refusal(_id(state, event), name, base, base.draft.inputs, sends) is None:
                    yield Uncovered("refused", Reason.BOUND, "`max_paths` leaves no room for more refusals.")
                    return


def _inserted(case: Entry, place: int, step: WalkStep) -> list[WalkStep]:
    steps = case.steps or ()
    return [each for each in (*steps[:place], step, *steps[place:]) if each.event is not None]


def _refuse_by_guard(explorer: Explorer, walk_set: WalkSet, state: str, event: str, usual: Entry) -> Reason | None:
    query = WalkQuery(state, explorer.machine.flow_graph.refusal(state, event), event)
    id, name = _id(state, event), f"`{event}` is refused in `{state}` when no guard allows it"
    if not isinstance(witness := explorer.reach(query, finish=True), Reason):
        if (case := walk_set.add_witness(id, name, CaseKind.INVALID, witness)) is None:
            return Reason.BOUND
        _show_hasty_effects(walk_set, case)
        return None
    # Where the refusal leaves the flow with no way to end, no valid walk shares its beginning.
    if not isinstance(witness := explorer.reach(query, finish=False), Reason):
        case = walk_set.add_refusal(id, name, usual, explorer.inputs(witness), explorer.sends(witness))
        return None if case else Reason.BOUND
    return witness


def _show_hasty_effects(walk_set: WalkSet, case: Entry) -> None:
    """Code may act first and check afterwards. If this case would not show that, add one that would."""
    flow, refused = walk_set.flow, next(step for step in case.steps or () if step.refused)
    unbounded = tuple(attrs.evolve(each, type=t.ANY) for each in flow.variables)
    for transition in flow.outgoing[refused.source]:
        if transition.event != refused.event or not transition.effects:
            continue
        hasty = attrs.evolve(transition, label=f"{transition.label} in haste", guard=None, target=transition.source)
        mutant = attrs.evolve(flow, variables=unbounded, transitions=(*flow.transitions, hasty))
        if _shows(walk_set, mutant, case, case.steps or ()):
            continue
        visits = (
            (base, place)
            for base in list(walk_set.by_state[refused.source])
            if base.expect.rejected is None
            for place, step in enumerate(base.steps or ())
            if step.source == refused.source
        )
        for base, place in islice(visits, _MOST_PLACES):
            if _shows(walk_set, mutant, base, sends := _inserted(base, place, refused)):
                id, name = f"{case.draft.id}.unchanged", f"a refused `{refused.label}` changes nothing"
                walk_set.add_refusal(id, name, base, base.draft.inputs, sends)
                break


def _shows(walk_set: WalkSet, mutant: Flow, case: Entry, sends: Sequence[WalkStep]) -> bool:
    artifacts, inputs = walk_set.artifacts, case.draft.inputs
    if play(walk_set.flow, artifacts, inputs, sends) is None:
        return False
    return notices(mutant, artifacts, inputs, [attrs.evolve(step, refused=False) for step in sends], case.expect)


def _id(state: str, event: str) -> str:
    return f"refused.{word(state)}.{word(event)}"


def _nearest_visits(walk_set: WalkSet) -> dict[str, tuple[Entry, int]]:
    """For each state, the case that comes to it soonest, and after how many steps."""
    nearest: dict[str, tuple[Entry, int]] = {}
    for case in walk_set.cases:
        for length, state in enumerate([walk_set.flow.start, *(step.target for step in case.steps or ())]):
            if state not in nearest or length < nearest[state][1]:
                nearest[state] = case, length
    return nearest
