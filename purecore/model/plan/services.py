"""What a service that keeps state needs before it can be tested: fixtures and credentials."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum

import attrs

from purecore.model.logic.expressions import ArtifactCall, Expression
from purecore.model.source.spans import Span
from purecore.model.values import Value


class Lifetime(StrEnum):
    RUN = "run"
    CASE = "case"


@attrs.frozen(eq=False)
class Fixture:
    """A call whose result goes by `name`. Lowering puts the arguments that `call` leaves out in `generated`."""

    name: str
    call: ArtifactCall
    per: Lifetime
    cleanup: ArtifactCall | None = None
    generated: Mapping[str, Value] = attrs.Factory(dict)
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)


class Carrier(StrEnum):
    HEADER = "header"
    QUERY = "query"
    COOKIE = "cookie"
    BASIC = "basic"


@attrs.frozen(eq=False)
class AuthScheme:
    """An `auth` line. `values` holds the user and the password for `basic`, and one value otherwise.

    One with a `user` is sent only where a flow says `as` that name.
    """

    carrier: Carrier
    name: str
    values: tuple[Expression, ...]
    prefix: str = ""
    user: str | None = None
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)
