"""Contracts that no inputs can meet, where the bounds alone do not show it, and `fresh` types with too few values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from purecore.analysis.domains import capacity, sized, typical, typical_inputs
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact, Rule
from purecore.model.logic.contracts import validate_inputs
from purecore.model.logic.flows import Flow
from purecore.model.plan.coverage import Reason
from purecore.model.plan.program import Program
from purecore.model.source.diagnostics import Code, Diagnostic, Label
from purecore.model.source.spans import Source, Span
from purecore.model.source.suggestions import counted
from purecore.model.types.printing import type_text

if TYPE_CHECKING:
    from purecore.analysis.solver import Solver

# Among fewer values than this, the cases of one unit test are likely to repeat one.
ENOUGH_TO_VARY = 1000

_KEY = Key(0)


class ContractCode(Code):
    NO_SUCH_VALUE = "E4001"
    UNSATISFIABLE = "E4002"
    TOO_FEW_TO_VARY = "E4003"


def find_in_contracts(program: Program, within: Source | None = None) -> list[Diagnostic]:
    def is_wanted(span: Span | None) -> bool:
        return span is not None and (within is None or span.source is within)

    found = [each for type, span in _placed_types(program) if is_wanted(span) for each in _judge_type(type, span)]
    for action in program.artifacts.values():
        if action.requires and is_wanted(action.span) and not (found and takes_empty_type(action)):
            found += _judge_rules(action, program.artifacts)
    return found


def takes_empty_type(artifact: Artifact) -> bool:
    events = artifact.events.values() if isinstance(artifact, Flow) else ()
    fields = (*artifact.parameters, *artifact.outputs, *(each for event in events for each in event))
    return any(_why_empty(type) for field in fields for type in t.walk(field.type))


def _placed_types(program: Program) -> Iterator[tuple[t.Type, Span]]:
    """Each type as it is written, with the nearest name before it. A named type comes only once."""
    roots: list[tuple[t.Type, Span | None]] = [(entity, None) for entity in program.entities.values()]
    for artifact in program.artifacts.values():
        roots += ((field.type, field.span) for field in (*artifact.parameters, *artifact.outputs))
    roots += ((t.NamedType(definition), None) for definition in program.types.values())
    pending, seen = roots[::-1], set()
    while pending:
        type, span = pending.pop()
        if span is not None:
            yield type, span
        match type:
            case t.NamedType() if type.definition not in seen:
                seen.add(type.definition)
                pending.append((type.definition.type, span))
            case t.UnionType():
                pending += ((branch, span) for branch in reversed(type.branches))
            case t.RecordType():
                pending += ((field.type, field.span) for field in reversed(type.fields))
                pending += [] if type.others is None else [(type.others, span)]
            case t.CollectionType():
                pending.append((type.item, span))


def _judge_type(type: t.Type, span: Span) -> Iterator[Diagnostic]:
    if why := _why_empty(type):
        yield Diagnostic(ContractCode.NO_SUCH_VALUE, f"No value has the type `{type_text(type)}`: {why}.", span)
    elif type.fresh and (count := capacity(type)) is not None and 0 < count < ENOUGH_TO_VARY:
        message = f"`{type_text(type)}` has at most {counted(count, 'value')}, which is too few to make fresh ones."
        yield Diagnostic(ContractCode.TOO_FEW_TO_VARY, message, span, help="Widen the type, or remove `fresh=true`.")


def _why_empty(type: t.Type) -> str:
    """Only the innermost cause counts: a record with an empty field is not reported a second time."""
    if isinstance(type, t.StringType):
        lengths = "length" if type.min or type.max is not None else None
        rules = [name for name in (type.pattern and "pattern", type.format and "format", lengths) if name]
        if (type.pattern or type.format) and typical(type, _KEY) is Reason.INFEASIBLE:
            return f"no string has its {' and '.join(rules)} at once" if rules[1:] else "no string matches its pattern"
    elif isinstance(type, t.ListType) and type.unique and (least := type.min or 0) > 1:
        count = capacity(type.item)
        if count is not None and 0 < count < least and sized(type, least, _KEY) is Reason.INFEASIBLE:
            return f"it needs {least:,} different items, and there are at most {count:,}"
    return ""


def _judge_rules(action: Artifact, artifacts: Mapping[str, Artifact]) -> Iterator[Diagnostic]:
    typical = typical_inputs(action.parameters, Key(0, action.name))
    if isinstance(typical, Reason) or not validate_inputs(action, typical, artifacts):
        return
    from purecore.analysis.solver import Solver

    solver = Solver(action.parameters, artifacts)
    if not _is_impossible(solver, action.requires):
        return
    *others, last = _conflict(solver, action.requires)
    if others:
        names = ", ".join(f"`{rule.name}`" for rule in others)
        message = f"No inputs of `{action.name}` meet `{last.name}` together with {names}."
    else:
        message = f"No inputs that the types of `{action.name}` allow meet `{last.name}`."
    labels = tuple(Label(rule.span, "this rule is part of the conflict") for rule in others if rule.span)
    span = last.span or action.span
    assert span is not None
    yield Diagnostic(ContractCode.UNSATISFIABLE, message, span, labels)


def _is_impossible(solver: Solver, rules: Iterable[Rule]) -> bool:
    return solver.exists([rule.condition for rule in rules]) is False


def _conflict(solver: Solver, rules: Sequence[Rule]) -> list[Rule]:
    """Rules that cannot all hold, none of which can be spared."""
    kept = list(rules)
    for rule in reversed(rules):
        if _is_impossible(solver, rest := [each for each in kept if each is not rule]):
            kept = rest
    return kept
