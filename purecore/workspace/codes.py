"""What can go wrong in reading files."""

from __future__ import annotations

from purecore.model.source.diagnostics import Code


class FileCode(Code):
    NOT_UTF8 = "E0001"
    BINARY_FILE = "E0002"
    FILE_TOO_LARGE = "E0003"
    UNREADABLE_USE = "E0004"
    CIRCULAR_USE = "E0005"
    TWO_CONFIGS = "E0006"
    REPEATED_USE = "W0007"
