"""Which inputs one version takes and the other does not, and likewise the results that an action promises."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from purecore.analysis.differences.changes import Change, Sort
from purecore.analysis.differences.pairs import Examples, Found, Pair, Question, fitting
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import RESULT, Action, Rule
from purecore.model.logic.contracts import validate_inputs
from purecore.model.plan.coverage import Reason
from purecore.model.source.spans import Span
from purecore.model.types.validation import fits
from purecore.model.values import Value

_NOTES = {Sort.NARROWER: "This was valid, and is no longer.", Sort.WIDER: "This was invalid, and is now valid."}
_MARKS: Final = ("secret", "fresh", "untested")


def contract_changes(pair: Pair, examples: Examples) -> Iterator[Change]:
    old, new = ({each.name: each for each in artifact.parameters} for artifact in (pair.old, pair.new))
    for name, each in (old | new).items():
        if name not in old or name not in new:
            note = "" if name in old else f"It is {'optional' if each.optional else 'required'}."
            yield pair.change(Sort.REMOVED if name in old else Sort.ADDED, f"input `{name}`", each.span, note=note)
        elif _besides_values(pair, old[name]) != _besides_values(pair, new[name]):
            note = "Its marks, or where it comes from or goes, have changed."
            yield pair.change(Sort.CHANGED, f"input `{name}`", each.span, note=note)
    if [name for name in old if name in new] != [name for name in new if name in old]:
        yield pair.change(Sort.CHANGED, "the order of its inputs")
    if _marks(pair.old.result_type) != _marks(pair.new.result_type):
        yield pair.change(Sort.CHANGED, "its result", note="Its marks have changed.")
    for sort, first, second in ((Sort.NARROWER, pair.old, pair.new), (Sort.WIDER, pair.new, pair.old)):
        yield from _inputs_lost(pair, sort, first, second, examples)
        if isinstance(first, Action) and isinstance(second, Action):
            yield from _results_lost(pair, sort, first, second)


def _besides_values(pair: Pair, field: t.Field) -> object:
    return pair.essence(field, ("type", "optional")), _marks(field.type)


def _marks(type: t.Type) -> set[tuple[tuple[str, ...], str]]:
    """Each mark, with the fields that lead to it."""
    found: set[tuple[tuple[str, ...], str]] = set()

    def visit(part: t.Type, path: tuple[str, ...], within: tuple[t.Type, ...]) -> None:
        if part in within or not any(t.mentions_mark(part, mark) for mark in _MARKS):
            return
        found.update((path, mark) for mark in _MARKS if getattr(part, mark))
        fields = part.fields if isinstance(part, t.RecordType) else ()
        for at, inner in enumerate(t.parts(part)):
            step = (fields[at].name,) if at < len(fields) else ()
            visit(inner, (*path, *step), (*within, part))

    visit(type, (), ())
    return found


def _breaking(condition: e.Expression) -> e.Expression:
    return e.Or((e.Fails(condition), e.Not(condition)))


def _others(pair: Pair, rules: Sequence[Rule], known: Sequence[Rule]) -> list[Rule]:
    essences = {pair.essence(rule.condition) for rule in known}
    return [rule for rule in rules if pair.essence(rule.condition) not in essences]


def _told(pair: Pair, sort: Sort, part: str, span: Span | None, found: Found) -> Iterator[Change]:
    if not isinstance(found, Reason):
        yield pair.change(sort, part, span, note=_NOTES[sort], inputs=found)
    elif found is not Reason.INFEASIBLE:
        yield pair.doubt(found, part, span)


def _inputs_lost(pair: Pair, sort: Sort, first: Action, second: Action, examples: Examples) -> Iterator[Change]:
    """The inputs that the first version takes and the second does not."""
    own, requires = {each.name: each for each in first.parameters}, getattr(first, "requires", ())
    fields = [*first.parameters, *(each for each in second.parameters if each.name not in own)]
    question, valid = Question(fields, pair.artifacts, pair.name), [rule.condition for rule in requires]

    def is_lost(inputs: Mapping[str, Value]) -> bool:
        return not validate_inputs(first, inputs, pair.artifacts) and bool(
            validate_inputs(second, inputs, pair.artifacts)
        )

    for each in second.parameters:
        known = own.get(each.name)
        if known is None or (known.optional, pair.essence(known.type)) == (each.optional, pair.essence(each.type)):
            continue
        found = question.find(*valid, e.Not(e.Or((_is_null(each), fitting(each)))))
        # An expression cannot tell null from absence, so those two are tried apart.
        lost: list[dict[str, Value]] = (
            [{each.name: None}] if fits(known.type, None) and not fits(each.type, None) else []
        )
        lost += [{}] if known.optional and not each.optional else []
        if lost and isinstance(found, Reason):
            rest = Question([_nullable(it, each.name) for it in fields], pair.artifacts, pair.name).find(
                *valid, _is_null(each)
            )
            if isinstance(rest, Reason):
                found = found if rest is Reason.INFEASIBLE else rest
            else:
                tries = ({name: it for name, it in rest.items() if name != each.name} | one for one in lost)
                found = next(filter(is_lost, tries), Reason.UNDECIDED)
        if isinstance(found, Reason) and found is not Reason.INFEASIBLE:
            misfits = (dict(case.inputs) for case in examples() if not fits(each.type, case.inputs.get(each.name)))
            found = next((it for it in misfits if each.name in it and is_lost(it)), found)
        span = next(it.span for it in pair.new.parameters if it.name == each.name)
        yield from _told(pair, sort, f"input `{each.name}`", span, found)
    for rule in _others(pair, getattr(second, "requires", ()), requires):
        found = question.find(*valid, _breaking(rule.condition))
        yield from _told(pair, sort, f"require `{rule.name}`", _span_now(pair.new, "requires", rule), found)


def _is_null(field: t.Field) -> e.Expression:
    return e.Binary("==", e.Name(field.name), e.NOTHING)


def _nullable(field: t.Field, name: str) -> t.Field:
    return t.Field(name, t.or_null(field.type)) if field.name == name else field


def _span_now(artifact: Action, lines: str, rule: Rule) -> Span | None:
    return next((each.span for each in getattr(artifact, lines, ()) if each.name == rule.name), None)


def _results_lost(pair: Pair, sort: Sort, first: Action, second: Action) -> Iterator[Change]:
    """The results that the first version allows and the second does not."""
    rules = _others(pair, second.ensures, first.ensures)
    is_retyped = pair.essence(first.result_type) != pair.essence(second.result_type)
    if not (rules or is_retyped):
        return
    fields, shared = pair.shared_inputs()
    fields = [*(each for each in fields if each.name != RESULT), t.Field(RESULT, first.result_type)]
    question = Question(fields, pair.artifacts, pair.name)
    valid = [*shared, *(rule.condition for rule in first.ensures)]
    if is_retyped:
        found = question.find(*valid, e.Not(e.Fits(e.Name(RESULT), second.result_type)))
        yield from _told(pair, sort, "its result", None, found)
    for rule in rules:
        found = question.find(*valid, _breaking(rule.condition))
        yield from _told(pair, sort, f"ensure `{rule.name}`", _span_now(pair.new, "ensures", rule), found)
