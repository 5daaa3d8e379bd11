"""Builds a Lark parser from a grammar file, keeping its tables in the user's cache folder."""

from __future__ import annotations

import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import lark

from purecore.caches import private_folder


def load_parser(name: str, transformer: object, **options: Any) -> lark.Lark:
    grammar = Path(__file__).parent.with_name(f"{name}.lark").read_text(encoding="utf-8")

    def build(cache: Path | None) -> lark.Lark:
        return lark.Lark(grammar, parser="lalr", transformer=transformer, cache=str(cache or "") or False, **options)

    folder = private_folder("grammar")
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
