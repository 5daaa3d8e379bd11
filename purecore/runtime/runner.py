"""Runs bundles: each test in the order written, on one instance of the target for each bundle."""

from __future__ import annotations

import asyncio
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from time import perf_counter

from purecore.model.plan.cases import Origin
from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.model.source.suggestions import nearest_word
from purecore.runtime.bundles import Bundle
from purecore.runtime.capabilities import runs_code
from purecore.runtime.checks.evidence import EPHEMERAL
from purecore.runtime.checks.security import SECRETS_LOG
from purecore.runtime.engine.context import TestContext
from purecore.runtime.engine.lifecycle import open_session
from purecore.runtime.engine.session import Session
from purecore.runtime.kinds import runner_for
from purecore.runtime.kinds.invariants import report_invariants
from purecore.runtime.kinds.unit import runnable_cases
from purecore.runtime.listeners import LeftOut, Listener, Summary
from purecore.runtime.options import Options, Selection
from purecore.runtime.results import Interrupted, Stopped, Unrunnable
from purecore.runtime.unmatched import Unmatched

# The run's own fixtures and the target's `teardown` belong to no test, so their failures go under this name.
TEARDOWN = Test(Kind.UNIT, "(teardown)", {})


def run_bundles(
    bundles: Sequence[Bundle], options: Options, listeners: Sequence[Listener], stop: threading.Event | None = None
) -> Summary:
    """Setting `stop` ends the run as Ctrl-C does. Raises `Unrunnable` only if there is nothing to run."""
    summary, stop = Summary(options.seed), stop or threading.Event()
    _check_tags(options.selection, bundles)
    tests_of = ((bundle, list(_chosen(bundle, bundle.options or options, summary))) for bundle in bundles)
    chosen = [(bundle, tests) for bundle, tests in tests_of if tests]
    if not chosen:
        raise Unrunnable(_why_nothing(options, summary))
    sent = {test.kind for bundle, tests in chosen if runs_code(bundle.options or options) for test in tests}
    summary.kinds = [kind for kind in Kind if kind in sent]
    summary.lacks_target = not all((each.bundle.options or options).is_target_named for each in summary.left_out)
    began, unmatched = perf_counter(), Unmatched(options.selection, bundles)
    listeners = [*listeners, unmatched]
    for listener in listeners:
        listener.run_began(summary)
    try:
        with stopping_on_signals(stop):
            asyncio.run(_run_all(chosen, options, listeners, summary, stop))
    except Unrunnable as reason:
        summary.obstacle = str(reason)
    except BaseException:
        stop.set()
        raise
    finally:
        summary.interrupted, summary.seconds = stop.is_set(), perf_counter() - began
        if not (summary.counts.total() or summary.interrupted or summary.obstacle):
            summary.obstacle = _why_nothing(options, summary)
        if not (summary.interrupted or summary.obstacle):
            summary.unmatched = unmatched.patterns
        # A report that cannot be written, as to a closed pipe, must not cost the others theirs.
        with ExitStack() as endings:
            for listener in reversed(listeners):
                endings.callback(listener.run_ended, summary)
    return summary


async def run_test(
    session: Session, test: Test, selection: Selection, listeners: Sequence[Listener], summary: Summary
) -> None:
    context = TestContext(session, test, selection, listeners, summary)
    # These kinds have no parts to pick from.
    context.is_whole |= test.kind in (Kind.LOAD, Kind.STRESS, Kind.CHAOS)
    for listener in listeners:
        listener.test_began(session.bundle, test)
    try:
        first_probe = None
        if context.is_whole and EPHEMERAL in context.evidence.invariants:
            await context.make_lasting_fixtures()
            first_probe = await session.probe()
        await runner_for(test)(context)
        if context.is_whole and session.runs_code:
            await report_invariants(context, first_probe)
    except Stopped as stopped:
        context.report("test", stopped.finding)
    finally:
        context.report_failed_cleanup()
        for listener in listeners:
            listener.test_ended(context.transitions)


def is_runnable(test: Test, options: Options) -> bool:
    return runs_code(options) or (
        test.kind is Kind.UNIT and (test.cases is None or bool(runnable_cases(test, options)))
    )


def _check_tags(selection: Selection, bundles: Sequence[Bundle]) -> None:
    """A misspelt tag would leave tests out, or let in those that were not meant."""
    known = {tag for bundle in bundles for test in bundle.plan.tests for tag in test.tags}
    for tag in sorted(selection.tags | selection.without_tags):
        nearest = tag not in known and nearest_word(tag, known)
        if nearest or (tag not in known and tag in selection.tags):
            raise Unrunnable(f"No scenario has the tag `{tag}`." + (f" Did you mean `{nearest}`?" if nearest else ""))


def _chosen(bundle: Bundle, options: Options, summary: Summary) -> Iterator[Test]:
    selection = options.selection
    for test in filter(selection.wants_part_of, bundle.plan.tests):
        if not runs_code(options) and test.kind is not Kind.UNIT:
            summary.left_out.append(LeftOut(bundle, test))
            continue
        if not runs_code(options) and test.cases is not None:
            wanted = [case for case in test.cases if selection.wants(test, case.id)]
            if generated := [case.id for case in wanted if case.origin is not Origin.WRITTEN]:
                summary.left_out.append(LeftOut(bundle, test, generated))
            if len(generated) == len(wanted):
                continue
        yield test


def _why_nothing(options: Options, summary: Summary) -> str:
    if summary.left_out:
        return (
            "The model runs only written cases, scenarios, datasets and templates, and there are none here. "
            "To run the rest, name your code with `--target`."
        )
    return "No test or case matches the filters." if options.selection != Selection() else "There is no test to run."


async def _run_all(
    chosen: Sequence[tuple[Bundle, Sequence[Test]]],
    options: Options,
    listeners: Sequence[Listener],
    summary: Summary,
    stop: threading.Event,
) -> None:
    for bundle, tests in chosen:
        if stop.is_set():
            return
        session = None
        try:
            async with open_session(bundle, bundle.options or options, stop) as session:
                summary.has_fresh_values |= bool(session.with_fresh) and session.runs_code
                await session.until_stopped(_run_tests(session, tests, listeners, summary))
        except Interrupted:
            return
        finally:
            if session is not None:
                summary.hints += [hint for hint in session.hints if hint not in summary.hints]
                _report_teardown(session, listeners, summary)


async def _run_tests(session: Session, tests: Sequence[Test], listeners: Sequence[Listener], summary: Summary) -> None:
    for test in tests:
        session.check_stop()
        await run_test(session, test, session.options.selection, listeners, summary)


def _report_teardown(session: Session, listeners: Sequence[Listener], summary: Summary) -> None:
    if session.failed_cleanup is not None or session.late_leak is not None:
        for listener in listeners:
            listener.test_began(session.bundle, TEARDOWN)
        context = TestContext(session, TEARDOWN, Selection(), listeners, summary)
        context.report_failed_cleanup()
        if session.late_leak is not None:
            context.report(SECRETS_LOG, session.late_leak)
        for listener in listeners:
            listener.test_ended({})


@contextmanager
def stopping_on_signals(stop: threading.Event) -> Iterator[None]:
    """The first signal lets the clean-up run. A second one ends the process at once."""

    def on_signal(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    numbers, before = [signal.SIGINT, signal.SIGTERM], {}
    # A terminal that closes sends SIGHUP, unless the run is under `nohup`.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        numbers.append(signal.SIGHUP)
    # Only the main thread hears signals.
    with suppress(ValueError):
        before = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
