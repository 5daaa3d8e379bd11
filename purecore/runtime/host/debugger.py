"""pdb for a target whose own standard streams are taken. It talks on those of the run."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TextIO

from purecore.runtime.host.failures import own_traceback


class Debugger:
    """`descriptors` are the run's input and output. `pause` tells the runtime to wait, and is given the output."""

    def __init__(self, descriptors: Sequence[int] | None, pause: Callable[[TextIO], None]) -> None:
        self._pause, self._streams = pause, None
        # Whoever quits does not want to stop at the next failure.
        self.was_quit = False
        if descriptors:
            for each in descriptors:
                os.set_inheritable(each, False)
            self._streams = os.fdopen(descriptors[0]), os.fdopen(descriptors[1], "w", errors="backslashreplace")
        if not os.environ.get("PYTHONBREAKPOINT"):
            sys.breakpointhook = self._break
        if descriptors and os.isatty(descriptors[0]):
            import pdb

            pdb.set_trace = self._break

    def _break(self, *_: object, **__: object) -> None:
        self._begin("").set_trace(sys._getframe(1))

    def after(self, error: BaseException) -> None:
        debugger = self._begin("The call raised an exception here.\n")
        debugger.reset()
        debugger.interaction(None, own_traceback(error))

    def within(self, function: Any, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
        debugger = self._begin("The call is being made again, and has stopped at its first line.\n")
        with suppress(Exception):
            return debugger.runcall(function, *arguments, **keywords)
        return None

    def _begin(self, heading: str) -> Any:
        if self._streams is None:
            raise RuntimeError("A breakpoint can stop only under `purecore run` or pytest.")
        import pdb

        given, shown = self._streams
        self._pause(shown)
        shown.write(heading)
        debugger: Any = pdb.Pdb(stdin=given, stdout=shown, nosigint=True)
        leave = debugger.set_quit

        def set_quit() -> None:
            self.was_quit = True
            leave()

        debugger.set_quit = set_quit
        return debugger
