"""A call in; a reply out, from the declared logic, a process or a server.

A target never raises for what the code under test does, and never judges it.
"""

from __future__ import annotations

import re
import shlex
from pathlib import Path

from purecore.model.plan.plan import Plan
from purecore.model.plan.settings import Kind
from purecore.runtime.options import MODEL, Options
from purecore.runtime.results import Unrunnable
from purecore.runtime.targets.base import Target

_FORMS = "`model`, `python:FILE.py`, `python:pkg.module`, `http://...` or `exec:COMMAND`"


def check_target(options: Options) -> None:
    """Refuse options that could not work, before anything is compiled or started."""
    scheme, _, rest = options.target.partition(":")
    is_http = scheme.lower() in ("http", "https")
    if options.target != MODEL and not (rest.strip() and (is_http or scheme in ("python", "exec"))):
        # Anything more than a file's name may hold a secret.
        is_file = options.target.endswith(".py") and not re.search(r"[\s=@]", options.target)
        hint = f" Did you mean {shlex.quote('python:' + options.target)}?" if is_file else ""
        raise Unrunnable(f"A target is {_FORMS}.{hint}")
    if is_http:
        _check_address(options.target)
    if not is_http and (options.serve or options.headers or options.hooks):
        raise Unrunnable("`--serve`, `--header` and `--hooks` go with an `http://...` target.")


def _check_address(address: str) -> None:
    """No message quotes it, since it may hold a password."""
    from yarl import URL

    advice = "An address has a host, and perhaps a port and a path."
    if "@" in "/".join(address.split("/")[:3]) or re.search("[?#].", address):
        raise Unrunnable(f"{advice} Credentials go in `auth` lines.")
    try:
        host = URL(address).host
    except ValueError:
        host = None
    if not host:
        raise Unrunnable(f"The target is no address. {advice}")


def make_target(options: Options, plan: Plan, scratch: Path) -> Target:
    check_target(options)
    scheme, _, rest = options.target.partition(":")
    if options.target == MODEL:
        from purecore.runtime.targets.model import ModelTarget

        return ModelTarget(plan)
    from purecore.runtime.targets.children import Folders, Output
    from purecore.runtime.targets.process import ProcessTarget
    from purecore.runtime.targets.python import InProcessTarget, PythonTarget

    folders = Folders(options.folder, scratch)
    output = Output(scratch if any(test.kind is Kind.SECURITY for test in plan.tests) else None)
    if scheme == "python" and options.python.in_process:
        return InProcessTarget(rest, plan, options, folders, options.python.in_process)
    if scheme == "python":
        return PythonTarget(rest, plan, options, folders, output)
    if scheme == "exec":
        return ProcessTarget(["sh", "-c", rest], plan, options.timeout, folders, output)
    from purecore.runtime.targets.http import HttpTarget

    hooks = PythonTarget(options.hooks, plan, options, folders, Output(None)) if options.hooks else None
    return HttpTarget(options, hooks, folders, output)
