"""Walks expressions and blocks, and the blocks that they call, and gathers the goals of each part."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import attrs

from purecore.analysis.mutation.comparisons import comparison_goals, has_edges, hidden_goals
from purecore.analysis.mutation.goal import Attempt, Goal, Need, phrase
from purecore.analysis.mutation.measures import Grid, Measures, constant_of, field_type, joined, members_of, sort_of
from purecore.analysis.mutation.mutations import mutation_goals, output_goals
from purecore.analysis.mutation.place import Place
from purecore.analysis.mutation.predicates import branch_goals, list_goals, member_goals, truth_goals
from purecore.model import types as t
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.logic.printing import label_text
from purecore.model.types.base import Shape

# Under these, it matters which of two rows comes first.
_ORDERED = (a.HitPolicy.FIRST, a.HitPolicy.RULE_ORDER, a.HitPolicy.COLLECT)
_OVER_A_LIST = ("sum", "min", "max", "any", "all")


class Collector:
    def __init__(self, artifacts: Mapping[str, a.Artifact]) -> None:
        self._artifacts = artifacts
        self._goals: list[Goal] = []
        self._seen: set[e.Expression] = set()
        self._callees: list[str] = []
        # For each callee and parameter, the grid of each argument.
        self._given: dict[str, dict[str, list[Grid | None]]] = {}

    def finish(self) -> list[Goal]:
        """All the goals, with those of each called block once. Equal ids are numbered from the second."""
        # The list grows as it is read, since a callee may call others.
        for name in self._callees:
            self.block(self._artifacts[name], callee=name)
        uses: Counter[str] = Counter()
        for index, goal in enumerate(self._goals):
            uses[goal.id] += 1
            if uses[goal.id] > 1:
                self._goals[index] = goal._replace(id=f"{goal.id}~{uses[goal.id]}")
        return self._goals

    def block(self, block: a.Artifact, callee: str | None = None) -> None:
        given = {name: joined(grids) for name, grids in self._given.get(block.name, {}).items()}
        place = Place(Measures(self._artifacts, given), callee=callee and label_text(callee), neighbourhood="")
        match block:
            case a.Validation():
                self.expression(block.condition, place)
                if callee is None and not isinstance(block.condition, e.Literal):
                    self._verdicts(block.condition, "validation", "the validation", place)
            case a.ValidationSet():
                self._rules(block, place)
            case a.Formula():
                self._assignments(block, place)
            case a.DecisionTable():
                self._table(block, place)
            case a.DecisionTree():
                self._branches(block, block.branches, place)

    def _rules(self, block: a.ValidationSet, outer: Place) -> None:
        for rule in block.rules:
            label, condition = label_text(rule.name), rule.condition
            words = f", in the rule `{rule.name}`"
            self.expression(condition, outer._replace(scope=label, neighbourhood=label, words=words, site=rule))
            self._verdicts(condition, f"rule.{label}", f"the rule `{rule.name}`", outer._replace(site=rule))

    def _verdicts(self, condition: e.Expression, label: str, name: str, place: Place) -> None:
        listed = place.callee is None
        for verb, when in (("passes", condition), ("fails", e.Not(condition))):
            attempts = [Attempt(when, e.Not(condition)), Attempt(when)]
            goal = place.goal(f"{label}.{verb}", f"{name} {verb}", Need.SHARED, condition, attempts, listed=listed)
            self._goals.append(goal)

    def _assignments(self, block: a.Formula, outer: Place) -> None:
        declared = {output.name: output.type for output in block.outputs}
        for each in block.assignments:
            place = outer
            if len(block.assignments) > 1:
                place = outer._replace(scope=label_text(each.name), words=f", for `{each.name}`")
            self.expression(each.value, place, declared.get(each.name, t.ANY))
            if each.name in declared:
                self._goals += output_goals(each.name, each.value, declared[each.name], outer)
            outer.measures.let(each.name, each.value)

    def _table(self, table: a.DecisionTable, outer: Place) -> None:
        expected = _output_types(table, table.rows)
        for row in table.rows:
            place = outer._replace(scope=row.label, words=f", in the row `{row.label}`", site=row)
            cells = row.label.split("|")
            for index, condition in enumerate(row.conditions):
                if condition is not None:
                    # Rows that differ in this cell alone are neighbours, and may share an edge.
                    around = "|".join((*cells[:index], "*", *cells[index + 1 :])) if len(cells) > 1 else ""
                    self.expression(condition, place._replace(neighbourhood=around, cell=True), settles=False)
            attempts = [Attempt(instead=attrs.evolve(row, conditions=(e.FALSE,))), Attempt()]
            self._outcome(row, f"row.{row.label}", f"the row `{row.label}` matches", attempts, outer)
            self._outputs(row.outputs, expected, place._replace(neighbourhood=row.label))
        if table.hit in _ORDERED:
            self._orders(table.rows, "row", outer)
        if all(any(row.conditions) for row in table.rows):
            unmatched = Attempt(e.Not(e.any_of(row.matches for row in table.rows)))
            self._goals.append(outer.goal("no_row", "no row matches", Need.SIDE, table, [unmatched]))

    def _branches(self, tree: a.DecisionTree, branches: Sequence[a.Branch], outer: Place) -> None:
        whole = outer._replace(scope="", words="")
        expected = _output_types(tree, branches)
        for branch in branches:
            if branch.condition is not None:
                self.expression(branch.condition, outer._replace(site=branch))
            words = f", under `{branch.label}`"
            inner = outer._replace(scope=branch.label, neighbourhood=branch.label, words=words, site=branch)
            if branch.branches:
                self._branches(tree, branch.branches, inner)
                continue
            attempts = [Attempt(instead=attrs.evolve(branch, condition=e.FALSE)), Attempt()]
            self._outcome(branch, f"leaf.{branch.label}", f"the leaf `{branch.label}` is taken", attempts, whole)
            self._outputs(branch.outputs, expected, inner)
        self._orders([branch for branch in branches if branch.condition is not None], "branch", whole)

    def _outcome(self, site: a.Row | a.Branch, label: str, name: str, attempts: list[Attempt], place: Place) -> None:
        listed = place.callee is None
        self._goals.append(place._replace(site=site).goal(label, name, Need.PLACE, site, attempts, listed=listed))

    def _orders(self, parts: Sequence[a.Row | a.Branch], noun: str, place: Place) -> None:
        for first, second in pairwise(parts):
            label = f"order.{first.label}.before.{second.label}"
            name = f"the {noun} `{first.label}` comes before `{second.label}`"
            swap = Attempt(instead=second, swaps=True)
            self._goals.append(place._replace(site=first).goal(label, name, Need.MUTATION, first, [swap]))

    def _outputs(self, outputs: Mapping[str, e.Expression], expected: Mapping[str, t.Type], place: Place) -> None:
        for name, value in outputs.items():
            self.expression(value, place, expected[name])
            self._goals += output_goals(name, value, expected[name], place)

    def expression(
        self, node: e.Expression, place: Place, expected: t.Type = t.ANY, settles: bool | None = None
    ) -> None:
        if node in self._seen:
            return
        self._seen.add(node)
        self._own_goals(node, place, settles)
        if not (place.is_own_cell and isinstance(node, e.Literal) and not members_of(expected)):
            self._goals += mutation_goals(node, expected, place)
        self._parts(node, place, expected, settles)

    def _own_goals(self, node: e.Expression, place: Place, settles: bool | None) -> None:
        measures = place.measures
        match node:
            case e.Literal() | e.And() | e.Or() | e.Not():
                return
            case e.Conditional():
                self._goals += branch_goals(node, place)
                return
            case e.Binary() if node.operator in e.COMPARISONS and has_edges(node):
                self._goals += comparison_goals(node, place)
                return
            case e.Binary(operator="in", right=e.ListOf() as members):
                self._goals += member_goals(node, members, place)
            case e.Aggregate():
                self._goals += list_goals(node, node.source, place)
            case e.Call(arguments=(items,)) if node.function in _OVER_A_LIST:
                self._goals += list_goals(node, items, place)
            case e.Call() | e.Binary():
                self._goals += hidden_goals(node, place)
        # The goals within a `let` or a callee already try its value both ways.
        passed_on = isinstance(node, e.ArtifactCall) or (isinstance(node, e.Name) and not measures.is_input(node))
        if sort_of(node) is Shape.BOOL and constant_of(node) is None:
            goals = truth_goals(node, place, settles)
            self._goals += (goal._replace(need=Need.SHARED) for goal in goals) if passed_on else goals

    def _parts(self, node: e.Expression, place: Place, expected: t.Type, settles: bool | None) -> None:
        measures = place.measures
        match node:
            case e.And() | e.Or():
                for operand in node.operands:
                    self.expression(operand, place, settles=isinstance(node, e.Or))
            case e.Not():
                self.expression(node.operand, place, settles=None if settles is None else not settles)
            case e.Conditional():
                self.expression(node.condition, place)
                self.expression(node.then, place, expected)
                self.expression(node.otherwise, place, expected)
            case e.Binary(operator="in"):
                self.expression(node.left, place, t.item_type(node.right.type))
                self.expression(node.right, place, t.ListType(node.left.type))
            case e.Binary() if node.operator in e.COMPARISONS:
                # `vip == true` has the goals of `vip` already.
                if not (measures.is_input(node.left) and isinstance(node.right, e.Literal)):
                    self.expression(node.left, place, node.right.type)
                self.expression(node.right, place, node.left.type)
            case e.ListOf():
                for item in node.items:
                    self.expression(item, place, t.item_type(expected))
            case e.RecordOf():
                for name, value in node.fields.items():
                    self.expression(value, place, field_type(expected, name))
            case e.Aggregate():
                self.expression(node.source, place)
                words = f", for some `{node.variable}` in {phrase(node.source).quoted}{place.words}"
                inner = place._replace(words=words, cell=False)
                for part in e.children(node)[1:]:
                    self.expression(part, inner)
            case e.ArtifactCall():
                callee = self._artifacts[node.artifact]
                if callee.type == "block" and callee.name not in self._callees:
                    self._callees.append(callee.name)
                for parameter in callee.parameters:
                    if parameter.name in node.arguments:
                        self.expression(argument := node.arguments[parameter.name], place, parameter.type)
                        grids = self._given.setdefault(callee.name, {}).setdefault(parameter.name, [])
                        grids.append(measures.grid(argument))
            case e.Call() if FUNCTIONS[node.function].parses_text:
                for argument in node.arguments:
                    if not isinstance(argument, e.Literal):
                        self.expression(argument, place)
            case _:
                for part in e.children(node):
                    self.expression(part, place._replace(cell=False))


def _output_types(block: a.Artifact, parts: Sequence[a.Row | a.Branch]) -> dict[str, t.Type]:
    """The type of one row's or leaf's outputs. A plain string is likely to be mistaken for one of its neighbours'."""
    listing = isinstance(block, a.DecisionTable) and block.hit in a.LISTING_POLICIES
    found = {}
    for output in block.outputs:
        declared = t.item_type(output.type) if listing else output.type
        values = (part.outputs.get(output.name) for part in parts)
        texts = dict.fromkeys(v.value for v in values if isinstance(v, e.Literal) and isinstance(v.value, str))
        found[output.name] = t.EnumType(tuple(texts)) if texts and not members_of(declared) else declared
    return found
