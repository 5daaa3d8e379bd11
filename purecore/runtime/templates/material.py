"""The values that one rendering is made from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from markupsafe import escape

from purecore.model import types as t
from purecore.model.logic.artifacts import RESULT, Artifact
from purecore.model.logic.contracts import typed_inputs
from purecore.model.logic.evaluator import Evaluator
from purecore.model.logic.operators import EvaluationError
from purecore.model.plan.claims import TemplateTest
from purecore.model.source.similarity import folded
from purecore.model.types.masking import MASK, masked, masked_fields
from purecore.model.values import Value, same
from purecore.runtime.datasets.records import Record
from purecore.runtime.secrets import hidden, secrets_in
from purecore.runtime.templates.folders import Unrenderable
from purecore.runtime.templates.renderings import Rendering
from purecore.runtime.templates.sandbox import Template
from purecore.runtime.templates.stand_ins import StandIns, common_text

# One other rendering might agree with the real one by chance, as in a remainder or a rounded amount.
_TURNS, _ENOUGH = (3, 6, 1, 4, 0, 7, 2, 5), 4


class Material:
    """`values` are the given ones and the record's. Whoever runs the artifact on `inputs` adds its `result`."""

    def __init__(self, test: TemplateTest, artifact: Artifact | None, record: Record | None) -> None:
        self._record = record
        try:
            given = Evaluator().evaluate_each(test.given, {})
        except EvaluationError as fault:
            raise Unrenderable("bad_inputs", f"A `given` has no value: {fault}.") from None
        self.values = {**(record.values if record else {}), **given}
        self._fields: list[t.Field] = list(test.columns)
        self.inputs: dict[str, Value] = {}
        # The type of a result that may have been made from a secret.
        self._derived: t.Type | None = None
        if artifact is not None:
            self._fields += (*artifact.parameters, t.Field(RESULT, artifact.result_type))
            named = {each.name: self.values[each.name] for each in artifact.parameters if each.name in self.values}
            left_out = {each.name for each in artifact.parameters if each.optional and named.get(each.name) is None}
            self.inputs = typed_inputs(artifact, {name: named[name] for name in named if name not in left_out})
            self.values |= self.inputs
            self._derived = artifact.result_type if secrets_in(artifact.parameters, self.inputs) else None

    def secrets(self) -> list[str]:
        return secrets_in(self._fields, self.values)

    def render(self, template: Template) -> Rendering:
        """With the secrets in it, for the claims alone."""
        try:
            output = self._output(template, self.values, self._cells())
        except Unrenderable as fault:
            raise self._without_secrets(fault, template) from None
        return Rendering(template, output, self._record.case if self._record else None)

    def shown(self, template: Template, rendering: Rendering) -> Rendering:
        """What may be shown or stored: each secret is masked, and so is each word that changes when a secret does."""
        if not self._has_secrets():
            return rendering
        plain = _hidden(rendering.output, self.secrets())
        others = [text for text, rendered in self._with_stand_ins(template, plain) if rendered]
        if not others:
            message = (
                f"`{template.folder.name_of(template.path)}` fails if a secret has another value, so what it makes "
                "of the secret cannot be masked, and nothing is shown or stored. Do not look things up by a secret."
            )
            raise Unrenderable("unmaskable", message)
        output = common_text(plain, others)
        if output == rendering.output:
            return rendering
        return Rendering(template, output, rendering.record, reworks=output != plain)

    def _has_secrets(self) -> bool:
        return any(t.mentions_mark(each.type, "secret") for each in self._fields)

    def _cells(self) -> Mapping[str, Any]:
        return self._record.row.everything() if self._record else {}

    def _output(self, template: Template, values: Mapping[str, Value], cells: Mapping[str, Any]) -> str:
        return template.render({**dict.fromkeys(each.name for each in self._fields if each.optional), **values}, cells)

    def _without_secrets(self, fault: Unrenderable, template: Template) -> Unrenderable:
        if not self._has_secrets() or fault.code == "timeout":
            return fault
        message = _hidden(str(fault), self.secrets())
        others = [text for text, rendered in self._with_stand_ins(template, message) if not rendered]
        if others:
            return Unrenderable(fault.code, common_text(message, others))
        return Unrenderable(fault.code, f"{message.partition(': ')[0]}: it fails on the value of a secret.")

    def _with_stand_ins(self, template: Template, real: str) -> Iterator[tuple[str, bool]]:
        """Other outputs, or else error messages, with their own secrets masked, and whether each is an output."""
        secrets = self.secrets()

        def clashes(turn: int) -> bool:
            """A short stand-in may be a word of the page, which would then be masked for nothing."""
            values, _ = self._varied(StandIns(turn, ordered=False, signs=False))
            return _hidden(real, secrets_in(self._fields, values)) != real

        for count, turn in enumerate(sorted(_TURNS, key=clashes)[:_ENOUGH], 1):
            # The sandbox mixes a float with a plain decimal only.
            for ordered in (True, False):
                values, cells = self._varied(StandIns(turn, ordered=ordered, signs=count == _ENOUGH))
                try:
                    text, rendered = self._output(template, values, cells), True
                    break
                except Unrenderable as fault:
                    text, rendered = str(fault), False
            plain, _ = self._varied(StandIns(turn, ordered=False, signs=count == _ENOUGH))
            yield _hidden(text, [*secrets, *secrets_in(self._fields, plain)]), rendered

    def _varied(self, stand_ins: StandIns) -> tuple[dict[str, Value], dict[str, Any]]:
        shown = masked_fields(self._fields, self.values)
        if self._derived is not None and RESULT in shown:
            members = [each for type in t.walk(self._derived) for each in t.named_values(type)]
            shown[RESULT] = _only(members, shown[RESULT])
        values = stand_ins.replace(self.values, shown)
        # A template also reaches a secret column's own cell, under another spelling of its name.
        types = {folded(each.name): each.type for each in self._fields if t.mentions_mark(each.type, "secret")}
        cells = dict(self._cells())
        for name, cell in cells.items():
            if (type := types.get(folded(name))) is not None:
                cells[name] = stand_ins.replace(cell, masked(type, cell) if isinstance(cell, dict | list) else MASK)
        return values, cells


def _only(members: list[Value], value: Value) -> Value:
    """The value with all masked but these members, by which a template may look things up."""
    if isinstance(value, dict):
        return {name: _only(members, each) for name, each in value.items()}
    if isinstance(value, list):
        return [_only(members, each) for each in value]
    return value if isinstance(value, bool) or any(same(value, each) for each in members) else MASK


def _hidden(text: str, secrets: Iterable[str]) -> str:
    return hidden(text, {spelling: MASK for each in secrets for spelling in (each, str(escape(each)))})
