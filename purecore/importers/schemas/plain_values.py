"""What the JSON and YAML readers share."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from purecore.grammar.codes import MOST_DIGITS
from purecore.importers.job import Refused
from purecore.importers.schemas.codes import SchemaCode
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Span

# For each list or map, by its identity: where each key or item starts and ends.
Places = dict[int, dict[str | int, tuple[int, int]]]
# For each map that has a key twice, by its identity: the map, so that no other gets that identity, and those keys.
Repeats = dict[int, tuple[dict[str, Any], list[str]]]
DEEPEST = 200


def unreadable(message: str, span: Span, help: str = "") -> Refused:
    return Refused(Diagnostic(SchemaCode.UNREADABLE_DOCUMENT, message, span, help=help))


def whole_number(text: str) -> int | Decimal:
    return int(text) if len(text) <= MOST_DIGITS else Decimal(text)
