"""How a built-in function is described."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from purecore.importers.dmn.codes import Untranslatable
from purecore.importers.dmn.feel.kinds import Kind, Type, plain
from purecore.importers.dmn.feel.templates import fill
from purecore.importers.dmn.feel.terms import Body, Term

NUMBER, STRING, LIST, CONTEXT = (Kind.NUMBER,), (Kind.STRING,), (Kind.LIST,), (Kind.CONTEXT,)
# Any value, null too.
ANY: tuple[Kind, ...] = ()
Parameters = Mapping[str, tuple[Kind, ...]]


class Form(NamedTuple):
    """The parameters are FEEL's own, with the kinds that each takes. Null for any of them gives null.

    If it `repeats`, the last may be given many times.
    """

    parameters: Parameters
    translate: Callable[..., Term]
    repeats: bool = False


def written(parameters: Parameters, result: Kind | Type | None, text: str, *conditions: str) -> Form:
    """The arguments are `a`, `b` and `c`. With no `result`, it gives what the first is."""

    def translate(body: Body, *arguments: Term) -> Term:
        type = plain(result) if isinstance(result, Type) else result or plain(arguments[0].type)
        body.divides |= isinstance(result, Type)
        return fill(body, text, type, *conditions, **dict(zip("abc", arguments, strict=False)))

    return Form(parameters, translate)


def constant_text(term: Term, what: str) -> str:
    if term.literal is None or not isinstance(text := term.literal.value, str):
        raise Untranslatable(f"{what} is supported only as a constant string")
    return text
