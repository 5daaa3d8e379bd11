"""Which operations may be sent to a server that holds other people's records."""

from __future__ import annotations

from collections.abc import Container

from purecore.importers.openapi.endpoints import Endpoint, Names, record_in
from purecore.importers.openapi.keys import can_be_fresh
from purecore.importers.openapi.resources import Resources
from purecore.importers.openapi.words import DESTRUCTIVE, is_id, words_of
from purecore.model import types as t
from purecore.model.http.operations import items_of
from purecore.model.logic.artifacts import Location

_OWN_ACCOUNT = {"user", "me", "my", "self", "account", "profile", "session", "whoami", "current"}
_DRASTIC = {
    *DESTRUCTIVE,
    *("reload", "stop", "pause", "suspend", "disable", "archive", "expire", "close", "clean", "merge", "rebuild"),
    *("rotate", "password", "update", "edit", "change", "set", "restore", "recover", "upgrade", "rename"),
    *("admin", "settings", "config", "configuration", "bulk", "batch", "all", "deactivate"),
    *("exec", "execute", "eval", "sql", "command"),
}
# An integer under one of these names is likely to be an id.
_POINTING = ("source", "target", "destination", "parent", "into")


def why_held(endpoint: Endpoint, resources: Resources, *, makes_a_record: bool, linked: Container[Names]) -> str:
    """`makes_a_record` says that it is known to. `linked` are the paths of its inputs that fixtures give."""
    if endpoint.only_reads:
        return "Its name says that it does more than read." if _is_command(endpoint) else ""
    slots = resources.needs(endpoint)
    for slot in slots:
        if (supply := resources.supply(slot)) is None or not supply.is_sure:
            return _anybodys(slot.names[-1])
    required = {path: it for path, it in stray_ids(endpoint, linked).items() if not it.optional}
    if makes_a_record:
        is_chosen = any(path[-1] == "id" and not can_be_fresh(it.type) for path, it in required.items())
        return "The caller chooses the `id`, so it may overwrite a record that has it." if is_chosen else ""
    if slots:
        return next((_anybodys(path[-1]) for path in required), "")
    if not _OWN_ACCOUNT.isdisjoint(endpoint.words):
        return "It may change the account that the run logs in with."
    read = resources.at[endpoint.shape].get("GET")
    is_single = (
        read is not None and record_in(read.replies.made) is not None and not endpoint.shape[-1].endswith("s")
        if endpoint.shape
        else False
    )
    if endpoint.method != "POST" or is_single or not _DRASTIC.isdisjoint(endpoint.words):
        return "It changes something that the run did not make."
    is_bare = all(each.location in (Location.HEADER, Location.COOKIE) for each in endpoint.parameters.values())
    if is_bare and endpoint.shape[:-1] and resources.at.get(endpoint.shape[:-1]):
        return "It takes no input, so it may act on every record of its collection."
    strange = (path for path in _inputs(endpoint) if is_id(path[-1]) and path not in linked)
    is_adding = "201" in endpoint.replies.accepting
    return next((_anybodys(path[-1]) for path in (*(() if is_adding else strange), *required)), "")


def stray_ids(endpoint: Endpoint, linked: Container[Names]) -> dict[Names, t.Field]:
    """The inputs, outside its path, where a generated value such as 1 may name anybody's record."""
    return {path: it for path, it in _inputs(endpoint).items() if path not in linked and _is_guessable_id(it)}


def _inputs(endpoint: Endpoint) -> dict[Names, t.Field]:
    found: dict[Names, t.Field] = {(n,): it for n, it in endpoint.parameters.items() if it.location is Location.QUERY}
    return found | endpoint.sent


def _is_guessable_id(field: t.Field) -> bool:
    branches = [it for item in items_of(field.type) for it in t.alternatives(item) if not it.untested]
    if any(isinstance(it, t.IntType) for it in branches):
        return is_id(field.name) or field.name in _POINTING
    return is_id(field.name) and any(isinstance(it, t.StringType) and it.format != "uuid" for it in branches)


def _is_command(endpoint: Endpoint) -> bool:
    """Such as `GET /reset-db` or `GET /delete/{id}`. What gives a list is a collection, as `/drop-zones` is."""
    last = next((words for segment in reversed(endpoint.shape) if (words := words_of(segment))), ("",))
    is_list = endpoint.replies.made is not None and t.shapes(endpoint.replies.made) == {t.Shape.LIST}
    return not is_list and (last[0] in DESTRUCTIVE or last[-1] in DESTRUCTIVE)


def _anybodys(name: str) -> str:
    return f"No operation is known to make the record that `{name}` names, so it may be anybody's."
