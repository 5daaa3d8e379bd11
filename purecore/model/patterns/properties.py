"""Unicode properties. They come from a table of our own, because `unicodedata` differs between Pythons."""

from __future__ import annotations

from functools import cache
from importlib.resources import files
from itertools import accumulate

from purecore.model.intervals.sets import Intervals

_KINDS = {"": ("gc", "is", "sc"), "gc": ("gc",), "generalcategory": ("gc",), "sc": ("sc",), "script": ("sc",)}


def property_ranges(name: str) -> Intervals | None:
    """The code points of `L`, `Letter`, `gc=L`, `Script=Greek` or `Alphabetic`, or None for an unknown name."""
    kind, _, value = name.replace("_", "").lower().rpartition("=")
    for prefix in _KINDS.get(kind, ()):
        if steps := _table().get((prefix, value)):
            edges = list(accumulate(int(step, 36) for step in steps.split()))
            return tuple((low, end - 1) for low, end in zip(edges[::2], edges[1::2], strict=True))
    return None


@cache
def _table() -> dict[tuple[str, str], str]:
    text = files(__package__).joinpath("properties.txt").read_text("ascii")
    rows = (line.split(";") for line in text.splitlines() if not line.startswith("#"))
    return {(kind, name): steps for kind, names, steps in rows for name in names.split()}
