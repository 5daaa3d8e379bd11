"""Every mutant that cosmic-ray's operators make of a module."""

from typing import NamedTuple

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names


class Mutant(NamedTuple):
    line: str
    source: str


def mutants_of(source):
    nodes, found = list(ast_nodes(get_ast(source))), {}
    for name in sorted(operator_names()):
        # Those that take arguments do nothing unless they are configured.
        if (sort := get_operator(name)).arguments():
            continue
        for occurrence in range(sum(1 for node in nodes for _ in sort().mutation_positions(node))):
            mutated = mutate_code(source, sort(), occurrence)
            changed = [new for old, new in zip(source.split("\n"), mutated.split("\n"), strict=True) if old != new]
            if changed:
                found[mutated] = Mutant(" ".join(changed[0].split()), mutated)
    return list(found.values())
