"""`purecore coverage`."""

from __future__ import annotations

from pathlib import Path

import click

from purecore.cli.loader import Loader
from purecore.cli.options import config_option, format_option, paths_argument, profile_option, seed_option
from purecore.cli.status import Status, Unable
from purecore.model.plan.coverage import percent_covered


@click.command("coverage")
@paths_argument
@click.option("--fail-under", type=click.FloatRange(0, 100), metavar="PERCENT", help="Exit 1 if less is covered.")
@click.option("--cases", "with_cases", is_flag=True, help="List each unit case's id and name.")
@format_option("text", "json")
@config_option
@profile_option
@seed_option
@click.pass_context
def command(
    context: click.Context,
    paths: tuple[Path, ...],
    fail_under: float | None,
    with_cases: bool,
    output_format: str,
    config: Path | None,
    seed: int | None,
) -> None:
    """Show what the cases of each artifact cover, and why the rest is left."""
    from purecore.reporting.coverage import coverage_json, coverage_text, rounded_percent
    from purecore.workspace.coverage import coverage_of

    loader = Loader(config=config, seed=seed)
    reports = coverage_of(loader.compile_each(paths))
    if not reports and loader.status is Status.OK:
        raise Unable("No artifact is declared, so there is nothing to cover.")
    if output_format == "json":
        click.echo(coverage_json(reports))
    elif reports:
        click.echo(coverage_text(reports, with_cases=with_cases))
    if reports and fail_under is not None and not float(percent_covered(reports)) >= fail_under:
        click.echo(f"Coverage is {rounded_percent(reports):g}%, which is under {fail_under:g}%.", err=True)
        loader.note(Status.FOUND)
    context.exit(loader.status)
