"""Each stated limit, reached and far exceeded, under a cap on processor time and on memory.

What is within a limit must work, and what is past it must be refused or listed, with no traceback.
"""

import os
import resource
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.harness import PURECORE, report

CAP_SECONDS, CAP_BYTES = 60, 2 << 30
MIB = 1 << 20
HEADER = "suite S\nagent A\nintent I\nkinds unit\n"
COMPILE, IMPORT, RUN = "compile s.pcore", "import d.yaml", "run s.pcore --no-history"
RECORDS = 'validation V(n: String) = true\ndataset d from "{}"\ntest t on V over d {{ expect result }}\n'
TEMPLATE = HEADER + 'template t from "t.txt" { expect len(text) > 0 }\n'
ACTION = HEADER + "action A(n: Any)\nunit A\n"


def suite(text):
    return {"s.pcore": HEADER + text}


def formula(expression):
    return suite(f"formula F(x: Int(min=1, max=9)) -> Any = {expression}\nunit F\n")


def action(type):
    return suite(f"action A(x: {type})\nunit A\n")


def uses(count):
    files = {f"l{n}.pcore": f'use "l{n + 1}.pcore"\n' for n in range(count - 1)}
    return files | {f"l{count - 1}.pcore": "type T = Int\n"} | suite('use "l0.pcore"\nunit A\n')


def calls(count, body="F{0}(x) + 1"):
    chain = "".join(f"formula F{n}(x: Int(min=0, max=9)) -> Int = {body.format(n + 1)}\n" for n in range(count - 1))
    return suite(f"{chain}formula F{count - 1}(x: Int) -> Int = x\nunit F0\n")


def aliases(levels):
    return "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(levels))


def diamonds(count, options):
    inputs = ", ".join(f"b{n}: Bool" for n in range(count))
    arrows = "".join(f"S{n} -> S{n + 1}: a when b{n}\nS{n} -> S{n + 1}: b otherwise\n" for n in range(count))
    return suite(f"flow F({inputs}) {{\nstart S0\nterminal S{count}\n{arrows}}}\nunit F {options}\n")


def entities(levels):
    declared = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(levels))
    return {"d.yaml": f'<!DOCTYPE d [<!ENTITY e0 "x">{declared}]><d>&e{levels};</d>'}


def python(body):
    return {"s.pcore": ACTION, "t.py": f"def a(n):\n    {body}\n"}


COUNTER = """flow F() {
start S
terminal T
var n: Int(min=0) = 0
S -> S on more { set n = n + 1 }
S -> T on stop when n == 1000000
}
unit F
"""
# What is tried, the command, its exit status, and a function that gives its files.
TRIALS = [
    ("a source of 64 MiB", COMPILE, 0, lambda: suite("unit A\n" + f"#{'x' * 1022}\n" * (64 * 1024 - 1))),
    ("a source of 300 MiB", COMPILE, 1, lambda: suite(" " * 300 * MIB)),
    ("64 brackets", COMPILE, 0, lambda: formula("(" * 64 + "x" + ")" * 64)),
    ("a million brackets", COMPILE, 1, lambda: formula("(" * 10**6)),
    ("a type 60 deep", COMPILE, 0, lambda: action("List(" * 60 + "Int" + ")" * 60)),
    ("99 operations", COMPILE, 0, lambda: formula("x" + " - 1" * 99)),
    ("100,000 operations", COMPILE, 1, lambda: formula("x" + " - 1" * 10**5)),
    ("1,000 digits", COMPILE, 0, lambda: action(f"Int(max={'9' * 1000})")),
    ("a million digits", COMPILE, 1, lambda: action(f"Int(max={'9' * 10**6})")),
    ("an exponent of 1,000", COMPILE, 0, lambda: action("Decimal(min=1e-1000, max=1e1000)")),
    ("an exponent of 10^9", COMPILE, 1, lambda: action("Decimal(max=1e1000000000)")),
    ("a million syntax errors", COMPILE, 1, lambda: suite("type = =\n" * 10**6)),
    ("a chain of 64 uses", COMPILE, 0, lambda: uses(64)),
    ("a chain of 2,000 uses", COMPILE, 1, lambda: uses(2000)),
    ("a chain of 32 calls", COMPILE, 0, lambda: calls(32)),
    ("a chain of 5,000 calls", COMPILE, 1, lambda: calls(5000)),
    ("a config of 10 MiB", COMPILE, 1, lambda: suite("unit A\n") | {"s.yaml": "suite: S\n" * MIB}),
    ("a config 100,000 deep", COMPILE, 1, lambda: suite("unit A\n") | {"s.yaml": "suite: " + "[" * 10**5}),
    ("a config's aliases", COMPILE, 1, lambda: suite("unit A\n") | {"s.yaml": "suite: S\n" + aliases(60)}),
    ("a value of 10^9 characters", COMPILE, 0, lambda: action("String(max=1000000000)")),
    ("lists of 10^12 items", COMPILE, 0, lambda: action("List(List(Int, min=1000000), min=1000000)")),
    ("a pattern that backtracks", COMPILE, 0, lambda: action("String(min=5000, pattern='^(a+)+(a|aa)*b$')")),
    ("a pattern of 2^40 states", COMPILE, 0, lambda: action("String(max=99, pattern='^[ab]*a[ab]{40}$')")),
    ("a hard guard", COMPILE, 0, lambda: suite("validation V(x: Int, y: Int) = x*x*x + y*y*y == 33\nunit V\n")),
    ("2^40 paths", COMPILE, 0, lambda: diamonds(40, "paths=all max_depth=50")),
    ("2^28 calls", COMPILE, 0, lambda: calls(29, "F{0}(x) + F{0}(x + 0)")),
    ("a counter to a million", COMPILE, 0, lambda: suite(COUNTER)),
    ("a document of 300 MiB", IMPORT, 2, lambda: {"d.yaml": " " * 300 * MIB}),
    ("a document 100,000 deep", IMPORT, 2, lambda: {"d.yaml": '{"not":' * 10**5}),
    ("a document's aliases", IMPORT, 2, lambda: {"d.yaml": "openapi: 3.1.0\n" + aliases(60)}),
    ("a document's entities", IMPORT, 2, lambda: entities(60)),
    ("a cell of 100 MiB", RUN, 1, lambda: suite(RECORDS.format("d.csv")) | {"d.csv": "n\n" + "x" * 100 * MIB}),
    ("a record of 100 MiB", RUN, 1, lambda: suite(RECORDS.format("d.json")) | {"d.json": '[{"n":"' + "x" * 100 * MIB}),
    ("a rendering of 10 GB", RUN, 1, lambda: {"s.pcore": TEMPLATE, "t.txt": "{{ 'x' * 10000000000 }}"}),
    ("a reply of 100 MiB", RUN + " --target python:t.py -k default", 1, lambda: python(f"return 'x' * {100 * MIB}")),
    ("a payload of 100 MiB", "repair s.pcore A p.json", 2, lambda: {"s.pcore": ACTION, "p.json": " " * 100 * MIB}),
    ("a payload 100,000 deep", "repair s.pcore A p.json", 2, lambda: {"s.pcore": ACTION, "p.json": '{"n":' * 10**5}),
]


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))


def attempt(command, files):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as said:
        for name, text in files().items():
            Path(folder, name).write_text(text)
        process = subprocess.Popen(
            [*PURECORE, *command.split()], cwd=folder, stdout=subprocess.DEVNULL, stderr=said, preexec_fn=capped
        )
        _, ending, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(ending)
        said.seek(0)
        return None if b"Traceback" in said.read() else process.returncode, used.ru_utime + used.ru_stime


if __name__ == "__main__":
    results = [(*attempt(command, files), status, what) for what, command, status, files in TRIALS]
    wrong = [f"{what} gave {found}" for found, _, status, what in results if found != status]
    slowest = sorted(results, key=lambda result: -result[1])[:5]
    detail = "; ".join([*wrong, "slowest: " + ", ".join(f"{what} {seconds:.1f} s" for _, seconds, _, what in slowest)])
    title = f"Of {len(TRIALS)} trials of limits, those that went wrong within {CAP_SECONDS} s and {CAP_BYTES >> 30} GiB"
    report(title, len(wrong), at_most=0, unit="", detail=detail)
