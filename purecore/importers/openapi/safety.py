"""Which operations may be sent to a server that holds other people's records."""

from __future__ import annotations

from purecore.importers.openapi.endpoints import Endpoint, record_in
from purecore.importers.openapi.resources import Resources
from purecore.importers.openapi.words import is_id, words_of

_OWN_ACCOUNT = {"user", "me", "my", "self", "account", "profile", "session", "whoami", "current"}
_DRASTIC = {
    *("logout", "signout", "shutdown", "restart", "reboot", "reload", "stop", "kill", "pause", "suspend", "disable"),
    *("reset", "purge", "flush", "clear", "wipe", "prune", "truncate", "drop", "destroy", "delete", "remove", "erase"),
    *("revoke", "rotate", "password", "update", "edit", "change", "set", "restore", "recover", "upgrade", "rename"),
    *("admin", "settings", "config", "configuration", "bulk", "batch", "all", "deactivate"),
    *("exec", "execute", "eval", "sql", "command"),
}


def why_held(endpoint: Endpoint, resources: Resources, *, makes_a_record: bool, linked: set[str]) -> str:
    """`makes_a_record` says that it is known to. `linked` are the names of its inputs that fixtures give."""
    if endpoint.only_reads:
        return ""
    for slot in resources.needs(endpoint):
        if (supply := resources.supply(slot)) is None or not supply.is_sure:
            return f"No operation is known to make the record that `{slot.names[-1]}` names, so it may be anybody's."
    if makes_a_record or resources.needs(endpoint):
        return ""
    words = {word for segment in endpoint.shape for word in words_of(segment)}
    if not _OWN_ACCOUNT.isdisjoint(words):
        return "It may change the account that the run logs in with."
    read = resources.at[endpoint.shape].get("GET")
    is_single = (
        read is not None and record_in(read.replies.made) is not None and not endpoint.shape[-1].endswith("s")
        if endpoint.shape
        else False
    )
    if endpoint.method != "POST" or is_single or not _DRASTIC.isdisjoint(words):
        return "It changes something that the run did not make."
    if "201" in endpoint.replies.accepting:
        return ""
    names = [
        *(path[-1] for path in endpoint.sent),
        *(it.name for it in endpoint.parameters.values() if it.location == "query"),
    ]
    if strange := next((name for name in names if is_id(name) and name not in linked), None):
        return f"No operation is known to make the record that `{strange}` names, so it may be anybody's."
    return ""
