"""`paths=all`: every walk that repeats no state."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from purecore.analysis.flows.explorer import Witness
from purecore.analysis.flows.symbolic.machine import Machine, Move
from purecore.analysis.flows.symbolic.terms import Conditions
from purecore.analysis.solver import Point
from purecore.model.logic.flows import Transition
from purecore.model.plan.coverage import Reason
from purecore.model.plan.naming import digest, word

_LONGEST_ID = 60
# Most of a search could otherwise be spent on ways that come to nothing.
_MOST_WASTED_MOVES = 20_000


class SimplePaths:
    """After `walks` has ended, `shortfall` says why some may be missing."""

    def __init__(self, machine: Machine, most_steps: int) -> None:
        self._machine = machine
        self._most_steps = most_steps
        self.shortfall: Reason | None = None

    def walks(self) -> Iterator[Witness]:
        machine, flow = self._machine, self._machine.flow
        point = machine.unknowns.solve(machine.unknowns.origin, machine.opening)
        if isinstance(point, Reason):
            self._note(point)
            return
        pending: list[tuple[tuple[Move, ...], Conditions, Point]] = [((), machine.opening, point)]
        seen: set[tuple[Transition | None, ...]] = set()
        allowance = _MOST_WASTED_MOVES
        while pending:
            moves, kept, point = pending.pop()
            if moves:
                if (allowance := allowance - 1) < 0:
                    self._note(Reason.BOUND)
                    return
                solved = machine.unknowns.solve(point, moves[-1].conditions, kept)
                if isinstance(solved, Reason):
                    self._note(solved)
                    continue
                point, kept = solved, kept + moves[-1].conditions
            here = moves[-1].target if moves else machine.start
            if len(moves) + machine.flow_graph.remaining[here.state] > self._most_steps:
                self._note(Reason.BOUND)
            elif here.state not in flow.terminal_set:
                passed = {flow.start, *(move.target.state for move in moves)}
                for move in reversed(machine.moves(here)):
                    if move.target.state not in passed and move.target.state in machine.flow_graph.remaining:
                        pending.append(((*moves, move), kept, point))
            elif (transitions := tuple(move.transition for move in moves)) not in seen:
                seen.add(transitions)
                allowance += len(moves)
                yield Witness(moves, point)

    def _note(self, reason: Reason) -> None:
        if reason is not Reason.INFEASIBLE:
            self.shortfall = self.shortfall or reason


def path_id(moves: Sequence[Move]) -> str:
    """Labels alone may not tell two walks apart, so the id ends in a digest of the states too."""
    taken = [move.transition for move in moves if move.transition is not None]
    labels = ".".join(word(each.label) for each in taken[: _LONGEST_ID // 2 + 1])[:_LONGEST_ID].rstrip(".")
    return f"path.{labels}~{digest(chr(0).join(each.id for each in taken), 4)}"
