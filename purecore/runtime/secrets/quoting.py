"""Words for the shell commands that reports print, with variables in place of secrets."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Mapping

from purecore.runtime.secrets import hidden
from purecore.runtime.secrets.given import header_secrets, private_settings


def variable_for(name: str) -> str:
    return re.sub("[^A-Z0-9]", "_", f"PURECORE_{name}".upper())


def stand_ins(environment: Mapping[str, str], headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The variable for each secret that the user gave: the one that it was read from, or one named for its header."""
    variables: dict[str, str] = {}
    for name, text in headers:
        if secrets := header_secrets(name, text):
            # The token after a scheme, or one cookie of several, may also stand alone.
            variables |= {secret: variable_for(f"{name}_{n}") for n, secret in enumerate(secrets, 1)}
            variables[text] = variable_for(name)
    for name, text in environment.items():
        variables[text] = name if name.isascii() and name.isidentifier() else variable_for(name)
    return variables


def command_stand_ins(command: str) -> dict[str, str]:
    """The variable for each value that a command sets. The shell stops if one is unset, or another target would run."""
    variables: dict[str, str] = {}
    for name, written, _ in private_settings(command):
        if written and written not in variables:
            variable = variable_for(name.lstrip("-"))
            while f"{{{variable}?}}" in variables.values():
                variable += "_"
            variables[written] = f"{{{variable}?}}"
    return variables


def shell_word(text: str, variables: Mapping[str, str]) -> str:
    """`variables` has what follows the `$` for each secret."""
    # No argument of a command can hold NUL, so it can fence a variable's name.
    fenced = {secret: f"\0{name}\0" for secret, name in variables.items()}
    parts = hidden(text.replace("\0", ""), fenced).split("\0")
    words = (f'"${part}"' if n % 2 else shlex.quote(part) for n, part in enumerate(parts) if part)
    return "".join(words) or "''"


def header_word(name: str) -> str:
    """Any header that the user gave may be a secret, whatever its name."""
    return f'{shlex.quote(name + ": ")}"${variable_for(name)}"'
