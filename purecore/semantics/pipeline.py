"""The passes in their order, and the checked suite that they add up to."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from purecore.grammar.nodes.document import Document
from purecore.grammar.nodes.lines import Scenario
from purecore.model.plan.settings import RUN_SETTINGS, Kind
from purecore.model.plan.suite import ScenarioRequest, Suite, TestRequest
from purecore.model.source.diagnostics import Diagnostic, has_errors
from purecore.model.values import Value
from purecore.semantics.suite.codes import SuiteCode
from purecore.semantics.suite.draft import SUITE_KEYWORDS, Draft
from purecore.semantics.suite.identity import check_identity
from purecore.semantics.suite.kinds import check_required_kinds, read_required_kinds
from purecore.semantics.suite.requests import (
    check_repeated_tests,
    check_security_tests,
    check_tested_artifacts,
    read_test_lines,
)

if TYPE_CHECKING:
    from purecore.semantics.incremental.declared import Declared
    from purecore.semantics.suite.config import Config


class Meaning(NamedTuple):
    """`suite` is None for a library, and when any diagnostic is an error. `declared` is a best effort even then."""

    suite: Suite | None
    declared: Declared | None
    diagnostics: list[Diagnostic]


def report_syntax(draft: Draft) -> Iterator[Diagnostic]:
    document = draft.document
    for each in (document, *draft.libraries):
        yield from each.diagnostics
    if not document.items and not document.diagnostics:
        hint = "Write a suite, a scenario or some declarations. `purecore init` makes a small suite."
        yield Diagnostic(
            SuiteCode.EMPTY_FILE, "This file has nothing to compile.", document.source.span(0, 0), help=hint
        )


def report_config(draft: Draft) -> Iterator[Diagnostic]:
    if draft.config and not draft.is_library:
        yield from draft.config.diagnostics
    elif draft.config and draft.document.items and not draft.document.damaged:
        message = "This config is not used: the file beside it has no header, test line or scenario."
        yield Diagnostic(SuiteCode.UNUSED_CONFIG, message, draft.config.source.span(0, 0))


def check_declarations(draft: Draft) -> Iterator[Diagnostic]:
    document = draft.document
    damaged = any(item.keyword and item.keyword not in SUITE_KEYWORDS for item in document.damaged)
    if damaged or draft.libraries or document.has_declarations:
        # A suite that declares nothing starts faster for never loading this.
        from purecore.semantics import declarations

        draft.declared = declarations.check_declarations(
            document, draft.libraries, draft.memo, incomplete=draft.incomplete, in_place=draft.in_place
        )
        yield from draft.declared.diagnostics


def check_scenarios(draft: Draft) -> Iterator[Diagnostic]:
    if draft.document.every(Scenario):
        from purecore.semantics.scenarios import read_scenarios

        yield from read_scenarios(draft)


PASSES: tuple[Callable[[Draft], Iterator[Diagnostic]], ...] = (
    report_syntax,
    report_config,
    check_identity,
    check_declarations,
    read_required_kinds,
    read_test_lines,
    check_repeated_tests,
    check_security_tests,
    check_tested_artifacts,
    check_scenarios,
    check_required_kinds,
)


def check_document(
    document: Document,
    *,
    config: Config | None = None,
    libraries: Sequence[Document] = (),
    memo: dict[object, object] | None = None,
    incomplete: bool = False,
    in_place: bool = False,
    seed: int | None = None,
) -> Meaning:
    """Run every pass. `seed` overrides the config's; `Draft` describes the other arguments."""
    draft = Draft(document, config, libraries, {} if memo is None else memo, incomplete, in_place)
    diagnostics = [found for run_pass in PASSES for found in run_pass(draft)]
    compiles = not (draft.is_library or incomplete or has_errors(diagnostics))
    return Meaning(_suite(draft, seed) if compiles else None, draft.declared, diagnostics)


def _suite(draft: Draft, seed: int | None) -> Suite:
    configured = draft.config.settings if draft.config else {}
    if seed is None:
        seed = given if isinstance(given := configured.get("seed"), int) else 0
    requests: list[TestRequest | ScenarioRequest] = [request for _, request in draft.tests]
    if draft.scenarios:
        requests = sorted([*requests, *draft.scenarios], key=lambda request: request.span.start)
    return Suite(
        name=draft.identity["suite"],
        agent=draft.identity["agent"],
        intent=draft.identity["intent"],
        seed=seed,
        defaults={kind: _defaults(kind, configured) for kind in Kind},
        requests=tuple(requests),
        program=draft.declared.program if draft.declared else None,
    )


def _defaults(kind: Kind, configured: Mapping[str, Value]) -> dict[str, Value]:
    values = {
        setting.name: configured.get(f"{kind}_{setting.name}", setting.default)
        for setting in RUN_SETTINGS
        if kind in setting.kinds
    }
    return {name: value for name, value in values.items() if value is not None}
