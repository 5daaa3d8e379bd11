"""Flows too large to run on every input, against a listing of their paths with an interval for each input."""

import random

import pytest

from purecore.analysis.flows.explorer import Explorer, Witness
from purecore.analysis.flows.queries import WalkQuery
from purecore.analysis.flows.symbolic.machine import Machine
from purecore.analysis.seeding import Key
from purecore.model.logic.interpreter import Interpreter
from tests.support.small_flows import program_of

STATES, NAMES, VALUES = 40, "abcde", frozenset(range(13))
TESTS = {
    "{x} < {k}": lambda value, k: value < k,
    "{x} >= {k}": lambda value, k: value >= k,
    "{k} < {x}": lambda value, k: k < value,
    "{x} <= {k}.5": lambda value, k: value <= k,
    "{x} != {k}": lambda value, k: value != k,
    "{x} in [{k}, 3]": lambda value, k: value in (k, 3),
    "{x} == {k} or {x} > 10": lambda value, k: value == k or value > 10,
    "not ({x} > 1 and {x} < {k})": lambda value, k: not 1 < value < k,
}


def random_arrows(rng):
    """For each state, its arrows in order: a target, and the guard as text, as an input and as that input's values."""
    for state in range(STATES):
        arrows = []
        for _ in range(rng.randint(1, 2)):
            (text, holds), name, k = rng.choice(list(TESTS.items())), rng.choice(NAMES), rng.randrange(13)
            allowed = {value for value in VALUES if holds(value, k)}
            target = min(state + rng.randint(1, 9), STATES)
            arrows.append((target, f"when {text.format(x=name, k=k)}", name, allowed))
        yield [*arrows, (min(state + rng.randint(1, 9), STATES), "otherwise", "a", VALUES)]


def feasible(arrows, state, values):
    for place, (target, _, name, allowed) in enumerate(arrows[state] if state < STATES else ()):
        if values[name] & allowed:
            yield f"S{state}.t{place}.S{target}"
            yield from feasible(arrows, target, {**values, name: values[name] & allowed})
        if not (rest := values[name] - allowed):
            return
        values = {**values, name: rest}


@pytest.mark.parametrize("seed", range(4))
def test_a_transition_has_a_walk_exactly_when_some_path_allows_it(seed):
    arrows = list(random_arrows(random.Random(seed)))
    lines = [
        f"S{state} -> S{target}: t{place} {guard}"
        for state, each in enumerate(arrows)
        for place, (target, guard, *_) in enumerate(each)
    ]
    inputs = ", ".join(f"{name}: Int(min=0, max=12)" for name in NAMES)
    artifacts = program_of(
        "\n".join([f"flow F({inputs}) {{", "start S0", f"terminal S{STATES}", *lines, "}"])
    ).artifacts
    flow, possible = artifacts["F"], set(feasible(arrows, 0, dict.fromkeys(NAMES, VALUES)))
    explorer = Explorer(Machine(flow, artifacts, Key(0)))

    for transition in flow.transitions:
        found = explorer.reach(WalkQuery(transition.source, takes=(transition,)), finish=True)

        if transition.id in possible:
            assert isinstance(found, Witness)
            assert ("F", transition.id) in Interpreter(artifacts).run(flow, explorer.inputs(found)).reached
        else:
            assert found == "infeasible"
    assert 0 < len(possible) < len(flow.transitions)
