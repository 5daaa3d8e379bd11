"""Checks validations, validation sets, formulas and trees."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from purecore.grammar.nodes import declarations, logic
from purecore.grammar.nodes import expressions as nodes
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.logic.printing import expression_text, label_text
from purecore.model.source.spans import Span
from purecore.model.source.suggestions import listed
from purecore.model.types import ANY
from purecore.model.types.composite import RecordType
from purecore.semantics.expressions.calls import new_local
from purecore.semantics.expressions.checker import Checker
from purecore.semantics.expressions.context import Context, locals_of
from purecore.semantics.expressions.guards import shown_by
from purecore.semantics.expressions.signatures import Signature
from purecore.semantics.incremental.codes import DeclarationCode
from purecore.semantics.incremental.symbols import Sort


class Labels:
    """Labels made from content, numbered from the second of the same text."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def make(self, text: str) -> str:
        label = label_text(text)
        self._uses[label] += 1
        return label if self._uses[label] == 1 else f"{label}~{self._uses[label]}"


def check_validation(node: logic.Validation, signature: Signature, checker: Checker, context: Context) -> a.Artifact:
    return a.Validation(**signature.shared_fields(), condition=checker.condition(node.condition, context))


def check_validation_set(
    node: logic.ValidationSet, signature: Signature, checker: Checker, context: Context
) -> a.Artifact:
    if not node.rules:
        checker.work.error(DeclarationCode.EMPTY_BODY, f"`{signature.name}` has no rule.", node.name.span)
    return a.ValidationSet(**signature.shared_fields(), rules=check_rules(node.rules, checker, context, {}))


def check_rules(
    rules: Iterable[declarations.Rule | declarations.Require | declarations.Ensure | logic.Always],
    checker: Checker,
    context: Context,
    seen: dict[str, Span],
) -> tuple[a.Rule, ...]:
    found = []
    for name, condition, _ in rules:
        checker.work.is_first(name, seen, "a rule")
        checker.work.define(name, Sort.RULE)
        found.append(a.Rule(name.text, checker.condition(condition, context), span=name.span))
    return tuple(found)


def check_distinct_outputs(signature: Signature, checker: Checker, context: Context) -> None:
    """Where outputs can be read by name, they must not hide an input."""
    for output in signature.outputs:
        if (taken := context.names.get(output.name)) and taken.definition:
            message = f"`{output.name}` names both an input and an output."
            checker.work.clash(DeclarationCode.REPEATED_NAME, message, output.span or signature.span, taken.definition)


def check_formula(node: logic.Formula, signature: Signature, checker: Checker, context: Context) -> a.Artifact:
    if signature.named_outputs:
        check_distinct_outputs(signature, checker, context)
    if not isinstance(node.body, logic.FormulaBody):
        outputs = _outputs_of(node.body, signature, checker, context)
        assignments = [a.Assignment(name, value, span=node.body.span) for name, value in outputs.items()]
        return a.Formula(**signature.shared_fields(), assignments=tuple(assignments))
    assignments = []
    declared = locals_of(signature.produced, Sort.OUTPUT)
    seen: dict[str, Span] = {}
    setbacks = checker.work.setbacks
    for line in (each for each in node.body.lines if not isinstance(each, declarations.Require)):
        name = line.name
        if isinstance(line, logic.Let):
            value, type = checker.infer(line.value, context)
            context = context.with_names(new_local(checker, name, type, context.with_names(declared)))
            assignments.append(a.Assignment(name.text, value, span=name.span))
        elif (assigned := _assign_output(line, signature, checker, context, seen)) is not None:
            context = context.with_names({name.text: declared[name.text]})
            assignments.append(a.Assignment(name.text, assigned, span=name.span))
    if checker.work.setbacks == setbacks:
        _check_complete(seen, signature, checker, node.name.span)
    return a.Formula(**signature.shared_fields(), assignments=tuple(assignments))


def _assign_output(
    binding: nodes.Binding, signature: Signature, checker: Checker, context: Context, seen: dict[str, Span]
) -> e.Expression | None:
    work, name = checker.work, binding.name
    outputs = {output.name: output for output in signature.produced}
    if (output := outputs.get(name.text)) is None:
        if outputs:
            work.unknown(DeclarationCode.BAD_OUTPUTS, f"`{signature.name}` has no output `{name.text}`.", name, outputs)
        return None
    work.refer(name.span, output.span, Sort.OUTPUT, output.type)
    if name.text in seen:
        work.clash(DeclarationCode.BAD_OUTPUTS, f"`{name.text}` already has a value.", name.span, seen[name.text])
    seen[name.text] = name.span
    return checker.check(binding.value, output.type, context)


def _check_complete(given: Iterable[str], signature: Signature, checker: Checker, span: Span) -> None:
    if missing := [output.name for output in signature.produced if output.name not in given]:
        checker.work.error(DeclarationCode.BAD_OUTPUTS, f"No value is given for {listed(missing)}.", span)


def _outputs_of(
    outcome: nodes.Expression | logic.Assignments, signature: Signature, checker: Checker, context: Context
) -> dict[str, e.Expression]:
    """One expression is the only output, or a record of them all."""
    produced = signature.produced
    bindings: Sequence[nodes.Binding]
    if isinstance(outcome, logic.Assignments):
        bindings = outcome.bindings
    elif isinstance(outcome, nodes.RecordDisplay) and _lists_outputs(outcome, signature):
        bindings = outcome.fields
    elif len(produced) == 1:
        return {produced[0].name: checker.check(outcome, produced[0].type, context)}
    else:
        record = checker.check(outcome, RecordType(produced) if produced else ANY, context)
        return {output.name: e.Member(record, output.name, span=outcome.span) for output in produced}
    seen: dict[str, Span] = {}
    values = {each.name.text: _assign_output(each, signature, checker, context, seen) for each in bindings}
    if None not in values.values():
        _check_complete(seen, signature, checker, outcome.span)
    return {name: value for name, value in values.items() if value is not None}


def _lists_outputs(record: nodes.RecordDisplay, signature: Signature) -> bool:
    names = [output.name for output in signature.produced]
    return signature.named_outputs and (len(names) > 1 or [each.name.text for each in record.fields] == names)


def check_tree(node: logic.Tree, signature: Signature, checker: Checker, context: Context) -> a.Artifact:
    work, labels = checker.work, Labels()

    def check_branches(body: logic.Branches, context: Context, way: tuple[str, ...]) -> tuple[a.Branch, ...]:
        if not body.branches:
            work.error(DeclarationCode.EMPTY_BODY, "These braces need a `when` or an `otherwise`.", body.span)
        found = []
        for branch in body.branches:
            condition, inner, step = None, context, "otherwise"
            span = branch.span.part(0, len(step))
            if branch.condition is not None:
                condition, shown = checker.condition(branch.condition, context), shown_by(branch.condition)
                inner, context = context.knowing(shown.if_true), context.knowing(shown.if_false)
                step, span = expression_text(condition), branch.condition.span
            elif branch is not body.branches[-1]:
                message = "`otherwise` must come last, since nothing after it could be taken."
                work.error(DeclarationCode.MISPLACED_OTHERWISE, message, span)
            label = labels.make("/".join((*way, step)))
            if isinstance(branch.outcome, logic.Branches):
                found.append(a.Branch(label, condition, check_branches(branch.outcome, inner, (*way, step)), span=span))
            else:
                outputs = _outputs_of(branch.outcome, signature, checker, inner)
                found.append(a.Branch(label, condition, outputs=outputs, span=span))
        return tuple(found)

    return a.DecisionTree(**signature.shared_fields(), branches=check_branches(node.body, context, ()))
