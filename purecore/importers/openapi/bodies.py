"""An operation's request body: JSON or text as the parameter `body`, or a form as a parameter for each field."""

from __future__ import annotations

import re

import attrs

from purecore.importers.openapi.operations import Operation
from purecore.importers.openapi.parameters import Inputs, pair_style
from purecore.importers.schemas import clauses as c
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.keywords import UNTESTED
from purecore.importers.schemas.library import Dialect, Library
from purecore.importers.schemas.names import Names
from purecore.importers.schemas.translator import PendingType, Translator
from purecore.importers.schemas.writing import Direction, fields_sent
from purecore.model import types as t
from purecore.model.http.media import FORM, JSON, MULTIPART, closeness, essence, is_json
from purecore.model.http.operations import items_of
from purecore.model.logic.artifacts import Location, Parameter, Style
from purecore.semantics.artifacts.routes import MEDIA_TYPE

_BYTES = "application/octet-stream"
_TEXT = "text/plain"
_CHARSET = re.compile(r'(?<=charset=)(?!"?utf-8)[^;]*', re.IGNORECASE)
_FOR_A_RANGE = {"*/*": JSON, "application/*": JSON, "application/*+json": JSON, "text/*": _TEXT}


def concrete(media_type: str) -> str:
    """The media type to send for one that may be a range. Every body is sent in UTF-8."""
    media_type = _CHARSET.sub("utf-8", media_type)
    if essence(media_type) in _FOR_A_RANGE:
        return _FOR_A_RANGE[essence(media_type)]
    return media_type if MEDIA_TYPE.fullmatch(media_type) else JSON if is_json(media_type) else _BYTES


def media_in(content: Node, library: Library) -> dict[str, Node]:
    """Each media type's entry, behind any reference. Its key stays the media type."""
    found = {name: (entry, library.followed(entry)) for name, entry in content.members().items()}
    unknown = {"schema": {c.UNKNOWN: True}}
    return {
        name: entry if it is entry else entry.holding(unknown if it is None else it.members())
        for name, (entry, it) in found.items()
    }


def best_media(offered: dict[str, Node]) -> Node | None:
    """JSON if it is offered, else a form, else the first."""

    def rank(name: str) -> tuple[bool, ...]:
        sort = essence(name)
        return sort != JSON, not is_json(sort), not is_json(concrete(sort)), sort != FORM, sort != MULTIPART

    return offered[min(offered, key=rank)] if offered else None


class Body:
    def __init__(self, operation: Operation, translator: Translator) -> None:
        self._translator = translator
        self._written = operation.node["requestBody"]
        self._node = translator.library.followed(self._written)
        offered = {} if self._node is None else media_in(self._node["content"], translator.library)
        self.media = best_media(offered)
        for other in (each for each in offered.values() if each is not self.media):
            message = f"Where a body may be `{essence(str(other.key))}` or something else, only the other is sent."
            translator.library.warn_once(SchemaCode.UNTRANSLATED_REQUEST, other, message)
        # The only required field of an optional form. Without it the form is empty, which is valid.
        self.lone_field: str | None = None
        self._optional = self._node is not None and self._node["required"].value is not True
        self._type: t.Type = t.ANY
        # The route's `content`, where it is not the usual one.
        self.content: str | None = None
        if self.media is not None:
            self._type = translator.type_for(self.media["schema"], f"{operation.hint}Body")
            for key in ("itemSchema", "prefixEncoding", "itemEncoding"):
                if self.media[key]:
                    message = f"`{key}` is not translated in a request."
                    translator.library.warn(SchemaCode.UNTRANSLATED_REQUEST, self.media[key], message, UNTESTED)
                    self._type = attrs.evolve(self._type, untested=True)

    def add_to(self, inputs: Inputs) -> None:
        """A form is taken apart, so this waits until the types are finished."""
        if self.media is None:
            if self._node is None or not self._optional:
                inputs.leave_out(self._written, "The body has no `content` that can be read", required=True)
            return
        media, type = concrete(str(self.media.key)), self._type
        if essence(media) in (FORM, MULTIPART):
            self._add_form(inputs, self.media, essence(media))
            return
        if "*" in str(self.media.key) and _is_file(type):
            media = _BYTES
        if not is_json(media) and t.resolved(type) == t.ANY:
            type = t.STRING
        # JSON is YAML too.
        elif not (is_json(media) or essence(media).endswith("yaml")) and not all(map(_is_text, t.alternatives(type))):
            message = f"Only text can be sent as `{media}`."
            self._translator.library.warn(SchemaCode.UNTRANSLATED_REQUEST, self.media, message, UNTESTED)
            type = attrs.evolve(type, untested=True)
        self.content = None if media == JSON else media
        taken = (each.name for each in inputs.parameters.values() if each.location is not Location.PATH)
        name = Names(taken).claim("body")
        inputs.add(Parameter(name, type, self._optional, Location.BODY), self.media)

    def _add_form(self, inputs: Inputs, media: Node, sort: str) -> None:
        records = [each for each in t.alternatives(self._type) if not isinstance(each, t.NullType)]
        record = records[0] if len(records) == 1 else None
        if isinstance(record, t.AnyType) or (isinstance(record, t.MapType) and not record.min):
            record = t.RecordType((), untested=record.untested)
        if not isinstance(record, t.RecordType) or record.untested or _is_guarded(self._type):
            inputs.leave_out(media, "A form is translated only if it is one plain object", required=not self._optional)
            return
        fields = fields_sent(record, Direction.REQUEST)
        self.content = sort if sort == MULTIPART or not (fields or self._optional) else None
        if self._optional and len(required := [each.name for each in fields if not each.optional]) == 1:
            self.lone_field = required[0]
        for field in fields:
            inputs.add(self._form_field(field, media, is_part=sort == MULTIPART), media)

    def _form_field(self, field: t.Field, media: Node, *, is_part: bool) -> Parameter:
        library, encoding, type = self._translator.library, media["encoding"][field.name], field.type
        # Any of these takes the place of `contentType`.
        is_styled = any(encoding[key] for key in ("style", "explode", "allowReserved"))
        listed = [] if is_styled else [essence(each) for each in encoding["contentType"].text.split(",") if each]
        is_new_part = is_part and library.dialect(media) is not Dialect.OPENAPI_30
        branches = [each for each in t.alternatives(t.without_null(type)) if not each.untested]
        items = [item for each in branches for item in items_of(each)]
        as_json = any(map(is_json, listed))
        # From 3.1 on, a part with no type is raw data.
        is_raw = is_new_part and items == [t.ANY] and not (is_styled or as_json or _TEXT in listed)
        style: Style | None = None
        if is_raw or (is_part and _is_file(type)):
            style = Style.FILE
            self._check_part_type(encoding, listed, "file", _BYTES)
        elif is_styled:
            style = None if all(map(_is_text, branches)) else pair_style(encoding)
        elif all(map(_is_text, items)):
            style = Style.JSON if as_json else None
            self._check_part_type(encoding, listed if is_part and not as_json else [], "part", _TEXT)
        elif listed and not any(is_json(concrete(each)) for each in listed):
            message = f"Only text can be sent as `{listed[0]}`."
            library.warn(SchemaCode.UNTRANSLATED_REQUEST, encoding["contentType"], message, UNTESTED)
            type = attrs.evolve(type, untested=True)
        elif not (is_new_part and _is_list_of_records(branches)):
            style = Style.JSON
        for name, header in encoding["headers"].members().items() if is_part else ():
            if name.lower() != "content-type" and (library.followed(header) or header)["required"].value is True:
                message = "A part's headers are not translated. It is sent without this one, which a server may refuse."
                library.warn(SchemaCode.UNTRANSLATED_REQUEST, header, message)
        return Parameter(field.name, type, field.optional, Location.FORM, style=style)

    def _check_part_type(self, encoding: Node, listed: list[str], what: str, sent: str) -> None:
        if listed and not any(closeness(each, sent) for each in listed):
            message = f"A {what}'s `contentType` is not translated. It is sent as `{sent}`, which a server may refuse."
            self._translator.library.warn(SchemaCode.UNTRANSLATED_REQUEST, encoding["contentType"], message)


def _is_text(type: t.Type) -> bool:
    return not isinstance(type, t.RecordType | t.MapType | t.ListType)


def _is_guarded(type: t.Type) -> bool:
    type = t.resolved(type)
    return isinstance(type, t.UnionType) and (type.is_guarded or any(map(_is_guarded, type.branches)))


def _is_file(type: t.Type, *, in_list: bool = False) -> bool:
    if isinstance(type, t.NamedType) and isinstance(type.definition, PendingType):
        return bool(c.values_of(type.definition.clauses, "binary")) or _is_file(type.definition.type, in_list=in_list)
    if isinstance(type, t.ListType):
        return not in_list and _is_file(type.item, in_list=True)
    return isinstance(type, t.UnionType) and any(_is_file(each, in_list=in_list) for each in type.branches)


def _is_list_of_records(branches: list[t.Alternative]) -> bool:
    """Each item of such a list is a part of its own."""
    items = (item for each in branches for item in items_of(each) if not isinstance(item, t.NullType))
    is_list = all(isinstance(each, t.ListType) for each in branches)
    return is_list and all(isinstance(item, t.RecordType | t.MapType) for item in items)
