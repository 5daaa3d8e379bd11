"""A run as JUnit XML: a `testsuite` for each test, and a `testcase` for each result."""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO
from xml.sax.saxutils import escape, quoteattr

from purecore.model.plan import Test
from purecore.model.settings import Kind
from purecore.reporting.runs.wording import explanation, metrics_text
from purecore.reporting.text import printable
from purecore.runtime.bundles import Bundle
from purecore.runtime.listening import Listener, Summary
from purecore.runtime.results import Result, Verdict

_COUNTED_AS = {"failure": "failures", "error": "errors", "skipped": "skipped"}


def _spool() -> IO[str]:
    return SpooledTemporaryFile(2**22, "w+", encoding="utf-8")


class JunitReport(Listener):
    """An element's counts come before its content, so the content waits in a spool."""

    def __init__(self, path: Path, *, allow_unchecked: bool) -> None:
        self._path = path
        # What fails the run must fail the build that reads this file.
        unchecked = "skipped" if allow_unchecked else "error"
        self._elements = {Verdict.FAILED: "failure", Verdict.ERROR: "error", Verdict.UNCHECKED: unchecked}
        self._suites, self._totals = _spool(), Counter[str]()
        # A path that cannot be written is refused before the run, and an old report cannot pass for this one.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("")

    def test_began(self, bundle: Bundle, test: Test) -> None:
        self._begin(f"{bundle.plan.suite}.{test.kind}.{test.name}")

    def result(self, result: Result) -> None:
        self._counts["tests"] += 1
        self._seconds += result.seconds
        content = ""
        if (element := self._elements.get(result.verdict)) is not None:
            self._counts[_COUNTED_AS[element]] += 1
            sort = {} if element == "skipped" else {"type": result.code}
            text = _legal("\n".join(explanation(result)))
            content = f"<{element}{_attributes(message=result.message, **sort)}>{escape(text)}</{element}>"
        if result.metrics:
            content += f"<system-out>{metrics_text(result.metrics)}</system-out>"
        attributes = _attributes(classname=self._name, name=result.case, time=f"{result.seconds:.6f}")
        self._cases.write(f"    <testcase{attributes}>{content}</testcase>\n")

    def test_ended(self, transitions: Mapping[str, str]) -> None:
        with self._cases:
            if self._counts:
                self._totals += self._counts
                self._suites.write(f"  <testsuite{_totals(self._name, self._counts, self._seconds)}>\n")
                self._cases.seek(0)
                shutil.copyfileobj(self._cases, self._suites)
                self._suites.write("  </testsuite>\n")

    def run_ended(self, summary: Summary) -> None:
        if summary.interrupted or summary.obstacle:
            self._begin("purecore")
            self.result(Result("", Kind.UNIT, "run", Verdict.ERROR, summary.obstacle or "Interrupted.", "incomplete"))
            self.test_ended({})
        with self._suites, self._path.open("w", encoding="utf-8") as file:
            file.write('<?xml version="1.0" encoding="utf-8"?>\n')
            file.write(f"<testsuites{_totals('purecore', self._totals, summary.seconds)}>\n")
            self._suites.seek(0)
            shutil.copyfileobj(self._suites, file)
            file.write("</testsuites>\n")

    def _begin(self, name: str) -> None:
        self._name, self._cases, self._counts, self._seconds = name, _spool(), Counter[str](), 0.0


def _totals(name: str, counts: Counter[str], seconds: float) -> str:
    numbers = {each: str(counts[each]) for each in ("tests", *_COUNTED_AS.values())}
    return _attributes(name=name, **numbers, time=f"{seconds:.3f}")


def _attributes(**values: str) -> str:
    return "".join(f" {name}={quoteattr(_legal(printable(text)))}" for name, text in values.items())


def _legal(text: str) -> str:
    """Of what `printable` lets through, XML forbids only these."""
    return text.replace("\ufffe", "<U+FFFE>").replace("\uffff", "<U+FFFF>")
