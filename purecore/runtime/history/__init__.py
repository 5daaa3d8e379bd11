"""Results in; a SQLite file out, and answers about it.

Unless the user asks to keep values, nothing is written that came from an input or an output but ids and record keys.
The one message that is kept says why a target would not start, which is before it has had any input.
"""

from purecore.runtime.history.database import DEFAULT_PATH
from purecore.runtime.history.queries import History, Obstacle, RunRow, TestRow
from purecore.runtime.history.recorder import Recorder

__all__ = ["DEFAULT_PATH", "History", "Obstacle", "Recorder", "RunRow", "TestRow"]
