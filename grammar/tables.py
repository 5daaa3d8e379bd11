"""Builds a Lark parser from a grammar file, keeping its tables in the user's cache folder."""

from __future__ import annotations

import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import lark
import platformdirs


def load_parser(name: str, transformer: object, **options: Any) -> lark.Lark:
    grammar = Path(__file__).with_name(f"{name}.lark").read_text(encoding="utf-8")

    def build(cache: Path | None) -> lark.Lark:
        return lark.Lark(grammar, parser="lalr", transformer=transformer, cache=str(cache or "") or False, **options)

    folder = _private_folder()
    if folder is None:
        return build(None)
    version = zlib.crc32(f"{grammar}{options}{lark.__version__}{sys.version_info[:2]}".encode())
    stored = folder / f"{name}-{version:08x}.tables"
    if os.access(stored, os.R_OK):
        # Lark checks the file against the grammar, and builds afresh if it cannot be read.
        return build(stored)
    # Another process may be starting too, and must never see half a file.
    draft = stored.with_suffix(f".{os.getpid()}")
    parser = build(draft)
    with suppress(OSError):
        draft.replace(stored)
    return parser


def _private_folder() -> Path | None:
    """The tables are a pickle, so they are kept only where no other user can write."""
    try:
        folder = platformdirs.user_cache_path("purecore", appauthor=False) / "grammar"
        if not folder.is_absolute():
            return None
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except (OSError, RuntimeError):
        return None
    if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        return None
    return folder
