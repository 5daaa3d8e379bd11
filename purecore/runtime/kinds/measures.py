"""The count of calls and failures in a load or stress test, and their latencies."""

from __future__ import annotations

from hdrh.histogram import HdrHistogram

from purecore.runtime.engine.context import Attempt, TestContext
from purecore.runtime.results import Verdict, unchecked

_LONGEST_MICROSECONDS = 3600 * 10**6


class Measures:
    """Latencies are kept to three digits, in memory that does not grow with their number."""

    def __init__(self) -> None:
        self.calls = self.failures = self.samples = 0
        self.first: Attempt | None = None
        self.first_failure: Attempt | None = None
        self.first_unchecked: Attempt | None = None
        self._histogram = HdrHistogram(1, _LONGEST_MICROSECONDS, 3)

    def add(self, attempt: Attempt, late: float = 0.0) -> None:
        """`late` is how long after its planned start the call began."""
        finding, transcript = attempt
        self.calls += 1
        self.first = self.first or attempt
        if finding is not None and finding.verdict is Verdict.UNCHECKED:
            self.first_unchecked = self.first_unchecked or attempt
        elif finding is not None:
            self.failures += 1
            self.first_failure = self.first_failure or attempt
        if seconds := sum([reply.seconds for _, reply in transcript.exchanges]):
            self.samples += 1
            self._histogram.record_value(min(round((late + seconds) * 1e6), _LONGEST_MICROSECONDS))

    def milliseconds(self, percentile: float) -> float:
        return float(self._histogram.get_value_at_percentile(percentile)) / 1000

    def metrics(self, seconds: float) -> dict[str, float]:
        metrics = {"calls": self.calls, "failures": self.failures, "per_second": round(self.calls / seconds, 1)}
        if self.samples:
            metrics |= {f"p{percentile}_ms": self.milliseconds(percentile) for percentile in (50, 95, 99)}
            metrics["max_ms"] = self.milliseconds(100)
        return metrics

    def report(self, context: TestContext, seconds: float, budget: int, **further: float) -> None:
        """One result for all the calls, which shows the first that failed."""
        attempt = self.first_unchecked or self.first
        finding = self.first_unchecked.finding if self.first_unchecked else None
        if self.failures > budget:
            attempt = self.first_failure
            assert attempt is not None and attempt.finding is not None
            allowed = f", and `max_failures` is {budget:,}" if budget else ""
            finding = attempt.finding.saying(f"{self.failures:,} of {self.calls:,} calls failed{allowed}. The first:")
        elif self.failures == self.calls:
            finding = unchecked("Every call failed, though `max_failures` allows that many.")
        assert attempt is not None
        transcript, metrics = attempt.transcript, self.metrics(seconds) | further
        call = transcript.exchanges[-1][0] if transcript.exchanges and finding is not None else None
        context.report("calls", finding, trace=transcript.trace, seconds=seconds, call=call, metrics=metrics)
