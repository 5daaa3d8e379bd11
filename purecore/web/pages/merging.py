"""Merges a case's form with the case as the file now has it, field by field, against the case as it was opened.

A form carries its opening texts in `opened`. Where both sides changed a field, it keeps what was typed and gains
`take/FIELD`, the author's choice. What was typed for an input that has gone is shown under `lost/FIELD`.
"""

from __future__ import annotations

import hmac
import json
import os
from collections.abc import Iterator, Mapping

from purecore.model.plan.cases import Case
from purecore.web.pages.case_form import CaseForm, Texts
from purecore.workspace.editing.drafts import CaseDraft, shown
from purecore.workspace.subjects import Subject

_SEAL_KEY = os.urandom(32)
_PLAIN_FIELDS = ("id", "name", "description", "steps", "conditions", "anonymous")


def opening_texts(case: Case, subject: Subject) -> dict[str, str]:
    """A masked value has a seal, which shows that it has changed and nothing more."""
    masked, plain = CaseForm(subject.artifact, {}), CaseForm(subject.artifact, {})
    masked.fill(draft := shown(case, subject))
    plain.fill(CaseDraft(case, draft.conditions))
    seals = {
        f"{_field_of(key)}:seal": hmac.new(_SEAL_KEY, ascii(text).encode(), "sha256").hexdigest()[:16]
        for key, text in plain.texts.items()
        if text != masked.text(key) and not plain.is_record(_field_of(key))
    }
    return {key: text for key, text in (masked.texts | seals).items() if text}


def opened_of(texts: Texts) -> dict[str, str]:
    try:
        return {key: text for key, text in json.loads(texts.get("opened", "")).items() if isinstance(text, str)}
    except (ValueError, AttributeError, RecursionError):
        return {}


def is_edited(texts: Texts) -> bool:
    base = opened_of(texts)
    mine = _typed(texts, base)
    return any(_value(mine, field) != _value(base, field) for field in _fields(base, mine))


def merge(form: CaseForm, theirs: Texts | None) -> bool:
    """Bring the form up to date with `theirs`, if the file has the case. Returns whether the author must be asked."""
    base = opened_of(form.texts)
    mine, now = _typed(form.texts, base), base if theirs is None else theirs
    merged = {key: text for key, text in form.texts.items() if not _is_field(key)}
    must_ask = False
    for field in _fields(base, mine, now):
        was, typed, written = _value(base, field), _value(mine, field), _value(now, field)
        is_mine = merged.get(f"take/{field}") != "theirs" and typed != was
        if not form.has_field(field):
            if typed and (is_mine or theirs is None):
                merged[f"lost/{field}"], must_ask = text_of(mine, field), True
            continue
        if not is_mine:
            merged.pop(f"take/{field}", None)
        elif written not in (was, typed):
            merged[f"take/{field}"], must_ask = "mine", True
        merged |= {key: text for key, text in (mine if is_mine else now).items() if _is_within(key, field)}
    form.texts = {key: text for key, text in merged.items() if not key.endswith(":seal")}
    form.texts["opened"] = json.dumps({key: text for key, text in now.items() if form.has_field(_field_of(key))})
    return must_ask


def text_of(texts: Texts, field: str) -> str:
    """A field's value, for someone to read."""
    parts = {key: text for key, text in _value(texts, field).items() if not key.endswith((":raw", ":seal"))}
    names = {key: _field_of(key).removeprefix(field).strip("/") for key in parts}
    return ", ".join(f"{names[key]}: {text}" if names[key] else text for key, text in parts.items())


def _is_field(key: str) -> bool:
    return key in _PLAIN_FIELDS or key.startswith(("given/", "expect/", "expect."))


def _field_of(key: str) -> str:
    return key.removesuffix(":raw").removesuffix(":literal").removesuffix(":seal")


def _is_within(key: str, field: str) -> bool:
    return _field_of(key) == field or key.startswith(f"{field}/")


def _typed(texts: Texts, base: Texts) -> dict[str, str]:
    seals = {key: text for key, text in base.items() if key.endswith(":seal")}
    untouched = {key: text for key, text in base.items() if texts.get(key) == _through_browser(text)}
    return {key: text for key, text in texts.items() if _is_field(key)} | untouched | seals


def _through_browser(text: str) -> str:
    """What a field that opened with this text sends back."""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\N{REPLACEMENT CHARACTER}")


def _paths(key: str) -> Iterator[str]:
    """The records that a field is in, from the outermost, and then the field."""
    parts = _field_of(key).split("/")
    return ("/".join(parts[:end]) for end in range(1, len(parts) + 1))


def _fields(*sides: Mapping[str, str]) -> list[str]:
    """A record's members are merged one by one, unless some side has it as one literal."""
    found = (
        next((path for path in _paths(key) if any(each.get(f"{path}:raw") for each in sides)), _field_of(key))
        for side in sides
        for key, text in side.items()
        if text and (not key.endswith(":literal") or side.get(f"{_field_of(key)}:raw"))
    )
    return list(dict.fromkeys(found))


def _value(texts: Texts, field: str) -> dict[str, str]:
    """The texts that count: of a control and its literal, only the one that is shown."""

    def counts(key: str) -> bool:
        literal = next((path for path in _paths(key) if texts.get(f"{path}:raw")), None)
        if key.endswith(":seal"):
            return True
        return key in (f"{literal}:raw", f"{literal}:literal") if literal else not key.endswith(":literal")

    return {key: text for key, text in texts.items() if text and _is_within(key, field) and counts(key)}
