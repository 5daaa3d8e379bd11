"""If coverage.py is measuring the runtime, it measures the target's process too, and the data ends up together."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

_DATA = "coverage"
_IDLE = ("no-data-collected", "module-not-imported")


def _current() -> Any:
    measurer = getattr(sys.modules.get("coverage"), "Coverage", None)
    return measurer.current() if hasattr(measurer, "current") else None  # type: ignore[union-attr]


def coverage_settings(scratch: Path) -> dict[str, Any] | None:
    """In the runtime: what `start_measuring` needs. The target's process may start in another folder."""
    if (current := _current()) is None:
        return None
    settings = {name: current.get_option(f"run:{name}") for name in ("branch", "source_pkgs", "include", "omit")}
    if sources := current.get_option("run:source"):
        settings["source"] = [str(Path(each).absolute()) if Path(each).is_dir() else each for each in sources]
    return settings | {"data_file": str(scratch / _DATA)}


def start_measuring(settings: Mapping[str, Any]) -> Callable[[], None]:
    """In the target's process. The function that it returns stores what has been measured so far."""
    from importlib import import_module

    # The project may have set coverage.py up to follow processes by itself.
    if (measurer := _current()) is None:
        measurer = import_module("coverage").Coverage(**settings, data_suffix=True, config_file=False)
        measurer.set_option("run:disable_warnings", [*_IDLE, "trace-changed"])
        measurer.start()
    save: Callable[[], None] = measurer.save
    return save


def gather(scratch: Path) -> None:
    """In the runtime, once the target has ended."""
    if (current := _current()) is None:
        return
    ours, is_relative = current.get_data(), current.get_option("run:relative_files")
    for path in scratch.glob(f"{_DATA}.*"):
        theirs = sys.modules["coverage"].CoverageData(str(path))
        theirs.read()
        read, add = (theirs.arcs, ours.add_arcs) if theirs.has_arcs() else (theirs.lines, ours.add_lines)
        if files := theirs.measured_files():
            # The runtime's own process may well have run none of the measured code.
            current.set_option("run:disable_warnings", [*current.get_option("run:disable_warnings"), *_IDLE])
            add({os.path.relpath(file) if is_relative else file: read(file) or [] for file in files})
