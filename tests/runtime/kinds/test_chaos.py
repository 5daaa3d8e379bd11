import pytest

from tests.support.running import header, mutant, run_suite

CHARGE = header("chaos") + "action Charge(order: String(min=8, max=20), cents: Int(min=1, max=999)) -> (charged: Int)\n"
BILLING = """
import os, sqlite3, threading
import purecore

lock = threading.Lock()
db = sqlite3.connect(os.environ["PURECORE_SCRATCH"] + "/db", isolation_level=None, check_same_thread=False)
db.executescript("PRAGMA synchronous=0; CREATE TABLE IF NOT EXISTS seen (key); CREATE TABLE IF NOT EXISTS charges (n)")

def charge(order, cents):
    key = purecore.current_call().key
    with lock:
        db.execute("BEGIN")
        if not db.execute("SELECT 1 FROM seen WHERE key = ?", (key,)).fetchone():
            db.execute("INSERT INTO charges VALUES (?)", (cents,))
            db.execute("INSERT INTO seen VALUES (?)", (key,))
        db.execute("COMMIT")
    return cents

def probe():
    return {"charges": db.execute("SELECT count(*) FROM charges").fetchone()[0]}
"""
NO_TRANSACTION = mutant(mutant(BILLING, 'db.execute("BEGIN")', "pass"), 'db.execute("COMMIT")', "pass")


def run(folder, settings, code):
    return run_suite(folder, f"{CHARGE}chaos Charge {settings}\n", code)


def test_a_careful_target_survives_every_fault(tmp_path):
    faults = "interrupt,restart,resume,replay,duplicate,reorder,timeout"
    ran = run(tmp_path, f"faults={faults} recovery=resume_then_replay invariants=restart-safe,resume-safe", BILLING)
    assert ran.unpassed == {}
    assert len(ran.results) == 10
    assert ran["fault.interrupt"].metrics["injections"] > 5


@pytest.mark.parametrize("key", ["purecore.current_call().key", "order"])
def test_a_double_charge_after_a_crash_is_found(tmp_path, key):
    ran = run(tmp_path, "faults=interrupt,replay", mutant(NO_TRANSACTION, "purecore.current_call().key", key))
    assert ran.unpassed == {"fault.interrupt": "other_effect"}
    assert dict(ran["fault.interrupt"].details)["actual"] == "2"


def test_without_a_probe_the_saves_show_it(tmp_path):
    code = mutant(NO_TRANSACTION, "(cents,))\n", "(cents,))\n            purecore.record_save('charge')\n")
    ran = run(tmp_path, "invariants=restart-safe", mutant(code, "def probe", "def unused"))
    assert ran.unpassed == {"fault.interrupt": "extra_effect", "invariant.restart-safe": "extra_effect"}


def test_a_target_that_ignores_the_key_fails_each_fault_that_repeats_a_call(tmp_path):
    ran = run(tmp_path, "faults=replay,duplicate,timeout,resume", mutant(BILLING, ".fetchone():", ".fetchone() or 1:"))
    assert set(ran.unpassed) == {"fault.replay", "fault.duplicate", "fault.timeout"}


def test_state_that_a_restart_loses_is_found(tmp_path):
    ran = run(tmp_path, "faults=restart", mutant(BILLING, 'os.environ["PURECORE_SCRATCH"] + "/db"', '":memory:"'))
    assert ran.unpassed == {"fault.restart": "other_effect"}


def test_a_result_that_depends_on_the_order_is_found(tmp_path):
    code = "last = [0]\ndef charge(order, cents):\n    last.append(cents)\n    return last[-2]"
    assert run(tmp_path, "faults=reorder", code).unpassed == {"fault.reorder": "other_result"}


def test_a_failed_recovery_is_reported(tmp_path):
    code = "import os\nos.mkdir(os.environ['PURECORE_SCRATCH'] + '/lock')\ndef charge(order, cents):\n    return 1"
    ran = run(tmp_path, "faults=restart", code)
    assert ran["fault.restart"].code == "recovery"
    assert "FileExistsError" in ran["fault.restart"].message


def test_a_target_may_have_its_own_faults_and_unknown_ones_are_unchecked(tmp_path):
    code = """
    down = []
    def charge(order, cents):
        return 1 // (not down)
    def fault_outage():
        down.append(1)
    def recover_outage():
        down.clear()
    """
    ran = run(tmp_path, "faults=outage,meteor recovery=pray", code)
    assert ran.unpassed == {"fault.meteor": "unobservable", "recovery.pray": "unobservable"}
    assert run(tmp_path, "faults=outage", mutant(code, "down.clear()", "pass")).unpassed == {"fault.outage": "crashed"}
