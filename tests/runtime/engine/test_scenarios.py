import pytest

from purecore.model.plan.scenarios import PREDICATES
from tests.support.running import run_suite

# For each predicate: how it is written, a result that satisfies it, and one that does not.
EXAMPLES = [
    ("isTruth", "true", "0"),
    ("isTrue", "true", "1"),
    ("isFalse", "false", "null"),
    ("isNull", "null", "0"),
    ("isNotNull", "0", "null"),
    ("isEmpty", "[]", "[0]"),
    ("isNotEmpty", '"a"', '""'),
    ("isRejected", '"refuse"', "1"),
    ("equals(75)", "75.0", '"75"'),
    ("notEquals(1)", "true", "1"),
    ("greaterThan(2)", "3", "2"),
    ("lessThan(2)", "1", '"1"'),
    ("atLeast(2)", "2", "1"),
    ("atMost(2)", "2", "3"),
    ("between(1, 3)", "3", "4"),
    ('contains("b")', '["b"]', '"a"'),
    ('startsWith("a")', '"ab"', '"ba"'),
    ('endsWith("a")', '"ba"', '"ab"'),
    ("matches('^[0-9]+$')", '"12"', '"12\\n"'),
    ("hasLength(2)", '"ab"', "[1]"),
    ("result + 1 == 3", "2", "3"),
    ("isEven", "2", "3"),
    ("isMultipleOf(5)", "10", "11"),
]
TARGET = """
users = {}
def echo(value):
    if value == "refuse":
        raise ValueError
    return value
def is_even(result):
    return result % 2 == 0
def predicate_is_multiple_of(result, step):
    return result % step == 0
def create(email):
    users[7] = email
    return {"id": 7}
def get(id):
    return {"email": users[id]}
"""


def scenario(value, expect):
    return f"Entity: Value\nKinds unit\nInput value = {value}\nRun echo(value)\nExpect {expect}\n"


def test_each_predicate_tells_its_two_results_apart(tmp_path):
    assert set(PREDICATES) <= {written.partition("(")[0] for written, _, _ in EXAMPLES}
    suite = "".join(scenario(value, written) for written, *values in EXAMPLES for value in values)
    verdicts = [result.verdict for result in run_suite(tmp_path, suite, TARGET).results]
    pairs = {example[0]: verdicts[2 * index : 2 * index + 2] for index, example in enumerate(EXAMPLES)}
    assert pairs == {example[0]: ["passed", "failed"] for example in EXAMPLES}


def test_an_unknown_predicate_is_unchecked(tmp_path):
    assert run_suite(tmp_path, scenario(1, "looksFine"), TARGET)["scenario"].verdict == "unchecked"


@pytest.mark.parametrize(("field", "unpassed"), [("id", {}), ("key", {"scenario": "no_field"})])
def test_a_named_result_feeds_a_later_run(tmp_path, field, unpassed):
    suite = (
        "Entity: User\nKinds unit\nInput email = ana@example.com\n"
        f"Run create(email) as user\nRun get(user.{field})\nExpect result.email == email\n"
    )
    assert run_suite(tmp_path, suite, TARGET).unpassed == unpassed


def test_a_scenario_runs_as_all_five_kinds(tmp_path):
    suite = "Entity: Person\nInput cpf = 01234567890\nRun validate(cpf)\nExpect isTruth\n"
    ran = run_suite(tmp_path, suite, "def validate(cpf):\n    return cpf == '01234567890'")
    assert ran.unpassed == {}
    assert len({result.kind for result in ran.results}) == 5
    ran = run_suite(
        tmp_path, suite, "def validate(cpf):\n    return int(cpf, 0) if '$' in cpf else {}[cpf] if '<' in cpf else 1"
    )
    assert ran.unpassed == {"marker.cpf.markup": "crashed"}
