"""Compiling many suites, here or in several processes, with a progress bar on a terminal."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from purecore.cli.loader import STDIN, Loader, fingerprint
from purecore.cli.status import Status, Unable, describe_os_error, wants_colour
from purecore.workspace import Workspace


class Outcome(NamedTuple):
    """All that came of one source, in a form that can pass between processes."""

    bundle: bytes | None = None
    has_errors: bool = False
    reports: tuple[tuple[Hashable, str], ...] = ()
    depends_on: frozenset[Path] = frozenset()
    unreadable: str = ""


class _Request(NamedTuple):
    config: Path | None
    seed: int | None
    stdin: bytes | None
    pretty: bool
    colour: bool


def compile_all(loader: Loader, paths: Sequence[Path], *, pretty: bool, jobs: int) -> Iterator[Outcome]:
    """Each source's outcome in order, with its diagnostics printed. `jobs=0` means one process for each core."""
    request = _Request(loader.config, loader.seed, loader.stdin, pretty, wants_colour(err=True))
    with _outcomes(partial(_compile, request), paths, jobs) as outcomes, _progress(len(paths)) as advance:
        for outcome in outcomes:
            for key, report in outcome.reports:
                if loader.is_new(key):
                    click.echo(report, nl=False, file=sys.stderr, color=request.colour)
            if outcome.unreadable:
                loader.fail(outcome.unreadable)
            if outcome.has_errors:
                loader.note(Status.FOUND)
            yield outcome
            advance()


def _compile(request: _Request, path: Path) -> Outcome:
    # A workspace of its own keeps memory flat however many suites there are.
    workspace = Workspace()
    if request.stdin is not None:
        workspace.set_overlay(STDIN, request.stdin)
    try:
        checked = workspace.check(path, config=request.config, seed=request.seed)
    except OSError as error:
        return Outcome(unreadable=describe_os_error(error))
    compiled = workspace.finish(checked)
    reports: tuple[tuple[Hashable, str], ...] = ()
    if compiled.diagnostics:
        from purecore.reporting.text import render_text

        reports = tuple(
            (fingerprint(each), render_text([each], colour=request.colour)) for each in compiled.diagnostics
        )
    return Outcome(compiled.bundle(pretty=request.pretty), compiled.has_errors, reports, checked.depends_on)


@contextmanager
def _outcomes(work: Callable[[Path], Outcome], paths: Sequence[Path], jobs: int) -> Iterator[Iterator[Outcome]]:
    if jobs == 1 or len(paths) < 2:
        yield map(work, paths)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    # Forking is unsafe beside the threads that watch files. Ctrl-C is this process's to act on.
    pool = ProcessPoolExecutor(
        min(jobs or multiprocessing.cpu_count(), len(paths)),
        multiprocessing.get_context("spawn"),
        signal.signal,
        (signal.SIGINT, signal.SIG_IGN),
    )
    try:
        yield pool.map(work, paths)
    except BrokenExecutor:
        raise Unable("A compiling process was ended, perhaps for lack of memory. Try fewer `--jobs`.") from None
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], None]]:
    if total < 2 or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    console = Console(stderr=True, soft_wrap=True)
    with Progress(
        "Compiling", BarColumn(), MofNCompleteColumn(), console=console, transient=True, redirect_stdout=False
    ) as bar:
        yield partial(bar.advance, bar.add_task("", total=total))
