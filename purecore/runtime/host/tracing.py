"""Follows a call through the target's code, as a debugger would."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from purecore.runtime import observing

OUR_FOLDER = str(Path(observing.__file__).parent)
_kill = os.kill


def crash() -> None:
    _kill(os.getpid(), signal.SIGKILL)


class Tracer:
    """It is entered on each thread that the call runs on."""

    count = 0

    def __init__(self) -> None:
        self._earlier: list[Any] = []

    def __enter__(self) -> None:
        self._earlier.append(sys.gettrace())
        sys.settrace(self.trace)

    def __exit__(self, *_: object) -> None:
        sys.settrace(self._earlier.pop())

    def trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        raise NotImplementedError


class Tripwire(Tracer):
    """Counts the lines of the target's own code, so that the process can die at any one of them."""

    def __init__(self, module: ModuleType, crash_at: int | None) -> None:
        super().__init__()
        self._crash_at = crash_at
        self._folder = str(Path(module.__file__ or ".").parent)

    def trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        file = frame.f_code.co_filename
        own = file.startswith(self._folder) and "-packages" not in file[len(self._folder) :]
        return self._step if own and not file.startswith(OUR_FOLDER) else None

    def _step(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            self.count += 1
            if self.count == self._crash_at:
                crash()
        return self._step
