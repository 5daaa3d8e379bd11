"""Advice for the failures that a service which keeps state gives a suite that does not allow for it."""

from __future__ import annotations

from collections.abc import Iterator

from purecore.model.http.operations import Operation
from purecore.model.source.suggestions import counted, listed
from purecore.model.values import Value
from purecore.runtime.calls import Call, Reply
from purecore.runtime.results import Finding

_ADVICE = {
    401: 'If it needs credentials, add an `auth` line, such as `auth bearer env("API_TOKEN")`.',
    404: "If an id must exist, take it from a fixture with `from`, as in `id: String from user.id`.",
    409: "If a value must be new each time, mark its type `fresh=true`, and add a `cleanup`.",
}
_REFUSED_CREDENTIALS = "Check the value and the prefix on the `auth` line."


class Hints:
    def __init__(self) -> None:
        self._seen: dict[str, None] = {}
        self._unheld = 0
        # For each reading operation that has answered with a list, whether any had an item.
        self._listed: dict[str, bool] = {}

    def observe(self, call: Call, reply: Reply, finding: Finding) -> None:
        status = 401 if reply.status == 403 else reply.status
        # The report of an API has a cure for each operation that needs one.
        if isinstance(call.artifact, Operation) and status != 401:
            return
        if (
            status in _ADVICE
            and finding.code in ("bad_status", "rejected")
            and (status == 401 or "walk" not in dict(finding.details))
        ):
            advice = _REFUSED_CREDENTIALS if status == 401 and call.credentials else _ADVICE[status]
            self._seen[f"The server answered {reply.status}. {advice}"] = None

    def observe_hindrance(self, name: str) -> None:
        cause = f"Cases of `{name}` that were sent at once got in each other's way"
        self._seen[f"{cause}, so they were tried again alone. A stress test can look into that."] = None

    def observe_renewal(self) -> None:
        self._seen["A call got 401, so the runtime logged in again and sent it once more."] = None

    def observe_repeat(self, name: str) -> None:
        self._seen[f"The fresh values of `{name}` ran short, so some were sent twice. Give it a wider type."] = None

    def observe_unchanged(self, name: str) -> None:
        cause = f"New values of `{name}` changed which rules hold, so the same one was sent twice."
        self._seen[f"{cause} If a `require` bounds it, state the bound in its type."] = None

    def observe_lists(self, name: str, result: Value) -> None:
        if not self._listed.get(name) and (lists := list(_lists_in(result))):
            self._listed[name] = any(lists)

    def observe_unheld(self) -> None:
        self._unheld += 1

    def __iter__(self) -> Iterator[str]:
        yield from self._seen
        if empty := [name for name, has_item in self._listed.items() if not has_item]:
            cure = "A `needs` line can make a record, and an `example` can give a filter that finds it."
            yield f"Every list from {listed(empty, 'and')} was empty, so no item was checked. {cure}"
        if self._unheld:
            cause = "the Python types of the parameters cannot hold such values"
            yield f"{counted(self._unheld, 'invalid case')} did not count, since {cause}."


def _lists_in(value: Value) -> Iterator[list[Value]]:
    if isinstance(value, list):
        yield value
    elif isinstance(value, dict):
        for member in value.values():
            yield from _lists_in(member)
