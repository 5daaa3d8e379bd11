"""How the cost of a large flow grows with its output. Each flow is compiled from its text to its bundle."""

import json
import random
import time

import purecore
from tests.benchmarks.harness import report

HEADER = "suite Large\nagent Clerk\nintent Walk\nkinds unit\nunit F\n"
STATES, TRANSITIONS = 800, 1500


def _arrows(states, transitions):
    """A random tree from the start, whose leaves end the flow, and further arrows to any later state."""
    rng = random.Random(1)
    targets = {state: [] for state in range(states)}
    for state in range(1, states):
        targets[rng.randrange(max(0, state - states // 8), state)].append(state)
    for state in range(states - 1):
        targets[state] = targets[state] or [states - 1]
    for _ in range(transitions - sum(map(len, targets.values()))):
        source = rng.randrange(states - 1)
        targets[source].append(rng.randrange(source + 1, states))
    return rng, targets


def _flow(parameters, states, lines, outputs=""):
    opening = [HEADER, f"flow F({parameters}){outputs} {{", "start S0", f"terminal S{states - 1}"]
    return "\n".join([*opening, *lines, "}\n"])


def events(states, transitions):
    """Every state waits, and one arrow in five leads back."""
    rng, targets = _arrows(states, transitions * 4 // 5)
    for _ in range(transitions - sum(map(len, targets.values()))):
        source = rng.randrange(1, states - 1)
        targets[source].append(rng.randrange(source))
    lines = [f"S{s} -> S{target} on e{place}" for s in targets for place, target in enumerate(targets[s])]
    return _flow("", states, lines)


def guards(states, transitions):
    """Every choice is made by a comparison on one of twenty inputs, so many walks are infeasible.

    The result tells by which transition the flow ended.
    """
    rng, targets = _arrows(states, transitions)
    lines = []
    for source, ends in targets.items():
        for place, target in enumerate(ends, 1):
            guard = f"when x{rng.randrange(20)} {rng.choice('<>')} {rng.randrange(100, 900)}"
            effect = f" {{ set result = {len(lines)} }}" if target == states - 1 else ""
            lines.append(f"S{source} -> S{target}: t{place} {guard if place < len(ends) else 'otherwise'}{effect}")
    return _flow(", ".join(f"x{index}: Int(min=0, max=1000)" for index in range(20)), states, lines, " -> Int")


def chain(states, transitions):
    """Every walk passes about half of the states, so the bundle is large. Each choice is made by one of eight flags."""
    lines = []
    for state in range(states - 1):
        may_skip = state <= transitions - states
        lines += [f"S{state} -> S{state + 2}: skip when f{state % 8}"] * may_skip
        lines.append(f"S{state} -> S{state + 1}: next{' otherwise' * may_skip}")
    return _flow(", ".join(f"f{index}: Bool" for index in range(8)), states, lines)


def measure(text):
    """Processor seconds, and the bundle's size in bytes, cases and transitions left out."""
    started = time.process_time()
    bundle = purecore.compile_source(text).bundle
    seconds = time.process_time() - started
    (test,) = json.loads(bundle)["tests"]
    left_out = [each for each in test.get("uncovered", []) if each["target"].startswith("S")]
    return seconds, len(bundle), len(test["cases"]), left_out


def main():
    measure(guards(20, 35))
    for shape in (events, guards, chain):
        small_seconds, small_size, *_ = measure(shape(STATES // 4, TRANSITIONS // 4))
        seconds, size, cases, left_out = measure(shape(STATES, TRANSITIONS))
        unproved = sum(each["reason"] in ("bound", "undecided") for each in left_out)
        detail = f"{cases:,} cases, {size:,} bytes; {len(left_out)} transitions left out, {unproved} of them unproved"
        report(
            f"{shape.__name__}: {STATES} states, {TRANSITIONS:,} transitions",
            seconds,
            at_most=8,
            unit=" s",
            detail=detail,
        )
        growth = (seconds / size) / (small_seconds / small_size)
        report(f"{shape.__name__}: cost per byte, against a flow a quarter the size", growth, at_most=2)


if __name__ == "__main__":
    main()
