"""A run for people: what did not pass as it happens, a line for each test, and progress on a terminal."""

from __future__ import annotations

import shutil
import sys
import threading
from collections import Counter
from collections.abc import Mapping
from time import perf_counter

import click

from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.model.source.suggestions import counted
from purecore.reporting.runs.baseline import Baseline
from purecore.reporting.runs.grouped import GroupedReport
from purecore.reporting.runs.printing import (
    COLOURS,
    announcement,
    counts_text,
    explanation,
    metrics_text,
    transitions_text,
)
from purecore.reporting.runs.rerun import Rerun
from purecore.reporting.text import printable
from purecore.runtime.bundles import Bundle
from purecore.runtime.engine.supplies import HELD
from purecore.runtime.listeners import Listener, Summary
from purecore.runtime.options import SEPARATOR
from purecore.runtime.results import Result, Verdict

_MOST_SHOWN = 20
_REDRAW_SECONDS = 0.1


class Progress(Listener):
    """One line on standard error, redrawn by a thread, so that it moves while a slow call is awaited."""

    def __init__(self) -> None:
        self._lock, self._ended = threading.Lock(), threading.Event()
        self._doing = "starting"

    def run_began(self, summary: Summary) -> None:
        self._summary, self._began = summary, perf_counter()
        if summary.kinds:
            click.echo(announcement(summary.kinds), err=True)
        if sys.stderr.isatty():
            threading.Thread(target=self._redraw, daemon=True).start()

    def test_began(self, bundle: Bundle, test: Test) -> None:
        self._doing = printable(f"{test.kind} {test.name}")

    def run_ended(self, summary: Summary) -> None:
        self._ended.set()
        self.echo("", colour=False)

    def echo(self, text: str, *, colour: bool) -> None:
        """Write to standard output without tearing the line."""
        with self._lock:
            if sys.stderr.isatty():
                click.echo("\r\x1b[K", nl=False, err=True)
            click.echo(text, nl=False, color=colour)

    def _redraw(self) -> None:
        while not self._ended.wait(_REDRAW_SECONDS):
            counts = click.unstyle(counts_text(self._summary.counts))
            line = f"{perf_counter() - self._began:.0f} s  {counts}  {self._doing}"
            with self._lock:
                if not self._ended.is_set():
                    click.echo(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}", nl=False, err=True)


class TextReport(Listener):
    def __init__(self, progress: Progress, rerun: Rerun, *, verbose: bool, colour: bool, baseline: Baseline) -> None:
        self._progress, self._rerun, self._verbose, self._colour = progress, rerun, verbose, colour
        self._bundle: Bundle | None = None
        self._baseline = baseline
        self._grouped: GroupedReport | None = None

    def run_began(self, summary: Summary) -> None:
        self._summary = summary

    def test_began(self, bundle: Bundle, test: Test) -> None:
        if bundle is not self._bundle:
            self._end_bundle()
            self._grouped = GroupedReport(bundle.plan, lambda it: self._rerun.details(bundle, it, self._summary))
            self._print(click.style(printable(f"{bundle.plan.suite} ({bundle.path})"), bold=True))
        self._bundle, self._test = bundle, test
        self._counts: Counter[Verdict] = Counter()
        self._figures: list[str] = []
        self._known: Counter[Verdict] = Counter()
        self._unpassed = 0
        self._is_grouped = not self._verbose and self._grouped is not None and self._grouped.takes(test)

    def result(self, result: Result) -> None:
        is_known = self._baseline.accepts(result)
        if self._grouped is not None and self._grouped.applies:
            self._grouped.note(result, is_shown=self._is_grouped and not is_known and result.code != HELD)
        if result.code == HELD:
            if self._verbose:
                self._print(self._heading(result, label="HELD"))
            return
        (self._known if is_known else self._counts)[result.verdict] += 1
        if self._is_grouped or (is_known and not self._verbose):
            return
        figures = metrics_text(result.metrics) if result.metrics else ""
        if figures and result.kind is not Kind.CHAOS:
            self._figures.append(figures)
        if result.verdict is Verdict.PASSED:
            if self._verbose:
                self._print(self._heading(result, figures))
            return
        self._unpassed += 1
        if self._verbose or self._unpassed <= _MOST_SHOWN:
            assert self._bundle is not None
            rerun = self._rerun.details(self._bundle, result, self._summary)
            heading = self._heading(result, label="KNOWN" * is_known)
            self._print("\n    ".join([heading, *explanation(result, rerun)]))

    def test_ended(self, transitions: Mapping[str, str]) -> None:
        if self._is_grouped or not (self._counts or self._known):
            return
        if self._unpassed > _MOST_SHOWN and not self._verbose:
            self._print(f"  ... and {self._unpassed - _MOST_SHOWN:,} more that did not pass. `-v` shows them all.")
        parts = [
            _counts(self._counts, self._known),
            *self._figures,
            *([transitions_text(transitions)] if transitions else []),
        ]
        self._print(f"  {self._test.kind:<8} {printable(self._test.name)}: {'; '.join(parts)}")
        if self._verbose:
            for name, note in transitions.items():
                self._print(f"    {note:<9} {printable(name)}")

    def run_ended(self, summary: Summary) -> None:
        self._end_bundle()
        if summary.counts.total() or summary.interrupted:
            known = self._baseline.known
            where = f", run {summary.run}" if summary.run is not None else ""
            ending = " Interrupted." if summary.interrupted else ""
            self._print(f"\n{_counts(summary.counts - known, known)} in {summary.seconds:.1f} s{where}.{ending}")

    def _end_bundle(self) -> None:
        if self._grouped is not None and self._grouped.applies:
            reach = list(self._grouped.reach())
            for line in (*self._grouped.findings(), *([""] if reach else []), *reach):
                self._print(line)

    def _heading(self, result: Result, figures: str = "", label: str = "") -> str:
        verdict = click.style(label or result.verdict.upper(), fg=COLOURS[result.verdict], bold=True)
        about = ", ".join(part for part in (result.title, figures) if part and part != result.case)
        name = f"{result.kind} {result.test}{SEPARATOR}{result.case}"
        return f"  {verdict} {printable(f'{name} ({about})' if about else name)}"

    def _print(self, text: str) -> None:
        self._progress.echo(text + "\n", colour=self._colour)


def _counts(counts: Counter[Verdict], known: Counter[Verdict]) -> str:
    if not known.total():
        return counts_text(counts)
    accepted = click.style(counted(known.total(), "known failure"), fg="yellow")
    return f"{counts_text(counts)}, {accepted}" if counts.total() else accepted
