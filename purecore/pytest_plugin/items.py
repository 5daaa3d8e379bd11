"""A suite as a pytest file, each case as an item, and one running target for all of a file's items."""

from __future__ import annotations

import asyncio
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

import attrs
import pytest

from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.pytest_plugin import setting
from purecore.reporting.runs.printing import explanation, remarks
from purecore.reporting.text import render_text
from purecore.runtime.bundles import read_bundle
from purecore.runtime.capabilities import runs_code
from purecore.runtime.checks.evidence import words
from purecore.runtime.checks.security import SECRETS_LOG
from purecore.runtime.engine.lifecycle import open_session
from purecore.runtime.kinds.examples import example_ids
from purecore.runtime.kinds.unit import runnable_cases
from purecore.runtime.listeners import Listener, Summary
from purecore.runtime.options import SEPARATOR, Options, Selection
from purecore.runtime.results import Interrupted, Result, Unrunnable, Verdict
from purecore.runtime.runner import is_runnable, run_test, stopping_on_signals
from purecore.runtime.targets import check_target
from purecore.workspace import Workspace

# The item for what a test checks beyond its cases, such as its invariants.
_CHECKS = "checks"
_MOST_SHOWN = 20
_ACTIVE_MARKERS = ("skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings", "timeout", "asyncio")


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        self.options = _options(self.config)
        compiled = Workspace(cached=True).compile(self.path)
        if compiled.has_errors:
            raise self.CollectError(render_text(compiled.diagnostics))
        if (content := compiled.bundle()) is None:
            return
        self.bundle = read_bundle(content, self.path, None, compiled.plan)
        seen: Counter[str] = Counter()
        for test in self.bundle.plan.tests:
            if not is_runnable(test, self.options):
                continue
            seen[name := f"{test.kind}-{test.name}"] += 1
            name += f"-{seen[name]}" if seen[name] > 1 else ""
            cases = [case.id for case in runnable_cases(test, self.options)]
            if test.kind is Kind.UNIT and test.scenario and test.scenario.examples:
                cases = example_ids(test.scenario)
            if not cases or test.kind not in (Kind.UNIT, Kind.SECURITY):
                yield CaseItem.from_parent(self, name=name, test=test)
                continue
            for case in cases:
                yield CaseItem.from_parent(self, name=f"{name}[{case}]", test=test, case=case)
            if runs_code(self.options) and (test.kind is Kind.SECURITY or words(test, "invariants")):
                yield CaseItem.from_parent(self, name=f"{name}-{_CHECKS}", test=test, others=frozenset(cases))

    def setup(self) -> None:
        self._stack, self._obstacle = AsyncExitStack(), ""
        # A loop of its own, which is never made the current one, so other plugins' loops are left alone.
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        try:
            self._session = self._runner.run(self._stack.enter_async_context(open_session(self.bundle, self.options)))
        except Unrunnable as reason:
            self._obstacle = str(reason)
        if self._obstacle:
            self._runner.close()
            pytest.fail(self._obstacle, pytrace=False)

    def teardown(self) -> None:
        if self._obstacle:
            return
        with self._runner:
            self._runner.run(self._stack.aclose())
        if self._session.late_leak is not None:
            pytest.fail(f"{SECRETS_LOG}: {self._session.late_leak.message}", pytrace=False)
        if self._session.failed_cleanup is not None:
            pytest.fail(self._session.secrets.mask(self._session.failed_cleanup[0].message), pytrace=False)

    def results(self, test: Test, selection: Selection) -> tuple[list[Result], Summary]:
        collected, summary = _Collected(), Summary(self.options.seed, has_fresh_values=bool(self._session.with_fresh))
        session = self._session
        # Ctrl-C lets the calls in flight finish, so that what they make is cleaned up.
        with stopping_on_signals(session.stop), suppress(Interrupted):
            self._runner.run(session.until_stopped(run_test(session, test, selection, [collected], summary)))
        if session.stop.is_set():
            raise KeyboardInterrupt
        summary.hints += session.hints
        return collected.unpassed, summary


class CaseItem(pytest.Item):
    """With no `case` it runs the whole test, and leaves the verdicts on `others` to their own items."""

    def __init__(self, *, test: Test, case: str = "", others: frozenset[str] = frozenset(), **members: Any) -> None:
        super().__init__(**members)
        self._test, self._case, self._others = test, case, others
        # Some plugins take every item for a function's.
        self.funcargs: dict[str, object] = {}
        for word in (test.kind.value, *test.tags):
            self.add_marker(_marker(self.config, word))

    def runtest(self) -> None:
        assert isinstance(self.parent, SuiteFile)
        selection = Selection(patterns=(self._test.name + SEPARATOR + self._case,))
        results, summary = self.parent.results(self._test, selection)
        if not (unpassed := [result for result in results if result.case not in self._others]):
            return
        if setting(self.config, "allow_unchecked") and all(each.verdict is Verdict.UNCHECKED for each in unpassed):
            pytest.skip(unpassed[0].message)
        lines = []
        for result in unpassed[:_MOST_SHOWN]:
            first, *rest = explanation(result)
            lines += [f"{result.case} {result.verdict}: {first}", *(f"    {line}" for line in rest)]
        notes = (remark.replace("--run-seed", "--purecore-run-seed") for remark in remarks(summary))
        pytest.fail("\n".join([*lines, *notes]), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        assert isinstance(self.parent, SuiteFile)
        place = self.parent.bundle.place_of(self._test, None) if self._test.scenario else None
        return self.path, place.line - 1 if place else 0, self.name


def _marker(config: pytest.Config, word: str) -> str:
    """A tag must not turn into a marker that pytest or a plugin acts on."""
    name = f"tag_{word}" if word in _ACTIVE_MARKERS else word
    if not any(re.match(rf"{re.escape(name)}\s*(?:[:(]|$)", line) for line in config.getini("markers")):
        config.addinivalue_line("markers", f"{name}: A kind or a tag of PureCore tests.")
    return name


class _Collected(Listener):
    def __init__(self) -> None:
        self.unpassed: list[Result] = []

    def result(self, result: Result) -> None:
        if result.verdict is not Verdict.PASSED:
            self.unpassed.append(result)


def _options(config: pytest.Config) -> Options:
    serve, hooks = setting(config, "serve") or None, setting(config, "hooks") or None
    # What an ini file names is found from that file, wherever pytest is started.
    folder = config.inipath.parent if config.inipath and not config.getoption("purecore_target") else None
    if hooks and hooks.endswith(".py") and config.getoption("purecore_hooks"):
        hooks = str(config.invocation_params.dir / hooks)
    options = Options(
        target=setting(config, "target"), serve=serve, hooks=hooks, folder=folder or config.invocation_params.dir
    )
    try:
        timeout, seed = float(setting(config, "timeout") or options.timeout), setting(config, "run_seed")
        if not 0 < timeout < math.inf:
            raise ValueError("a timeout is a number of seconds above 0.")
        options = attrs.evolve(options, timeout=timeout, seed=int(seed or options.seed))
        check_target(options)
    except (Unrunnable, ValueError) as reason:
        raise pytest.Collector.CollectError(f"The PureCore options are wrong: {reason}") from None
    return options
