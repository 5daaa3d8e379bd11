"""The plan as the bytes of a bundle."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, cast

import orjson

from purecore.backends.canonical_json import canonical_json, pretty_json
from purecore.model.plan.plan import BUNDLE_SCHEMA, Plan, Test
from purecore.model.plan.settings import Kind
from purecore.model.values.json_values import Json, encode_value

if TYPE_CHECKING:
    from purecore.model.plan.program import Program

_TESTS_AT_ONCE = 100
# It stands for the tests while the rest is written. JSON never holds this byte unescaped.
_GAP = b"\0"
# What every test of a kind promises, whatever its settings.
_PROMISES: dict[Kind, dict[str, Json]] = {
    Kind.UNIT: {"oracle": "runtime-owned"},
    Kind.LOAD: {"settlement": "idempotent-replay"},
    Kind.STRESS: {"scheduling": "bounded-fairness"},
    Kind.CHAOS: {"replay_required": True},
    Kind.SECURITY: {"secret_handling": "never-export", "terminal_authority": "runtime-owned"},
}
_FIXED_MEMBERS = {kind: {"schema": f"pcore.test.{kind}.v1", "kind": kind.value, **_PROMISES[kind]} for kind in Kind}


def bundle_bytes(plan: Plan, *, pretty: bool = False) -> bytes:
    version = _least_version(plan)
    if pretty:
        return pretty_json(_bundle_value(plan, [_test_value(test, version) for test in plan.tests]))
    # Each batch is dropped once it is written, so the whole bundle never stands in memory as a value.
    before, after = canonical_json(_bundle_value(plan, cast("Json", orjson.Fragment(_GAP)))).split(_GAP)
    written = io.BytesIO()
    written.write(before + b"[")
    for start in range(0, len(plan.tests), _TESTS_AT_ONCE):
        batch = canonical_json([_test_value(test, version) for test in plan.tests[start : start + _TESTS_AT_ONCE]])
        written.writelines((b"," if start else b"", memoryview(batch)[1:-1]))
    written.write(b"]" + after)
    return written.getvalue()


def _least_version(plan: Plan) -> int:
    """Any test may come to read any declaration, so one store or later expression raises the version of them all."""
    stated = [part for test in plan.tests for part in (test.scenario, test.dataset_test, test.template_test) if part]
    if plan.program is None and not stated:
        return 1
    from purecore.model.plan.versions import uses_later_expressions

    if plan.program is not None and plan.program.stores:
        return 2
    conditions = [each for test in plan.tests for case in test.cases or () for each in case.expect.conditions]
    return 2 if uses_later_expressions([plan.program, stated, conditions]) else 1


def _bundle_value(plan: Plan, tests: Json) -> dict[str, Json]:
    bundle: dict[str, Json] = {
        "schema": BUNDLE_SCHEMA,
        "suite": plan.suite,
        "agent": plan.agent,
        "intent": plan.intent,
        "tests": tests,
    }
    if plan.program is not None:
        bundle["seed"] = plan.seed
        bundle["execution"] = {"test": True, "ephemeral": True, "persist_payload": False, "persist_events": False}
        bundle |= _declared_members(plan.program)
    return bundle


def _test_value(test: Test, least_version: int) -> Json:
    members: dict[str, Json] = {"name": test.name, **_FIXED_MEMBERS[test.kind]}
    for name, value in test.settings.items():
        members[name] = value if type(value) is str else encode_value(value)
    if test.scenario or test.cases is not None or test.dataset_test or test.template_test:
        # A plain suite starts faster for never loading this.
        from purecore.model.plan import serialization

        version = max(test.version, least_version)
        members |= {**serialization.test_members(test), "schema": f"pcore.test.{test.kind}.v{version}"}
    return members


def _declared_members(program: Program) -> dict[str, Json]:
    from purecore.backends.input_schema import input_schema
    from purecore.model.plan import serialization

    members: dict[str, Json] = serialization.program_members(program)
    artifacts = cast("dict[str, dict[str, Json]]", members.get("artifacts", {}))
    # They are paired by order, since a name that starts with `$` is escaped in the bundle.
    for artifact, written in zip(program.artifacts.values(), artifacts.values(), strict=True):
        written["input_schema"] = input_schema(artifact)
    return members
