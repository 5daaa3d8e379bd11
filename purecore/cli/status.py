"""Exit statuses, and the error for a job that cannot be done."""

from __future__ import annotations

import os
import sys
from enum import IntEnum
from typing import IO, Any

import click


class Status(IntEnum):
    """Of two statuses, the greater is the one to exit with."""

    OK = 0
    FOUND = 1
    UNABLE = 2
    # What a shell reports for a process that the signal ended.
    INTERRUPTED = 130
    PIPE_CLOSED = 141


class Unable(click.ClickException):
    """Ends the command with one message and status 2."""

    exit_code = Status.UNABLE

    def show(self, file: IO[Any] | None = None) -> None:
        print_error(self.message)


def print_error(message: str) -> None:
    from purecore.reporting.text import printable

    shown = "\n".join(map(printable, message.split("\n")))
    click.echo(f"{click.style('error', fg='red', bold=True)}: {shown}", err=True, color=wants_colour(err=True))


def describe_os_error(error: OSError) -> str:
    cause = error.strerror or str(error)
    return f"{cause}." if error.filename is None else f"`{error.filename}`: {cause}."


def wants_colour(*, err: bool = False) -> bool:
    """Whether to colour standard output, or standard error. `NO_COLOR` and `FORCE_COLOR` have the last word."""
    if os.environ.get("NO_COLOR"):
        return False
    stream = sys.stderr if err else sys.stdout
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.environ.get("TERM") != "dumb")
