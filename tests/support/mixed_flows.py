"""Random automatic flows over enums, decimals and nulls, which call a table and a looping sub-flow, and can fault.

Their inputs are few enough to run the interpreter on every one.
"""

import random
from decimal import Decimal

from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError

INPUTS = [
    {"tier": tier, "d": Decimal(tenths) / 10, "n": n, **extra}
    for tier in ("tin", "gold")
    for tenths in range(4)
    for n in range(4)
    for extra in ({}, {"o": 0}, {"o": 1}, {"o": 2})
]
PRELUDE = """
entity rec { v: Decimal(max=3) }
action Tell()
table Rate(tier: Enum(tin, gold), n: Int) -> (rate: Int) hit=first {
  | tier | n    | rate |
  | gold | >= 2 | 3    |
  | -    | < 1  | 0    |
  | -    | -    | 1    |
}
flow Count(top: Int) -> (steps: Int) {
  start A
  terminal Z
  var i: Int = 0
  A -> A: again when i < top and i < 3 { set i = i + 2 }
  A -> Z: even when i == top {
    set steps = i
    save rec(v = 1)
  }
  A -> Z: odd otherwise { set steps = 0 }
}
flow F(tier: Enum(tin, gold), d: Decimal(min=0, max=0.3, scale=1), n: Int(min=0, max=3), o?: Int(min=0, max=2)) -> (
  out: Decimal,
) {
  start S0
  terminal Good, Bad
  var level: Enum(low, high) = "low"
"""


def random_text(seed):
    rng = random.Random(seed)

    def atom():
        operator = rng.choice(["<", "<=", ">", ">=", "==", "!="])
        return rng.choice(
            [
                f'tier {rng.choice(["==", "!="])} "gold"',
                'level == "high"',
                f"d {operator} 0.{rng.randint(1, 2)}",
                f"n {operator} {rng.randint(0, 3)}",
                f"{rng.randint(0, 3)} {operator} n",
                "n in [0, 2]",
                "o == null",
                "o != 1",
                f"(o != null and o {operator} n)",
                f"Rate(tier, n).rate {operator} 1",
                f"d * 10 {operator} n",
                rng.choice([f"6 / n {operator} 3", f"out {operator} 1"]),
            ]
        )

    def effect():
        number = rng.choice(["n + d", "2", "Rate(tier, n).rate", "Count(n).steps", "n * 2", "n", "out + 1"])
        return rng.choice(
            [*[f"set out = {number}"] * 2, f"save rec(v = {number})", 'set level = "high"', "call Tell()"]
        )

    states, lines = [f"S{index}" for index in range(rng.randint(2, 4))], []
    for index, state in enumerate(states):
        later, count = [*states[index + 1 :], "Good", "Bad"], rng.randint(2, 3)
        for place in range(count):
            guard = rng.choice([atom(), atom(), f"{atom()} and {atom()}", f"not ({atom()} or {atom()})"])
            guard = "otherwise" if place == count - 1 and rng.random() < 0.9 else f"when {guard}"
            effects = "".join(f"\n{effect()}" for _ in range(rng.choice([0, 1, 1, 2])))
            target = rng.choice(later) if place else later[0]
            lines.append(f"{state} -> {target}: t{'abc'[place]} {guard}" + (effects and f" {{{effects}\n}}"))
    return PRELUDE + "\n".join([*lines, "}\n"])


def run(program, inputs):
    """The flow's outcome or None, and the interpreter, which holds what it did up to any fault."""
    interpreter = Interpreter(program.artifacts)
    try:
        return interpreter.run(program.artifacts["F"], inputs), interpreter
    except EvaluationError:
        return None, interpreter


def seen(outcome):
    """What a test can tell of an outcome. A block that is called has no effect, so it need not be."""
    return outcome and (outcome.state, outcome.outputs, outcome.saves, {"Tell", "Count"} & set(outcome.calls))
