"""The quick ways to run logic and to check values give just what the interpreter and the validator give."""

import asyncio
import random
from decimal import Decimal
from fractions import Fraction

import pytest

from purecore.model import types as t
from purecore.model.plan.plan import Plan
from purecore.model.types.screening import screen
from purecore.model.types.validation import fits
from purecore.runtime.calls import Call
from purecore.runtime.targets.model import ModelTarget
from tests.support import EXAMPLES, small_blocks, small_flows


def assert_alike(program, name, inputs):
    target = ModelTarget(Plan("S", "A", "I", (), program=program))
    calls = [Call(name, program.artifacts[name], each, "") for each in inputs]

    async def both():
        return await target.call_each(calls), [await target.call(call) for call in calls]

    quick, slow = asyncio.run(both())
    # The text tells `true` from `1`, and `1.0` from `1`.
    assert list(map(repr, quick)) == list(map(repr, slow))


@pytest.mark.parametrize("seed", range(154))
def test_random_blocks(seed):
    specification = small_blocks.random_specification(seed)
    every = specification.every_input()
    inputs = [
        {
            n: Decimal(v.numerator) / v.denominator if isinstance(v, Fraction) else v
            for n, v in row.items()
            if v is not None
        }
        for row in random.Random(seed).sample(every, min(60, len(every)))
    ]
    assert_alike(small_blocks.program_of(specification.text), specification.name, [*inputs, {}])


@pytest.mark.parametrize("seed", range(40))
def test_random_flows(seed, monkeypatch):
    # Some of them never end.
    monkeypatch.setattr("purecore.model.logic.evaluator.MOST_STEPS", 300)
    assert_alike(small_flows.program_of(small_flows.random_flow(seed).text), "F", small_flows.INPUTS)


def test_a_flow_that_saves_and_calls():
    program = small_flows.program_of((EXAMPLES / "lending.pcore").read_text())
    inputs = [
        {"amount": amount, "limit": Decimal(300_000), "score": score, "tier": tier}
        for amount in (Decimal("0.001"), 5, Decimal(250_001), Decimal("300000.01"))
        for score in (0, 299, 400, 449, 450, 699, 700, 1001, True)
        for tier in ("bronze", "silver", "gold", "tin")
    ]
    assert_alike(program, "ApproveLoan", inputs)


def test_flows_that_wait_stick_or_call_another():
    text = """
flow Inner(n: Int) -> Int {
  start A
  terminal B
  A -> B: only when n > 0 { set result = 6 % (n - 1) }
}
flow F(n: Int, m: Any) -> (out: Int) {
  start A
  terminal C
  A -> B: park when m
  A -> C: finish otherwise { set out = Inner(n) }
  B -> C on go
}
"""
    assert_alike(small_flows.program_of(text), "F", [{"n": n, "m": m} for n in range(6) for m in (True, False, 1)])


def test_what_is_called_sees_its_arguments_and_no_other_name_of_its_caller():
    text = """
validation Below(n: Int, m: Int) = n < m
validation Alone(n: Int, m?: Int) = m == null
formula Twice(n: Int) -> (out: Int) { out = n * 2 }
flow Idle(n: Int) -> (m: Int | Null) {
  start A
  terminal B
  A -> B: set_it when n > 1 { set m = 7 }
  A -> B: leave_it otherwise
}
flow F(n: Int, m: Int) -> (out: Int, seen: List(Any)) {
  start A
  terminal B
  A -> B: only { set seen = [Below(n, m), Below(m, n), Alone(n), Twice(n).out, Idle(n).m] }
}
"""
    assert_alike(small_flows.program_of(text), "F", [{"n": n, "m": m} for n in range(3) for m in range(3)])


def test_a_screen_agrees_with_the_validator():
    types = [t.INT, t.IntType(1, 3), t.IntType(step=2), t.DecimalType(0, 1, scale=1), t.DecimalType(above=0), t.BOOL]
    types += [t.DecimalType(step=Decimal("0.5")), t.StringType(1, 2), t.StringType(pattern="a"), t.EnumType(("a", 1))]
    values = [
        None,
        True,
        False,
        "",
        "a",
        "b",
        "abc",
        "1",
        [],
        {},
        *range(-1, 5),
        *(Decimal(n) / 20 for n in range(-1, 62)),
    ]
    for type in types:
        assert list(map(screen(type), values)) == [fits(type, value) for value in values], type
