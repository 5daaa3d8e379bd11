"""The inputs on which two versions of some logic give different results: one for each part that has changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from purecore.analysis.differences.changes import Change, Sort
from purecore.analysis.differences.essences import rebuilt
from purecore.analysis.differences.pairs import Examples, Found, Pair, Question, unlike
from purecore.model import types as t
from purecore.model.logic import artifacts as a
from purecore.model.logic import expressions as e
from purecore.model.logic.flows import Flow
from purecore.model.logic.substitution import names_read
from purecore.model.plan.coverage import Reason
from purecore.model.source.spans import Span

# Each changed part costs a question about the whole block.
_MOST_PARTS = 200
_MOST_DOUBTS = 3
_ORDERLESS = (a.HitPolicy.UNIQUE, a.HitPolicy.ANY, a.HitPolicy.SUM, a.HitPolicy.MIN, a.HitPolicy.MAX, a.HitPolicy.COUNT)


class _Part(NamedTuple):
    """`decides` holds for the inputs on which it has a say in the result."""

    name: str
    span: Span | None
    essence: bytes
    decides: e.Expression
    label: str = ""


def _call(artifact: a.Artifact) -> e.Expression:
    return e.ArtifactCall(artifact.name, {each.name: e.Name(each.name) for each in artifact.parameters})


def _true(condition: e.Expression) -> e.Expression:
    return e.And((e.Not(e.Fails(condition)), condition))


def _parts(pair: Pair, block: a.Artifact) -> Iterator[_Part]:
    if isinstance(block, a.DecisionTable):
        for at, row in enumerate(block.rows):
            before = (e.Not(each.matches) for each in block.rows[:at]) if block.hit is a.HitPolicy.FIRST else ()
            essence = pair.essence((row.matches, row.outputs))
            yield _Part(f"row {at + 1}", row.span, essence, e.all_of([*before, row.matches]), row.label)
    elif isinstance(block, a.DecisionTree):
        yield from _leaves(pair, block.branches, ())


def _leaves(pair: Pair, branches: Sequence[a.Branch], way: tuple[e.Expression, ...]) -> Iterator[_Part]:
    for branch in branches:
        taken = (*way, branch.condition) if branch.condition else way
        if branch.branches:
            yield from _leaves(pair, branch.branches, taken)
        else:
            essence = pair.essence((taken, branch.outputs))
            yield _Part(f"leaf `{branch.label}`", branch.span, essence, e.all_of(taken), branch.label)
        way = (*way, e.Not(branch.condition)) if branch.condition else way


def block_changes(pair: Pair, examples: Examples) -> Iterator[Change]:
    fields, shared = pair.shared_inputs()
    question = Question(fields, pair.artifacts, pair.name)
    old, new = _call(pair.old), _call(pair.new)
    differs, found, doubt = unlike(old, new), list[Change](), None

    def keep(answer: Found, name: str, span: Span | None) -> None:
        nonlocal doubt
        if isinstance(answer, Reason):
            doubt = doubt if answer is Reason.INFEASIBLE else answer
        elif (change := pair.witness(answer)) is None:
            doubt = Reason.UNDECIDED
        else:
            found.append(change._replace(part=name, span=span or change.span))

    for name, span, condition in _named_differences(pair, old, new):
        keep(question.find(*shared, condition), name, span)
    is_split, doubts = bool(found), 0
    for block, part in _changed_parts(pair)[:_MOST_PARTS] if not is_split else ():
        if doubts < _MOST_DOUBTS and not any(_reaches(each, block, part) for each in found):
            answer = question.find(*shared, _true(part.decides), differs)
            doubts += isinstance(answer, Reason) and answer is not Reason.INFEASIBLE
            keep(answer, *((part.name, part.span) if block is pair.new else (f"{part.name} of the old version", None)))
    if not found:
        doubt = doubt if isinstance(pair.new, a.ValidationSet) else None
        if (suspects := _suspects(pair)) is not e.FALSE:
            keep(question.find(*shared, suspects, differs), "", None)
    if doubt is not None and not found:
        found = list(filter(None, [next(filter(None, (pair.witness(case.inputs) for case in examples())), None)]))
    yield from found
    if doubt is not None and not found:
        yield pair.doubt(doubt)


def _suspects(pair: Pair) -> e.Expression:
    """Where the order of rows does not count, two tables can differ only if a row that one lacks matches or faults."""
    tables = pair.old, pair.new
    if not all(isinstance(each, a.DecisionTable) and each.hit in _ORDERLESS for each in tables):
        return e.TRUE
    if len({(each.hit, each.named_outputs, *(output.name for output in each.outputs)) for each in tables}) > 1:
        return e.TRUE
    before, after = (list(_parts(pair, each)) for each in tables)
    old, new = (Counter(part.essence for part in parts) for parts in (before, after))
    changed = (part.decides for part in (*before, *after) if old[part.essence] != new[part.essence])
    return e.any_of(e.Or((e.Fails(each), each)) for each in changed)


def _named_differences(
    pair: Pair, old: e.Expression, new: e.Expression
) -> Iterator[tuple[str, Span | None, e.Expression]]:
    """For each rule of a set, and each output of a formula, the condition on which it alone is not the same."""
    if isinstance(pair.old, a.ValidationSet) or isinstance(pair.new, a.ValidationSet):
        before, after = ({rule.name: rule for rule in getattr(each, "rules", ())} for each in (pair.old, pair.new))
        for name in before | after:
            first, second = (rules[name].condition if name in rules else e.TRUE for rules in (before, after))
            if pair.essence(first) != pair.essence(second):
                span = after[name].span if name in after else None
                has_results = e.Not(e.Or((e.Fails(old), e.Fails(new))))
                yield f"rule `{name}`", span, e.And((has_results, e.Binary("!=", first, second)))
    elif isinstance(pair.new, a.Formula) and pair.old.named_outputs and len(pair.new.outputs) > 1:
        spans = {each.name: each.span for each in pair.new.assignments}
        for name in (each.name for each in pair.new.outputs):
            yield f"output `{name}`", spans[name], e.Binary("!=", e.Member(old, name), e.Member(new, name))


def _changed_parts(pair: Pair) -> list[tuple[a.Artifact, _Part]]:
    """Those that only one version has, the new ones first."""
    before, after = list(_parts(pair, pair.old)), list(_parts(pair, pair.new))
    old, new = ({part.essence for part in parts} for parts in (before, after))
    added = [(pair.new, part) for part in after if part.essence not in old]
    return [*added, *((pair.old, part) for part in before if part.essence not in new)]


def _reaches(change: Change, block: a.Artifact, part: _Part) -> bool:
    outcomes = (each.outcome for each in change.endings or ())
    return any(outcome is not None and (block.name, part.label) in outcome.reached for outcome in outcomes)


def flow_changes(pair: Pair, examples: Examples) -> Iterator[Change]:
    """Two flows are proved alike if they have one shape, and each guard and value in one equals its twin."""
    if isinstance(pair.old, Flow) and isinstance(pair.new, Flow) and _are_twins(pair):
        return
    known = {pair.essence(each) for each in getattr(pair.old, "transitions", ())}
    transitions = {each.id: each for each in getattr(pair.new, "transitions", ())}
    found: dict[str, Change] = {}
    for case in sorted(examples(), key=lambda each: len(each.steps or ())):
        steps = case.steps or ()
        # The shortest start of the walk that shows it.
        ends = [at + 1 for at, step in enumerate(steps) if step.event is not None]
        if change := next(filter(None, (pair.witness(case.inputs, steps[:end]) for end in (0, *ends))), None):
            taken = [step.transition_id for each in change.endings or () if each.outcome for step in each.outcome.steps]
            changed = (id for id in reversed(taken) if id in transitions and pair.essence(transitions[id]) not in known)
            if (id := next(changed, "")) not in found:
                found[id] = change._replace(part=f"transition `{id}`", span=transitions[id].span) if id else change
    yield from found.values()
    if not found:
        note = "The two have different shapes or conditions, and none of their cases tells them apart."
        yield pair.change(Sort.UNDECIDED, note=note)


def _hollowed(pair: Pair, flow: Flow) -> tuple[bytes, list[tuple[Sequence[t.Field], e.Expression]]]:
    """The flow without its expressions, and each of those with the parameters of its event."""
    holes: list[tuple[Sequence[t.Field], e.Expression]] = []

    def hollow(part: object, parameters: Sequence[t.Field]) -> object:
        def take(node: e.Expression) -> e.Expression:
            holes.append((parameters, node))
            return e.NOTHING

        return rebuilt(part, take)

    # The order of the states does not count, but that of one state's transitions does.
    transitions = [hollow(each, each.parameters) for each in sorted(flow.transitions, key=lambda each: each.source)]
    outputs = [each.name for each in flow.outputs], flow.named_outputs
    return pair.essence((flow.start, {*flow.terminals}, hollow(flow.variables, ()), transitions, outputs)), holes


def _has_effects(pair: Pair, expression: e.Expression) -> bool:
    calls = (each.artifact for each in e.walk(expression) if isinstance(each, e.ArtifactCall))
    return any(pair.artifacts[name].type != "block" for name in calls)


def _are_twins(pair: Pair) -> bool:
    (shape, holes), (new_shape, new_holes) = _hollowed(pair, pair.old), _hollowed(pair, pair.new)
    if shape != new_shape:
        return False
    fields, shared = pair.shared_inputs()
    fields += (t.Field(each.name, each.type) for each in pair.new.variables)
    for (parameters, first), (_, second) in zip(holes, new_holes, strict=True):
        if pair.essence(first) == pair.essence(second):
            continue
        known = [*fields, *parameters]
        if (
            _has_effects(pair, first)
            or _has_effects(pair, second)
            or not names_read(first) | names_read(second) <= {each.name for each in known}
        ):
            return False
        if Question(known, pair.artifacts, pair.name).find(*shared, unlike(first, second)) is not Reason.INFEASIBLE:
            return False
    return True
