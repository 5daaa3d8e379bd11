"""The case that calls a route without the credentials that it needs."""

from __future__ import annotations

import attrs

from purecore.lowering.contracts.casebook import DEFAULT
from purecore.model import expressions as e
from purecore.model.artifacts import Action, Artifact
from purecore.model.cases import Case, CaseKind, Expectation, Generated, Origin, Rejection
from purecore.model.program import Program

# The code of the rejection. Its parameter is the name of the first credential.
UNAUTHENTICATED = "unauthenticated"


def with_anonymous_case(security: Generated, artifact: Artifact, program: Program) -> Generated:
    """A security test's cases, with one more if the artifact is a route under `auth`."""
    default = next((case for case in security.cases if case.id == DEFAULT), None)
    if default is None or not _needs_credentials(artifact, program):
        return security
    case = Case(
        "invalid.anonymous",
        "no credentials",
        f"The inputs are those of `{DEFAULT}`, and are sent without credentials. The call must be refused.",
        CaseKind.INVALID,
        Origin.GENERATED,
        default.inputs,
        Expectation(rejected=Rejection(program.auth[0].name or program.auth[0].carrier.value, UNAUTHENTICATED)),
        DEFAULT,
        anonymous=True,
    )
    return attrs.evolve(security, cases=(*security.cases, case))


def _needs_credentials(artifact: Artifact, program: Program) -> bool:
    if not program.auth or artifact.http is None or (isinstance(artifact, Action) and artifact.anonymous):
        return False
    # The calls that lead to the credentials are made before there are any.
    pending = [value for credential in program.auth for value in credential.values]
    seen: set[str] = set()
    while pending:
        for name in e.free_names(pending.pop()):
            if name in program.fixtures and name not in seen:
                seen.add(name)
                call = program.fixtures[name].call
                pending += call.arguments.values()
                pending += (each.source for each in program.artifacts[call.artifact].parameters if each.source)
    return all(program.fixtures[name].call.artifact != artifact.name for name in seen)
