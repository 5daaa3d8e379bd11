"""An action together with what an API's document says of it: its replies, a call that works, and what it needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import attrs

from purecore.model import types as t
from purecore.model.http.media import closeness
from purecore.model.logic.artifacts import Action, Artifact
from purecore.model.logic.expressions import Expression
from purecore.model.values import Path, Value

DEFAULT_REPLY = "default"
# In an `adds` line, the last segment of the reply's `Location` header.
LOCATION = "location"
READING_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY")


@attrs.frozen
class Response:
    """A `reply` line. A status is `404`, `4XX` or `default`. What the line leaves out is not checked."""

    statuses: tuple[str, ...]
    media: tuple[str, ...] = ()
    headers: tuple[t.Field, ...] = ()
    body: t.Type | None = None


@attrs.frozen(eq=False)
class Link:
    """A `take` line. Its path passes through lists, and so stands for each of their items."""

    path: tuple[str, ...]
    source: Expression


@attrs.frozen
class Addition:
    """An `adds` line: a further field of the result, from the input at `path` or else from the `Location` header."""

    name: str
    path: tuple[str, ...] = ()


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Operation(Action):
    """With a reason in `hold`, no call is sent to a server."""

    replies: tuple[Response, ...] = ()
    example: Mapping[str, Value] | None = None
    links: tuple[Link, ...] = ()
    # The fixtures that are made before its unit and security cases, though no input comes from them.
    needs: tuple[str, ...] = ()
    additions: tuple[Addition, ...] = ()
    hold: str = ""

    def replies_for(self, status: int) -> list[Response]:
        """Those of the status itself, else of its range, else the default ones."""
        keys = (str(status), f"{status // 100}XX", DEFAULT_REPLY)
        return next(filter(None, ([each for each in self.replies if key in each.statuses] for key in keys)), [])


def reply_in(replies: list[Response], media_type: str) -> Response | None:
    """The one that names this media type most closely."""

    def fit(reply: Response) -> int:
        return max((closeness(each, media_type) for each in reply.media), default=1)

    best = max(replies, key=fit)
    return best if fit(best) else None


def example_of(artifact: Artifact) -> Mapping[str, Value] | None:
    return artifact.example if isinstance(artifact, Operation) else None


def links_of(artifact: Artifact | None) -> tuple[Link, ...]:
    return artifact.links if isinstance(artifact, Operation) else ()


def needs_of(artifact: Artifact | None) -> tuple[str, ...]:
    return artifact.needs if isinstance(artifact, Operation) else ()


def hold_on(artifact: Artifact | None) -> str:
    return artifact.hold if isinstance(artifact, Operation) else ""


def only_reads(artifact: Artifact) -> bool:
    return artifact.http is not None and artifact.http.method in READING_METHODS


def sources_of(artifact: Artifact) -> list[Expression]:
    """All that its inputs may take from fixtures."""
    return [*(each.source for each in artifact.parameters if each.source), *(it.source for it in links_of(artifact))]


def usual_sources(artifact: Artifact) -> Iterator[Expression]:
    """What the `take` lines read for a call that has only the example and what is required."""
    for link in links_of(artifact):
        type: t.Type = artifact.input_type
        given: Value = dict(example_of(artifact) or {})
        for name in link.path:
            field = field_in(type, name)
            given = given[0] if isinstance(given, list) and given else given
            given = given.get(name) if isinstance(given, dict) else None
            if field is None or (field.optional and given is None):
                break
            type = field.type
        else:
            yield link.source


def field_in(type: t.Type, name: str) -> t.Field | None:
    """The field of a record that a type offers, by itself or as the item of a list."""
    records = (each for each in items_of(type) if isinstance(each, t.RecordType))
    return next(filter(None, (each.field(name) for each in records)), None)


def items_of(type: t.Type) -> list[t.Alternative]:
    """A type's alternatives, with those of its items in place of each list."""
    branches = t.alternatives(type)
    return [it for each in branches for it in (t.alternatives(each.item) if isinstance(each, t.ListType) else [each])]


def places_at(value: Value, names: tuple[str, ...], path: Path = ()) -> Iterator[Path]:
    """Where in a value the path of a `take` line leads."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from places_at(item, names, (*path, index))
    elif not names:
        yield from () if value is None else (path,)
    elif isinstance(value, dict) and names[0] in value:
        yield from places_at(value[names[0]], names[1:], (*path, names[0]))


def overlaid(whole: Value, part: Value) -> Value:
    """A record with some of its fields given, at any depth. Any other value is replaced."""
    if isinstance(whole, dict) and isinstance(part, dict):
        return whole | {name: overlaid(whole.get(name), value) for name, value in part.items()}
    return part
