"""Notes what each call prints and logs, so that a failure can show it."""

from __future__ import annotations

import logging
import sys
from contextlib import suppress
from typing import Any, TextIO
from weakref import WeakKeyDictionary

from purecore.runtime.observing import Observation, observation

_MOST_LINES = 40
# A report cuts a longer text at its end, which is the part that matters most.
_LONGEST = 1800
_MOST_PIECES = 10_000


class Transcriber:
    def __init__(self) -> None:
        self._printed: WeakKeyDictionary[Observation, list[str]] = WeakKeyDictionary()
        self._logged: WeakKeyDictionary[Observation, list[logging.LogRecord]] = WeakKeyDictionary()
        self._has_heard = False
        # Once a debugger has stopped the target, its user sees what it prints.
        self.terminal: TextIO | None = None
        sys.stdout, sys.stderr = _Copying(sys.stdout, self), _Copying(sys.stderr, self)
        make = logging.getLogRecordFactory()

        def noted(*arguments: Any, **keywords: Any) -> logging.LogRecord:
            record = make(*arguments, **keywords)
            self._has_heard = True
            _keep(self._logged, record)
            return record

        logging.setLogRecordFactory(noted)

    def note(self, text: str) -> None:
        self._has_heard = True
        _keep(self._printed, text)
        if self.terminal is not None:
            self.terminal.write(text)
            self.terminal.flush()

    def said(self, observed: Observation) -> dict[str, str]:
        if not self._has_heard:
            return {}
        printed, logged = "".join(self._printed.pop(observed, ())), []
        lines = set(printed.splitlines())
        for record in self._logged.pop(observed, [])[-_MOST_LINES:]:
            # `logging` itself prints what cannot be formatted, and what has no handler.
            with suppress(Exception):
                if record.getMessage() not in lines:
                    logged.append(logging.Formatter("%(levelname)s %(name)s: %(message)s").format(record))
        return {name: _ending(text) for name, text in (("printed", printed), ("logged", "\n".join(logged))) if text}


def _keep(kept: WeakKeyDictionary[Observation, list[Any]], piece: object) -> None:
    if observed := observation():
        pieces = kept.setdefault(observed, [])
        pieces.append(piece)
        if len(pieces) > 2 * _MOST_PIECES:
            del pieces[:_MOST_PIECES]


def _ending(text: str) -> str:
    """Whole lines, since half a secret could not be masked."""
    lines = text.rstrip().split("\n")
    kept = lines[-_MOST_LINES:]
    while len(kept) > 1 and sum(map(len, kept)) + len(kept) > _LONGEST:
        del kept[0]
    shown = "\n".join(["...", *kept] if len(kept) < len(lines) else kept)
    return shown if len(shown) < 2**20 else "..."


class _Copying:
    def __init__(self, stream: TextIO, transcriber: Transcriber) -> None:
        self._stream, self._transcriber = stream, transcriber

    def write(self, text: str) -> int:
        written = self._stream.write(text)
        self._transcriber.note(text)
        return written

    def writelines(self, lines: Any) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
