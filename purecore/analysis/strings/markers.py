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
