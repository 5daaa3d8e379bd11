"""Fuzzes each artifact that has a unit test, within one budget."""

from __future__ import annotations

import asyncio
import shlex
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from functools import partial
from hashlib import sha256
from itertools import islice
from time import monotonic
from typing import NamedTuple
from weakref import WeakKeyDictionary

import attrs
from hypothesis import strategies as st

from purecore.analysis.seeding import Key
from purecore.model.logic.artifacts import RESULT, Action, Artifact
from purecore.model.logic.flows import Flow
from purecore.model.logic.outcomes import REFUSED
from purecore.model.plan.cases import Case, CaseKind, Origin
from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.model.types import mentions_mark
from purecore.model.types.validation import validate
from purecore.model.values import Value, value_text
from purecore.model.values.paths import Inputs
from purecore.runtime.bundles import Bundle
from purecore.runtime.capabilities import runs_code
from purecore.runtime.engine.context import Attempt, TestContext, perform
from purecore.runtime.engine.executor import Executor
from purecore.runtime.engine.lifecycle import open_session
from purecore.runtime.engine.scripts import is_data_walk
from purecore.runtime.engine.session import Session
from purecore.runtime.fuzzing.fuzzer import Fuzzer, leaving_nothing_behind, was_answered
from purecore.runtime.fuzzing.secrets import own_secrets, recalling
from purecore.runtime.fuzzing.shrinking import shrink
from purecore.runtime.fuzzing.skips import Skips
from purecore.runtime.fuzzing.strategies import UNDEFINED, Cases
from purecore.runtime.kinds.flows.shortening import without
from purecore.runtime.kinds.sending import send
from purecore.runtime.listeners import Collected, Summary
from purecore.runtime.options import SEPARATOR, Options, Selection
from purecore.runtime.results import Finding, Interrupted, Result, Unrunnable, failed, unchecked
from purecore.runtime.runner import stopping_on_signals
from purecore.runtime.secrets import Secrets
from purecore.runtime.transcript import Transcript

USUAL_EXAMPLES = 200
_ENDLESS = 10**12
_EXAMPLES_TO_A_TANGLE = 4
_CLEAN_UP = Test(Kind.UNIT, "(clean-up)", {})


class Budget(NamedTuple):
    """`examples` is for each artifact, and `seconds` for all together. Shrinking is outside both."""

    examples: int | None = None
    seconds: float | None = None


class Fuzzed(NamedTuple):
    """`case` is the smallest that fails, where it is one that a suite could keep."""

    bundle: Bundle
    result: Result
    examples: int = 0
    shrinks: int = 0
    case: Case | None = None


def fuzz_bundles(
    bundles: Sequence[Bundle], options: Options, budget: Budget, tell: Callable[[Fuzzed], None]
) -> Summary:
    """`options.seed` decides the examples. Raises `Unrunnable` if there is nothing to fuzz, or no target."""
    summary, stop, began = Summary(options.seed), threading.Event(), monotonic()
    chosen = [(bundle, tests) for bundle in bundles if (tests := list(_unskipped(bundle, options, summary)))]
    if not chosen:
        raise Unrunnable("\n".join(summary.hints) or _why_nothing(options))
    for alone in options.selection.one_by_one():
        if not any(_tests_of(bundle, attrs.evolve(options, selection=alone)) for bundle in bundles):
            summary.unmatched += alone.patterns
    left = sum(len(tests) for _, tests in chosen)
    most = budget.examples or (USUAL_EXAMPLES if budget.seconds is None else _ENDLESS)
    with stopping_on_signals(stop), leaving_nothing_behind(), asyncio.Runner() as runner:
        try:
            for bundle, tests in chosen:
                closing = AsyncExitStack()
                own = attrs.evolve(options, selection=Selection(patterns=tuple(it.name + SEPARATOR for it in tests)))
                session = runner.run(closing.enter_async_context(open_session(bundle, own, stop)))
                try:
                    for test in tests:
                        now = monotonic()
                        until = None if budget.seconds is None else now + (began + budget.seconds - now) / left
                        tell(_Subject(runner, session, test, summary).fuzz(most, until))
                        session.check_stop()
                        left -= 1
                finally:
                    runner.run(closing.aclose())
                    summary.hints += [hint for hint in session.hints if hint not in summary.hints]
                    collected = Collected()
                    TestContext(session, _CLEAN_UP, Selection(), [collected], summary).report_failed_cleanup()
                    for result in collected.results:
                        tell(Fuzzed(bundle, result))
        except Interrupted:
            summary.interrupted = True
    summary.seconds = monotonic() - began
    return summary


def _tests_of(bundle: Bundle, options: Options) -> list[Test]:
    """One for each artifact, with the settings of its first unit test and the cases of them all."""
    tests: dict[str, Test] = {}
    # What a project's patterns keep from being run is not fuzzed either.
    selection = Selection(patterns=options.selection.patterns or (bundle.options or options).selection.patterns)
    for test in bundle.plan.tests:
        if test.kind is Kind.UNIT and test.cases is not None and selection.wants_whole(test):
            first = tests.get(test.name)
            tests[test.name] = (
                test
                if first is None
                else attrs.evolve(
                    first, cases=(*(first.cases or ()), *test.cases), uncovered=(*first.uncovered, *test.uncovered)
                )
            )
    artifacts = bundle.plan.program.artifacts if bundle.plan.program else {}
    return [test for test in tests.values() if runs_code(options) or not isinstance(artifacts[test.name], Action)]


def _unskipped(bundle: Bundle, options: Options, summary: Summary) -> Iterator[Test]:
    """A case may be skipped because it is harmful to send, so a part of a name is not enough to override that."""
    named = {each.removesuffix(SEPARATOR).casefold() for each in options.selection.patterns}
    artifacts = bundle.plan.program.artifacts if bundle.plan.program else {}
    for test in _tests_of(bundle, options):
        if runs_code(options) and test.name.casefold() not in named and (ids := Skips(test, artifacts).unavoidable):
            cause = f"`{test.name}` was not fuzzed, since its case `{ids[0]}` is skipped and might be repeated."
            summary.hints.append(f"{cause} To fuzz it anyway, give `-k {shlex.quote(test.name)}`.")
        else:
            yield test


def _why_nothing(options: Options) -> str:
    if not runs_code(options):
        return "No block or flow with a unit test was selected. To fuzz actions, name your code with `--target`."
    return "No declared artifact with a unit test was selected, so there is nothing to fuzz."


class _Subject:
    def __init__(self, runner: asyncio.Runner, session: Session, test: Test, summary: Summary) -> None:
        self._runner, self._session, self._collected = runner, session, Collected()
        self._context = TestContext(session, test, Selection(), [self._collected], summary)
        self._artifact, self._known = session.artifacts[test.name], test.cases or ()
        self._cases = Cases(self._artifact, session.artifacts, self._known)
        self._skips = Skips(test, session.artifacts)
        self._secrets: WeakKeyDictionary[Transcript, Secrets] = WeakKeyDictionary()
        # A block or a flow need only reject what its unit test asks it to.
        codes = {it.code for case in self._known if case.origin is Origin.GENERATED and (it := case.expect.rejected)}
        is_code = self._session.runs_code
        self._must_refuse = is_code and REFUSED in codes
        self._must_reject = is_code and (isinstance(self._artifact, Action) or bool(codes - {REFUSED}))

    def fuzz(self, most: int, until: float | None) -> Fuzzed:
        fuzzer, context = Fuzzer(self._attempt), self._context
        self._runner.run(self._session.until_stopped(context.make_lasting_fixtures()))
        if self._must_reject:
            fuzzer.try_each(islice(self._cases.tangled(), most // _EXAMPLES_TO_A_TANGLE), until)
        if fuzzer.failure is None and not (strategy := self._strategy()).is_empty:
            seed = Key(context.options.seed, self._artifact.name).below(2**64)
            fuzzer.run(strategy, seed, most - fuzzer.examples, until)
        if not fuzzer.examples:
            self._session.check_stop()
        if fuzzer.failure is not None and was_answered(fuzzer.failure[1]) and not fuzzer.is_flaky:
            fuzzer.go_on(partial(self._shrink, fuzzer.failure[0]))
        kept = None
        if fuzzer.failure is not None:
            case, attempt = fuzzer.failure
            if fuzzer.is_flaky and attempt.finding is not None:
                attempt = attempt._replace(finding=attempt.finding.saying("This did not happen again when resent."))
            elif was_answered(attempt):
                case, attempt = self._leaving_to_the_runtime(case, attempt)
                kept = case = _named(case, self._artifact)
            self._report(case.id, attempt)
        elif fuzzer.unchecked is not None:
            self._report("fuzz", fuzzer.unchecked[1])
        else:
            context.report("fuzz", None if fuzzer.examples else unchecked("No input was found that has a result."))
        kept = kept if self._session.runs_code else None
        return Fuzzed(context.bundle, self._collected.results[0], fuzzer.examples, fuzzer.shrinks, kept)

    def _strategy(self) -> st.SearchStrategy[Case]:
        valid = self._cases.valid(refusals=self._must_refuse)
        return valid | self._cases.invalid if self._must_reject else valid

    def _attempt(self, case: Case) -> Attempt | None:
        self._session.check_stop()
        if self._session.runs_code and (case.id == UNDEFINED or self._skips.rule_out(case)):
            return None
        attempts = []

        async def attempt() -> None:
            attempts.append(await self._context.attempt("fuzz", partial(self._perform, case)))

        with own_secrets(self._session) as secrets:
            self._runner.run(self._session.until_stopped(attempt()))
        self._secrets[attempts[0].transcript] = secrets
        return attempts[0]

    def _report(self, id: str, attempt: Attempt) -> None:
        with recalling(self._session, self._secrets[attempt.transcript]):
            self._context.report_attempt(id, attempt)

    def _shrink(self, case: Case, fails: Callable[[Case], bool]) -> None:
        def still_fails(inputs: Inputs) -> bool:
            if not self._cases.inputs.are_alike(dict(case.inputs), inputs):
                return False
            return fails(attrs.evolve(case, inputs=inputs) if case.expect.rejected else self._cases.expecting(inputs))

        if isinstance(self._artifact, Flow) and self._artifact.holds_data:
            while shorter := next(filter(fails, map(self._cases.replayed, _without_a_step(case))), None):
                case = shorter
        # With other inputs, the same events may not be a walk at all.
        elif not any(step.event for step in case.steps or ()):
            supplied = [each.name for each in self._artifact.parameters if each.source]
            shrink(self._artifact.input_type, dict(case.inputs), still_fails, supplied)

    async def _perform(self, case: Case, executor: Executor) -> Finding | None:
        context, artifact = self._context, self._artifact
        script = context.script_for(case)
        if self._session.runs_code or is_data_walk(script.steps[0]):
            return await perform(executor, script, partial(send, context))
        # The model agrees with itself, so what is left to find is a result that is missing or does not fit.
        reply = await send(context, executor, await executor.prepare(script.steps[0]))
        if not reply.accepted:
            return failed("no_result", f"{reply.message}.")
        for output in artifact.outputs if case.expect.outputs is not None else ():
            path = (RESULT, output.name) if artifact.named_outputs else (RESULT,)
            for found in validate(output.type, (reply.outputs or {}).get(output.name), path):
                shown = {"expected": found.expected, "actual": value_text(found.actual)}
                return failed("result_type", f"`{found.parameter}` does not fit its type.", **shown)
        return None

    def _leaving_to_the_runtime(self, case: Case, attempt: Attempt) -> tuple[Case, Attempt]:
        """A fresh value goes back to its default where that fails too, so that a pinned case still renews it."""
        usual = self._cases.inputs.starts[0]
        for each in self._artifact.parameters if isinstance(self._artifact, Action) else ():
            blamed = (it := case.expect.rejected) and f"{it.parameter}.".startswith((f"{each.name}.", f"{each.name}["))
            if mentions_mark(each.type, "fresh") and not blamed and each.name in case.inputs and each.name in usual:
                plain = {**case.inputs, each.name: usual[each.name]}
                plainer = attrs.evolve(case, inputs=plain)
                try:
                    again = self._attempt(plainer) if self._cases.inputs.are_alike(dict(case.inputs), plain) else None
                except Interrupted:
                    break
                if again and again.finding and attempt.finding and again.finding.code == attempt.finding.code:
                    case, attempt = plainer, again
        return case, attempt


def _without_a_step(case: Case) -> Iterator[Case]:
    events = [step for step in case.steps or () if step.event is not None]
    return (attrs.evolve(case, steps=tuple(without(events, range(at, at + 1)))) for at in range(len(events)))


def _named(case: Case, artifact: Artifact) -> Case:
    """The id comes from what is sent, so the same failure is pinned once."""
    events: list[Value] = [[step.event, dict(step.arguments)] for step in case.steps or () if step.event is not None]
    digest = sha256(value_text([dict(case.inputs), *events]).encode()).hexdigest()[:8]
    what = "Invalid" if case.kind is CaseKind.INVALID else "Valid"
    return attrs.evolve(case, id=f"fuzz.{digest}", name=f"{what} inputs on which fuzzing saw {artifact.name} fail")
