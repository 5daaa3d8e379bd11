"""FEEL's built-in functions and properties, each as the terms that mean the same."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from purecore.importers.dmn.codes import Mismatch, Untranslatable
from purecore.importers.dmn.feel import containers, operators
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.conformance import only_item
from purecore.importers.dmn.feel.kinds import Kind
from purecore.importers.dmn.feel.library import contexts, lists, numbers, strings, times
from purecore.importers.dmn.feel.library.forms import LIST, Form
from purecore.importers.dmn.feel.terms import Body, Term

FUNCTIONS: Mapping[str, Sequence[Form]] = {
    **numbers.FUNCTIONS,
    **strings.FUNCTIONS,
    **lists.FUNCTIONS,
    **contexts.FUNCTIONS,
    **times.FUNCTIONS,
}


def call_built_in(body: Body, function: str, positional: Sequence[Term], named: Mapping[str, Term]) -> Term:
    try:
        form, given = _form_for(body, function, positional, named)
        arguments = [_argument(body, function, term, kinds) for term, kinds in given]
        if any(kinds and term.type.kind is Kind.NULL for term, (_, kinds) in zip(arguments, given, strict=True)):
            return t.constant(None)
        return form.translate(body, *arguments)
    except Mismatch as problem:
        return operators.or_null(body, problem)


def _form_for(
    body: Body, function: str, positional: Sequence[Term], named: Mapping[str, Term]
) -> tuple[Form, list[tuple[Term, tuple[Kind, ...]]]]:
    if function in lists.OF_ITEMS and len(positional) > 1:
        positional = [containers.list_of(body, positional)]
    for form in FUNCTIONS[function]:
        given = {**dict(zip(form.parameters, positional, strict=False)), **named}
        further = positional[len(form.parameters) :] if form.repeats else ()
        # In a call by name, an argument that is not given is null.
        needed = {name for name, kinds in form.parameters.items() if kinds or not named}
        if needed <= given.keys() <= form.parameters.keys() and len(given) + len(further) == len(positional) + len(
            named
        ):
            pairs = [(given.get(name, t.constant(None)), kinds) for name, kinds in form.parameters.items()]
            return form, pairs + [(term, pairs[-1][1]) for term in further]
    # Camunda gives several of the standard's functions further parameters.
    raise (Untranslatable if body.is_camunda else Mismatch)(f"`{function}` does not take these arguments")


def _argument(body: Body, function: str, term: Term, kinds: tuple[Kind, ...]) -> Term:
    if not kinds:
        return term
    if kinds == LIST:
        return containers.as_list(body, term, f"`{function}`")
    if term.type.kind is Kind.LIST:
        term = only_item(body, body.guarded(term))
    body.lessons.require(term.type, f"`{function}`", *kinds)
    return body.guarded(term)
