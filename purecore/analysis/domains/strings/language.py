"""Which lengths an automaton's strings have, and a string of any of them that stays close to a draft."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from threading import Lock
from typing import NamedTuple, TypeAlias

from purecore.analysis.domains.strings.automaton import Automaton, Constraints, GaveUp
from purecore.analysis.domains.strings.wanted import MAX_BYTES
from purecore.analysis.domains.strings.words import Draws
from purecore.model.plan.coverage import Reason

States: TypeAlias = frozenset[int]

# Following more states at once would keep closer to a draft, at a cost for every character.
_MOST_FOLLOWED = 16
# Beyond this length only one is followed, so that the same choices come up again and are not worked out anew.
_LONG = 2000


class _Choices(NamedTuple):
    # The states that each usable class of characters leads to.
    moves: dict[str, States]
    pool: str


class Language:
    def __init__(self, constraints: Constraints) -> None:
        self._automaton = Automaton(constraints)
        # The states that strings of each length reach. Once a layer comes up again, the rest repeat.
        self._layers: list[States] = []
        self._depths: dict[States, int] = {}
        self._next: States | None = frozenset({0})
        self._loop: int | None = None
        # Languages are shared through a cache, and growing is the one thing that two threads cannot do at once.
        self._growing = Lock()
        self._routes: dict[int, list[States]] = {}
        self._choices: dict[tuple[States, States, bool], _Choices] = {}

    def lengths(self, least: int, most: int | None) -> Iterator[int | Reason]:
        """The lengths of its strings in rising order, and then the reason why no more are given."""
        length, barren = least, 0
        while most is None or length <= most:
            layer = self._layer(length)
            if layer is None:
                yield Reason.BOUND if length > MAX_BYTES else Reason.UNDECIDED
                return
            if not layer.isdisjoint(self._automaton.accepting):
                if length > MAX_BYTES:
                    yield Reason.BOUND
                    return
                yield length
                barren = 0
            elif self._loop is not None and length >= self._loop:
                barren += 1
                if barren >= len(self._layers) - self._loop:
                    break
            length += 1
        yield Reason.INFEASIBLE

    def width(self, length: int) -> int | None:
        """About how many places in the patterns a string of this length is at, at most. None if that is unknown."""
        if self._layer(length) is None:
            return None
        return max(map(len, self._layers[: length + 1])) + self._automaton.lookarounds

    def spell(self, length: int, draws: Draws, draft: str = "", *, wide: bool = False) -> str:
        """A string of one of the `lengths`. It copies the draft for as long as the patterns allow."""
        alphabet = self._automaton.alphabet
        name_of = alphabet.name_of
        wishes = iter(draft)
        states = self._layers[0]
        text = []
        is_long = length > _LONG
        for index, goal in enumerate(self._route(length)):
            moves, pool = self._choices.get((states, goal, wide)) or self._choose(states, goal, wide)
            character = ""
            for wish in wishes:
                spellings = (wish, "_", "-") if wish in " -" else (wish, wish.swapcase())
                for spelling in spellings if 0 < index < length - 1 or wish.isalnum() else ():
                    if name_of.get(spelling) in moves:
                        character = spelling
                        break
                if character:
                    break
                if wish.isalpha():
                    # No letter fits here, so the rest of the draft would only be noise.
                    wishes = iter("")
                    break
            if not character:
                if index == 0 and length > 3:
                    # A target that reads the string as a number would drop a leading zero.
                    pool = pool.replace("0", "") or pool
                character = pool[next(draws) % len(pool)]
            states = moves[name_of.get(character) or alphabet.class_of(character)]
            if is_long and len(states) > 1:
                states = frozenset((min(states),))
            text.append(character)
        return "".join(text)

    def _layer(self, length: int) -> States | None:
        if length >= len(self._layers) and self._next is not None:
            with self._growing:
                while self._next is not None and len(self._layers) <= min(length, MAX_BYTES + 1):
                    self._next = self._grow(self._next)
        if length < len(self._layers):
            return self._layers[length]
        if self._loop is None:
            return None
        return self._layers[self._loop + (length - self._loop) % (len(self._layers) - self._loop)]

    def _grow(self, layer: States) -> States | None:
        if layer in self._depths:
            self._loop = self._depths[layer]
            return None
        automaton = self._automaton
        try:
            for state in sorted(layer):
                if state not in automaton.moves:
                    automaton.explore(state)
            automaton.spend(sum(len(automaton.successors[state]) for state in layer))
        except GaveUp:
            return None
        automaton.earn()
        self._depths[layer] = len(self._layers)
        self._layers.append(layer)
        return frozenset().union(*(automaton.successors[state] for state in layer))

    def _route(self, length: int) -> list[States]:
        """After each character, the states from which a string can still end at exactly this length."""
        if length not in self._routes:
            successors = self._automaton.successors
            earlier: dict[tuple[States, States], States] = {}
            route: list[States] = []
            for depth in range(length, 0, -1):
                layer = self._layer(depth) or frozenset()
                if not route:
                    route.append(layer & self._automaton.accepting)
                    continue
                goal = route[-1]
                if (layer, goal) not in earlier:
                    earlier[layer, goal] = frozenset(each for each in layer if not goal.isdisjoint(successors[each]))
                route.append(earlier[layer, goal])
            self._routes[length] = route[::-1]
        return self._routes[length]

    def _choose(self, states: States, goal: States, wide: bool) -> _Choices:
        automaton = self._automaton
        moves = {}
        for name in automaton.alphabet.names:
            targets = {target for state in states for target in automaton.moves[state].get(name, ())} & goal
            if targets:
                moves[name] = frozenset(sorted(targets)[:_MOST_FOLLOWED])
        choices = self._choices[states, goal, wide] = _Choices(moves, automaton.alphabet.pool(tuple(moves), wide))
        return choices


@lru_cache(maxsize=256)
def language_of(constraints: Constraints) -> Language:
    return Language(constraints)
