"""The sources as git has them at a revision."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from purecore.cli.status import Unable
from purecore.workspace.files import CONFIG_SUFFIXES, SUITE_SUFFIXES

_WANTED = (*SUITE_SUFFIXES, *CONFIG_SUFFIXES, "purecore.toml", "pyproject.toml")
_LINK = b"120000"


def _git(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    try:
        ran = subprocess.run(["git", *arguments], cwd=folder, input=given, capture_output=True, check=False)
    except FileNotFoundError:
        raise Unable("`--base` needs git.") from None
    if ran.returncode:
        raise Unable(f"git says: {ran.stderr.decode(errors='replace').strip()}")
    return ran.stdout


def has_changed(revision: str, within: Path, path: Path) -> bool:
    """Git says so, since it may keep a file with other line ends, or elsewhere."""
    root = _root(within)
    words = ("--literal-pathspecs", "diff", "--name-only", "--end-of-options", revision, "--", str(path))
    return path.is_relative_to(root) and bool(_git(root, *words))


def _root(within: Path) -> Path:
    return Path(os.fsdecode(_git(within, "rev-parse", "--show-toplevel").removesuffix(b"\n")))


def copy_revision(revision: str, within: Path, copy: Path) -> Path:
    """Copy the sources, configs and project files of the repository that holds a folder, and return its root."""
    root = _root(within)
    try:
        tree = _git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}").decode().strip()
    except Unable:
        raise Unable(f"git has no revision `{revision}`. A shallow clone may have to fetch it first.") from None
    listing = (line.split(b"\t", 1) for line in _git(root, "ls-tree", "-r", "-z", tree).split(b"\0") if line)
    files = [(about.split(), Path(os.fsdecode(name))) for about, name in listing]
    files = [(about, name) for about, name in files if about[1] == b"blob" and name.name.lower().endswith(_WANTED)]
    output, at, links = _git(root, "cat-file", "--batch", given=b"".join(about[2] + b"\n" for about, _ in files)), 0, []
    for about, name in files:
        start = output.index(b"\n", at) + 1
        at = start + int(output[at:start].split()[2]) + 1
        if ".." not in name.parts and not name.is_absolute():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            if about[0] == _LINK:
                links.append((copy / name, os.fsdecode(output[start : at - 1])))
            else:
                (copy / name).write_bytes(output[start : at - 1])
    # These come last, so that nothing is written through one.
    for path, target in links:
        path.symlink_to(target)
    return root
