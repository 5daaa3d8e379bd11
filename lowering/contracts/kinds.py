"""The cases that each kind of test gets from a signature."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice, product

import attrs

from purecore.analysis.domains.base import Focus
from purecore.analysis.domains.strings import security_markers, short_markers
from purecore.analysis.domains.strings.markers import lone_quotes
from purecore.lowering.case_set import CaseSet, Draft, Entry
from purecore.lowering.contracts.inputs import SignatureCases
from purecore.lowering.contracts.invalid_values import branch_faults
from purecore.lowering.contracts.signature import add_default, add_home, add_unit_cases, base_inputs
from purecore.lowering.contracts.sites import Candidate, Site
from purecore.lowering.contracts.traversal import survey
from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.contracts import validate_inputs
from purecore.model.plan.cases import CaseKind
from purecore.model.plan.channels import Obstacle
from purecore.model.plan.coverage import Reason
from purecore.model.plan.naming import member_word, word
from purecore.model.plan.settings import Kind
from purecore.model.types.validation import validate
from purecore.model.values import Value, same, value_text

# How many sets of everyday inputs a test takes turns with, so that it does not measure one cached answer.
_SAMPLES = {Kind.LOAD: 8, Kind.STRESS: 8, Kind.CHAOS: 4}
_MOST_CHOICES, _MOST_BRANCH_CASES = 8, 240


def signature_cases(
    kind: Kind,
    artifact: Artifact,
    artifacts: Mapping[str, Artifact],
    seed: int,
    into: CaseSet,
    *,
    invalid: bool,
    combine: int | None,
) -> list[Entry]:
    """`into` gives the ids and learns what is left out. A valid case expects only acceptance."""
    cases = SignatureCases(artifact, artifacts, seed, into)
    if (default := add_default(cases, is_base=kind not in (Kind.UNIT, Kind.SECURITY))) is None:
        return []
    if kind is Kind.SECURITY:
        return _security_cases(cases, default, artifacts)
    if kind is Kind.UNIT:
        add_unit_cases(cases, default, invalid=invalid, combine=combine)
    for number in range(2, _SAMPLES.get(kind, 0) + 1 if artifact.parameters else 0):
        inputs = base_inputs(SignatureCases(artifact, artifacts, seed, into, "sample", number))
        if not isinstance(inputs, Obstacle):
            description = "Further everyday values. The inputs are valid."
            cases.accept(f"valid.sample.{number}", f"typical inputs, set {number}", description, inputs, CaseKind.VALID)
    return cases.entries()


def _security_cases(cases: SignatureCases, default: Draft, artifacts: Mapping[str, Artifact]) -> list[Entry]:
    for _, branches in survey(cases, add_home(cases, default)):
        for site in branches:
            if isinstance(site.type, t.StringType | t.AnyType) and not cases.is_given(site.path):
                for shape, marker in security_markers().items():
                    cases.add(_marker_candidate(cases, site, shape, (marker, short_markers()[shape])))
                quote = _marker_candidate(cases, site, "sql", lone_quotes())
                cases.add(attrs.evolve(quote, words=("quote",), phrase="holds a lone quote"))
            # A rejection must not echo a secret, so each one is sent in a form that draws a rejection.
            for candidate in branch_faults(site, cases.values) if site.secret else ():
                if not candidate.extra:
                    cases.add(candidate)
    _add_other_branches(cases, artifacts)
    needed = {default.id, *(each.draft.base for each in cases.entries())}
    return [each for each in cases.entries() if each.draft.marker or each.draft.base or each.draft.id in needed]


def _add_other_branches(cases: SignatureCases, artifacts: Mapping[str, Artifact]) -> None:
    """Code may be careful with a text in one mode and not in another, so the sharpest markers go with each choice."""
    marked = [each.draft for each in cases.entries() if each.draft.marker in ("sql", "shell") and not each.draft.base]
    choices = [
        (each.name, value) for each in cases.artifact.parameters if not each.source for value in _choices(each.type)
    ]
    for draft, (name, value) in islice(product(marked, choices), _MOST_BRANCH_CASES):
        inputs = {**draft.inputs, name: value}
        is_other = name not in draft.inputs or not same(draft.inputs[name], value)
        if is_other and not validate_inputs(cases.artifact, inputs, artifacts):
            place, _, shape = draft.id.rpartition(".")
            id, title = (
                f"{place}.{word(name)}={member_word(value, secret=False)}.{shape}",
                f"{draft.name}, and {name} is {value_text(value)}",
            )
            cases.accept(id, title, draft.description, inputs, draft.kind, draft.marker)


def _choices(type: t.Type) -> list[Value]:
    found: list[Value] = []
    for each in () if t.mentions_mark(type, "secret") else t.alternatives(type):
        found += each.members if isinstance(each, t.EnumType) else (False, True) if isinstance(each, t.BoolType) else ()
    return found[:_MOST_CHOICES]


def _marker_candidate(cases: SignatureCases, site: Site, shape: str, cores: tuple[str, str]) -> Candidate:
    """A valid string that holds the marker, since that gets furthest; else one that breaks only one rule."""
    usual = cases.values.typical(site.type, site.path, site.hint, site.channel, steady=True)
    candidate = Candidate(site, (shape,), f"holds a marker shaped like {shape} input", Reason.UNDECIDED, marker=shape)
    if isinstance(usual, Reason) or not isinstance(usual, str):
        return candidate
    # A fresh string needs something beside its marker that can vary, so the marker alone is its last resort.
    texts = [text for core in cores for text in (*([] if site.fresh else [core]), *_placings(core, usual))]
    judged = [(text, validate(site.declared, text)) for text in (*texts, *cores)]
    text, violations = min(judged, key=lambda pair: len(pair[1]))
    if len(violations) > 1:
        return candidate
    return attrs.evolve(candidate, content=text, code=violations[0].code if violations else None, focus=Focus.EXAMPLE)


def _placings(marker: str, usual: str) -> Iterator[str]:
    yield from (marker + usual, usual + marker)
    if len(marker) < len(usual):
        yield from (marker + usual[len(marker) :], usual[: -len(marker)] + marker)
