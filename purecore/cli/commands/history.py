"""`purecore history`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from purecore.cli.options import current_projects, format_option, history_option, profile_option
from purecore.cli.status import Unable, wants_colour
from purecore.model.plan.settings import LARGEST_SEED, Kind
from purecore.model.source.suggestions import nearest_word
from purecore.model.values.json_values import Json
from purecore.project.files import shown

if TYPE_CHECKING:
    from purecore.runtime.history import History, RunRow, TestRow

_NUMBER = click.IntRange(1, LARGEST_SEED)


@click.command("history")
@click.argument("name", metavar="[TEST[::CASE]]", required=False)
@click.option("--run", type=_NUMBER, metavar="N", help="Show this run's results, with their traces.")
@click.option("--kind", type=click.Choice([kind.value for kind in Kind]), help="Show only tests of this kind.")
@click.option("--limit", type=_NUMBER, default=20, metavar="N", show_default=True, help="How many runs to go back.")
@format_option("text", "json")
@history_option
@profile_option
def command(name: str | None, run: int | None, kind: str | None, limit: int, output_format: str, history: Path) -> None:
    """Show past runs, one test over time, or one run's traces.

    With --run alone, traces are shown for what did not pass. Name a test to see those of the rest.
    """
    from purecore.runtime.history import History
    from purecore.runtime.history.database import is_foreign

    history = history_in_project(history)
    if is_foreign(history):
        raise Unable(f"`{history}` is not a history, but another program's database or some other file.")
    view = _View(History(history), as_json=output_format == "json", kind=Kind(kind) if kind else None)
    if run is not None:
        view.one_run(run, name)
    elif name is not None:
        view.one_test(name, limit)
    else:
        view.runs(limit)


def history_in_project(given: Path) -> Path:
    """Unless `--history` is given, it is where `run` writes it."""
    is_given = click.get_current_context().get_parameter_source("history") is not ParameterSource.DEFAULT
    if is_given or (project := current_projects().around(Path())) is None:
        return given
    named = (each.settings["history"] for each in (*project.entries, project.defaults) if "history" in each.settings)
    return next(named, shown(project.folder / given))


class _View:
    def __init__(self, history: History, *, as_json: bool, kind: Kind | None) -> None:
        from purecore.reporting.runs import history as words
        from purecore.reporting.runs import states

        self._history, self._as_json, self._kind, self._words = history, as_json, kind, words
        self._states = states

    def runs(self, limit: int) -> None:
        runs = self._history.runs(limit=limit, kind=self._kind)
        if self._as_json:
            _print_json([self._run_json(run) for run in runs])
        elif runs:
            _print(line for run in runs for line in self._run_lines(run))
        else:
            of_kind = f" of a {self._kind} test" if self._kind else ""
            click.echo(f"No run{of_kind} has been recorded in `{self._history.path}`.", err=True)

    def one_test(self, name: str, limit: int) -> None:
        rows, case = self._find(name, None)
        recent = sorted({row.run for row in rows})[-limit:]
        rows = [row for row in rows if row.run >= recent[0]]
        if self._as_json:
            _print_json(self._states.courses_json(self._history, rows, case))
        else:
            _print(self._states.courses_text(self._history, rows, case))

    def one_run(self, number: int, name: str | None) -> None:
        history, words = self._history, self._words
        if not (runs := history.runs(run=number)):
            raise Unable(f"There is no run {number} in `{history.path}`.")
        rows, case = (history.tests(run=number, kind=self._kind), None) if name is None else self._find(name, number)
        if self._as_json:
            results: Json = [words.traced_json(row, each) for row in rows for each in history.results(row, case=case)]
            _print_json({**self._run_json(runs[0]), "tests": [*map(words.test_json, rows)], "results": results})
            return
        _print(self._run_lines(runs[0]))
        for row in rows:
            _print(words.results_of(history, row, case, with_passed=name is not None))

    def _run_lines(self, run: RunRow) -> list[str]:
        return [self._words.run_line(run), *self._states.obstacle_lines(run.obstacles)]

    def _run_json(self, run: RunRow) -> dict[str, Json]:
        return {**self._words.run_json(run), "obstacles": self._states.obstacles_json(run.obstacles)}

    def _find(self, name: str, run: int | None) -> tuple[Sequence[TestRow], str | None]:
        """A test's own name may hold `::`."""
        known = self._history.test_names()
        test = max((each for each in known if f"{name}::".startswith(f"{each}::")), key=len, default=name)
        case = name[len(test) + 2 :] or None
        rows = self._history.tests(run=run, test=test, kind=self._kind)
        if case is not None:
            rows = [row for row in rows if any(self._history.results(row, case=case))]
        if not rows:
            nearest = None if test in known else nearest_word(name.partition("::")[0], known)
            where = f"`{self._history.path}`" if run is None else f"run {run}"
            raise Unable(f"There is no `{name}` in {where}." + (f" Did you mean `{nearest}`?" if nearest else ""))
        return rows, case


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line, color=wants_colour())


def _print_json(document: Json) -> None:
    click.echo(json.dumps(document, indent=2))
