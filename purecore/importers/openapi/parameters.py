"""An operation's path and its parameters, other than the body."""

from __future__ import annotations

import re
from urllib.parse import quote

import attrs

from purecore.grammar.formatting.quoting import can_be_name
from purecore.importers.openapi.operations import Operation
from purecore.importers.schemas import clauses as c
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.keywords import UNTESTED
from purecore.importers.schemas.library import Library
from purecore.importers.schemas.names import Names, capitalised
from purecore.importers.schemas.translator import Translator
from purecore.model import types as t
from purecore.model.http.media import FORM, essence, is_json
from purecore.model.logic.artifacts import Location, Parameter, Style
from purecore.model.types.validation import fits
from purecore.semantics.artifacts.routes import HEADER_NAME

NO_CASES = "The operation needs it, so it gets no cases."

_LOCATIONS = (Location.PATH, Location.QUERY, Location.HEADER, Location.COOKIE)
# OpenAPI says to ignore the first three, and the client owns the others.
_NOT_PARAMETERS = (
    *("accept", "content-type", "authorization"),
    *("content-encoding", "content-length", "host", "transfer-encoding"),
)
_IDEMPOTENCY_KEY = re.compile(r"(x-)?idempotency-key", re.IGNORECASE)
_ABOUT_A_VERSION = ("if-match", "if-none-match", "if-modified-since", "if-unmodified-since", "if-range")
_SHORTEST_FRESH = 8
_EMPTY_TEXT = t.StringType(max=0, untested=True)
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_JOINED = {"form": Style.COMMA, "spaceDelimited": Style.SPACE, "pipeDelimited": Style.PIPE}
_PATH_PREFIXES = {"simple": "", "label": ".", "matrix": ";{}="}


def pair_style(node: Node) -> Style | None:
    """How a list or an object goes in a query or a form. `node` is a parameter, or a field's encoding."""
    style = node["style"].text or "form"
    if style == "deepObject":
        return Style.DEEP
    explodes = node["explode"].value is True if node["explode"] else style == "form"
    return None if explodes else _JOINED.get(style)


class Inputs:
    """`supplied` are the places that credentials fill."""

    def __init__(self, operation: Operation, translator: Translator, supplied: set[tuple[str, str]]) -> None:
        self._operation, self._translator, self._library = operation, translator, translator.library
        self.parameters: dict[str, Parameter] = {}
        # Where the document declares each.
        self.places: dict[str, Node] = {}
        declared = {key: node for key, node in self._declared(supplied).items() if key not in supplied}
        in_path = {name: declared.pop((location, name)) for location, name in list(declared) if location == "path"}
        self.path = self._read_path(in_path)
        for (location, _), node in declared.items():
            self._read(node, Location(location))

    def add(self, parameter: Parameter, place: Node) -> None:
        name, is_header = parameter.name, parameter.location in (Location.HEADER, Location.COOKIE)
        if name in self.parameters and self.parameters[name].location is Location.PATH:
            self._rename(name, Names(self.parameters).claim(f"{name}_in_path"))
        if name in self.parameters:
            self.leave_out(place, f"Another parameter is called `{name}`", required=not parameter.optional)
        elif not (can_be_name(name) and name.isprintable()) or (is_header and not HEADER_NAME.fullmatch(name)):
            self.leave_out(place, "This name cannot be sent", required=not parameter.optional)
        else:
            self.parameters[name], self.places[name] = parameter, place

    def refresh_keys(self) -> None:
        """A server answers a key that it has seen with its earlier reply. This waits until the types are finished."""
        for name, each in self.parameters.items():
            is_key = each.location is Location.HEADER and _IDEMPOTENCY_KEY.fullmatch(name)
            if is_key and _can_be_key(type := t.resolved(each.type)):
                self.parameters[name] = attrs.evolve(each, type=attrs.evolve(type, fresh=True))
            elif each.location is Location.HEADER and each.optional and name.lower() in _ABOUT_A_VERSION:
                # A made-up tag matches no version, so the server is right to refuse the call.
                self.parameters[name] = attrs.evolve(each, type=attrs.evolve(each.type, untested=True))

    def allow_empty(self) -> None:
        """With `allowEmptyValue`, empty text stands for no value. This waits until the types are finished."""
        for name, each in self.parameters.items():
            is_allowed = each.optional and name in self.places and self.places[name]["allowEmptyValue"].value is True
            if is_allowed and t.Shape.STRING in t.shapes(each.type) and not fits(each.type, ""):
                self.parameters[name] = attrs.evolve(each, type=t.either([each.type, _EMPTY_TEXT]))

    def _rename(self, old: str, new: str) -> None:
        """The name of a path's parameter is never sent, so it is the one to give way."""
        self.path = self.path.replace(f"{{{old}}}", f"{{{new}}}")
        renamed = (attrs.evolve(each, name=new) if each.name == old else each for each in self.parameters.values())
        self.parameters = {each.name: each for each in renamed}
        self.places = {new if name == old else name: place for name, place in self.places.items()}

    def leave_out(self, place: Node, reason: str, *, required: bool) -> None:
        message = f"{reason}, so this is left out."
        self._library.warn(SchemaCode.UNTRANSLATED_REQUEST, place, message, NO_CASES if required else "")
        if required:
            self._block()

    def _block(self) -> None:
        """No request would be valid, and a parameter that has no values says so."""
        self.parameters["untranslated"] = Parameter("untranslated", t.AnyType(untested=True), False, Location.QUERY)

    def _declared(self, supplied: set[tuple[str, str]]) -> dict[tuple[str, str], Node]:
        """The operation's own parameters replace those of its path."""
        found = {}
        for entry in (*self._operation.item["parameters"].items(), *self._operation.node["parameters"].items()):
            if (node := self._library.followed(entry)) is None:
                self._block()
                continue
            location, name = node["in"].text, str(node["name"].value)
            if location == "querystring" and [essence(each) for each in node["content"].members()] == [FORM]:
                # A record in a query is sent as its fields.
                found["query", name] = node
            elif location == "querystring":
                reason = "A whole query is translated only if it is a form"
                self.leave_out(node, reason, required=node["required"].value is True)
            elif location not in _LOCATIONS or not node["name"]:
                reason = "A parameter needs a `name`, and an `in` of `path`, `query`, `header` or `cookie`"
                self.leave_out(node, reason, required=node["required"].value is True)
            elif location != "header":
                found[location, name] = node
            elif name.lower() not in _NOT_PARAMETERS:
                found[location, name.lower()] = node
            elif name.lower() == "authorization" and node["required"].value is True and not supplied:
                message = "OpenAPI ignores a parameter called `Authorization`, so no credentials are sent."
                help = "Declare a security scheme, or add an `auth` line to the suite."
                self._library.warn(SchemaCode.UNTRANSLATED_REQUEST, node, message, help)
        return found

    def _read_path(self, declared: dict[str, Node]) -> str:
        # Some documents tell two operations on one path apart by a fragment, which is never sent.
        parts = PLACEHOLDER.split("/" + str(self._operation.path.key).partition("#")[0].strip().lstrip("/"))
        parts[::2] = [quote(part, safe="/?%:@!$&'()*+,;=", errors="replace") for part in parts[::2]]
        written = {name: self._placeholder(name, declared.pop(name, None)) for name in dict.fromkeys(parts[1::2])}
        parts[1::2] = [written[name] for name in parts[1::2]]
        for name, node in declared.items():
            self._library.warn(SchemaCode.MALFORMED_PART, node, f"The path has no `{{{name}}}`, so this is left out.")
        return "".join(parts)

    def _placeholder(self, name: str, node: Node | None) -> str:
        own = Names(self.parameters).claim(name if can_be_name(name) and name.isprintable() else "segment")
        if node is None:
            message = f"No parameter is declared for `{{{name}}}`, so it is taken to be any text."
            self._library.warn(SchemaCode.MALFORMED_PART, self._operation.path, message)
            self.parameters[own] = Parameter(own, t.STRING, False, Location.PATH)
            return f"{{{own}}}"
        style = node["style"].text if node["style"].text in _PATH_PREFIXES else "simple"
        type, kinds = self._type(node)
        explodes = node["explode"].value is True and ("object" in kinds or (style != "simple" and "array" in kinds))
        if explodes or (_media_of(node) and kinds):
            type = self._unsendable(node, type, "This way to put a list or an object in a path")
        elif _json_media(node) and "string" in self._translator.kinds_named(schema_of(node, self._library)):
            type = self._unsendable(node, type, "A JSON string in a path")
        self.parameters[own], self.places[own] = Parameter(own, type, False, Location.PATH), node
        return _PATH_PREFIXES[style].format(quote(name, safe="", errors="replace")) + f"{{{own}}}"

    def _read(self, node: Node, location: Location) -> None:
        type, kinds = self._type(node)
        style = None
        if _json_media(node):
            style = Style.JSON
        elif kinds and _media_of(node) and node["in"].text != "querystring":
            type = self._unsendable(node, type, f"A list or an object as `{essence(_media_of(node))}`")
        elif kinds and location is Location.QUERY:
            style = pair_style(node)
        elif kinds and location is Location.COOKIE and node["explode"].value is not False:
            type = self._unsendable(node, type, "An exploded list or object in a cookie")
        elif "object" in kinds and node["explode"].value is True:
            type = self._unsendable(node, type, "An exploded object in a header")
        optional = node["required"].value is not True
        self.add(Parameter(str(node["name"].value), type, optional, location, style=style), node)

    def _type(self, node: Node) -> tuple[t.Type, set[str]]:
        """A parameter's type, and which of `array` and `object` it offers."""
        schema = schema_of(node, self._library)
        if not schema and "type" in node:
            message = "A parameter's `type` belongs in its `schema`. Generated values keep it all the same."
            self._library.warn(SchemaCode.MALFORMED_PART, node["type"], message)
            rules = {key: each for key, each in node.members().items() if key != "required"}
            schema = node.restated({c.PREFER: rules})
        type = self._translator.type_for(schema, self._operation.hint + capitalised(str(node["name"].value)))
        return type, self._translator.kinds_named(schema) & {"array", "object"}

    def _unsendable(self, node: Node, type: t.Type, what: str) -> t.Type:
        self._library.warn(SchemaCode.UNTRANSLATED_REQUEST, node, f"{what} is not translated.", UNTESTED)
        return attrs.evolve(type, untested=True)


def schema_of(parameter: Node, library: Library) -> Node:
    """That of a parameter or of a reply's header, which may stand under `content`."""
    entries = (library.followed(each) or each for each in parameter["content"].members().values())
    return parameter["schema"] or next((each["schema"] for each in entries), parameter["schema"])


def _media_of(parameter: Node) -> str:
    return "" if parameter["schema"] else next(iter(parameter["content"].members()), "")


def _json_media(parameter: Node) -> bool:
    return not parameter["schema"] and any(map(is_json, parameter["content"].members()))


def _can_be_key(type: t.Type) -> bool:
    if not isinstance(type, t.StringType) or type.untested or type.pattern:
        return False
    return type.format in (None, "uuid") and (type.max is None or type.max >= _SHORTEST_FRESH)
