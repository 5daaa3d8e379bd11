"""Declared logic as nested closures, for running it over a great many inputs.

The interpreter says what logic means. A closure only saves it the work of finding its way through a tree again, and
hands anything unusual back to it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

from purecore.model import artifacts as a
from purecore.model import expressions as e
from purecore.model import flows as f
from purecore.model.cases import Save
from purecore.model.evaluator import Names
from purecore.model.functions import FUNCTIONS
from purecore.model.interpreter import STEPS_PER_TRANSITION, Interpreter
from purecore.model.operators import OPERATORS, Fault, truth
from purecore.model.screening import screen
from purecore.model.tables import table_outputs
from purecore.model.types import Type
from purecore.model.values import Value, is_number

# The interpreter keeps the saves, the calls and the budget of steps. Its `reached` is not kept up.
Shortcut: TypeAlias = Callable[[Interpreter, Names], Any]
_Effect: TypeAlias = Callable[[Interpreter, dict[str, Value]], object]
# After any of these, the interpreter must be asked afresh, since only it says what went wrong and where.
SETBACKS = (Fault, ArithmeticError, RecursionError)

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_NUMBERS = (int, Decimal)


class Shortcuts:
    def __init__(self, artifacts: Mapping[str, a.Artifact]) -> None:
        self._artifacts = artifacts
        self._results: dict[str, Shortcut] = {}

    def condition(self, node: e.Expression) -> Shortcut:
        value = self.value(node)
        if isinstance(node, e.And | e.Or | e.Not) or (isinstance(node, e.Binary) and node.operator not in e.ARITHMETIC):
            return value
        return lambda run, names: truth(value(run, names))

    def value(self, node: e.Expression) -> Shortcut:
        match node:
            case e.Literal(value=constant):
                return lambda run, names: constant
            case e.Name(name=name):
                return lambda run, names: names.get(name)
            case e.Member(target=e.Name(name=name), name=field):
                return lambda run, names: (
                    record.get(field) if type(record := names.get(name)) is dict else run.evaluate(node, names)
                )
            case e.Member(target=e.ArtifactCall() as call, name=field) if self._artifacts[call.artifact].named_outputs:
                outputs = self.value(call)
                return lambda run, names: outputs(run, names).get(field)
            case e.Binary():
                return self._binary(node)
            case e.And() | e.Or():
                return self._connective(node.operands, decisive=isinstance(node, e.Or))
            case e.Not():
                operand = self.condition(node.operand)
                return lambda run, names: not operand(run, names)
            case e.Conditional():
                holds, then, otherwise = (
                    self.condition(node.condition),
                    self.value(node.then),
                    self.value(node.otherwise),
                )
                return lambda run, names: then(run, names) if holds(run, names) else otherwise(run, names)
            case e.ListOf():
                items = [self.value(item) for item in node.items]
                return lambda run, names: [item(run, names) for item in items]
            case e.Call() if node.function in FUNCTIONS:
                apply, arguments = FUNCTIONS[node.function].apply, [self.value(each) for each in node.arguments]
                return lambda run, names: apply(*[argument(run, names) for argument in arguments])
            case e.ArtifactCall():
                return self._call(node)
        return lambda run, names: run.evaluate(node, names)

    def outputs(self, artifact: a.Artifact) -> Shortcut:
        if isinstance(artifact, a.Validation):
            holds = self.condition(artifact.condition)
            return lambda run, names: {a.RESULT: holds(run, names)}
        if isinstance(artifact, a.ValidationSet):
            failed = self.failed_rules(artifact)
            return lambda run, names: {a.RESULT: not failed(run, names)}
        if isinstance(artifact, a.Formula):
            return self._formula(artifact)
        if isinstance(artifact, a.DecisionTable):
            return self._table(artifact)
        if isinstance(artifact, a.DecisionTree):
            return self._tree(artifact, artifact.branches)
        if isinstance(artifact, f.Flow):
            walk = self.walk(artifact)
            return lambda run, names: walk(run, names)[1]
        return lambda run, names: {}

    def failed_rules(self, block: a.ValidationSet) -> Shortcut:
        rules = [(rule.name, self.condition(rule.condition)) for rule in block.rules]
        return lambda run, names: tuple([name for name, holds in rules if not holds(run, names)])

    def walk(self, flow: f.Flow) -> Shortcut:
        """Gives the state in which the flow ends or waits, and its outputs."""
        variables = {each.name: each.type for each in flow.variables}
        first = [self._effect(f.SetEffect(each.name, each.initial), variables) for each in flow.variables]
        moves = {
            state: [self._move(each, variables) for each in transitions]
            for state, transitions in flow.outgoing.items()
            if state not in flow.terminal_set and not (transitions and transitions[0].event is not None)
        }
        outputs = [output.name for output in flow.outputs]

        def walk(run: Interpreter, inputs: Names) -> tuple[str, dict[str, Value]]:
            state, names = flow.start, dict(inputs)
            for effect in first:
                effect(run, names)
            while state in moves:
                for holds, effects, target in moves[state]:
                    if holds(run, names):
                        run.spend(STEPS_PER_TRANSITION)
                        for effect in effects:
                            effect(run, names)
                        state = target
                        break
                else:
                    raise Fault("stuck", state)
            return state, {name: names.get(name) for name in outputs}

        return walk

    def _move(self, transition: f.Transition, variables: Mapping[str, Type]) -> tuple[Shortcut, list[_Effect], str]:
        effects = [self._effect(effect, variables) for effect in transition.effects]
        return self.condition(transition.guard or e.TRUE), effects, transition.target

    def _effect(self, effect: f.Effect, variables: Mapping[str, Type]) -> _Effect:
        if isinstance(effect, f.SetEffect):
            value, name = self.value(effect.value), effect.name
            fits = screen(variables[name]) if name in variables else None

            def assign(run: Interpreter, names: dict[str, Value]) -> None:
                names[name] = value(run, names)
                if fits and not fits(names[name]):
                    raise Fault("out_of_range", name)

            return assign
        if isinstance(effect, f.SaveEffect):
            fields, entity = self._each(effect.fields), effect.entity
            return lambda run, names: run.saves.append(Save(entity, fields(run, names)))
        assert isinstance(effect, f.CallEffect)
        return self._call(effect.call)

    def _each(self, expressions: Mapping[str, e.Expression]) -> Shortcut:
        constants = {name: each.value for name, each in expressions.items() if isinstance(each, e.Literal)}
        if len(constants) == len(expressions):
            return lambda run, names: constants.copy()
        # Most arguments are plain names, which are not worth a call.
        values = [
            (name, each.name if isinstance(each, e.Name) else "", self.value(each))
            for name, each in expressions.items()
        ]

        def each(run: Interpreter, names: Names) -> dict[str, Value]:
            found = {}
            for name, source, value in values:
                found[name] = names.get(source) if source else value(run, names)
            return found

        return each

    def _binary(self, node: e.Binary) -> Shortcut:
        apply, left, right = OPERATORS[node.operator], self.value(node.left), self.value(node.right)
        if (compare := _COMPARISONS.get(node.operator)) is None:
            return lambda run, names: apply(left(run, names), right(run, names))
        match node:
            case e.Binary(left=e.Name(name=name), right=e.Literal(value=limit)) if (
                is_number(limit) or type(limit) is str
            ):
                alike = _NUMBERS if is_number(limit) else (str,)

                def with_limit(run: Interpreter, names: Any) -> Any:
                    return (compare if type(value := names.get(name)) in alike else apply)(value, limit)

                return with_limit

        def compared(run: Interpreter, names: Names) -> Any:
            first, second = left(run, names), right(run, names)
            if type(first) in _NUMBERS and type(second) in _NUMBERS:
                return compare(first, second)
            return compare(first, second) if type(first) is str and type(second) is str else apply(first, second)

        return compared

    def _connective(self, operands: Sequence[e.Expression], *, decisive: bool) -> Shortcut:
        conditions = [self.condition(operand) for operand in operands]
        if len(conditions) == 2:
            first, second = conditions
            if decisive:
                return lambda run, names: first(run, names) or second(run, names)
            return lambda run, names: first(run, names) and second(run, names)

        def connective(run: Interpreter, names: Names) -> bool:
            for holds in conditions:
                if bool(holds(run, names)) is decisive:
                    return decisive
            return not decisive

        return connective

    def _call(self, node: e.ArtifactCall) -> Shortcut:
        name, artifact = node.artifact, self._artifacts[node.artifact]
        arguments = None if _can_share_names(node, artifact) else self._each(node.arguments)
        if name not in self._results:
            self._results[name] = self._result(artifact)
        result = self._results[name]

        def call(run: Interpreter, names: Names) -> Any:
            inputs = arguments(run, names) if arguments else names
            run.spend(1)
            run.calls[name] = None
            return result(run, inputs)

        return call

    def _result(self, artifact: a.Artifact) -> Shortcut:
        if isinstance(artifact, a.Validation):
            return self.condition(artifact.condition)
        outputs = self.outputs(artifact)
        return outputs if artifact.named_outputs else lambda run, names: outputs(run, names).get(a.RESULT)

    def _formula(self, formula: a.Formula) -> Shortcut:
        assignments = [(each.name, self.value(each.value)) for each in formula.assignments]
        outputs = [output.name for output in formula.outputs]

        def calculate(run: Interpreter, inputs: Names) -> dict[str, Value]:
            names = dict(inputs)
            for name, value in assignments:
                names[name] = value(run, names)
            return {name: names[name] for name in outputs}

        return calculate

    def _table(self, table: a.DecisionTable) -> Shortcut:
        rows = [(row, self.condition(e.all_of(filter(None, row.conditions)))) for row in table.rows]
        if table.hit is not a.HitPolicy.FIRST:
            return lambda run, names: table_outputs(
                table, [row for row, holds in rows if holds(run, names)], names, run
            )
        return _first(table, [(holds, self._each(row.outputs)) for row, holds in rows])

    def _tree(self, tree: a.DecisionTree, branches: Sequence[a.Branch]) -> Shortcut:
        choices = []
        for branch in branches:
            outputs = self._tree(tree, branch.branches) if branch.branches else self._each(branch.outputs)
            choices.append((self.condition(branch.condition or e.TRUE), outputs))
        return _first(tree, choices)


def _can_share_names(call: e.ArtifactCall, artifact: a.Artifact) -> bool:
    """Whether the caller has every parameter under its own name. A flow also reads outputs that it may not have set."""
    given = (call.arguments.get(each.name) for each in artifact.parameters)
    names = [each.name if isinstance(each, e.Name) else None for each in given]
    return not isinstance(artifact, f.Flow) and names == [each.name for each in artifact.parameters]


def _first(artifact: a.Artifact, choices: Sequence[tuple[Shortcut, Shortcut]]) -> Shortcut:
    def first(run: Interpreter, names: Names) -> Any:
        for holds, outputs in choices:
            if holds(run, names):
                return outputs(run, names)
        return dict.fromkeys(output.name for output in artifact.outputs)

    return first
