"""Brings a payload within its whole contract: the parameters' types, then the `require` lines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from purecore.analysis.domains.base import Remedy
from purecore.analysis.repair.changes import Change, Impasse, applied
from purecore.analysis.repair.values import changes_in, mend
from purecore.analysis.solver import Solver
from purecore.model.logic import artifacts as a
from purecore.model.logic.contracts import overlap, read_paths, typed_inputs, validate_inputs
from purecore.model.plan.coverage import Reason
from purecore.model.types.base import ViolationCode
from purecore.model.types.masking import masked
from purecore.model.values import Path, Temporal, Value, is_number, path_text, value_text
from purecore.model.values.paths import ABSENT, Content, Inputs, differences, get

_LONGEST_SHOWN = 80


def repairs_for(artifact: a.Artifact, inputs: Mapping[str, Value], artifacts: Mapping[str, a.Artifact]) -> list[Change]:
    """For somebody's payload, whose meaning is kept. Whether they are enough is for the validator to say."""
    steps = mend(artifact.input_type, dict(inputs))
    changes = changes_in(steps)
    # No rule can be weighed while a value is unread.
    return changes if len(changes) < len(steps) else _solved(artifact, inputs, artifacts, changes, None, is_given=True)


def changes_for(
    artifact: a.Artifact, inputs: Mapping[str, Value], artifacts: Mapping[str, a.Artifact], solver: Solver | None = None
) -> list[Change]:
    """For generated inputs, of which a `require` may move any. A caller with many of them may keep one `solver`."""
    changes = changes_in(mend(artifact.input_type, dict(inputs)))
    return _solved(artifact, inputs, artifacts, changes, solver, is_given=False)


def obstacle_in(artifact: a.Artifact, inputs: Mapping[str, Value], within: Path = ()) -> str:
    """A sentence for each value that only a guess could mend, with the value unless it is secret."""
    sentences = []
    shown = masked(artifact.input_type, dict(inputs))
    for step in mend(artifact.input_type, dict(inputs)):
        if isinstance(step, Impasse) and overlap(step.path, within):
            value = _part(shown, step.path)
            text = "it" if value is ABSENT or value is None else value_text(value)
            text = text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
            sentences.append(f"`{path_text(step.path)}` cannot be repaired: {text} {step.cause}.")
    return " ".join(sentences)


def _part(value: Any, path: Path) -> Content:
    """`ABSENT` also where the path leads into a secret, or into text that spells a list."""
    for name in path:
        if not (name in value if isinstance(value, dict) else isinstance(value, list) and name in range(len(value))):
            return ABSENT
        value = value[name]
    return cast("Value", value)


def _keeps_meaning(before: Inputs, after: Inputs, made_up: Sequence[Path]) -> bool:
    """A number or a date can move a little. Any other value can only become a different one."""
    for path in differences(before, after):
        old, new = get(before, path), get(after, path)
        is_moved = all(is_number(each) or isinstance(each, Temporal) for each in (old, new))
        if not (is_moved or old is ABSENT or any(path[: len(each)] == each for each in made_up)):
            return False
    return True


def _solved(
    artifact: a.Artifact,
    inputs: Mapping[str, Value],
    artifacts: Mapping[str, a.Artifact],
    changes: list[Change],
    solver: Solver | None,
    *,
    is_given: bool,
) -> list[Change]:
    if not artifact.requires:
        return changes
    solver = solver or Solver(artifact.parameters, artifacts)
    made_up = [change.path for change in changes if change.action is Remedy.ADD]
    for rule in artifact.requires:
        current = applied(inputs, changes)
        broken = {each.rule for each in validate_inputs(artifact, current, artifacts)}
        if rule.name not in broken:
            continue
        # A later rule that is broken too has its own turn.
        kept = [each for each in artifact.requires if each is rule or each.name not in broken]
        near = typed_inputs(artifact, current)
        # A value that was only respelt is still the one that was given.
        altered = [change.path for change in changes if change.action is not Remedy.CONVERT]
        for free in _freedoms(rule, kept, altered):
            found = solver.find([each.condition for each in kept], near, free=free)
            if not isinstance(found, Reason) and (not is_given or _keeps_meaning(near, found, made_up)):
                paths = differences(near, found)
                changes += [
                    Change(path, ViolationCode.INVARIANT_FAILED, Remedy.SOLVE, get(current, path), get(found, path))
                    for path in paths
                ]
                break
    return changes


def _freedoms(rule: a.Rule, kept: Sequence[a.Rule], changed: Sequence[Path]) -> Iterator[list[Path]]:
    """What the solver may move, the least first. A value that has been changed already is the cheapest to lose."""
    reads = list(read_paths(rule.condition))
    if spoilt := [path for path in dict.fromkeys(changed) if any(overlap(path, read) for read in reads)]:
        yield spoilt
    yield from ([path] for path in reads)
    if len(reads) > 1:
        yield reads
    tied = list(dict.fromkeys(path for each in kept for path in read_paths(each.condition)))
    if len(tied) > len(reads):
        yield tied
