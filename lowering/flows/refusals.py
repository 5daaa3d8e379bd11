"""Events that are sent where the flow does not allow them. Each walk then goes on, to show that nothing changed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

import attrs

from purecore.analysis.flows.concrete.seeking import Seeker
from purecore.analysis.flows.concrete.stepper import Node
from purecore.analysis.flows.explorer import Explorer
from purecore.analysis.flows.queries import WalkQuery
from purecore.analysis.flows.replay import notices, play
from purecore.lowering.case_set import Entry
from purecore.lowering.flows.walk_set import WalkSet
from purecore.model import types as t
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.substitution import names_read
from purecore.model.plan.cases import CaseKind
from purecore.model.plan.coverage import Reason, Uncovered
from purecore.model.plan.naming import word

# How many places in other walks are tried for one that shows what a refused event did.
_MOST_PLACES = 60
_MOST_TRIED = 4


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
            if event not in known and flow.holds_data:
                _refuse_out_of_turn(walk_set, state, event)
            elif event not in known:
                step = WalkStep(state, event, state, event, machine.usual_arguments[event], refused=True)
                name, sends = f"`{event}` is refused in `{state}`", _inserted(base, length, step)
                if walk_set.add_refusal(_id(state, event), name, base, base.draft.inputs, sends) is None:
                    yield Uncovered("refused", Reason.BOUND, "`max_paths` leaves no room for more refusals.")
                    return


def _refuse_out_of_turn(walk_set: WalkSet, state: str, event: str) -> None:
    scout = walk_set.scout
    assert scout is not None
    node = next((node for chain, _ in walk_set.visits[state] for node in chain if node.state == state), None)
    for arguments in scout.arguments.candidates(node, event, anywhere=True)[:1] if node else ():
        if node and (refused := scout.stepper.send(node, event, arguments)):
            walk_set.add_walk(_id(state, event), f"`{event}` is refused in `{state}`", CaseKind.BOUNDARY, refused)


def _inserted(case: Entry, place: int, step: WalkStep) -> list[WalkStep]:
    steps = case.steps or ()
    return [each for each in (*steps[:place], step, *steps[place:]) if each.event is not None]


def _refuse_by_guard(explorer: Explorer, walk_set: WalkSet, state: str, event: str, usual: Entry) -> Reason | None:
    query = WalkQuery(state, explorer.machine.flow_graph.refusal(state, event), event)
    id, name = _id(state, event), f"`{event}` is refused{f' in `{state}`' * bool(state)} when no guard allows it"
    if walk_set.scout is not None and _refuse_scouted(walk_set, query, id, name):
        return None
    if explorer.counters is not None and (walk_set.flow.holds_data or explorer.is_vast):
        return None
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


def _refuse_scouted(walk_set: WalkSet, query: WalkQuery, id: str, name: str) -> bool:
    """Adds the soonest such refusal, and one where the variables that the guards read have all moved.

    Code that asks `balance <= 0` for `amount > balance` is right while the balance is as it began.
    """
    scout = walk_set.scout
    assert scout is not None
    nodes = list(Seeker(scout).seen(query))
    kind = CaseKind.BOUNDARY if walk_set.flow.holds_data else CaseKind.INVALID
    if (
        case := next(filter(None, (walk_set.add_walk(id, name, kind, each) for each in nodes[:_MOST_TRIED])), None)
    ) is None:
        return False
    read = scout.dependencies.stored.intersection(frozenset().union(*map(names_read, query.conditions)))
    moved = [node for node in nodes if all(_has_moved(node, each) for each in read)] if read else []
    for node in moved[:_MOST_TRIED]:
        if walk_set.add_walk(f"{id}.later", f"{name}, once its variables have changed", kind, node):
            break
    if not walk_set.flow.holds_data:
        _show_hasty_effects(walk_set, case)
    return True


def _has_moved(node: Node, name: str) -> bool:
    return bool(node.names.get(name)) and node.names.get(name) != node.chain()[0].names.get(name)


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
    return f"refused.{word(state)}.{word(event)}" if state else f"refused.{word(event)}"


def _nearest_visits(walk_set: WalkSet) -> dict[str, tuple[Entry, int]]:
    """For each state, the case that comes to it soonest, and after how many steps."""
    nearest: dict[str, tuple[Entry, int]] = {}
    for case in walk_set.cases:
        for length, state in enumerate([walk_set.flow.start, *(step.target for step in case.steps or ())]):
            if state not in nearest or length < nearest[state][1]:
                nearest[state] = case, length
    return nearest
