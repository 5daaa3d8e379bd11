"""Refuses an expression that is already too deep, without reading on to its end, where its depth is worked out."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from lark import Tree

from purecore.grammar.codes import MOST_EXPRESSION_DEPTH, too_many_operations
from purecore.grammar.parsing.builder import Part

# Anything shorter is quick to finish, and its error can then mark the whole of it.
_LONGEST_CHAIN = 2_000
# Twice what the deepest brackets and operations allowed can leave unfinished.
_HIGHEST_STACK = 3_000


def refuse_runaway(unfinished: Sequence[Part | Tree[Part]]) -> None:
    """Takes the parser's stack just after a token. Lark keeps a repetition there as a tree of its parts so far."""
    if len(unfinished) > _HIGHEST_STACK and isinstance(token := unfinished[-1], Part):
        raise too_many_operations(token.span)
    for first, rest in pairwise(unfinished):
        if isinstance(first, Part) and isinstance(rest, Tree) and len(rest.children) > _LONGEST_CHAIN:
            last = [part for part in rest.children[-2 * (MOST_EXPRESSION_DEPTH + 1) :] if isinstance(part, Part)]
            if _cannot_be_regrouped({part.value.text if part.type == "word" else "" for part in last[::2]}):
                raise too_many_operations(first.span.through(last[-1].span))


def _cannot_be_regrouped(operators: set[str]) -> bool:
    return operators == {"-"} or (operators <= {"*", "/", "%"} and not operators <= {"*"})
