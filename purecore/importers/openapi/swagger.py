"""Swagger 2 restated as OpenAPI 3.0. Each part keeps its place in the file, and each schema stays where it is."""

from __future__ import annotations

from typing import Any

from purecore.importers.schemas import clauses as c
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.keywords import UNTESTED
from purecore.importers.schemas.library import Library
from purecore.model.http.media import FORM, JSON, MULTIPART, essence
from purecore.semantics.artifacts.routes import METHODS

_OF_A_PARAMETER = ("name", "in", "required", "description", "allowEmptyValue", "collectionFormat")
_STYLES = {"csv": "form", "ssv": "spaceDelimited", "pipes": "pipeDelimited", "multi": "form"}


def as_openapi(root: Node, library: Library) -> Node:
    paths = library.followed(root["paths"]) or root["paths"]
    entries = {path: entry for path, entry in paths.members().items() if not path.startswith("x-")}
    items = {path: _item(library.with_referred(entry), root, library) for path, entry in entries.items()}
    schemes = {name: _scheme(each) for name, each in root["securityDefinitions"].members().items()}
    parameters = (
        it for item in items.values() for each in item.members().values() for it in each["parameters"].items()
    )
    if not schemes and (header := next(filter(_is_credential, parameters), None)):
        schemes = {"Authorization": header.holding({"type": "apiKey", "in": "header", "name": "Authorization"})}
    components = {"schemas": root["definitions"], "securitySchemes": schemes}
    return root.holding(root.members() | {"paths": paths.holding(items), "components": components})


def _is_credential(node: Node) -> bool:
    """Swagger 2 has no bearer scheme, and unlike OpenAPI 3 it lets this header be a parameter."""
    is_header = (node["in"].text, node["name"].text.lower()) == ("header", "authorization")
    return is_header and node["required"].value is True


def _scheme(scheme: Node) -> Node:
    return scheme.holding({"type": "http", "scheme": "basic"}) if scheme["type"].text == "basic" else scheme


def _item(item: Node, root: Node, library: Library) -> Node:
    members = {key: each for key, each in item.members().items() if key != "parameters"}
    for method, written in members.items():
        if method.upper() in METHODS and (node := library.followed(written)) and isinstance(node.value, dict):
            members[method] = _operation(node, item, root, library)
    return item.holding(members)


def _operation(node: Node, item: Node, root: Node, library: Library) -> Node:
    entries = (*item["parameters"].items(), *node["parameters"].items())
    followed = [library.followed(entry) or entry for entry in entries]
    # The operation's own parameters replace those of its path.
    parameters = list({(each["in"].text, each["name"].text or id(each.value)): each for each in followed}.values())
    consumes, produces = ([it.text for it in (node[key] or root[key]).items()] for key in ("consumes", "produces"))
    members: dict[str, Any] = {key: each for key, each in node.members().items() if key not in ("consumes", "produces")}
    members["parameters"] = [_parameter(it, library) for it in parameters if it["in"].text not in ("body", "formData")]
    if not root["securityDefinitions"].members() and any(map(_is_credential, parameters)):
        members["security"] = [{"Authorization": []}]
    bodies, fields = ([each for each in parameters if each["in"].text == place] for place in ("body", "formData"))
    if bodies:
        media = [each for each in consumes if essence(each) not in (FORM, MULTIPART)] or consumes or [JSON]
        content = {each: {"schema": bodies[-1]["schema"]} for each in media}
        members["requestBody"] = bodies[-1].holding({"required": bodies[-1]["required"], "content": content})
    elif fields:
        members["requestBody"] = _form(fields, consumes, library)
    for extra in [*bodies[:-1], *(fields if bodies else ())]:
        library.warn(SchemaCode.MALFORMED_PART, extra, "An operation has one body, so this is left out.")
    responses = {key: _response(each, produces, library) for key, each in node["responses"].members().items()}
    return node.holding(members | {"responses": node["responses"].holding(responses)})


def _schema(node: Node) -> Node:
    """The rules that stand in a parameter or a header itself."""
    rules = {key: each for key, each in node.members().items() if key not in _OF_A_PARAMETER}
    return node["schema"] or node.holding({"example": node["x-example"], **rules})


def _joining(node: Node, library: Library) -> dict[str, Any] | None:
    """None if it is a way that cannot be sent."""
    format = None if node["items"]["type"].text == "array" else node["collectionFormat"].text or "csv"
    if node["type"].text != "array" or (format == "csv" and node["in"].text in ("path", "header")):
        return {}
    if format is not None and format in _STYLES and node["in"].text in ("query", "formData"):
        return {"style": _STYLES[format], "explode": format == "multi"}
    library.warn(SchemaCode.UNTRANSLATED_REQUEST, node, "This way to join a list is not translated.", UNTESTED)
    return None


def _parameter(node: Node, library: Library) -> Node:
    if "$ref" in node:
        return node
    own = {key: each for key, each in node.members().items() if key in _OF_A_PARAMETER}
    joining = _joining(node, library)
    schema = node.restated({c.UNKNOWN: True}) if joining is None else _schema(node)
    return node.holding(own | (joining or {}) | {"schema": schema})


def _form(fields: list[Node], consumes: list[str], library: Library) -> Node:
    has_file = any(each["type"].text == "file" for each in fields)
    offered = [essence(each) for each in consumes]
    media = MULTIPART if has_file or (MULTIPART in offered and FORM not in offered) else FORM
    named = {each["name"].text: _parameter(each, library) for each in fields}
    required = [name for name, each in named.items() if each["required"].value is True]
    schema = {
        "type": "object",
        "properties": {name: each["schema"] for name, each in named.items()},
        "required": required,
    }
    return fields[0].holding({"required": bool(required), "content": {media: {"schema": schema, "encoding": named}}})


def _response(written: Node, produces: list[str], library: Library) -> Node:
    if (node := library.followed(written)) is None:
        return written.holding({})
    # Swagger 2 cannot say that a header is required.
    headers = {name: each.holding({"schema": _schema(each)}) for name, each in node["headers"].members().items()}
    content = {each: {"schema": node["schema"]} for each in produces or ["*/*"]} if node["schema"] else {}
    return node.holding({"headers": headers, "content": content, "links": node["x-links"]})
