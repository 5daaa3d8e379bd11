"""Results in; a SQLite file out, and answers about it.

Unless the user asks to keep values, nothing is written that came from an input or an output but ids and record keys.
"""

from purecore.runtime.history.database import DEFAULT_PATH
from purecore.runtime.history.queries import History, RunRow, TestRow
from purecore.runtime.history.recorder import Recorder

__all__ = ["DEFAULT_PATH", "History", "Recorder", "RunRow", "TestRow"]
