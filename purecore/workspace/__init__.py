"""Paths and unsaved buffers in; checked and compiled suites out.

The command line, the language server, the workbench and the Python API all go through `Workspace`, so they say the
same about the same text. It alone reads sources and keeps anything between edits, and it never prints.
"""

from purecore.workspace.results import Checked, Compiled
from purecore.workspace.workspace import Workspace

__all__ = ["Checked", "Compiled", "Workspace"]
