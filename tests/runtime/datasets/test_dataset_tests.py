import hashlib
import shutil

import pytest

from tests.support import EXAMPLES, HEADER, codes_of, compile_text
from tests.support.records import bundle_of, run_bundle, run_suite
from tests.support.schemas import validator

DOUBLE = 'formula Double(n: Int(min=0)) -> Int = n * 2\ndataset d from "d.csv" key=id\n'
DATA = {"d.csv": "id,n,twice\n01,1,2\n02,2,4\n03,3,6\n"}


def claiming(*lines, on=DOUBLE):
    return on + "test t on Double over d {\n" + "\n".join(lines) + "\n}\n"


def test_one_changed_cell_of_the_lending_example_fails_exactly_its_record(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "examples")
    bundle, data = bundle_of(folder / "lending.pcore"), folder / "applicants.csv"
    ran = run_bundle(bundle, ("known_applicants::",))
    assert ran.verdicts == dict.fromkeys(["0017", "0018", "0019", "0020"], "passed")
    assert ran.files == {"applicants.csv": hashlib.sha256(data.read_bytes()).hexdigest()}

    data.write_text(data.read_text().replace("gold,rejected", "gold,approved"))
    problem = run_bundle(bundle, ("known_applicants::",)).problem

    assert (problem.case, problem.verdict) == ("0018", "failed")
    assert problem.message == "Row 3 of `applicants.csv`: `result.status == decided` does not hold."
    assert dict(problem.details)["actual"] == 'result.status = "rejected", decided = "approved"'


def test_real_code_is_judged_record_by_record(tmp_path):
    code = "def double(n):\n    if n == 1:\n        raise KeyError\n    return 5 if n == 2 else n * 2\n"
    ran = run_suite(
        tmp_path, claiming("expect result == twice"), DATA | {"code.py": code}, target=f"python:{tmp_path}/code.py"
    )
    assert [(each.case, each.code) for each in ran.results] == [("01", "crashed"), ("02", "claim"), ("03", "")]


def test_verdicts_keep_the_order_of_the_file_across_batches_and_a_break(tmp_path):
    rows = [f"k{n},{'x' if n == 250 else n},{n * 2 + (n == 401)}" for n in range(450)]
    data = {"d.csv": "\n".join(["id,n,twice", *rows, 'last,"1,2'])}
    verdicts = run_suite(tmp_path, claiming("expect result == twice"), data).verdicts
    expected = {f"k{n}": "passed" for n in range(449)} | {"k250": "error", "k401": "failed"}
    assert list(verdicts.items())[:449] == list(expected.items())
    assert verdicts["test"] == "error"


def test_a_when_that_no_record_meets_fails(tmp_path):
    suite = claiming("when n > 2 expect result == 6", "when n > 9 expect false")
    problem = run_suite(tmp_path, suite, DATA).problem
    assert (problem.case, problem.verdict) == ("when n > 9", "failed")
    assert run_suite(tmp_path, suite, DATA, only=("t::02",)).verdicts == {"02": "passed"}


def test_a_claim_without_a_value_fails_its_record(tmp_path):
    problem = run_suite(tmp_path, claiming("when 1 / (n - 2) != 0 expect result == twice"), DATA).problem
    assert problem.case == "02"
    assert "the divisor is zero" in problem.message


def test_an_empty_cell_matters_only_to_a_claim_that_reads_it(tmp_path):
    data = {"d.csv": "id,n,twice\na,1,\nb,2,4\nc,3,\n"}
    ran = run_suite(tmp_path, claiming("when n > 1 expect result == twice"), data)
    assert ran.problem.message == "Row 4 of `d.csv`, column `twice`: the cell is empty."
    ran = run_suite(tmp_path, claiming("when n > 1 expect all(twice != i for i in [1, 3])"), data)
    assert (ran.problem.case, ran.problem.code) == ("c", "bad_cell")
    ran = run_suite(tmp_path, claiming("when twice != null expect result == twice"), data)
    assert ran.verdicts == dict.fromkeys("abc", "passed")


def test_inputs_that_break_the_contract_are_never_sent(tmp_path):
    action = 'action Double(n: Int(min=0)) -> Int {\n require odd: n % 2 == 1\n}\ndataset d from "d.csv" key=id\n'
    data = {"d.csv": "id,n\na,-1\nb,2\nc,3\n"}
    ran = run_suite(tmp_path, claiming("expect result > n", on=action), data)
    assert ran.verdicts == {"a": "error", "b": "error", "c": "unchecked"}
    assert "`require odd`" in ran.results[1].message


def test_secret_cells_and_keys_are_never_shown(tmp_path):
    on = 'formula Double(id: String(secret=true, max=9)) -> String = id + id\ndataset d from "d.csv" key=ID\n'
    data = {"d.csv": "id\nhunter22\nhunter22\nhunter22-long\n"}
    ran = run_suite(tmp_path, claiming('expect result == ""', on=on), data)
    assert ran.verdicts == {"row 2": "failed", "row 3": "error", "row 4": "error"}
    assert "hunter" not in repr(ran.results)


def test_likely_slips_get_advice(tmp_path):
    on = 'formula Double(n: Int, bonus?: Int) -> Enum(low, high) = "low"\ndataset d from "d.csv"\n'
    data = {"d.csv": "n,bonsu\n1,2\n"}
    assert "`bonsu`" in run_suite(tmp_path, claiming('expect result == "low"', on=on), data).problem.message
    data = {"d.csv": "n\n1\n"}
    assert '`"low"` in quotes' in run_suite(tmp_path, claiming("expect result == low", on=on), data).problem.message


def test_a_missing_file_is_the_error_of_the_test(tmp_path):
    problem = run_suite(tmp_path, claiming("expect result == twice"), {}).problem
    assert (problem.verdict, problem.code) == ("error", "missing_file")


def test_options_reach_the_bundle():
    on = DOUBLE.replace("key=id", 'decimal=comma dates=dmy offset="-03:00" encoding=cp1252')
    bundle = compile_text(HEADER + claiming("when note != null expect result == 2", on=on))
    test = bundle["tests"][0]["dataset_test"]
    assert {"decimal": "comma", "dates": "dmy", "offset": "-03:00"}.items() <= test["dataset"].items()
    assert test["columns"][1] == {"name": "note", "type": {"type": "String"}, "optional": True}
    assert list(validator("bundle").iter_errors(bundle)) == []


@pytest.mark.parametrize(
    "rest", ['csv" decimal=dot', 'csv" dates=ymd', 'csv" offset="3"', 'csv" sheet=A', 'xlsx" encoding=utf8']
)
def test_an_option_that_cannot_apply_is_an_error(rest):
    assert len(codes_of(f'dataset d from "d.{rest}\n')) == 1
