"""An artifact as one suite tests it. Whatever is costly is worked out when it is first wanted, and then kept."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from purecore.grammar.formatting.expression_printer import cell_text
from purecore.grammar.nodes.logic import Table
from purecore.lowering.contracts import default_inputs
from purecore.lowering.coverage import measure
from purecore.lowering.generated import unit_cases
from purecore.lowering.written import lower_case
from purecore.model.logic.artifacts import Artifact, DecisionTable
from purecore.model.plan.cases import Case, CaseKind, Origin
from purecore.model.plan.claims import Skip, WrittenCase
from purecore.model.plan.coverage import Coverage, Reason
from purecore.model.plan.plan import Test
from purecore.model.plan.settings import Kind
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Span
from purecore.model.types.masking import masked_fields
from purecore.model.values import Value
from purecore.workspace.table_marks import TableMarks, has_gap, mark_table

if TYPE_CHECKING:
    from purecore.workspace.catalog import CompiledSource


class Subject:
    def __init__(self, suite: CompiledSource, artifact: Artifact, tests: Sequence[Test]) -> None:
        self.suite, self.artifact, self.tests = suite, artifact, tests
        self.name = artifact.name

    @cached_property
    def home(self) -> tuple[str, str]:
        """Equal for the same declaration, whichever suite uses it."""
        return self.suite.file_of(self.artifact.span) if self.artifact.span else self.suite.name, self.name

    @cached_property
    def coverage(self) -> Coverage:
        return measure(self.artifact, self.tests, self.suite.program.artifacts)

    @cached_property
    def cases(self) -> Mapping[str, Case]:
        """The unit cases, the written ones first."""
        cases: Iterable[Case | None] = self.coverage.cases
        if self.suite.compiled.plan is None and not self.suite.compiled.checked.has_errors:
            # A library has no plan, but may have written cases for the suites that use it.
            cases = (lower_case(each, self.suite.program.artifacts, 0, []) for each in self.written.values())
        return {case.id: case for case in sorted(filter(None, cases), key=lambda c: c.origin is Origin.GENERATED)}

    @cached_property
    def kind_counts(self) -> Counter[CaseKind]:
        return Counter(case.kind for case in self.coverage.cases)

    @cached_property
    def written(self) -> Mapping[str, WrittenCase]:
        return {each.id: each for each in self.suite.program.cases if each.artifact == self.name}

    @cached_property
    def skips(self) -> Mapping[str, Skip]:
        return {each.id: each for each in self.suite.program.skips if each.artifact == self.name}

    @cached_property
    def gap_count(self) -> int:
        """Parts that no case reaches, the want of any test, and a table's want of a row for some inputs."""
        return self.coverage.total - self.coverage.covered + has_gap(self.diagnostics)

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """Those within the declaration, or within one of its written cases."""
        spans = [self.artifact.span, *(each.span for each in self.written.values())]
        return [found for found in self.suite.compiled.diagnostics if any(encloses(s, found.span) for s in spans)]

    @cached_property
    def reach(self) -> Mapping[str, frozenset[str]]:
        """The parts that each case reaches."""
        return {id: self._reached_by(case) for id, case in self.cases.items()}

    @cached_property
    def hits(self) -> Counter[str]:
        return Counter(part for parts in self.reach.values() for part in parts)

    @cached_property
    def table_marks(self) -> TableMarks:
        if not isinstance(self.artifact, DecisionTable) or self.suite.compiled.checked.has_errors:
            return TableMarks()
        return mark_table(self.artifact, self.suite.program.artifacts, self.diagnostics)

    def table_cells(self) -> tuple[list[str], list[list[str]]]:
        """A table's headings and the cells of each row, as they are written."""
        node = next(
            table for each in self.suite.documents for table in each.every(Table) if table.name.text == self.name
        )
        headings = [".".join(part.text for part in column.path) for column in node.header.columns]
        return headings, [list(map(cell_text, row.cells)) for row in node.rows]

    def masked(self, inputs: Mapping[str, Value]) -> dict[str, Value]:
        return masked_fields(self.artifact.parameters, inputs)

    def why_missed(self, part: str) -> str:
        """The compiler's reason, if it gave one."""
        return self._reasons.get(part, "")

    def case_reaching(self, part: str) -> Case | None:
        """A case that the compiler could generate for a part, whether or not the suite asks for it."""
        if self.suite.compiled.checked.has_errors:
            return None
        generated = unit_cases(self.artifact, self.suite.program.artifacts, self.suite.seed)
        return next((case for case in generated.cases if part in self._reached_by(case)), None)

    def typical_inputs(self) -> Mapping[str, Value]:
        if self.suite.compiled.checked.has_errors:
            return {}
        inputs = default_inputs(self.artifact, self.suite.program.artifacts, self.suite.seed)
        return {} if isinstance(inputs, Reason) else inputs

    @cached_property
    def _reasons(self) -> dict[str, str]:
        return {each.target.removeprefix("row.").removeprefix("leaf."): each.reason for each in self.coverage.uncovered}

    def _reached_by(self, case: Case) -> frozenset[str]:
        if not self.coverage.parts:
            return frozenset()
        alone = measure(self.artifact, [Test(Kind.UNIT, self.name, {}, cases=(case,))], self.suite.program.artifacts)
        return frozenset(alone.parts).difference(alone.missed)


def encloses(outer: Span | None, inner: Span) -> bool:
    return outer is not None and outer.source is inner.source and outer.start <= inner.start < outer.end
