"""Strings shaped like injections, which do no harm where they are interpreted but leave a sign that they were."""

from __future__ import annotations

from collections.abc import Mapping


def security_markers() -> Mapping[str, str]:
    return {
        # It only joins two literals, into `purecore-sql`, so it widens no condition and starts no statement.
        "sql": "purecore-'||'sql",
        # Arithmetic runs no command. It gives `purecore-102947`.
        "shell": "purecore-$((7919*13))",
        # It climbs back out of its own folder and no further, to `purecore-path`.
        "path": "purecore-up/../purecore-path",
        # It gives `purecore-134419`.
        "template": "purecore-{{7907*17}}",
        # An unknown element runs and loads nothing. It shows unescaped in a page that trusts it.
        "markup": "<purecore-mark>x</purecore-mark>",
    }


def short_markers() -> Mapping[str, str]:
    """What is left of each marker where a type has no room for the whole."""
    return {"sql": "'||'", "shell": "$((1))", "path": "a/../b", "template": "{{1}}", "markup": "<x-y>"}


def lone_quotes() -> tuple[str, str]:
    """A marker and its short form. Pasted into SQL or a shell command, it is a syntax error, so nothing runs."""
    return "purecore-'quote", "p'q"


def marker_in(text: str) -> str | None:
    markers = (*security_markers().values(), *short_markers().values(), *lone_quotes())
    return next((each for each in markers if each in text), None)
