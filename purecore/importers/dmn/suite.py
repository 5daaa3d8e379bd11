"""Translates the models until their types are settled, and puts the suite together."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import TypeAlias

from purecore.grammar.formatting.quoting import NOWHERE, word
from purecore.grammar.nodes import checks, lines
from purecore.grammar.nodes.document import Comment, Item
from purecore.importers.dmn.block_writer import declaration_of
from purecore.importers.dmn.codes import DmnCode, Static, Untranslatable
from purecore.importers.dmn.decisions import Decisions
from purecore.importers.dmn.feel.terms import Block, TableParts
from purecore.importers.dmn.models import Model, Node
from purecore.importers.dmn.tck import Expected, case_lines, teach_untyped_inputs
from purecore.importers.dmn.type_writer import TypeWriter
from purecore.importers.dmn.vetting import first_faults
from purecore.importers.job import Imported, Job, Refused
from purecore.importers.xml_nodes import Names, comments, one_line
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import counted

# Each round passes what is known one use further. A model that needs more is caught when its blocks are vetted.
_MOST_ROUNDS = 10
_Written: TypeAlias = "tuple[Item | Comment, Node | Expected | None]"


class SuiteBuilder:
    def __init__(self, models: Sequence[Model], tests: Sequence[Expected], job: Job) -> None:
        self.models = models
        self.decisions = Decisions(models)
        kept = set(job.chosen((node.name for node in self.decisions.nodes), "decision"))
        self.chosen = [node for node in self.decisions.nodes if node.name in kept]
        self.tests = [each for each in tests if (each.node.name in kept if each.node else not job.only)]
        self.left_out: dict[Expected, Untranslatable] = {}

    def build(self) -> Imported:
        self._learn()
        teach_untyped_inputs(self.tests, self.decisions)
        for self.decisions.lessons.guessing in (False, True):
            self._learn()
        while True:
            written = self._write()
            if not (faults := first_faults([item for item, _ in written])):
                break
            culprits = [(written[index][1], reason) for index, reason in faults.items()]
            nodes = {owner: reason for owner, reason in culprits if isinstance(owner, Node)}
            tests = {owner: reason for owner, reason in culprits if isinstance(owner, Expected)}
            if not nodes and not tests:
                raise Refused(f"The model's types cannot be written in the language. {culprits[0][1]}")
            self.decisions.barred |= {node: _unfit(reason) for node, reason in nodes.items()}
            self.left_out |= {} if nodes else {test: _unfit(reason) for test, reason in tests.items()}
        warnings = sorted(self._warnings(), key=lambda found: (found.span.source.path, found.span.start))
        if not any(isinstance(item, lines.TestLine) for item, _ in written):
            raise Refused(self._nothing(warnings))
        return Imported(tuple(item for item, _ in written), tuple(warnings))

    def _learn(self) -> None:
        decisions = self.decisions
        for _ in range(_MOST_ROUNDS):
            before = decisions.lessons.count
            decisions.start_round()
            for node in decisions.nodes:
                decisions.outcome(node)
            for test in self.tests:
                with suppress(Untranslatable):
                    case_lines(test, decisions)
            if decisions.lessons.count == before:
                return

    def _write(self) -> list[_Written]:
        decisions, types = self.decisions, TypeWriter()
        decisions.start_round()
        tested = {block: node for node in self.chosen if isinstance(block := decisions.outcome(node), Block)}
        owners = {block: node for node, block in decisions.outcomes.items() if isinstance(block, Block)}
        body: list[_Written] = []
        done: set[Block] = set()

        def add(block: Block, caller: Node) -> None:
            if block not in done:
                done.add(block)
                owner = owners.get(block, caller)
                for callee in block.callees:
                    add(callee, owner)
                about = owner.element.text_of("description") or owner.element.text_of("question")
                body.extend((each, None) for each in comments(about if block in owners else ""))
                if isinstance(block.logic, TableParts) and (added := block.logic.default_rows):
                    note = f"The default outputs are in the last {counted(added, 'row')}."
                    body.extend((each, None) for each in comments(note))
                body.append((declaration_of(block, types), owner))

        for block, node in tested.items():
            add(block, node)
        units = [lines.TestLine(word("unit"), word(block.name), (), NOWHERE) for block in tested]
        head: list[Item | Comment] = [*self._header(), *units, *types.declarations()]
        return [*((item, None) for item in head), *body, *self._cases()]

    def _header(self) -> Iterator[Item]:
        root = self.models[0].root
        name = re.sub(r"[\s=#`]+", "_", one_line(root.get("name") or PurePath(root.source.path).stem)) or "Decisions"
        for keyword, text in (("suite", name), ("agent", "DecisionEngine"), ("intent", "Decide")):
            yield lines.Header(word(keyword), word(text), NOWHERE)
        yield lines.KindsLine((word("unit"),), NOWHERE)

    def _cases(self) -> Iterator[_Written]:
        ids: dict[Node, Names] = {}
        for test in self.tests:
            # A decision that is left out has a warning, which stands for its cases too.
            if test in self.left_out or (
                test.node and not isinstance(self.decisions.outcome(test.node), Block | Static)
            ):
                continue
            try:
                body = case_lines(test, self.decisions)
            except Untranslatable as problem:
                self.left_out[test] = problem
                continue
            assert test.node is not None
            case_id = ids.setdefault(test.node, Names()).claim("tck." + re.sub(r"[^\w.-]+", "_", test.id))
            yield checks.Case(word(case_id), word(test.node.block_name), body, NOWHERE), test

    def _warnings(self) -> Iterator[Diagnostic]:
        for node, outcome in self.decisions.outcomes.items():
            if isinstance(outcome, Untranslatable) and not isinstance(outcome, Static):
                yield _warning(DmnCode.DECISION_LEFT_OUT, f"`{node.name}`", outcome, node.element.span)
        for test, problem in self.left_out.items():
            yield _warning(DmnCode.TEST_LEFT_OUT, f"Test `{test.id}` of `{test.name}`", problem, test.result.span)
        for value, span in self.decisions.lessons.strangers:
            message = f"The model uses {value} here, which is not among its allowed values. It has been added to them."
            yield Diagnostic(DmnCode.ALLOWED_VALUES_WIDENED, message, span)
        for cause, span in self.decisions.lessons.nulls:
            yield Diagnostic(DmnCode.ALWAYS_NULL, one_line(f"This is always null in FEEL: {cause}."), span)
        for model in self.models:
            for element in model.types.unapplied:
                message = "These allowed values are not applied: they are not constants of their type, or one range."
                yield Diagnostic(DmnCode.ALLOWED_VALUES_WIDENED, message, element.span)

    def _nothing(self, warnings: Sequence[Diagnostic]) -> Diagnostic:
        reasons = [found for found in warnings if found.code is DmnCode.DECISION_LEFT_OUT]
        if not reasons:
            return Diagnostic(DmnCode.NOTHING_TO_IMPORT, "This model has no decision.", self.models[0].root.span)
        return Diagnostic(DmnCode.NOTHING_TO_IMPORT, f"Nothing can be imported. {reasons[0].message}", reasons[0].span)


def _unfit(reason: str) -> Untranslatable:
    return Untranslatable(f"its translation does not compile ({reason.rstrip('.')})")


def _warning(code: DmnCode, subject: str, problem: Untranslatable, span: Span) -> Diagnostic:
    return Diagnostic(code, one_line(f"{subject} is left out: {problem}."), problem.span or span)
