"""The options that name a target, and the bundles to run on it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from purecore.cli.loader import STDIN, Loader
from purecore.cli.status import Unable, describe_os_error
from purecore.project.keys import LONGEST_TIMEOUT, BadValue, header_pairs
from purecore.runtime.results import Unrunnable
from purecore.workspace.files import find_suites

if TYPE_CHECKING:
    from purecore.model.plan.plan import Plan
    from purecore.runtime.bundles import Bundle

_Command = TypeVar("_Command", bound=Callable[..., object])


def _headers(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    try:
        return header_pairs(given)
    except BadValue as fault:
        raise click.BadParameter(str(fault)) from None


def _one_target(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> str:
    if len(given) > 1:
        raise click.UsageError("`--target` is given twice. For several targets, list the suites in a `purecore.toml`.")
    return given[0]


def seconds(context: click.Context, parameter: click.Parameter, given: float | None) -> float | None:
    if given is not None and not 0 < given <= LONGEST_TIMEOUT:
        raise click.BadParameter("It must be above 0 and at most a week.")
    return given


def target_options(command: _Command) -> _Command:
    """They are passed as `target`, `headers`, `serve`, `hooks` and `timeout`."""
    what = "What to test: python:FILE.py, python:pkg.module, http://..., exec:COMMAND, or model for the suite's logic."
    for option in (
        click.option(
            "--timeout",
            type=float,
            default=10,
            callback=seconds,
            metavar="SECONDS",
            show_default=True,
            help="How long one call may take.",
        ),
        click.option("--hooks", metavar="FILE.py", help="An HTTP target's probe, invariants, faults and set-up."),
        click.option("--serve", metavar="COMMAND", help="Start the HTTP server with this, and stop it afterwards."),
        click.option(
            "--header",
            "headers",
            multiple=True,
            callback=_headers,
            metavar="'NAME: VALUE'",
            help="Add a header to every request.",
        ),
        click.option("--target", multiple=True, default=["model"], callback=_one_target, metavar="TARGET", help=what),
    ):
        command = option(command)
    return command


def load_bundles(paths: Iterable[Path], loader: Loader) -> list[Bundle]:
    """Sources are compiled, and `.json` files are read. A folder gives its sources, or else its bundles."""
    from purecore.runtime.bundles import read_bundle

    bundles = []
    for path in dict.fromkeys(paths):
        try:
            for file, content, plan in _contents(path, loader):
                if loader.is_new(("bundle", file.absolute())):
                    try:
                        bundles.append(read_bundle(content, file, None, plan))
                    except Unrunnable as reason:
                        loader.fail(str(reason))
        except OSError as error:
            loader.fail(describe_os_error(error))
    return bundles


def _contents(path: Path, loader: Loader) -> Iterator[tuple[Path, bytes, Plan | None]]:
    if path.is_dir():
        files = [] if find_suites(path) else sorted(path.rglob("*.json"))
    else:
        files = [path] if path.suffix.lower() == ".json" else []
    if files:
        _refuse_compiler_options(path, loader)
    yield from ((file, file.read_bytes(), None) for file in files)
    for selected in () if files else loader.select([path]):
        if selected.path == STDIN and loader.stdin is not None and loader.stdin.lstrip().startswith(b"{"):
            _refuse_compiler_options(STDIN, loader)
            yield STDIN, loader.stdin, None
        elif (compiled := loader.compile(selected.path)) and (content := compiled.bundle()) is not None:
            yield selected.path, content, compiled.plan


def _refuse_compiler_options(path: Path, loader: Loader) -> None:
    if loader.config is not None or loader.seed is not None:
        option = "--seed" if loader.config is None else "--config"
        raise Unable(f"`{path}` is compiled already, so `{option}` cannot apply. Name the source, or compile it again.")
