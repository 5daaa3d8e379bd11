"""Random chains of tables, and flows that call them, with a brute-force reading that shares no code with the compiler.

`x` is only ever compared with `CUTS`, so the values around those stand for all. In every other chain it has a billion
values, too many for the compiler to try in turn. Expressions are also Python, so the oracle runs them with `eval`.
"""

import random
from itertools import product
from types import SimpleNamespace
from typing import NamedTuple

from tests.support.small_flows import value

CUTS = (3, 7, 12)
GREATEST = 5
BEFORE = range(16)
SENDS = [("step", {}), ("stop", {}), *(("put", {"k": k}) for k in range(3))]


class Row(NamedTuple):
    """`cells` test `x`, `y` and `p`."""

    cells: tuple[str, str, str]
    output: str


class Chain:
    """Each formula `Tn` gives its table `Rn` the result of the formula before, as `p`."""

    def __init__(self, seed):
        chance = random.Random(seed)
        self.top = 10**9 if seed % 2 else 14
        self.signature = f"x: Int(min=0, max={self.top}), y: Int(min=0, max=3)"
        self.inputs = [{"x": x, "y": y} for x, y in product(sorted({*range(15), self.top}), range(4))]
        self.calls = ["y", *(f"T{n}(x, y{chance.choice(['', '', ' + 1'])}).out" for n in range(chance.randint(1, 3)))]
        self.tables = [_random_rows(chance) for _ in self.calls]
        self.name = f"T{len(self.tables) - 1}"

    @property
    def text(self):
        lines = []
        for n, (call, rows) in enumerate(zip(self.calls, self.tables, strict=True)):
            lines.append(f"table R{n}({self.signature}, p: Int(min=0, max={BEFORE[-1]})) -> (out: Int) hit=first {{")
            lines += [f"| {' | '.join([*cells, output])} |" for cells, output in [Row(("x", "y", "p"), "out"), *rows]]
            lines += ["}", f"formula T{n}({self.signature}) -> (out: Int(max={GREATEST})) {{"]
            lines += [f"out = R{n}(x, y, {call}).out", "}"]
        return "\n".join(lines) + "\n"

    def row_for(self, level, *subjects):
        for index, (cells, _) in enumerate(self.tables[level]):
            if all(cell == "-" or value(f"it {cell}", {"it": it}) for it, cell in zip(subjects, cells, strict=True)):
                return index
        raise AssertionError("The last row takes everything.")

    def run(self, level, x, y, taken=None):
        """The result of `Tn`. `taken` gathers the level and the index of each row on the way."""
        before = value(self.calls[level], {"x": x, "y": y, **self.callable_tables(taken)})
        index = self.row_for(level, x, y, before)
        if taken is not None:
            taken.add((level, index))
        return value(self.tables[level][index].output, {"y": y, "p": before})

    def callable_tables(self, taken=None):
        def table(level):
            return lambda x, y: SimpleNamespace(out=self.run(level, x, y, taken))

        return {f"T{level}": table(level) for level in range(len(self.tables))}


def _comparison(chance, constants):
    return f"{chance.choice(['<', '<=', '>', '>=', '!='])} {chance.choice(constants)}"


def _random_rows(chance):
    def cell(constants, often):
        return _comparison(chance, constants) if chance.random() < often else "-"

    def output():
        return chance.choice([str(chance.randint(0, 6)), "y", "y * 2", "p", "p + 1"])

    tests = [(cell(CUTS, 0.6), cell(range(4), 0.4), cell(range(6), 0.8)) for _ in range(chance.randint(2, 4))]
    return [Row(cells, output()) for cells in dict.fromkeys([*(it for it in tests if set(it) != {"-"}), ("-",) * 3])]


class Arrow(NamedTuple):
    source: str
    label: str
    target: str
    event: str
    guard: str
    assigned: str


class ChainFlow:
    """Its guards and its variable `n` read a chain, on inputs, on `n` and on an event's argument."""

    def __init__(self, seed):
        chance, self.chain = random.Random(seed), Chain(seed)

        def arrow(number, source, target, event):
            numbers = ["y", "n", *["k"] * 2 * (event == "put")]
            call = f"T{chance.randrange(len(self.chain.tables))}(x, {chance.choice(numbers)}).out"
            guard = f"{chance.choice([call, call, 'n'])} {_comparison(chance, range(5))}"
            guard += chance.choice(["", "", f" and x {_comparison(chance, CUTS)}"])
            assigned = chance.choice(["n", "(n + 1) % 4", f"{call} % 4", f"{call} % 4", *numbers, "n + 1"])
            return Arrow(source, f"t{number}", target, event, guard, "n" if target == "End" else assigned)

        ways = [("A", "A", "put"), ("A", "B", "step"), ("A", "A", "step"), ("B", chance.choice("AB"), "put")]
        ways += [("B", "End", "stop"), ("A", "End", "stop")]
        self.arrows = [arrow(number, *way) for number, way in enumerate(ways)]

    @property
    def text(self):
        lines = [f"flow F({self.chain.signature}) -> (last: Int) {{", "start A", "terminal End"]
        lines.append("var n: Int(min=0, max=3) = 0")
        for source, label, target, event, guard, assigned in self.arrows:
            sent = "put(k: Int(min=0, max=2))" if event == "put" else event
            effect = f"set {'last' if target == 'End' else 'n'} = {assigned}"
            lines.append(f"{source} -> {target}: {label} on {sent} when {guard} {{ {effect} }}")
        return self.chain.text + "\n".join([*lines, "}\n"])

    def send(self, inputs, place, event, arguments):
        """The arrow that is chosen, if any, and the state and `n` after it. `n` may be outside its type."""
        names = {**inputs, **arguments, "n": place[1], **self.chain.callable_tables()}
        for arrow in self.arrows:
            if (arrow.source, arrow.event) == (place[0], event) and value(arrow.guard, names):
                return arrow, (arrow.target, value(arrow.assigned, names))
        return None, place

    def moves(self, inputs):
        """Every place that a walk can get to, with each arrow that is chosen there and where that leads."""
        found, places = [], [("A", 0)]
        for place in places:
            for arrow, after in (self.send(inputs, place, *sent) for sent in SENDS):
                found += [(place, arrow, after)] if arrow else []
                places += [after] if after not in places and after[1] <= 3 else []
        return found
