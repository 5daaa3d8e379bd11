"""`purecore serve`."""

from __future__ import annotations

import gc
import os
import secrets
import signal
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from purecore.cli.options import force_option, history_option, path_argument
from purecore.cli.status import Unable
from purecore.cli.targets import options_for, target_options
from purecore.outputs import Outputs
from purecore.workspace.files import SUITE_SUFFIXES


@click.command("serve")
@path_argument
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8710, show_default=True, metavar="N", help="0 picks a free one."
)
@target_options
@history_option
@force_option
def command(path: Path, port: int, history: Path, force: bool, **target: Any) -> None:
    """Browse coverage, edit cases and run tests in a browser.

    Prints the link to open, and serves this machine alone until Ctrl-C.
    """
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise Unable('The workbench needs the `web` extra. In PureCore\'s folder, run `pip install ".[web]"`.')
    if path == Path("-") or (path.is_file() and path.suffix.lower() not in SUITE_SUFFIXES):
        raise Unable(f"The workbench edits sources, so it needs a `.pcore` file or a folder, and not `{path}`.")

    from purecore.runtime.history.database import claim_history, make_way
    from purecore.runtime.inputs import target_files
    from purecore.runtime.results import Unrunnable
    from purecore.web.runs import Runs
    from purecore.web.server import create_server, link_to, listen
    from purecore.web.state import WorkbenchState
    from purecore.workspace.catalog import Catalog

    catalog, options, token = Catalog(path), options_for(**target), secrets.token_urlsafe()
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
    with listener, Runs(options, history) as runs:
        outputs = Outputs(force=force)
        outputs.protect([*target_files(options), *catalog.paths()])
        claim_history(outputs, history)
        if force:
            make_way(history)
        bench = WorkbenchState(catalog, runs)
        try:
            bench.past.runs(limit=1)
        except Unrunnable as reason:
            raise Unable(str(reason)) from None
        server = create_server(bench, token)
        # A page gives way to the compiler at each file that it looks at, and would wait 5 ms every time.
        sys.setswitchinterval(0.0002)
        threading.Thread(target=prepare, daemon=True).start()
        click.echo("Open this link. Ctrl-C stops the workbench.", err=True)
        click.echo(link_to(listener, token))
        server.run([listener])
