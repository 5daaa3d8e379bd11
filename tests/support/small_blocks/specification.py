"""A specification as text for the compiler, and as what it means."""

import operator
from decimal import Decimal
from itertools import product

from purecore.grammar.parsing.parser import parse
from purecore.model.source.spans import Source
from purecore.semantics.pipeline import check_document
from tests.support.small_blocks.mutations import mutations_of, nodes_of
from tests.support.small_blocks.vocabulary import (
    ARITHMETIC,
    COMPARE,
    FUNCTIONS,
    GRADES,
    GREATEST_RESULT,
    INPUTS,
    LEAST_RESULT,
)


def program_of(text):
    declared = check_document(parse(Source("small.pcore", text)))
    assert not declared.diagnostics, (text, [found.message for found in declared.diagnostics])
    return declared.declared.program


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
            for changed in mutations_of(block):
                yield Specification(self.inputs, tuple(changed if each is block else each for each in self.blocks))
