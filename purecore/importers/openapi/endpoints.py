"""An operation with its types finished, and the questions about it that inference asks."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from purecore.importers.openapi.bodies import Body
from purecore.importers.openapi.operations import Operation
from purecore.importers.openapi.parameters import PLACEHOLDER, Inputs
from purecore.importers.openapi.replies import replies_of
from purecore.importers.openapi.security import Security
from purecore.importers.openapi.words import DESTRUCTIVE, noun_of, words_of
from purecore.importers.schemas.translator import Translator
from purecore.importers.schemas.writing import Direction, fields_sent
from purecore.model import types as t
from purecore.model.http.operations import READING_METHODS, items_of
from purecore.model.logic.artifacts import Location, Parameter

Names = tuple[str, ...]
BLANK = "{}"

_DEEPEST = 4
_READING_WORDS = {"filter", "search", "query", "count", "list", "lookup", "find", "paginate", "validate", "preview"}


def record_in(type: t.Type | None) -> t.RecordType | None:
    """The one record that a type offers, perhaps beside null."""
    branches = [] if type is None else [each for each in t.alternatives(type) if not isinstance(each, t.NullType)]
    tested = [each for each in branches if not each.untested] or branches
    return tested[0] if len(tested) == 1 and isinstance(tested[0], t.RecordType) else None


def fields_in(type: t.Type | None, direction: Direction) -> dict[str, t.Field]:
    return {each.name: each for each in fields_sent(record, direction)} if (record := record_in(type)) else {}


def every_field(fields: dict[Names, t.Field]) -> Iterator[tuple[Names, t.Field]]:
    """With those of the records and the lists of records within them."""
    for path, field in fields.items():
        yield path, field
        if len(path) < _DEEPEST:
            inner = fields_in(t.either(items_of(field.type)), Direction.REQUEST)
            yield from every_field({(*path, name): each for name, each in inner.items()})


class Endpoint:
    """Read its properties only once the types are finished."""

    def __init__(self, operation: Operation, translator: Translator, security: Security) -> None:
        self.operation, self.name, self.method = operation, operation.name, operation.method
        self.is_anonymous = security.is_anonymous(operation)
        self.inputs = Inputs(operation, translator, set() if self.is_anonymous else security.carriers)
        self.body = Body(operation, translator)
        self.replies = replies_of(operation, translator)

    @property
    def parameters(self) -> dict[str, Parameter]:
        return self.inputs.parameters

    @cached_property
    def segments(self) -> Names:
        return tuple(filter(None, self.inputs.path.partition("?")[0].split("/")))

    @cached_property
    def keys(self) -> dict[int, str]:
        """The parameter that names a record in each segment that has one. An enum names none."""
        found: dict[int, str] = {}
        for at, segment in enumerate(self.segments):
            for name in PLACEHOLDER.findall(segment):
                if not all(t.named_values(each) for each in t.alternatives(self.parameters[name].type)):
                    found.setdefault(at, name)
        return found

    @cached_property
    def shape(self) -> Names:
        """Its segments, whatever their parameters are called. An extension is no part of one."""
        return tuple(BLANK if at in self.keys else it.removesuffix(".json") for at, it in enumerate(self.segments))

    @property
    def noun(self) -> str:
        return noun_of(next((each for each in reversed(self.shape) if each != BLANK), ""))

    @property
    def ends_in_key(self) -> bool:
        return self.shape[-1:] == (BLANK,)

    @cached_property
    def only_reads(self) -> bool:
        last = words_of(self.shape[-1]) if self.shape else ()
        is_query = self.method == "POST" and bool(last) and (last[0] in _READING_WORDS or last[-1] in _READING_WORDS)
        is_query = is_query and DESTRUCTIVE.isdisjoint(self.words) and "update" not in last
        return self.method in READING_METHODS or (is_query and "201" not in self.replies.accepting)

    @property
    def words(self) -> set[str]:
        return {word for segment in self.shape for word in words_of(segment)}

    @cached_property
    def has_cases(self) -> bool:
        required = (each for each in self.parameters.values() if not each.optional)
        return not any(all(it.untested for it in t.alternatives(each.type)) for each in required)

    @cached_property
    def listed(self) -> list[t.Type]:
        """The item type of each list in its result, the outermost first."""
        found: list[t.Type] = []
        level = [self.replies.made or t.ANY]
        for _ in range(_DEEPEST):
            items = [it.item for type in level for it in t.alternatives(type) if isinstance(it, t.ListType)]
            fields = (each for type in level for each in fields_in(type, Direction.REPLY).values())
            found, level = found + items, list(dict.fromkeys((*items, *(each.type for each in fields))))
        return found

    @property
    def whole_body(self) -> Parameter | None:
        return next((each for each in self.parameters.values() if each.location is Location.BODY), None)

    @property
    def sent(self) -> dict[Names, t.Field]:
        """The fields of its form, or of its body and of a record that wraps them, by their paths among the inputs."""
        if (body := self.whole_body) is None:
            return {(name,): each for name, each in self.parameters.items() if each.location is Location.FORM}
        path, fields = [body.name], fields_in(body.type, Direction.REQUEST)
        if len(fields) == 1 and (inner := fields_in(next(iter(fields.values())).type, Direction.REQUEST)):
            path, fields = [*path, *fields], inner
        return {(*path, name): each for name, each in fields.items()}
