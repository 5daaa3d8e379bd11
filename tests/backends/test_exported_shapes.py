"""A script judges a reply as `purecore run` does."""

import itertools

import pytest

from tests.support import running, write_files
from tests.support.engines import recorder, run_suite

ENGINES = pytest.mark.parametrize("engine", ["k6", "locust"])
# A type or a rule, a value that meets it, and one that does not.
RESULTS = [
    ("Int(min=0)", 0, -5),
    ("Int", 2.0, 2.5),
    ("Decimal(above=0, scale=2)", 0.25, 0.125),
    ("String(max=1)", "😀", "ab"),
    (r"String(pattern='^\d+$')", "12", "12\n"),
    (r"String(pattern='^[😀-😎]\b')", "😁a", "😁 "),
    ("String(format=uuid)", "6f1c2a9e-0000-4000-8000-000000000000", "6f1c"),
    ("String(format=email)", "a@example.com", "a" * 65 + "@example.com"),
    ("String(format=cpf)", "529.982.247-25", "529.982.247-26"),
    ("String(format=iban)", "GB82WEST12345698765432", "GB83WEST12345698765432"),
    ('String(format="credit-card")', "4111111111111111", "4111111111111112"),
    ("Date(min=2024-01-01)", "2024-02-29", "2025-02-29"),
    ("DateTime(max=2024-01-01T00:00:00Z)", "2024-01-01T01:00:00+01:00", "2024-01-01T00:00:01Z"),
    ("DateTime(max=2024-01-01T00:00:00Z)", "2024-01-01T00:00:00.0000Z", "2024-01-01T00:00:00.0001Z"),
    ("List(Int, unique=true)", [1, 2], [1, 1]),
    ("List(List(List(List(List(Int(max=1))))))", [[[[[1]]]]], [[[[[2]]]]]),
    ("OneOf(Int(min=0), Int(max=5))", 9, 3),
    ("Tree", {"kids": [{"kids": []}]}, {"kids": [{"kids": 1}]}),
    ("List(Int) ; all(n > 0 for n in result.v) and sum(result.v) <= max(3, 2)", [1, 2], [1, 0]),
    ("List(Int) ; [n + 1 for n in result.v + [0] if n < 5] == [2, 1]", [1, 7], [1, 2]),
    ('String ; result.v[1] == "b"', "😀b", "ba"),
    ("Map(Int) ; 7 in result.v", {"7": 1}, {"8": 1}),
    ("String ; matches(result.v, '^a')", "ab", "ba"),
]


def suite_of(folder, text):
    return write_files(folder, {"suite.pcore": running.header("load") + text}) / "suite.pcore"


@ENGINES
@pytest.mark.parametrize("is_sound", [True, False])
def test_each_result_is_judged_as_run_judges_it(tmp_path, engine, is_sound):
    text = "type Tree = { kids: List(Tree) }\n"
    for number, (written, *_) in enumerate(RESULTS):
        type, _, rule = written.partition(" ; ")
        ensure = f"  ensure rule: {rule}\n" if rule else ""
        text += (
            f'action A{number}() -> (v: {type}) {{\n  http GET "/{number}"\n{ensure}}}\nload A{number} repetitions=1\n'
        )
    suite = suite_of(tmp_path, text)

    with recorder(lambda seen: (200, {"v": RESULTS[int(seen.path[1:])][2 - is_sound]})) as (address, _):
        ran = run_suite(engine, suite, tmp_path, PURECORE_TARGET=address)
        verdicts = {each.verdict for each in running.run_suite(tmp_path, suite, target=address).results}

    assert verdicts == {"passed" if is_sound else "failed"}
    assert (ran.status == 0) == is_sound, ran.output
    complaint = "load_A{}: the result|load_A{}: `ensure" if engine == "k6" else "load_A{} FAILED"
    for number in range(len(RESULTS)):
        assert any(each.format(number) in ran.output for each in complaint.split("|")) != is_sound, RESULTS[number]


@ENGINES
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_dropped_request_fails_and_is_not_sent_again(tmp_path, engine, method):
    suite, numbers = (
        suite_of(tmp_path, f'action A() {{ http {method} "/a" }}\nload A repetitions=6\n'),
        itertools.count(),
    )
    with recorder(lambda _: None if next(numbers) % 2 else (200, {})) as (address, requests):
        assert run_suite(engine, suite, tmp_path, PURECORE_TARGET=address).status != 0
    assert len(requests) == 6


@ENGINES
def test_a_script_that_cannot_make_a_check_passes_only_if_told_to(tmp_path, engine):
    suite = suite_of(tmp_path, 'action A() { http GET "/a" }\nload A repetitions=1 invariants=idempotent\n')
    with recorder() as (address, _):
        assert run_suite(engine, suite, tmp_path, PURECORE_TARGET=address).status != 0
        assert run_suite(engine, suite, tmp_path, PURECORE_TARGET=address, PURECORE_ALLOW_UNCHECKED="1").status == 0
