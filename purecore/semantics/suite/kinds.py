"""Which kinds of test a suite needs, and whether it has them."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence

from purecore.grammar.nodes.lines import KindsLine, Word
from purecore.model.plan.settings import Kind
from purecore.model.source.diagnostics import Diagnostic, Fix, Label
from purecore.model.source.suggestions import listed, unknown_word
from purecore.semantics.suite.codes import SuiteCode
from purecore.semantics.suite.draft import Draft
from purecore.semantics.suite.edits import insert_below, repeated

KINDS = {kind.value: kind for kind in Kind}


def read_kinds(lines: Sequence[KindsLine], keyword: str) -> Generator[Diagnostic, None, tuple[Kind, ...]]:
    """The kinds that the first line names, in their usual order. Any later line is a mistake."""
    first, *later = lines
    named: dict[str, Word] = {}
    for word in first.kinds:
        if word.text not in KINDS:
            message = f"`{word.text}` is not a kind of test."
            yield unknown_word(SuiteCode.UNKNOWN_KIND, message, word.text, word.span, KINDS)
        elif (earlier := named.setdefault(word.text, word)) is not word:
            message = f"`{word.text}` is named twice."
            yield Diagnostic(SuiteCode.REPEATED_KIND, message, word.span, (Label(earlier.span, "first here"),))
    for line in later:
        exact = {word.text for word in line.kinds} == {word.text for word in first.kinds}
        message = f"There is already a `{keyword}` line here."
        yield repeated(SuiteCode.REPEATED_LINE, message, first.span, line.span, exact=exact)
    return tuple(kind for kind in Kind if kind in named)


def read_required_kinds(draft: Draft) -> Iterator[Diagnostic]:
    if lines := draft.document.kinds_lines:
        draft.required_kinds = yield from read_kinds(lines, "kinds")


def check_required_kinds(draft: Draft) -> Iterator[Diagnostic]:
    document = draft.document
    if draft.is_library or any(map(draft.may_have_lost, ("kinds", "Entity", "Kinds"))):
        return
    if any(scenario.damaged for scenario in document.scenarios):
        return
    headers, kinds_lines = document.headers, document.kinds_lines
    if not (headers or kinds_lines or draft.tests):
        # In a file of scenarios alone, each one's `Kinds` line is all that was asked for.
        return

    present = {request.kind for _, request in draft.tests}
    present.update(kind for request in draft.scenarios for kind in request.kinds)
    if draft.incomplete or (draft.declared and draft.declared.has_unit_test):
        present.add(Kind.UNIT)
    missing = [kind for kind in draft.required_kinds if kind not in present and not draft.may_have_lost(kind)]
    if missing:
        yield _missing_kinds(draft, missing, [kind for kind in Kind if kind in present])


def _missing_kinds(draft: Draft, missing: list[Kind], present: list[Kind]) -> Diagnostic:
    document = draft.document
    if kinds_lines := document.kinds_lines:
        span = kinds_lines[0].span
        hint = "Each kind on the `kinds` line needs a test."
    else:
        span = (document.headers or document.tests)[0].span
        hint = (
            f"A suite needs all five kinds, unless a line such as `kinds {','.join(present or ['unit'])}` names fewer."
        )

    if draft.tests:
        last, name = draft.tests[-1][0].span, draft.tests[-1][0].name.span.text
    else:
        last, name = document.items[-1].span, next(iter(draft.declared.artifact_keywords if draft.declared else ()), "")
        name = name if name.isidentifier() else "MyAction"
    lines = [f"{kind} {name}" for kind in missing]
    fix = Fix(f"Add {listed(lines, 'and')}", (insert_below(last, lines),))
    return Diagnostic(SuiteCode.MISSING_KIND, f"This suite has no {listed(missing)} test.", span, help=hint, fix=fix)
