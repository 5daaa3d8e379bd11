"""A repair, as text and as JSON. Only the payloads in the JSON keep their secrets, since a program will send them."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

import orjson

from purecore.model import types as t
from purecore.model.artifacts import Artifact
from purecore.model.masking import MASK, masked, masked_fields
from purecore.model.paths import ABSENT, Content
from purecore.model.values import Path, Value, is_number, moment_text, path_text, value_text
from purecore.reporting.text import printable
from purecore.runtime.repairing import Repaired

_LONGEST_SHOWN = 120


def payload_json(payload: Value) -> bytes:
    return orjson.dumps(_exact(payload), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def repair_json(outcome: Repaired, artifact: Artifact) -> bytes:
    diagnostics: list[Value] = [
        {
            "code": each.code,
            "parameter": each.parameter,
            "expected": each.expected,
            "actual": _masked_at(artifact.input_type, each.path or (), each.actual),
        }
        for each in outcome.complaints
    ]
    steps: list[Value] = []
    for change in outcome.changes:
        sides = {"before": change.before, "after": change.after}
        shown = {
            name: _masked_at(artifact.input_type, change.path, it) for name, it in sides.items() if it is not ABSENT
        }
        steps.append({"parameter": path_text(change.path), "code": change.code, "action": change.action, **shown})
    return payload_json(
        {
            "original": outcome.original,
            "diagnostics": diagnostics,
            "steps": steps,
            "repaired": outcome.repaired,
            "resolved": not outcome.obstacle,
            "reason": outcome.obstacle or None,
        }
    )


def repair_lines(outcome: Repaired, artifact: Artifact) -> Iterator[str]:
    def brief(path: Path, content: Content) -> str:
        text = "absent" if content is ABSENT else value_text(_masked_at(artifact.input_type, path, content))
        return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."

    rows = [("original", value_text(masked_fields(artifact.parameters, outcome.original)))]
    for each in outcome.complaints:
        found = "" if each.path is None or each.code == "missing" else f", found {brief(each.path, each.actual)}"
        rows.append(("fault", f"{each.parameter or '(payload)'}: {each.code}: expected {each.expected}{found}"))
    for change in outcome.changes:
        sides = f"{brief(change.path, change.before)} -> {brief(change.path, change.after)}"
        rows.append(("step", f"{path_text(change.path) or '(payload)'}: {change.action}: {sides}"))
    if outcome.changes:
        rows.append(("repaired", value_text(masked_fields(artifact.parameters, outcome.repaired))))
    yield from (f"{label:<9} {printable(text)}" for label, text in rows)
    if outcome.obstacle:
        yield f"Unresolved. {printable(outcome.obstacle)}"
    else:
        yield "Resolved." if outcome.changes else "Accepted as it is." if outcome.complaints else "Valid as it is."


def _masked_at(type: t.Type, path: Path, value: Value) -> Value:
    """A part is secret if its own type says so, or that of anything around it, in any branch of a union."""
    for part in path:
        branches = t.alternatives(type)
        if any(branch.secret for branch in branches):
            return MASK
        inner = [each.item for each in branches if isinstance(each, t.ListType | t.MapType)]
        for record in (each for each in branches if isinstance(each, t.RecordType)):
            inner.append(field.type if (field := record.field(str(part))) else record.others or t.ANY)
        type = t.either(inner or [t.ANY])
    return masked(type, value)


def _exact(value: Value) -> object:
    """A number keeps the digits that it was given with."""
    if isinstance(value, dict):
        return {name: _exact(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(_exact, value))
    if is_number(value):
        return orjson.Fragment(str(value) if isinstance(value, int) else format(value, "f"))
    return moment_text(value) if isinstance(value, date) else value
