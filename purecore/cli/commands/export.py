"""`purecore export`."""

from __future__ import annotations

from pathlib import Path

import click

from purecore.cli.declared import chosen
from purecore.cli.loader import Loader
from purecore.cli.options import config_option, path_argument, seed_option
from purecore.cli.status import Unable
from purecore.workspace import Compiled
from purecore.workspace.files import write_atomically


@click.command("export")
@click.argument("export_format", metavar="FORMAT", type=click.Choice(["mermaid", "dot"]))
@path_argument
@click.option("--artifact", "names", multiple=True, metavar="NAME", help="Export only this one. May be repeated.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@click.option("--force", is_flag=True, help="Overwrite the output file if it exists.")
@config_option
@seed_option
def command(
    export_format: str,
    path: Path,
    names: tuple[str, ...],
    output: Path | None,
    force: bool,
    config: Path | None,
    seed: int | None,
) -> None:
    """Write a suite in another format.

    FORMAT is mermaid or dot, which draw the flows with what is uncovered marked.
    """
    if output is not None and output.exists() and not force:
        raise Unable(f"`{output}` already exists. Add `--force` to overwrite it.")
    text = _diagram(export_format, Loader(config=config, seed=seed).compile_one(path), names)
    if output is None:
        click.echo(text.encode(), nl=False)
    else:
        write_atomically(output, text.encode())


def _diagram(export_format: str, compiled: Compiled, names: tuple[str, ...]) -> str:
    from purecore.backends import diagrams
    from purecore.workspace.coverage import coverage_of

    flows = {each.artifact.name: each for each in coverage_of([compiled]) if each.artifact.type == "flow"}
    if not flows:
        raise Unable(f"`{compiled.checked.path}` declares no flow to draw.")
    draw = diagrams.mermaid if export_format == "mermaid" else diagrams.dot
    return draw([chosen(name, flows, "flow") for name in names or flows])
