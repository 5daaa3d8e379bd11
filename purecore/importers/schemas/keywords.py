"""The keywords that each rule on one sort of value: what each must look like, and how its dialects differ."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from purecore.grammar.codes import LARGEST_EXPONENT, MOST_DIGITS
from purecore.importers.schemas.clauses import (
    ALL_KINDS,
    NULL_OR_OTHER,
    NUMBERS,
    OWN_FORMAT,
    Clause,
    Gap,
    Kinds,
    Preference,
    Restrictions,
)
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.library import Library
from purecore.model.patterns import PatternError, compile_pattern, with_noncharacters_escaped
from purecore.model.values import is_number

STRINGS, ARRAYS, OBJECTS = (frozenset({kind}) for kind in ("string", "array", "object"))
ENFORCED_FORMATS = frozenset(
    {"date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "json-pointer", "time", "uri"}
    | {"uri-reference", "uuid"}
)
NUMBER_FORMATS = ("int32", "int64", "float", "double")
UNTESTED = "Such values are accepted, and none is generated."

# Formats that a validator may not know, or that are wider than any of ours, each with a schema that is safely within.
_SAFE_WITHIN: dict[str, dict[str, Any]] = {
    **{name: {"format": "uri"} for name in ("url", "iri", "iri-reference", "uri-template", "uriref")},
    **{name: {"format": "uuid"} for name in ("guid", "uuid4")},
    **{name: {OWN_FORMAT: name} for name in ("byte", "cpf", "cnpj", "iban", "credit-card", "phone")},
    **{name: {"pattern": "^[1-9][0-9]{0,3}$"} for name in ("int32", "int64", "uint32", "uint64", "decimal")},
    "base64": {OWN_FORMAT: "byte"},
    "base64url": {"pattern": "^([A-Za-z0-9_-]{4})*$"},
    "base32": {"pattern": "^([A-Z2-7]{8})*$"},
    "base16": {"pattern": "^([0-9A-F]{2})*$"},
    "datetime": {"format": "date-time"},
    "idn-email": {"format": "email"},
    "idn-hostname": {"format": "hostname"},
    "regex": {"pattern": "^[a-z]+$"},
    "relative-json-pointer": {"pattern": "^[0-9](/[a-z]+)*$"},
}
_SMALL_INTEGERS = {"int8": {"minimum": -128, "maximum": 127}, "uint8": {"minimum": 0, "maximum": 255}}
_OTHER_DIALECTS = re.compile(r"^\(\?[iu]\)|\\.|\[(?:\\.|[^\]\\])*\]", re.DOTALL)
_IN_OURS = {"(?i)": "", "(?u)": "", "\\A": "^", "\\Z": "$", "\\z": "$"}


def is_literal_number(value: Any) -> bool:
    """Whether a source could hold it."""
    if not isinstance(value, Decimal):
        return is_number(value)
    return value.is_finite() and abs(value.adjusted()) < LARGEST_EXPONENT and len(value.as_tuple().digits) < MOST_DIGITS


def _is_count(value: Any) -> bool:
    return is_literal_number(value) and value >= 0 and value == int(value)


def _is_schema(value: Any) -> bool:
    return isinstance(value, dict | bool | Node)


class _Shape(NamedTuple):
    wanted: str
    holds: Callable[[Any], bool]


_NUMBER = _Shape("a number", is_literal_number)
_COUNT = _Shape("a whole number, 0 or more", _is_count)
_SCHEMA = _Shape("a schema", _is_schema)
_SCHEMAS_BY_NAME = _Shape("a map of schemas", lambda value: isinstance(value, dict))
SIMPLE_KEYWORDS: dict[str, tuple[frozenset[str], _Shape]] = {
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), (NUMBERS, _NUMBER)),
    "multipleOf": (NUMBERS, _Shape("a number above 0", lambda value: is_literal_number(value) and value > 0)),
    **dict.fromkeys(("minLength", "maxLength"), (STRINGS, _COUNT)),
    "pattern": (STRINGS, _Shape("text", lambda value: isinstance(value, str))),
    **dict.fromkeys(("minItems", "maxItems"), (ARRAYS, _COUNT)),
    "uniqueItems": (ARRAYS, _Shape("true or false", lambda value: isinstance(value, bool))),
    "items": (ARRAYS, _SCHEMA),
    "prefixItems": (ARRAYS, _Shape("a list of schemas", lambda value: isinstance(value, list))),
    **dict.fromkeys(("minProperties", "maxProperties"), (OBJECTS, _COUNT)),
    **dict.fromkeys(("properties", "patternProperties"), (OBJECTS, _SCHEMAS_BY_NAME)),
    **dict.fromkeys(("additionalProperties", "unevaluatedProperties", "propertyNames"), (OBJECTS, _SCHEMA)),
    "required": (OBJECTS, _Shape("a list of names", lambda value: isinstance(value, list))),
}


def simple_clauses(schema: Node, library: Library, *, also_null: bool) -> Iterator[Clause]:
    """What a schema's `type`, and its keywords about one sort of value, say."""
    # In YAML, `type: null` lacks its quotes. Beside other keywords it may as well stand for no type.
    type = schema["type"].holding("null") if schema.value == {"type": None} else schema["type"]
    yield from _kinds(type, library, also_null=also_null)
    keywords: dict[Any, Any] = {}
    about: frozenset[str] = frozenset({"null"} if NULL_OR_OTHER in schema else ())
    for name, node in _in_newest_spelling(schema).items():
        if name not in SIMPLE_KEYWORDS or not node or _says_nothing(name, node.value):
            continue
        kinds, shape = SIMPLE_KEYWORDS[name]
        if name == "properties" and node["$ref"].text:
            # No dialect allows this, but bundlers resolve it.
            node = library.with_referred(node)
        if name == "required" and isinstance(node.value, bool):
            message = "`required` is ignored here. It belongs in the object around this, as a list of names."
            library.warn(SchemaCode.MALFORMED_PART, node, message)
        elif not shape.holds(node.value):
            library.warn(SchemaCode.MALFORMED_PART, node, f"`{node.key}` must be {shape.wanted}.", UNTESTED)
            yield Gap(kinds)
        elif name == "pattern" and (instead := _instead_of_pattern(node, library)):
            yield instead
        elif name == "pattern":
            keywords[name] = with_noncharacters_escaped(node.text)
            about |= kinds
        else:
            keywords[name] = node if isinstance(node.value, dict | list) or shape is _SCHEMA else node.value
            about |= kinds
    format = schema["format"].text
    if format in ENFORCED_FORMATS or OWN_FORMAT in schema:
        keywords["format"] = format or schema[OWN_FORMAT].text
        about |= STRINGS
    elif format in NUMBER_FORMATS and type.value not in ("string", ["string", "null"], ["null", "string"]):
        keywords["width"] = format
    elif (
        format == "binary"
        or schema["type"].value == "file"
        or ("contentMediaType" in schema and "contentEncoding" not in schema)
    ):
        keywords["binary"] = True
        if "maxLength" in schema and (format == "binary" or not type):
            # The length of raw data is in bytes, which only ASCII has one of for each character.
            yield Preference(schema["maxLength"].restated({"pattern": "^[ -~]*$"}))
    elif format == "password":
        keywords["secret"] = True
    elif safe := _safe_within(schema, format):
        yield Preference(schema["format"].restated(safe))
    if keywords or about:
        yield Restrictions(schema, keywords, about)


def _says_nothing(name: str, value: Any) -> bool:
    if name in ("required", "uniqueItems") and value is False:
        return True
    if isinstance(value, Decimal) and value.is_infinite():
        return name.lower().endswith("maximum" if value > 0 else "minimum")
    return False


def _safe_within(schema: Node, format: str) -> dict[str, Any] | None:
    if format in _SMALL_INTEGERS:
        return None if "maximum" in schema or "enum" in schema else dict(_SMALL_INTEGERS[format])
    if format not in _SAFE_WITHIN:
        format = schema["contentEncoding"].text.lower()
    is_free = not any(name in schema for name in ("pattern", "enum", "const"))
    return dict(_SAFE_WITHIN[format]) if is_free and format in _SAFE_WITHIN else None


def _in_newest_spelling(schema: Node) -> dict[str, Node]:
    members = schema.members()
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema[flag].value, bool) and members.pop(flag).value and bound in members:
            members[flag] = members.pop(bound)
    if isinstance(schema["items"].value, list):
        members["prefixItems"], members["items"] = schema["items"], schema["additionalItems"]
    return members


def _kinds(node: Node, library: Library, *, also_null: bool) -> Iterator[Clause]:
    if not node:
        return
    # In YAML, a bare `null` among the names is no string.
    names = ["null" if name is None else str(name) for name in (node.value if node.items() else [node.value])]
    if "file" in names and any("swagger" in root for root in library.given):
        names = ["string" if name == "file" else name for name in names]
    if odd := [name for name in names if name != "number" and name not in ALL_KINDS - {"fraction"}]:
        library.warn(SchemaCode.MALFORMED_PART, node, f"`{odd[0]}` is not a type of JSON Schema.", UNTESTED)
        yield Gap(ALL_KINDS)
    else:
        kinds = {kind for name in names for kind in (NUMBERS if name == "number" else [name])}
        yield Kinds(frozenset(kinds | {"null"} if also_null else kinds), node)


def _instead_of_pattern(node: Node, library: Library) -> Clause | None:
    if not (problem := pattern_problem(node.text)):
        return None
    ours = _OTHER_DIALECTS.sub(lambda found: _IN_OURS.get(found[0], found[0]), node.text)
    if pattern_problem(ours):
        library.warn(SchemaCode.UNTRANSLATED_KEYWORD, node, f"This `pattern` cannot be used. {problem}", UNTESTED)
        return Gap(STRINGS)
    message = f"This `pattern` is not in JSON Schema's dialect. {problem}"
    library.warn(SchemaCode.DISPUTED_MEANING, node, message, f"Generated values match `{ours}`, and none breaks it.")
    return Preference(node.restated({"pattern": ours}))


def pattern_problem(pattern: str) -> str:
    try:
        compile_pattern(pattern)
    except PatternError as error:
        return error.message
    return ""
