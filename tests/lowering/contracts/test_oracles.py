"""Generated cases of random contracts, judged by jsonschema and by each rule's mutant in Python."""

import os

from hypothesis import assume, given, note, settings
from hypothesis import strategies as st

from tests.support.contract_suites import check_reads_back, exact_bundle
from tests.support.contracts import KEYWORDS, Judge, contracts, differences, fault_readings, spelt

SCALE = int(os.environ.get("PURECORE_EXAMPLES_SCALE", "1"))
OPTIONS = st.sampled_from(["", "", "combine=2"])


def compiled(source, seed):
    note(source)
    bundle = exact_bundle(source, seed=seed)
    if not isinstance(bundle, dict):
        # A random contract may have no inputs at all, which is the only reason to refuse it.
        assert {found.code for found in bundle} <= {"E4001", "E4002"}, bundle
    assume(isinstance(bundle, dict))
    if seed:
        check_reads_back(source)
    return bundle


def check_labels(contract, bundle):
    cases = {case["id"]: case for case in bundle["tests"][0]["cases"]}
    assert len(cases) == len(bundle["tests"][0]["cases"])
    if "valid.default" not in cases:
        # These may have no value at all, which the compiler does not try to prove.
        assert "OneOf" in contract.parameters or "Except" in contract.parameters
        assert [each["target"] for each in bundle["tests"][0]["uncovered"]] == ["valid.default"]
    published, own = Judge(bundle["artifacts"]["Act"]["input_schema"]), Judge(contract.schema)
    for case in cases.values():
        readings = fault_readings(contract, case["inputs"])
        assert published.is_valid(case["inputs"]) == own.is_valid(case["inputs"]), case
        if case["kind"] != "invalid":
            assert (readings, "rejected" in case["expect"]) == ([[]], False), case
            continue
        parameter, code = case["expect"]["rejected"]["parameter"], case["expect"]["rejected"]["code"]
        lone = [reading[0] for reading in readings if len(reading) == 1 and reading[0][0] in KEYWORDS[code]]
        if code == "invariant_failed":
            assert any(parameter.partition("[")[0] in reads for _, reads in lone), (case, readings)
        else:
            assert parameter in [spelt(path) for _, path in lone], (case, readings)
        base = cases[case["base"]]
        assert base["kind"] != "invalid"
        changed = differences(base["inputs"], case["inputs"])
        assert changed, case
        assert all(parameter in [spelt(path[:size]) for size in range(1, len(path) + 1)] for path in changed), case


def outline(bundle):
    test = bundle["tests"][0]
    return [(case["id"], case.get("base")) for case in test["cases"]], test.get("uncovered")


@settings(max_examples=100 * SCALE)
@given(contracts(), OPTIONS, st.integers(1, 2**53 - 1))
def test_each_label_is_right_and_no_id_hangs_on_the_seed(contract, options, seed):
    bundle = compiled(contract.source(options=options), seed)

    check_labels(contract, bundle)
    assert outline(bundle) == outline(compiled(contract.source(options=options), 0))


@settings(max_examples=25 * SCALE)
@given(contracts(with_rules=True), OPTIONS, st.integers(1, 2**53 - 1))
def test_cases_under_require_lines_have_the_labels_of_an_independent_validator(contract, options, seed):
    bundle = compiled(contract.source(options=options), seed)

    check_labels(contract, bundle)
    assert outline(bundle) == outline(compiled(contract.source(options=options), 0))


@settings(max_examples=20 * SCALE)
@given(contracts(), contracts())
def test_adding_an_action_changes_no_other(first, second):
    alone = compiled(first.source("First"), 5)
    together = compiled(second.source("Earlier") + first.source("First") + first.source("Later"), 5)

    assert [test for test in together["tests"] if test["name"] == "First"] == alone["tests"]
