"""Slips that the language would otherwise take for something else."""

import pytest

import purecore
from tests.support import codes_of

SCENARIO = "Entity: Order\nInput total = 10\nRun price(total)\nExpect "


@pytest.mark.parametrize(
    "text", ["equals 75", "equals(75", "between 1 and 2", "isTrue please", "result = 1", "result.id === 1", "total >"]
)
def test_an_expect_that_nearly_parses_draws_a_warning(text):
    assert codes_of(SCENARIO + text) == ["W3071"]


@pytest.mark.parametrize("text", ["has a receipt", "result is sorted", "total looks right", "matches-the ledger"])
def test_prose_is_left_to_the_target(text):
    assert codes_of(SCENARIO + text) == []


def test_an_entity_used_as_a_type_is_said_to_be_one():
    (found,) = purecore.compile_source("entity Member { id: Int }\naction Lend(member: Member)\n").diagnostics

    assert found.code == "E3002"
    assert "is an entity" in found.message
