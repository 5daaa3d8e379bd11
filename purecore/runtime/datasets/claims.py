"""Holds a test's claims against one record after another, and finds each `when` that none of them meets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.evaluator import MOST_STEPS, Names
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.printing import expression_text
from purecore.model.plan.claims import Claim
from purecore.model.values import Value
from purecore.runtime.checks.claims import interpreter_for, unless_it_holds, unseen_names
from purecore.runtime.checks.replies import first_failure
from purecore.runtime.datasets.rows import spelt_out
from purecore.runtime.results import Finding, Stopped, failed

if TYPE_CHECKING:
    from purecore.runtime.engine.context import TestContext


class _Incomplete(dict[str, Value]):
    """Names, of which some have no value. To read one of those raises `Stopped`."""

    def __init__(self, names: Names, lacking: Mapping[str, Finding]) -> None:
        super().__init__(names)
        self.lacking = lacking

    def get(self, name: str, default: Value = None) -> Value:  # type: ignore[override]
        if name in self.lacking:
            raise Stopped(self.lacking[name])
        return super().get(name, default)

    def read_comprehensions_of(self, expression: e.Expression) -> None:
        """A comprehension works on a plain copy of the names, where a lacking one would pass for null."""
        for node in e.walk(expression):
            for name in e.free_names(node) if isinstance(node, e.Aggregate) else ():
                self.get(name)


class Claims:
    def __init__(self, context: TestContext, claims: Sequence[Claim], artifact: Artifact | None) -> None:
        self._context, self._claims = context, claims
        self._unmet = dict.fromkeys(claim.when for claim in claims if claim.when is not None)
        read = {name for each in claims for part in (each.when, each.expected) if part for name in e.free_names(part)}
        self.names_read = read
        self._artifact, self._interpreter = artifact, interpreter_for(context.settings, artifact)
        self._all_were_tried = context.is_whole
        # Most claims read nothing that a target may fail to show.
        self._may_be_unseen = bool(unseen_names(context.settings, artifact, {}, read))

    def judge(self, names: dict[str, Value], gaps: Mapping[str, Finding] | None) -> Finding | None:
        """Each claim is tried even after one fails, so that its `when` counts as met."""
        if self._may_be_unseen or gaps:
            lacking = {**unseen_names(self._context.settings, self._artifact, names, self.names_read), **(gaps or {})}
            names = _Incomplete(names, lacking) if lacking else names
        findings = []
        for claim in self._claims:
            if finding := self._judged(claim, names):
                findings.append(finding)
        return first_failure(iter(findings)) if findings else None

    def pass_over(self) -> None:
        """A record could not be judged, and it might have met any `when`."""
        self._all_were_tried = False

    def report_unmet(self, subject: str) -> None:
        for condition in dict.fromkeys(map(expression_text, self._unmet)) if self._all_were_tried else ():
            message = f"{subject} `when {condition}`, so its `expect` was never checked."
            self._context.report(f"when {condition}", failed("unmet_when", message))

    def _judged(self, claim: Claim, names: dict[str, Value]) -> Finding | None:
        condition, interpreter = claim.when, self._interpreter
        interpreter.steps_left = MOST_STEPS
        try:
            if condition is not None:
                if type(names) is _Incomplete:
                    names.read_comprehensions_of(condition)
                try:
                    if not interpreter.holds(condition, names):
                        return None
                except EvaluationError:
                    self._unmet.pop(condition, None)
                    return unless_it_holds(condition, names, interpreter)
                self._unmet.pop(condition, None)
            if type(names) is _Incomplete:
                names.read_comprehensions_of(claim.expected)
            finding = unless_it_holds(claim.expected, names, interpreter)
        except Stopped as stopped:
            self.pass_over()
            return stopped.finding
        if finding is None:
            return None
        # A no-break space looks just like the space that was expected.
        mask = self._context.session.secrets.mask
        return finding._replace(details=tuple((name, spelt_out(mask(text))) for name, text in finding.details))
