"""Brings a payload within its whole contract: the parameters' types, then the `require` lines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from purecore.analysis.repairs.changes import Change, Remedy, applied
from purecore.analysis.repairs.values import mend
from purecore.analysis.solving import Search
from purecore.model import artifacts as a
from purecore.model.contracts import overlap, read_paths, typed_inputs, validate_inputs
from purecore.model.coverage import Reason
from purecore.model.paths import differences, get
from purecore.model.validation import Breach
from purecore.model.values import Path, Value


def changes_for(
    artifact: a.Artifact, inputs: Mapping[str, Value], artifacts: Mapping[str, a.Artifact], search: Search | None = None
) -> list[Change]:
    """Whether they are enough is for the validator to say. A caller with many payloads may keep one `search`."""
    changes = mend(artifact.input_type, dict(inputs))
    if not isinstance(artifact, a.Action) or not artifact.requires:
        return changes
    search = search or Search(artifact.parameters, artifacts)
    for rule in artifact.requires:
        current = applied(inputs, changes)
        broken = {each.rule for each in validate_inputs(artifact, current, artifacts)}
        if rule.name not in broken:
            continue
        # A later rule that is broken too has its own turn.
        kept = [each for each in artifact.requires if each is rule or each.name not in broken]
        near = typed_inputs(artifact, current)
        for free in _freedoms(rule, kept, [change.path for change in changes]):
            found = search.find([each.condition for each in kept], near, free=free)
            if not isinstance(found, Reason):
                paths = differences(near, found)
                changes += [
                    Change(path, Breach.INVARIANT_FAILED, Remedy.SOLVE, get(current, path), get(found, path))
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
