"""Renders a template test outside a run, for someone to look at."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing

from purecore.model.logic.artifacts import RESULT, Action, Artifact
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.plan.claims import TemplateTest
from purecore.runtime.datasets.records import Record
from purecore.runtime.datasets.rows import Unreadable
from purecore.runtime.datasets.sending import open_records, unsendable
from purecore.runtime.templates.folders import Folder, Unrenderable
from purecore.runtime.templates.material import Material
from purecore.runtime.templates.renderings import Rendering
from purecore.runtime.templates.sandbox import Template

_SECONDS = 5.0


def preview_template(
    test: TemplateTest, artifacts: Mapping[str, Artifact], folder: Folder, record: str | None = None
) -> Rendering:
    """With the declared logic's result, and the record of that key or else the first. Raises `Unrenderable`."""
    template = Template(test.file, folder, _SECONDS)
    artifact = None if test.artifact is None else artifacts[test.artifact]
    if isinstance(artifact, Action):
        raise Unrenderable("unobservable", f"`{artifact.name}` is an action, so only real code gives it a result.")
    material = Material(test, artifact, _record(test, artifact, folder, record))
    if artifact is not None:
        if finding := unsendable(artifact, material.inputs, artifacts, has_fixtures=False):
            raise Unrenderable(finding.code, finding.message)
        try:
            material.values[RESULT] = Interpreter(artifacts).run(artifact, material.inputs).result
        except EvaluationError as fault:
            raise Unrenderable("crashed", f"`{artifact.name}` has no result for these values ({fault.code}).") from None
    return material.shown(template, material.render(template))


def _record(test: TemplateTest, artifact: Artifact | None, folder: Folder, key: str | None) -> Record | None:
    if test.dataset is None:
        return None
    try:
        records = open_records(folder.find(test.dataset.file), test.dataset, test.columns, artifact)
        with closing(records.each(lambda case: key in (None, case))) as wanted:
            found = next(wanted, None)
    except Unreadable as fault:
        raise Unrenderable(fault.code, str(fault)) from None
    if found is None:
        raise Unrenderable("no_records", f"`{test.dataset.file}` has no record `{key}`.")
    if found.problem is not None:
        raise Unrenderable(found.problem.code, found.problem.message)
    return found
