"""`purecore completion`."""

from __future__ import annotations

import click
from click.shell_completion import BashComplete, FishComplete, ShellComplete, ZshComplete

_SHELLS: dict[str, type[ShellComplete]] = {"bash": BashComplete, "fish": FishComplete, "zsh": ZshComplete}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    \b
    bash:  eval "$(purecore completion bash)"
    zsh:   eval "$(purecore completion zsh)"
    fish:  purecore completion fish | source
    """
    click.echo(_SHELLS[shell](context.find_root().command, {}, "purecore", "_PURECORE_COMPLETE").source())
