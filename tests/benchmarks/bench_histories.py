"""Processor time to judge 200 overlapping calls of 8 workers by the Cache flow, with and without a wrong reply.

The replies are those of cachetools' `LRUCache`, to calls that take effect at a random moment within their spans.
"""

import random
import time

from cachetools import LRUCache

from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.walks import Walk
from purecore.runtime.calls import Call
from purecore.runtime.checks.histories import Span, linearize
from purecore.runtime.checks.steps import Answered, Position, explain, likeness, position_key
from purecore.runtime.targets.protocol import read_reply
from purecore.runtime.transcript import Settings
from tests.benchmarks.harness import ROOT, report
from tests.benchmarks.mutation.oracle import plan_of

WORKERS, CALLS, HISTORIES = 8, 200, 5
INPUTS = {"capacity": 3}


def history(chance):
    """Every worker is always in a call, so each call overlaps with some of every other worker's."""
    spans, clocks = [], [0.0] * WORKERS
    for number in range(CALLS):
        start = clocks[number % WORKERS]
        clocks[number % WORKERS] += chance.uniform(0.5, 1.5)
        spans.append(Span(start, clocks[number % WORKERS]))
    spans.sort(key=lambda span: chance.uniform(span.start, span.end))
    cache, calls = LRUCache(INPUTS["capacity"]), []
    for _ in spans:
        key = chance.choice("abcd")
        if chance.random() < 0.5:
            cache[key] = value = chance.randrange(9)
            calls.append(("put", {"key": key, "value": value}, None))
        else:
            calls.append(("get", {"key": key}, cache.get(key)))
    return spans, calls


def with_wrong_reply(calls):
    """The last read gives a value that was never stored, so every order of all before it must be ruled out."""
    last = max(number for number, call in enumerate(calls) if call[0] == "get")
    return [*calls[:last], (*calls[last][:2], 9), *calls[last + 1 :]]


def judged(artifacts, spans, calls):
    flow, settings = artifacts["Cache"], Settings(artifacts, frozenset())
    sent = [Answered(*call[:2], Call("Cache", flow, INPUTS, "key"), read_reply({"result": call[2]})) for call in calls]
    start = Walk(flow, INPUTS, Interpreter(artifacts))

    def step(at, call):
        explained = explain(flow, settings, at, sent[call])
        return None if explained.finding else explained.after

    began = time.process_time()
    order = linearize(
        spans, Position(start.state, start.names), step, position_key, likeness=lambda call: likeness(sent[call])
    )
    return time.process_time() - began, "undecided" if order is None else "refuted" if order.stuck else "explained"


def main():
    artifacts = plan_of(ROOT / "tests/benchmarks/mutation/libraries/cache.pcore", 0).program.artifacts
    histories = [history(random.Random(seed)) for seed in range(HISTORIES)]
    for title, change, wrong in (
        ("A sound history", list, "refuted"),
        ("A wrong reply", with_wrong_reply, "explained"),
    ):
        seconds, verdicts = zip(*(judged(artifacts, spans, change(calls)) for spans, calls in histories), strict=True)
        assert wrong not in verdicts
        detail = ", ".join(f"{verdict} in {took:.2f} s" for took, verdict in zip(seconds, verdicts, strict=True))
        report(f"{title}, the slowest of {HISTORIES}", max(seconds), at_most=1, unit=" s", detail=detail)


if __name__ == "__main__":
    main()
