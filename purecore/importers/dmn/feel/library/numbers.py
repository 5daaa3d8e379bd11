"""FEEL's functions of numbers and booleans."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel import operators
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.arithmetic import long_number
from purecore.importers.dmn.feel.kinds import DURATIONS, INPUT_DIGITS, Kind, Type, plain
from purecore.importers.dmn.feel.library.forms import NUMBER, Form, written
from purecore.importers.dmn.feel.templates import fill
from purecore.importers.dmn.feel.terms import Body, Term

_LEAST_SCALE, _MOST_SCALE, _MOST_PLACES = -6111, 6176, 1000
_ONE = {"number": NUMBER}


def _rounding(text: str, whole: str = "") -> list[Form]:
    """`whole` is what it gives with no scale."""

    def translate(body: Body, number: Term, scale: Term) -> Term:
        places = scale.number
        if places is not None and not -_MOST_PLACES <= places <= _MOST_PLACES and _LEAST_SCALE <= places <= _MOST_SCALE:
            raise Untranslatable(f"rounding is supported to at most {_MOST_PLACES:,} places")
        inside = f"p >= {_LEAST_SCALE} and p <= {_MOST_SCALE}"
        type = Type(Kind.NUMBER) if places is not None and places <= INPUT_DIGITS else plain(number.type)
        return fill(
            body, text.replace("PLACES", "(if p < 0 then ceil(p) else floor(p))"), type, inside, n=number, p=scale
        )

    def to_whole(body: Body, number: Term) -> Term:
        return fill(body, whole, Kind.NUMBER, n=number) if whole else translate(body, number, t.constant(0))

    return [Form({"n": NUMBER, "scale": NUMBER}, translate), Form({"n": NUMBER}, to_whole)]


FUNCTIONS: Mapping[str, Sequence[Form]] = {
    "not": [Form({"negand": (Kind.BOOLEAN,)}, operators.negate)],
    "abs": [written({"n": (Kind.NUMBER, *DURATIONS)}, None, "abs(a)")],
    "decimal": _rounding("round_even(n, PLACES)")[:1],
    "floor": _rounding("if n < 0 then round_up(n, PLACES) else round_down(n, PLACES)", "floor(n)"),
    "ceiling": _rounding("if n < 0 then round_down(n, PLACES) else round_up(n, PLACES)", "ceil(n)"),
    "round up": _rounding("round_up(n, PLACES)"),
    "round down": _rounding("round_down(n, PLACES)"),
    "round half up": _rounding("round(n, PLACES)"),
    "round half down": _rounding(
        "if abs(n - round(n, PLACES)) * 2 == pow(10, 0 - PLACES) then round_down(n, PLACES) else round(n, PLACES)"
    ),
    "modulo": [written({"dividend": NUMBER, "divisor": NUMBER}, None, "a % b", "b != 0")],
    "odd": [written(_ONE, Kind.BOOLEAN, "a % 2 == 1")],
    "even": [written(_ONE, Kind.BOOLEAN, "a % 2 == 0")],
    "sqrt": [written(_ONE, long_number(), "pow(a, 0.5)", "a >= 0")],
    "exp": [written(_ONE, long_number(), "exp(a)")],
    "log": [written(_ONE, long_number(), "log(a)", "a > 0")],
}
