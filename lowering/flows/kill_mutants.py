"""Adds a case for each likely mutation that the other cases would let pass.

Reaching a wrong guard or value is not enough: the walk must carry the difference to something that a test can see.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import islice

from purecore.analysis.flows.concrete.divergence import Divergence
from purecore.analysis.flows.contrast import Contrast
from purecore.analysis.flows.explorer import Explorer, Witness
from purecore.analysis.flows.mutants import Mutation, mutations
from purecore.analysis.flows.replay import notices, play
from purecore.analysis.mutation.analysis import MutationAnalysis
from purecore.analysis.mutation.margins import margins
from purecore.lowering.case_set import Entry
from purecore.lowering.flows.goals import transition_word
from purecore.lowering.flows.walk_set import WalkSet
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.flows import Flow, Transition
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.plan.cases import CaseKind
from purecore.model.plan.naming import digest, word
from purecore.model.values import Number, Value

# The whole search stops after this much work, counted in transitions run.
_MOST_WORK = 250_000
# Of that, this much may go to the mutations of called blocks and to longer searches.
_MOST_FURTHER_WORK = 60_000
_WORK_OF_A_MUTANT = 20
_WORK_OF_A_PAIR = 40
_WORK_OF_A_QUESTION = 100
# Every mutant gets a short search before any gets a long one, since an equivalent mutant uses all that it is given.
# Each search is a state graph's level, and a number of pairs.
_SEARCHES = ((0, 24), (1, 100), (1, 600))
# Where mutants are run on real values: events sent in all, and for each mutant, cases, pairs of states and new walks.
_MOST_SCOUTED_WORK = 250_000
_MOST_CASES_RUN, _PAIRS, _FEWEST_PAIRS, _MOST_WALKS_TRIED = 60, 400, 6, 4
_MOST_WORK_AFTER_SCOUTING = 6000
_MOST_TRANSITIONS_SOLVED = 24


def add_revealing_cases(
    walk_set: WalkSet,
    analysis: MutationAnalysis,
    make_explorer: Callable[[], Explorer],
    tolerance: Number | None,
    *,
    refusals: bool,
) -> bool:
    """Whether every mutation in the flow's own text was tried. The explorer must keep all the stored names.

    Leftover work goes to the mutants of called blocks, which have tests of their own, and to longer searches.
    """
    explorer = cache(make_explorer)
    if walk_set.scout is not None:
        return all(
            _kill_scouted(walk_set, analysis, explorer, refusals, each) for each in margins(tolerance) or (None,)
        )
    return all(
        _kill(_MutantKiller(walk_set, explorer, refusals, margin), walk_set.flow, analysis)
        for margin in margins(tolerance) or (None,)
    )


def _kill_scouted(
    walk_set: WalkSet,
    analysis: MutationAnalysis,
    explorer: Callable[[], Explorer],
    refusals: bool,
    margin: Number | None,
) -> bool:
    """Each mutant is run on real values first. The solver gets a little work for those that are left."""
    scout = walk_set.scout
    assert scout is not None
    work_left, doubtful, is_whole = _MOST_SCOUTED_WORK, [], True
    for in_callees in (False, True):
        for mutation in mutations(walk_set.flow, analysis, in_callees=in_callees):
            if work_left < 0 or walk_set.is_full:
                is_whole &= in_callees
                break
            divergence, before = Divergence(scout, mutation, margin), scout.stepper.steps
            if not _shows_scouted(walk_set, mutation, divergence, refusals):
                doubtful.append(mutation)
            work_left -= _WORK_OF_A_MUTANT + divergence.mutant.steps + scout.stepper.steps - before
    if not walk_set.flow.holds_data and len(walk_set.flow.transitions) <= _MOST_TRANSITIONS_SOLVED:
        killer = _MutantKiller(walk_set, explorer, refusals, margin)
        killer.work_left = _MOST_WORK_AFTER_SCOUTING
        for search in _SEARCHES:
            doubtful = killer.pursue(doubtful, *search)
    return is_whole


def _shows_scouted(walk_set: WalkSet, mutation: Mutation, divergence: Divergence, refusals: bool) -> bool:
    scout = walk_set.scout
    assert scout is not None
    original = mutation.original
    visits = walk_set.visits[original.source if isinstance(original, Transition) else walk_set.flow.start]
    if not visits or divergence.shows_on_any(visits[: -_MOST_CASES_RUN - 1 : -1]):
        return True
    for node in islice(
        divergence.walks(max(_FEWEST_PAIRS, _PAIRS // len(walk_set.flow.transitions))), _MOST_WALKS_TRIED
    ):
        is_allowed = refusals or not any(step.refused and step.label == step.event for step in node.sends())
        if is_allowed and (end := scout.ending(node)) is not None and divergence.shows_on(end.chain()):
            return walk_set.add(*_named(mutation), CaseKind.BOUNDARY, end.inputs, end.sends()) is not None
    return False


def _named(mutation: Mutation) -> tuple[str, str]:
    original = mutation.original
    place = transition_word(original) if isinstance(original, Transition) else word(original.name)
    return f"reveal.{place}.{digest(mutation.wording)}", f"{mutation.wording}, in a way that shows"


def _kill(killer: _MutantKiller, flow: Flow, analysis: MutationAnalysis) -> bool:
    doubtful = killer.pursue(mutations(flow, analysis, in_callees=False), *_SEARCHES[0])
    if killer.was_cut_short:
        return False
    killer.work_left = min(killer.work_left, _MOST_FURTHER_WORK)
    doubtful += killer.pursue(mutations(flow, analysis, in_callees=True), *_SEARCHES[0])
    for search in _SEARCHES[1:]:
        doubtful = killer.pursue(doubtful, *search)
    return True


class _MutantKiller:
    def __init__(
        self, walk_set: WalkSet, explorer: Callable[[], Explorer], refusals: bool, margin: Number | None
    ) -> None:
        self._walk_set, self._margin = walk_set, margin
        self._explorer = explorer
        self._refusals = refusals
        self._inputs = {parameter.name for parameter in walk_set.flow.parameters}
        self.work_left = _MOST_WORK
        # For each mutation, how many of the cases that come to its state are known to pass on it.
        self._passed: dict[Mutation, int] = {}
        self.was_cut_short = False

    def pursue(self, mutations: Iterable[Mutation], level: int, most_pairs: int) -> list[Mutation]:
        """Those that no case notices, and that a longer search might yet reveal."""
        walk_set, flow = self._walk_set, self._walk_set.flow
        contrast = cache(lambda: Contrast(self._explorer(), level, most_pairs, self._margin, refusals=self._refusals))
        doubtful = []
        for mutation in mutations:
            state = mutation.original.source if isinstance(mutation.original, Transition) else None
            if not (cases := walk_set.by_state[flow.start if state is None else state]):
                continue
            if self.work_left < 0 or walk_set.is_full:
                self.was_cut_short = True
                break
            mutant = mutation.mutant(flow)
            if self._is_noticed(mutation, mutant, cases) or self._reveal(contrast(), mutation, mutant, state):
                continue
            if not contrast().was_thorough:
                doubtful.append(mutation)
        return doubtful

    def _is_noticed(self, mutation: Mutation, mutant: Flow, cases: Sequence[Entry]) -> bool:
        self.work_left -= _WORK_OF_A_MUTANT
        doubt = self._doubt(mutation)
        for case in reversed(cases[self._passed.get(mutation, 0) :]):
            if doubt is not None:
                self.work_left -= 1
                if _is_false(doubt, self._walk_set.artifacts, case.draft.inputs):
                    continue
            self.work_left -= len(case.steps or ())
            if notices(
                mutant, self._walk_set.artifacts, case.draft.inputs, case.steps or (), case.expect, self._margin
            ):
                return True
        self._passed[mutation] = len(cases)
        return False

    def _doubt(self, mutation: Mutation) -> e.Expression | None:
        """For a mutated guard that reads only inputs, a test of them that is false where nothing changes."""
        original, changed = mutation.original, mutation.changed
        if not (isinstance(original, Transition) and isinstance(changed, Transition)):
            return None
        if original.guard is None or changed.guard is None or original.guard is changed.guard:
            return None
        # A guard that calls a block may leave out a call, and that shows whatever its value.
        if any(isinstance(node, e.ArtifactCall) for node in e.walk(original.guard)):
            return None
        doubt = e.Binary("!=", original.guard, changed.guard)
        return doubt if self._inputs.issuperset(e.free_names(doubt)) else None

    def _reveal(self, contrast: Contrast, mutation: Mutation, mutant: Flow, state: str | None) -> bool:
        explorer = contrast.explorer
        unknowns = explorer.machine.unknowns
        pairs, questions = contrast.pairs_seen, unknowns.questions
        id, name = _named(mutation)
        found = any(self._add(id, name, mutant, explorer, witness) for witness in contrast.walks(mutant, state))
        self.work_left -= _WORK_OF_A_PAIR * (contrast.pairs_seen - pairs)
        self.work_left -= _WORK_OF_A_QUESTION * (unknowns.questions - questions)
        return found

    def _add(self, id: str, name: str, mutant: Flow, explorer: Explorer, witness: Witness) -> bool:
        walk_set = self._walk_set
        inputs, sends = explorer.inputs(witness), explorer.sends(witness)
        self.work_left -= 2 * len(witness.moves)
        if (outcome := play(walk_set.flow, walk_set.artifacts, inputs, sends)) is None:
            return False
        steps = sends if any(step.refused for step in sends) else outcome.steps
        shows = notices(mutant, walk_set.artifacts, inputs, steps, outcome.expectation(), self._margin)
        return shows and walk_set.add(id, name, CaseKind.BOUNDARY, inputs, sends) is not None


def _is_false(condition: e.Expression, artifacts: Mapping[str, Artifact], inputs: Mapping[str, Value]) -> bool:
    try:
        return not Interpreter(artifacts).holds(condition, inputs)
    except EvaluationError:
        return False
