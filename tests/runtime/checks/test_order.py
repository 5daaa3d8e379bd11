"""The list of checks, and what becomes of an observation that is missing."""

import importlib
import inspect
import pkgutil

import pytest

from purecore.model.logic.outcomes import Expectation, Save
from purecore.runtime import checks
from purecore.runtime.calls import Answer, Call, Reply
from purecore.runtime.capabilities import Capability
from purecore.runtime.checks.order import CHECKS, judge
from purecore.runtime.transcript import Settings, Step, Transcript
from tests.support.small_blocks import program_of

ARTIFACTS = program_of("action Ship(n: Int)\naction Notify(n: Int)\n").artifacts


def verdict(expect, **seen):
    step = Step(Settings(ARTIFACTS, frozenset({Capability.CODE})), "Ship", ARTIFACTS["Ship"], expect=expect)
    finding = judge(Transcript(), step, Call("Ship", step.artifact, {"n": 1}, ""), Reply(Answer.ACCEPTED, **seen))
    return "passed" if finding is None else finding.verdict


def test_every_function_from_a_transcript_to_a_finding_is_listed_once():
    modules = [
        importlib.import_module(f"{checks.__name__}.{each.name}") for each in pkgutil.iter_modules(checks.__path__)
    ]
    written = {
        function
        for module in modules
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if not name.startswith("_") and list(function.__annotations__.values()) == ["Transcript", "Finding | None"]
    }
    listed = [each.function for each in CHECKS]
    assert written <= set(listed)
    assert len(set(listed)) == len(listed)


@pytest.mark.parametrize(
    ("expect", "member", "right", "wrong"),
    [
        (Expectation(saves=(Save("Order", {"n": 1}),)), "saves", [Save("Order", {"n": 1})], []),
        (Expectation(called_artifacts=("Notify",)), "calls", ["Notify"], []),
        (Expectation(failed_rules=("small",)), "failed_rules", ["small"], []),
        (Expectation(terminal="Sent"), "state", "Sent", "Lost"),
    ],
)
def test_what_was_not_observed_is_unchecked_and_never_passed(expect, member, right, wrong):
    assert verdict(expect, **{member: right}) == "passed"
    assert verdict(expect, **{member: wrong}) == "failed"
    assert verdict(expect) == "unchecked"


def test_a_failure_counts_before_something_unobserved():
    assert verdict(Expectation(terminal="Sent", called_artifacts=("Notify",)), calls=[]) == "failed"
