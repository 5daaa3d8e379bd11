"""`purecore fuzz`."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import click

from purecore.cli.declared import add_blocks
from purecore.cli.loader import Loader
from purecore.cli.options import config_option, format_option, paths_argument, profile_option
from purecore.cli.status import Status, Unable, wants_colour
from purecore.cli.suites import given_flags, jobs_for
from purecore.cli.targets import seconds, target_options
from purecore.extras import needs_extra
from purecore.model.plan.settings import LARGEST_SEED
from purecore.model.source.suggestions import counted
from purecore.reporting.text import printable
from purecore.runtime.capabilities import runs_code

if TYPE_CHECKING:
    from purecore.runtime.fuzzing import Fuzzed


@click.command("fuzz")
@paths_argument
@target_options
@click.option("-k", "patterns", multiple=True, metavar="TEXT", help="Fuzz the artifacts that have this in their name.")
@click.option(
    "--examples", type=click.IntRange(1), metavar="N", help="How many to try on each artifact.  [default: 200]"
)
@click.option("--time", type=float, callback=seconds, metavar="SECONDS", help="How long to search, in all.")
@click.option("--seed", type=click.IntRange(0, LARGEST_SEED), metavar="N", help="Repeat an earlier search.")
@click.option("--pin", is_flag=True, help="Append each failure to its suite as a case.")
@click.option("--allow-unchecked", is_flag=True, help="Succeed even if something could not be observed.")
@format_option("text", "json")
@config_option
@profile_option
@click.pass_context
def command(
    context: click.Context,
    /,
    paths: tuple[Path, ...],
    patterns: tuple[str, ...],
    examples: int | None,
    time: float | None,
    pin: bool,
    allow_unchecked: bool,
    output_format: str,
    config: Path | None,
    **chosen: Any,
) -> None:
    """Search for inputs on which a target breaks its contract or departs from the declared logic.

    A failure is shrunk before it is shown. Exits with 1 if there is any.
    """
    if not find_spec("hypothesis"):
        raise Unable(needs_extra("Fuzzing", "fuzz"))
    from purecore.project.options import options_of
    from purecore.reporting.runs.fuzzing import fuzzed_text, fuzzing_json
    from purecore.reporting.runs.printing import NAME_A_TARGET, counts_text, remarks
    from purecore.runtime.fuzzing import Budget, fuzz_bundles

    # Here `--seed` is that of the search.
    flags = {"run_seed" if name == "seed" else name: value for name, value in given_flags(context).items()}
    options, loader = options_of(None, flags), Loader(config=config)
    jobs = jobs_for(paths, loader, flags)
    bundles = [job.bundle._replace(options=job.options) for job in jobs]
    if jobs:
        first, *others = (attrs.evolve(job.options, selection=options.selection, seed=options.seed) for job in jobs)
        if any(each != first for each in others):
            raise Unable("These suites have different targets, and `fuzz` takes one. Name the suites of one target.")
        options = first
    if pin and not runs_code(options):
        raise Unable("`--pin` keeps what real code got wrong, so it needs a `--target`.")
    if not bundles and loader.status is not Status.OK:
        context.exit(loader.status)
    if pin and (Path("-") in paths or any(each.path.suffix.lower() == ".json" for each in bundles)):
        raise Unable("`--pin` writes to the suite, so it needs a source file, not a bundle or standard input.")

    found: list[Fuzzed] = []

    def tell(fuzzed: Fuzzed) -> None:
        found.append(fuzzed)
        if output_format == "text":
            click.echo(fuzzed_text(fuzzed), color=wants_colour())

    summary = fuzz_bundles(bundles, options, Budget(examples, time), tell)
    if output_format == "json":
        click.echo(fuzzing_json(found, summary))
    else:
        ending = " Interrupted." if summary.interrupted else ""
        click.echo(f"\n{counts_text(summary.counts)} in {summary.seconds:.1f} s.{ending}", color=wants_colour())
    if not options.is_target_named:
        click.echo(f"error: None of your code was fuzzed. {NAME_A_TARGET}", err=True)
        loader.note(Status.FOUND)
    for remark in (*remarks(summary), f"note: `--seed {summary.seed}` repeats this search."):
        click.echo(remark, err=True)
    for bundle in bundles if pin else ():
        _pin([each for each in found if each.bundle is bundle and each.case], bundle.path, loader)
    if summary.interrupted:
        context.exit(Status.INTERRUPTED)
    loader.note(Status.OK if summary.is_success(allow_unchecked=allow_unchecked) else Status.FOUND)
    context.exit(loader.status)


def _pin(failures: Sequence[Fuzzed], path: Path, loader: Loader) -> None:
    from purecore.workspace.editing.pinning import blocks_for, saves_a_misfit

    compiled = loader.compile(path) if failures else None
    if compiled is None or (program := compiled.checked.program) is None:
        return
    written = {(each.artifact, each.id) for each in program.cases}
    blocks = []
    for name, case in ((each.result.test, each.case) for each in failures if each.case):
        if (name, case.id) in written:
            click.echo(printable(f"`{name}` has this failure already, as the case `{case.id}`."), err=True)
        elif name not in program.artifacts or saves_a_misfit(case, program):
            click.echo(printable(f"The failure of `{name}` does not fit the suite, and was not pinned."), err=True)
        else:
            blocks += blocks_for([case], compiled, program, program.artifacts[name])
    if blocks:
        add_blocks(blocks, compiled.checked, loader)
        click.echo(printable(f"Pinned {counted(len(blocks), 'case')} in `{path}`."), err=True)
