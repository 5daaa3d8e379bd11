"""The words in the names of paths, parameters and fields, from which an API's resources are inferred."""

from __future__ import annotations

import re
from functools import lru_cache

ID_WORDS = ("id", "ids", "uuid", "guid", "sid", "pk")
# A path with one of these is no mere read, whatever its method or its other words.
DESTRUCTIVE = {
    *("reset", "purge", "flush", "clear", "wipe", "prune", "truncate", "drop", "destroy", "delete", "remove", "erase"),
    *("logout", "signout", "shutdown", "restart", "reboot", "kill", "revoke", "seed", "cleanup"),
}
_PLURALS = {"ies": "y", "sses": "ss", "ches": "ch", "shes": "sh", "xes": "x", "tuses": "tus", "lves": "lf"}
_PLURALS |= {"people": "person", "children": "child", "indices": "index", "aliases": "alias", "caches": "cache"}


@lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    """`petID` and `pet-id` both give `pet` and `id`."""
    return tuple(each.lower() for each in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])|[^\W_]+", name))


def singular(word: str) -> str:
    for ending, instead in reversed(_PLURALS.items()):
        if word.endswith(ending):
            return word.removesuffix(ending) + instead
    return word if word.endswith(("ss", "us", "is")) else word.removesuffix("s")


@lru_cache(maxsize=8192)
def noun_of(name: str) -> str:
    """`savedSearches` gives `saved_search`."""
    *first, last = words_of(name.removesuffix(".json")) or ("",)
    return "_".join([*first, singular(last)])


def is_id(name: str) -> bool:
    return (words_of(name) or ("",))[-1] in ID_WORDS


def referred_noun(name: str) -> str:
    """What a parameter or a field is about: `pet` for `petId` and `pet_ids`."""
    words = words_of(name)
    return noun_of("_".join(words[:-1] if words and words[-1] in (*ID_WORDS, "name", "slug", "key") else words))
