"""What the benchmarks share: timing rivals in turn, and printing a figure beside its target."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PURECORE = [sys.executable, "-m", "purecore"]


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def run_process(command, *, cwd=None, status=0):
    """Run a command to its end, with its output discarded, and return what it used."""
    started = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], cwd=cwd, stdout=subprocess.DEVNULL)
    _, ending, used = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(ending)
    if process.returncode != status:
        raise subprocess.CalledProcessError(process.returncode, command)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Usage(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * bytes_per_unit / 1e6)


def best_seconds(*rivals, rounds=5):
    """Each function's fastest time. They take turns, so that a busy moment slows all alike."""
    best = [float("inf")] * len(rivals)
    for _ in range(rounds):
        for index, rival in enumerate(rivals):
            started = time.perf_counter()
            rival()
            best[index] = min(best[index], time.perf_counter() - started)
    return best


def report(what, figure, *, at_most=None, at_least=None, unit="x", detail=""):
    """Print a figure with its target, and return whether it was met."""
    met = figure <= at_most if at_least is None else figure >= at_least
    target = f"at most {at_most:g}" if at_least is None else f"at least {at_least:g}"
    print(f"{what}: {figure:.3g}{unit} (target: {target}{unit}) {'met' if met else 'MISSED'}", flush=True)
    if detail:
        print(f"    {detail}", flush=True)
    return met
