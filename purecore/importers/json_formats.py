"""Tells the formats that are written in JSON or YAML apart."""

from __future__ import annotations

from purecore.importers import openapi, schemas
from purecore.importers.job import Imported, Job, Refused
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.keywords import SIMPLE_KEYWORDS
from purecore.importers.schemas.library import Library
from purecore.importers.schemas.plain_values import unreadable

_OF_A_SCHEMA = frozenset(
    {*SIMPLE_KEYWORDS, "type", "enum", "const", "format", "allOf", "anyOf", "oneOf", "not", "if", "contains", "title"}
    | {"$schema", "$id", "$ref", "$defs", "definitions", "dependencies", "dependentRequired", "dependentSchemas"}
)


def translate(job: Job) -> Imported:
    try:
        library = Library(job)
        for root in library.given:
            _check_version(root)
        # Files given beside an OpenAPI document are there for its references.
        if documents := [root for root in library.given if "openapi" in root or "swagger" in root]:
            return openapi.translate(documents, library)
        if odd := [root for root in library.given if not _is_schema(root)]:
            why = "is empty" if odd[0].value is None else "has neither an `openapi` key nor a keyword of JSON Schema"
            raise Refused(f"`{odd[0].document.path}` {why}, so it is in no format that can be imported.")
        return schemas.translate(library)
    except RecursionError:
        raise Refused(f"`{job.files[0].path}` is nested too deeply to be imported.") from None


def _check_version(root: Node) -> None:
    if "swagger" in root and not str(root["swagger"].value).startswith("2"):
        raise unreadable("Only version 2 of Swagger can be imported.", root["swagger"].span)
    if "openapi" in root and not str(root["openapi"].value).startswith("3"):
        raise unreadable("Only version 3 of OpenAPI can be imported.", root["openapi"].span)


def _is_schema(root: Node) -> bool:
    return isinstance(root.value, bool) or root.value == {} or not _OF_A_SCHEMA.isdisjoint(root.members())
