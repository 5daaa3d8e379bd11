"""What a trial is, how it runs under the caps, and what can be asked of its outcome."""

import io
import json
import os
import re
import resource
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import contextmanager, redirect_stderr, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.harness import PURECORE

CAP_SECONDS, CAP_BYTES = 60, 2 << 30
MIB = 1 << 20
HEADER = "suite S\nagent A\nintent I\nkinds {}\n"
# A process that only waits uses no processor time, so the clock has a cap too.
_LONGEST_WAIT = 5 * CAP_SECONDS


class Outcome(NamedTuple):
    status: int
    out: str
    err: str = ""

    @property
    def json(self):
        return json.loads(self.out)


class Trial(NamedTuple):
    """`act` is a command's arguments, or a function of the folder. `files` gives what to put there.

    `check` is a pattern that the output must have, or a function of the outcome that must be true.
    """

    what: str
    act: str | Callable
    status: int
    check: str | Callable
    files: Callable = dict

    def outcome(self):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for file, content in self.files().items():
                (folder / file).write_bytes(content if isinstance(content, bytes) else content.encode())
            # A server that a trial starts here would print a traceback for each caller that hangs up on it.
            with redirect_stderr(io.StringIO()):
                return purecore(self.act, folder) if isinstance(self.act, str) else self.act(folder)

    def fault_in(self, outcome):
        said = outcome.out + outcome.err
        if re.search("Traceback|MemoryError|RecursionError", said):
            return "crashed"
        if outcome.status != self.status:
            return f"gave {outcome.status}"
        holds = re.search(self.check, said) if isinstance(self.check, str) else self.check(outcome)
        return None if holds else "did not show its limit"


def _cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))


@contextmanager
def capped(command, folder, variables=(), **pipes):
    """A process in a group of its own, which ends with the block."""
    # Each thread would otherwise reserve an arena, which counts against the cap though it is never used.
    environment = {**os.environ, "MALLOC_ARENA_MAX": "1", **dict(variables)}
    with subprocess.Popen(command, cwd=folder, env=environment, preexec_fn=_cap, process_group=0, **pipes) as process:

        def end():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        (watch := threading.Timer(_LONGEST_WAIT, end)).start()
        try:
            yield process
        finally:
            watch.cancel()
            end()


def run(command, folder, variables=()):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with capped(command, folder, variables, **pipes) as process:
        out, err = process.communicate()
    return Outcome(process.returncode, out.decode(errors="replace"), err.decode(errors="replace"))


def purecore(arguments, folder, variables=()):
    return run([*PURECORE, *arguments.split()], folder, variables)


def suite(text, kinds="unit"):
    return {"s.pcore": HEADER.format(kinds) + text}


def each(template, count, between=", "):
    """The template for each `{n}` below the count. `{m}` is the number after it."""
    return between.join(template.replace("{n}", str(n)).replace("{m}", str(n + 1)) for n in range(count))


def aliases(levels):
    return "a0: &a0 [x, x]\n" + each("a{m}: &a{m} [*a{n}, *a{n}]\n", levels, "")


def cases(outcome, pattern="*"):
    """The cases of a bundle's first test whose ids fit."""
    return [case for case in outcome.json["tests"][0]["cases"] if fnmatchcase(case["id"], pattern)]


def left_out(outcome, pattern, reason):
    gaps = outcome.json["tests"][0]["uncovered"]
    return [gap for gap in gaps if fnmatchcase(gap["target"], pattern) and gap["reason"] == reason]


def lists(pattern, reason):
    return lambda outcome: left_out(outcome, pattern, reason)


def has_case(pattern):
    return lambda outcome: cases(outcome, pattern)
