"""`purecore init`."""

from __future__ import annotations

import os
import shlex
from importlib.resources import files
from pathlib import Path

import click

from purecore.cli.status import Unable
from purecore.reporting.text import printable

# The target is kept as text, so that it is no module of this package.
_FILES = {"shop.pcore": "shop.pcore", "shop.py": "shop.py.txt"}


@click.command("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
def command(folder: Path) -> None:
    """Write a small suite and its target, ready to run."""
    if taken := next((folder / name for name in _FILES if os.path.lexists(folder / name)), None):
        raise Unable(f"`{taken}` exists already, so nothing was written. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, stored in _FILES.items():
        (folder / name).write_bytes(files("purecore.starter").joinpath(stored).read_bytes())
    suite, target = (folder / name for name in _FILES)
    click.echo(printable(f"Wrote `{suite}` and `{target}`. Run them with:"), err=True)
    click.echo(printable(shlex.join(["purecore", "run", str(suite), "--target", f"python:{target}"])))
