"""What a `discriminator` adds: the tag that generated values of each branch carry.

A discriminator changes no validator's verdict, so a tag is only preferred, and no invalid case rests on it.
"""

from __future__ import annotations

from purecore.importers.schemas import clauses as c
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.reading import Reader
from purecore.importers.schemas.scalars import members_of


class Discriminators:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._mappings: dict[int, dict[c.Named, list[str]]] = {}
        self._made: dict[tuple[int, c.Named, bool], Node] = {}
        self._children: dict[c.Family, list[c.Named]] = {}

    def heir(self, clauses: c.Clauses, clause: c.Choice | c.Family) -> c.Named | None:
        """The schema among these that extends the one with this clause, and so has made the choice already."""
        if isinstance(clause, c.Family):
            candidates = [each for each in c.every(clauses, c.Named) if each.schema.value is not clause.parent.value]
            candidates = [each for each in candidates if not self._is_alias(each, clause)]
        else:
            branches = {name for branch in clause.branches if (name := self.name_of(branch)) is not None}
            candidates = [each for each in c.every(clauses, c.Named) if each in branches]
        return next((each for each in candidates if clause in self._reader.clauses(each.schema)), None)

    def _is_alias(self, named: c.Named, family: c.Family) -> bool:
        return "$ref" in named.schema and named not in self._mapping(family.parent["discriminator"])

    def name_of(self, branch: Node) -> c.Named | None:
        return next(iter(c.every(self._reader.clauses(branch), c.Named)), None) if "$ref" in branch else None

    def children(self, family: c.Family) -> list[c.Named]:
        if family not in self._children:
            siblings = family.parent.parent.members().values() if family.parent.parent is not None else ()
            extending = [self._reader.named(each) for each in siblings if self._extends(each, family.parent)]
            known = dict.fromkeys([*self._mapping(family.parent["discriminator"]), *extending])
            others = (each for each in known if each.schema.value is not family.parent.value)
            self._children[family] = [each for each in others if family in self._reader.clauses(each.schema)]
        return self._children[family]

    def _extends(self, schema: Node, parent: Node) -> bool:
        return any(part["$ref"].text.endswith(f"/{parent.key}") for part in schema["allOf"].items())

    def tag(self, discriminator: Node, branch: c.Named, clauses: c.Clauses, *, required: bool) -> c.Clauses:
        """What gives a branch its tag, unless its own clauses do. With `required`, only that there is one."""
        field = discriminator.text or discriminator["propertyName"].text
        tags = self._mapping(discriminator).get(branch, [str(branch.schema.key)])
        if required:
            is_settled = any(field in names.value for names in c.values_of(clauses, "required"))
            schema: dict[str, object] = {c.PREFER: {"required": [field]}}
        else:
            own = self._reader.clauses(*(fields[field] for fields in c.values_of(clauses, "properties")))
            members = members_of(own)
            is_settled = members is not None and len({member in tags for member in members}) < 2
            schema = {"properties": {field: {c.PREFER: {"enum": tags}}}}
        if is_settled:
            return ()
        key = id(discriminator.value), branch, required
        return self._reader.clauses(self._made.setdefault(key, discriminator.restated(schema)))

    def _mapping(self, discriminator: Node) -> dict[c.Named, list[str]]:
        if id(discriminator.value) not in self._mappings:
            found = self._mappings[id(discriminator.value)] = {}
            for tag, reference in discriminator["mapping"].members().items():
                # A mapping gives either a schema's name or a reference.
                target: Node | None = reference.document.root["components"]["schemas"][reference.text]
                if (target := target or self._reader.library.target(reference)) is not None:
                    found.setdefault(self._reader.named(target), []).append(tag)
        return self._mappings[id(discriminator.value)]
