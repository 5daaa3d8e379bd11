"""The documents of one import, the references among them, and the warnings about them. Nothing is ever fetched."""

from __future__ import annotations

import os.path
import re
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

from purecore.importers.job import InputFile, Job, Refused
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.documents import Document, Node
from purecore.importers.schemas.plain_values import unreadable
from purecore.model.source.diagnostics import Diagnostic

_OLD_DRAFT = re.compile(r"json-schema\.org/draft-0[3-7]/")
_PROSE = ("description", "summary", "title", "example", "examples", "info", "tags", "externalDocs", "$comment")
_HOLD_DATA = ("const", "default", "enum", "example", "examples")
_HOLD_SCHEMAS_BY_NAME = ("$defs", "definitions", "patternProperties", "properties", "responses", "schemas")


class Dialect(Enum):
    OPENAPI_30 = auto()
    OPENAPI_31 = auto()
    OLD_DRAFT = auto()
    NEW_DRAFT = auto()


class _Unfollowed(Exception):
    """The text completes "... is not followed: "."""


def _is_only_prose(node: Node) -> bool:
    """Whether it is, or lies within, a part that states no rule."""
    if node.parent is None:
        return False
    is_name = node.parent.key in _HOLD_SCHEMAS_BY_NAME
    return (not is_name and (node.key in _PROSE or str(node.key).startswith("x-"))) or _is_only_prose(node.parent)


class Library:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._resources: dict[str, Node] = {}
        self._dialects: dict[Document, Dialect] = {}
        self._addresses: dict[Document, str] = {}
        self._targets: dict[tuple[str, str], Node] = {}
        self._warnings: dict[tuple[str, int, str], Diagnostic] = {}
        self._said: set[str] = set()
        self.given = [self._add(file, Dialect.NEW_DRAFT) for file in job.files]

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return tuple(self._warnings[place] for place in sorted(self._warnings))

    def warn(self, code: SchemaCode, node: Node, message: str, help: str = "") -> None:
        span = node.span
        self._warnings.setdefault((span.source.path, span.start, message), Diagnostic(code, message, span, help=help))

    def warn_once(self, code: SchemaCode, node: Node, message: str) -> None:
        """For what a document may say of every operation."""
        if message not in self._said:
            self._said.add(message)
            self.warn(code, node, message)

    def dialect(self, node: Node) -> Dialect:
        """From OpenAPI 3.1 on, a document or a schema within it may name an older draft."""
        usual = self._dialects[node.document]
        around: Node | None = node if usual is Dialect.OPENAPI_31 else None
        while around is not None:
            key = "jsonSchemaDialect" if around.parent is None else "$schema"
            if key in around and (declared := around[key].text):
                return Dialect.OLD_DRAFT if _OLD_DRAFT.search(declared) else usual
            around = around.parent
        return usual

    def target(self, reference: Node) -> Node | None:
        """What the text of a `$ref` leads to. If that is nothing, it has been reported."""
        key = self._base(reference), reference.text
        try:
            if key not in self._targets:
                self._targets[key] = self._find(reference, *key)
        except _Unfollowed as reason:
            self.warn(SchemaCode.REFERENCE_NOT_FOLLOWED, reference, f"`{reference.value}` is not followed: {reason}.")
            return None
        return self._targets[key]

    def followed(self, node: Node) -> Node | None:
        """A part of an OpenAPI document that is no schema, behind any references."""
        seen = set()
        while "$ref" in node:
            if id(node.value) in seen:
                self.warn(SchemaCode.REFERENCE_NOT_FOLLOWED, node["$ref"], "This reference leads only to itself.")
                return None
            seen.add(id(node.value))
            if (target := self.target(node["$ref"])) is None:
                return None
            node = target
        return node

    def with_referred(self, node: Node) -> Node:
        """A map with the members of what its reference leads to, as a path's item has. Its own come first."""
        if "$ref" not in node:
            return node
        chain = [node]
        # Following it to the end first rules out a circle.
        if self.followed(node) is not None:
            while "$ref" in chain[-1] and (target := self.target(chain[-1]["$ref"])) is not None:
                chain.append(target)
        members: dict[str, Node] = {}
        for link in reversed(chain):
            own = {key: each for key, each in link.members().items() if key != "$ref"}
            for key in own.keys() & members.keys() - {"summary", "description"}:
                message = f"`{key}` is also behind `$ref`, and only this one is read."
                self.warn(SchemaCode.MALFORMED_PART, own[key], message)
            members |= own
        return node.holding(members)

    def _add(self, file: InputFile, inherited: Dialect) -> Node:
        document = Document(file)
        self._addresses[document] = _address(file.path)
        root = self._resources[self._addresses[document]] = document.root
        self._dialects[document] = _dialect_of(root) or inherited
        for node in document.repeated():
            if not _is_only_prose(node):
                raise unreadable(f"This map has `{node.key}` twice, with different values. Keep one.", node.span)
            self.warn(SchemaCode.MALFORMED_PART, node, f"This map has `{node.key}` twice, and only the last is read.")
        if any(word in document.source.text for word in ("$id", "$self", "$anchor", "$dynamicAnchor", "draft-0")):
            self._index(root)
        return root

    def _index(self, root: Node) -> None:
        pending = [root]
        while pending:
            node = pending.pop()
            if self._identifier(node):
                self._resources.setdefault(self._base(node), node)
            anchors = [node["$anchor"].text, node["$dynamicAnchor"].text, self._id_text(node).partition("#")[2]]
            for anchor in filter(None, anchors):
                self._resources.setdefault(f"{self._base(node)}#{anchor}", node)
            by_name = node.key in _HOLD_SCHEMAS_BY_NAME
            inner = [each for key, each in node.members().items() if by_name or key not in _HOLD_DATA]
            pending += (each for each in (*inner, *node.items()) if isinstance(each.value, dict | list))

    def _id_text(self, node: Node) -> str:
        dialect = self._dialects[node.document]
        if node.parent is None and "openapi" in node:
            return node["$self"].text or node["$id"].text
        if dialect is Dialect.OLD_DRAFT:
            return "" if "$ref" in node and node.parent is not None else node["$id"].text or node["id"].text
        return "" if dialect is Dialect.OPENAPI_30 else node["$id"].text

    def _identifier(self, node: Node) -> str:
        return self._id_text(node).partition("#")[0]

    def _base(self, node: Node) -> str:
        identifiers = []
        around: Node | None = node
        while around is not None:
            if "$id" in around or "id" in around or "$self" in around:
                identifiers.append(self._identifier(around))
            around = around.parent
        base = self._addresses[node.document]
        for identifier in filter(None, reversed(identifiers)):
            base = _joined(base, identifier)
        return base

    def _find(self, reference: Node, base: str, text: str) -> Node:
        if not isinstance(reference.value, str):
            raise _Unfollowed("a reference is text")
        location, _, fragment = text.partition("#")
        address = _joined(base, location)
        root = self._resources.get(address)
        if root is None:
            root = self._resources[address] = self._open(reference, location)
        fragment = unquote(fragment)
        if fragment and not fragment.startswith("/"):
            if (anchored := self._resources.get(f"{self._base(root)}#{fragment}")) is None:
                raise _Unfollowed(f"nothing has the anchor `{fragment}`")
            return anchored
        for step in (part.replace("~1", "/").replace("~0", "~") for part in fragment.split("/")[1:]):
            items = {str(each.key): each for each in root.items()}
            if step not in root and step not in items:
                raise _Unfollowed(f"there is no `{step}`")
            root = items.get(step, root[step])
        return root

    def _open(self, reference: Node, location: str) -> Node:
        """A file is looked for beside the one that names it, whatever `$id` says of where that is published."""
        if re.match(r"[A-Za-z][\w+.-]*:|[/\\]", location):
            raise _Unfollowed("only relative paths are read, and nothing is fetched")
        path = os.path.normpath(Path(reference.document.path).parent / url2pathname(location))
        if (known := self._resources.get(_address(path))) is not None:
            return known
        if self.job.read is None:
            raise _Unfollowed("no other file can be read")
        try:
            content = self.job.read(path)
        except (OSError, ValueError) as error:
            raise _Unfollowed(f"`{path}` cannot be read ({getattr(error, 'strerror', None) or error})") from None
        try:
            return self._add(InputFile(path, content), self.dialect(reference))
        except Refused as refusal:
            # The file may be no schema at all, so none of its text is shown.
            place = "" if isinstance(refusal.reason, str) else refusal.reason.span
            line = f", line {place.source.position(place.start).line}" if not isinstance(place, str) else ""
            raise Refused(f"`{path}`{line}, which `{reference.document.path}` refers to: {refusal}") from None


def _dialect_of(root: Node) -> Dialect | None:
    if "swagger" in root:
        return Dialect.OPENAPI_30
    if "openapi" in root:
        return Dialect.OPENAPI_30 if re.match(r"3(\.0|$)", str(root["openapi"].value)) else Dialect.OPENAPI_31
    if declared := root["$schema"].text:
        return Dialect.OLD_DRAFT if _OLD_DRAFT.search(declared) else Dialect.NEW_DRAFT
    return None


def _address(path: str) -> str:
    return Path(path).absolute().as_uri()


def _joined(base: str, location: str) -> str:
    with suppress(ValueError):
        # `urljoin` drops a base of a scheme that it does not know, such as a URN.
        return urljoin(base, location) if location and not urlsplit(location).scheme else location or base
    return location
