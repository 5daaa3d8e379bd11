"""Fetching, writing and deleting cases. A case has the members that it has in a bundle."""

import re
from typing import Annotated, Any

import attrs
from fastapi import Query, Response
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from purecore.model.logic import outcomes
from purecore.model.logic.flows import WalkStep
from purecore.model.plan import cases as model
from purecore.model.values import Value
from purecore.model.values.json_values import NUMBER_KEY, decode_value, encode_value
from purecore.web.addresses import Name
from purecore.web.api.base import Diagnostic, Listing, Paged, Version, api_router, diagnostics, tag
from purecore.web.problems import RequestProblem
from purecore.web.state import Bench
from purecore.workspace.editing.drafts import CaseDraft, Values, new_case, shown
from purecore.workspace.subjects import Subject

router = api_router("Cases")
_CASES = "/suites/{suite}/artifacts/{artifact}/cases"
_DIGITS = re.compile(r"-?[0-9]{1,1000}(\.[0-9]{1,1000})?")
_DEEPEST = 64

JsonValues = Annotated[dict[str, Any], Field(description="Values by name, spelt as in a bundle. A secret reads `***`.")]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", validate_by_name=True)


class Rejection(_Strict):
    parameter: str
    code: str


class Save(_Strict):
    entity: str
    fields: JsonValues


class Step(_Strict):
    label: str = Field(description="A transition's label, or an event.")
    arguments: JsonValues | None = None
    source: str | None = Field(None, alias="from", json_schema_extra={"readOnly": True})
    to: str | None = Field(None, json_schema_extra={"readOnly": True})
    event: str | None = Field(None, json_schema_extra={"readOnly": True})
    refused: bool | None = Field(None, json_schema_extra={"readOnly": True})


class Expectation(_Strict):
    """What is absent is not checked. A case that expects nothing expects what the declared logic gives."""

    rejected: Rejection | None = None
    bool_result: StrictBool | None = None
    failed_rules: list[str] | None = None
    outputs: JsonValues | None = None
    terminal: str | None = None
    saves: list[Save] | None = None
    called_artifacts: list[str] | None = None
    conditions: list[str] | None = Field(default=None, description="Further `expect` lines, as source text.")


class Case(_Strict):
    """A case that was fetched can be sent back: the members that are read-only are passed over."""

    name: str = ""
    description: str = ""
    inputs: JsonValues = {}
    steps: list[Step] | None = None
    expect: Expectation = Expectation()
    anonymous: StrictBool = Field(False, description="It is sent without credentials.")
    id: str | None = Field(None, json_schema_extra={"readOnly": True})
    kind: model.CaseKind | None = Field(None, json_schema_extra={"readOnly": True})
    origin: model.Origin | None = Field(None, json_schema_extra={"readOnly": True})
    base: str | None = Field(None, json_schema_extra={"readOnly": True})
    diagnostics: list[Diagnostic] | None = Field(None, json_schema_extra={"readOnly": True})


def encoded(values: Values) -> dict[str, Any]:
    members = encode_value(dict(values))
    assert isinstance(members, dict)
    return members


def _is_sound(member: object, depth: int = 0) -> bool:
    """With an exponent, a few characters could stand for a number of a billion digits."""
    if isinstance(member, dict) and NUMBER_KEY in member:
        return len(member) == 1 and depth > 0 and bool(_DIGITS.fullmatch(str(member[NUMBER_KEY])))
    inner = member.values() if isinstance(member, dict) else member if isinstance(member, list) else ()
    return depth <= _DEEPEST and all(_is_sound(each, depth + 1) for each in inner)


def _decoded(members: dict[str, Any] | None) -> dict[str, Value]:
    if not _is_sound(members) or not isinstance(values := decode_value(members or {}), dict):
        raise RequestProblem(
            422, f'A value is nested over {_DEEPEST} deep, or has a `$number` that is not like `"12.5"`.'
        )
    return values


def step_of(step: WalkStep) -> Step:
    arguments = encoded(step.arguments) or None
    members = {"label": step.label, "from": step.source, "to": step.target, "event": step.event}
    return Step.model_validate(members | {"arguments": arguments, "refused": step.refused or None})


def case_of(original: model.Case, subject: Subject) -> Case:
    case, conditions = shown(original, subject)
    expect = case.expect
    stated = attrs.asdict(expect, recurse=False) | {
        "rejected": expect.rejected and attrs.asdict(expect.rejected),
        "outputs": expect.outputs and encoded(expect.outputs),
        "saves": expect.saves and [Save(entity=save.entity, fields=encoded(save.fields)) for save in expect.saves],
        "conditions": conditions or None,
    }
    return Case(
        id=case.id,
        name=case.name,
        description=case.description,
        kind=case.kind,
        origin=case.origin,
        base=case.base,
        inputs=encoded(case.inputs),
        steps=None if case.steps is None else list(map(step_of, case.steps)),
        expect=Expectation.model_validate(stated),
        anonymous=case.anonymous,
        diagnostics=diagnostics(subject.suite.diagnostics_of(subject.name, case.id), subject.suite.file_of) or None,
    )


def _draft(id: str, body: Case) -> CaseDraft:
    if body.id not in (None, id):
        raise RequestProblem(422, f"The body's id is `{body.id}`, but the address says `{id}`.")
    given = body.expect
    expect = outcomes.Expectation(
        rejected=outcomes.Rejection(given.rejected.parameter, given.rejected.code) if given.rejected else None,
        bool_result=given.bool_result,
        failed_rules=None if given.failed_rules is None else tuple(given.failed_rules),
        outputs=_decoded(given.outputs) or None,
        terminal=given.terminal,
        saves=None if given.saves is None else tuple(outcomes.Save(s.entity, _decoded(s.fields)) for s in given.saves),
        called_artifacts=None if given.called_artifacts is None else tuple(given.called_artifacts),
    )
    steps = (WalkStep("", step.label, "", None, _decoded(step.arguments)) for step in body.steps or ())
    case = new_case(id, _decoded(body.inputs), expect, steps)
    case = attrs.evolve(case, name=body.name, description=body.description, anonymous=body.anonymous)
    return CaseDraft(case, tuple(given.conditions or ()))


@router.get(_CASES, response_model_exclude_none=True)
def list_cases(suite: Name, artifact: Name, window: Paged, bench: Bench, response: Response) -> Listing[Case]:
    """An artifact's unit cases, the written ones first."""
    subject = bench.subject(suite, artifact)
    tag(response, subject.suite)
    cases = list(subject.cases.values())
    return Listing(total=len(cases), items=[case_of(case, subject) for case in window.of(cases)])


@router.get(_CASES + "/{case}", response_model_exclude_none=True)
def get_case(suite: Name, artifact: Name, case: Name, bench: Bench, response: Response) -> Case:
    """One case."""
    subject = bench.subject(suite, artifact)
    tag(response, subject.suite)
    return case_of(bench.case(subject, case), subject)


@router.put(
    _CASES + "/{case}", response_model_exclude_none=True, responses={201: {"model": Case, "description": "Added."}}
)
def put_case(
    suite: Name, artifact: Name, case: Name, body: Case, version: Version, bench: Bench, response: Response
) -> Case:
    """Add a case or replace one, as a `case` block in the source. A secret sent as `***` keeps its value."""
    before = bench.subject(suite, artifact)
    subject = bench.save_case(before, version, _draft(case, body), original=case, copy=False)
    tag(response, subject.suite)
    response.status_code = 200 if case in before.cases else 201
    return case_of(bench.case(subject, case), subject)


@router.delete(_CASES + "/{case}", status_code=204)
def delete_case(
    suite: Name,
    artifact: Name,
    case: Name,
    version: Version,
    bench: Bench,
    response: Response,
    reason: Annotated[str, Query(description="For the `skip` line.")] = "",
) -> None:
    """Take a written case out of the source, or add a `skip` line for a generated one."""
    tag(response, bench.delete_case(bench.subject(suite, artifact), version, case, reason))


@router.post(_CASES + "/{case}/restore", status_code=204)
def restore_case(suite: Name, artifact: Name, case: Name, version: Version, bench: Bench, response: Response) -> None:
    """Take out a case's `skip` line, so that it is generated again."""
    tag(response, bench.restore_case(bench.subject(suite, artifact), version, case))
