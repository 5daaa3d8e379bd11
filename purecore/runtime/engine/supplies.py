"""What may stand in a call for a value from a fixture or from an earlier reply."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator, Sequence

from purecore.model.http.operations import Operation
from purecore.model.logic import expressions as e
from purecore.model.logic.artifacts import Location, Parameter
from purecore.model.logic.printing import expression_text
from purecore.model.types import is_nullable
from purecore.model.values import Path, Value, identity, path_text
from purecore.model.values.paths import Inputs, put
from purecore.runtime.calls import Call
from purecore.runtime.results import Stopped, error

# The code of a call that a `hold` line kept from being sent.
HELD = "held"
# What a call may get only because another is in its way.
BUSY = (409, 423, 429, 503)


def is_lacking(parameter: Parameter | None, value: Value) -> bool:
    """In a path, an empty value or dots would lead to the whole collection, or to its parent."""
    in_path = parameter is not None and parameter.location is Location.PATH
    return value is None or (in_path and value in ("", ".", ".."))


def absent(name: str, source: e.Expression) -> Stopped:
    return Stopped(error("fixture", f"`{name}` comes from `{expression_text(source)}`, which is absent."))


def aim_of(call: Call) -> Hashable:
    """Equal for two calls that do the same. What an operation deletes is told by its path."""
    artifact = call.artifact
    is_deletion = isinstance(artifact, Operation) and artifact.http is not None and artifact.http.method == "DELETE"
    ends_in_key = artifact is not None and artifact.http is not None and artifact.http.path.rstrip("/").endswith("}")
    spare = (
        {each.name for each in artifact.parameters if each.optional} if artifact and is_deletion and ends_in_key else ()
    )
    return call.name, identity({name: value for name, value in call.inputs.items() if name not in spare})


def has_nothing_to_undo(cleanup: e.ArtifactCall, call: Call, inputs: Container[str]) -> bool:
    """An input that was not sent named nothing. A result that lacks the name of what was made is an error."""
    for parameter in call.artifact.parameters if call.artifact else ():
        source = cleanup.arguments.get(parameter.name)
        is_needed = parameter.location is Location.PATH or not (parameter.optional or is_nullable(parameter.type))
        if source is not None and is_needed and is_lacking(parameter, call.inputs.get(parameter.name)):
            if not all(name in inputs for name in e.free_names(source)):
                raise absent(parameter.name, source)
            return True
    return False


def with_taken(inputs: Inputs, places: Sequence[Path], value: Value) -> Inputs:
    """The inputs with one value at each place."""
    for path in places:
        inputs = put(inputs, path, value)
    return inputs


def verbatim_places(value: Value, verbatim: Container[str], path: Path = ()) -> Iterator[Path]:
    """The places within the inputs that a case names as sent the way they stand."""
    if len(path) > 1 and path_text(path) in verbatim:
        yield path
    elif isinstance(value, list | dict):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from verbatim_places(member, verbatim, (*path, key))
