"""Makes a specification from a seed."""

import random
from fractions import Fraction

from tests.support.small_blocks.specification import Specification
from tests.support.small_blocks.vocabulary import COLOURS, COMPARE, GRADES, INPUTS, POLICIES, SORTS


class Maker:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.inputs = ("a", *sorted(self.dice.sample(sorted(INPUTS.keys() - {"a"}), 2)))
        self.blocks = []
        self.lets = []

    def pick(self, *choices):
        return self.dice.choice(choices)

    def whole(self, low=0, high=7):
        return ("number", self.dice.randint(low, high), 1)

    def variable(self):
        return ("name", self.pick(*(name for name in (*self.inputs, *self.lets) if name in ("a", "b", "t"))))

    def number(self, depth):
        sort = self.pick("name", "name", "sum", "times", "rest", "fn", "if", "round", "list", "call") if depth else ""
        formulas = [block[1] for block in self.blocks if block[0] == "formula"]
        if sort == "sum":
            return ("arithmetic", self.pick("+", "-"), self.number(depth - 1), self.pick(self.whole(), self.variable()))
        if sort == "times":
            return ("arithmetic", "*", self.number(depth - 1), self.whole(2, 3))
        if sort == "rest":
            divisor = self.pick(self.whole(2, 4), self.whole(2, 4), self.variable())
            return ("arithmetic", "%", self.number(depth - 1), divisor)
        if sort == "fn":
            name, first = self.pick("min", "max", "abs"), self.number(depth - 1)
            return ("fn", name, first) if name == "abs" else ("fn", name, first, self.whole())
        if sort == "if":
            return ("if", self.condition(depth - 1), self.number(depth - 1), self.whole())
        if sort == "round":
            part = ("arithmetic", "/", self.variable(), ("number", self.pick(2, 4), 0))
            if "d" in self.inputs:
                part = ("arithmetic", "*", ("name", "d"), self.whole(2, 5))
            return ("fn", self.pick("round", "floor", "ceil"), part)
        if sort == "list" and "xs" in self.inputs:
            element = ("arithmetic", "*", ("name", "x"), self.whole(1, 3))
            return ("each", self.pick("sum", "count"), element, self.item_test())
        if sort == "call" and formulas:
            return self.call(self.pick(*formulas))
        return self.variable()

    def item_test(self):
        return ("compare", self.pick(*COMPARE), ("name", "x"), self.pick(self.whole(0, 2), self.variable()))

    def call(self, name):
        return ("call", name, self.pick(("name", "a"), ("arithmetic", "-", ("number", 7, 1), ("name", "a"))))

    def condition(self, depth):
        sort = self.pick("compare", "compare", "and", "or", "not", "input", "input", "in", "call", "call")
        if sort in ("and", "or") and depth:
            return (sort, *(self.condition(depth - 1) for _ in range(self.pick(2, 2, 3))))
        if sort == "not" and depth:
            return ("not", self.condition(depth - 1))
        if sort == "in":
            return ("in", self.variable(), *(("number", each, 1) for each in self.dice.sample(range(8), 2)))
        if sort == "call" and self.blocks:
            return self.test_of(self.pick(*self.blocks))
        if sort == "input" and (test := self.input_test(self.pick(*self.inputs[1:]))):
            return test
        return (
            "compare",
            self.pick(*COMPARE),
            self.number(depth),
            self.pick(self.whole(), self.whole(), self.variable()),
        )

    def input_test(self, name):
        return {
            "c": ("compare", self.pick("==", "!="), ("name", "c"), ("word", self.pick(*COLOURS), COLOURS)),
            "v": ("name", "v"),
            "d": ("compare", self.pick(*COMPARE), ("name", "d"), self.constant("d")),
            "n": ("present", ("compare", self.pick(*COMPARE), ("name", "n"), self.whole(0, 3))),
            "xs": ("each", self.pick("any", "all"), self.item_test(), None),
        }.get(name)

    def test_of(self, block):
        call = self.call(block[1])
        if block[0].startswith("validation"):
            return call
        if block[0] == "formula":
            return ("compare", self.pick(*COMPARE), call, self.whole())
        value = self.output(block[2] in ("priority", "output_order"), 0)
        listing = block[2] in ("rule_order", "output_order", "collect")
        return ("compare", self.pick("==", "!="), ("out", call), ("list", value) if listing else value)

    def constant(self, name):
        if name == "d":
            return ("number", Fraction(self.dice.randint(0, 10), 10), Fraction(1, 10))
        return self.whole(*{"a": (0, 7), "b": (-3, 3), "n": (0, 3)}[name])

    def output(self, graded, depth):
        return ("word", self.pick(*GRADES), GRADES) if graded else self.number(depth) if depth else self.whole(0, 3)

    def cell(self, name):
        if self.dice.random() < 0.3:
            return None
        tests = tuple(self.cell_test(name) for _ in range(self.pick(1, 1, 1, 2)))
        return ("cell", name, self.dice.random() < 0.15, *tests)

    def cell_test(self, name):
        if name == "c":
            return ("is", "==", ("word", self.pick(*COLOURS), COLOURS))
        if name == "v":
            return ("is", "==", ("truth", self.pick(True, False)))
        if name == "n" and self.dice.random() < 0.3:
            return ("is", "==", ("null",))
        if self.dice.random() < 0.4:
            low, high = sorted((self.constant(name), self.constant(name)))
            return ("range", self.pick("[", "("), low, high, self.pick("]", ")"))
        limit = ("name", "a") if name == "b" and self.dice.random() < 0.15 else self.constant(name)
        return ("is", self.pick(*COMPARE), limit)

    def branches(self, depth):
        def outcome():
            return (
                self.branches(depth - 1) if depth and self.dice.random() < 0.4 else self.output(False, self.pick(0, 1))
            )

        found = [("when", self.condition(1), outcome()) for _ in range(self.pick(1, 2))]
        return ("branches", *found, *([("when", None, outcome())] if self.dice.random() < 0.8 else []))

    def add(self, sort, policy):
        name = f"Block{len(self.blocks)}"
        if sort == "validation":
            block = (sort, name, self.condition(2))
        elif sort == "validationset":
            block = (sort, name, self.condition(1), self.condition(1))
        elif sort == "formula":
            first = self.number(1)
            self.lets = ["t", "t"]
            block = (sort, name, first, self.number(2))
            self.lets = []
        elif sort == "tree":
            block = (sort, name, None, self.branches(1))
        else:
            columns = [each for each in self.inputs if each != "xs"][: self.pick(1, 2, 3)]
            graded, depth = policy in ("priority", "output_order"), self.pick(0, 0, 1)
            rows = (("row", self.output(graded, depth), *map(self.cell, columns)) for _ in range(self.pick(2, 3, 4)))
            block = (sort, name, policy, ("columns", *columns), *rows)
        self.blocks.append(block)


def random_specification(seed):
    """The last block is the one under test. Consecutive seeds go through every sort of block and every hit policy."""
    maker = Maker(seed)
    for _ in range(seed % 3):
        maker.add(maker.pick(*SORTS, "table"), maker.pick(*POLICIES))
    maker.add((*SORTS, "table", "table")[seed % 7], POLICIES[seed % len(POLICIES)])
    return Specification(maker.inputs, tuple(maker.blocks))


class _LongTreeMaker(Maker):
    def condition(self, depth):
        sort = self.pick("and", "and", "or", "not", "in", "any", "own", "own", "mirrored", "input", "input")
        if sort in ("and", "or") and depth:
            return (sort, self.condition(depth - 1), self.condition(depth - 1))
        if sort == "not" and depth:
            return ("not", self.condition(depth - 1))
        if sort == "any":
            return super().condition(0)
        if sort == "in":
            return ("in", ("name", "a"), self.whole(), self.whole())
        if sort == "input" and (test := self.input_test(self.pick(*self.inputs[1:]))):
            return test
        sides = [self.variable(), self.whole()]
        return ("compare", self.pick(*COMPARE), *(sides[::-1] if sort == "mirrored" else sides))

    def branches(self, depth):
        def branch(condition):
            nests = depth and self.dice.random() < 0.2
            return ("when", condition, self.branches(depth - 1) if nests else self.output(False, self.pick(0, 0, 1)))

        # Most have two parts, or the first few would leave nothing for the rest.
        conditions = [("and", self.condition(0), self.condition(1)) for _ in range(self.pick(2, 3) + 3 * depth)]
        conditions += [self.condition(1), *([None] if self.dice.random() < 0.7 else [])]
        return ("branches", *map(branch, conditions))


def long_tree(seed):
    maker = _LongTreeMaker(seed)
    maker.add("tree", None)
    return Specification(maker.inputs, tuple(maker.blocks))
