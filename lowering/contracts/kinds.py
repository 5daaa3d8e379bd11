"""The cases that load, stress, chaos and security tests send."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from purecore.analysis.strings import security_markers, short_markers
from purecore.lowering.contracts.casebook import Casebook
from purecore.lowering.contracts.faults import branch_faults
from purecore.lowering.contracts.signature import add_default, add_home, contract_cases
from purecore.lowering.contracts.sites import Aim, Probe, Site
from purecore.lowering.contracts.survey import survey
from purecore.model import types as t
from purecore.model.artifacts import Artifact
from purecore.model.cases import Case, CaseKind, Generated
from purecore.model.coverage import Reason
from purecore.model.sending import Obstacle
from purecore.model.settings import Kind
from purecore.model.validation import validate

# How many sets of everyday inputs a test takes turns with, so that it does not measure one cached answer.
_SAMPLES = {Kind.LOAD: 8, Kind.STRESS: 8, Kind.CHAOS: 4}


def cases_for_kind(kind: Kind, action: Artifact, artifacts: Mapping[str, Artifact], seed: int) -> Generated:
    if kind is Kind.UNIT:
        return contract_cases(action, artifacts, seed, invalid=True, combine=None)
    book = Casebook(action, artifacts, seed)
    if (default := add_default(book)) is None:
        return book.generated()
    if kind is Kind.SECURITY:
        return _security_cases(book, default)
    for number in range(2, _SAMPLES[kind] + 1 if action.parameters else 0):
        inputs = Casebook(action, artifacts, seed, "sample", number).default_inputs()
        if not isinstance(inputs, Obstacle):
            description = "Further everyday values. The inputs are valid."
            book.accept(f"valid.sample.{number}", f"typical inputs, set {number}", description, inputs, CaseKind.VALID)
    return book.generated()


def _security_cases(book: Casebook, default: Case) -> Generated:
    for _, branches in survey(book, add_home(book, default)):
        for site in branches:
            if isinstance(site.type, t.StringType | t.AnyType) and site.path[0] not in book.from_fixtures:
                for shape, marker in security_markers().items():
                    book.add(_marker_probe(book, site, shape, marker))
            # A rejection must not echo a secret, so each one is sent in a form that draws a rejection.
            for probe in branch_faults(site, book.supply) if site.secret else ():
                if not probe.extra:
                    book.add(probe)
    generated = book.generated()
    needed = {default.id, *(case.base for case in generated.cases)}
    kept = (each for each in generated.cases if each.marker or each.kind is CaseKind.INVALID or each.id in needed)
    return Generated(tuple(kept), generated.uncovered)


def _marker_probe(book: Casebook, site: Site, shape: str, marker: str) -> Probe:
    """A valid string that holds the marker, since that gets furthest; else one that breaks only one rule."""
    usual = book.supply.typical(site.type, site.path, site.hint, site.channel, steady=True)
    probe = Probe(site, (shape,), f"holds a marker shaped like {shape} input", Reason.UNDECIDED, marker=shape)
    if isinstance(usual, Reason) or not isinstance(usual, str):
        return probe
    cores = (marker, short_markers()[shape])
    # A fresh string needs something beside its marker that can vary, so the marker alone is its last resort.
    texts = [text for core in cores for text in (*([] if site.fresh else [core]), *_placings(core, usual))]
    judged = [(text, validate(site.declared, text)) for text in (*texts, *cores)]
    text, violations = min(judged, key=lambda pair: len(pair[1]))
    if len(violations) > 1:
        return probe
    return probe._replace(content=text, code=violations[0].code if violations else None, aim=Aim.EXAMPLE)


def _placings(marker: str, usual: str) -> Iterator[str]:
    yield from (marker + usual, usual + marker)
    if len(marker) < len(usual):
        yield from (marker + usual[len(marker) :], usual[: -len(marker)] + marker)
