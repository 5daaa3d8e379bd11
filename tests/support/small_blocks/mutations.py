"""The parts of a specification, and the small mistakes that can be made in each."""

from tests.support.small_blocks.vocabulary import COLOURS, COMPARE, GRADES


def _is_node(part):
    return isinstance(part, tuple) and part not in (COLOURS, GRADES)


def nodes_of(node):
    yield node
    for part in filter(_is_node, node):
        yield from nodes_of(part)


def _with(node, index, *parts):
    return (*node[:index], *parts, *node[index + 1 :])


def mutations_of(node):
    yield from _own_mutations(node)
    for index, part in enumerate(node):
        if _is_node(part):
            yield from (_with(node, index, changed) for changed in mutations_of(part))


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
