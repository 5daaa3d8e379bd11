"""For each result and invariant, on each sort of target: the plainest broken code fails, and sound code passes."""

import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support import write_files
from tests.support.running import free_port, header, mutant, run_suite

HERE = Path(__file__).with_name("till")
TILL = (HERE / "till.py").read_text()
ACTIONS = """
action Pay(cents: Int(min=1, max=99)) -> (receipt: String, charged: Int(max=99)) {
  http POST "/pay"
  ensure exact: result.charged == cents
  CLEANUP
}
action Refund(receipt: String) { http POST "/refund" }
action Visit() { http POST "/visit" }
action Find(note: String(min=1, max=60), pin: String(min=8, secret=true)) -> (count: Int) { http POST "/find" }
"""
HOOKS = """
import json, urllib.request
def probe():
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return json.load(opener.open("http://127.0.0.1:PORT/probe", b"{}"))
"""
EVERY, PYTHON, UNWATCHED = ("python", "exec", "http"), ("python",), ("exec", "http")


class Row(NamedTuple):
    line: str
    result: str
    right: str
    wrong: str
    targets: tuple = EVERY


KEY = "key = current_call().key"
NEW_KEY = "key = uuid.uuid4().hex"
RECEIPT = '"receipt": receipt,'
VISIT = '    with LOCK:\n        COUNTED["visits"] += 1\n'
BOUND = '"select * from notes where text = ?", (note,)'
LISTED = '["echo", note],'
PIN = "    with LOCK:\n        try:"
NAP = "time.sleep(0)"
STORE = 'os.environ["PURECORE_SCRATCH"] + "/till.db"'
INSERT = "        (receipt,) = DATABASE"
TWICE = '        DATABASE.execute("insert into payments values (?, ?, ?)", (uuid.uuid4().hex, cents, ""))\n' + INSERT
LOST = '    before = COUNTED["visits"]\n    time.sleep(0.002)\n    COUNTED["visits"] = before + 1\n'
STARVING = "KEPT.append(threading.get_ident()) or time.sleep(0 if KEPT[0] == threading.get_ident() else 0.4)"
MEMORY = "stress Visit duration_ms=2500 invariants=bounded-memory"
TABLE = [
    Row("unit Pay", "valid.default", '"charged": cents', '"charged": cents - 1'),
    Row("unit Pay", "valid.default", RECEIPT, '"receipt": 7,'),
    Row("unit Pay", "invalid.cents.above_max", "cents <= 99", "cents <= 100"),
    Row("load Pay", "calls", '"charged": cents', '"charged": 0'),
    Row("load Visit rate=20 repetitions=22", "rate", VISIT, "    with LOCK:\n        time.sleep(0.1)\n"),
    Row("load Visit repetitions=2 p95_ms=400", "p95_ms", NAP, "time.sleep(0.45)"),
    Row("stress Visit duration_ms=200", "calls", NAP, 'assert COUNTED["visits"] != 3'),
    Row("load Pay invariants=replay-stable", "invariant.replay-stable", RECEIPT, '"receipt": str(time.time_ns()),'),
    Row("load Pay invariants=idempotent", "invariant.idempotent", INSERT, TWICE),
    Row("stress Pay duration_ms=100 invariants=idempotent", "invariant.idempotent", INSERT, TWICE),
    Row("load Pay invariants=ephemeral", "invariant.ephemeral", "receipt = ?", "receipt = ? and 0"),
    Row(MEMORY, "invariant.bounded-memory", NAP, 'KEPT.append(b"x" * 50_000)'),
    Row("stress Visit workers=2 invariants=fair-scheduling", "invariant.fair-scheduling", NAP, STARVING, ("http",)),
    Row("stress Visit duration_ms=50 invariants=no-lost-updates", "invariant.no-lost-updates", VISIT, LOST, UNWATCHED),
    Row(
        "stress Visit duration_ms=50 invariants=no-lost-updates",
        "invariant.no-lost-updates",
        VISIT,
        '    COUNTED["visits"] += 1\n',
        PYTHON,
    ),
    *(Row(f"chaos Pay faults={name}", f"fault.{name}", KEY, NEW_KEY) for name in ("replay", "duplicate", "timeout")),
    Row("chaos Pay faults=restart", "fault.restart", STORE, '":memory:"'),
    Row(
        "chaos Pay invariants=restart-safe",
        "invariant.restart-safe",
        KEY,
        'key = f"{os.getpid()}" + current_call().key',
    ),
    Row(
        "chaos Pay invariants=resume-safe",
        "invariant.resume-safe",
        KEY,
        f"{KEY}\n    began = time.time()\n    time.sleep(0.02)\n    cents -= time.time() > began + 0.045",
    ),
    Row("security Find", "marker.note.quote", BOUND, "f\"select * from notes where text = '{note}'\"", PYTHON),
    Row("security Find", "marker.note.sql", BOUND, "f\"select * from notes where text = '{note}'\"", PYTHON),
    Row("security Find", "marker.note.shell", LISTED, 'f"echo {note}", shell=True,'),
    Row("security Find", "marker.note.path", PIN, '    "/" in note and open(note)\n' + PIN, PYTHON),
    Row("security Find", "valid.default", '"said": said', '"said": pin'),
    Row("security Find", "secrets.log", PIN, "    print(pin)\n" + PIN),
    Row(
        "security Find",
        "secrets.log",
        PIN,
        "    import atexit\n    atexit.register(os.write, 2, pin.encode())\n" + PIN,
    ),
    Row("security Visit denials=shell", "denial.shell", NAP, 'os.system("true")', PYTHON),
    Row("unit Visit invariants=no-arbitrary-code", "invariant.no-arbitrary-code", NAP, 'eval("1")', PYTHON),
    Row("unit Visit invariants=no-source-mutation", "invariant.no-source-mutation", NAP, 'open(__file__, "a")', PYTHON),
    Row("unit Visit invariants=no-direct-terminal", "invariant.no-direct-terminal", NAP, "os._exit(0)", EVERY[:2]),
    *(
        Row(
            f"unit Visit invariants={name}",
            f"invariant.{name}",
            NAP,
            '__import__("socket").getaddrinfo("127.0.0.1", 0)',
            PYTHON,
        )
        for name in ("no-network", "bounded-local-input")
    ),
]


def run(folder, line, target, code):
    cleanup = "cleanup Refund(receipt = result.receipt)" if "ephemeral" in line else ""
    suite = header(line.split()[0]) + ACTIONS.replace("CLEANUP", cleanup) + line + "\n"
    if target == "python":
        return run_suite(folder, suite, code)
    port = free_port()
    files = {"target.py": code, "adapter.py": (HERE / "adapter.py").read_text()}
    write_files(folder, files | {"hooks.py": HOOKS.replace("PORT", str(port))})
    command = shlex.join([sys.executable, str(folder / "adapter.py")])
    if target == "exec":
        return run_suite(folder, suite, target=f"exec:{command}")
    options = {"serve": f"{command} {port}", "hooks": str(folder / "hooks.py")}
    return run_suite(folder, suite, target=f"http://127.0.0.1:{port}", **options)


@pytest.mark.parametrize(("line", "target"), dict.fromkeys((row.line, each) for row in TABLE for each in row.targets))
def test_the_sound_target_passes(tmp_path, line, target):
    ran = run(tmp_path, line, target, TILL)
    assert ran.unpassed == {}, ran.text
    assert {row.result for row in TABLE if row.line == line} <= ran.keys()


@pytest.mark.parametrize(
    ("row", "target"),
    [pytest.param(row, each, id=f"{row.result}-{each}") for row in TABLE for each in row.targets],
)
def test_the_broken_target_fails(tmp_path, row, target):
    ran = run(tmp_path, row.line, target, mutant(TILL, row.right, row.wrong))
    assert ran[row.result].verdict == "failed", ran.text


@pytest.mark.parametrize(
    ("line", "result"),
    [
        ("load Visit rate=10000", "rate"),
        ("load Visit invariants=idempotent", "invariant.idempotent"),
        ("chaos Visit faults=duplicate invariants=idempotent", "invariant.idempotent"),
        ("chaos Visit invariants=restart-safe", "invariant.restart-safe"),
        ("stress Visit duration_ms=10 invariants=bounded-memory", "invariant.bounded-memory"),
        ("stress Visit duration_ms=50 workers=1 invariants=fair-scheduling", "invariant.fair-scheduling"),
        ("stress Visit duration_ms=50 invariants=no-lost-updates", "invariant.no-lost-updates"),
    ],
)
def test_what_the_run_could_not_have_seen_is_unchecked(tmp_path, line, result):
    assert run(tmp_path, line, "python", "def visit(): pass").unpassed == {result: "unobservable"}
