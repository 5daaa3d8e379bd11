"""Bundles do not depend on the release of Z3. `.ci/setup.d/other-z3` installs a second one, or PURECORE_OTHER_Z3 names
a folder that `pip install --target` filled."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support import EXAMPLES, HEADER, run_purecore, skip_unless, write_files
from tests.support.small_blocks import random_specification

OTHER = Path(os.environ.get("PURECORE_OTHER_Z3") or Path(sys.prefix, "other-z3"))


def release_under(env):
    command = [sys.executable, "-c", "import z3; print(z3.get_version_string())"]
    return subprocess.run(command, env=os.environ | env, capture_output=True, check=True).stdout


def bundles_under(env, sources, folder):
    finished = run_purecore("compile", sources, "-o", folder, "--jobs", 1, env=env, timeout=600)
    assert finished.returncode == 0, finished.stderr
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.json")}


def test_two_releases_give_the_same_bytes(tmp_path):
    skip_unless((OTHER / "z3").is_dir(), "There is no second release of z3-solver.")
    ours, theirs = {"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2", "PYTHONPATH": str(OTHER)}
    assert release_under(ours) != release_under(theirs)
    # Random tables are left out, since most have overlaps that are errors.
    specifications = (random_specification(seed) for seed in range(int(os.environ.get("PURECORE_BLOCK_SEEDS", "40"))))
    texts = [f"{HEADER}unit {each.name}\n{each.text}" for each in specifications if "table" not in each.text]
    random = write_files(tmp_path / "random", {f"{number}.pcore": text for number, text in enumerate(texts)})

    for sources in (EXAMPLES, random):
        first = bundles_under(ours, sources, tmp_path / "ours" / sources.name)
        second = bundles_under(theirs, sources, tmp_path / "theirs" / sources.name)

        assert len(first) >= 5
        assert first.keys() == second.keys()
        assert [path for path in first if first[path] != second[path]] == []
