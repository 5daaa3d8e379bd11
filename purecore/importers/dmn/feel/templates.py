"""Terms that are written as text of the language, with a hole for each argument."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any, cast

from purecore.grammar.formatting.quoting import NOWHERE, word
from purecore.grammar.nodes import expressions as nodes
from purecore.grammar.nodes.walk import walk
from purecore.grammar.parsing.parser import parse
from purecore.importers.dmn.feel import terms as t
from purecore.importers.dmn.feel.kinds import Kind, Type
from purecore.importers.dmn.feel.terms import Body, Term
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.logic.operators import OPERATORS, EvaluationError
from purecore.model.source.spans import Source, Span
from purecore.model.values import is_number

_FOLDED = ("floor", "ceil", "abs")


@cache
def _tree(text: str) -> nodes.Expression:
    [formula] = parse(Source("", f"formula F() -> Any = {text}")).items
    return cast("nodes.Expression", cast("Any", formula).body)


def fill(body: Body, text: str, type: Type | Kind, *conditions: str, **holes: Term) -> Term:
    """It is null if a hole is, or unless all the conditions hold. They are read in order."""
    trees = tuple(map(_tree, (text, *conditions)))
    read = [node.name.text for node in walk(trees) if isinstance(node, nodes.Name)]
    holes = {key: body.guarded(term) for key, term in holes.items()}
    if any(term.type.kind is Kind.NULL for term in holes.values()):
        return t.constant(None)
    # Within a comprehension, one that is read once is worked out for each item.
    variables = [node.variable.text for node in walk(trees) if isinstance(node, nodes.Aggregate)]
    holes = {key: body.shared(term) if read.count(key) > 1 or variables else term for key, term in holes.items()}
    values = {key: t.name(body.names.claim(key)) for key in dict.fromkeys(variables)}
    values |= {key: term.value for key, term in holes.items()}
    value, *guards = (_filled(tree, values) for tree in trees)
    return t.derived(value, type, *holes.values(), unless_null=[x for each in guards for x in t.operands(each, "and")])


def _filled(node: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(node, nodes.Name):
        return values[node.name.text]
    if isinstance(node, Span) or not isinstance(node, tuple):
        return NOWHERE if isinstance(node, Span) else node
    parts = [_filled(part, values) for part in node]
    made = tuple(parts) if type(node) is tuple else type(node)(*parts)
    if isinstance(made, nodes.Aggregate):
        return made._replace(variable=word(values[made.variable.text].name.text))
    return _folded(made)


def _folded(node: Any) -> Any:
    """What constants settle is left out, so that `substring(s, 1, 2)` reads as a plain slice."""
    match node:
        case nodes.Conditional(condition, consequent, alternative):
            return t.conditional(condition, consequent, alternative)
        case nodes.Binary(left, operator, right) if operator.text in ("and", "or"):
            return t.connected(operator.text, (left, right))
        case nodes.Binary(nodes.Literal(first), operator, nodes.Literal(second)) if operator.text in OPERATORS:
            try:
                found = OPERATORS[operator.text](first, second)
            except (EvaluationError, ArithmeticError):
                return node
            return node if operator.text == "/" else t.constant(cast("nodes.Scalar", found)).value
        case nodes.Call(function, (nodes.Literal(amount),)) if function.text in _FOLDED and is_number(amount):
            return t.constant(cast("nodes.Scalar", FUNCTIONS[function.text].apply(amount))).value
    return node
