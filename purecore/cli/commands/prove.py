"""`purecore prove`."""

from __future__ import annotations

from pathlib import Path

import click

from purecore.cli.declared import add_blocks
from purecore.cli.loader import Loader, print_diagnostics
from purecore.cli.options import config_option, format_option, paths_argument, profile_option, seed_option
from purecore.cli.status import Status, Unable, wants_colour
from purecore.model.source.suggestions import counted
from purecore.reporting.text import printable
from purecore.workspace.files import real_path


@click.command("prove")
@paths_argument
@click.option("--pin", is_flag=True, help="Append each counterexample to its suite as a case.")
@format_option("text", "json")
@config_option
@profile_option
@seed_option
@click.pass_context
def command(
    context: click.Context,
    paths: tuple[Path, ...],
    pin: bool,
    output_format: str,
    config: Path | None,
    seed: int | None,
) -> None:
    """Prove each policy and `always` line, or find inputs that break it.

    Exits with 1 unless every policy is proved.
    """
    from purecore.analysis.proofs import Verdict, always_policies, prove
    from purecore.reporting.proofs import proof_text, proofs_json, proofs_summary
    from purecore.workspace.editing.pinning import counterexample_block

    if pin and Path("-") in paths:
        raise Unable("`--pin` writes to the suite, so it needs a file and not standard input.")
    loader = Loader(config=config, seed=seed)
    # A library's policy belongs to the first suite that uses it, where a case can be run, so suites go first.
    sources = [each for selected in loader.select(paths) if (each := loader.check(selected.path))]
    proofs = []
    for checked in sorted(sources, key=lambda each: each.is_library):
        print_diagnostics(loader.unseen(checked.diagnostics))
        if checked.has_errors:
            loader.note(Status.FOUND)
        if checked.has_errors or (declared := checked.declared) is None:
            continue
        blocks = []
        for policy in (*declared.program.policies, *always_policies(declared.program)):
            if not loader.is_new((real_path(policy.span.source.path), policy.name)):
                continue
            proof = prove(policy, declared.program, checked.suite.seed if checked.suite else 0)
            proofs.append((proof, declared.program))
            loader.note(Status.OK if proof.verdict is Verdict.PROVED else Status.FOUND)
            if output_format == "text":
                click.echo(proof_text(proof, declared.program), color=wants_colour(err=False))
            if pin and proof.verdict is Verdict.REFUTED:
                if block := counterexample_block(proof, declared):
                    blocks.append(block)
                else:
                    click.echo(printable(f"`{policy.name}` has a pinned counterexample already."), err=True)
        if blocks:
            add_blocks(blocks, checked, loader)
            click.echo(printable(f"Pinned {counted(len(blocks), 'counterexample')} in `{checked.path}`."), err=True)
    if output_format == "json":
        click.echo(proofs_json(proofs))
    elif proofs:
        click.echo(proofs_summary([proof for proof, _ in proofs]), err=True)
    if not proofs and loader.status is Status.OK:
        raise Unable("There is no policy to prove.")
    context.exit(loader.status)
