"""Runs a suite against a target that a test has written, and gives the results by name."""

import socket
import textwrap
from pathlib import Path

import purecore
from purecore.runtime.bundles import read_bundle
from purecore.runtime.listeners import Listener
from purecore.runtime.options import Options, Selection
from purecore.runtime.runner import run_bundles


def header(kinds):
    return f"suite Shop\nagent Clerk\nintent Sell\nkinds {kinds}\n"


class Ran(Listener, dict):
    """Each result, by its case, or by `TEST::CASE` too."""

    def __init__(self):
        self.results, self.transitions = [], {}

    def result(self, result):
        self.results.append(result)
        self[result.case] = self[f"{result.test}::{result.case}"] = result

    def test_ended(self, transitions):
        self.transitions |= transitions

    @property
    def unpassed(self):
        """The code of each case that did not pass."""
        assert self.results, self.summary.obstacle
        return {result.case: result.code for result in self.results if result.verdict != "passed"}

    @property
    def text(self):
        return "\n".join(f"{result.message} {result.details}" for result in self.results)


def run_suite(folder, suite, code=None, *, patterns=(), **options):
    """`code` is the text of a Python target. Without it, give `target`."""
    compiled = purecore.compile_source(suite if isinstance(suite, str) else suite.read_text())
    assert compiled.bundle is not None, "\n".join(map(str, compiled.diagnostics))
    if code is not None:
        (folder / "target.py").write_text(textwrap.dedent(code))
        options["target"] = f"python:{folder / 'target.py'}"
    ran = Ran()
    bundle = read_bundle(compiled.bundle, suite if isinstance(suite, Path) else folder / "shop.pcore")
    ran.summary = run_bundles([bundle], Options(selection=Selection(patterns=patterns), **options), [ran])
    return ran


def mutant(code, right, wrong):
    """The code with one mistake planted in it."""
    assert code.count(right) == 1, right
    return code.replace(right, wrong)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]
