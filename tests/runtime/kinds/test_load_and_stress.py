"""Slow targets sleep, so a busy machine can only make them slower: no verdict here depends on being quick."""

from tests.support.running import header, mutant, run_suite

PAY = "action Pay(cents: Int(min=1, max=100)) -> (receipt: Int)\n"
TILL = """
import threading, time
from purecore import current_call

lock, receipts, total = threading.Lock(), {}, 0

def pay(cents):
    global total
    key = current_call().key
    with lock:
        if key not in receipts:
            before = total
            time.sleep(0.0005)
            total = before + cents
            receipts[key] = len(receipts)
        return receipts[key]

def probe():
    return {"total": total}
"""


def run(folder, line, code):
    return run_suite(folder, header(line.split()[0]) + PAY + line + "\n", code)


def test_load_sends_its_repetitions_and_measures_them(tmp_path):
    ran = run(tmp_path, "load Pay repetitions=30 p95_ms=60000 invariants=idempotent,replay-stable", TILL)
    assert ran.unpassed == {}
    metrics = ran["calls"].metrics
    assert metrics["calls"] == 30
    assert 0.5 <= metrics["p50_ms"] <= metrics["p95_ms"] <= metrics["max_ms"]


def test_a_result_that_changes_on_replay_fails(tmp_path):
    ran = run(
        tmp_path, "load Pay invariants=replay-stable", mutant(TILL, "return receipts[key]", "return time.time_ns()")
    )
    assert ran.unpassed == {"invariant.replay-stable": "replay"}


def test_a_second_effect_is_not_idempotent_though_the_reply_is_stable(tmp_path):
    code = mutant(mutant(TILL, "if key not in receipts", "if True"), "len(receipts)", "1")
    assert run(tmp_path, "load Pay invariants=idempotent,replay-stable", code).unpassed == {
        "invariant.idempotent": "replay"
    }


def test_a_slow_target_fails_its_percentile(tmp_path):
    assert run(tmp_path, "load Pay p95_ms=5", mutant(TILL, "0.0005", "0.01")).unpassed == {"p95_ms": "latency"}


def test_latency_counts_from_the_planned_start_and_a_missed_rate_fails(tmp_path):
    ran = run(tmp_path, "load Pay repetitions=20 rate=1000 p95_ms=200", mutant(TILL, "0.0005", "0.03"))
    assert ran.unpassed == {"rate": "rate", "p95_ms": "latency"}
    assert ran["calls"].metrics["max_ms"] > 500


def test_a_rate_spaces_the_calls(tmp_path):
    ran = run(tmp_path, "load Pay repetitions=5 rate=10", TILL)
    assert ran["calls"].verdict == "passed"
    assert ran["calls"].seconds >= 0.4


def test_a_threshold_with_no_samples_fails(tmp_path):
    suite = (
        header("load")
        + "fixture a = Open() per run\naction Open() -> Int\naction Use(n: Int from a)\nload Use p95_ms=5\n"
    )
    ran = run_suite(tmp_path, suite, "def open():\n    raise KeyError")
    assert ran.unpassed == {"calls": "fixture", "p95_ms": "no_samples"}


def test_a_lost_update_is_found_and_a_lock_mends_it(tmp_path):
    line = "stress Pay workers=8 duration_ms=300 invariants=no-lost-updates"
    assert run(tmp_path, line, TILL).unpassed == {}
    ran = run(tmp_path, line, mutant(TILL, "with lock:", "if True:"))
    assert ran.unpassed == {"invariant.no-lost-updates": "lost_update"}


def test_workers_are_truly_concurrent(tmp_path):
    code = "import threading\nall_in = threading.Barrier(6)\ndef pay(cents):\n    return all_in.wait(8)"
    ran = run(tmp_path, "stress Pay workers=6 duration_ms=1 max_failures=5", code)
    assert ran["calls"].metrics["calls"] - ran["calls"].metrics["failures"] >= 6


def test_the_failure_budget_is_kept(tmp_path):
    code = "import itertools\ncalls = itertools.count()\ndef pay(cents):\n    return 1 // (next(calls) > 1)"
    assert run(tmp_path, "stress Pay duration_ms=50 max_failures=2", code).unpassed == {}
    assert run(tmp_path, "stress Pay duration_ms=50 max_failures=1", code).unpassed == {"calls": "crashed"}


def test_growing_memory_is_found(tmp_path):
    code = """
    import time
    kept, began = [], []
    def pay(cents):
        began.append(began[0] if began else time.time())
        while len(kept) < (time.time() - began.pop() if len(began) > 1 else 0) * 60:
            kept.append(b"x" * 2**20)
        return 1
    """
    line = "stress Pay workers=1 duration_ms=1200 invariants=bounded-memory"
    assert run(tmp_path, line, code).unpassed == {"invariant.bounded-memory": "memory"}
    assert run(tmp_path, line, mutant(code, "* 2**20", "* 2")).unpassed == {}


def test_a_starved_worker_is_found(tmp_path):
    code = (
        "import itertools, time\ncalls = itertools.count()\n"
        "def pay(cents):\n    time.sleep(0 if next(calls) else 1.2)\n    return 1"
    )
    ran = run(tmp_path, "stress Pay duration_ms=1000 invariants=fair-scheduling", code)
    assert ran.unpassed == {"invariant.fair-scheduling": "starved"}


def test_an_invariant_that_this_kind_cannot_try_is_unchecked(tmp_path):
    ran = run(tmp_path, "load Pay invariants=restart-safe,bounded-memory", TILL)
    assert ran.unpassed == {"invariant.restart-safe": "unobservable", "invariant.bounded-memory": "unobservable"}
