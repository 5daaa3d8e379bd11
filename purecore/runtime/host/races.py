"""Forces a race: one call waits at a chosen step, while a second runs from its start to its end."""

from __future__ import annotations

import opcode
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from types import FrameType
from typing import Any

from purecore.runtime.host.tracing import OUR_FOLDER, Tracer

# An update is lost if another call gets in between a read and the write that follows it. So it is enough to wait
# before each instruction that may write. Even `total += 1` has one of these after its read.
_WRITES = frozenset(
    code
    for name, code in opcode.opmap.items()
    if name.startswith(("CALL", "STORE_", "DELETE_")) and not name.startswith(("STORE_FAST", "DELETE_FAST"))
)
_STANDARD_LIBRARY = str(Path(os.__file__).parent)
_LONGEST_WAIT = 2.0
_LEAST_WAIT = 0.02


class Race:
    def __init__(self) -> None:
        self._may_start, self._started, self._ended = threading.Event(), threading.Event(), threading.Event()
        self._has_paused = False
        self.usual_seconds = 0.0

    def pause(self) -> None:
        """The second call may need a lock that the first one holds, so the wait for its end is short."""
        self._has_paused = True
        self._started.clear()
        self._ended.clear()
        self._may_start.set()
        if self._started.wait(_LONGEST_WAIT):
            self._ended.wait(min(_LEAST_WAIT + 2 * self.usual_seconds, _LONGEST_WAIT))

    def begin_overtaking(self) -> None:
        """The first call has ended. If it never came to its step, the second is still waiting."""
        if not self._has_paused:
            self._may_start.set()
        self._has_paused = False

    @contextmanager
    def overtaking(self) -> Iterator[None]:
        self._may_start.wait(_LONGEST_WAIT)
        self._may_start.clear()
        self._started.set()
        try:
            yield
        finally:
            self._ended.set()


class Stepper(Tracer):
    """Counts the steps of all code but the standard library's, whose documented promises about threads are trusted."""

    def __init__(self, race: Race, pause_at: int | None) -> None:
        super().__init__()
        self._race, self._pause_at, self._began = race, pause_at, perf_counter()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        if self._pause_at is None:
            self._race.usual_seconds = perf_counter() - self._began

    def trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        file = frame.f_code.co_filename
        if file.startswith((OUR_FOLDER, "<")) or (file.startswith(_STANDARD_LIBRARY) and "-packages" not in file):
            return None
        frame.f_trace_lines, frame.f_trace_opcodes = False, True
        return self._step

    def __enter__(self) -> None:
        # Python 3.12 reports instructions only if some frame has asked for them before tracing starts.
        sys._getframe().f_trace_opcodes = True
        super().__enter__()

    def _step(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "opcode" and frame.f_code.co_code[frame.f_lasti] in _WRITES:
            self.count += 1
            if self.count == self._pause_at:
                self._race.pause()
        return self._step
