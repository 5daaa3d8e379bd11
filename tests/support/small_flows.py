"""Random small flows as source text, and a brute-force reading of them that shares no code with the compiler.

Their expressions are also Python, so the oracle evaluates them with `eval`.
"""

import itertools
import random
import re
from functools import cache
from typing import NamedTuple

from purecore.grammar.parsing.parser import parse
from purecore.model.source.spans import Source
from purecore.semantics.pipeline import check_document

INPUTS = [{"a": a, "b": b, "f": f} for a in range(6) for b in range(4) for f in (False, True)]
SENDS = [("go", {}), ("stop", {}), *(("put", {"k": k}) for k in range(3))]
TERMINALS = ("Good", "Bad")
LARGEST_N = 3
PRELUDE = """
entity rec { v: Int }
formula Cap(x: Int) -> Int = if x > 3 then 3 else x
"""


def program_of(text):
    checked = check_document(parse(Source("flows.pcore", text)))
    assert not [found for found in checked.diagnostics if found.code.startswith("E")], (checked.diagnostics, text)
    return checked.declared.program


class Arrow(NamedTuple):
    source: str
    label: str
    target: str
    event: str | None
    guard: str | None
    effects: tuple[tuple[str, str], ...]

    @property
    def id(self):
        return f"{self.source}.{self.label}.{self.target}"


class Place(NamedTuple):
    state: str
    n: int
    out: int | None


class Failure(Exception):
    pass


@cache
def _compiled(text):
    return compile(text, "expression", "eval")


def value(text, names):
    return eval(_compiled(text), {"Cap": lambda x: min(x, 3), "null": None}, names)


class SmallFlow(NamedTuple):
    arrows: tuple[Arrow, ...]
    first_n: str = "0"

    @property
    def text(self):
        lines = [
            PRELUDE + "flow F(a: Int(min=0, max=5), b: Int(min=0, max=3), f: Bool) -> (out: Int | Null) {",
            "start S0",
            "terminal Good, Bad",
            f"var n: Int(min=0, max={LARGEST_N}) = {self.first_n}",
        ]
        for arrow in self.arrows:
            event = {None: "", "put": " on put(k: Int(min=0, max=2))"}.get(arrow.event, f" on {arrow.event}")
            guard = f" when {arrow.guard}" if arrow.guard else "" if arrow.event else " otherwise"
            effects = "".join(
                f"\nsave rec(v = {text})" if name == "save" else f"\nset {name} = {text}"
                for name, text in arrow.effects
            )
            lines.append(
                f"{arrow.source} -> {arrow.target}: {arrow.label}{event}{guard}" + (effects and f" {{{effects}\n}}")
            )
        return "\n".join([*lines, "}\n"])

    def waits(self, state):
        return state in TERMINALS or any(arrow.source == state and arrow.event for arrow in self.arrows)

    def chosen(self, inputs, place, event, arguments):
        names = {**inputs, **arguments, "n": place.n}
        rivals = (arrow for arrow in self.arrows if (arrow.source, arrow.event) == (place.state, event))
        return next((arrow for arrow in rivals if arrow.guard is None or value(arrow.guard, names)), None)

    def step(self, inputs, place, event=None, arguments={}):  # noqa: B006
        """The arrow taken, the place after it and what it saved. It is None if no arrow is taken."""
        if (arrow := self.chosen(inputs, place, event, arguments)) is None:
            return None
        names, saved = {**inputs, **arguments, "n": place.n, "out": place.out}, ()
        for name, text in arrow.effects:
            names[name] = value(text, names)
            saved += (names["save"],) if name == "save" else ()
            if not 0 <= names["n"] <= LARGEST_N:
                raise Failure("range")
        return arrow, Place(arrow.target, names["n"], names["out"]), saved

    def advance(self, inputs, place=None, event=None, arguments={}):  # noqa: B006
        """Starts the flow or sends it an event, and runs it until it waits. It is None if the event is refused."""
        arrows, saved, seen = (), (), set()
        place = place or self.start(inputs)
        while event or not self.waits(place.state):
            if (moved := self.step(inputs, place, event, arguments)) is None:
                if event:
                    return None
                raise Failure("stuck")
            arrow, place, more = moved
            arrows, saved, event, arguments = (*arrows, arrow), saved + more, None, {}
            if place in seen:
                raise Failure("endless")
            seen.add(place)
        return arrows, place, saved

    def start(self, inputs):
        if not 0 <= (n := value(self.first_n, inputs)) <= LARGEST_N:
            raise Failure("range")
        return Place("S0", n, None)

    def graph(self, inputs):
        """For each place that the inputs can lead to, its (arrow, next place) pairs; and whether a walk can fail."""
        found, fails = {}, False
        pending = [self.start(inputs)]
        while pending:
            if (place := pending.pop()) in found:
                continue
            found[place] = []
            for event, arguments in SENDS if self.waits(place.state) else [(None, {})]:
                try:
                    if moved := self.step(inputs, place, event, arguments):
                        found[place].append(moved[:2])
                        pending.append(moved[1])
                    self.advance(inputs, place, event, arguments)
                except Failure:
                    fails = True
        return found, fails

    def passes(self, case):
        """Whether this flow, as a target, does all that a test can see the case expect."""
        try:
            _, place, saved = self.advance(case.inputs)
            for step in (step for step in case.steps if step.event):
                if place.state != step.source:
                    return False
                moved = self.advance(case.inputs, place, step.event, step.arguments)
                if step.refused != (moved is None):
                    return False
                if moved is not None:
                    place, saved = moved[1], saved + moved[2]
        except Failure:
            return False
        expect = case.expect
        if expect.terminal is None:
            return True
        wanted = tuple(save.fields["v"] for save in expect.saves)
        return (place.state, place.out, saved) == (expect.terminal, expect.outputs["out"], wanted)


def can_end(graph):
    ending = {place for place in graph if place.state in TERMINALS}
    while more := {place for place in graph if any(after in ending for _, after in graph[place])} - ending:
        ending |= more
    return ending


def differs(flow, mutant):
    """Whether some walk of the flow to a terminal, or some refusal on one, would fail on the mutant."""
    for inputs in INPUTS:
        ending = can_end(flow.graph(inputs)[0])
        pending, seen = [(None, None, (), (), None, {})], set()
        while pending:
            ours, theirs, our_saves, their_saves, event, arguments = pending.pop()
            try:
                expected = flow.advance(inputs, ours, event, arguments)
            except Failure:
                continue
            if expected is not None and expected[1] not in ending:
                continue
            try:
                actual = mutant.advance(inputs, theirs, event, arguments)
            except Failure:
                return True
            if expected is None or actual is None:
                if expected is not actual:
                    return True
                continue
            ours, theirs = expected[1], actual[1]
            our_saves, their_saves = our_saves + expected[2], their_saves + actual[2]
            common = min(len(our_saves), len(their_saves))
            if ours.state != theirs.state or our_saves[:common] != their_saves[:common]:
                return True
            key = (ours, theirs, our_saves[common:], their_saves[common:])
            if ours.state in TERMINALS and (ours.out != theirs.out or key[2] != key[3]):
                return True
            if key not in seen and len(key[2] + key[3]) < 5:
                seen.add(key)
                pending += [(*key, event, arguments) for event, arguments in SENDS]
    return False


def _number(rng, names):
    first, second = rng.sample(names, 2)
    return rng.choice([first, first, first, f"{first} + {second}", f"{first} * 2", f"{first} - {second}"])


def random_condition(rng, names):
    def atom():
        if rng.random() < 0.15:
            return rng.choice(["f", "not f"])
        left = "Cap(a)" if rng.random() < 0.08 else _number(rng, names)
        right = rng.choice(names) if rng.random() < 0.2 else rng.randint(0, 4)
        return f"{left} {rng.choice(['<', '<=', '>', '>=', '==', '!='])} {right}"

    return atom() if rng.random() < 0.65 else f"{atom()} {rng.choice(['and', 'or'])} {atom()}"


def _effects(rng, names):
    choices = [
        ("n", rng.choice(["n + 1", "n + 1", "n - 1", "0", rng.choice(names)])),
        ("out", rng.choice([str(rng.randint(0, 3)), _number(rng, names)])),
        ("save", _number(rng, names)),
    ]
    return tuple(rng.sample(choices, rng.choice([0, 0, 1, 1, 2])))


def random_flow(seed):
    rng = random.Random(seed)
    states = [f"S{index}" for index in range(rng.randint(2, 4))]
    share_waiting = rng.choice([0, 0.5, 1])
    arrows = []
    for index, state in enumerate(states):
        count = rng.randint(2, 3)
        events = sorted(rng.choices(["go", "put", "stop"], k=count)) if rng.random() < share_waiting else [None] * count
        onward = rng.randrange(count)
        for place, event in enumerate(events):
            names = ["a", "b", "n", *(["k"] if event == "put" else [])]
            is_last = place == count - 1 or events[place + 1] != event
            guard = None if is_last and rng.random() < (0.5 if event else 0.85) else random_condition(rng, names)
            later = [*states[index + 1 :], *TERMINALS]
            target = later[0] if place == onward else rng.choice(later if rng.random() < 0.6 else states)
            arrows.append(Arrow(state, f"t{len(arrows)}", target, event, guard, _effects(rng, names)))
    return SmallFlow(tuple(arrows), rng.choice(["0", "0", "1", "b"]))


_SWAPS = {"and": ["or"], "or": ["and"], "+": ["-"], "-": ["+"], "not ": [""]}
_COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def _changed(text):
    for token in re.finditer(r"[<>=!]=|[<>+-]|\d+|\band\b|\bor\b|\bnot ", text):
        old = token[0]
        if old.isdigit():
            others = [f"({int(old) - 1})", str(int(old) + 1)]
        else:
            others = _SWAPS.get(old) or [other for other in _COMPARISONS if other != old]
        yield from (text[: token.start()] + new + text[token.end() :] for new in others)


def mutants(flow):
    """The flow with one comparison, constant, connective, `set` or `save` changed, or one effect left out."""
    yield from (flow._replace(first_n=text) for text in _changed(flow.first_n))
    for index, arrow in enumerate(flow.arrows):
        others = [arrow._replace(guard=text) for text in _changed(arrow.guard or "")]
        for place, (name, text) in enumerate(arrow.effects):
            for instead in itertools.chain([()], (((name, new),) for new in _changed(text))):
                others.append(arrow._replace(effects=(*arrow.effects[:place], *instead, *arrow.effects[place + 1 :])))
        for other in others:
            yield flow._replace(arrows=(*flow.arrows[:index], other, *flow.arrows[index + 1 :]))


def diamonds(count, *, effect="", declarations="", ending="E -> Done: finish", outputs=""):
    """A flow of so many two-way choices in a row, each on an input of its own."""
    inputs = ", ".join(f"x{index}: Bool" for index in range(count))
    lines = [f"flow F({inputs}){outputs} {{", "start D0", "terminal Done", declarations]
    for index in range(count):
        after = f"D{index + 1}" if index + 1 < count else "E"
        lines += [
            f"D{index} -> L{index}: left when x{index} {effect.replace('WEIGHT', str(2**index))}",
            f"D{index} -> R{index}: right otherwise",
            f"L{index} -> {after}: join",
            f"R{index} -> {after}: join",
        ]
    return "\n".join([*lines, ending, "}\n"])
