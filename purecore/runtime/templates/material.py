"""The values that one rendering is made from."""

from __future__ import annotations

from purecore.model import types as t
from purecore.model.artifacts import RESULT, Artifact
from purecore.model.checks import TemplateTest
from purecore.model.contracts import typed_inputs
from purecore.model.evaluator import Evaluator
from purecore.model.operators import Fault
from purecore.model.values import Value
from purecore.runtime.datasets.records import Record
from purecore.runtime.secrets import secrets_in
from purecore.runtime.templates.folders import Unrenderable
from purecore.runtime.templates.renderings import Rendering
from purecore.runtime.templates.sandbox import Template


class Material:
    """`values` are the given ones and the record's. Whoever runs the artifact on `inputs` adds its `result`."""

    def __init__(self, test: TemplateTest, artifact: Artifact | None, record: Record | None) -> None:
        self._record = record
        try:
            given = Evaluator().evaluate_each(test.given, {})
        except Fault as fault:
            raise Unrenderable("bad_inputs", f"A `given` has no value: {fault}.") from None
        self.values = {**(record.values if record else {}), **given}
        self._fields: list[t.Field] = list(test.columns)
        self.inputs: dict[str, Value] = {}
        if artifact is not None:
            self._fields += (*artifact.parameters, t.Field(RESULT, artifact.result_type))
            named = {each.name: self.values[each.name] for each in artifact.parameters if each.name in self.values}
            left_out = {each.name for each in artifact.parameters if each.optional and named.get(each.name) is None}
            self.inputs = typed_inputs(artifact, {name: named[name] for name in named if name not in left_out})
            self.values |= self.inputs

    def secrets(self) -> list[str]:
        return secrets_in(self._fields, self.values)

    def render(self, template: Template) -> Rendering:
        absent = dict.fromkeys(each.name for each in self._fields if each.optional)
        if self._record is None:
            return Rendering(template, template.render(absent | self.values, {}))
        output = template.render(absent | self.values, self._record.row.everything())
        return Rendering(template, output, self._record.case)
