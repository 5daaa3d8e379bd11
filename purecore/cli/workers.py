"""Spreading work over processes that never outlive this one."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from threading import Thread
from typing import TypeVar

from purecore.cli.status import Unable

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_IN_A_CHUNK = 8
# Python refuses a larger pool there.
_MOST_ON_WINDOWS = 61


def in_processes(work: Callable[[_Item], _Result], items: Sequence[_Item], workers: int) -> Iterator[_Result]:
    """The results in order."""
    workers = min(workers, len(items), _MOST_ON_WINDOWS if sys.platform == "win32" else workers)
    with _without_the_current_folder():
        # Forking is unsafe beside the threads that watch files.
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        with _without_the_current_folder():
            results = pool.map(work, items, chunksize=max(1, min(_MOST_IN_A_CHUNK, len(items) // (8 * workers))))
        yield from results
    except BrokenExecutor:
        raise Unable("A compiling process was ended, perhaps for lack of memory. Try fewer `--jobs`.") from None
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _without_the_current_folder() -> Iterator[None]:
    """A process starts as `python -c`, which would run the user's own `socket.py` in place of Python's."""
    before = os.environ.get("PYTHONSAFEPATH")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ["PYTHONSAFEPATH"]
        else:
            os.environ["PYTHONSAFEPATH"] = before


def _follow_parent() -> None:
    """Ctrl-C is the parent's to act on. If the parent is killed, a worker would wait for more work for ever."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
