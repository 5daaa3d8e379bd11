"""`purecore lsp`."""

from __future__ import annotations

import gc
import logging
import signal
import sys
from contextlib import suppress

import click


@click.command("lsp")
# Some editors' clients add this to every server's command.
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)
@click.pass_context
def command(context: click.Context) -> None:
    """Run the language server on standard input and output."""
    from purecore.lsp.server import Server

    # pygls logs every refused request with a traceback, though the editor has been told why.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    # A process that lives for days must collect its garbage sooner than one that compiles and ends.
    gc.set_threshold(5_000)
    signal.signal(signal.SIGTERM, _end_with_children)
    server = Server()
    # pygls closes the stream that it is given.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        server.start_io(stdout=output)
    # The protocol asks for this status when the editor leaves without a shutdown.
    context.exit(0 if server.protocol.was_shut_down else 1)


def _end_with_children(number: int, frame: object) -> None:
    """A test that a lens started would otherwise go on sending calls."""
    import psutil

    for child in psutil.Process().children():
        with suppress(psutil.Error):
            child.terminate()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
