"""The inputs, policies and operations that a specification may use."""

import math
import operator
from fractions import Fraction
from itertools import product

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
