"""`--watch`: doing a job again whenever a file that it depends on changes."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NoReturn

import click

from purecore.cli.status import Unable, print_error
from purecore.project import BadProject
from purecore.workspace.files import find_suites, real_path, stamps_of

_LEAST_PAUSE_SECONDS = 0.1
# In a large folder, the pauses grow so that looking takes no more than this share of the time.
_SHARE_OF_TIME = 0.05

_Stamps = dict[Path, tuple[int, ...]]


def watch(paths: Sequence[Path], job: Callable[[], Iterable[Path]]) -> NoReturn:
    """Run the job, which returns the files that it read or looked for, until Ctrl-C."""
    if any(str(path) == "-" for path in paths):
        raise click.UsageError("Standard input cannot be watched.")
    depends_on: set[Path] = set()
    while True:
        began, before = time.time_ns(), _stamps(paths, depends_on)
        try:
            depends_on = set(job())
        except Unable as problem:
            problem.show()
        except BadProject as problem:
            print_error(str(problem))
        # A file saved while the job ran keeps its older stamp, or has none, and so counts as changed.
        stamps = {
            path: before.get(path, () if stamp and stamp[0] > began else stamp)
            for path, stamp in _stamps(paths, depends_on).items()
        }
        click.echo(f"[{time.strftime('%H:%M:%S')}] Watching for changes. Press Ctrl-C to stop.", err=True)
        _wait(paths, depends_on, stamps)
        click.echo(err=True)


def _wait(paths: Sequence[Path], depends_on: set[Path], stamps: _Stamps) -> None:
    while True:
        began = time.monotonic()
        if _stamps(paths, depends_on) != stamps:
            break
        time.sleep(max((time.monotonic() - began) / _SHARE_OF_TIME, _LEAST_PAUSE_SECONDS))
    # An editor may save in several steps, and is given time to finish.
    time.sleep(_LEAST_PAUSE_SECONDS / 2)


def _stamps(paths: Sequence[Path], depends_on: set[Path]) -> _Stamps:
    files = set(depends_on)
    for path in paths:
        try:
            files.update(map(real_path, find_suites(path) if path.is_dir() else [path]))
        except OSError:
            # The job reports it, and runs again when the folder can be read.
            continue
    return stamps_of(files)
