"""Random models, against a direct reading of the standard that shares no code with the importer."""

import itertools
import operator
import random
import re
from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from math import floor

import pytest

from purecore.model.logic.operators import EvaluationError
from tests.support.dmn import column, decision, imported, input_data, model, output, table, tck

TYPES = {"a": "number", "b": "number", "s": "string", "p": "boolean", "q": "boolean"}
VALUES = {
    "a": [None, 0, 1, Decimal("2.5"), 3, 7, -4],
    "b": [None, 0, 2, Decimal("-1.5")],
    "s": [None, "x", "y", "xyz"],
    "p": [None, True, False],
    "q": [None, True, False],
}
INPUTS = [input_data(name, type) for name, type in TYPES.items()]
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
OVERLAP = object()
FEEL = Context(34, ROUND_HALF_EVEN)


def strict(function):
    return lambda *values: None if any(value is None for value in values) else function(*values)


def any_of(*values):
    return True if True in values else None if None in values else False


def all_of(*values):
    return False if False in values else None if None in values else True


def remainder(dividend, divisor):
    found = Fraction(dividend) % Fraction(divisor)
    return Context(200).divide(found.numerator, found.denominator)


def rest(sequence, position):
    return sequence[position - (position > 0) :] if 0 < abs(position) <= len(sequence) else None


def item(items, position):
    return (rest(items, position) or [None])[0]


def descending(items):
    return sorted((each for each in items if each is not None), reverse=True)


def choose(condition, consequent, alternative):
    return consequent if condition is True else alternative


FORMS = {
    "number": [
        ("({} + {})", "number number", strict(FEEL.add)),
        ("({} - {})", "number number", strict(FEEL.subtract)),
        ("({} * {})", "number number", strict(FEEL.multiply)),
        ("floor({} / {})", "number number", strict(lambda x, y: floor(Context(34).divide(x, y)) if y else None)),
        ("modulo({}, {})", "number number", strict(lambda x, y: remainder(x, y) if y else None)),
        ("(-{})", "number", strict(FEEL.minus)),
        ("({} ** 2)", "number", strict(lambda x: FEEL.multiply(x, x))),
        ("abs({})", "number", strict(FEEL.abs)),
        ("decimal({}, 0)", "number", strict(lambda x: Decimal(x).quantize(1, ROUND_HALF_EVEN))),
        ("max({}, {})", "number number", strict(max)),
        ("string length({})", "string", strict(len)),
        ("(if {} then {} else {})", "boolean number number", choose),
        ("(if {} then {} else null)", "boolean number", lambda p, x: choose(p, x, None)),
        ("{{u: {}, v: u + {}}}.v", "number number", strict(FEEL.add)),
        ("({} / 3 * 3)", "number", strict(lambda x: FEEL.multiply(FEEL.divide(x, 3), 3))),
        ("{}[floor({})]", "list number", strict(lambda xs, i: item(xs, floor(i)))),
        ("count({})", "list", strict(len)),
        ("min({})", "list", strict(lambda xs: min(xs) if xs and None not in xs else None)),
        ("(function(v, w) v - w)(w: {}, v: {})", "number number", strict(lambda w, v: FEEL.subtract(v, w))),
        ("[{}, {}][-1]", "number number", lambda x, y: y),
    ],
    "string": [
        ("({} + {})", "string string", strict(operator.add)),
        ("(if {} then {} else {})", "boolean string string", choose),
        ("upper case({})", "string", strict(str.upper)),
        (
            "substring({}, floor({}), 2)",
            "string number",
            strict(lambda s, i: rest(s, floor(i)) and rest(s, floor(i))[:2]),
        ),
        ("substring after({}, {})", "string string", strict(lambda s, x: s.partition(x)[2] if x else s)),
        ("substring before({}, {})", "string string", strict(lambda s, x: s[: max(s.find(x), 0)])),
        ('replace({}, "[xy]+", "<$0>")', "string", strict(lambda s: re.sub("[xy]+", r"<\g<0>>", s))),
    ],
    "list": [
        ("[{}, {}]", "number number", lambda x, y: [x, y]),
        ("{}[item > 1]", "list", strict(lambda xs: [x for x in xs if x is not None and x > 1])),
        (
            "(for n in {} return (if n > 0 then n else {}) + 1)",
            "list number",
            lambda xs, y: xs and [strict(FEEL.add)(x if x is not None and x > 0 else y, 1) for x in xs],
        ),
        ("(for n in {}, m in 2..1 return m)", "list", strict(lambda xs: [2, 1] * len(xs))),
        ("append({}, {})", "list number", lambda xs, x: None if xs is None else [*xs, x]),
        ("sublist({}, floor({}))", "list number", strict(lambda xs, i: rest(xs, floor(i)))),
        ("reverse({})", "list", strict(lambda xs: xs[::-1])),
        ("union({}, {})", "list list", strict(lambda xs, ys: list(dict.fromkeys(xs + ys)))),
        ("sort({}[item != null], function(v, w) v >= w)", "list", strict(descending)),
    ],
    "boolean": [
        *((f"({{}} {symbol} {{}})", "number number", strict(order)) for symbol, order in ORDERS.items()),
        ("({} = {})", "number number", operator.eq),
        ("({} != {})", "string string", operator.ne),
        ("({} = {})", "boolean boolean", operator.eq),
        ("({} = null)", "number", lambda x: x is None),
        ("({} != null and {} > 1)", "number number", lambda x, y: all_of(x is not None, strict(operator.gt)(y, 1))),
        ("({} and {})", "boolean boolean", all_of),
        ("({} or {} or {})", "boolean boolean boolean", any_of),
        ("not({})", "boolean", strict(operator.not_)),
        ("({} in [1..3))", "number", strict(lambda x: 1 <= x < 3)),
        ("({} in (< 0, 3))", "number", lambda x: any_of(strict(operator.lt)(x, 0), x == 3)),
        ("starts with({}, {})", "string string", strict(str.startswith)),
        ("(if {} then {} else {})", "boolean boolean boolean", choose),
        ("(some n in [1, 2] satisfies n > {})", "number", strict(lambda x: x < 2)),
    ],
}


def spelt(value):
    return "null" if value is None else f'"{value}"' if isinstance(value, str) else str(value).lower()


def expression(rng, type, depth):
    """The text, and a function of the inputs."""
    if type == "list" and depth == 0:
        return "[a, 2, b]", lambda inputs: [inputs["a"], 2, inputs["b"]]
    if type != "list" and (depth == 0 or rng.random() < 0.15):
        name = rng.choice([name for name in TYPES if TYPES[name] == type])
        value = rng.choice(VALUES[name][1:])
        return (name, operator.itemgetter(name)) if rng.random() < 0.7 else (f"({spelt(value)})", lambda _: value)
    form, operands, meaning = rng.choice(FORMS[type])
    texts, parts = zip(*(expression(rng, each, depth - 1) for each in operands.split()), strict=True)
    return form.format(*texts), lambda inputs: meaning(*(part(inputs) for part in parts))


def with_nulls(*decisions):
    """A test case that gives no input shows that each may be null."""
    return imported(
        model(*INPUTS, *decisions, decision("Inputs", "[a + b, s, p and q] = null")), tck(({}, {"Inputs": False}))
    )


def points(rng, count):
    return [{name: rng.choice(values) for name, values in VALUES.items()} for _ in range(count)]


@pytest.mark.parametrize("seed", range(4))
def test_expressions_mean_what_they_do_in_feel(seed):
    rng = random.Random(seed)
    expressions = [expression(rng, rng.choice(list(FORMS)), 3) for _ in range(50)]

    result = with_nulls(*(decision(f"D{index}", text) for index, (text, _) in enumerate(expressions)))

    assert result.warnings == []
    for (index, (text, meaning)), inputs in itertools.product(enumerate(expressions), points(rng, 25)):
        assert result.run(f"D{index}", **inputs) == meaning(inputs), (text, inputs)


def cell(rng, name, *, constants_only):
    """The text, and whether the inputs match it."""
    if rng.random() < 0.25:
        return "-", lambda _: True

    def test():
        value, other = rng.choice(VALUES[name]), rng.choice(VALUES[name][1:])
        forms = [(spelt(value), lambda x, _: x == value), (f"!= {spelt(other)}", lambda x, _: x != other)]
        if name == "a":
            symbol, order = rng.choice(list(ORDERS.items()))
            forms += [(f"{symbol} {other}", lambda x, _: strict(order)(x, other))] * 2
            forms += [(f"]{other}..7]", lambda x, _: strict(lambda x: other < x <= 7)(x))]
            if not constants_only:
                forms += [(f"{symbol} b", lambda x, given: strict(order)(x, given["b"]))]
                forms += [("b + 1", lambda x, given: x == strict(operator.add)(given["b"], 1))]
        if name == "s" and not constants_only:
            forms += [('contains(?, "y")', lambda x, _: strict(operator.contains)(x, "y"))]
        return rng.choice(forms)

    texts, tests = zip(*(test() for _ in range(rng.choice([1, 1, 2]))), strict=True)
    wanted = rng.random() > 0.25
    text = ", ".join(texts) if wanted else f"not({', '.join(texts)})"
    return text, lambda given: any_of(*(each(given[name], given) for each in tests)) is wanted


def random_table(rng, hit, aggregation):
    names, ranks = rng.sample(["a", "s", "p"], rng.randint(1, 3)), rng.sample([10, 20, 30], 3)
    width, constants_only = 1 if aggregation else rng.randint(1, 2), rng.random() < 0.6
    default = [rng.choice(ranks) for _ in range(width)] if rng.random() < 0.6 else None
    rows = [
        ([cell(rng, name, constants_only=constants_only) for name in names], [rng.choice(ranks) for _ in range(width)])
        for _ in range(rng.randint(1, 4))
    ]
    outputs = [output(f"o{i}", values=str(ranks)[1:-1], default=default and str(default[i])) for i in range(width)]
    cells = [[*(text for text, _ in tests), *map(str, values)] for tests, values in rows]

    def meaning(given):
        hits = [values for tests, values in rows if all(matches(given) for _, matches in tests)]
        if (hit == "UNIQUE" and len(hits) > 1) or (hit == "ANY" and any(each != hits[0] for each in hits)):
            return OVERLAP
        if hit in ("PRIORITY", "OUTPUT ORDER"):
            hits.sort(key=lambda values: list(map(ranks.index, values)))
        if aggregation and hits:
            return {"SUM": sum, "MIN": min, "MAX": max, "COUNT": len}[aggregation]([each[0] for each in hits])
        if not (hits := hits or (default and [default])):
            return None
        is_list = hit in ("COLLECT", "RULE ORDER", "OUTPUT ORDER") and not aggregation
        values = list(map(list, zip(*hits, strict=True))) if is_list else hits[0]
        return values[0] if width == 1 else {f"o{i}": value for i, value in enumerate(values)}

    return table(list(map(column, names)), outputs, cells, hit, aggregation), meaning


@pytest.mark.parametrize(
    ("hit", "aggregation"),
    [
        *((hit, None) for hit in ("UNIQUE", "ANY", "FIRST", "PRIORITY", "COLLECT", "RULE ORDER", "OUTPUT ORDER")),
        *(("COLLECT", aggregation) for aggregation in ("SUM", "MIN", "MAX", "COUNT")),
    ],
)
def test_tables_mean_what_they_do_in_dmn(hit, aggregation):
    rng = random.Random(f"{hit}{aggregation}")
    tables = [random_table(rng, hit, aggregation) for _ in range(14)]

    # Read through another decision, a table that matches nothing is one null, as in FEEL.
    result = with_nulls(*(decision(f"T{i}", text) + decision(f"D{i}", f"[T{i}]") for i, (text, _) in enumerate(tables)))

    assert result.warnings == []
    for (index, (text, meaning)), inputs in itertools.product(enumerate(tables), points(rng, 40)):
        try:
            [actual] = result.run(f"D{index}", **inputs)
        except EvaluationError:
            actual = OVERLAP
        assert actual == meaning(inputs), (text, inputs)
