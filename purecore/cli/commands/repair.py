"""`purecore repair`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from purecore.cli.declared import chosen
from purecore.cli.loader import Loader, print_diagnostics
from purecore.cli.options import SOURCE_PATH, config_option, format_option, path_argument
from purecore.cli.status import Status, Unable
from purecore.cli.targets import load_bundles, options_for, target_options
from purecore.model.program import Program
from purecore.workspace.files import real_path, write_atomically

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
    output_format: str,
    config: Path | None,
    **target: Any,
) -> None:
    """Mend a payload so that an artifact accepts it.

    FILE is a JSON object of the artifact's inputs, or - for standard input. It is never changed. With --target, each
    candidate is sent to the target, until one is accepted. Exits with 1 if the payload stays invalid.
    """
    from purecore.reporting.repairs import payload_json, repair_json, repair_lines
    from purecore.runtime.options import MODEL
    from purecore.runtime.payloads import LARGEST_PAYLOAD, BadPayload, read_payload
    from purecore.runtime.repairing import Judged, repair_by_contract, repair_on_target
    from purecore.runtime.results import Unrunnable

    if str(path) == str(file) == "-":
        raise click.UsageError("Only one of PATH and FILE can be standard input.")
    if output is not None and real_path(output) in (real_path(file), real_path(path)):
        raise Unable(f"`{output}` is read by this command, and is never changed. Name another file.")
    options, loader = options_for(**target), Loader(config=config)
    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
            inputs = read_payload(stream.read(LARGEST_PAYLOAD + 1), "<stdin>" if str(file) == "-" else str(file))
        if options.target == MODEL:
            artifacts = _program(path, loader).artifacts
            subject = chosen(artifact, artifacts, "artifact")
            judged = Judged(repair_by_contract(subject, inputs, artifacts))
        else:
            bundle = _bundle(path, loader)
            subject = chosen(artifact, (bundle.plan.program or Program()).artifacts, "artifact")
            judged = repair_on_target(bundle, subject, inputs, options)
    except (BadPayload, Unrunnable) as reason:
        raise Unable(str(reason)) from None

    outcome = judged.outcome
    if output_format == "json":
        click.echo(repair_json(outcome, subject), nl=False)
    else:
        click.echo("\n".join(repair_lines(outcome, subject)))
    if output is not None and not outcome.obstacle:
        write_atomically(output, payload_json(outcome.repaired))
    if judged.untidy:
        raise Unable(judged.untidy)
    context.exit(Status.INTERRUPTED if judged.interrupted else Status.FOUND if outcome.obstacle else Status.OK)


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
