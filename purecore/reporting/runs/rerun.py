"""The command that runs one result again."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from purecore.model.plan.settings import Kind
from purecore.runtime.bundles import Bundle
from purecore.runtime.engine.credentials import environment_of
from purecore.runtime.listeners import Summary
from purecore.runtime.options import SEPARATOR
from purecore.runtime.results import Result, Verdict
from purecore.runtime.runner import TEARDOWN
from purecore.runtime.secrets.quoting import command_stand_ins, header_word, shell_word, stand_ins

_CHECKS = re.compile(r"(invariant|denial|secrets|fixture)\..*|cleanup|test")


class Rerun(NamedTuple):
    """`flags` has the value of each option that a rerun needs, by its name."""

    flags: Mapping[str, str]
    headers: Sequence[tuple[str, str]]

    def details(self, bundle: Bundle, result: Result, summary: Summary) -> list[tuple[str, str]]:
        """The command as a further detail of the result, if running it again could help."""
        if result.verdict is Verdict.UNCHECKED or result.test == TEARDOWN.name:
            return []
        # A command that starts the target may hold the very password that the suite logs in with.
        variables = stand_ins(environment_of(bundle.plan), self.headers)
        words = ["purecore", "run", shlex.quote(str(bundle.path))]
        for name, text in self.flags.items():
            command = text if name == "serve" else text.partition("exec:")[2]
            words.append(f"--{name} {shell_word(text, command_stand_ins(command) | variables)}")
        words += (f"--header {header_word(name)}" for name, _ in self.headers)
        if summary.has_fresh_values:
            words.append(f"--run-seed {summary.seed}")
        is_part = result.kind in (Kind.UNIT, Kind.SECURITY) and not _CHECKS.fullmatch(result.case)
        pattern = result.test + SEPARATOR + (result.case if is_part else "")
        return [("rerun", " ".join([*words, "--kind", result.kind, "-k", shlex.quote(pattern)]))]
