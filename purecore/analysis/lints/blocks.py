"""What is wrong with a logic block. Something is said to be impossible only when that is proved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from purecore.analysis.lints.queries import BlockCode, BlockQueries
from purecore.analysis.lints.tables import find_in_table
from purecore.analysis.lints.trees import find_in_tree
from purecore.analysis.mutation import Attempt
from purecore.analysis.mutation.measures import constant_of
from purecore.analysis.mutation.mutants import reachable_parts
from purecore.model import types as t
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.logic.budget import within_effort
from purecore.model.logic.evaluator import Names, Observer
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.logic.outcomes import Outcome
from purecore.model.plan.coverage import Reason
from purecore.model.plan.program import Program
from purecore.model.source.diagnostics import Diagnostic, Label
from purecore.model.source.spans import Source, Span
from purecore.model.types.masking import masked
from purecore.model.types.printing import type_text
from purecore.model.types.validation import fits, validate
from purecore.model.values import value_text

MOST_OF_A_SORT = 10
_MOST_CONDITIONALS = 50

_FAULTS = {
    "division_by_zero": "divide by zero",
    "bad_index": "read past the end of a list",
    "empty_list": "ask for the least or greatest item of an empty list",
    "bad_date": "make a date that does not exist",
}
# The type checker has seen to it that every value fits these.
_UNBOUNDED = (t.ANY, *t.UNBOUNDED.values())


def find_in_blocks(program: Program, within: Source | None = None) -> Iterator[Diagnostic]:
    for block in program.artifacts.values():
        if block.type != "block" or block.span is None or (within is not None and block.span.source is not within):
            continue
        queries = BlockQueries(block, block.span, program.artifacts)
        if queries.near is None:
            continue
        searches = [_faults(queries), _misfits(queries), _dead_conditionals(queries)]
        if isinstance(block, a.DecisionTable):
            searches[:0] = find_in_table(block, queries)
        elif isinstance(block, a.DecisionTree):
            searches[:0] = find_in_tree(block, queries)
        elif isinstance(block, a.Validation | a.ValidationSet):
            searches.insert(0, _never_passing(block, queries))
        yield from within_effort(found for findings in searches for found in islice(findings, MOST_OF_A_SORT))


def _never_passing(block: a.Validation | a.ValidationSet, queries: BlockQueries) -> Iterator[Diagnostic]:
    """A set is blamed as a whole only if each of its rules can pass."""
    rules = block.rules if isinstance(block, a.ValidationSet) else ()
    suspects = [(f"The rule `{rule.name}` of `{block.name}`", [rule.condition], rule.condition.span) for rule in rules]
    whole = [block.condition] if isinstance(block, a.Validation) else [rule.condition for rule in rules]
    guilty = [each for each in suspects if queries.is_impossible(each[1])]
    if not guilty and queries.is_impossible(whole):
        guilty = [(f"`{block.name}`", whole, None)]
    for subject, conditions, span in guilty:
        if not isinstance(found := queries.find([e.Not(e.all_of(conditions))]), Reason):
            message = f"{subject} passes on no valid input: it always fails, as it does{queries.when(found)}."
            yield Diagnostic(BlockCode.NEVER_PASSES, message, span or queries.span)


def _dead_conditionals(queries: BlockQueries) -> Iterator[Diagnostic]:
    """An `if` that is never reached is left to the finding about what holds it."""
    conditionals = [part for part in queries.own_parts if isinstance(part, e.Conditional)]
    for node in conditionals[:_MOST_CONDITIONALS]:
        yes, no = (queries.reaching(node, Attempt(when)) for when in (node.condition, e.Not(node.condition)))
        for word, branch, mine, other in (("then", node.then, yes, no), ("else", node.otherwise, no, yes)):
            if queries.is_impossible(mine) and not isinstance(found := queries.find(other), Reason):
                truth = "false" if branch is node.then else "true"
                message = f"This `{word}` never gives `{queries.block.name}` a result: the condition is always {truth}"
                message += f" here, as it is{queries.when(found)}."
                yield Diagnostic(BlockCode.DEAD_BRANCH, message, branch.span or queries.span)


def _fault_of(node: object) -> str | None:
    """`add_days` is left out, since any `Date` without bounds can leave the calendar through it."""
    match node:
        case e.Binary(operator="/" | "%") if not ((divisor := constant_of(node.right)) and divisor.value):
            return "division_by_zero"
        case e.Index():
            return "bad_index"
        case e.Call(function="min" | "max", arguments=(_,)):
            return "empty_list"
        case e.Call(function="date" | "datetime") if constant_of(node) is None:
            return "bad_date"
    return None


class _Locator(Observer, Interpreter):
    """Notes the innermost expression that has no value."""

    culprit: e.Expression | None = None

    def evaluate(self, expression: e.Expression, names: Names) -> Any:
        try:
            return super().evaluate(expression, names)
        except EvaluationError:
            self.culprit = self.culprit or expression
            raise


def _faults(queries: BlockQueries) -> Iterator[Diagnostic]:
    block = queries.block
    for code in dict.fromkeys(filter(None, map(_fault_of, reachable_parts(block, queries.artifacts, set())))):
        if isinstance(found := queries.find([e.Fails(queries.subject, code)]), Reason):
            continue
        locator = _Locator(queries.artifacts)
        try:
            locator.run(block, found)
        except EvaluationError:
            if (culprit := locator.culprit) is None or _fault_of(culprit) is None:
                continue
            message = f"`{block.name}` can {_FAULTS[code]}, for example{queries.when(found)}."
            hint = "Guard it with a condition, or narrow the type. No case is made for such inputs."
            if culprit in queries.own_parts:
                yield Diagnostic(BlockCode.POSSIBLE_FAULT, message, culprit.span or queries.span, help=hint)
            elif not _is_callees_own(culprit, code, queries):
                labels = (Label(culprit.span, "here, in what it calls"),) if culprit.span else ()
                yield Diagnostic(BlockCode.POSSIBLE_FAULT, message, queries.span, labels=labels, help=hint)


def _is_callees_own(culprit: e.Expression, code: str, queries: BlockQueries) -> bool:
    """Whether the block that holds the fault has it on its own valid inputs too, and so is told of it already."""
    for part in reachable_parts(queries.block, queries.artifacts, set()):
        if (
            isinstance(part, a.Artifact)
            and culprit in (callee := BlockQueries(part, queries.span, queries.artifacts)).own_parts
        ):
            return not callee.is_impossible([e.Fails(callee.subject, code)])
    return False


def _misfits(queries: BlockQueries) -> Iterator[Diagnostic]:
    block = queries.block
    for output in block.outputs:
        if all(branch in _UNBOUNDED for branch in t.alternatives(output.type)) or _fits_as_written(block, output):
            continue
        value = e.Member(queries.subject, output.name) if block.named_outputs else queries.subject
        if isinstance(found := queries.find([e.Not(e.Fits(value, output.type))]), Reason):
            continue
        outcome = Interpreter(queries.artifacts).run(block, found)
        actual = outcome.outputs[output.name]
        declared = t.without_null(output.type)
        is_secret = any(t.mentions_mark(each.type, "secret") for each in block.parameters)
        shown = "" if is_secret else f", and it is {value_text(masked(output.type, actual))}"
        message = (
            f"`{output.name}` of `{block.name}` may not fit `{type_text(declared)}`: "
            f"it must be {validate(declared, actual)[0].expected}{shown}{queries.when(found, 'for')}."
        )
        labels = (Label(output.span, "declared here"),) if output.span and block.named_outputs else ()
        span = _source_of(output.name, outcome) or queries.span
        yield Diagnostic(BlockCode.OUTPUT_MAY_NOT_FIT, message, span, labels=labels)


def _leaves(block: a.Artifact) -> Sequence[a.Row | a.Branch]:
    if isinstance(block, a.DecisionTree):
        return [branch for branch in block.every_branch() if not branch.branches]
    return block.rows if isinstance(block, a.DecisionTable) else ()


def _fits_as_written(block: a.Artifact, output: t.Field) -> bool:
    """Whether the output is always one of some constants, all of which fit."""
    listing = isinstance(block, a.DecisionTable) and block.hit in a.LISTING_POLICIES
    if isinstance(block, a.Formula) or getattr(block, "hit", None) in (a.HitPolicy.SUM, a.HitPolicy.COUNT):
        return False
    constants = (constant_of(leaf.outputs[output.name]) for leaf in _leaves(block))
    return all(each and fits(output.type, [each.value] if listing else each.value) for each in constants)


def _source_of(output: str, outcome: Outcome) -> Span | None:
    """The one expression that gave an output, if there is one."""
    block = outcome.artifact
    if isinstance(block, a.Formula):
        return next(each.value.span for each in block.assignments if each.name == output)
    taken = [leaf for leaf in _leaves(block) if (block.name, leaf.label) in outcome.reached]
    return taken[0].outputs[output].span if len(taken) == 1 else None
