"""An empty list fits any type, so an operation that lists records is given one to list."""

import json
import re
import threading
import time
from itertools import count

import pytest

from tests.importers.openapi.test_inference import INTEGER, STRING, record, source_of
from tests.support import invoke
from tests.support.engines import recorder
from tests.support.running import header, run_suite


def list_of(item):
    return {"type": "array", "items": item}


HOME = ("POST /homes", {"reply": record(id=STRING)})
PET = record("id", id=INTEGER, name=STRING)
PETS = {"reply": list_of(PET)}
ADD = {"body": record(name=STRING), "reply": PET, "status": "201"}
DELETE = "DELETE /pets/{id}"


@pytest.mark.parametrize(
    ("operations", "fixture"),
    [
        ([("GET /pets", PETS), ("POST /pets", ADD), DELETE], "new_pet = postPets() per case"),
        ([("GET /pets", PETS), ("POST /pets", ADD), DELETE, "GET /pets/{id}"], "the_pet = postPets() per run"),
        ([("GET /pets", PETS), ("POST /pets", ADD)], "the_pet = postPets() per run"),
        ([("GET /pets", {"reply": record(data=record(items=list_of(PET)))}), ("POST /pets", ADD)], "the_pet"),
        ([("GET /board", {"reply": list_of(record(pets=list_of(PET)))}), ("POST /pets", ADD)], "the_pet"),
        ([("GET /pets/recent", {"reply": list_of(record(name=STRING))}), ("POST /pets", ADD)], "the_pet"),
        ([HOME, ("GET /homes/{id}", {"reply": record(pets=list_of(PET))}), ("POST /homes/{id}/pets", ADD)], "the_pet"),
        (["GET /pets", ("POST /pets", ADD)], "the_pet = postPets() per run"),
        ([("POST /pets/search", {"reply": record(hits=list_of(PET))}), ("POST /pets", ADD)], "the_pet = postPets()"),
        ([("GET /pets", PETS), "PUT /pets/{name}", "DELETE /pets/{name}"], "new_pet = putPetsByName() per case"),
        (
            [
                HOME,
                ("GET /homes/{id}/pets", PETS),
                ("POST /homes/{id}/pets", ADD),
            ],
            "the_pet = postHomesByIdPets() per run",
        ),
    ],
)
def test_a_list_needs_a_record_of_its_collection(operations, fixture):
    source = source_of(*operations)

    assert f"fixture {fixture}" in source
    assert source.count("needs ") == source.count(f"needs {fixture.split()[0]} ") == 1


@pytest.mark.parametrize(
    "operations",
    [
        [("GET /user/emails", PETS), ("POST /user/emails", {"body": record(name=STRING)})],
        [("GET /pets/{id}/friends", PETS), ("POST /pets", ADD)],
        [("GET /pets", {"reply": record(count=INTEGER)}), ("POST /pets", ADD)],
        [("GET /homes/{id}/pets", PETS), ("POST /homes/{id}/pets", ADD)],
    ],
    ids=["the maker is held", "it lists under another record", "it is no list", "nothing makes its parent"],
)
def test_no_record_is_made_that_would_be_unsafe_or_not_listed(operations):
    assert "needs " not in source_of(*operations)


SUITE = header("unit") + (
    'fixture pet = Add()\naction Add() -> { id: Int } {\n  http POST "/pets"\n  cleanup Drop(id = result.id)\n}\n'
    'action Drop(id: Int) {\n  http DELETE "/pets/{id}"\n}\n'
    'action All() -> List({ id: Int }) {\n  http GET "/pets"\n  needs pet\n}\nunit All\n'
)


class Pets:
    def __init__(self, key="id", status=200):
        self.key, self.status, self.stored, self.ids = key, status, set(), count(1)

    def __call__(self, seen):
        if seen.method == "POST":
            self.stored |= {id := next(self.ids)} if self.status == 200 else set()
            return self.status, {"id": id}
        if seen.method == "DELETE":
            self.stored.remove(json.loads(seen.path.rpartition("/")[2]))
        return 200, [{self.key: each} for each in self.stored.copy()]


@pytest.mark.parametrize(("key", "unpassed"), [("id", {}), ("ID", {"valid.default": "result_type"})])
def test_a_fault_in_the_items_is_found_on_an_empty_server(tmp_path, key, unpassed):
    with recorder(pets := Pets(key)) as (url, requests):
        ran = run_suite(tmp_path, SUITE, target=url)

    assert ran.unpassed == unpassed
    assert ([each.method for each in requests], pets.stored) == (["POST", "GET", "DELETE"], set())


def test_a_fixture_that_fails_is_reported_and_the_list_is_still_tested(tmp_path):
    with recorder(Pets(status=500)) as (url, _):
        ran = run_suite(tmp_path, SUITE, target=url)

    assert (ran["valid.default"].verdict, ran.unpassed) == ("passed", {"fixture.pet": "fixture"})


def test_a_fixture_that_is_held_is_not_made(tmp_path):
    suite = SUITE.replace("  cleanup", '  hold "No."\n  cleanup')
    with recorder(Pets()) as (url, requests):
        ran = run_suite(tmp_path, suite, target=url)

    assert (ran.unpassed, [each.method for each in requests]) == ({}, ["GET"])
    assert "Every list from `All` was empty" in ran.summary.hints[0]


def test_a_scenario_sees_only_what_it_made_itself(tmp_path):
    with recorder(Pets()) as (url, requests):
        suite = SUITE + "Entity: Pet\n  Run All()\n  Expect result == []\n"
        ran = run_suite(tmp_path, suite, target=url, patterns=("Pet.",))

    assert ran.summary.is_success() and {each.method for each in requests} == {"GET"}


def test_a_load_test_of_a_list_only_reads(tmp_path):
    with recorder(Pets()) as (url, requests):
        run_suite(tmp_path, SUITE.replace("unit", "load").replace("load All", "load All repetitions=3"), target=url)

    assert [each.method for each in requests] == ["GET"] * 3


def test_cases_whose_fixtures_clash_are_tried_again_alone(tmp_path):
    pets, lock = Pets(), threading.Lock()

    def one_at_a_time(seen):
        time.sleep(0.02)
        with lock:
            return (409, {}) if seen.method == "POST" and pets.stored else pets(seen)

    suite = SUITE.replace("All()", "All(all: Bool in query, new: Bool in query)").replace(
        "unit All", "unit All at_once=4"
    )
    with recorder(lambda seen: (400, {}) if _is_invalid(seen) else one_at_a_time(seen)) as (url, _):
        ran = run_suite(tmp_path, suite, target=url)

    assert ran.unpassed == {} and any("tried again alone" in each for each in ran.summary.hints)


def _is_invalid(seen):
    return seen.method == "GET" and len(re.findall("(all|new)=(true|false)(&|$)", seen.path)) < 2


@pytest.mark.parametrize(("patterns", "first"), [(("All",), "GET"), ((), "POST")])
def test_a_record_that_would_stay_is_made_only_if_its_maker_is_tested_anyway(tmp_path, patterns, first):
    suite = SUITE.replace("  cleanup Drop(id = result.id)\n", "") + "unit Add\n"
    with recorder(Pets()) as (url, requests):
        run_suite(tmp_path, suite, target=url, patterns=patterns)

    assert requests[0].method == first


def test_fuzzing_makes_no_lasting_record_whose_maker_the_project_leaves_out(tmp_path):
    (tmp_path / "pets.pcore").write_text(SUITE.replace("  cleanup Drop(id = result.id)\n", "") + "unit Add\n")
    with recorder(Pets()) as (url, requests):
        (tmp_path / "purecore.toml").write_text(
            f'[[suites]]\npath = "pets.pcore"\ntarget = "{url}"\npatterns = ["All"]'
        )
        result = invoke("fuzz", tmp_path / "pets.pcore", "--examples", "3")

    assert (result.exit_code, {each.method for each in requests}) == (0, {"GET"})
