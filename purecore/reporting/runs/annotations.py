"""A run for GitHub Actions: each result that fails it becomes an annotation on its line."""

from __future__ import annotations

from collections.abc import Callable

import click

from purecore.model.plan.plan import Test
from purecore.reporting.github import workflow_command
from purecore.reporting.runs.baseline import Baseline
from purecore.reporting.runs.printing import counts_text, explanation
from purecore.reporting.runs.rerun import Rerun
from purecore.runtime.bundles import Bundle
from purecore.runtime.engine.supplies import HELD
from purecore.runtime.listeners import Listener, Summary
from purecore.runtime.options import SEPARATOR
from purecore.runtime.results import Result, Verdict


class Annotations(Listener):
    """It writes no other line with a target's text in it, since GitHub would obey a command there."""

    def __init__(self, write: Callable[[str], None], rerun: Rerun, baseline: Baseline) -> None:
        self._write, self._rerun, self._baseline = write, rerun, baseline

    def run_began(self, summary: Summary) -> None:
        self._summary = summary

    def test_began(self, bundle: Bundle, test: Test) -> None:
        self._bundle = bundle

    def result(self, result: Result) -> None:
        if result.verdict is Verdict.PASSED or result.code == HELD or self._baseline.accepts(result):
            return
        place = result.place._asdict() if result.place else {"file": self._bundle.path}
        title = f"PureCore {result.kind} {result.test}{SEPARATOR}{result.case}"
        lines = explanation(result._replace(place=None), self._rerun.details(self._bundle, result, self._summary))
        severity = "warning" if result.verdict is Verdict.UNCHECKED else "error"
        self._write(workflow_command(severity, {**place, "title": title}, lines))

    def run_ended(self, summary: Summary) -> None:
        self._write(f"{click.unstyle(counts_text(summary.counts))} in {summary.seconds:.1f} s.\n")
