"""The files that a run reads, which none of its outputs may replace."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from purecore.runtime.options import Options


def target_files(options: Options) -> Iterator[Path]:
    """The target's and the hooks' modules, and each existing file that a command names."""
    folder = options.folder or Path()
    for module in filter(None, (options.module, options.hooks)):
        package = module.replace(".", "/")
        yield from (folder / name for name in (module, f"{package}.py", f"{package}/__init__.py"))
    for command in options.commands:
        with suppress(ValueError, OSError):
            yield from (folder / word for word in shlex.split(command) if (folder / word).is_file())
