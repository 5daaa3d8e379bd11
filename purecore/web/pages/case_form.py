"""The form for a case. Its state is the text of its fields, so one that is refused comes back exactly as typed.

Each value has a control that suits its type. Since a case may break the contract on purpose, each can instead be
written as a literal. A value that its control could not hold unchanged starts that way.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from typing import NamedTuple, TypeVar
from urllib.parse import quote

import attrs

from purecore.grammar.lexing.literals import QUOTED
from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact, ValidationSet
from purecore.model.logic.flows import Flow, WalkStep
from purecore.model.logic.outcomes import Expectation, Rejection, Save
from purecore.model.values import Value, is_number, same
from purecore.model.values.datetimes import as_date
from purecore.workspace.editing.drafts import (
    CaseDraft,
    Unreadable,
    Values,
    calls_text,
    literal_text,
    new_case,
    read_calls,
    read_expression,
    read_literal,
)

Texts = Mapping[str, str]
_Read = TypeVar("_Read")

# Records any deeper are written as literals, which also ends a recursive type.
_DEEPEST = 3
_MOST_CHOICES = 500
_QUOTED = re.compile(rf"{QUOTED}|`[^`]+`")


class Control(NamedTuple):
    """`widget` is choice, number, date, text, secret, record, or literal if nothing else will do."""

    key: str
    field: t.Field
    widget: str
    choices: tuple[str, ...] = ()
    children: tuple[Control, ...] = ()


def _controls(prefix: str, fields: Iterable[t.Field], depth: int = 1) -> tuple[Control, ...]:
    return tuple(_control(f"{prefix}/{quote(field.name, safe='')}", field, depth) for field in fields)


def _control(key: str, field: t.Field, depth: int) -> Control:
    branches = t.alternatives(field.type)
    if any(branch.secret for branch in branches):
        return Control(key, field, "secret" if isinstance(branches[0], t.StringType) else "literal")
    members = [t.named_values(branch) for branch in branches]
    if all(members) and sum(map(len, members)) <= _MOST_CHOICES:
        return Control(key, field, "choice", tuple(literal_text(each) for some in members for each in some))
    match t.resolved(t.without_null(field.type)):
        case t.IntType() | t.DecimalType() | t.DateType() as bounded:
            return Control(key, field, "date" if isinstance(bounded, t.DateType) else "number")
        case t.StringType():
            return Control(key, field, "text")
        case t.RecordType() as record if record.fields and depth < _DEEPEST:
            return Control(key, field, "record", children=_controls(key, record.fields, depth + 1))
    return Control(key, field, "literal")


def _flattened(controls: Iterable[Control]) -> Iterator[Control]:
    for control in controls:
        yield control
        yield from _flattened(control.children)


def _own_text(control: Control, value: Value) -> str:
    """The value as its control holds it, or nothing if it cannot."""
    match control.widget:
        case "choice":
            return next((each for each in control.choices if same(read_literal(each), value)), "")
        case "number":
            return literal_text(value) if is_number(value) and len(literal_text(value)) < 300 else ""
        case "date":
            return literal_text(value) if type(value) is date else ""
        case "text" | "secret":
            return value if isinstance(value, str) and value.isprintable() else ""
    return ""


def _fill(controls: Iterable[Control], values: Values, texts: dict[str, str]) -> None:
    for control in controls:
        if control.field.name not in values:
            continue
        value = values[control.field.name]
        if isinstance(value, dict) and value and value.keys() <= {child.field.name for child in control.children}:
            _fill(control.children, value, texts)
        elif text := _own_text(control, value):
            texts[control.key] = text
        else:
            texts[f"{control.key}:raw"] = "on"
        texts[f"{control.key}:literal"] = literal_text(value)


class CaseForm:
    """`errors` gains a message for each field that `draft` could not read."""

    def __init__(self, artifact: Artifact, texts: Texts) -> None:
        self.artifact, self.texts = artifact, dict(texts)
        self.errors: dict[str, str] = {}
        self.inputs = _controls("given", artifact.parameters)
        self.outputs = _controls("expect", artifact.outputs)
        self._by_key = {each.key: each for each in _flattened((*self.inputs, *self.outputs))}
        self.rules = [rule.name for rule in artifact.rules] if isinstance(artifact, ValidationSet) else []
        self.flow = artifact if isinstance(artifact, Flow) else None

    def fill(self, draft: CaseDraft) -> None:
        case = draft.case
        self.texts |= {"id": case.id, "name": case.name, "description": case.description}
        self.texts["steps"] = calls_text((step.label, step.arguments) for step in case.steps or ())
        self.texts["conditions"] = "\n".join(draft.conditions)
        self._tick("anonymous", case.anonymous)
        _fill(self.inputs, case.inputs, self.texts)
        self.fill_expectation(case.expect)

    def fill_expectation(self, expect: Expectation) -> None:
        texts = self.texts = {key: text for key, text in self.texts.items() if not key.startswith("expect")}
        stated = {} if expect.bool_result is None else {"result": expect.bool_result}
        _fill(self.outputs, expect.outputs or stated, texts)
        texts["expect.terminal"] = expect.terminal or ""
        if expect.rejected:
            texts |= {"expect.parameter": expect.rejected.parameter, "expect.code": expect.rejected.code}
        self._tick("expect.rules", expect.failed_rules is not None)
        for rule in expect.failed_rules or ():
            self._tick(f"expect.rule/{rule}", True)
        texts["expect.saves"] = calls_text((save.entity, save.fields) for save in expect.saves or ())
        self._tick("expect.no_saves", expect.saves == ())
        texts["expect.calls"] = calls_text((name, {}) for name in expect.called_artifacts or ())
        self._tick("expect.no_calls", expect.called_artifacts == ())

    def draft(self) -> CaseDraft:
        text = self.text
        if not text("id").strip():
            self.errors["id"] = "Give the case an id."
        steps = (WalkStep("", label, "", None, values) for label, values in self._read("steps", read_calls) or ())
        case = new_case(text("id").strip(), self._values(self.inputs), self._expectation(), steps)
        conditions = tuple(line for line in text("conditions").split("\n") if line.strip())
        self._read("conditions", lambda _: list(map(read_expression, conditions)))
        case = attrs.evolve(case, name=text("name"), description=text("description"), anonymous=bool(text("anonymous")))
        return CaseDraft(case, conditions)

    def text(self, key: str) -> str:
        return self.texts.get(key, "")

    def under(self, prefix: str) -> dict[str, str]:
        return {key.removeprefix(prefix): text for key, text in self.texts.items() if key.startswith(prefix)}

    def has_field(self, key: str) -> bool:
        """The contract may have changed since a form was typed."""
        if key.startswith("expect.rule/"):
            return key.partition("/")[2] in self.rules
        return "/" not in key or key in self._by_key

    def is_record(self, key: str) -> bool:
        """Whether it is shown as its members."""
        return key in self._by_key and bool(self._by_key[key].children) and not self.text(f"{key}:raw")

    def _expectation(self) -> Expectation:
        text, outputs = self.text, self._values(self.outputs)
        parameter, code = text("expect.parameter").strip(), text("expect.code").strip()
        if bool(parameter) != bool(code):
            self.errors["expect.code"] = "A rejection needs both the input at fault and a code."
        failing = tuple(rule for rule in self.rules if text(f"expect.rule/{rule}"))
        saves, calls = self._listed("saves"), self._listed("calls")
        if any(values for _, values in calls or ()):
            self.errors["expect.calls"] = "Give only the names of the artifacts."
        return Expectation(
            rejected=Rejection(parameter, code) if code else None,
            outputs=outputs or None,
            failed_rules=failing if failing or text("expect.rules") else None,
            terminal=text("expect.terminal") or None,
            saves=None if saves is None else tuple(Save(*each) for each in saves),
            called_artifacts=None if calls is None else tuple(name for name, _ in calls),
        )

    def _listed(self, what: str) -> list[tuple[str, Values]] | None:
        listed = self._read(f"expect.{what}", read_calls)
        if not self.text(f"expect.no_{what}"):
            return listed
        if listed:
            self.errors[f"expect.{what}"] = "This is filled in, and also ticked as none."
        return []

    def _values(self, controls: Iterable[Control]) -> dict[str, Value]:
        """A field that is left blank gives no value."""
        values: dict[str, Value] = {}
        for control in controls:
            key, name = control.key, control.field.name
            is_literal = control.widget == "literal" or bool(self.text(f"{key}:raw"))
            if control.children and not is_literal:
                if members := self._values(control.children):
                    values[name] = members
            elif control.widget in ("text", "secret") and not is_literal:
                if self.text(key):
                    values[name] = self.text(key)
            elif (text := self.text(f"{key}:literal" if is_literal else key)).strip():
                try:
                    values[name] = read_literal(_uncommented(text)) if is_literal else _read_own(control, text.strip())
                except Unreadable as reason:
                    self.errors[key] = str(reason)
            elif is_literal and any(self.text(each.key).strip() for each in _flattened([control])):
                self.errors[key] = "The literal is empty, but a value was typed. Untick `literal` to keep or clear it."
        return values

    def _read(self, key: str, read: Callable[[str], _Read]) -> _Read | None:
        try:
            return read(_uncommented(self.text(key))) if self.text(key).strip() else None
        except Unreadable as reason:
            self.errors[key] = str(reason)
            return None

    def _tick(self, key: str, ticked: bool) -> None:
        self.texts[key] = "on" if ticked else ""


def _uncommented(text: str) -> str:
    """Only the value of what is typed is written, so a comment in it would be lost."""
    if "#" in _QUOTED.sub("", text):
        raise Unreadable("A comment cannot be saved from here. Put it in the description, or in the file.")
    return text


def _read_own(control: Control, text: str) -> Value:
    if control.widget == "date":
        if (day := as_date(text)) is None:
            raise Unreadable("Write a date that exists, such as `2024-02-29`.")
        return day
    if control.widget == "number":
        if not re.fullmatch(r"-?([0-9][0-9_]*(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]+)?", text):
            raise Unreadable("Write a number, such as `12.50`, with no comma. For any other value, tick `literal`.")
        # People write `.5` and `007`, which the language does not.
        return read_literal(re.sub(r"^(-?)0*(?=[0-9])", r"\1", re.sub(r"^(-?)\.", r"\g<1>0.", text)))
    return read_literal(text)
