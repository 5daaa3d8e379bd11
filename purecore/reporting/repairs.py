"""A repair, as text and as JSON. Only `payload_json`, which is for a file to send, keeps its secrets."""

from __future__ import annotations

from collections.abc import Iterator

import orjson

from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact
from purecore.model.types.masking import masked_with_strays
from purecore.model.values import Path, Temporal, Value, is_number, path_text, temporal_text, value_text
from purecore.model.values.paths import ABSENT, Content, Inputs
from purecore.reporting.text import printable
from purecore.runtime.repairing import Repaired
from purecore.runtime.secrets import Secrets, parts_hidden, texts_of
from purecore.runtime.secrets.given import inherited_secrets, is_secret_name

_LONGEST_SHOWN = 120


def payload_json(payload: Value) -> bytes:
    return orjson.dumps(_exact(payload), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def repair_json(outcome: Repaired, artifact: Artifact) -> bytes:
    outcome = _masked(outcome, artifact.input_type)
    diagnostics: list[Value] = [
        {"code": each.code, "parameter": each.parameter, "expected": each.expected, "actual": each.actual}
        for each in outcome.complaints
    ]
    steps: list[Value] = []
    for change in outcome.changes:
        sides = {"before": change.before, "after": change.after}
        shown = {name: it for name, it in sides.items() if it is not ABSENT}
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
    outcome = _masked(outcome, artifact.input_type)
    rows = [("original", value_text(outcome.original))]
    for each in outcome.complaints:
        found = "" if each.path is None or each.code == "missing" else f", found {_brief(each.actual)}"
        rows.append(("fault", f"{each.parameter or '(payload)'}: {each.code}: expected {each.expected}{found}"))
    for change in outcome.changes:
        sides = f"{_brief(change.before)} -> {_brief(change.after)}"
        rows.append(("step", f"{path_text(change.path) or '(payload)'}: {change.action}: {sides}"))
    if outcome.changes:
        rows.append(("repaired", value_text(outcome.repaired)))
    yield from (f"{label:<9} {printable(text)}" for label, text in rows)
    if outcome.obstacle:
        yield f"Unresolved. {printable(outcome.obstacle)}"
    else:
        yield "Resolved." if outcome.changes else "Accepted as it is." if outcome.complaints else "Valid as it is."


def _brief(content: Content) -> str:
    text = "absent" if content is ABSENT else value_text(content)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def _masked(outcome: Repaired, type: t.RecordType) -> Repaired:
    """The values are masked by their places, and then the sentences, which may quote them."""
    strays = [name for name in outcome.original if is_secret_name(name) and type.field(name) is None]
    secrets = Secrets((*inherited_secrets(), *texts_of([outcome.original[name] for name in strays])))

    def texts(given: Value) -> Value:
        if isinstance(given, dict):
            return {name: texts(member) for name, member in given.items()}
        if isinstance(given, list):
            return list(map(texts, given))
        return secrets.mask(given) if isinstance(given, str) else given

    def value(given: Value, path: Path = ()) -> Value:
        shown = masked_with_strays(type, given, path)
        secrets.add(parts_hidden(given, shown))
        return texts(shown)

    def payload(given: Inputs) -> Inputs:
        return {name: value(member, (name,)) for name, member in given.items()}

    def side(content: Content, path: Path) -> Content:
        return content if content is ABSENT else value(content, path)

    original, repaired = payload(outcome.original), payload(outcome.repaired)
    changes = [it._replace(before=side(it.before, it.path), after=side(it.after, it.path)) for it in outcome.changes]
    complaints = [it._replace(actual=value(it.actual, it.path or ())) for it in outcome.complaints]
    return outcome._replace(
        original=original,
        repaired=repaired,
        changes=changes,
        complaints=[it._replace(expected=secrets.mask(it.expected)) for it in complaints],
        obstacle=secrets.mask(outcome.obstacle),
    )


def _exact(value: Value) -> object:
    """A number keeps the digits that it was given with."""
    if isinstance(value, dict):
        return {name: _exact(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(_exact, value))
    if is_number(value):
        return orjson.Fragment(str(value) if isinstance(value, int) else format(value, "f"))
    return temporal_text(value) if isinstance(value, Temporal) else value
