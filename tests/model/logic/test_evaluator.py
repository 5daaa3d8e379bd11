"""Logic gives the same result whether or not an observer steps in at each part of an expression."""

import random
from decimal import Decimal
from fractions import Fraction

import pytest

from purecore.model.logic.evaluator import Observer
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from tests.support import EXAMPLES, small_blocks, small_flows


class Observed(Observer, Interpreter):
    pass


def outcome_of(interpreter, artifact, inputs):
    try:
        return interpreter.run(artifact, inputs)
    except EvaluationError as error:
        return error


def assert_alike(program, name, inputs):
    direct, observed = (
        [outcome_of(kind(program.artifacts), program.artifacts[name], each) for each in inputs]
        for kind in (Interpreter, Observed)
    )
    # The text tells `true` from `1`, and `1.0` from `1`.
    assert list(map(repr, direct)) == list(map(repr, observed))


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
    program = small_flows.program_of("""
validation Below(n: Int, m: Int) = n < m
validation Alone(n: Int, m?: Int) = m == null
formula F(n: Int, m: Int) -> (seen: List(Any)) { seen = [Below(n, m), Below(m, n), Alone(n)] }
""")
    outcome = Interpreter(program.artifacts).run(program.artifacts["F"], {"n": 1, "m": 2})
    assert outcome.outputs == {"seen": [True, False, True]}
