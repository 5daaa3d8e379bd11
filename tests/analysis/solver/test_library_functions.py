"""The solver's reading of the list, map, string and time functions, judged by evaluating every input."""

from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import product

import pytest

from purecore.analysis.solver import Solver
from purecore.model.logic import expressions as e
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.values import identity
from tests.support.small_blocks import program_of

START = datetime.fromisoformat("2024-01-31T23:59:58+02:00")
DOMAINS = {
    "xs": ("List(Int(min=0, max=2), max=3)", [list(x) for size in range(4) for x in product(range(3), repeat=size)]),
    "n": ("Int(min=-3, max=3)", range(-3, 4)),
    "k": ("Int(min=0, max=2)", range(3)),
    "big": ("Int(min=0, max=99)", range(100)),
    "x": ("Decimal(min=-2, max=2, scale=1)", [Decimal(each) / 10 for each in range(-20, 21)]),
    "key": ("Enum(a, b, C)", "abC"),
    "other": ("Enum(a, b, C)", "abC"),
    "d": ("Date(min=2024-01-28, max=2024-02-01)", [date(2024, 1, 28) + timedelta(each) for each in range(5)]),
    # These have more values than are listed, so only what is reached can be judged.
    "long": ("List(Int(min=0, max=2))", [[], [1], [2, 0, 1] * 5, [1] * 40]),
    "s": ("String", ["", "a", " Ab ", "a,b", "12", "GB12"]),
    "m": ("Map(Int)", [{}, {"a": 1}, {"1": 2, "b": 0}]),
    "at": ("DateTime", [START]),
}
EXACT = [
    "xs + [k]",
    "without(xs, k)",
    "put(xs, n, 7)",
    "slice(xs, n, null)",
    "slice(xs, k, n)",
    "sorted(xs)",
    "sorted([7, 8], xs)",
    "flatten([slice(xs, 2, null), [k]])",
    "range(n, k)",
    "range(k, -2, n)",
    "put(put({a: 0}, key, 1), other, 2)",
    "len(without(put({}, key, 1), other))",
    "values(put({b: 5}, key, k))",
    "keys(put(put({}, k, 1), n, 2))",
    "big in put(put({}, big + k, 1), 70, 2)",
    'upper(key) + slice("xyz", n, null)',
    'join(split("a-b", key), other)',
    'number(text(n) + "0")',
    '"abc"[n]',
    "div(x, n)",
    "pow(n, k - 1)",
    "pow(big, 2) > 4900",
    "[round_even(x), round_up(x), round_down(x)]",
    "add_months(d, n)",
]
OPEN = [
    "long + [k]",
    "len(without(long, 1))",
    "sum(slice(long, 1, null))",
    "sorted(long)[0]",
    "len(range(big))",
    "flatten([long, [k]])",
    "pieces(s, 'a')",
    "log(x)",
    "product(long)",
    "upper(s)",
    "len(trim(s))",
    "s[1]",
    "slice(s, 0, 2)",
    "slice(s, -2, null)",
    'split(s, ",")',
    "number(s)",
    'replace(s, "a", "bb")',
    "keys(m)",
    "sum(values(without(m, k)))",
    "put(m, s, 1)",
    "pow(x, 0.5)",
    "[hour(add_seconds(at, k)), second(at), day(add_months(at, 1))]",
]
CODES = ("bad_index", "bad_number", "division_by_zero", "wrong_type")


def explored(expression):
    """A solver, the expression, and the values and faults that the listed inputs lead to."""
    parameters = ", ".join(f"{name}: {type}" for name, (type, _) in DOMAINS.items())
    block = program_of(f"formula F({parameters}) -> (y: Any) {{ y = {expression} }}").artifacts["F"]
    node = block.assignments[0].value
    names, values, faults = e.free_names(node), {}, set()
    for point in product(*(DOMAINS[name][1] for name in names)):
        try:
            value = Interpreter({}).evaluate(node, dict(zip(names, point, strict=True)))
            values[identity(value)] = value
        except EvaluationError as fault:
            faults.add(fault.code)
    return Solver(block.parameters, {}), node, list(values.values()), faults


@pytest.mark.parametrize("expression", EXACT)
def test_the_solver_finds_each_result_and_proves_that_there_are_no_others(expression):
    solver, node, values, faults = explored(expression)
    results = [e.Binary("==", node, e.Literal(value)) for value in values]
    assert all(solver.exists([each]) for each in results[:: 1 + len(results) // 8])
    assert solver.exists([e.Not(each) for each in results]) is False
    assert {code: solver.exists([e.Fails(node, code)]) for code in CODES} == {code: code in faults for code in CODES}


@pytest.mark.parametrize("expression", OPEN)
def test_the_solver_never_denies_a_result_that_it_cannot_work_out(expression):
    solver, node, values, faults = explored(expression)
    for value in values[:6]:
        assert solver.exists([e.Binary("==", node, e.Literal(value))]) is not False, value
    assert all(solver.exists([e.Fails(node, code)]) is not False for code in faults)


@pytest.mark.parametrize(
    "condition", ['slice(s, 0, 2) == "GB"', 's[3] == "x"', 'slice(s, -2, null) == "io"', 'upper(trim(s)) == "AB"']
)
def test_the_solver_spells_a_string_for_a_piece_of_it(condition):
    solver, node, _, _ = explored(condition)
    assert Interpreter({}).evaluate(node, solver.find([node], {"s": "hello"})) is True
