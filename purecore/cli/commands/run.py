"""`purecore run`."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import click

from purecore.cli.loader import Loader
from purecore.cli.options import (
    config_option,
    force_option,
    format_option,
    given_profile,
    history_option,
    paths_argument,
    profile_option,
    seed_option,
)
from purecore.cli.status import Status, Unable, wants_colour
from purecore.cli.suites import given_flags, jobs_for, shared_settings
from purecore.cli.targets import target_options
from purecore.model.plan.settings import LARGEST_SEED, Kind
from purecore.outputs import data_files
from purecore.project.files import shown
from purecore.project.keys import FORMATS

if TYPE_CHECKING:
    from purecore.runtime.bundles import Bundle
    from purecore.runtime.options import Options

_FOLDER = click.Path(file_okay=False, path_type=Path)
# A run has one of each, whatever its suites.
_SHARED = (
    *("output_format", "junit", "baseline_path", "update_baseline", "verbose", "history", "no_history"),
    *("run_seed", "keep_values", "update_snapshots", "rendered", "force"),
)
_OF_TARGET = ("serve", "hooks", "headers")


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
# An editor's lens gives this, to run one of two tests that have the same kind and name.
@click.option("--variant", hidden=True)
@click.option("--allow-unchecked", is_flag=True, help="Succeed even if something could not be observed.")
@click.option("--run-seed", type=click.IntRange(0, LARGEST_SEED), metavar="N", help="Repeat a run's fresh values.")
@format_option(*FORMATS)
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Write JUnit XML here too.")
@click.option(
    "--baseline",
    "baseline_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Accept the failures in this file.",
)
@click.option("--update-baseline", is_flag=True, help="Write this run's failures to the baseline.")
@click.option("-v", "--verbose", is_flag=True, help="List every result.")
@click.option("--pdb", is_flag=True, help="Stop in a Python target's code when a unit case fails.")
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
@profile_option
@seed_option
@click.pass_context
def command(context: click.Context, /, paths: tuple[Path, ...], pdb: bool, **chosen: Any) -> None:
    """Run suites or bundles against a target. With no PATH, run the project's.

    Exits with 1 if anything failed, had an error or could not be checked.
    """
    from purecore.cli.watchers import StopAtFailures, Strictness
    from purecore.project.options import options_of
    from purecore.reporting.github import render_github
    from purecore.reporting.places import placing
    from purecore.reporting.runs.baseline import Baseline
    from purecore.reporting.runs.printing import remarks
    from purecore.reporting.runs.rerun import Rerun
    from purecore.reporting.runs.text import Progress, TextReport
    from purecore.reporting.text import render_text
    from purecore.runtime.host.settings import Debugging
    from purecore.runtime.listeners import Listener, Summary
    from purecore.runtime.results import Unrunnable
    from purecore.runtime.runner import run_bundles

    loader, flags = Loader(config=chosen["config"], seed=chosen["seed"]), given_flags(context)
    shared = shared_settings(paths, loader, _SHARED, flags)
    chosen |= shared
    junit, baseline_path, update_baseline = chosen["junit"], chosen["baseline_path"], chosen["update_baseline"]
    history = None if chosen["no_history"] else chosen["history"]
    if "history" not in shared and history and (project := loader.projects.around(Path())):
        history = shown(project.folder / history)
    if junit is not None and junit.suffix.lower() in (".pcore", ".pct", ".json", ".py") and not chosen["force"]:
        raise Unable(f"`--junit` would write XML to `{junit}`. Name the report, as in `junit.xml`, or add `--force`.")
    if junit is not None and "junit" not in flags:
        from purecore.reporting.runs.junit import void_old_report

        void_old_report(junit)
    if update_baseline and baseline_path is None:
        raise click.UsageError("`--update-baseline` needs `--baseline FILE`, the file to write.")
    # Without a target of their own, flags such as `--header` go with each suite's.
    has_own = "target" in flags or not loader.projects.files
    options = options_of(None, {n: v for n, v in (flags | shared).items() if has_own or n not in _OF_TARGET})
    progress = Progress()
    debugging = Debugging(lambda: progress.run_ended(Summary(options.seed)), at_failures=pdb)
    jobs = jobs_for(paths, loader, flags | shared | {"run_seed": options.seed})
    bundles = [
        bundle._replace(options=attrs.evolve(own, python=own.python._replace(debugging=debugging)))
        for bundle, own, _ in jobs
    ]
    if len(targets := {job.options.target for job in jobs}) == 1:
        options = attrs.evolve(options, target=targets.pop())
    lenient = [bundle for bundle, job in zip(bundles, jobs, strict=True) if job.settings.get("allow_unchecked")]
    _claim_files(loader, bundles, options, junit, history if bundles else None, baseline_path, update_baseline)
    baseline = Baseline(baseline_path, update=update_baseline)
    rerun, report = Rerun(_rerun_flags(flags, loader), flags.get("headers", ())), None
    if junit is not None:
        from purecore.reporting.runs.junit import JunitReport

        report = JunitReport(junit, rerun, allow_unchecked=len(lenient) == len(bundles), baseline=baseline)
        for path, errors in loader.uncompiled.items():
            report.add_error(path.as_posix(), "compile", f"`{path}` does not compile.\n{render_text(errors)}")
        for failure in loader.failures:
            report.add_error("purecore", "load", failure)
    if chosen["output_format"] == "github":
        click.echo(render_github(each for errors in loader.uncompiled.values() for each in errors), nl=False)
    if not bundles and loader.status is not Status.OK:
        if report is not None:
            report.run_ended(Summary(options.seed))
        context.exit(loader.status)

    strictness = Strictness(lenient, baseline)
    listeners: list[Listener] = [progress, baseline, strictness, StopAtFailures(debugging)]
    if history is not None:
        from purecore.runtime.history import Recorder

        listeners.insert(0, Recorder(history, options, bundles, loader.uncompiled))
    if report is not None:
        listeners.append(report)
    if chosen["output_format"] == "github":
        from purecore.reporting.runs.annotations import Annotations

        listeners.append(Annotations(lambda text: progress.echo(text, colour=False), rerun, baseline))
    elif chosen["output_format"] == "json":
        from purecore.reporting.runs.json import JsonReport

        listeners.append(JsonReport(lambda text: progress.echo(text, colour=False), baseline))
    else:
        listeners.append(
            TextReport(progress, rerun, verbose=chosen["verbose"], colour=wants_colour(), baseline=baseline)
        )
    try:
        summary = run_bundles(bundles, options, [placing(listeners, lambda bundle: loader.suites.get(bundle.path))])
    except Unrunnable as reason:
        if report is not None:
            report.run_ended(Summary(options.seed, obstacle=str(reason)))
        raise

    for remark in (*remarks(summary), *baseline.remarks()):
        click.echo(remark, err=True)
    if summary.interrupted:
        context.exit(Status.INTERRUPTED)
    if summary.obstacle is not None:
        raise Unable(summary.obstacle)
    if not baseline.is_success(summary, allow_unchecked=not strictness.is_broken):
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
        outputs.protect([bundle.path, *target_files(bundle.options or options), *data_files(bundle.plan, bundle.root)])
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


def _rerun_flags(given: dict[str, Any], loader: Loader) -> dict[str, str]:
    """The options that a rerun needs. The project gives it the rest again."""
    names = ("target", "serve", "hooks", "timeout", "root", "config", "seed")
    flags = {name: str(given[name]) for name in names if name in given}
    if flags.get("target") == "model" and not loader.projects.files:
        del flags["target"]
    return flags | ({"profile": profile} if (profile := given_profile()) else {})
