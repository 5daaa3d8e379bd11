"""Keystroke to diagnostics in a 5,000-line suite, through a real server, against a cold `check` of the same file."""

import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from tests.benchmarks.harness import PURECORE, report, run_process

LINES = 5_000
EDITS = 2_000
HEADER = "suite Large\nagent Clerk\nintent Sell\nkinds unit\n\ntype Money = Decimal(min=0, max=1000000, scale=2)\n"
SECTION = """
# Department {n}.
type Tier{n} = Enum(bronze, silver, gold)

entity order{n} {{
  total: Money
  tier: Tier{n}
}}

action Place{n}(count: Int(min=1, max={top}), total: Money) -> (count: Int) {{
  http POST "/orders/{n}"
  ensure kept: result.count == count
}}

validation Within{n}(total: Money) = total <= {top}

table Rate{n}(tier: Tier{n}, count: Int(min=0)) -> (rate: Decimal) hit=first {{
  | tier   | count  | rate |
  | gold   | >= {top} | 0.03 |
  | silver | -      | 0.06 |
  | -      | -      | 0.11 |
}}

flow Approve{n}(total: Money, tier: Tier{n}) -> (ok: Bool) {{
  start Received
  terminal Approved, Rejected

  Received -> Approved: accept when Within{n}(total) {{
    set ok = true
    save order{n}(total = total, tier = tier)
  }}
  Received -> Rejected: refuse otherwise {{
    set ok = false
  }}
}}

unit Place{n}
unit Within{n}
unit Rate{n}
unit Approve{n}
"""
# After which text a person types what, one character at a time, before deleting it again.
TYPING = [
    ("total <= ", "2 * total + "),
    ("action Place", "New"),
    ("Enum(bronze", ", platinum"),
    ("  start Received\n", "  var tries: Int(max=3) = 0\n"),
    ("  total: Money\n", "  note: { text: String }\n"),
    ("\nunit Rate", "s"),
    ("# Department", " 😀 of toys"),
    ("| silver | ", "not(3), "),
    ("type Money = Decimal(", "step=1, "),
]


def large_suite():
    count = -(-LINES // SECTION.count("\n"))
    return HEADER + "".join(SECTION.format(n=n, top=100 + n) for n in range(count))


def keystrokes(text):
    """Changes in UTF-32 positions. Most leave the file broken, as typing does."""
    chance = random.Random(0)
    while True:
        marker, typed = chance.choice(TYPING)
        found = text.find(marker, chance.randrange(len(text)))
        offset = (found if found >= 0 else text.index(marker)) + len(marker)
        places = []
        for length in range(len(typed) + 1):
            before = text[:offset] + typed[:length]
            places.append({"line": before.count("\n"), "character": len(before) - before.rfind("\n") - 1})
        for index, character in enumerate(typed):
            yield {"range": {"start": places[index], "end": places[index]}, "text": character}
        for index in reversed(range(len(typed))):
            yield {"range": {"start": places[index], "end": places[index + 1]}, "text": ""}


class Client:
    def __init__(self):
        self.process = psutil.Popen([*PURECORE, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def receive(self):
        length = int(self.process.stdout.readline().split()[1])
        while self.process.stdout.readline().strip():
            pass
        return json.loads(self.process.stdout.read(length))

    def diagnostics(self, version):
        while (params := self.receive().get("params", {})).get("version") != version:
            pass
        return params["diagnostics"]


def type_into(path, text):
    """The seconds that each keystroke took, and the server's megabytes after each."""
    client, uri = Client(), path.as_uri()
    client.send("initialize", {"capabilities": {"general": {"positionEncodings": ["utf-32"]}}}, id=1)
    client.send("initialized", {})
    client.send(
        "textDocument/didOpen", {"textDocument": {"uri": uri, "languageId": "pcore", "version": 0, "text": text}}
    )
    assert client.diagnostics(0) == []
    seconds, megabytes, broken = [], [], 0
    for version, change in zip(range(1, EDITS + 1), keystrokes(text), strict=False):
        started = time.perf_counter()
        document = {"uri": uri, "version": version}
        client.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
        broken += bool(client.diagnostics(version))
        seconds.append(time.perf_counter() - started)
        megabytes.append(client.process.memory_info().rss / 1e6)
    client.process.communicate()
    assert 0 < broken < EDITS
    return seconds, megabytes


def main(folder):
    path, text = folder / "large.pcore", large_suite()
    path.write_text(text, encoding="utf-8")
    cold = run_process([*PURECORE, "check", path]).seconds
    seconds, megabytes = type_into(path, text)
    slow = statistics.quantiles(seconds, n=20)[-1]
    # With an error `check` stops before the solver, as the server's first answer does.
    path.write_text(text + "type Broken = Missing\n", encoding="utf-8")
    front = min(run_process([*PURECORE, "check", path], status=1).seconds for _ in range(2))

    what = f"{text.count(chr(10)):,} lines, keystroke to diagnostics at the 95th percentile"
    report(f"{what}, over a cold check", slow / cold, at_most=0.1, detail=f"{slow * 1000:.0f} ms against {cold:.2f} s")
    report(
        "The same, over a cold check that stops before the solver", slow / front, at_most=0.1, detail=f"{front:.2f} s"
    )
    report(what, slow * 1000, at_most=50, unit=" ms", detail=f"median {statistics.median(seconds) * 1000:.0f} ms")
    early, late = max(megabytes[: EDITS // 4]), max(megabytes)
    detail = f"{late:.0f} MB against {early:.0f} MB"
    report(
        f"Peak memory over {EDITS:,} edits, over that of the first quarter", late / early, at_most=1.1, detail=detail
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
