"""Random logic blocks, small enough to try on every input, with a meaning and mutants that owe nothing to PureCore.

A specification is nested tuples, each with its sort first. It is written out as `.pcore` text for the compiler.
"""

import math
import operator
import random
from decimal import Decimal
from fractions import Fraction
from itertools import product

from purecore.grammar.parser import parse
from purecore.model.source import Source
from purecore.semantics.pipeline import check_document

COLOURS = ("red", "green", "blue")
GRADES = ("high", "medium", "low")
POLICIES = (
    *("unique", "first", "any", "priority", "rule_order", "output_order"),
    *("collect", "sum", "min", "max", "count"),
)
SINGLE_HIT = POLICIES[:4]
SORTS = ("validation", "validationset", "formula", "tree", "table")
INPUTS = {
    "a": ("a: Int(min=0, max=7)", list(range(8))),
    "b": ("b: Int(min=-3, max=3)", list(range(-3, 4))),
    "d": ("d: Decimal(min=0, max=1, scale=1)", [Fraction(tenths, 10) for tenths in range(11)]),
    "c": ("c: Enum(red, green, blue)", list(COLOURS)),
    "v": ("v: Bool", [False, True]),
    "n": ("n?: Int(min=0, max=3)", [None, 0, 1, 2, 3]),
    "xs": ("xs: List(Int(min=0, max=2), max=2)", [list(xs) for k in range(3) for xs in product(range(3), repeat=k)]),
}
COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "%": operator.mod, "/": Fraction}
FUNCTIONS = {
    "min": min,
    "max": max,
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda x: math.floor(abs(x) + Fraction(1, 2)) * (1 if x >= 0 else -1),
}
LEAST_RESULT, GREATEST_RESULT = -4, 12


def program_of(text):
    declared = check_document(parse(Source("small.pcore", text)))
    assert not declared.diagnostics, (text, [found.message for found in declared.diagnostics])
    return declared.declared.program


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


class NoResult(Exception):
    """Its argument says why: `overlap` with the block's name, or `zero`."""


class Specification:
    def __init__(self, inputs, blocks):
        self.inputs, self.blocks = inputs, blocks
        self.by_name = {block[1]: block for block in blocks}
        self.name = blocks[-1][1]

    def every_input(self):
        return [dict(zip(self.inputs, row, strict=True)) for row in product(*(INPUTS[n][1] for n in self.inputs))]

    # Text

    @property
    def text(self):
        return "\n".join(map(self._block_text, self.blocks))

    def _block_text(self, block):
        sort, name, *body = block
        head = f"{sort} {name}({', '.join(INPUTS[each][0] for each in self.inputs)})"
        if sort == "validation":
            return f"{head} = {self._text(body[0])}\n"
        if sort == "validationset":
            return f"{head} {{\n  one: {self._text(body[0])}\n  two: {self._text(body[1])}\n}}\n"
        if sort == "formula":
            lines = f"  let t = {self._text(body[0])}\n  result = {self._text(body[1])}\n"
            return f"{head} -> Int(min={LEAST_RESULT}, max={GREATEST_RESULT}) {{\n{lines}}}\n"
        if sort == "tree":
            return f"{head} -> (out: Int) {self._text(body[1])}\n"
        policy, (_, *columns), *rows = body
        output = "Enum(high, medium, low)" if policy in ("priority", "output_order") else "Int"
        lines = [[*columns, "out"], *([*map(self._text, cells), self._text(value)] for _, value, *cells in rows)]
        return f"{head} -> (out: {output}) hit={policy} {{\n" + "".join(f"| {' | '.join(x)} |\n" for x in lines) + "}\n"

    def _text(self, node):
        if node is None:
            return "-"
        text = self._text
        match node:
            case ("number", value, _):
                return str(Decimal(value.numerator) / value.denominator)
            case ("word", word, _):
                return f'"{word}"'
            case ("truth", value):
                return str(value).lower()
            case ("null",):
                return "null"
            case ("name", name):
                return name
            case ("arithmetic" | "compare", sign, left, right):
                return f"({text(left)} {sign} {text(right)})"
            case ("and" | "or" as word, *operands):
                return "(" + f" {word} ".join(map(text, operands)) + ")"
            case ("not", operand):
                return f"(not {text(operand)})"
            case ("present", test):
                return f"(n != null and {text(test)})"
            case ("fn", name, *arguments):
                return f"{name}({', '.join(map(text, arguments))})"
            case ("if", condition, then, otherwise):
                return f"(if {text(condition)} then {text(then)} else {text(otherwise)})"
            case ("in", item, *members):
                return f"({text(item)} in [{', '.join(map(text, members))}])"
            case ("list", item):
                return f"[{text(item)}]"
            case ("each", name, element, test):
                filter = f" if {text(test)}" if test else ""
                return f"{name}({'x' if name == 'count' else text(element)} for x in xs{filter})"
            case ("call", name, first):
                return f"{name}({', '.join((text(first), *self.inputs[1:]))})"
            case ("out", call):
                return f"{text(call)}.out"
            case ("cell", _, negated, *tests):
                return ("not({})" if negated else "{}").format(", ".join(map(text, tests)))
            case ("is", sign, limit):
                return text(limit) if sign == "==" else f"{sign} {text(limit)}"
            case ("range", opening, low, high, closing):
                return f"{opening}{text(low)}..{text(high)}{closing}"
            case ("branches", *branches):
                return "{\n" + "".join(f"{text(branch)}\n" for branch in branches) + "}"
        _, condition, outcome = node
        if condition is None:
            return f"otherwise {text(outcome)}"
        return f"when {text(condition)} {'' if outcome[0] == 'branches' else 'then '}{text(outcome)}"

    # Meaning

    def outcome(self, inputs):
        """What a test sees, or None if there is no result."""
        try:
            return (self.run(self.blocks[-1], inputs),)
        except NoResult:
            return None

    def run(self, block, names):
        sort, _, *body = block
        if sort == "validation":
            return self.value(body[0], names)
        if sort == "validationset":
            return [rule for rule, test in zip(("one", "two"), body, strict=True) if not self.value(test, names)]
        if sort == "formula":
            return self.value(body[1], {**names, "t": self.value(body[0], names)})
        if sort == "tree":
            way = self.way(body[1], names)
            return self.value(way[-1][2], names) if way and way[-1][2][0] != "branches" else None
        policy, rows = body[0], body[2:]
        hits = [self.value(rows[index][1], names) for index in self.matching(block, names)]
        if not hits:
            return None
        if (policy == "unique" and len(hits) > 1) or (policy == "any" and len(set(hits)) > 1):
            raise NoResult("overlap", block[1])
        if policy in ("priority", "output_order"):
            hits.sort(key=GRADES.index)
        if policy in ("rule_order", "output_order", "collect"):
            return hits
        return {"sum": sum, "min": min, "max": max, "count": len}.get(policy, operator.itemgetter(0))(hits)

    def matching(self, table, names):
        found = [i for i, row in enumerate(table[4:]) if all(not cell or self._takes(cell, names) for cell in row[2:])]
        return found[:1] if table[2] == "first" else found

    def way(self, branches, names):
        """The branches that are taken, from the outermost."""
        for branch in branches[1:]:
            if branch[1] is None or self.value(branch[1], names):
                return [branch, *(self.way(branch[2], names) if branch[2][0] == "branches" else ())]
        return []

    def _takes(self, cell, names):
        _, name, negated, *tests = cell
        value = names[name]

        def holds(sign, limit):
            return (value is not None or sign in ("==", "!=")) and COMPARE[sign](value, self.value(limit, names))

        return negated != any(
            holds(*test[1:])
            if test[0] == "is"
            else holds({"[": ">=", "(": ">"}[test[1]], test[2]) and holds({"]": "<=", ")": "<"}[test[4]], test[3])
            for test in tests
        )

    def value(self, node, names):
        match node:
            case ("number" | "word" | "truth", value, *_):
                return value
            case ("name", name):
                return names[name]
            case ("compare", sign, left, right):
                return COMPARE[sign](self.value(left, names), self.value(right, names))
            case ("arithmetic", sign, left, right):
                try:
                    return ARITHMETIC[sign](self.value(left, names), self.value(right, names))
                except ZeroDivisionError:
                    raise NoResult("zero") from None
            case ("and" | "or" as word, *operands):
                return (all if word == "and" else any)(self.value(each, names) for each in operands)
            case ("not", operand):
                return not self.value(operand, names)
            case ("present", test):
                return names["n"] is not None and self.value(test, names)
            case ("fn", name, *arguments):
                return FUNCTIONS[name](*(self.value(each, names) for each in arguments))
            case ("if", condition, then, otherwise):
                return self.value(then if self.value(condition, names) else otherwise, names)
            case ("in", item, *members):
                return self.value(item, names) in [member[1] for member in members]
            case ("list", item):
                return [self.value(item, names)]
            case ("each", name, element, test):
                kept = (
                    inner for x in names["xs"] if (inner := {**names, "x": x}) and (not test or self.value(test, inner))
                )
                values = (1 if name == "count" else self.value(element, inner) for inner in kept)
                return {"any": any, "all": all}.get(name, sum)(values)
            case ("call", name, first):
                result = self.run(self.by_name[name], {**names, "a": self.value(first, names)})
                return not result if self.by_name[name][0] == "validationset" else result
            case ("out", call):
                return self.value(call, names)
        assert node == ("null",)
        return None

    # Mutants

    def used_blocks(self):
        names = {self.name}
        for block in reversed(self.blocks):
            if block[1] in names:
                names |= {node[1] for node in nodes_of(block) if node[0] == "call"}
        return [block for block in self.blocks if block[1] in names]

    def comparisons(self):
        """A predicate, a member of a list, a row and a leaf count as one each, and so does a hidden comparison."""
        weights = {"compare": 1, "is": 1, "range": 2, "in": 2, "fn": 1, "present": 1, "each": 1}
        nodes = [node for block in self.used_blocks() for node in nodes_of(block)]
        return sum(
            weights.get(node[0], 0) + (node == ("name", "v") or node[:2] == ("arithmetic", "%")) for node in nodes
        )

    def mutants(self):
        for block in self.used_blocks():
            for changed in _mutations(block):
                yield Specification(self.inputs, tuple(changed if each is block else each for each in self.blocks))


def _is_node(part):
    return isinstance(part, tuple) and part not in (COLOURS, GRADES)


def nodes_of(node):
    yield node
    for part in filter(_is_node, node):
        yield from nodes_of(part)


def _with(node, index, *parts):
    return (*node[:index], *parts, *node[index + 1 :])


def _mutations(node):
    yield from _own_mutations(node)
    for index, part in enumerate(node):
        if _is_node(part):
            yield from (_with(node, index, changed) for changed in _mutations(part))


def _own_mutations(node):
    match node:
        case ("number", value, step) if step:
            yield from (("number", value + change, step) for change in (-step, step))
        case ("word", word, words):
            yield from (("word", other, words) for other in words if other != word)
        case ("truth", value):
            yield ("truth", not value)
        case ("compare", sign, ("name", "c") | ("out", _), _) | ("is", sign, ("word" | "truth" | "null", *_)):
            yield _with(node, 1, "!=" if sign == "==" else "==")
        case ("compare" | "is", sign, *_):
            yield from (_with(node, 1, other) for other in COMPARE if other != sign)
        case ("range", opening, _, _, closing):
            yield _with(node, 1, "(" if opening == "[" else "[")
            yield _with(node, 4, ")" if closing == "]" else "]")
        case ("arithmetic", "+" | "-" as sign, _, _):
            yield _with(node, 1, "-" if sign == "+" else "+")
        case ("and" | "or" as word, *operands):
            yield ("or" if word == "and" else "and", *operands)
            yield from (_with(node, index) for index in range(1, len(node)))
        case ("not", operand):
            yield operand
        case ("in", _, _, _):
            yield from (_with(node, index) for index in (2, 3))
        case ("fn" | "each", name, *_):
            family = next((f for f in (("min", "max"), ("any", "all"), ("floor", "ceil", "round")) if name in f), ())
            yield from (_with(node, 1, other) for other in family if other != name)
        case ("cell", _, negated, *_):
            yield None
            yield _with(node, 2, not negated)
        case ("table", _, _, _, *rows):
            yield from (_with(node, index) for index in range(4, len(node)))
            yield from ((*node[: 4 + i], rows[i + 1], rows[i], *rows[i + 2 :]) for i in range(len(rows) - 1))
        case ("branches", *branches):
            yield from (_with(node, index) for index in range(1, len(node)) if len(branches) > 1)
