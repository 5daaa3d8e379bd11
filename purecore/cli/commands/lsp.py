"""`purecore lsp`."""

from __future__ import annotations

import click


@click.command("lsp")
# Some editors' clients add this to every server's command.
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)
def command() -> None:
    """Run the language server on standard input and output."""
    from purecore.lsp.server import Server

    Server().start_io()
