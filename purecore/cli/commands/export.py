"""`purecore export`."""

from __future__ import annotations

from pathlib import Path

import click

from purecore.cli.declared import chosen
from purecore.cli.loader import Loader
from purecore.cli.options import config_option, path_argument, seed_option
from purecore.cli.status import Unable
from purecore.model.plan.settings import Kind
from purecore.outputs import data_files, write_atomically
from purecore.reporting.text import printable
from purecore.workspace import Compiled


@click.command("export")
@click.argument("export_format", metavar="FORMAT", type=click.Choice(["k6", "locust", "mermaid", "dot"]))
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

    FORMAT is k6 or locust, which give the load and stress tests as a script for that engine; or mermaid or dot, which
    draw the flows with what is uncovered marked.
    """
    loader = Loader(config=config, seed=seed)
    compiled = loader.compile_one(path)
    if output is not None:
        outputs = loader.outputs(force=force)
        outputs.protect(data_files(compiled.plan, compiled.checked.path.parent))
        # An earlier export may have been edited since, so no sort of file is replaced unasked.
        outputs.claim(output, "the export")
    write = _script if export_format in ("k6", "locust") else _diagram
    text = write(export_format, compiled, names)
    if output is None:
        click.echo(text.encode(), nl=False)
    else:
        write_atomically(output, text.encode())


def _script(engine: str, compiled: Compiled, names: tuple[str, ...]) -> str:
    from purecore.backends.k6 import k6_script
    from purecore.backends.locust import locust_script
    from purecore.lowering.export import Unexportable, exported_tests

    if compiled.plan is None:
        raise Unable(f"`{compiled.checked.path}` is a library, so it has no test to export.")
    tested = {test.name: test for test in compiled.plan.tests if test.kind in (Kind.LOAD, Kind.STRESS)}
    try:
        tests, caveats = exported_tests(
            compiled.plan, [chosen(each, tested, "load or stress test of").name for each in names]
        )
    except Unexportable as reason:
        raise Unable(str(reason)) from None
    for caveat in caveats:
        click.echo(f"warning: {printable(caveat)}", err=True)
    return k6_script(tests) if engine == "k6" else locust_script(tests)


def _diagram(export_format: str, compiled: Compiled, names: tuple[str, ...]) -> str:
    from purecore.backends import diagrams
    from purecore.workspace.coverage import coverage_of

    flows = {each.artifact.name: each for each in coverage_of([compiled]) if each.artifact.type == "flow"}
    if not flows:
        raise Unable(f"`{compiled.checked.path}` declares no flow to draw.")
    draw = diagrams.mermaid if export_format == "mermaid" else diagrams.dot
    return draw([chosen(name, flows, "flow") for name in names or flows])
