"""Patterns as a nondeterministic automaton, which the matcher runs and the string finder explores."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from purecore.model.intervals.sets import Intervals, contains
from purecore.model.patterns.tree import Anchor, Chars, Choice, Look, Node, Repeat, Sequence

# A context is the set of conditions that hold at one position, as bits. Each lookaround takes a further bit.
AT_START = 1
AT_END = 2
# The address at which a match is complete.
MATCHED = 0


class CharacterRun(NamedTuple):
    """Consume from `min` to `max` members of a set."""

    ranges: Intervals
    min: int
    max: int | None
    next: int


class Fork(NamedTuple):
    targets: tuple[int, ...]


class Assertion(NamedTuple):
    condition: int
    holds: bool
    next: int


class Lookaround(NamedTuple):
    condition: int
    entry: int
    behind: bool


# For each run under way: its address, a bit for each count still below its minimum, and the lowest count that is not
# (or -1). Higher counts than that one can do nothing more, so `.{1,5000}` costs as little as `.+`.
Threads: TypeAlias = tuple[tuple[int, int, int], ...]


class PatternProgram:
    def __init__(self, *, reverse_lookaheads: bool) -> None:
        self.steps: list[CharacterRun | Fork | Assertion] = [Fork(())]
        # Inner lookarounds come before those that hold them.
        self.lookarounds: dict[tuple[Node, bool], Lookaround] = {}
        self._reverse_lookaheads = reverse_lookaheads

    def add(self, node: Node, then: int = MATCHED, backward: bool = False) -> int:
        """The address from which the node is matched, before going on at `then`."""
        match node:
            case Chars(ranges):
                return self._append(CharacterRun(ranges, 1, 1, then))
            case Repeat(Chars(ranges), least, most):
                return then if most == 0 else self._append(CharacterRun(ranges, least, most, then))
            case Repeat():
                return self._unroll(node, then, backward)
            case Sequence(items):
                for item in items if backward else reversed(items):
                    then = self.add(item, then, backward)
                return then
            case Choice(options):
                return self._append(Fork(tuple(self.add(option, then, backward) for option in options)))
            case Look(item, behind, negated):
                if (item, behind) not in self.lookarounds:
                    entry = self.add(item, backward=self._reverse_lookaheads and not behind)
                    self.lookarounds[item, behind] = Lookaround(4 << len(self.lookarounds), entry, behind)
                return self._append(Assertion(self.lookarounds[item, behind].condition, not negated, then))
            case Anchor():
                return self._append(Assertion(AT_START if node is Anchor.START else AT_END, True, then))

    def _append(self, step: CharacterRun | Fork | Assertion) -> int:
        self.steps.append(step)
        return len(self.steps) - 1

    def _unroll(self, repeat: Repeat, then: int, backward: bool) -> int:
        entry = then
        if repeat.max is None:
            entry = self._append(Fork(()))
            self.steps[entry] = Fork((self.add(repeat.item, entry, backward), then))
        else:
            for _ in range(repeat.max - repeat.min):
                entry = self._append(Fork((self.add(repeat.item, entry, backward), then)))
        for _ in range(repeat.min):
            entry = self.add(repeat.item, entry, backward)
        return entry

    def advance(self, entry: int, threads: Threads, context: int, character: str) -> tuple[bool, Threads]:
        """Whether a match ends here, and the threads left after the character. A new match may begin anywhere."""
        steps = self.steps
        runs: dict[int, tuple[CharacterRun, int, int]] = {}
        pending = [entry]
        for address, short, enough in threads:
            run = steps[address]
            assert isinstance(run, CharacterRun)
            runs[address] = (run, short, enough)
            if enough >= 0:
                pending.append(run.next)
        seen = set()
        while pending:
            address = pending.pop()
            if address in seen:
                continue
            seen.add(address)
            step = steps[address]
            if isinstance(step, CharacterRun):
                _, short, enough = runs.get(address, (step, 0, -1))
                runs[address] = (step, short | 1, enough) if step.min else (step, 0, 0)
                if not step.min:
                    pending.append(step.next)
            elif isinstance(step, Fork):
                pending += step.targets
            elif bool(context & step.condition) == step.holds:
                pending.append(step.next)
        return MATCHED in seen, _consume(runs, ord(character)) if character else ()


def _consume(runs: dict[int, tuple[CharacterRun, int, int]], code_point: int) -> Threads:
    threads = []
    for address, ((ranges, least, most, _), short, enough) in runs.items():
        if not contains(ranges, code_point):
            continue
        short <<= 1
        if short >> least:
            short, enough = short ^ (1 << least), least
        elif enough >= 0 and most is not None:
            enough = enough + 1 if enough < most else -1
        if short or enough >= 0:
            threads.append((address, short, enough))
    return tuple(sorted(threads))
