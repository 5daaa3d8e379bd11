"""Running from the workbench, and what it then says of the past."""

import json

from tests.support import HEADER, invoke
from tests.support.workbench import ORDER, POSTAGE, SHOP, SHOP_CODE

ORDER_CODE = """
class Order:
    def __init__(self, total):
        self.state, self.paid = ("Waiting" if total <= 100 else "Dropped"), False

    def pay(self):
        self.state, self.paid = "Done", True

    def remind(self):
        self.state = "Dropped"
"""


def verdicts(served):
    return served.get("/api" + POSTAGE).json()["verdicts"]


def test_results_are_those_of_the_run_command(shop):
    shop.put_case(POSTAGE, "heavy", inputs={"kilos": 60})
    members = ("test", "kind", "case", "verdict")

    run = shop.run(suite="shop.pcore", artifact="Postage")

    results = shop.get(f"/api/runs/{run['id']}/results").json()["items"]
    flags = ("--target", run["target"], "-k", "Postage::", "--no-history", "--format", "json")
    expected = json.loads(invoke("run", shop.folder / "shop.pcore", *flags).stdout)["results"]
    assert run["summary"] == {"passed": 2, "failed": 1}
    assert [[each[m] for m in members] for each in results] == [[each[m] for m in members] for each in expected]
    assert results[-1]["details"]["actual"] == "25"
    assert [line["what"] for line in results[-1]["trace"]] == ["send", "reply"]
    assert shop.get(f"/api/runs/{run['id']}/results", params={"offset": 1, "limit": 1}).json()["items"] == results[1:2]


def test_history_shows_when_a_test_began_to_fail_wherever_it_was_run(shop, tmp_path):
    code = shop.folder / "shop.py"
    shop.run(suite="shop.pcore", test="Postage")
    code.write_text(SHOP_CODE.replace("5 if", "66 if"))
    flags = ("--target", f"python:{code}", "-k", "Postage::", "--history", tmp_path / "history.db")
    invoke("run", shop.folder / "shop.pcore", *flags)
    assert verdicts(shop) == {"passed": 1, "failed": 1}
    shop.run(suite="shop.pcore", test="Postage")

    history = shop.get("/api/suites/shop.pcore/tests/unit/Postage").json()

    assert [each["verdict"] for each in history["runs"]] == ["failed", "failed", "passed"]
    assert history["failing_since"] == 2
    assert "Failing since run 2" in shop.page("/suites/shop.pcore/tests/unit/Postage").text
    assert [each["name"] for each in shop.get("/api/artifacts?failing=true").json()["items"]] == ["Postage"]


def test_a_failure_stands_until_its_own_case_passes_or_goes(shop):
    shop.put_case(POSTAGE, "heavy", inputs={"kilos": 60})
    shop.run(suite="shop.pcore", artifact="Postage")

    assert shop.run(suite="shop.pcore", artifact="Postage", case="light")["summary"] == {"passed": 1}
    assert verdicts(shop) == {"passed": 2, "failed": 1}
    shop.delete(f"/api{POSTAGE}/cases/heavy", headers=shop.version())
    assert verdicts(shop) == {"passed": 2}
    assert "run in part" not in shop.page(POSTAGE).text
    shop.put_case(POSTAGE, "new", inputs={"kilos": 60})
    assert "run in part" in shop.page(POSTAGE).text


def test_the_graph_marks_the_failed_transition_and_the_chosen_walk(shop):
    (shop.folder / "shop.py").write_text(ORDER_CODE)
    (shop.folder / "shop.pcore").write_text(SHOP.replace("unit Order", ""))
    shop.put_case(ORDER, "prompt", inputs={"total": 5}, steps=[{"label": "pay"}], expect={"terminal": "Done"})
    shop.put_case(ORDER, "late", inputs={"total": 5}, steps=[{"label": "remind"}, {"label": "pay"}])
    shop.run(suite="shop.pcore", artifact="Order")

    elements = shop.page(f"{ORDER}?case=prompt").elements

    assert {each["data-transition"]: each["class"] for _, each in elements if "data-transition" in each} == {
        "Open.small.Waiting": "edge covered walked",
        "Open.large.Dropped": "edge uncovered",
        "Waiting.pay.Done": "edge covered walked",
        "Waiting.remind.Waiting": "edge failed",
    }


def test_a_run_shows_its_progress_allows_no_second_and_can_be_stopped(serve, tmp_path):
    suite = HEADER.replace("unit", "unit,stress") + "action Ping()\nunit Ping\nstress Ping duration_ms=600000\n"
    served = serve({"a.pcore": suite, "a.py": "def ping(): pass"}, target=f"python:{tmp_path / 'work' / 'a.py'}")
    address = served.post("/api/runs", json={}).headers["location"]

    run = served.wait_for(address, lambda run: run["progress"]["current"] == "stress Ping")
    assert (run["state"], run["summary"], run["progress"]["done"]) == ("running", {"passed": 1}, 1)
    assert "Test 2 of 2" in served.page("/runs/1").text
    assert served.post("/api/runs", json={}).status_code == 409

    served.post(f"{address}/stop")
    assert served.wait_for(address, lambda run: run["state"] != "running")["state"] == "interrupted"


def test_a_load_test_has_its_latencies_charted(serve, tmp_path):
    suite = HEADER.replace("unit", "load") + "action Ping()\nload Ping repetitions=20 p95_ms=60000\n"
    served = serve({"a.pcore": suite, "a.py": "def ping(): pass"}, target=f"python:{tmp_path / 'work' / 'a.py'}")
    served.run()
    served.run()

    history, result = served.page("/suites/a.pcore/tests/load/Ping"), served.page("/runs/2/tests/2/result?case=calls")

    assert [len(points.split()) for points in history.attributes("polyline", "points")] == [2, 2, 2]
    assert "limit for p95: 60.0 s" in history.text
    assert result.attributes("rect", "class").count("bar info") == 4


def test_what_cannot_be_run_is_refused_or_named(serve):
    served = serve({"shop.pcore": SHOP, "broken.pcore": "suite"})

    def refusal(**choice):
        return served.post("/api/runs", json=choice).json()["message"]

    assert "has errors" in refusal(suite="broken.pcore")
    assert "Did you mean `Postage`" in refusal(suite="shop.pcore", test="Postag")
    assert "--target" in refusal(suite="shop.pcore", artifact="Join")
    assert "Name a `suite`" in refusal(artifact="Join")
    notes = " ".join(served.run()["notes"])
    assert "`broken.pcore` has errors" in notes
    assert "left out" in notes
    assert {served.get(f"/runs/{number}").status_code for number in (0, 2, 10**30)} == {404}


def test_a_target_that_will_not_start_aborts_the_run_with_the_reason(shop):
    (shop.folder / "shop.py").write_text("import no_such_module")

    assert shop.run()["state"] == "aborted"
    assert "no_such_module" in shop.page("/runs/1").text
