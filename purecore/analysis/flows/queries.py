"""What is asked of a flow's walks."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from purecore.analysis.search import Obstacle
from purecore.model.logic.evaluator import Names
from purecore.model.logic.expressions import Expression
from purecore.model.logic.flows import Transition


class WalkQuery(NamedTuple):
    """A moment in a walk: the flow is in `state`, is sent `event` if there is one, and the `conditions` hold.

    They read inputs, stored names and the event's arguments. The flow then takes one of the transitions in `takes`,
    and next `then`, if that is given. With nothing in `takes`, the query does not move the flow. Where a condition is
    too tangled to climb, a `guide` says what fails under some names, and the conditions imply those in `plainly`.
    """

    state: str
    conditions: tuple[Expression, ...] = ()
    event: str | None = None
    takes: tuple[Transition, ...] = ()
    then: Transition | None = None
    guide: Callable[[Names], Obstacle | None] | None = None
    plainly: tuple[Expression, ...] = ()
