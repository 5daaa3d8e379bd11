"""Where caches are kept."""

from __future__ import annotations

import os
import sys
from pathlib import Path

import platformdirs


def private_folder(name: str) -> Path | None:
    """What is read from a cache is trusted, so only a folder that no one else can write to will do."""
    try:
        folder = platformdirs.user_cache_path("purecore", appauthor=False) / name
        if not folder.is_absolute():
            return None
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except (OSError, RuntimeError):
        return None
    if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        return None
    return folder
