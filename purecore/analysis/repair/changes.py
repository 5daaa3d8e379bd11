"""One link in a chain of repairs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from purecore.analysis.domains.base import Remedy
from purecore.analysis.seeding import Key
from purecore.model.values import Path, Value
from purecore.model.values.paths import Content, Inputs, put

# What a repair makes up does not follow the suite's seed, so that a payload has one repair wherever it is mended.
MADE_UP = Key(0, "repair")


class Change(NamedTuple):
    """`code` is the fault that it answers. `path` is a path in the payload as the changes before it left it."""

    path: Path
    code: str
    action: Remedy
    before: Content
    after: Content


class Impasse(NamedTuple):
    """A value that only a guess could mend, so it is left as it is. `cause` completes "it ..."."""

    path: Path
    cause: str


def applied(inputs: Mapping[str, Value], changes: Iterable[Change]) -> Inputs:
    result = dict(inputs)
    for change in changes:
        result = put(result, change.path, change.after)
    return result
