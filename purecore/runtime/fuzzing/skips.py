"""What a suite's `skip` lines keep from being fuzzed. A bundle has the id of a skipped case, but not its inputs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Set

from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.contracts import validate_inputs
from purecore.model.logic.flows import Flow
from purecore.model.plan.cases import Case
from purecore.model.plan.coverage import Reason
from purecore.model.plan.naming import without_blanks, word
from purecore.model.plan.plan import Test
from purecore.model.types.slots import slots_of
from purecore.model.values import Path

_INVALID = "invalid."


class Skips:
    """A skipped invalid case names a rule, which can be left unbroken. Any other's inputs might be drawn by chance."""

    def __init__(self, test: Test, artifacts: Mapping[str, Artifact]) -> None:
        self._artifact, self._artifacts = artifacts[test.name], artifacts
        # A transition is listed as skipped too if written cases have only replaced those that took it.
        transitions = {each.id for each in self._artifact.transitions} if isinstance(self._artifact, Flow) else ()
        ids = [each.target for each in test.uncovered if each.reason is Reason.SKIPPED]
        self._invalid = [id.removeprefix(_INVALID) for id in ids if id.startswith(_INVALID)]
        self.unavoidable = [id for id in ids if not id.startswith(_INVALID) and id not in transitions]

    def rule_out(self, case: Case) -> bool:
        """Whether the case breaks a rule in the way that a skipped one did."""
        if not (self._invalid and case.expect.rejected):
            return False
        fields = {slot.path for slot in slots_of(self._artifact.input_type, dict(case.inputs)) if slot.is_field}
        for found in validate_inputs(self._artifact, case.inputs, self._artifacts):
            for id in self._invalid:
                place, _, code = id.rpartition(".")
                if code == found.code.value and _names(_parts(place), found.path, found.rule, fields):
                    return True
        return False


def _names(place: list[str], path: Path, rule: str | None, fields: Set[Path]) -> bool:
    """An id also names list items, map keys and branches, which differ between the cases that break one rule."""
    if rule:
        return _has_in_order(place, _parts(word(rule)))
    own, *others = (_field_parts(each, fields) for each in (path, *fields))
    named = [each for each in (own, *others) if each[:1] in ([], place[:1]) and _has_in_order(place, each)]
    # `box.size` is an id of that field, and not of `box`.
    return own in named and len(own) == max(map(len, named))


def _field_parts(path: Path, fields: Set[Path]) -> list[str]:
    names = (str(name) for at, name in enumerate(path, 1) if path[:at] in fields)
    return [part for name in names for part in _parts(without_blanks(name))]


def _parts(text: str) -> list[str]:
    return re.split(r"[.\[\]]+", text)


def _has_in_order(parts: Iterable[str], wanted: Iterable[str]) -> bool:
    rest = iter(parts)
    return all(each in rest for each in wanted)
