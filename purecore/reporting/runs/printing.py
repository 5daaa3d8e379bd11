"""The words that the reports of a run and of its history share."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import click

from purecore.model.plan.settings import Kind
from purecore.model.source.suggestions import counted, listed
from purecore.model.values.json_values import Json
from purecore.reporting.text import printable
from purecore.runtime.listeners import Summary
from purecore.runtime.results import Mark, Result, Verdict

COLOURS = {Verdict.PASSED: "green", Verdict.FAILED: "red", Verdict.ERROR: "red", Verdict.UNCHECKED: "yellow"}
NAME_A_TARGET = "Name your code with `--target`, or say `--target model` if only the declared logic is meant."
_LABEL_WIDTH = 9


def announcement(kinds: Sequence[Kind]) -> str:
    said = f"Sending {listed(kinds, 'and').replace('`', '')} tests."
    if {Kind.LOAD, Kind.STRESS, Kind.CHAOS}.isdisjoint(kinds) or Kind.UNIT not in kinds:
        return said
    return f"{said} They repeat their calls many times; `--kind unit` sends each once."


def counts_text(counts: Mapping[Verdict, int]) -> str:
    def part(verdict: Verdict) -> str:
        count = counts[verdict]
        text = counted(count, "error") if verdict is Verdict.ERROR else f"{count:,} {verdict}"
        return click.style(text, fg=COLOURS[verdict])

    return ", ".join(part(verdict) for verdict in Verdict if counts[verdict]) or "no results"


def counts_json(counts: Mapping[Verdict, int]) -> Json:
    return {verdict.value: counts[verdict] for verdict in Verdict}


def metrics_text(metrics: Mapping[str, float]) -> str:
    if "injections" in metrics:
        return counted(int(metrics["injections"]), "injection")
    if "rounds" in metrics:
        return f"{counted(int(metrics['calls']), 'call')} in {counted(int(metrics['rounds']), 'round')}"
    if "calls" not in metrics:
        return ""
    parts = [counted(int(metrics["calls"]), "call"), f"{metrics['per_second']:,.0f} a second"]
    if metrics["failures"]:
        parts.insert(1, f"{metrics['failures']:,} failed")
    parts += (f"{name} {metrics[f'{name}_ms']:.4g} ms" for name in ("p50", "p95", "p99") if f"{name}_ms" in metrics)
    return ", ".join(parts)


def transitions_text(transitions: Mapping[str, str]) -> str:
    counts = Counter(transitions.values())
    notes = ("passed", "failed", "attempted", "untried")
    return "transitions: " + ", ".join(f"{counts[note]:,} {note}" for note in notes if counts[note])


def explanation(result: Result, further: Iterable[tuple[str, str]] = ()) -> Iterator[str]:
    """The message, then each detail under the last, so that what was expected stands above what happened."""
    yield from map(printable, result.message.splitlines())
    steps = [mark for mark in result.trace if mark.what in ("step", "refusal")]
    walk = [("steps", "\n".join(f"{mark.note:<9} {mark.name}" for mark in steps))] if steps else []
    place = [("at", f"{result.place.file}:{result.place.line}")] if result.place else []
    for name, text in (*place, *result.details, *walk, *further):
        for number, line in enumerate(text.split("\n")):
            yield f"{'' if number else name:<{_LABEL_WIDTH}} {printable(line)}"


def trace_lines(trace: Iterable[Mark]) -> Iterator[str]:
    for mark in trace:
        fields = f"({', '.join(mark.fields)})" if mark.fields else ""
        yield printable(f"{mark.what:<{_LABEL_WIDTH}} {mark.name}{fields} {mark.note}".rstrip())


def result_json(result: Result) -> dict[str, Json]:
    members: dict[str, Json] = {
        "test": result.test,
        "kind": result.kind.value,
        "case": result.case,
        "verdict": result.verdict.value,
        "message": result.message,
        "code": result.code,
        "seconds": round(result.seconds, 6),
    }
    if result.place:
        members |= result.place._asdict()
    if result.details:
        members["details"] = dict(result.details)
    if result.metrics:
        members["metrics"] = dict(result.metrics)
    return members


def remarks(summary: Summary) -> Iterator[str]:
    """What the user should know besides the counts."""
    left_out = [
        *([counted(summary.left_out_cases, "generated case")] if summary.left_out_cases else []),
        *([f"{counted(summary.left_out_tests, 'test')} of other kinds than unit"] if summary.left_out_tests else []),
    ]
    if summary.lacks_target:
        yield f"error: {' and '.join(left_out)} did not run. {NAME_A_TARGET}"
    elif left_out:
        yield f"note: The model left out {' and '.join(left_out)}. To run them, name your code with `--target`."
    yield from (f"warning: `-k {printable(shlex.quote(each))}` selects nothing." for each in summary.unmatched)
    yield from (f"hint: {printable(hint)}" for hint in summary.hints)
    if summary.has_fresh_values:
        yield f"note: `--run-seed {summary.seed}` repeats this run's fresh values."
