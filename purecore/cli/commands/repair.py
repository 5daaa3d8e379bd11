"""`purecore repair`."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import click

from purecore.cli.declared import chosen
from purecore.cli.loader import Loader, print_diagnostics
from purecore.cli.options import SOURCE_PATH, config_option, force_option, format_option, path_argument
from purecore.cli.status import Status, Unable
from purecore.cli.targets import load_bundles, target_options
from purecore.model.plan.program import Program
from purecore.outputs import Sort, data_files, identity, is_stream, write_atomically
from purecore.runtime.capabilities import runs_code

if TYPE_CHECKING:
    from purecore.runtime.bundles import Bundle


@click.command("repair")
@path_argument
@click.argument("artifact")
@click.argument("file", type=SOURCE_PATH)
@target_options
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the repaired payload here, if it is resolved.",
)
@force_option
@format_option("text", "json")
@config_option
@click.pass_context
def command(
    context: click.Context,
    /,
    path: Path,
    artifact: str,
    file: Path,
    output: Path | None,
    force: bool,
    output_format: str,
    config: Path | None,
    **target: Any,
) -> None:
    """Mend a payload so that an artifact accepts it.

    FILE is a JSON object of the artifact's inputs, or - for standard input. It is never changed. With --target, each
    candidate is sent to the target, until one is accepted. Exits with 1 if the payload stays invalid.
    """
    from purecore.project.options import options_of
    from purecore.reporting.repairs import payload_json, repair_json, repair_lines
    from purecore.runtime.inputs import target_files
    from purecore.runtime.payloads import LARGEST_PAYLOAD, BadPayload, read_payload
    from purecore.runtime.repairing import Judged, repair_by_contract, repair_on_target

    if str(path) == str(file) == "-":
        raise click.UsageError("Only one of PATH and FILE can be standard input.")
    if output is not None and not is_stream(output) and identity(output) in (identity(file), identity(path)):
        raise Unable(f"`{output}` is an input, and is never changed, even with `--force`. Name another file.")
    options, loader = options_of(None, target), Loader(config=config)
    # Nothing is sent unless `--target` says so, but the project still says how the code is called.
    for entry in loader.projects.entries_for(path)[:1] if runs_code(options) else ():
        options = attrs.evolve(options, python=options_of(entry, {"target": options.target}).python)
    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
            inputs = read_payload(stream.read(LARGEST_PAYLOAD + 1), "<stdin>" if str(file) == "-" else str(file))
        bundle = None if not runs_code(options) else _bundle(path, loader)
        program = _program(path, loader) if bundle is None else bundle.plan.program or Program()
        subject = chosen(artifact, program.artifacts, "artifact")
        if output is not None:
            outputs = loader.outputs(force=force)
            outputs.protect([*target_files(options), *(data_files(bundle.plan, bundle.root) if bundle else ())])
            names = {*inputs, *(each.name for each in subject.parameters)}
            sort = Sort(f"a payload of `{subject.name}`", partial(_is_payload, names))
            outputs.claim(output, "the repaired payload", sort)
        if bundle is None:
            judged = Judged(repair_by_contract(subject, inputs, program.artifacts))
        else:
            judged = repair_on_target(bundle, subject, inputs, options)
    except BadPayload as reason:
        raise Unable(str(reason)) from None

    outcome = judged.outcome
    if output_format == "json":
        click.echo(repair_json(outcome, subject), nl=False)
    else:
        click.echo("\n".join(repair_lines(outcome, subject)))
    if output is not None and not outcome.obstacle:
        write_atomically(output, payload_json(outcome.repaired))
    if judged.failed_cleanup:
        raise Unable(judged.failed_cleanup)
    context.exit(Status.INTERRUPTED if judged.interrupted else Status.FOUND if outcome.obstacle else Status.OK)


def _is_payload(names: set[str], path: Path) -> bool:
    from purecore.runtime.payloads import LARGEST_PAYLOAD, BadPayload, read_payload

    # A dataset of one line is a JSON object too.
    if path.resolve().suffix.lower() in (".jsonl", ".ndjson"):
        return False
    try:
        with path.open("rb") as file:
            return read_payload(file.read(LARGEST_PAYLOAD + 1), str(path)).keys() <= names
    except BadPayload:
        return False


def _program(path: Path, loader: Loader) -> Program:
    """The contract alone needs no cases, so a source is only checked, and a library will do."""
    if path.suffix.lower() == ".json" or path.is_dir():
        return _bundle(path, loader).plan.program or Program()
    checked = next(filter(None, (loader.check(each.path) for each in loader.select([path]))), None)
    if checked is None:
        raise click.exceptions.Exit(loader.status)
    if checked.has_errors:
        print_diagnostics(checked.diagnostics)
        raise click.exceptions.Exit(Status.FOUND)
    return checked.program or Program()


def _bundle(path: Path, loader: Loader) -> Bundle:
    bundles = load_bundles([path], loader)
    if loader.status is not Status.OK:
        raise click.exceptions.Exit(loader.status)
    if len(bundles) != 1:
        raise Unable(f"`{path}` holds {len(bundles) or 'no'} suites, and this needs one.")
    return bundles[0]
