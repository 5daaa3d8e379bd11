"""A covering array over the valid classes of the inputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from purecore.analysis.covering import Constraint, covering_array
from purecore.analysis.edges import line_of
from purecore.analysis.samples import size_of
from purecore.analysis.strings import MAX_BYTES
from purecore.lowering.contracts.boundaries import edge_probes, member_probes
from purecore.lowering.contracts.branches import choices_of
from purecore.lowering.contracts.casebook import Casebook, inputs_of
from purecore.lowering.contracts.naming import digest
from purecore.lowering.contracts.sites import Site
from purecore.model import types as t
from purecore.model.artifacts import Rule
from purecore.model.cases import Case, CaseKind
from purecore.model.contracts import overlap, read_paths
from purecore.model.coverage import Reason
from purecore.model.interpreter import Interpreter
from purecore.model.operators import Fault
from purecore.model.paths import ABSENT, Content, Inputs, differences, get, put
from purecore.model.sending import Obstacle
from purecore.model.validation import surely_fits
from purecore.model.values import Path, path_text

_LONGEST_NAME = 120
_TYPICAL = "typical"
_CUT_SHORT = Obstacle(Reason.BOUND, "There are too many combinations, or the rules are too hard, to cover them all.")


class _Factor(NamedTuple):
    path: Path
    classes: list[tuple[str, Content]]


def add_combinations(book: Casebook, default: Case, sites: Sequence[tuple[Site, list[Site]]], strength: int) -> None:
    start = inputs_of(default)
    factors = [factor for factor in _factors(book, default, sites) if len(factor.classes) > 1]
    if len(factors) < 2:
        # The boundary cases have tried every class of a lone input.
        return
    constraints = [_constraint(book, rule, factors, start) for rule in book.ties.rules]
    array = covering_array([len(factor.classes) for factor in factors], strength, constraints)
    complete = array.complete
    for row in array.rows:
        inputs = _with_classes(start, factors, row)
        if book.ties.violations(inputs) or book.obstacle_to_sending(inputs, start):
            complete = False
            continue
        text = ", ".join(f"{path_text(f.path)}: {f.classes[level][0]}" for f, level in zip(factors, row, strict=True))
        name = text if len(text) <= _LONGEST_NAME else f"{text[: text.rfind(',', 0, _LONGEST_NAME)]} and more"
        description = f"One combination of valid classes ({text}). The inputs are valid."
        book.accept(f"combine.{digest(text, 4)}", name, description, inputs, CaseKind.VALID)
    if not complete:
        book.omit("combine.*", _CUT_SHORT)


def _factors(book: Casebook, default: Case, sites: Sequence[tuple[Site, list[Site]]]) -> Iterator[_Factor]:
    """The parameters; but a record that is always there stands for its fields."""
    open_records: set[Path] = {()}
    for site, branches in sites:
        if site.path[:-1] not in open_records or site.field is None:
            continue
        if isinstance(t.resolved(site.declared), t.RecordType) and not site.field.optional:
            open_records.add(site.path)
            continue
        classes: list[tuple[str, Content]] = []
        for label, content in _classes(book, site, branches):
            if isinstance(content, Reason) or (content is not ABSENT and not _is_fit(site, content)):
                continue
            inputs = put(default.inputs, site.path, content)
            if book.obstacle_to_sending(inputs, default.inputs) is None:
                classes.append((label, content))
        yield _Factor(site.path, classes)


def _is_fit(site: Site, content: Content) -> bool:
    return content is ABSENT or (size_of(content) <= MAX_BYTES and surely_fits(site.declared, content))


def _classes(book: Casebook, site: Site, branches: list[Site]) -> Iterator[tuple[str, Content]]:
    for branch in branches:
        edges = [probe for probe in edge_probes(branch, book.supply) if not probe.extra or probe.words == ("empty",)]
        if len(edges) == 2 and not differences(edges[0].content, edges[1].content):
            del edges[1]
        if not _is_all_edges(branch.type):
            yield " ".join((*branch.labels, _TYPICAL)), get(branch.home.inputs, site.path)
        yield from ((" ".join((*branch.labels, *probe.words)), probe.content) for probe in edges)
    if choices_of(site.declared).members:
        yield from ((probe.words[0], probe.content) for probe in member_probes(site))
    if site.field is not None and site.field.optional:
        yield "absent", ABSENT


def _is_all_edges(type: t.Type) -> bool:
    if not isinstance(type, t.IntType | t.DecimalType | t.DateType | t.DateTimeType):
        return False
    return line_of(type).size in (1, 2)


def _with_classes(inputs: Inputs, factors: Sequence[_Factor], levels: Sequence[int]) -> Inputs:
    for factor, level in zip(factors, levels, strict=True):
        inputs = put(inputs, factor.path, factor.classes[level][1])
    return inputs


def _constraint(book: Casebook, rule: Rule, factors: Sequence[_Factor], start: Inputs) -> Constraint:
    reads = read_paths(rule.condition)
    places = tuple(at for at, factor in enumerate(factors) if any(overlap(factor.path, read) for read in reads))
    involved = [factors[at] for at in places]

    def allows(levels: tuple[int, ...]) -> bool:
        try:
            return Interpreter(book.ties.artifacts).holds(rule.condition, _with_classes(start, involved, levels))
        except Fault:
            return False

    return Constraint(places, allows)
