"""The arguments and options that several commands take."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from purecore.model.plan.settings import LARGEST_SEED
from purecore.project import Projects

_Command = TypeVar("_Command", bound=Callable[..., object])
_PROFILE = "purecore.profile"
# Where a context keeps the project, if no path was named.
WHOLE_PROJECT = "purecore.project"


class NamedPath(click.Path):
    """An empty path, such as an unset shell variable leaves, would otherwise mean the current folder."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":
            self.fail("The path is empty.", param, ctx)
        return super().convert(value, param, ctx)


# A path that cannot be read is reported later, so that it does not stop the others.
SOURCE_PATH = NamedPath(path_type=Path, allow_dash=True, readable=False)


def current_projects() -> Projects:
    context = click.get_current_context(silent=True)
    return Projects(context.meta.get(_PROFILE) if context else None)


def _paths_or_project(context: click.Context, parameter: click.Parameter, given: tuple[Path, ...]) -> tuple[Path, ...]:
    if given or context.resilient_parsing:
        return given
    if (project := current_projects().around(Path())) is None:
        raise click.UsageError("Name a file or a folder, or list the suites in a `purecore.toml`.", context)
    context.meta[WHOLE_PROJECT] = project
    return tuple(project.paths())


def _keep_profile(context: click.Context, parameter: click.Parameter, given: str | None) -> None:
    context.meta[_PROFILE] = given


def given_profile() -> str | None:
    profile: str | None = click.get_current_context().meta.get(_PROFILE)
    return profile


profile_option = click.option(
    "--profile",
    metavar="NAME",
    is_eager=True,
    expose_value=False,
    callback=_keep_profile,
    help="Apply this profile of the project.",
)
paths_argument = click.argument("paths", metavar="[PATH]...", nargs=-1, type=SOURCE_PATH, callback=_paths_or_project)
path_argument = click.argument("path", type=SOURCE_PATH)

config_option = click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Use this config, not the one beside the suite.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, LARGEST_SEED), metavar="N", help="Override the config's seed."
)
force_option = click.option(
    "--force", is_flag=True, help="Overwrite a file even if it is an input, or of another sort."
)
watch_option = click.option("--watch", is_flag=True, help="Run again whenever a suite, config or used file changes.")


def format_option(*choices: str) -> Callable[[_Command], _Command]:
    """`--format`, passed as `output_format`. The first choice is the default."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(choices),
        default=choices[0],
        show_default=True,
        help="How to print the results.",
    )


history_option = click.option(
    "--history",
    type=NamedPath(dir_okay=False, path_type=Path),
    default=".purecore/history.db",
    show_default=True,
    help="The file that keeps past runs.",
)
