"""Security schemes to `auth` lines. A suite has one set of credentials, which is chosen to serve every operation."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from purecore.grammar.formatting.quoting import NOWHERE, can_be_name, literal, word
from purecore.grammar.nodes.declarations import Auth
from purecore.grammar.nodes.expressions import Call
from purecore.importers.openapi.operations import Operation
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.library import Library
from purecore.importers.schemas.names import Names
from purecore.semantics.artifacts.routes import HEADER_NAME

# A document must not choose which of the user's variables is sent to a server.
_VARIABLES = {"basic": ("API_USER", "API_PASSWORD"), "bearer": ("API_TOKEN",)}
_KEY = ("API_KEY",)


class _Credential(NamedTuple):
    scheme: str
    name: str = ""
    prefix: str = ""

    @property
    def carrier(self) -> tuple[str, str]:
        if self.scheme in _VARIABLES:
            return "header", "authorization"
        return self.scheme, self.name.lower() if self.scheme == "header" else self.name


_Way = tuple[_Credential, ...]


class Security:
    def __init__(self, operations: list[Operation], library: Library) -> None:
        self._library = library
        self._chosen: dict[tuple[str, str], _Credential] = {}
        self._is_stated = any(_requirements(each).items() for each in operations)
        if self._is_stated:
            self._choose([(each, ways) for each in operations if (ways := self._ways(each))])
        elif operations:
            # Many documents declare a scheme and never say that it applies.
            schemes = operations[0].root["components"]["securitySchemes"].members().values()
            if first := next(filter(None, map(self._credential, schemes)), None):
                self._chosen[first.carrier] = first

    @property
    def carriers(self) -> set[tuple[str, str]]:
        return set(self._chosen)

    @property
    def lines(self) -> list[Auth]:
        variables = Names()
        lines = []
        for scheme, name, prefix in self._chosen.values():
            names = (literal(variables.claim(each)) for each in _VARIABLES.get(scheme, _KEY))
            values = tuple(Call(word("env"), (each,), (), NOWHERE) for each in names)
            lines.append(
                Auth(word(scheme), word(name) if name else None, values, word(prefix) if prefix else None, NOWHERE)
            )
        return lines

    def is_anonymous(self, operation: Operation) -> bool:
        stated = _requirements(operation)
        needs_none = not any(each.members() for each in stated.items())
        return bool(self._chosen) and needs_none and (self._is_stated or bool(stated))

    def _choose(self, needs: list[tuple[Operation, list[_Way]]]) -> None:
        for way, _ in Counter(way for _, ways in needs for way in ways).most_common():
            is_free = all(self._chosen.get(each.carrier, each) == each for each in way)
            if is_free and any(way in ways for _, ways in needs):
                self._chosen |= {each.carrier: each for each in way}
                needs = [(each, ways) for each, ways in needs if not any(map(self._is_served, ways))]
        for operation, _ in needs:
            message = "These credentials would take the place of those that most operations need, so they are not sent."
            self._library.warn(
                SchemaCode.UNTRANSLATED_REQUEST, _requirements(operation), message, "Import it with `--only`."
            )

    def _is_served(self, way: _Way) -> bool:
        return all(self._chosen.get(each.carrier) == each for each in way)

    def _ways(self, operation: Operation) -> list[_Way]:
        schemes = operation.root["components"]["securitySchemes"]
        ways = []
        for requirement in _requirements(operation).items():
            found = []
            for name, use in requirement.members().items():
                if name not in schemes:
                    self._library.warn(SchemaCode.MALFORMED_PART, use, f"There is no security scheme `{name}`.")
                found.append(self._credential(schemes[name]) if name in schemes else None)
            if found and None not in found:
                ways.append(tuple(filter(None, found)))
        return ways

    def _credential(self, written: Node) -> _Credential | None:
        if (scheme := self._library.followed(written)) is None:
            return None
        sort, method = scheme["type"].text, scheme["scheme"].text.lower()
        place, name = scheme["in"].text, scheme["name"].text
        if sort in ("oauth2", "openIdConnect"):
            return _Credential("bearer")
        if sort == "http" and method in _VARIABLES:
            return _Credential(method)
        if sort == "http" and HEADER_NAME.fullmatch(method) and method not in ("digest", "negotiate", "ntlm"):
            return _Credential("header", "Authorization", f"{scheme['scheme'].text} ")
        is_sendable = can_be_name(name) and name.isprintable() if place == "query" else HEADER_NAME.fullmatch(name)
        if sort == "apiKey" and place in ("header", "query", "cookie") and is_sendable:
            return _Credential(place, name)
        self._library.warn(SchemaCode.UNTRANSLATED_REQUEST, scheme, "This security scheme is not translated.")
        return None


def _requirements(operation: Operation) -> Node:
    return operation.node["security"] or operation.root["security"]
