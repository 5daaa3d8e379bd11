"""The `purecore` command."""

from __future__ import annotations

import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from purecore import __version__
from purecore.cli import commands
from purecore.cli.status import Status, Unable, describe_os_error
from purecore.errors import JobError


class Commands(click.Group):
    """Finds each command in its module, and gives every command the same ways to fail."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = Path(commands.__file__).parent.glob("[a-z]*.py")
        return sorted(module.stem.removesuffix("_") for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in Path(commands.__file__).parent.glob("[a-z]*.py"):
            if module.stem.removesuffix("_") == cmd_name:
                command: click.Command = import_module(f"{commands.__name__}.{module.stem}").command
                return command
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        known = self.list_commands(ctx)
        if args[0] not in known and not ctx.resilient_parsing:
            from purecore.model.source.suggestions import nearest_word

            if nearest := nearest_word(args[0], known):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {nearest!r}?")
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # `--help` and `--version` do their work here.
        with _shared_failures(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _shared_failures(ctx):
            return super().invoke(ctx)


@contextmanager
def _shared_failures(context: click.Context) -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        context.exit(Status.INTERRUPTED)
    except BrokenPipeError:
        context.exit(Status.PIPE_CLOSED)
    except JobError as error:
        raise Unable(str(error)) from None
    except OSError as error:
        raise Unable(describe_os_error(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, "--version", "-V", message="purecore %(version)s")
def cli() -> None:
    """Check, compile and run PureCore test suites.

    The exit status is 0 when all is well, 1 when something was found, and 2 when the job could not be done.
    """


def main() -> None:
    # Compiling makes many small objects and few cycles, so frequent collections would be wasted.
    gc.set_threshold(100_000)
    _prepare_streams()
    try:
        cli(prog_name="purecore")
    finally:
        _drop_unwritable_output()
        # Nor is there any need to search for cycles on the way out.
        gc.freeze()


def _prepare_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            # The caller closed it.
            setattr(sys, name, Path(os.devnull).open("r+", encoding="utf-8"))  # noqa: SIM115
    if isinstance(raw := sys.stdout.buffer, io.FileIO):
        # Under PYTHONUNBUFFERED a write may stop short in silence. A buffer finishes it or raises.
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), line_buffering=True)
    # Output is UTF-8 under any locale. A file name that is not text is still shown.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _drop_unwritable_output() -> None:
    """Python flushes once more on leaving, and would complain again of a closed pipe or a full disk."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
