"""Names for what a document calls by any text, or by none."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePath

from purecore.grammar.formatting.quoting import NOWHERE
from purecore.grammar.lexing.keywords import CONSTANTS, EXPRESSION_WORDS
from purecore.grammar.lexing.tokens import is_plain_name
from purecore.grammar.nodes.document import Comment
from purecore.importers.schemas.documents import Node
from purecore.model.types.printing import BUILT_IN_TYPES

_LONGEST_COMMENT = 116
_SAY_NOTHING = re.compile(r"schema|items|content|properties|(all|any|one)Of|[0-9]+|\w+/[\w.+*-]+")


def _words(text: str) -> list[str]:
    return "".join(each if each != "_" and is_plain_name(f"a{each}") else " " for each in text).split()


@lru_cache(maxsize=4096)
def capitalised(text: str) -> str:
    """`pet-store item` gives `PetStoreItem`."""
    return "".join(word[0].upper() + word[1:] for word in _words(text))


def type_name(text: str) -> str:
    name = text if is_plain_name(text) else capitalised(text)
    if not is_plain_name(name):
        return f"Type{name}"
    return f"{name}Type" if name in (*BUILT_IN_TYPES, *CONSTANTS, *EXPRESSION_WORDS) else name


def file_name(root: Node, title: str) -> str:
    """What to call a whole document."""
    stem = PurePath(root.document.path).name.partition(".")[0]
    return title if is_plain_name(title) else capitalised(title) or capitalised(stem)


def schema_name(schema: Node) -> str:
    """The name of a schema that a `$ref` leads to."""
    if schema.parent is None:
        return type_name(file_name(schema, schema["title"].text) or "Schema")
    if schema.parent.key in ("schemas", "$defs", "definitions") or schema.parent.parent is None:
        return type_name(str(schema.key))
    while schema.parent is not None and _SAY_NOTHING.fullmatch(str(schema.key)):
        schema = schema.parent
    return type_name(capitalised(str(schema.key)))


def comment(text: str) -> list[Comment]:
    """The first sentence of a description, on one line."""
    line = " ".join("".join(each if each.isprintable() else " " for each in text.strip().split("\n\n")[0]).split())
    sentence = re.split(r"(?<=[a-z)]{2}\.) ", line)[0]
    if len(sentence) > _LONGEST_COMMENT:
        sentence = sentence[: _LONGEST_COMMENT - 3].rsplit(" ", 1)[0] + "..."
    return [Comment(f"# {sentence}", NOWHERE)] if sentence else []


class Names:
    """Hands out each name once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._uses = dict.fromkeys(taken, 1)

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}_{self._uses[wanted]}"
        self._uses[name] = 1
        return name
