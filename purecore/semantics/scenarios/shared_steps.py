"""`Steps:` blocks, and the `Use` lines that bring them into a scenario."""

from __future__ import annotations

from collections.abc import Iterator

from purecore.grammar.lexing.keywords import SHARED_STEPS
from purecore.grammar.nodes.lines import ExpectLine, InputLine, RunLine, Scenario, ScenarioLine, UseSteps
from purecore.model.source.diagnostics import Diagnostic
from purecore.semantics.incremental.scope import Work
from purecore.semantics.suite.codes import SuiteCode
from purecore.semantics.suite.draft import Draft
from purecore.semantics.suite.edits import repeated

# Steps that use others twice over would double with each level.
MOST_LINES = 10_000
DEEPEST_USE = 32


class SharedSteps:
    def __init__(self, draft: Draft) -> None:
        documents = (*draft.libraries, draft.document)
        self._draft, self._all = draft, [each for document in documents for each in document.shared_steps]
        self.by_name = {each.entity.text: each for each in reversed(self._all)}
        lost = (item for document in documents for item in document.damaged if item.keyword == SHARED_STEPS)
        self._may_lack = draft.incomplete or any(lost)
        self._used: set[str] = set()

    def expanded(self, scenario: Scenario, work: Work) -> tuple[list[ScenarioLine], bool]:
        """The scenario's lines with the shared steps in their places, and whether all of them could be read."""
        lines: list[ScenarioLine] = []
        return lines, self._expand(scenario, (), lines, work)

    def _expand(self, block: Scenario, within: tuple[str, ...], lines: list[ScenarioLine], work: Work) -> bool:
        is_whole = not block.damaged
        for line in block.lines:
            if not isinstance(line, UseSteps):
                lines += [line] if not within or isinstance(line, InputLine | RunLine | ExpectLine) else []
                continue
            name = line.name.text
            self._used.add(name)
            if name not in self.by_name:
                if not self._may_lack:
                    message = f"There is no `Steps: {name}`."
                    work.unknown(SuiteCode.BAD_SHARED_STEPS, message, line.name, self.by_name)
                is_whole = False
            elif name in within or len(within) >= DEEPEST_USE or len(lines) > MOST_LINES:
                limits = f"Shared steps go at most {DEEPEST_USE} deep, and add at most {MOST_LINES:,} lines."
                message = f"`{name}` uses itself." if name in within else limits
                work.error(SuiteCode.BAD_SHARED_STEPS, message, line.name.span)
                return False
            elif not self._expand(self.by_name[name], (*within, name), lines, work):
                return False
        return is_whole

    def finish(self) -> Iterator[Diagnostic]:
        """What is wrong with the blocks themselves."""
        document = self._draft.document
        knows_uses = not (self._draft.is_library or document.damaged or any(it.damaged for it in document.scenarios))
        for block in self._all:
            name, span = block.entity
            if (first := self.by_name[name]) is not block:
                message = f"There is already a `Steps: {name}`."
                yield repeated(SuiteCode.BAD_SHARED_STEPS, message, first.entity.span, span, exact=False)
            elif name not in self._used and knows_uses and span.source.path == document.source.path:
                hint = f"They run only where a scenario says `Use {name}`."
                yield Diagnostic(SuiteCode.UNUSED_STEPS, f"No scenario uses the steps `{name}`.", span, help=hint)
            for line in block.lines:
                if not isinstance(line, InputLine | RunLine | ExpectLine | UseSteps):
                    message = "Shared steps hold only `Input`, `Run`, `Expect` and `Use` lines."
                    yield Diagnostic(SuiteCode.BAD_SHARED_STEPS, message, line.span, help="Move this to the scenario.")
