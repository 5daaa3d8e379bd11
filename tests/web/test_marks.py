"""Which transitions a case is placed on, and which a failure is blamed on."""

import pytest

from purecore.model.plan.settings import Kind
from purecore.runtime.results import Mark, Result, Verdict
from purecore.web.pages.logic import marks_of
from purecore.workspace.catalog import Catalog
from tests.support import HEADER, write_files

FLOWS = """
flow Door() {
  start Shut
  terminal Open
  Shut -> Shut: knock on knock(n: Int(min=0, max=3)) when n > 1
  Shut -> Open: open on open
}
unit Door refusals=true

flow Till() {
  var total: Int = 0
  add: on add { set total = total + 1 }
  take: on take when total > 0 { set total = total - 1 }
  short: on take otherwise rejects
}
case twice on Till { steps add, take, short }
case once on Till { steps add, take }
"""


@pytest.fixture
def subjects(tmp_path):
    (suite,) = Catalog(write_files(tmp_path, {"a.pcore": HEADER + FLOWS}), 120).suites()
    return suite.subjects


def places(subject, case):
    return {id: mark.steps for id, mark in marks_of(subject, {}, subject.cases[case]).items()}


def test_a_refused_step_is_placed_only_on_a_transition_that_rejects(subjects):
    assert places(subjects["Till"], "twice") == {"add": (1,), "take": (2,), "short": (3,)}
    assert places(subjects["Door"], "refused.Shut.knock") == {"Shut.knock.Shut": (), "Shut.open.Open": (2,)}


def test_a_shortened_walk_blames_the_transition_at_which_it_failed(subjects):
    result = Result("Till", Kind.UNIT, "once", Verdict.FAILED, trace=(Mark("step", "short", note="failed"),))

    marks = marks_of(subjects["Till"], {"once": result}, None)

    assert {id: mark.state for id, mark in marks.items()} == {"add": "covered", "take": "covered", "short": "failed"}
