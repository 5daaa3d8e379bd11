"""Stands for the exported tests, which take its place in a script."""

from typing import Any

PLAN: dict[str, Any] = {}
