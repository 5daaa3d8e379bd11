"""A call in; a reply out, from the declared logic, a process or a server.

A target never raises for what the code under test does, and never judges it.
"""

from __future__ import annotations

import shlex
from pathlib import Path

from purecore.model.plan import Plan
from purecore.runtime.options import MODEL, Options
from purecore.runtime.results import Unrunnable
from purecore.runtime.targets.base import Target

_FORMS = "`model`, `python:FILE.py`, `python:pkg.module`, `http://...` or `exec:COMMAND`"


def check_target(options: Options) -> None:
    """Refuse options that could not work, before anything is compiled or started."""
    scheme, _, rest = options.target.partition(":")
    is_http = scheme.lower() in ("http", "https")
    if options.target != MODEL and not (rest.strip() and (is_http or scheme in ("python", "exec"))):
        hint = f" Did you mean {shlex.quote('python:' + options.target)}?" if options.target.endswith(".py") else ""
        raise Unrunnable(f"A target is {_FORMS}.{hint}")
    if not is_http and (options.serve or options.headers or options.hooks):
        raise Unrunnable("`--serve`, `--header` and `--hooks` go with an `http://...` target.")


def make_target(options: Options, plan: Plan, scratch: Path) -> Target:
    check_target(options)
    scheme, _, rest = options.target.partition(":")
    if options.target == MODEL:
        from purecore.runtime.targets.model import ModelTarget

        return ModelTarget(plan)
    from purecore.runtime.targets.children import Folders
    from purecore.runtime.targets.process import ProcessTarget, PythonTarget

    folders = Folders(options.folder, scratch)
    if scheme == "python":
        return PythonTarget(rest, plan, options.timeout, folders)
    if scheme == "exec":
        return ProcessTarget(["sh", "-c", rest], plan, options.timeout, folders)
    from purecore.runtime.targets.http import HttpTarget

    hooks = PythonTarget(options.hooks, plan, options.timeout, folders) if options.hooks else None
    return HttpTarget(options, hooks, folders)
