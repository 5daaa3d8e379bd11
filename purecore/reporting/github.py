"""Diagnostics as GitHub Actions workflow commands, which become annotations on a pull request."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from purecore.model.source.diagnostics import Diagnostic
from purecore.reporting.records import place_of
from purecore.reporting.text import printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render_github(diagnostics: Iterable[Diagnostic]) -> str:
    return "".join(map(_command, diagnostics))


def _command(found: Diagnostic) -> str:
    place = place_of(found.span)
    properties = {"file": place.path, "line": place.line, "endLine": place.end_line}
    if place.line == place.end_line:
        # GitHub refuses columns on an annotation of several lines.
        properties |= {"col": place.column, "endColumn": place.end_column}
    properties["title"] = f"PureCore {found.code}"

    lines = [found.message]
    for label in found.labels:
        other = place_of(label.span)
        lines.append(f"{other.path}:{other.line}:{other.column}: {label.message}")
    if found.help:
        lines.append(found.help)
    return workflow_command(found.severity, properties, lines)


def workflow_command(severity: str, properties: Mapping[str, object], lines: Iterable[str]) -> str:
    settings = ",".join(f"{key}={printable(str(value).translate(_IN_PROPERTY))}" for key, value in properties.items())
    message = "\n".join(map(printable, lines)).translate(_IN_MESSAGE)
    return f"::{severity} {settings}::{message}\n"
