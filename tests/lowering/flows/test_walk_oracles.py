"""Random small flows against brute force. Set PURECORE_FLOW_SEEDS to try more of them."""

import os
import re
from itertools import pairwise

import pytest

from purecore.model.plan.coverage import Reason
from tests.support.generating import flow_cases
from tests.support.small_flows import (
    INPUTS,
    SENDS,
    TERMINALS,
    can_end,
    differs,
    mutants,
    program_of,
    random_flow,
)

SEEDS = range(int(os.environ.get("PURECORE_FLOW_SEEDS", "5")))


def generate(flow, **options):
    artifacts = program_of(flow.text).artifacts
    return flow_cases(artifacts["F"], artifacts, 0, options)


def walks(generated):
    return [[step.transition_id for step in case.steps] for case in generated.cases if case.kind != "invalid"]


def arrows_taken(flow, case):
    arrows, place, _ = flow.advance(case.inputs)
    for step in case.steps:
        if step.event and not step.refused:
            more, place, _ = flow.advance(case.inputs, place, step.event, step.arguments)
            arrows += more
    return [arrow.id for arrow in arrows]


@pytest.mark.parametrize("seed", SEEDS)
def test_cases_and_reasons_agree_with_brute_force_and_catch_every_mutant(seed):
    flow = random_flow(seed)
    generated = generate(flow, refusals=True)

    takeable, coverable, refusable = set(), set(), set()
    for inputs in INPUTS:
        graph, _ = flow.graph(inputs)
        ending = can_end(graph)
        takeable |= {arrow.id for moves in graph.values() for arrow, _ in moves}
        coverable |= {arrow.id for moves in graph.values() for arrow, after in moves if after in ending}
        for place in (place for place in ending if flow.waits(place.state)):
            refusable |= {(place.state, event) for event, sent in SENDS if not flow.chosen(inputs, place, event, sent)}
    for case in generated.cases:
        assert case.inputs in INPUTS
        assert flow.passes(case)
        assert arrows_taken(flow, case) == [step.transition_id for step in case.steps if not step.refused]
    assert {id for walk in walks(generated) for id in walk} == coverable
    reasons = {each.target: each.reason for each in generated.uncovered}
    assert Reason.UNDECIDED not in reasons.values()
    for arrow in flow.arrows:
        if arrow.id in coverable:
            assert arrow.id not in reasons
        elif arrow.id in takeable:
            assert reasons[arrow.id] == Reason.DEAD_END
        else:
            assert reasons[arrow.id] in (Reason.INFEASIBLE, Reason.UNREACHABLE, Reason.DEAD_END)
    refused = {(step.source, step.event) for case in generated.cases for step in case.steps if step.refused}
    events = {arrow.event for arrow in flow.arrows}
    assert refused >= {(state, event) for state, event in refusable if event in events}

    # A comparison gets about four cases at most, and a transition or an effect one. Refusals are counted apart.
    guards = " ".join(arrow.guard or "" for arrow in flow.arrows)
    comparisons = len(re.findall(r"[<>=!]=|[<>]|\bf\b", guards))
    assert len(walks(generated)) <= 4 * comparisons + sum(1 + len(arrow.effects) for arrow in flow.arrows)

    survivors = [mutant for mutant in mutants(flow) if all(map(mutant.passes, generated.cases))]
    assert [
        set(mutant.arrows) - set(flow.arrows) or mutant.first_n for mutant in survivors if differs(flow, mutant)
    ] == []


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_pairs_are_exactly_the_feasible_ones(seed):
    flow = random_flow(seed)
    feasible = set()
    for inputs in INPUTS:
        graph, _ = flow.graph(inputs)
        ending = can_end(graph)
        for first, middle in (move for moves in graph.values() for move in moves):
            feasible |= {(first.id, second.id) for second, after in graph[middle] if after in ending}

    assert {pair for walk in walks(generate(flow, paths="pairs")) for pair in pairwise(walk)} == feasible


@pytest.mark.parametrize("seed", SEEDS[1::2])
def test_all_paths_are_exactly_the_feasible_walks_that_repeat_no_state(seed):
    flow = random_flow(seed)

    def simple(graph, place, passed):
        if place.state in TERMINALS:
            yield ()
        for arrow, after in graph[place]:
            if after.state not in passed:
                yield from ((arrow.id, *rest) for rest in simple(graph, after, passed | {after.state}))

    feasible = {walk for inputs in INPUTS for walk in simple(flow.graph(inputs)[0], flow.start(inputs), {"S0"})}

    assert set(map(tuple, walks(generate(flow, paths="all")))) == feasible


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_a_depth_limit_loses_only_the_transitions_that_need_longer_walks(seed):
    flow, limit = random_flow(seed), 3

    def short(graph, place, room):
        if place.state in TERMINALS:
            yield ()
        for arrow, after in graph[place] if room else ():
            yield from ((arrow.id, *rest) for rest in short(graph, after, room - 1))

    within = {
        id for inputs in INPUTS for walk in short(flow.graph(inputs)[0], flow.start(inputs), limit) for id in walk
    }
    found = walks(generate(flow, max_depth=limit))

    assert all(len(walk) <= limit for walk in found)
    assert {id for walk in found for id in walk} == within
