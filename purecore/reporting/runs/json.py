"""A run as one JSON object, written as the results come, so that none has to be kept."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping

from purecore.model.plan.plan import Test
from purecore.model.values.json_values import Json
from purecore.reporting.runs.baseline import Baseline
from purecore.reporting.runs.causes import status_of
from purecore.reporting.runs.printing import counts_json, result_json
from purecore.runtime.bundles import Bundle
from purecore.runtime.engine.supplies import HELD
from purecore.runtime.listeners import Listener, Summary
from purecore.runtime.results import Result

_MOST_BUFFERED = 1000


class JsonReport(Listener):
    def __init__(self, write: Callable[[str], None], baseline: Baseline | None = None) -> None:
        self._write, self._baseline = write, baseline or Baseline()
        self._held = 0
        self._lines: list[str] = []
        self._separator = "\n"
        self._flows: list[Json] = []

    def run_began(self, summary: Summary) -> None:
        self._write(f'{{"run": {json.dumps(summary.run)}, "run_seed": {summary.seed}, "results": [')

    def test_began(self, bundle: Bundle, test: Test) -> None:
        self._suite, self._test = bundle.plan.suite, test

    def result(self, result: Result) -> None:
        members = {"suite": self._suite, **result_json(result)}
        if (status := status_of(result)) is not None:
            members["status"] = status
        if self._baseline.accepts(result):
            members["known"] = True
        self._held += result.code == HELD
        self._lines.append(self._separator + json.dumps(members))
        self._separator = ",\n"
        if len(self._lines) >= _MOST_BUFFERED:
            self._flush()

    def test_ended(self, transitions: Mapping[str, str]) -> None:
        if transitions:
            about = {"suite": self._suite, "test": self._test.name, "kind": self._test.kind.value}
            self._flows.append({**about, "transitions": dict(transitions)})
        self._flush()

    def run_ended(self, summary: Summary) -> None:
        rest = {
            "flows": self._flows,
            "left_out": {"cases": summary.left_out_cases, "tests": summary.left_out_tests},
            "lacks_target": summary.lacks_target,
            "unmatched": summary.unmatched,
            "hints": summary.hints,
            "interrupted": summary.interrupted,
            "aborted": summary.obstacle,
            "summary": counts_json(summary.counts),
        }
        if self._held:
            rest["held"] = self._held
        if self._baseline.path is not None:
            rest["baseline"] = {"known": self._baseline.known.total(), "mended": self._baseline.mended}
        self._write(f"\n], {json.dumps(rest)[1:]}\n")

    def _flush(self) -> None:
        self._write("".join(self._lines))
        self._lines.clear()
