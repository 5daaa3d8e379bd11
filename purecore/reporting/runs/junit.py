"""A run as JUnit XML: a `testsuite` for each test, and a `testcase` for each result."""

from __future__ import annotations

import re
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import SpooledTemporaryFile
from time import perf_counter
from typing import IO
from xml.sax.saxutils import escape, quoteattr

from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.outputs import Sort, head_of, is_stream, write_atomically
from purecore.reporting.runs.baseline import Baseline
from purecore.reporting.runs.printing import NAME_A_TARGET, explanation, metrics_text
from purecore.reporting.runs.rerun import Rerun
from purecore.reporting.text import printable
from purecore.runtime.bundles import Bundle
from purecore.runtime.engine.supplies import HELD
from purecore.runtime.listeners import Listener, Summary
from purecore.runtime.results import Result, Verdict

_COUNTED_AS = {"failure": "failures", "error": "errors", "skipped": "skipped"}
_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|<\?.*?\?>|<!--.*?-->)*+<testsuites?[\s/>]", re.DOTALL)
_UNFINISHED = b"""<?xml version="1.0" encoding="utf-8"?>
<testsuites name="purecore" tests="1" failures="0" errors="1" time="0">
  <testsuite name="purecore" tests="1" failures="0" errors="1" time="0" skipped="0">
    <testcase classname="purecore" name="run"><error message="The run has not ended." type="incomplete"/></testcase>
  </testsuite>
</testsuites>
"""

JUNIT = Sort("a JUnit report", lambda path: _START.match(head_of(path)) is not None)


def void_old_report(path: Path) -> None:
    """Whatever stops this run from starting, an earlier run's report must not pass for its own."""
    with suppress(OSError):
        if path.is_file() and JUNIT.includes(path):
            write_atomically(path, _UNFINISHED)


def _spool() -> IO[str]:
    return SpooledTemporaryFile(2**22, "w+", encoding="utf-8")


class JunitReport(Listener):
    """An element's counts come before its content, so the content waits in a spool."""

    def __init__(self, path: Path, rerun: Rerun, *, allow_unchecked: bool, baseline: Baseline) -> None:
        self._path, self._rerun, self._baseline = path, rerun, baseline
        self._names = Counter[str]()
        # What fails the run must fail the build that reads this file.
        unchecked = "skipped" if allow_unchecked else "error"
        self._elements = {Verdict.FAILED: "failure", Verdict.ERROR: "error", Verdict.UNCHECKED: unchecked}
        self._suites, self._totals = _spool(), Counter[str]()
        # A path that cannot be written is refused before the run, and an old report cannot pass for this one.
        if not is_stream(path):
            write_atomically(path, _UNFINISHED)

    def run_began(self, summary: Summary) -> None:
        self._summary = summary

    def test_began(self, bundle: Bundle, test: Test) -> None:
        self._begin(f"{bundle.plan.suite}.{test.kind}.{test.name}", bundle)

    def result(self, result: Result) -> None:
        self._counts["tests"] += 1
        content = ""
        if (element := self._elements.get(result.verdict)) is not None:
            is_known = self._bundle is not None and self._baseline.accepts(result)
            if is_known or result.code == HELD:
                element, result = "skipped", result._replace(message="A known failure. " * is_known + result.message)
            self._counts[_COUNTED_AS[element]] += 1
            sort = {} if element == "skipped" else {"type": result.code}
            rerun = self._rerun.details(self._bundle, result, self._summary) if self._bundle else []
            text, message = _legal("\n".join(explanation(result, rerun))), result.message.partition("\n")[0]
            content = f"<{element}{_attributes(message=message, **sort)}>{escape(text)}</{element}>"
        if result.metrics:
            content += f"<system-out>{metrics_text(result.metrics)}</system-out>"
        attributes = _attributes(classname=self._name, name=result.case, time=f"{result.seconds:.6f}")
        self._cases.write(f"    <testcase{attributes}>{content}</testcase>\n")

    def test_ended(self, transitions: Mapping[str, str]) -> None:
        with self._cases:
            if self._counts:
                self._totals += self._counts
                totals = _totals(self._name, self._counts, perf_counter() - self._began)
                file = {"file": self._bundle.path.as_posix()} if self._bundle else {}
                more = _attributes(skipped=str(self._counts["skipped"]), timestamp=self._timestamp, **file)
                self._suites.write(f"  <testsuite{totals}{more}>\n")
                self._cases.seek(0)
                shutil.copyfileobj(self._cases, self._suites)
                # Such as the rows of a dataset that were skipped.
                if notes := "\n".join(self._summary.hints[self._hints_before :]) if self._bundle else "":
                    self._suites.write(f"    <system-out>{escape(_legal(printable(notes)))}</system-out>\n")
                self._suites.write("  </testsuite>\n")

    def add_error(self, name: str, case: str, message: str) -> None:
        """For what went wrong outside any test."""
        self._begin(name, None)
        self.result(Result("", Kind.UNIT, case, Verdict.ERROR, message, "incomplete"))
        self.test_ended({})

    def run_ended(self, summary: Summary) -> None:
        for bundle, test, cases in summary.left_out:
            self._begin(f"{bundle.plan.suite}.{test.kind}.{test.name} (left out)", bundle)
            for case in cases or ["test"]:
                self._counts.update(("tests", "skipped"))
                attributes = _attributes(classname=self._name, name=case, time="0")
                self._cases.write(f'    <testcase{attributes}><skipped message="It needs real code."/></testcase>\n')
            self.test_ended({})
        if summary.lacks_target:
            self.add_error("purecore", "target", f"Some tests did not run. {NAME_A_TARGET}")
        if summary.interrupted or summary.obstacle:
            self.add_error("purecore", "run", summary.obstacle or "Interrupted.")
        with self._suites:
            write_atomically(self._path, map(str.encode, self._document(summary)))

    def _document(self, summary: Summary) -> Iterator[str]:
        yield '<?xml version="1.0" encoding="utf-8"?>\n'
        yield f"<testsuites{_totals('purecore', self._totals, summary.seconds)}>\n"
        self._suites.seek(0)
        yield from self._suites
        yield "</testsuites>\n"

    def _begin(self, name: str, bundle: Bundle | None) -> None:
        # Of two cases with one name and class, GitLab keeps only the first, even if the second has failed.
        self._names[name] += 1
        self._name = name if self._names[name] == 1 else f"{name} ({self._names[name]})"
        self._bundle, self._cases, self._counts = bundle, _spool(), Counter[str]()
        self._hints_before = len(self._summary.hints) if bundle else 0
        self._began, self._timestamp = perf_counter(), datetime.now(UTC).isoformat(timespec="seconds")


def _totals(name: str, counts: Counter[str], seconds: float) -> str:
    """The schema of Jenkins's xUnit plugin allows no `skipped` on the root."""
    numbers = {each: str(counts[each]) for each in ("tests", "failures", "errors")}
    return _attributes(name=name, **numbers, time=f"{seconds:.3f}")


def _attributes(**values: str) -> str:
    return "".join(f" {name}={quoteattr(_legal(printable(text)))}" for name, text in values.items())


def _legal(text: str) -> str:
    """Of what `printable` lets through, XML forbids only these."""
    return text.replace("\ufffe", "<U+FFFE>").replace("\uffff", "<U+FFFF>")
