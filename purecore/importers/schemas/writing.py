"""Definitions to declarations: which get a name, which stand where they are used, and which differ by direction."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any

import attrs

from purecore.grammar.formatting.quoting import NOWHERE, literal, name_text, word
from purecore.grammar.lexing.tokens import is_plain_name
from purecore.grammar.nodes import types as nodes
from purecore.grammar.nodes.declarations import TypeDeclaration
from purecore.grammar.nodes.document import Comment
from purecore.grammar.nodes.expressions import Literal
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.containers import OneWayField
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.library import Library
from purecore.importers.schemas.names import Names, comment, type_name
from purecore.importers.schemas.scalars import INTEGER_WIDTHS, NEVER
from purecore.importers.schemas.tidying import excuse_contradiction
from purecore.importers.schemas.translator import PendingType
from purecore.model import types as t
from purecore.model.types.printing import BUILT_IN_TYPES, TYPE_CLASSES, type_arguments

_CLASS_NAMES = {sort: name for name, sort in TYPE_CLASSES.items()}
_MOST_FIELDS_IN_PLACE = 2
_MOST_MEMBERS_REPEATED = 6
_DEEPEST_IN_PLACE = 8


class Direction(StrEnum):
    """Which way a value travels. Each is spelt as the keyword of the fields that it lacks."""

    REQUEST = "readOnly"
    REPLY = "writeOnly"
    EITHER = ""


_Variant = tuple[PendingType, Direction]


class Writer:
    def __init__(self, roots: Iterable[tuple[t.Type, Direction]], library: Library) -> None:
        self._library = library
        self._names = Names(BUILT_IN_TYPES)
        self._given: dict[_Variant, str] = {}
        self._pending: deque[_Variant] = deque()
        self._helpers: dict[str, TypeDeclaration] = {}
        self._uses: Counter[PendingType] = Counter()
        self._reached: dict[_Variant, None] = {}
        self._one_way: set[PendingType] = set()
        self._rivals: set[t.Definition] = set()
        self._survey(list(roots))
        # The document's own names are claimed before any that are made up.
        variants = dict.fromkeys(self._variant(*each) for each in self._reached if each[0].schema is not None)
        for variant in sorted(variants, key=self._is_second):
            self._given[variant] = self._claim(variant)
        self._queued: set[_Variant] = set()

    def _survey(self, roots: list[tuple[t.Type, Direction]]) -> None:
        users: dict[PendingType, list[PendingType]] = defaultdict(list)
        pending = deque((draft, direction) for type, direction in roots for draft in _mentioned(type, direction))
        self._uses.update(draft for draft, _ in pending)
        changed, counted = [], set()
        while pending:
            if (variant := pending.popleft()) in self._reached:
                continue
            self._reached[variant] = None
            draft, direction = variant
            pending += ((inner, direction) for inner in _mentioned(draft.type, direction))
            if draft not in counted:
                counted.add(draft)
                excuse_contradiction(draft, self._library)
                self._rivals.update(_rival_records(draft.type))
                changed += [draft] if _has_one_way_field(draft.type) else []
                for inner in _mentioned(draft.type, Direction.EITHER):
                    self._uses[inner] += 1
                    users[inner].append(draft)
        while changed:
            if (draft := changed.pop()) not in self._one_way:
                self._one_way.add(draft)
                changed += users[draft]

    def _variant(self, draft: PendingType, direction: Direction) -> _Variant:
        return draft, direction if draft in self._one_way else Direction.EITHER

    def _is_second(self, variant: _Variant) -> bool:
        return variant[1] is Direction.REQUEST and (variant[0], Direction.REPLY) in self._reached

    def _claim(self, variant: _Variant) -> str:
        return self._names.claim(type_name(variant[0].name + "Input" * self._is_second(variant)))

    def declarations(self) -> Iterator[TypeDeclaration | Comment]:
        """Those that the expressions made so far need, in the order of their first use."""
        while self._pending:
            draft, direction = variant = self._pending.popleft()
            if draft.schema is not None:
                yield from comment(draft.schema["description"].text)
            yield TypeDeclaration(word(self._given[variant]), self.expression(draft.type, direction, -1), NOWHERE)
        yield from self._helpers.values()

    def expression(self, type: t.Type, direction: Direction, depth: int = 0) -> nodes.TypeExpression:
        """At a depth of -1, the expression is the whole of a declaration."""
        if type is NEVER:
            return self._helper("Never", _call("Except", [_call("Any"), _call("Any")]))
        if isinstance(type, t.NamedType) and isinstance(draft := type.definition, PendingType):
            if not self._stands_in_place(draft, depth):
                return _call(self._name(draft, direction), options=_options(type))
            inner = attrs.evolve(draft.type, untested=True) if type.untested else draft.type
            return self.expression(inner, direction, depth if depth < 0 else depth + 1)
        depth = max(depth, 0)
        if isinstance(type, t.UnionType):
            return self._union(type, direction, depth)
        options = _options(type)
        match type:
            case t.RecordType():
                fields = tuple(self._field(each, direction, depth) for each in fields_sent(type, direction))
                if type.others is not None:
                    options["others"] = self._as_name(type.others, direction)
                return nodes.RecordType(fields, _option_nodes(options), NOWHERE)
            case t.CollectionType():
                return _call(_CLASS_NAMES[type.__class__], [self.expression(type.item, direction, depth)], options)
            case t.EnumType():
                return _call("Enum", map(_member, type.members), options)
            case t.IntType(min=int(least), max=int(most)):
                for name, (low, high) in INTEGER_WIDTHS.items():
                    if (least == low or most == high) and low <= least <= most <= high:
                        width = {"min": low, "max": high}
                        own = {key: value for key, value in options.items() if width.get(key) != value}
                        return _call(self._helper(name.title(), _call("Int", options=width)).name.text, options=own)
        return _call(_CLASS_NAMES[type.__class__], options=options)

    def _field(self, field: t.Field, direction: Direction, depth: int) -> nodes.Field:
        type = field.type
        if field.optional and direction is Direction.REQUEST and (place := _dispute_in(type)) is not None:
            message = f"`{place.value}` is required here and `readOnly` elsewhere, so a request may or may not need it."
            help = "Where the object is optional, no request has it."
            self._library.warn(SchemaCode.DISPUTED_MEANING, place, message, help)
            type = attrs.evolve(type, untested=True)
        return nodes.Field(word(field.name), field.optional, self.expression(type, direction, depth), NOWHERE)

    def _union(self, union: t.UnionType, direction: Direction, depth: int) -> nodes.TypeExpression:
        if union.is_guarded:
            parts = [self.expression(part, direction, depth) for part in t.parts(union)]
            return _call("OneOf" if union.exclusive else "Except", parts, _options(union))
        branches: dict[nodes.TypeExpression, None] = {}
        for branch in union.branches:
            written = self.expression(
                attrs.evolve(branch, untested=True) if union.untested else branch, direction, depth
            )
            branches |= dict.fromkeys(written.branches if isinstance(written, nodes.UnionType) else [written])
        return nodes.UnionType(tuple(branches), NOWHERE) if len(branches) > 1 else next(iter(branches))

    def _stands_in_place(self, draft: PendingType, depth: int) -> bool:
        if draft.schema is not None or draft in self._rivals or depth > _DEEPEST_IN_PLACE:
            return False
        if self._uses[draft] > 1:
            return _is_slight(draft.type, 0)
        return depth < 0 or not any(len(record.fields) > _MOST_FIELDS_IN_PLACE for record in _records(draft.type))

    def _name(self, draft: PendingType, direction: Direction) -> str:
        variant = self._variant(draft, direction)
        if variant not in self._queued:
            self._queued.add(variant)
            self._pending.append(variant)
            self._given[variant] = self._given.get(variant) or self._claim(variant)
        return self._given[variant]

    def _as_name(self, type: t.Type, direction: Direction) -> str:
        """`others=` takes only a name."""
        if not (isinstance(type, t.NamedType) and isinstance(type.definition, PendingType)):
            return self._helper("Untested", self.expression(type, direction)).name.text
        inner = type.definition.type
        if type.definition.schema is None and inner in (t.STRING, t.INT, t.DECIMAL, t.BOOL):
            return _CLASS_NAMES[inner.__class__]
        return self._name(type.definition, direction)

    def _helper(self, name: str, meaning: nodes.TypeExpression) -> nodes.NamedType:
        if name not in self._helpers:
            self._helpers[name] = TypeDeclaration(word(self._names.claim(name)), meaning, NOWHERE)
        return _call(self._helpers[name].name.text)


def fields_sent(record: t.RecordType, direction: Direction) -> list[t.Field]:
    return [each for each in record.fields if not (isinstance(each, OneWayField) and each.access == direction)]


def _mentioned(type: t.Type, direction: Direction) -> Iterator[PendingType]:
    if isinstance(type, t.NamedType):
        assert isinstance(type.definition, PendingType)
        yield type.definition
        return
    if isinstance(type, t.RecordType):
        type = attrs.evolve(type, fields=tuple(fields_sent(type, direction)))
    for part in t.parts(type):
        yield from _mentioned(part, direction)


def _records(type: t.Type) -> Iterator[t.RecordType]:
    """The records that a definition spells out itself."""
    if isinstance(type, t.RecordType):
        yield type
    elif isinstance(type, t.UnionType):
        yield from (record for part in t.parts(type) for record in _records(part))


def _rival_records(type: t.Type) -> list[t.Definition]:
    """The records among which a union chooses. The ids of their cases are made of their names."""
    branches = type.branches if isinstance(type, t.UnionType) else ()
    named = (each.definition for each in branches if isinstance(each, t.NamedType) and not each.untested)
    records = [each for each in named if isinstance(each.type, t.RecordType)]
    return records if len(records) > 1 else []


def _dispute_in(type: t.Type) -> Node | None:
    items = (each.item if isinstance(each, t.ListType) else each for each in t.alternatives(type))
    records = (each for item in items for each in t.alternatives(item) if isinstance(each, t.RecordType))
    places = (field.disputed for record in records for field in record.fields if isinstance(field, OneWayField))
    return next(filter(None, places), None)


def _has_one_way_field(type: t.Type) -> bool:
    return any(isinstance(field, OneWayField) for record in _records(type) for field in record.fields)


def _is_slight(type: t.Type, depth: int) -> bool:
    """Whether a type is short enough to repeat at each use."""
    if (
        isinstance(type, t.NamedType)
        and isinstance(type.definition, PendingType)
        and type.definition.schema is not None
    ):
        return True
    if isinstance(type, t.EnumType):
        return len(type.members) <= _MOST_MEMBERS_REPEATED
    inner = t.parts(type)
    if isinstance(type, t.RecordType):
        return not inner
    return not inner or (depth < 4 and len(inner) < 4 and all(_is_slight(part, depth + 1) for part in inner))


def _options(type: t.Type) -> dict[str, Any]:
    given = {key: getattr(type, key) for key in type_arguments(type.__class__)}
    return {key: value for key, value in given.items() if value is not None and value is not False}


def _option_nodes(options: dict[str, Any]) -> tuple[nodes.Option, ...]:
    return tuple(
        nodes.Option(word(key), word(value) if key in ("format", "others") else literal(value), NOWHERE)
        for key, value in options.items()
    )


def _call(
    name: str, arguments: Iterable[nodes.TypeExpression | Literal] = (), options: dict[str, Any] | None = None
) -> nodes.NamedType:
    return nodes.NamedType(word(name), tuple(arguments), _option_nodes(options or {}), NOWHERE)


def _member(value: Any) -> nodes.NamedType | Literal:
    is_bare = isinstance(value, str) and is_plain_name(value) and name_text(value) == value
    return _call(value) if is_bare else literal(value)
