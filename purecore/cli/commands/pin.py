"""`purecore pin`."""

from __future__ import annotations

import re
from pathlib import Path

import click

from purecore.cli.declared import add_blocks, chosen
from purecore.cli.loader import STDIN, Loader
from purecore.cli.options import config_option, path_argument, seed_option
from purecore.cli.status import Unable
from purecore.model.source.suggestions import counted
from purecore.reporting.text import printable


@click.command("pin")
@path_argument
@click.argument("name", metavar="ARTIFACT")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@config_option
@seed_option
def command(path: Path, name: str, ids: tuple[str, ...], config: Path | None, seed: int | None) -> None:
    """Write generated cases into the suite, to edit as your own.

    It appends a `case` block for each ID, in which * stands for any text, or for every generated case of ARTIFACT.
    A case that is already written is left alone.
    """
    from purecore.workspace.editing.pinning import blocks_for, generated_cases, saves_a_misfit

    loader = Loader(config=config, seed=seed)
    compiled = loader.compile_one(path)
    if (program := compiled.checked.program) is None:
        raise Unable(f"`{path}` declares no artifact.")
    artifact = chosen(name, program.artifacts, "artifact")
    cases = generated_cases(compiled, program, artifact)
    known = dict.fromkeys([*(case.id for case in cases), *(each.id for each in program.cases if each.artifact == name)])
    # Ids hold brackets, so a shell's other wildcards would get in the way.
    patterns = [re.compile(".*".join(map(re.escape, id.split("*")))) for id in ids]
    for id, pattern in zip(ids, patterns, strict=True):
        if not any(map(pattern.fullmatch, known)):
            chosen(id, known, f"case of `{name}` with the id")
    cases = [case for case in cases if not patterns or any(pattern.fullmatch(case.id) for pattern in patterns)]
    if misfits := {case.id for case in cases if saves_a_misfit(case, program)}:
        cases = [case for case in cases if case.id not in misfits]
        note = f"Left out {counted(len(misfits), 'case')} in which a saved value does not fit its field."
        click.echo(note, err=True)
    if cases:
        add_blocks(blocks_for(cases, compiled, program, artifact), compiled.checked, loader)
    elif compiled.checked.path is STDIN:
        click.echo(loader.stdin, nl=False)
    outcome = f"Pinned {counted(len(cases), 'case')} of `{name}`." if cases else f"`{name}` has nothing new to pin."
    click.echo(printable(outcome), err=True)
