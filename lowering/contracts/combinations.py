"""A covering array over the valid classes of the inputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from purecore.analysis.covering import Constraint, covering_array
from purecore.analysis.domains import size_of
from purecore.analysis.domains.strings import MAX_BYTES
from purecore.lowering.case_set import Draft
from purecore.lowering.contracts.boundaries import edge_candidates, member_candidates
from purecore.lowering.contracts.branches import choices_of
from purecore.lowering.contracts.inputs import SignatureCases, inputs_of
from purecore.lowering.contracts.sites import Site
from purecore.model import types as t
from purecore.model.logic.artifacts import Rule
from purecore.model.logic.contracts import overlap, read_paths
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.plan.cases import CaseKind
from purecore.model.plan.channels import Obstacle
from purecore.model.plan.coverage import Reason
from purecore.model.plan.naming import digest
from purecore.model.types.ranges import line_of
from purecore.model.types.validation import surely_fits
from purecore.model.values import Path, path_text
from purecore.model.values.paths import ABSENT, Content, Inputs, differences, get, put

_LONGEST_NAME = 120
_TYPICAL = "typical"
_CUT_SHORT = Obstacle(Reason.BOUND, "There are too many combinations, or the rules are too hard, to cover them all.")


class _Factor(NamedTuple):
    path: Path
    classes: list[tuple[str, Content]]


def add_combinations(
    cases: SignatureCases, default: Draft, sites: Sequence[tuple[Site, list[Site]]], strength: int
) -> None:
    start = inputs_of(default)
    factors = [factor for factor in _factors(cases, default, sites) if len(factor.classes) > 1]
    if len(factors) < 2:
        # The boundary cases have tried every class of a lone input.
        return
    constraints = [_constraint(cases, rule, factors, start) for rule in cases.preconditions.rules]
    array = covering_array([len(factor.classes) for factor in factors], strength, constraints)
    complete = array.complete
    for row in array.rows:
        inputs = _with_classes(start, factors, row)
        if cases.preconditions.violations(inputs) or cases.obstacle_to_sending(inputs, start):
            complete = False
            continue
        text = ", ".join(f"{path_text(f.path)}: {f.classes[level][0]}" for f, level in zip(factors, row, strict=True))
        name = text if len(text) <= _LONGEST_NAME else f"{text[: text.rfind(',', 0, _LONGEST_NAME)]} and more"
        description = f"One combination of valid classes ({text}). The inputs are valid."
        cases.accept(f"combine.{digest(text, 4)}", name, description, inputs, CaseKind.VALID)
    if not complete:
        cases.omit("combine.*", _CUT_SHORT)


def _factors(cases: SignatureCases, default: Draft, sites: Sequence[tuple[Site, list[Site]]]) -> Iterator[_Factor]:
    """The parameters; but a record that is always there stands for its fields."""
    open_records: set[Path] = {()}
    for site, branches in sites:
        if site.path[:-1] not in open_records or site.field is None:
            continue
        if isinstance(t.resolved(site.declared), t.RecordType) and not site.field.optional:
            open_records.add(site.path)
            continue
        classes: list[tuple[str, Content]] = []
        for label, content in _classes(cases, site, branches):
            if isinstance(content, Reason) or (content is not ABSENT and not _is_fit(site, content)):
                continue
            inputs = put(default.inputs, site.path, content)
            if cases.obstacle_to_sending(inputs, default.inputs) is None:
                classes.append((label, content))
        yield _Factor(site.path, classes)


def _is_fit(site: Site, content: Content) -> bool:
    return content is ABSENT or (size_of(content) <= MAX_BYTES and surely_fits(site.declared, content))


def _classes(cases: SignatureCases, site: Site, branches: list[Site]) -> Iterator[tuple[str, Content]]:
    for branch in branches:
        edges = [
            candidate
            for candidate in edge_candidates(branch, cases.values)
            if not candidate.extra or candidate.words == ("empty",)
        ]
        if len(edges) == 2 and not differences(edges[0].content, edges[1].content):
            del edges[1]
        if not _is_all_edges(branch.type):
            yield " ".join((*branch.labels, _TYPICAL)), get(branch.home.inputs, site.path)
        yield from ((" ".join((*branch.labels, *candidate.words)), candidate.content) for candidate in edges)
    if choices_of(site.declared).members:
        yield from ((candidate.words[0], candidate.content) for candidate in member_candidates(site))
    if site.field is not None and site.field.optional:
        yield "absent", ABSENT


def _is_all_edges(type: t.Type) -> bool:
    if not isinstance(type, t.OrderedType):
        return False
    return line_of(type).size in (1, 2)


def _with_classes(inputs: Inputs, factors: Sequence[_Factor], levels: Sequence[int]) -> Inputs:
    for factor, level in zip(factors, levels, strict=True):
        inputs = put(inputs, factor.path, factor.classes[level][1])
    return inputs


def _constraint(cases: SignatureCases, rule: Rule, factors: Sequence[_Factor], start: Inputs) -> Constraint:
    reads = read_paths(rule.condition)
    places = tuple(at for at, factor in enumerate(factors) if any(overlap(factor.path, read) for read in reads))
    involved = [factors[at] for at in places]

    def allows(levels: tuple[int, ...]) -> bool:
        try:
            return Interpreter(cases.preconditions.artifacts).holds(
                rule.condition, _with_classes(start, involved, levels)
            )
        except EvaluationError:
            return False

    return Constraint(places, allows)
