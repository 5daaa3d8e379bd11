"""Finds, in what an operation makes, the value that a parameter wants."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from purecore.grammar.formatting.quoting import can_be_name
from purecore.importers.openapi.endpoints import Endpoint, Names, fields_in
from purecore.importers.openapi.words import ID_WORDS, is_id, noun_of, words_of
from purecore.importers.schemas.writing import Direction
from purecore.model import types as t
from purecore.model.http.operations import LOCATION
from purecore.model.logic.artifacts import Location

_NAMING = ("login", "username", "name", "slug", "key")
_NUMBERING = ("index", "number", "iid", "num")
_WRAPPERS = ("data", "result", "item", "record")
_SHORTEST_FRESH = 6
_REPEATS = re.compile(r"[+*]|\{(?:[0-9]+,[0-9]*[0-9]{2}|[0-9]+,[6-9]?|[6-9]|[0-9]{2,})\}")
POINTER = re.compile(r"\{?\$(response|request)\.body#((?:/[^/{}]+)+)\}?")


class Key(NamedTuple):
    """A path in a result. With `added_from`, it takes an `adds` line to put it there."""

    path: Names
    added_from: Names = ()
    # The document does not say that it is there.
    is_guess: bool = False


def can_be_fresh(type: t.Type) -> bool:
    """Whether it is a string with so many values that a new one is nobody's."""
    branches = [each for each in t.alternatives(type) if not (each.untested or isinstance(each, t.NullType))]
    return bool(branches) and not t.is_guarded(type) and all(map(_has_many_values, branches))


def _has_many_values(type: t.Type) -> bool:
    if not isinstance(type, t.StringType) or type.format not in (None, "uuid", "email", "hostname"):
        return False
    return (type.max is None or type.max >= _SHORTEST_FRESH) and (
        not type.pattern or bool(_REPEATS.search(type.pattern))
    )


def made_fields(maker: Endpoint) -> dict[Names, t.Field]:
    """Those of its reply, or of the record that the reply wraps."""
    fields = fields_in(maker.replies.made, Direction.REPLY)
    if not any(name in fields for name in ("id", "name")):
        for name, field in fields.items():
            is_wrapper = name in _WRAPPERS or noun_of(name) == maker.noun or len(fields) == 1
            if is_wrapper and (inner := fields_in(field.type, Direction.REPLY)):
                return {(name, own): each for own, each in inner.items()}
    return {(name,): each for name, each in fields.items()}


def suits(found: t.Type, wanted: t.Field) -> bool:
    """Whether a value of one type can be sent as the other. In a path, a number is text too."""
    have, need = t.shapes(found) - {t.Shape.NULL}, t.shapes(wanted.type)
    if getattr(wanted, "location", None) is Location.PATH and t.Shape.STRING in need:
        need |= {t.Shape.INT}
    is_plain = have <= {t.Shape.STRING, t.Shape.INT} and not any(
        map(t.named_values, t.alternatives(t.without_null(wanted.type)))
    )
    return bool(have) and is_plain and (have <= need or t.Shape.ANY in need)


def key_for(maker: Endpoint, wanted: t.Field, noun: str = "", *, may_guess: bool = False) -> Key | None:
    """With `may_guess`, the record is known to be the maker's, and only the name of its key is in doubt."""
    fields, names = made_fields(maker), _likely_names(wanted, noun or maker.noun)
    guesses = ["id", "uuid", "sid", "key", "name"] if may_guess else []
    if may_guess and not is_id(wanted.name) and t.shapes(wanted.type) == {t.Shape.STRING} and "id" not in names:
        # Text is likelier to be a name than a number.
        is_numbered = any(t.Shape.INT in t.shapes(field.type) for _, field in _named(fields, "id"))
        guesses = [*(("slug", "name") if is_numbered else ()), *guesses]
    if may_guess and not is_id(wanted.name):
        alike = (words_of(path[-1]) for path in fields)
        guesses = [*("_".join(each) for each in alike if each[-1:] == words_of(wanted.name)[-1:]), *guesses]
    # The server may have changed what it was sent, so its reply is the better source.
    for find, among in (
        (_in_reply, names[:1]),
        (_in_request, names[:1]),
        (_in_reply, names),
        (_in_request, names),
        (_in_reply, guesses),
    ):
        if key := next(filter(None, (find(maker, name, wanted) for name in among)), None):
            return key
    headers = {name.lower() for each in maker.replies.accepting.values() for name in each["headers"].members()}
    is_list = maker.replies.made is not None and t.Shape.LIST in t.shapes(maker.replies.made)
    if not may_guess or is_list or LOCATION in maker.parameters:
        return None
    if "id" not in names and LOCATION not in headers:
        return None
    # Many documents leave out the id that the server adds.
    wrapper = next(iter(fields), ())[:-1] or tuple(it[0] for it in fields if it[0] in _WRAPPERS)[:1]
    if wrapper and LOCATION not in headers:
        return Key((*wrapper, "id"), is_guess=True)
    return Key(("id",), (LOCATION,), is_guess=LOCATION not in headers)


def _named(fields: dict[Names, t.Field], name: str) -> Iterator[tuple[Names, t.Field]]:
    return (it for it in fields.items() if "_".join(words_of(it[0][-1])) == name and all(map(can_be_name, it[0])))


def _in_reply(maker: Endpoint, name: str, wanted: t.Field) -> Key | None:
    for path, field in _named(made_fields(maker), name):
        if suits(field.type, wanted):
            return Key(path)
        if inner := _name_within(field, wanted):
            return Key((*path, inner))
    return None


def _in_request(maker: Endpoint, name: str, wanted: t.Field) -> Key | None:
    for path, field in _named(maker.sent, name):
        if (not field.optional or name not in ID_WORDS) and suits(field.type, wanted) and can_be_fresh(field.type):
            return Key(path[-1:], path)
    return None


def _likely_names(wanted: t.Field, noun: str) -> list[str]:
    words = words_of(wanted.name)
    words = words[: words.index("or")] if "or" in words[1:] else words
    whole, last = "_".join(words), words[-1] if words else ""
    if last in _NUMBERING:
        return [whole, *_NUMBERING, "id"]
    if is_id(whole):
        return [whole, f"{noun}_id", last.removesuffix("s"), "id", "uuid"]
    if whole and (noun.startswith(noun_of(whole)) or whole.startswith(noun)) and last not in _NAMING:
        is_text = any(isinstance(each, t.StringType) and not each.format for each in t.alternatives(wanted.type))
        return [whole, f"{whole}_name", *(("name", "slug", "username", "key") if is_text else ()), "id"]
    return (
        [whole, last] if len(words) > 1 and noun.startswith(words[0]) else [whole, *(["login"] * (whole == "username"))]
    )


def _name_within(field: t.Field, wanted: t.Field) -> str | None:
    """A path's `owner` is the name of the record that the reply has under `owner`."""
    inner = fields_in(field.type, Direction.REPLY)
    return next((name for name in (*_NAMING, "id") if name in inner and suits(inner[name].type, wanted)), None)


def linked_key(maker: Endpoint, wanted: t.Field, expression: str) -> Key | None:
    if (found := POINTER.fullmatch(expression)) is None:
        return None
    path = tuple(step.replace("~1", "/").replace("~0", "~") for step in found[2].split("/")[1:])
    if found[1] == "request":
        sent = next((each for each in maker.sent if each[-len(path) :] == path), None)
        return None if sent is None else Key((wanted.name,), sent)
    type = maker.replies.made
    for step in path if type is not None else ():
        if (field := fields_in(type, Direction.REPLY).get(step)) is None:
            return None
        type = field.type
    return Key(path) if all(map(can_be_name, path)) and (type is None or suits(type, wanted)) else None
