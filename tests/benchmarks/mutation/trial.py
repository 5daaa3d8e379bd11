"""One published library: which of its mutants each tool's examples kill."""

import gc
import pickle
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from purecore.model.logic.flows import Flow
from purecore.model.source.casing import snake_case
from purecore.runtime.observing import OBSERVATION, CurrentCall, Observation
from tests.benchmarks.mutation import exhaustive, peers
from tests.benchmarks.mutation.installed import functions_run, mutants_in
from tests.benchmarks.mutation.oracle import Tried, described, labelled, plan_of

FOLDER = Path(__file__).parent / "libraries"
SEEDS = range(3)
OURS, HYPOTHESIS = "PureCore", "Hypothesis"
# An example takes well under a millisecond. A mutant that outlasts these ticks of processor time on one has hung.
TICK_SECONDS, HUNG_TICKS = 0.01, 3
# So many of the oracle's examples of each artifact show that the specification and the library agree.
CONFIRMED = 100


class Library(NamedTuple):
    """`name` is that of its files. Each function of `package` that the adapter runs is mutated, or `only` these."""

    name: str
    package: str
    only: tuple[str, ...] = ()


class Example(NamedTuple):
    """`case` is set if it is one of ours. `sound` is what the library does with it."""

    artifact: object
    inputs: dict
    events: list
    case: object = None
    sound: object = None


class Score(NamedTuple):
    """`killed`, `examples` and `calls` are by tool, and are summed over the seeds."""

    mutants: int
    killable: int
    killed: Counter
    examples: Counter
    calls: Counter
    survivors: list

    def share(self, tool):
        return 100 * self.killed[tool] / len(SEEDS) / self.killable


def measure(library):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        return _Trial(library, folder).score()


class _Trial:
    """Calling the adapter directly is quick, and finds where a mutant differs. The runtime then judges that example."""

    def __init__(self, library, folder):
        self._library, self._folder = library, folder
        self._plans = [plan_of(FOLDER / f"{library.name}.pcore", seed) for seed in SEEDS]
        self._artifacts = [self._plans[0].program.artifacts[test.name] for test in self._plans[0].tests]
        source = (FOLDER / f"{library.name}_adapter.py").read_text()
        self._runtime = Tried(self._plans[0], source, folder)
        exec(source, adapter := {"__name__": "adapter"})
        self._called = {it: adapter.get(it.name) or adapter[snake_case(it.name)] for it in self._artifacts}
        self._seen, self._ticks = [], None
        OBSERVATION.set(Observation(CurrentCall("key", {}), lambda *save: self._seen.append(save)))

    def score(self):
        suites = {(OURS, seed): self._ours(plan) for seed, plan in zip(SEEDS, self._plans, strict=True)}
        suites |= self._by_hypothesis()
        oracle = [self._examples(each, exhaustive.examples_for(_drawable(each))) for each in self._artifacts]
        sample = [each for (tool, _), examples in suites.items() if tool == OURS for each in examples]
        sample += [each for examples in oracle for each in examples[:CONFIRMED]]
        for example in sample:
            assert not self._is_judged_wrong(example), f"The specification is wrong about {example}"
        functions = functions_run(self._library.package, lambda: [self._observed(each) for each in sample])
        only = self._library.only
        mutants = [it for each in functions if not only or each.__name__ in only for it in mutants_in(each)]

        # A mutant may ask for a number of any size, and a collection's pause must not pass for a hang.
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, resource.getrlimit(resource.RLIMIT_AS)[1]))
        gc.freeze()
        signal.signal(signal.SIGPROF, self._tick)
        signal.setitimer(signal.ITIMER_PROF, TICK_SECONDS, TICK_SECONDS)
        killable, killed, survivors = 0, Counter(), []
        for mutant in mutants:
            with mutant.applied():
                killers = {key: found for key, examples in suites.items() if (found := self._killer(examples))}
                witness = next(iter(killers.values()), None) or next(filter(None, map(self._killer, oracle)), None)
            kills = Counter(tool for tool, _ in killers)
            killable, killed = killable + bool(witness), killed + kills
            if witness and kills[OURS] < len(SEEDS):
                shown = f"{witness.artifact.name} {witness.inputs} {witness.events or ''}"
                survivors.append(f"{mutant.line}    {dict(kills)} {shown:.200}")
        signal.setitimer(signal.ITIMER_PROF, 0)
        counts, calls = Counter(), Counter()
        for (tool, _), examples in suites.items():
            counts[tool] += len(examples)
            calls[tool] += sum(len(each.events) or 1 for each in examples)
        return Score(len(mutants), killable, killed, counts, calls, survivors)

    def _ours(self, plan):
        found = []
        for artifact, test in zip(self._artifacts, plan.tests, strict=True):
            for case in test.cases:
                inputs = self._runtime.inputs_of(test.name, case)
                events = [(step.event, step.arguments) for step in case.steps or () if step.event]
                found.append(self._with_result(Example(artifact, inputs, events, case)))
        return found

    def _by_hypothesis(self):
        """A hundred examples of each artifact. Those of a flow come from a state machine."""
        wanted = [(seed, each) for seed in SEEDS for each in self._artifacts]
        requests = [("machine" if isinstance(it, Flow) else "hypothesis", _drawable(it), 100, n) for n, it in wanted]
        shutil.copy(peers.__file__, self._folder)
        request = pickle.dumps(("mutant", requests))
        drawn = pickle.loads(subprocess.check_output([sys.executable, "peers.py"], input=request, cwd=self._folder))
        suites = {(HYPOTHESIS, seed): [] for seed in SEEDS}
        for (seed, artifact), examples in zip(wanted, drawn, strict=True):
            suites[HYPOTHESIS, seed] += self._examples(artifact, examples)
        return suites

    def _examples(self, artifact, drawn):
        ending = [(name, {}) for name in _last_events(artifact)]
        return [self._with_result(Example(artifact, inputs, [*events, *ending])) for inputs, events in drawn]

    def _with_result(self, example):
        return example._replace(sound=self._observed(example))

    def _killer(self, examples):
        for example in examples:
            observed = self._observed(example)
            # No specification here allows a crash or a hang, so those need no judging.
            if observed != example.sound and (isinstance(observed, type) or self._is_judged_wrong(example)):
                return example
        return None

    def _is_judged_wrong(self, example):
        name = example.artifact.name
        if isinstance(example.artifact, Flow) and example.artifact.holds_data:
            return self._runtime.misleads(name, example.inputs, example.events, self._called[example.artifact])
        cases = [(name, example.case)] if example.case else labelled(self._plans[0], name, *example[1:3])
        return self._runtime.first_failure(cases) is not None

    def _observed(self, example):
        artifact, called = example.artifact, self._called[example.artifact]
        self._ticks = 0
        try:
            if not isinstance(artifact, Flow):
                return called(**example.inputs)
            seen = self._seen = []
            made = called(**example.inputs)
            for event, arguments in example.events:
                try:
                    seen.append(getattr(made, event)(**arguments))
                except ValueError:
                    seen.append(ValueError)
                seen.append(getattr(made, "state", None))
            return seen, [getattr(made, each.name, None) for each in artifact.outputs]
        except (Exception, _Hung) as error:
            return type(error)
        finally:
            self._ticks = None

    def _tick(self, number, frame):
        """One timer runs throughout, since setting one would cost more than most examples do."""
        if self._ticks is not None:
            self._ticks += 1
            if self._ticks > HUNG_TICKS:
                self._ticks = None
                raise _Hung


class _Hung(BaseException):
    pass


def _last_events(artifact):
    transitions = artifact.transitions if isinstance(artifact, Flow) else ()
    return {each.event for each in transitions if each.target in artifact.terminals}


def _drawable(artifact):
    """The event that ends a flow is kept for the end of each walk, so that it cuts none short."""
    found = described(artifact)
    return found | {"events": {name: it for name, it in found["events"].items() if name not in _last_events(artifact)}}
