"""`purecore init`."""

from __future__ import annotations

import shlex
from importlib.resources import files
from pathlib import Path

import click

from purecore.outputs import Occupied, Outputs, write_atomically
from purecore.reporting.text import printable

# The target is kept as text, so that it is no module of this package.
_FILES = {"shop.pcore": "shop.pcore", "shop.py": "shop.py.txt"}


@click.command("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option("--force", is_flag=True, help="Overwrite the files if they exist.")
def command(folder: Path, force: bool) -> None:
    """Write a small suite with a scenario, and its target, ready to run."""
    outputs = Outputs(force=force)
    for name in _FILES:
        if (folder / name).is_symlink() and not force:
            raise Occupied(folder / name, "It already exists, as a link")
        outputs.claim(folder / name, f"the new `{name}`")
    for name, stored in _FILES.items():
        write_atomically(folder / name, files("purecore.starter").joinpath(stored).read_bytes())
    suite, target = (folder / name for name in _FILES)
    click.echo(printable(f"Wrote `{suite}` and `{target}`. Run them with:"), err=True)
    click.echo(printable(shlex.join(["purecore", "run", str(suite), "--target", f"python:{target}"])))
