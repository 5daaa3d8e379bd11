"""`purecore init`."""

from __future__ import annotations

import os
import shlex
from importlib.resources import files
from pathlib import Path

import click

from purecore.model.source.suggestions import listed
from purecore.outputs import Occupied, Outputs, write_atomically
from purecore.project import Projects
from purecore.reporting.text import printable

# The target is kept as text, so that it is no module of this package.
_FILES = {"shop.pcore": "shop.pcore", "shop.py": "shop.py.txt"}
_PROJECT = "purecore.toml"


@click.command("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
@click.option("--force", is_flag=True, help="Overwrite the files if they exist.")
def command(folder: Path, force: bool) -> None:
    """Write a small suite with a scenario, its target and a project file, ready to run."""
    outputs = Outputs(force=force)
    around = Projects().around(folder)
    # A project that is there already is never replaced.
    has_project = around is not None and around.folder == Path(os.path.abspath(folder))  # noqa: PTH100
    names = _FILES | ({} if has_project else {_PROJECT: f"{_PROJECT}.txt"})
    for name in names:
        if (folder / name).is_symlink() and not force:
            raise Occupied(folder / name, "It already exists, as a link")
        outputs.claim(folder / name, f"the new `{name}`")
    for name, stored in names.items():
        write_atomically(folder / name, files("purecore.starter").joinpath(stored).read_bytes())
    suite, target = (folder / name for name in _FILES)
    click.echo(printable(f"Wrote {listed((str(folder / name) for name in names), 'and')}. Run them with:"), err=True)
    words = [str(suite), "--target", f"python:{target}"] if has_project else [] if folder == Path() else [str(suite)]
    click.echo(printable(shlex.join(["purecore", "run", *words])))
