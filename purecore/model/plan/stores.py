"""Where an entity lives, so that what a call saved can be read back."""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import StrEnum

import attrs

from purecore.model.logic.expressions import Expression
from purecore.model.source.spans import Span

# OData has no way to quote a name, so only its simple identifiers can be sent.
ODATA_NAME = re.compile(r"[^\W\d]\w{0,127}")

# The patterns of `Edm.TimeOfDay` and `Edm.Duration`. A service may spell such a value in its own way.
ODATA_TIME = r"^([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]{1,12})?)?$"
_SECONDS = r"[0-9]+(\.[0-9]+)?S"
_CLOCK = f"T([0-9]+H([0-9]+M)?({_SECONDS})?|[0-9]+M({_SECONDS})?|{_SECONDS})"
ODATA_DURATION = f"^-?P([0-9]+D({_CLOCK})?|{_CLOCK})$"


class StoreKind(StrEnum):
    SQL = "sql"
    ODATA = "odata"


@attrs.frozen(eq=False)
class Store:
    """`name` is the table's or the entity set's. `variables` names the environment variable of each setting.

    `columns` pairs a field with its column, where the two differ. Only the rows that have the values in `where` are
    read, and of those only the ones whose `changed` column is as great as any was when the run began.
    """

    entity: str
    kind: StoreKind
    name: str
    variables: Mapping[str, str]
    schema: str = ""
    key: tuple[str, ...] = ()
    columns: tuple[tuple[str, str], ...] = ()
    where: Mapping[str, Expression] = attrs.Factory(dict)
    changed: str = ""
    span: Span | None = attrs.field(default=None, repr=False, kw_only=True)
