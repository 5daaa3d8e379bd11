"""What no case covers, and why."""

from __future__ import annotations

from enum import StrEnum

import attrs


class Reason(StrEnum):
    UNREACHABLE = "unreachable"
    DEAD_END = "dead_end"
    INFEASIBLE = "infeasible"
    BOUND = "bound"
    UNDECIDED = "undecided"
    SKIPPED = "skipped"


@attrs.frozen
class Uncovered:
    """`target` is the id that the case would have had, or `From.label.To` for a transition."""

    target: str
    reason: Reason
    detail: str = ""
