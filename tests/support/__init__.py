"""What tests in every folder share: the real command, the compiler on a string, and the tree's own files."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import purecore

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "specs" / "examples"
COMMAND = [sys.executable, "-m", "purecore"]
HEADER = "suite Shop\nagent Clerk\nintent Sell\nkinds unit\n"


def run_purecore(*arguments, cwd=None, stdin="", env=None, timeout=120):
    """Run the command in a process of its own. Returns `returncode`, and `stdout` and `stderr` as text."""
    finished = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        env=os.environ | (env or {}),
        capture_output=True,
        timeout=timeout,
    )
    finished.stdout, finished.stderr = finished.stdout.decode(), finished.stderr.decode()
    assert "Traceback (most recent call last)" not in finished.stderr, finished.stderr
    return finished


def invoke(*arguments, stdin=None):
    """Run the command in this process, which is quicker. Returns `exit_code`, `stdout` and `stderr`."""
    from click.testing import CliRunner

    from purecore.cli.main import cli

    return CliRunner().invoke(cli, [str(word) for word in arguments], input=stdin, catch_exceptions=False)


def compile_text(text, **options):
    """The bundle of a suite that must compile, as a JSON value."""
    result = purecore.compile_source(text, **options)
    assert result.bundle is not None, "\n".join(map(str, result.diagnostics)) or "A library has no bundle."
    return json.loads(result.bundle)


def codes_of(text, **options):
    """The codes of a source's diagnostics, in order."""
    return [found.code for found in purecore.compile_source(text, **options).diagnostics]


def write_files(folder, files):
    """Write a map of relative paths to text or bytes, with line endings as given."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def skip_unless(available, reason):
    """Skip a test that needs an outside program. In CI, where all are installed, its absence is a failure."""
    if not available:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
