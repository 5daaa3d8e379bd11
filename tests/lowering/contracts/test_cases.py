"""The cases that a signature and its `require` lines give."""

import re
import struct
from decimal import Decimal
from itertools import combinations, product
from pathlib import Path

import pytest
from stdnum.br import cnpj, cpf

import purecore
from purecore.analysis.domains import sampling as builder
from tests.support import EXAMPLES, HEADER, codes_of, compile_text, run_purecore, write_files
from tests.support.contract_suites import Suite, check_reads_back, exact_bundle, suite_of
from tests.support.contracts import differences


def as_float32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def test_the_signup_example_has_the_cases_that_a_tester_would_write():
    bundle = compile_text((EXAMPLES / "signup.pcore").read_text(encoding="utf-8"))
    cases = Suite(bundle["tests"][0])

    assert [len(cases[f"boundary.name.{end}"]["name"]) for end in ("min", "max")] == [1, 80]
    assert [len(cases[f"invalid.name.{code}"]["name"]) for code in ("too_short", "too_long")] == [0, 81]
    assert [cases[f"boundary.age.{end}"]["age"] for end in ("min", "max")] == [18, 120]
    assert [cases[f"invalid.age.{code}"]["age"] for code in ("below_min", "above_max")] == [17, 121]
    assert re.fullmatch(r"\w+ \w+", cases["valid.default"]["name"])
    assert cases.case("invalid.age.below_min")["name"] == "age is below its minimum"
    assert bundle["execution"] == {"test": True, "ephemeral": True, "persist_payload": False, "persist_events": False}


def test_another_seed_changes_the_free_values_and_neither_edges_nor_ids():
    parameters = "name: String(min=1, max=80), age: Int(min=18, max=120), id: String(format=uuid), born?: Date"
    first, second = (suite_of(parameters, options="combine=2", seed=seed) for seed in (1, 2))

    assert list(first) == list(second)
    assert len(differences(first["valid.default"], second["valid.default"])) == 4
    assert first["invalid.age.below_min"]["age"] == second["invalid.age.below_min"]["age"] == 17


def test_adding_a_parameter_changes_no_other_value_and_renames_nothing():
    before, after = suite_of("name: String(max=30), age: Int"), suite_of("city: String, name: String(max=30), age: Int")

    for id, inputs in before.items():
        assert differences(inputs, after[id]) == [("city",)]


def test_the_bytes_do_not_hang_on_the_hash_seed():
    bundles = {run_purecore("compile", EXAMPLES / "signup.pcore", env={"PYTHONHASHSEED": n}).stdout for n in "12"}

    assert len(bundles) == 1
    assert "combine." in bundles.pop()


def test_an_open_end_is_invalid_and_its_neighbour_valid():
    cases = suite_of("n: Decimal(min=1, below=100, scale=0)")

    assert cases.values_of("n", "boundary.n.min", "boundary.n.max") == [1, 99]
    assert cases.values_of("n", "invalid.n.below_min", "invalid.n.above_max") == [0, 100]


@pytest.mark.parametrize(
    ("type", "far"),
    [
        ("Int(min=1, max=9)", [-10, 20]),
        ("Int(min=0, max=100, step=50)", [-550, 650]),
        ("Decimal(above=0, max=5, scale=2)", [-1, Decimal("6.01")]),
    ],
)
def test_a_number_is_tried_well_past_each_bound_too(type, far):
    assert suite_of(f"n: {type}").values_of("n", "invalid.n.far.below_min", "invalid.n.far.above_max") == far


def test_a_fault_is_not_called_infeasible_because_its_one_example_fits_another_branch():
    # "Z" would break both patterns.
    cases = suite_of("code: String(pattern='^[0-9]+$') | String(pattern='^[^Z]+$')")

    assert list(cases.uncovered.values()) == ["undecided"]


@pytest.mark.parametrize("format", ["cpf", "cnpj"])
def test_one_check_digit_is_too_high_and_the_other_too_low_under_every_seed(format):
    def right_digits(text):
        is_valid = {"cpf": cpf, "cnpj": cnpj}[format].is_valid
        return next(digits for n in range(100) if is_valid(text[:-2] + (digits := f"{n:02}")))

    for seed in range(30):
        cases = suite_of(f"id: String(format={format}, pattern='^[0-9]+$')", seed=seed)

        high, low = cases.values_of("id", "invalid.id.bad_format", "invalid.id.wrong_check_digit.bad_format")
        assert high[-2:] > right_digits(high) and high[-2] == right_digits(high)[0]
        assert low[-2] < right_digits(low)[0]


@pytest.mark.parametrize("limit", [0, 1, -1000, 16_777_216, 10**20])
def test_the_neighbours_of_a_bound_keep_their_side_as_32_bit_floats(limit):
    cases = suite_of(f"x: Decimal(above={limit}, format=float), y: Decimal(max={limit}, format=float)")

    assert as_float32(cases["boundary.x.min"]["x"]) > as_float32(limit) == as_float32(cases["invalid.x.below_min"]["x"])
    assert as_float32(cases["invalid.y.above_max"]["y"]) > as_float32(limit)
    assert cases["boundary.y.max"]["y"] == limit


def test_a_final_newline_and_other_scripts_digits_break_a_pattern():
    cases = suite_of("code: String(pattern='^[0-9]{2,4}$')")

    assert re.fullmatch("[0-9]{2,4}\n", cases["invalid.code.final_newline.pattern_mismatch"]["code"])
    assert (digits := cases["invalid.code.non_ascii_digit.pattern_mismatch"]["code"]).isdigit()
    assert not digits.isascii()
    assert [len(cases[f"invalid.code.{way}.pattern_mismatch"]["code"]) for way in ("one_fewer", "one_more")] == [1, 5]


def test_an_edge_that_the_pattern_forbids_is_infeasible():
    cases = suite_of("letter: String(pattern='^[a-z]$', max=5)")

    assert {len(inputs["letter"]) for inputs in cases.accepted} == {1}
    assert cases.uncovered == {"boundary.letter.max": "infeasible", "invalid.letter.too_long": "infeasible"}


def test_steps_are_exact():
    cases = suite_of("x: Decimal(step=0.1, min=0.3, max=0.3), n: Decimal(step=1.5, scale=0, min=1, max=10)")

    assert {inputs["x"] for inputs in cases.accepted} == {Decimal("0.3")}
    assert {inputs["n"] for inputs in cases.accepted} == {3, 6, 9}


def test_three_astral_characters_have_a_length_of_three():
    text = suite_of("text: String(max=3)")["boundary.text.wide"]["text"]

    assert len(text) == 3 < len(text.encode("utf-16-le")) // 2


def test_a_fault_keeps_the_other_required_fields():
    cases = suite_of("body: { a: String, b?: Int(min=1) }")

    assert cases["invalid.body.b.below_min"]["body"] == {"a": cases["valid.default"]["body"]["a"], "b": 0}


def test_a_recursive_type_gives_few_cases():
    cases = suite_of("root: Node", before="type Node = { size: Int(min=1), left?: Node, children: List(Node) }")

    assert cases["invalid.root.size.below_min"]["root"]["size"] == 0
    assert cases["valid.default"]["root"]["children"]
    assert len(cases) < 40
    assert set(cases.uncovered.values()) == {"bound"}


def test_tied_fields_lose_no_feasible_pair_and_get_no_forbidden_row():
    names = "bcdefgh"
    parameters = "a: Enum(0, 1, 2), " + ", ".join(f"{name}: Enum(NA, x, y)" for name in names)
    rules = [f'require {name}_applies: ({name} == "NA") == (a == 0)' for name in names]
    cases = suite_of(parameters, *rules, options="combine=2")
    rows = [inputs for id, inputs in cases.items() if id.startswith("combine.")]
    allowed = [(0, *["NA"] * 7), *product((1, 2), *["xy"] * 7)]

    def pairs(rows):
        return {pair for row in rows for pair in combinations(enumerate(row), 2)}

    found = [tuple(row[name] for name in f"a{names}") for row in rows]
    assert set(found) <= set(allowed)
    assert pairs(found) == pairs(allowed)
    assert len(found) <= 9


def test_three_way_combinations_are_complete():
    cases = suite_of("a: Bool, b: Bool, c: Bool, d: Bool, e?: Enum(x)", options="combine=3")
    rows = [[inputs.get(name) for name in "abcde"] for id, inputs in cases.items() if id.startswith("combine.")]

    assert len({triple for row in rows for triple in combinations(enumerate(row), 3)}) == 10 * 8
    assert len(rows) < 16


def test_an_edge_gets_a_base_on_which_it_is_all_that_is_tested():
    cases = suite_of(
        "plan: Enum(free, team), seats: Int(min=1, max=500)", 'require single: plan != "free" or seats == 1'
    )

    assert cases["boundary.seats.max"] == {"plan": "team", "seats": 500}
    assert cases["boundary.plan.free"] == {"plan": "free", "seats": 1}
    assert cases["invalid.seats.above_max"] == {"plan": "team", "seats": 501}
    assert cases[cases.case("invalid.seats.above_max")["base"]]["plan"] == "team"


def test_a_fault_that_cannot_be_isolated_is_listed():
    cases = suite_of("low: Int(min=0, max=9), high: Int(min=0, max=9)", "require order: low <= high")

    assert cases.uncovered["invalid.low.above_max"] == cases.uncovered["invalid.high.below_min"] == "infeasible"
    assert cases["invalid.low.below_min"]["low"] == -1


def test_a_value_past_the_size_limit_is_listed():
    cases = suite_of("text: String(max=100000), items: List(Int, max=1000000000)")

    assert {cases.uncovered[f"boundary.{name}.max"] for name in ("text", "items")} == {"bound"}


def test_nothing_untested_is_generated_or_called_invalid():
    cases = suite_of("id?: Int(min=1, untested=true), kind: Enum(a) | Null(untested=true)")

    assert not any("id" in inputs or inputs.get("kind", "") is None for inputs in cases.values())
    assert suite_of("id: Any(untested=true)").uncovered == {"valid.default": "undecided"}


def test_a_loose_type_takes_other_sorts_and_so_may_excuse_a_fault():
    cases = suite_of("a: Int(min=1, loose=true), b: Int(min=1) | Null(loose=true)")

    faults = [id for id in cases if id.startswith("invalid.") and "missing" not in id]
    assert faults == ["invalid.a.below_min", "invalid.a.far.below_min"]


def test_no_valid_case_hangs_on_what_an_untested_type_holds():
    cases = suite_of("n: Except(Int(min=1, max=9), Int(min=9, untested=true))")

    assert 9 not in [inputs.get("n") for inputs in cases.values()]
    assert cases["boundary.n.min"] == {"n": 1}


def test_a_further_field_is_a_fault_only_where_the_record_says_so():
    cases = suite_of("open: {}, shut: {}(closed=true), typed: {}(others=Rank)", before="type Rank = Int(min=1)")

    assert [id for id in cases if id.endswith("unknown_field")] == ["invalid.shut.unexpected.unknown_field"]
    assert cases["invalid.typed.unexpected.below_min"]["typed"] == {"unexpected": 0}


def test_a_value_of_one_of_fits_one_branch():
    cases = suite_of("payer: OneOf({ cpf: String, name?: String, cnpj?: String }, { cnpj: String, cpf?: String })")

    assert {tuple(inputs["payer"].keys() & {"cpf", "cnpj"}) for inputs in cases.accepted} == {("cpf",), ("cnpj",)}
    assert "name" in cases["valid.default"]["payer"]
    assert cases["invalid.payer.ambiguous"]["payer"].keys() == {"cpf", "cnpj"}
    assert [id for id, inputs in cases.items() if {"cpf", "cnpj"} <= set(inputs.get("payer") or ())] == [
        "invalid.payer.ambiguous"
    ]


def test_what_is_excluded_is_a_fault_and_never_valid():
    cases = suite_of("role: Except(Enum(guest, admin, owner), Enum(admin))")

    assert {inputs["role"] for inputs in cases.accepted} == {"guest", "owner"}
    assert cases["invalid.role.excluded"] == {"role": "admin"}


def test_an_outsider_keeps_the_other_rules_of_its_enum():
    cases = suite_of("state: Enum(SP, RJ, max=2, pattern='^[A-Z]+$'), level: Enum(1, 3, min=1, max=3)")

    assert re.fullmatch("(?!SP|RJ)[A-Z]{1,2}", cases["invalid.state.not_in_enum"]["state"])
    assert cases["invalid.level.not_in_enum"]["level"] == 2
    assert "invalid.state.wrong_case.not_in_enum" not in cases


def test_a_secret_shows_in_no_id_name_or_description():
    cases = suite_of("pin: Int(min=4711, max=9876, secret=true), word: Enum(sesame, swordfish, secret=true)")
    words = str([[cases.case(id)[part] for part in ("id", "name", "description")] for id in cases])

    assert not re.search("471[01]|987[67]|sesame|swordfish", words)


@pytest.mark.parametrize(
    ("pattern", "rest"),
    [("^(a+)+$", "max=5000"), ("^(a?){1000}a{1000}$", "max=2500"), ("(?<=a.{18})b", "max=400")],
)
def test_a_hostile_pattern_gives_cases_or_says_why_not(pattern, rest):
    cases = suite_of(f"text: String(pattern='{pattern}', {rest})")

    assert ("valid.default" in cases) != (cases.uncovered.get("valid.default") == "undecided")


@pytest.mark.parametrize(
    ("declarations", "place", "words"),
    [
        ("action A(n: Int(min=5, max=1))", "Int(min=5", "No value"),
        ("action A(text: String(pattern='^a$', min=2))", "text", "No value"),
        ("action A(ids: List(Bool, min=3, unique=true))", "ids", "3 different items"),
        ("action A(n: Int(max=3)) {\n require big: n > 3\n}", "big", "No inputs"),
        ("action A(n: Int) {\n require up: n > 3\n require down: n < 3\n}", "down", "together with `up`"),
        ("action A(n: Strng)", "Strng", "String"),
        ("action A(n: Int(mni=1))", "mni", "no argument"),
        ('use "nowhere.pcore"\naction A(n: Int)', '"nowhere', "nowhere.pcore"),
        ('use "first.pcore"\naction A(n: Int)', '"', "first.pcore"),
    ],
)
def test_a_bad_contract_is_one_error_at_its_place(declarations, place, words, tmp_path):
    files = {"first.pcore": 'use "second.pcore"\n', "second.pcore": 'use "first.pcore"\n'}
    write_files(tmp_path, files | {"suite.pcore": f"{HEADER}{declarations}\nunit A\n"})

    (error,) = purecore.compile_file(tmp_path / "suite.pcore").diagnostics

    assert error.severity == "error"
    assert words in str(error)
    line = Path(error.path).read_text(encoding="utf-8").splitlines()[error.line - 1]
    assert line[error.column - 1 :].startswith(place)


def test_a_scenario_takes_the_types_and_the_count_of_its_action():
    source = "action enrol(code: String, age: Int)\n"
    source += "Entity: Pupil\nInput code = 123\nInput age = 9\nRun enrol({})\nExpect isTruth\n"

    assert exact_bundle(source.format("code, age"))["tests"][0]["scenario"]["inputs"] == {"code": "123", "age": 9}
    assert any(code.startswith("E") for code in codes_of(HEADER + source.format("code")))


def test_a_fault_is_tried_on_a_value_that_the_rules_accept():
    cases = suite_of(
        "code: String(min=3, max=8, pattern='^[A-Z]+$'), split: {shares: List(Int(min=0), min=2, max=4, unique=true)}",
        'require prefixed: starts_with(code, "AB")',
        "require whole: sum(split.shares) == 100",
    )
    short, long, odd = cases.values_of(
        "code", *(f"invalid.code.{x}" for x in ("too_short", "too_long", "pattern_mismatch"))
    )
    lists = [cases[f"invalid.split.shares.{x}"]["split"]["shares"] for x in ("too_short", "too_long", "not_unique")]

    assert (short, long[:2], len(long), odd[:2]) == ("AB", "AB", 9, "AB")
    assert not re.fullmatch("[A-Z]+", odd)
    assert [sum(each) for each in lists] == [100] * 3
    assert [len(each) for each in lists[:2]] == [1, 5]
    assert len(set(lists[2])) < len(lists[2])


def test_a_fault_is_infeasible_only_if_the_rules_refuse_every_value_that_has_it():
    cases = suite_of(
        "code: String(min=2), tags: List(String(max=8), min=1)",
        'require prefixed: starts_with(code, "AB")',
        'require tagged: starts_with(tags[0], "xyz")',
    )

    assert cases.uncovered["invalid.code.too_short"] == "infeasible"
    assert cases.uncovered.get("invalid.tags[0].too_long") != "infeasible"


def test_a_guard_against_null_can_decide_its_rule():
    cases = suite_of("n?: Int(min=1, max=10)", "require even: n == null or n % 2 == 0")

    assert not [id for id in cases.uncovered if "null" in id]
    assert {} in cases.accepted


def test_a_unique_list_lists_values_only_when_drawing_them_falls_short(monkeypatch):
    monkeypatch.setattr(builder, "listed_values", lambda *_: pytest.fail("Values were listed."))

    assert len(set(suite_of("ids: List(Int, min=40, unique=true)")["valid.default"]["ids"])) == 41


def inputs_by_id(declarations):
    return {case["id"]: case["inputs"] for case in exact_bundle(declarations + "\nunit A\n")["tests"][0]["cases"]}


def test_a_chosen_limit_has_an_edge_for_each_choice_with_no_idle_term():
    rule = "require fits: a + b <= (if big then 9 else 4)"
    cases = inputs_by_id(f"action A(a: Int(min=0, max=20), b: Int(min=0, max=20), big: Bool) {{\n{rule}\n}}")

    busy = {
        (each["big"], each["a"] + each["b"]) for id, each in cases.items() if ".fits." in id and each["a"] * each["b"]
    }
    assert busy >= {(True, 8), (True, 9), (True, 10), (False, 3), (False, 4), (False, 5)}


def test_a_threshold_in_an_ensure_is_tried_on_each_side():
    rule = "ensure paid: result == count(age for age in ages if age >= 12)"
    cases = inputs_by_id(f"action A(ages: List(Int(min=0, max=99))) -> Int {{\n{rule}\n}}")

    assert sorted(each["ages"][0] for id, each in cases.items() if id.startswith("boundary.paid.")) == [11, 12, 13]


def test_a_check_digit_is_tried_where_its_arithmetic_turns():
    cases = inputs_by_id("action A(cpf: String(format=cpf))")

    for remainder in (0, 1, 2, 10):
        digits = [int(each) for each in cases[f"boundary.cpf.remainder_{remainder}"]["cpf"] if each.isdigit()]
        assert sum(digit * weight for digit, weight in zip(digits, range(11, 1, -1), strict=False)) % 11 == remainder


def test_bounds_that_no_double_holds_are_read_back():
    huge = 2**63 - 1
    check_reads_back(
        f"action A(n: Int(min=-{huge}, max={huge}), m: Int(step={huge}), d: Decimal(max={huge}.5), "
        f"e: Enum({huge}, 0.1), s: String(max={huge})) {{\nrequire r: n != {huge - 9}\n}}\nunit A\n"
    )


def test_each_branch_of_untagged_records_gets_its_own_faults():
    cases = suite_of("r: { a: Int(min=1, max=5) } | { a: Int(min=10, max=20), b: Bool }")

    faults = {id.rpartition(".")[2]: inputs["r"] for id, inputs in cases.items() if id.startswith("invalid.r.b.")}
    assert faults.keys() == {"missing", "wrong_type"}
    assert all(10 <= record["a"] <= 20 for record in faults.values())
    assert "infeasible" not in cases.uncovered.values()
