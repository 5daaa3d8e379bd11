"""Coverage as text and as JSON."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import orjson

from purecore.model.plan.coverage import Coverage, percent_covered
from purecore.model.source.spans import display_width
from purecore.model.source.suggestions import counted
from purecore.reporting.text import printable

_HEADINGS = ("Artifact", "Logic", "Generated", "Written", "Covered", "Tests")
_NUMERIC = (2, 3)


def rounded_percent(reports: Sequence[Coverage]) -> float:
    """Rounded down, so that 100 means all."""
    return math.floor(percent_covered(reports) * 10) / 10


def _path(report: Coverage) -> str:
    return printable(report.artifact.span.source.path) if report.artifact.span else ""


def coverage_text(reports: Sequence[Coverage], *, with_cases: bool) -> str:
    rows = [_row(report) for report in reports]
    widths = [max(map(display_width, column)) for column in zip(_HEADINGS, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        gaps = (" " * (width - display_width(cell)) for cell, width in zip(cells, widths, strict=True))
        padded = (
            gap + cell if index in _NUMERIC else cell + gap
            for index, (cell, gap) in enumerate(zip(cells, gaps, strict=True))
        )
        return "  ".join(padded).rstrip()

    lines = [line(_HEADINGS)]
    several_files, path = len({_path(report) for report in reports}) > 1, ""
    for report, row in zip(reports, rows, strict=True):
        if several_files and path != _path(report):
            lines += ["", f"{(path := _path(report))}:"]
        lines += [line(row), *(printable(f"    {detail}") for detail in _details(report, with_cases))]
    untested = sum(not report.kinds for report in reports)
    summary = f"{rounded_percent(reports):g}% covered"
    if given_up := sum(report.given_up for report in reports):
        summary += f"; the search gave up on {counted(given_up, 'further goal')}"
    if untested:
        summary += f"; {counted(untested, 'artifact')} with no test"
    return "\n".join([*lines, "", f"{summary}."])


def _row(report: Coverage) -> tuple[str, ...]:
    artifact = report.artifact
    return (
        printable(artifact.name),
        artifact.logic_type or artifact.type,
        *(f"{count:,}" for count in report.case_counts.values()),
        f"{report.covered}/{len(report.parts)} {report.part_noun}" if report.parts else "-",
        ", ".join(report.kinds) or "no test",
    )


def _details(report: Coverage, with_cases: bool) -> Iterator[str]:
    for each in report.uncovered:
        yield f"{each.reason}: {each.target}{each.detail and f'  {each.detail}'}"
    explained = {each.target.removeprefix("row.").removeprefix("leaf.") for each in report.uncovered}
    for part in report.missed if report.kinds else ():
        if part not in explained:
            yield f"no case: {part}"
    for case in report.cases if with_cases else ():
        yield f"{case.id}  {case.name}"


def coverage_json(reports: Sequence[Coverage]) -> bytes:
    artifacts = [
        {
            "name": report.artifact.name,
            "path": _path(report),
            "type": report.artifact.type,
            "logic_type": report.artifact.logic_type,
            "kinds": report.kinds,
            **report.case_counts,
            "covered": report.covered,
            "total": report.total,
            "missed": report.missed,
            "uncovered": [
                {"target": each.target, "reason": each.reason, "detail": each.detail} for each in report.uncovered
            ],
            "cases": [case.id for case in report.cases],
        }
        for report in reports
    ]
    return orjson.dumps({"percent": rounded_percent(reports), "artifacts": artifacts}, option=orjson.OPT_INDENT_2)
