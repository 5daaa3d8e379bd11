"""`purecore run`."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from purecore.cli.loader import Loader
from purecore.cli.options import config_option, force_option, format_option, history_option, paths_argument, seed_option
from purecore.cli.status import Status, Unable, wants_colour
from purecore.cli.targets import load_bundles, options_for, target_options
from purecore.model.plan.settings import LARGEST_SEED, Kind
from purecore.outputs import data_files

if TYPE_CHECKING:
    from purecore.runtime.bundles import Bundle
    from purecore.runtime.options import Options

_FOLDER = click.Path(file_okay=False, path_type=Path)


def _kinds(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> frozenset[Kind]:
    choice = click.Choice([kind.value for kind in Kind])
    return frozenset(
        Kind(choice.convert(word.strip(), parameter, context)) for each in given for word in each.split(",")
    )


def _tags(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> frozenset[str]:
    return frozenset(word.strip().removeprefix("@") for each in given for word in each.split(","))


class _RunCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # This comes before click can turn down a misspelt option.
        for word, following in (
            pairwise([*args, ""]) if not (ctx.resilient_parsing or {"-h", "--help"} & {*args}) else ()
        ):
            if word.partition("=")[0] == "--junit":
                from purecore.reporting.runs.junit import void_old_report

                void_old_report(Path(word.partition("=")[2] or following))
        return super().parse_args(ctx, args)


@click.command("run", cls=_RunCommand)
@paths_argument
@target_options
@click.option(
    "--kind", "kinds", multiple=True, callback=_kinds, metavar="KIND", help="Run only these kinds, such as unit,load."
)
@click.option(
    "-k", "patterns", multiple=True, metavar="TEXT", help="Run what has this in its name, or exactly TEST::CASE."
)
@click.option(
    "--tag", "tags", multiple=True, callback=_tags, metavar="TAG", help="Run only scenarios with one of these tags."
)
@click.option(
    "--without-tag",
    "without_tags",
    multiple=True,
    callback=_tags,
    metavar="TAG",
    help="Leave out scenarios with one of these.",
)
@click.option("--allow-unchecked", is_flag=True, help="Succeed even if something could not be observed.")
@click.option("--run-seed", type=click.IntRange(0, LARGEST_SEED), metavar="N", help="Repeat a run's fresh values.")
@format_option("text", "json")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Write JUnit XML here too.")
@click.option(
    "--baseline",
    "baseline_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Accept the failures in this file.",
)
@click.option("--update-baseline", is_flag=True, help="Write this run's failures to the baseline.")
@click.option("-v", "--verbose", is_flag=True, help="List every result.")
@history_option
@click.option("--no-history", is_flag=True, help="Record nothing.")
@click.option("--keep-values", is_flag=True, help="Keep inputs and messages in the history, with secrets masked.")
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Find datasets and templates here, not beside the suite.",
)
@click.option("--update-snapshots", is_flag=True, help="Store each template's rendering as its snapshot.")
@click.option("--rendered", type=_FOLDER, help="Keep what templates render in this folder.")
@force_option
@config_option
@seed_option
@click.pass_context
def command(
    context: click.Context,
    /,
    paths: tuple[Path, ...],
    kinds: frozenset[Kind],
    patterns: tuple[str, ...],
    tags: frozenset[str],
    without_tags: frozenset[str],
    allow_unchecked: bool,
    run_seed: int | None,
    output_format: str,
    junit: Path | None,
    baseline_path: Path | None,
    update_baseline: bool,
    verbose: bool,
    history: Path,
    no_history: bool,
    root: Path | None,
    config: Path | None,
    seed: int | None,
    **chosen: Any,
) -> None:
    """Run suites or bundles against a target.

    Exits with 1 if anything failed, had an error or could not be checked.
    """
    from purecore.reporting.runs.baseline import Baseline
    from purecore.reporting.runs.printing import remarks
    from purecore.reporting.runs.rerun import Rerun
    from purecore.reporting.runs.text import Progress, TextReport
    from purecore.reporting.text import render_text
    from purecore.runtime.listeners import Listener, Summary
    from purecore.runtime.options import Selection
    from purecore.runtime.results import Unrunnable
    from purecore.runtime.runner import run_bundles

    if junit is not None and junit.suffix.lower() in (".pcore", ".pct", ".json", ".py") and not chosen["force"]:
        raise Unable(f"`--junit` would write XML to `{junit}`. Name the report, as in `junit.xml`, or add `--force`.")
    if update_baseline and baseline_path is None:
        raise click.UsageError("`--update-baseline` needs `--baseline FILE`, the file to write.")
    is_named = context.get_parameter_source("target") is not ParameterSource.DEFAULT
    options = options_for(
        selection=Selection(kinds, patterns, tags, without_tags), seed=run_seed, is_target_named=is_named, **chosen
    )
    loader = Loader(config=config, seed=seed)
    bundles = load_bundles(paths, loader, root)
    _claim_files(
        loader, bundles, options, junit, None if no_history or not bundles else history, baseline_path, update_baseline
    )
    try:
        baseline = Baseline(baseline_path, update=update_baseline)
    except Unrunnable as reason:
        raise Unable(str(reason)) from None
    rerun, report = Rerun(_flags(context.params), options.headers), None
    if junit is not None:
        from purecore.reporting.runs.junit import JunitReport

        report = JunitReport(junit, rerun, allow_unchecked=allow_unchecked, baseline=baseline)
        for path, errors in loader.uncompiled.items():
            report.add_error(path.as_posix(), "compile", f"`{path}` does not compile.\n{render_text(errors)}")
        for failure in loader.failures:
            report.add_error("purecore", "load", failure)
    if not bundles and loader.status is not Status.OK:
        if report is not None:
            report.run_ended(Summary(options.seed))
        context.exit(loader.status)

    progress = Progress()
    listeners: list[Listener] = [progress, baseline]
    if not no_history:
        from purecore.runtime.history import Recorder

        listeners.insert(0, Recorder(history, options))
    if report is not None:
        listeners.append(report)
    if output_format == "json":
        from purecore.reporting.runs.json import JsonReport

        listeners.append(JsonReport(lambda text: progress.echo(text, colour=False), baseline))
    else:
        listeners.append(TextReport(progress, rerun, verbose=verbose, colour=wants_colour(), baseline=baseline))
    try:
        summary = run_bundles(bundles, options, listeners)
    except Unrunnable as reason:
        if report is not None:
            report.run_ended(Summary(options.seed, obstacle=str(reason)))
        raise Unable(str(reason)) from None

    for remark in (*remarks(summary), *baseline.remarks()):
        click.echo(remark, err=True)
    if summary.interrupted:
        context.exit(Status.INTERRUPTED)
    if summary.obstacle is not None:
        raise Unable(summary.obstacle)
    if not baseline.is_success(summary, allow_unchecked=allow_unchecked):
        if baseline.is_success(summary, allow_unchecked=True):
            click.echo("note: What is unchecked fails a run. `--allow-unchecked` lets it pass.", err=True)
        loader.note(Status.FOUND)
    context.exit(loader.status)


def _claim_files(
    loader: Loader,
    bundles: list[Bundle],
    options: Options,
    junit: Path | None,
    history: Path | None,
    baseline: Path | None,
    update_baseline: bool,
) -> None:
    """Refuse any output that would lose something, while nothing has yet been run or written."""
    from purecore.runtime.inputs import target_files

    outputs = loader.outputs(force=options.force)
    outputs.protect([*target_files(options), *([baseline] if baseline and not update_baseline else [])])
    for bundle in bundles:
        outputs.protect([bundle.path, *data_files(bundle.plan, bundle.root)])
    has_templates = any(test.template_test for bundle in bundles for test in bundle.plan.tests)
    if has_templates and (junit or options.update_snapshots or options.rendered):
        from purecore.runtime.templates.outputs import claim_template_files

        claim_template_files(outputs, bundles, options)
    if options.rendered is not None:
        outputs.reserve(options.rendered, "the folder of renderings")
    if junit is not None:
        from purecore.reporting.runs.junit import JUNIT

        outputs.claim(junit, "the JUnit report", JUNIT)
    if baseline is not None and update_baseline:
        from purecore.reporting.runs.baseline import BASELINE

        outputs.claim(baseline, "the baseline", BASELINE)
    if history is not None:
        from purecore.runtime.history.database import claim_history, make_way

        claim_history(outputs, history)
        if options.force:
            make_way(history)


def _flags(given: dict[str, Any]) -> dict[str, str]:
    """The options that a rerun needs, where they are not the usual."""
    usual = {"target": "model", "serve": None, "hooks": None, "timeout": 10, "root": None, "config": None, "seed": None}
    return {name: str(given[name]) for name in usual if given[name] != usual[name]}
