"""Which patterns of a run are found to select nothing."""

import pytest

from tests.support import write_files
from tests.support.running import header, run_suite

SUITE = header("unit,load") + (
    'formula Double(n: Int(min=0, max=9)) -> Int = n * 2\ndataset d from "d.csv" key=id\n'
    "test known on Double over d {\n  expect result == twice\n}\n"
    "case three on Double {\n  given n = 3\n  expect result == 6\n}\nunit Double\n"
    "action Ping()\nload Ping repetitions=1\n"
)


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path, {"d.csv": "id,n,twice\nana,1,2\nrui,2,4\n"})


@pytest.mark.parametrize(
    ("others", "unmatched"),
    [
        (("RUI", "known::ana"), []),
        (("known::", "rui"), []),
        (("eva", "known::eva", "Double::ana"), ["eva", "known::eva", "Double::ana"]),
        # The model leaves these out, and says so itself.
        (("boundary", "Ping"), []),
    ],
)
def test_a_pattern_may_select_a_test_a_case_or_a_record(folder, others, unmatched):
    assert run_suite(folder, SUITE, patterns=("three", *others)).summary.unmatched == unmatched


def test_a_result_of_a_load_test_is_no_case_to_select(folder):
    ran = run_suite(folder, SUITE, "def ping(): pass", patterns=("Ping", "calls"))
    assert (ran["calls"].verdict, ran.summary.unmatched) == ("passed", ["calls"])


def test_a_run_that_cannot_go_on_blames_no_pattern(folder):
    summary = run_suite(folder, SUITE, "raise KeyError", patterns=("three", "rui")).summary
    assert summary.obstacle is not None
    assert summary.unmatched == []
