"""`purecore fmt`."""

from __future__ import annotations

import difflib
import io
from collections import Counter
from pathlib import Path

import click

from purecore.cli.loader import STDIN, Loader, print_diagnostics
from purecore.cli.options import paths_argument
from purecore.cli.status import Status, describe_os_error
from purecore.grammar.formatting.formatter import format_source
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Source
from purecore.model.source.suggestions import counted
from purecore.outputs import write_atomically
from purecore.reporting.text import printable
from purecore.workspace.files import decode_source, read_limited


@click.command("fmt")
@paths_argument
@click.option("--check", is_flag=True, help="Write nothing; name the files that would change, and exit 1 if any.")
@click.option("--diff", is_flag=True, help="Write nothing; print what would change, and exit 1 if anything.")
@click.pass_context
def command(context: click.Context, paths: tuple[Path, ...], check: bool, diff: bool) -> None:
    """Lay out source files in the one style.

    Each PATH is a file, a folder to search, or - to format standard input to standard output.
    """
    loader = Loader()
    writes = not (check or diff)
    tally: Counter[str] = Counter()
    for path, _ in loader.select(paths):
        try:
            tally[_format(loader, path, writes, diff)] += 1
        except OSError as error:
            loader.fail(describe_os_error(error))
            tally["failed"] += 1
    if tally and paths != (Path("-"),):
        changed = f"{'Formatted' if writes else 'Would format'} {counted(tally['changed'], 'file')}"
        failed = f"; {tally['failed']:,} failed" if tally["failed"] else ""
        click.echo(f"{changed}; {tally['unchanged']:,} unchanged{failed}.", err=True)
    context.exit(loader.status)


def _format(loader: Loader, path: Path, writes: bool, diff: bool) -> str:
    """Format one source, and say whether it `changed`, was `unchanged` or `failed`."""
    source = decode_source(str(path), _content(loader, path))
    text, errors, refusal = (None, (source,), "") if isinstance(source, Diagnostic) else format_source(source)
    if text is None or isinstance(source, Diagnostic):
        print_diagnostics(errors)
        loader.note(Status.FOUND)
        if refusal:
            loader.fail(f"`{path}` was left as it is. {refusal}")
        return "failed"

    if writes and path is STDIN:
        click.echo(text.encode(), nl=False)
    if text == source.text:
        return "unchanged"
    if diff:
        click.echo(_difference(source, text).encode(errors="surrogateescape"), nl=False)
    elif not writes:
        click.echo(printable(str(path)))
    elif path is not STDIN:
        write_atomically(path, text.encode(), replacing=source.text.encode())
    loader.note(Status.OK if writes else Status.FOUND)
    return "changed"


def _content(loader: Loader, path: Path) -> bytes:
    if path is STDIN:
        return loader.stdin or b""
    with path.open("rb") as file:
        return read_limited(file)


def _difference(source: Source, text: str) -> str:
    """A unified diff that `patch` applies, for which a line ends only at a line feed."""
    before, after = (io.StringIO(each, newline="\n").readlines() for each in (source.text, text))
    lines = difflib.unified_diff(before, after, source.path, source.path)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
