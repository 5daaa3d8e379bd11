"""Exported tests in; a k6 script out. The suite's text appears in it only as data."""

from __future__ import annotations

from importlib.resources import files

from purecore.backends.data_text import JAVASCRIPT, data_text
from purecore.model.values import Value

_PARTS = ("values", "shapes", "fresh", "requests", "calls", "encryption", "scenarios")


def k6_script(tests: Value) -> str:
    head, *parts = (files(__name__).joinpath(f"{name}.js").read_text(encoding="utf-8") for name in ("head", *_PARTS))
    return "\n".join([head, f"const PLAN = {data_text(tests, JAVASCRIPT)};\n", *parts])
