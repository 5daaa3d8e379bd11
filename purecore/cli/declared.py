"""What the commands that work on declarations share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import click

from purecore.cli.loader import STDIN, Loader
from purecore.cli.status import Unable
from purecore.model.source.suggestions import listed, nearest_word
from purecore.workspace import Checked

if TYPE_CHECKING:
    from purecore.grammar.nodes.checks import Case

_Thing = TypeVar("_Thing")


def chosen(name: str, declared: Mapping[str, _Thing], what: str) -> _Thing:
    if name in declared:
        return declared[name]
    nearest = nearest_word(name, declared)
    hint = f" Did you mean `{nearest}`?" if nearest else f" Use {listed(declared)}." if 0 < len(declared) <= 12 else ""
    raise Unable(f"There is no {what} `{name}`.{hint}")


def add_blocks(blocks: Sequence[Case], checked: Checked, loader: Loader) -> None:
    """Append to the file, or print the whole new source if it came from standard input."""
    from purecore.grammar.formatting.quoting import Unprintable
    from purecore.workspace.editing import pinning

    try:
        text = pinning.text_with(blocks, checked, loader.config_for(checked.path))
        if checked.path is STDIN:
            click.echo(text.encode(), nl=False)
        else:
            pinning.save(text, checked)
    except (pinning.NotPinned, Unprintable) as reason:
        raise Unable(f"`{checked.path}` was left as it is. {reason}") from None
