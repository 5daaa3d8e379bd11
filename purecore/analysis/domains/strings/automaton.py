"""The strings that match some patterns and not others, as an automaton that is built as far as it is asked about.

A state is a set of claims, all of which the rest of the string has to make true. A claim says that a match can, or
cannot, be completed from one place in a pattern, so a lookahead or a pattern to avoid is only one more claim.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from purecore.analysis.domains.strings.alphabet import Alphabet
from purecore.model.intervals.sets import contains
from purecore.model.patterns import Pattern
from purecore.model.patterns.characters import ANY
from purecore.model.patterns.program import (
    AT_END,
    AT_START,
    MATCHED,
    Assertion,
    CharacterRun,
    Fork,
    PatternProgram,
    Threads,
)
from purecore.model.patterns.tree import Anchor, Chars, Repeat, Sequence

# Work is counted in steps, not in time, so that every machine gives up at the same point.
BUDGET = 300_000
# Each length that is reached earns a little more, so a long and narrow pattern such as `^.{1,9000}$` can be finished.
_EARNED_BY_A_LENGTH = 60
_MOST_EARNED = 500_000

# Each pattern, with whether it has to match.
Constraints: TypeAlias = tuple[tuple[Pattern, bool], ...]
# An address, how many characters its run has consumed, and whether a match can be completed from there.
Claim: TypeAlias = tuple[int, int, bool]
# Sets of claims, any one of which is enough.
Options: TypeAlias = list[frozenset[Claim]]
# The lookaheads on a way through a pattern, and the address and count at which that way next consumes.
Way: TypeAlias = tuple[tuple[Claim, ...], int, int]
# The claims, the progress of each lookbehind, and AT_START or nothing.
State: TypeAlias = tuple[tuple[Claim, ...], tuple[Threads, ...], int]

_TRUE: Options = [frozenset()]


class GaveUp(Exception):
    """The budget is spent, or a lookbehind holds a lookahead."""


class Automaton:
    """States are numbered in the order in which they are met. The first is 0."""

    def __init__(self, constraints: Constraints) -> None:
        self._program = program = PatternProgram(reverse_lookaheads=False)
        claims = []
        for pattern, holds in constraints:
            tree = pattern.tree
            if not (isinstance(tree, Sequence) and tree.items[:1] == (Anchor.START,)):
                tree = Sequence((Repeat(Chars(ANY), 0, None), tree))
            claims.append((program.add(tree), 0, holds))
        self.alphabet = Alphabet(step.ranges for step in program.steps if isinstance(step, CharacterRun))
        self._behind = [look for look in program.lookarounds.values() if look.behind]
        self._ahead = {look.condition: look.entry for look in program.lookarounds.values() if not look.behind}
        self.lookarounds = len(program.lookarounds)
        self._states: list[State] = [(tuple(claims), ((),) * len(self._behind), AT_START)]
        self._numbers = {self._states[0]: 0}
        self._ways: dict[tuple[int, int, int], list[Way]] = {}
        self._options: dict[tuple[Claim, int, str], Options] = {}
        self._work = 0
        self._earned = 0
        self.moves: dict[int, dict[str, list[int]]] = {}
        self.successors: dict[int, frozenset[int]] = {}
        self.accepting: set[int] = set()

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > BUDGET + self._earned:
            raise GaveUp

    def earn(self) -> None:
        self._earned = min(self._earned + _EARNED_BY_A_LENGTH, _MOST_EARNED)

    def explore(self, number: int) -> None:
        """Work out a state's moves, and whether a string may end there."""
        if number == 0 and any(self._looks_ahead(look.entry) for look in self._behind):
            raise GaveUp
        state = self._states[number]
        moves = {}
        for name in self.alphabet.names:
            if following := self._after(state, name):
                moves[name] = [self._number(each) for each in following]
        if self._after(state, ""):
            self.accepting.add(number)
        self.moves[number] = moves
        self.successors[number] = frozenset(each for targets in moves.values() for each in targets)

    def _number(self, state: State) -> int:
        number = self._numbers.setdefault(state, len(self._states))
        if number == len(self._states):
            self._states.append(state)
        return number

    def _looks_ahead(self, entry: int) -> bool:
        seen, pending = {entry}, [entry]
        while pending:
            step = self._program.steps[pending.pop()]
            if isinstance(step, Assertion) and step.condition in self._ahead:
                return True
            fresh = set(step.targets if isinstance(step, Fork) else (step.next,)) - seen
            seen |= fresh
            pending += fresh
        return False

    def _after(self, state: State, character: str) -> list[State]:
        """The states that can follow a character, or the string's end if the character is empty."""
        claims, trackers, context = state
        context |= 0 if character else AT_END
        advanced = []
        for look, threads in zip(self._behind, trackers, strict=True):
            self.spend(4 + 4 * len(threads))
            holds, threads = self._program.advance(look.entry, threads, context, character)
            context |= look.condition * holds
            advanced.append(threads)
        options = self._all(self._step(claim, context, character) for claim in claims)
        return sorted((tuple(sorted(option)), tuple(advanced), 0) for option in options)

    def _all(self, factors: Iterable[Options]) -> Options:
        certain: set[Claim] = set()
        product = _TRUE
        for factor in factors:
            self.spend(2)
            if not factor:
                return []
            if len(factor) == 1:
                self.spend(len(factor[0]))
                certain |= factor[0]
            else:
                self.spend(len(factor) * sum(1 + len(left) for left in product))
                product = list(dict.fromkeys(left | right for left in product for right in factor))
        self.spend(len(product) * len(certain))
        return [option | certain for option in product]

    def _step(self, claim: Claim, context: int, character: str) -> Options:
        """What a claim leaves to the text after the character."""
        key = (claim, context, character)
        if key not in self._options:
            address, count, holds = claim
            ways = self._ways_from(address, count, context)
            self.spend(len(ways))
            parts = []
            for lookaheads, end, consumed in ways:
                rest = self._consume(end, consumed, character)
                if rest is not None:
                    # A way is closed if any of its parts is, so denying a claim denies each part.
                    needs = [self._step((at, 0, wanted == holds), context, character) for at, _, wanted in lookaheads]
                    parts.append(needs if rest[0] == MATCHED else [*needs, [frozenset({(*rest, holds)})]])
            self._options[key] = _any(map(self._all, parts)) if holds else self._all(map(_any, parts))
        return self._options[key]

    def _consume(self, address: int, count: int, character: str) -> tuple[int, int] | None:
        run = self._program.steps[address]
        if not isinstance(run, CharacterRun):
            return MATCHED, 0
        if not character or not contains(run.ranges, ord(character)):
            return None
        if count + 1 == run.max:
            return run.next, 0
        return address, min(count + 1, run.min) if run.max is None else count + 1

    def _ways_from(self, start: int, consumed: int, context: int) -> list[Way]:
        key = (start, consumed, context)
        if key in self._ways:
            return self._ways[key]
        ways: list[Way] = []
        pending: list[Way] = [((), start, consumed)]
        seen = set()
        while pending:
            way = pending.pop()
            lookaheads, address, count = way
            self.spend(1 + len(lookaheads))
            if way in seen:
                continue
            seen.add(way)
            step = self._program.steps[address]
            if address == MATCHED or isinstance(step, CharacterRun):
                ways.append(way)
            if isinstance(step, Fork):
                pending += [(lookaheads, target, 0) for target in step.targets]
            elif isinstance(step, CharacterRun):
                if count >= step.min:
                    pending.append((lookaheads, step.next, 0))
            elif step.condition in self._ahead:
                claims = {*lookaheads, (self._ahead[step.condition], 0, step.holds)}
                pending.append((tuple(sorted(claims)), step.next, 0))
            elif bool(context & step.condition) == step.holds:
                pending.append((lookaheads, step.next, 0))
        self._ways[key] = ways
        return ways


def _any(terms: Iterable[Options]) -> Options:
    options = dict.fromkeys(option for term in terms for option in term)
    return _TRUE if frozenset() in options else list(options)
