import random
from itertools import chain, combinations, permutations
from math import inf

from purecore.runtime.checks.histories import Span, linearize


def apply(value, call):
    """A register that can be written, read, and added to."""
    name, number = call
    if name == "read":
        return value if value == number else None
    return number if name == "write" else (value + number) % 3


def respects_time(spans, order):
    return all(not spans[later].end < spans[earlier].start for earlier, later in combinations(order, 2))


def explains(calls, order):
    value = 0
    return all((value := apply(value, calls[each])) is not None for each in order)


def by_brute_force(spans, calls):
    optional = [each for each, span in enumerate(spans) if span.optional]
    dropped = chain.from_iterable(combinations(optional, size) for size in range(len(optional) + 1))
    orders = (it for gone in dropped for it in permutations(set(range(len(calls))) - set(gone)))
    return any(respects_time(spans, order) and explains(calls, order) for order in orders)


def search(spans, calls, **options):
    return linearize(spans, 0, lambda value, call: apply(value, calls[call]), lambda value: value, **options)


def test_the_search_agrees_with_trying_every_order():
    chance, verdicts = random.Random(1), []
    for _ in range(1500):
        calls = [
            (chance.choice(["read", "read", "write", "add"]), chance.randrange(3)) for _ in range(chance.randint(1, 6))
        ]
        spans = []
        for _ in calls:
            start, optional = chance.randrange(8), chance.random() < 0.2
            spans.append(
                Span(start, inf if optional and chance.random() < 0.5 else start + chance.randrange(5), optional)
            )
        order = search(spans, calls, likeness=calls.__getitem__)
        verdicts.append(not order.stuck)
        assert verdicts[-1] == by_brute_force(spans, calls), (spans, calls)
        assert respects_time(spans, order.calls) and explains(calls, order.calls)
    assert 300 < sum(verdicts) < 1200


def test_a_search_that_runs_out_of_budget_gives_no_verdict():
    calls = [("add", 1)] * 12 + [("read", 1)]
    spans = [Span(0, 1)] * 12 + [Span(2, 3)]
    assert search(spans, calls, most_steps=100) is None
    assert search(spans, calls).stuck == (12,)
