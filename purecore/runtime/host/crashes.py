"""Counts the lines of a target's own code that a call runs, so that the process can die at any one of them."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from purecore.runtime import observing

_OURS = str(Path(observing.__file__).parent)
_kill = os.kill


class Tripwire:
    def __init__(self, module: ModuleType, crash_at: int | None) -> None:
        self.lines = 0
        self._crash_at = crash_at
        self._folder = str(Path(module.__file__ or ".").parent)

    def __enter__(self) -> None:
        self._before = sys.gettrace()
        sys.settrace(self._enter)

    def __exit__(self, *_: object) -> None:
        sys.settrace(self._before)

    def crash(self) -> None:
        _kill(os.getpid(), signal.SIGKILL)

    def _enter(self, frame: FrameType, event: str, argument: object) -> Any:
        file = frame.f_code.co_filename
        own = file.startswith(self._folder) and "-packages" not in file[len(self._folder) :]
        return self._step if own and not file.startswith(_OURS) else None

    def _step(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            self.lines += 1
            if self.lines == self._crash_at:
                self.crash()
        return self._step
