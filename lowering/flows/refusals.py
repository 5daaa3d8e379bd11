"""`refusals=true`: each event, sent where the flow waits but does not allow it."""

from __future__ import annotations

from collections.abc import Iterator

from purecore.analysis.flows.explorer import Explorer, WalkQuery
from purecore.lowering.case_set import Entry
from purecore.lowering.contracts.naming import word
from purecore.lowering.flows.walk_set import WalkSet
from purecore.model.logic.flows import WalkStep
from purecore.model.plan.cases import CaseKind
from purecore.model.plan.coverage import Reason, Uncovered


def add_refusals(explorer: Explorer, walk_set: WalkSet) -> Iterator[Uncovered]:
    """Guards come first: there are fewer of them, and they are more often wrong."""
    machine = explorer.machine
    flow, flow_graph = machine.flow, machine.flow_graph
    nearest = _nearest_visits(walk_set)
    waiting = [state for state in flow_graph.depths if flow_graph.waits(state) and state in nearest]
    for state in waiting:
        for event in dict.fromkeys(each.event for each in flow.outgoing[state] if each.event is not None):
            reason = _refuse_by_guard(explorer, walk_set, state, event, nearest[state][0])
            if reason not in (None, Reason.INFEASIBLE):
                yield Uncovered(_id(state, event), reason)
    for state in waiting:
        base, length = nearest[state]
        sends = [step for step in (base.steps or ())[:length] if step.event is not None]
        known = {transition.event for transition in flow.outgoing[state]}
        for event in flow.events:
            if event not in known:
                step = WalkStep(state, event, state, event, machine.usual_arguments[event], refused=True)
                name = f"`{event}` is refused in `{state}`"
                if walk_set.add_refusal(_id(state, event), name, base, base.draft.inputs, [*sends, step]) is None:
                    yield Uncovered("refused", Reason.BOUND, "`max_paths` leaves no room for more refusals.")
                    return


def _id(state: str, event: str) -> str:
    return f"refused.{word(state)}.{word(event)}"


def _refuse_by_guard(explorer: Explorer, walk_set: WalkSet, state: str, event: str, usual: Entry) -> Reason | None:
    query = WalkQuery(state, explorer.machine.flow_graph.refusal(state, event), event)
    id, name = _id(state, event), f"`{event}` is refused in `{state}` when no guard allows it"
    if not isinstance(witness := explorer.reach(query, finish=True), Reason):
        return None if walk_set.add_witness(id, name, CaseKind.INVALID, witness) else Reason.BOUND
    # Where the refusal leaves the flow with no way to end, no valid walk shares its beginning.
    if not isinstance(witness := explorer.reach(query, finish=False), Reason):
        case = walk_set.add_refusal(id, name, usual, explorer.inputs(witness), explorer.sends(witness))
        return None if case else Reason.BOUND
    return witness


def _nearest_visits(walk_set: WalkSet) -> dict[str, tuple[Entry, int]]:
    """For each state, the case that comes to it soonest, and after how many steps."""
    nearest: dict[str, tuple[Entry, int]] = {}
    for case in walk_set.cases:
        for length, state in enumerate([walk_set.flow.start, *(step.target for step in case.steps or ())]):
            if state not in nearest or length < nearest[state][1]:
                nearest[state] = case, length
    return nearest
