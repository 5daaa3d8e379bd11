"""Spreading work over processes that never outlive this one."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from multiprocessing.queues import SimpleQueue
from threading import Thread
from typing import TypeVar

from purecore.cli.progress import Listener, Report, relayed
from purecore.cli.status import Unable

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_IN_A_CHUNK = 8
# Python refuses a larger pool there.
_MOST_ON_WINDOWS = 61

# In a worker, the way to the parent's listener.
_listener: Listener | None = None


def in_processes(
    work: Callable[[_Item, Listener | None], _Result], items: Sequence[_Item], workers: int, listener: Listener | None
) -> Iterator[_Result]:
    """The results in order. What the work tells its listener reaches this one."""
    workers = min(workers, len(items), _MOST_ON_WINDOWS if sys.platform == "win32" else workers)
    with _without_the_current_folder():
        # Forking is unsafe beside the threads that watch files.
        context = multiprocessing.get_context("spawn")
        reports: SimpleQueue[Report | None] | None = context.SimpleQueue() if listener else None
        pool = ProcessPoolExecutor(workers, context, _follow_parent, (reports,))
    try:
        with _without_the_current_folder():
            chunk = max(1, min(_MOST_IN_A_CHUNK, len(items) // (8 * workers)))
            results = pool.map(partial(_with_listener, work), items, chunksize=chunk)
        with relayed(reports, listener) if reports and listener else nullcontext():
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


def _with_listener(work: Callable[[_Item, Listener | None], _Result], item: _Item) -> _Result:
    return work(item, _listener)


def _follow_parent(reports: SimpleQueue[Report | None] | None) -> None:
    """Ctrl-C is the parent's to act on. If the parent is killed, a worker would wait for more work for ever."""
    global _listener
    _listener = reports.put if reports else None
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
