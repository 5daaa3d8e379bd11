"""Schemas to clauses. Each schema is read once, so a clause is known by its identity."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from purecore.importers.schemas import clauses as c
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.keywords import ARRAYS, OBJECTS, STRINGS, UNTESTED, is_literal_number, simple_clauses
from purecore.importers.schemas.library import Dialect, Library
from purecore.model.values import is_number

_UNTRANSLATED = {
    "$dynamicRef": c.ALL_KINDS,
    "$recursiveRef": c.ALL_KINDS,
    "unevaluatedItems": ARRAYS,
    "maxContains": ARRAYS,
}
_HAVE_A_SAY_ON_NULL = ("$ref", "allOf", "anyOf", "oneOf", "not")
_ANNOTATIONS = ("description", "title", "example", "deprecated", "default", "readOnly", "writeOnly")
_NOTHING = c.Kinds(frozenset())


class Reader:
    def __init__(self, library: Library) -> None:
        self.library = library
        # Each entry keeps its node, so that no identity is used twice.
        self._own: dict[int, tuple[Node, list[c.Clause | Node]]] = {}
        self._closures: dict[int, c.Clauses] = {}
        self._names: dict[object, c.Named] = {}

    def clauses(self, *schemas: Node) -> c.Clauses:
        return tuple(dict.fromkeys(clause for schema in schemas for clause in self._closure(schema)))

    def with_branches(self, schema: Node, branches: Callable[[c.Clause], Iterable[Node]]) -> c.Clauses:
        """The clauses of a schema, and of the branches of each of those, at any depth."""
        found: dict[c.Clause, None] = {}
        pending = [schema]
        while pending:
            new = [each for each in self.clauses(pending.pop()) if each not in found]
            found |= dict.fromkeys(new)
            pending += (branch for each in new for branch in branches(each))
        return tuple(found)

    def named(self, schema: Node) -> c.Named:
        key = id(schema.value) if isinstance(schema.value, dict) else (schema.document, schema.key, str(schema.value))
        return self._names.setdefault(key, c.Named(schema))

    def _closure(self, schema: Node) -> c.Clauses:
        if not isinstance(schema.value, dict):
            return tuple(self._of_non_map(schema))
        if id(schema.value) not in self._closures:
            found: list[c.Clause] = []
            pending: list[c.Clause | Node] = [schema]
            seen = set()
            while pending:
                if isinstance(each := pending.pop(), c.Clause):
                    found.append(each)
                elif not isinstance(each.value, dict):
                    found += self._of_non_map(each)
                elif (key := id(each.value)) not in seen:
                    seen.add(key)
                    if key not in self._own:
                        self._own[key] = each, list(self._read(each))
                    pending += reversed(self._own[key][1])
            self._closures[id(schema.value)] = tuple(found)
        return self._closures[id(schema.value)]

    def _of_non_map(self, schema: Node) -> Iterator[c.Clause]:
        if schema.value is False:
            yield _NOTHING
        elif schema and schema.value is not True:
            self.library.warn(SchemaCode.MALFORMED_PART, schema, "A schema must be a map, true or false.", UNTESTED)
            yield c.Gap(c.ALL_KINDS)

    def _read(self, schema: Node) -> Iterator[c.Clause | Node]:
        """A schema's own clauses, and the schemas whose clauses it takes in."""
        dialect = self.library.dialect(schema)
        yield from (c.Access(keyword) for keyword in ("readOnly", "writeOnly") if schema[keyword].value is True)
        is_nullable = self._is_nullable(schema, dialect)
        if is_nullable is None:
            yield c.MaybeNull()
        if "$ref" in schema:
            target = self.library.target(schema["$ref"])
            yield from (c.Gap(c.ALL_KINDS),) if target is None else (self.named(target), target)
            if dialect in (Dialect.OPENAPI_30, Dialect.OLD_DRAFT):
                yield from self._beside_reference(schema)
                return
        yield from self._branches(schema["allOf"])
        yield from simple_clauses(schema, self.library, also_null=bool(is_nullable))
        yield from self._members(schema)
        yield from self._choices(schema)
        yield from _restatements(schema, dialect)
        yield from self._gaps(schema)
        is_plain = dialect in (Dialect.OLD_DRAFT, Dialect.NEW_DRAFT)
        if is_plain and "format" in schema and "type" not in schema and not schema.is_restated:
            message = "A `format` with no `type` may be a rule or only a note. It is taken as a rule, if it is known."
            self.library.warn(SchemaCode.DISPUTED_MEANING, schema["format"], message)

    def _is_nullable(self, schema: Node, dialect: Dialect) -> bool | None:
        """Whether `nullable` adds null. None if readers disagree."""
        if schema["x-nullable"].value is True and "nullable" not in schema:
            # Swagger 2 has only this extension, which not every reader knows.
            return None
        if schema["nullable"].value is not True:
            return False
        if dialect is not Dialect.OPENAPI_30:
            message = "`nullable` has a meaning only in OpenAPI 3.0, so no case sends null here."
            self.library.warn(SchemaCode.DISPUTED_MEANING, schema["nullable"], message, 'Add "null" to `type`.')
            return None
        members = schema["enum"].value
        if any(name in schema for name in _HAVE_A_SAY_ON_NULL) or (isinstance(members, list) and None not in members):
            return None
        return True

    def _beside_reference(self, schema: Node) -> Iterator[c.Clause]:
        others = {
            key: node for key, node in schema.members().items() if key not in ("$ref", "nullable", "x-nullable", "type")
        }
        rest = schema.restated(others)
        if c.substance(self.clauses(rest)):
            message = "In this dialect, what stands beside `$ref` is ignored. Generated values keep it all the same."
            self.library.warn(SchemaCode.DISPUTED_MEANING, schema["$ref"], message, "Put both in an `allOf`.")
            yield c.Preference(rest)

    def _branches(self, keyword: Node) -> Iterator[Node]:
        if keyword and not keyword.items():
            self.library.warn(SchemaCode.MALFORMED_PART, keyword, f"`{keyword.key}` must list schemas.", UNTESTED)
            yield keyword.restated({c.UNKNOWN: True})
        yield from keyword.items()

    def _members(self, schema: Node) -> Iterator[c.Clause]:
        if schema["enum"] and not isinstance(schema["enum"].value, list):
            self.library.warn(SchemaCode.MALFORMED_PART, schema["enum"], "`enum` must be a list.", UNTESTED)
            yield c.Gap(c.ALL_KINDS)
        lists = [(schema["enum"], schema["enum"].value), (schema["const"], [schema["const"].value])]
        for node, members in lists:
            if not isinstance(members, list) or str(node.key) not in schema:
                continue
            if any(is_number(member) and not is_literal_number(member) for member in members):
                self.library.warn(SchemaCode.UNTRANSLATED_KEYWORD, node, "A number here is too large.", UNTESTED)
                yield c.Gap(c.ALL_KINDS)
            elif any(isinstance(member, list | dict) for member in members):
                scalars = [member for member in members if not isinstance(member, list | dict)]
                branches = [{"enum": scalars}, *(_exactly(each) for each in members if isinstance(each, list | dict))]
                yield c.Choice(node, tuple(map(node.restated, branches)), exclusive=False)
            else:
                yield c.Restrictions(schema, {"enum": members}, frozenset())

    def _choices(self, schema: Node) -> Iterator[c.Clause]:
        written = schema["discriminator"]
        # In Swagger 2 it is only the field's name.
        discriminator = written if written.text or written["propertyName"].text else None
        keywords = [schema[name] for name in ("oneOf", "anyOf") if schema[name]]
        for keyword in keywords:
            branches = tuple(map(self._as_branch, self._branches(keyword)))
            yield c.Choice(keyword, branches, keyword.key == "oneOf", discriminator)
        if discriminator is not None and not keywords:
            yield c.Family(schema)
        if schema["if"]:
            yield c.Condition(schema["if"], schema["then"], schema["else"])
        if schema["not"]:
            yield c.Negation(schema["not"])
        if c.PREFER in schema:
            yield c.Preference(schema[c.PREFER])
        if c.UNKNOWN in schema:
            yield c.Gap(c.ALL_KINDS)

    def _as_branch(self, branch: Node) -> Node:
        """A branch that says only `nullable: true` is meant for null, though it admits anything."""
        is_bare = branch["nullable"].value is True and all(key in (*_ANNOTATIONS, "nullable") for key in branch.value)
        is_for_null = is_bare and self.library.dialect(branch) is Dialect.OPENAPI_30
        return branch.restated({c.NULL_OR_OTHER: True}) if is_for_null else branch

    def _gaps(self, schema: Node) -> Iterator[c.Clause]:
        gaps = {name: kinds for name, kinds in _UNTRANSLATED.items() if schema[name].value not in (None, {})}
        if "contains" not in schema:
            gaps.pop("maxContains", None)
        elif schema["minContains"].value not in (None, 0, 1):
            gaps["minContains"] = ARRAYS
        if "contentSchema" in schema and "contentMediaType" in schema:
            gaps["contentSchema"] = STRINGS
        for name, kinds in gaps.items():
            self.library.warn(SchemaCode.UNTRANSLATED_KEYWORD, schema[name], f"`{name}` is not translated.", UNTESTED)
            yield c.Gap(kinds)
        for name in ("dependentRequired", "dependentSchemas", "dependencies"):
            if schema[name] and not isinstance(schema[name].value, dict):
                self.library.warn(SchemaCode.MALFORMED_PART, schema[name], f"`{name}` must be a map.", UNTESTED)
                yield c.Gap(OBJECTS)


def _restatements(schema: Node, dialect: Dialect) -> Iterator[c.Clause]:
    """The keywords that can be said with `not`."""
    if schema["contains"] and schema["minContains"].value != 0:
        yield c.Negation(schema["contains"].restated({"type": "array", "items": {"not": schema["contains"]}}))
    for keyword in ("dependentRequired", "dependentSchemas", "dependencies"):
        for name, needed in schema[keyword].members().items():
            consequence = {"required": needed} if isinstance(needed.value, list) else needed
            breach = needed.restated({"type": "object", "required": [name], "not": consequence})
            # The dialect of OpenAPI 3.1 has dropped this keyword, though some validators keep it.
            is_dropped = keyword == "dependencies" and dialect is Dialect.OPENAPI_31
            yield c.Preference(needed.restated({"not": breach})) if is_dropped else c.Negation(breach)


def _exactly(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        items = [{"const": item} for item in value]
        return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}
    fields = {name: {"const": member} for name, member in value.items()}
    return {"type": "object", "properties": fields, "required": list(value), "additionalProperties": False}
