"""`purecore serve`."""

from __future__ import annotations

import gc
import os
import secrets
import signal
import sys
import threading
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from purecore.cli.commands.history import history_in_project
from purecore.cli.options import SOURCE_PATH, force_option, given_profile, history_option, profile_option
from purecore.cli.status import Unable
from purecore.cli.suites import given_flags
from purecore.cli.targets import target_options
from purecore.extras import needs_extra
from purecore.outputs import Outputs
from purecore.project import Projects
from purecore.workspace.files import SUITE_SUFFIXES, real_path


@click.command("serve")
@click.argument("path", type=SOURCE_PATH, required=False)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8710, show_default=True, metavar="N", help="0 picks a free one."
)
@target_options
@history_option
@force_option
@profile_option
@click.pass_context
def command(context: click.Context, /, path: Path | None, port: int, history: Path, force: bool, **target: Any) -> None:
    """Browse coverage, edit cases and run tests in a browser. With no PATH, serve the project's suites.

    Prints the link to open, and serves this machine alone until Ctrl-C.
    """
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise Unable(needs_extra("The workbench", "web"))
    projects, is_whole_project = partial(Projects, given_profile()), path is None
    if path is None:
        if (project := projects().around(Path())) is None:
            raise click.UsageError("Name a file or a folder, or list the suites in a `purecore.toml`.", context)
        path = project.folder
        for each in project.paths():
            if not real_path(each).is_relative_to(real_path(path)):
                click.echo(f"warning: `{each}` is outside the project's folder, so it is not served.", err=True)
    if path == Path("-") or (path.is_file() and path.suffix.lower() not in SUITE_SUFFIXES):
        raise Unable(f"The workbench edits sources, so it needs a `.pcore` file or a folder, and not `{path}`.")

    from purecore.project.options import options_of
    from purecore.runtime.history.database import claim_history, make_way
    from purecore.runtime.inputs import target_files
    from purecore.web.runs import Runs
    from purecore.web.server import create_server, link_to, listen
    from purecore.web.state import WorkbenchState
    from purecore.workspace.catalog import Catalog

    catalog, token = Catalog(path, projects=projects, only_listed=is_whole_project), secrets.token_urlsafe()
    flags = {name: value for name, value in given_flags(context).items() if name in target}
    history, known = history_in_project(history), projects()
    if not (entries := [entry for each in catalog.paths() for entry in known.entries_for(each)]):
        flags.setdefault("target", "model")
    every = [options_of(None, flags)] if "target" in flags else [options_of(each, flags) for each in entries]
    try:
        listener = listen(port)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise Unable(f"Port {port} cannot be used: {cause}. Choose another with `--port`, or 0 for any.") from None

    def prepare() -> None:
        with suppress(OSError):
            catalog.suites()
        # Otherwise a full collection would walk every case, and hold up a page while it did.
        gc.freeze()

    # Either signal then leaves by way of the run's clean-up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, Runs(flags, history, projects) as runs:
        outputs = Outputs(force=force)
        outputs.protect([*(file for each in every for file in target_files(each)), *catalog.paths(), *known.files])
        claim_history(outputs, history)
        if force:
            make_way(history)
        bench = WorkbenchState(catalog, runs)
        bench.past.runs(limit=1)
        server = create_server(bench, token)
        # A page gives way to the compiler at each file that it looks at, and would wait 5 ms every time.
        sys.setswitchinterval(0.0002)
        threading.Thread(target=prepare, daemon=True).start()
        click.echo("Open this link. Ctrl-C stops the workbench.", err=True)
        click.echo(link_to(listener, token))
        server.run([listener])
