"""What fuzzing found, as text and as JSON."""

from __future__ import annotations

from collections.abc import Sequence

import click
import orjson

from purecore.model.source.suggestions import counted
from purecore.reporting.runs.printing import COLOURS, counts_json, explanation, result_json
from purecore.reporting.text import printable
from purecore.runtime.engine.supplies import HELD
from purecore.runtime.fuzzing import Fuzzed
from purecore.runtime.listeners import Summary
from purecore.runtime.results import Verdict


def fuzzed_text(fuzzed: Fuzzed) -> str:
    result = fuzzed.result
    if result.code == HELD:
        return f"{'HELD':<9} {printable(result.test)}"
    effort = counted(fuzzed.examples, "example")
    if fuzzed.shrinks:
        effort += f", then {counted(fuzzed.shrinks, 'call')} to shrink"
    verdict = click.style(f"{result.verdict.upper():<9}", fg=COLOURS[result.verdict], bold=True)
    heading = f"{verdict} {printable(result.test)}" + (f" ({effort})" if fuzzed.examples else "")
    return "\n".join(
        [heading, *(f"    {line}" for line in explanation(result) if result.verdict is not Verdict.PASSED)]
    )


def fuzzing_json(found: Sequence[Fuzzed], summary: Summary) -> bytes:
    results = [
        {
            "suite": each.bundle.plan.suite,
            **result_json(each.result),
            "examples": each.examples,
            "shrinks": each.shrinks,
        }
        for each in found
    ]
    counts = counts_json(summary.counts)
    report = {"seed": summary.seed, "results": results, "interrupted": summary.interrupted, "summary": counts}
    report["hints"] = summary.hints
    return orjson.dumps(report, option=orjson.OPT_INDENT_2)
