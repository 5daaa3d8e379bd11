"""Diagnostics as a SARIF 2.1.0 log, for code-scanning services and viewers."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from purecore import __version__
from purecore.explanations import explanation
from purecore.model.source.diagnostics import Diagnostic, Fix
from purecore.model.source.spans import Span
from purecore.reporting.records import place_of
from purecore.reporting.text import printable

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_BRACES = str.maketrans({"{": "{{", "}": "}}"})


def render_sarif(diagnostics: Sequence[Diagnostic], failures: Sequence[str]) -> str:
    """`failures` say what could not be checked. Without them, a service would take its old alerts to be mended."""
    notifications = [{"level": "error", "message": _message(printable(failure))} for failure in failures]
    codes = sorted({str(found.code) for found in diagnostics})
    run = {
        "tool": {"driver": {"name": "PureCore", "version": __version__, "rules": [_rule(code) for code in codes]}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": notifications}],
        "defaultEncoding": "utf-8",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "columnKind": "unicodeCodePoints",
        "results": [_result(found, codes.index(found.code)) for found in diagnostics],
    }
    return json.dumps({"version": "2.1.0", "$schema": _SCHEMA, "runs": [run]}, indent=2, ensure_ascii=False) + "\n"


def _rule(code: str) -> dict[str, object]:
    rule: dict[str, object] = {"id": code}
    if page := explanation(code):
        # Plain text may have no layout, which rules out the page's examples and tables.
        plain = f"{page.summary} `purecore explain {code}` shows a wrong and a right example."
        rule |= {
            "name": page.name,
            "shortDescription": {"text": page.name.replace("-", " ").capitalize()},
            "fullDescription": _message(page.summary),
            "help": {**_message(plain), "markdown": page.markdown.translate(_BRACES)},
        }
    return rule


def _result(found: Diagnostic, rule_index: int) -> dict[str, object]:
    result: dict[str, object] = {
        "ruleId": str(found.code),
        "ruleIndex": rule_index,
        "level": str(found.severity),
        "message": _message(f"{found.message} {found.help}".rstrip()),
        "locations": [_location(found.span)],
    }
    if found.labels:
        result["relatedLocations"] = [
            {"id": number, "message": _message(label.message), **_location(label.span)}
            for number, label in enumerate(found.labels)
        ]
    if found.fix and found.fix.edits:
        result["fixes"] = [_fix(found.fix)]
    return result


def _message(text: str) -> dict[str, str]:
    """A viewer would take `{0}` for a placeholder, and `[text](target)` for a link."""
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": text.translate(_BRACES)}


def _fix(fix: Fix) -> dict[str, object]:
    by_path: dict[str, list[object]] = {}
    for edit in fix.edits:
        replacement = {"deletedRegion": _region(edit.span), "insertedContent": {"text": edit.replacement}}
        by_path.setdefault(edit.span.source.path, []).append(replacement)
    changes = [{"artifactLocation": _artifact(path), "replacements": edits} for path, edits in by_path.items()]
    return {"description": _message(fix.title), "artifactChanges": changes}


def _location(span: Span) -> dict[str, object]:
    return {"physicalLocation": {"artifactLocation": _artifact(span.source.path), "region": _region(span)}}


def _artifact(path: str) -> dict[str, str]:
    file = Path(path)
    # SARIF has the producer settle each `..`, since only it can see where a link leads.
    if ".." in file.parts:
        real, here = Path(os.path.realpath(file)), Path.cwd()
        file = real.relative_to(here) if real.is_relative_to(here) and not file.is_absolute() else real
    if file.is_absolute():
        return {"uri": file.as_uri()}
    return {"uri": quote(os.fsencode(file.as_posix())), "uriBaseId": "%SRCROOT%"}


def _region(span: Span) -> dict[str, int]:
    place, source = place_of(span), span.source
    if span.start == len(source.text) and place.line > 1 and place.column == 1:
        # In SARIF a final line break starts no line, so the end of the file is a column of the line that it ends.
        line, column = place.line - 1, span.start - source.line_starts[place.line - 2] + 1
        place = place._replace(line=line, column=column, end_line=line, end_column=column)
    return {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }
