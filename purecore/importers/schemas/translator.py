"""Clauses to types. Each set of clauses gets one definition, which is filled in later, so recursion needs no care."""

from __future__ import annotations

from collections import deque
from math import prod

import attrs

from purecore.importers.job import Refused
from purecore.importers.schemas import clauses as c
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.containers import list_type, object_type
from purecore.importers.schemas.discriminators import Discriminators
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.keywords import UNTESTED
from purecore.importers.schemas.library import Library
from purecore.importers.schemas.names import capitalised, schema_name
from purecore.importers.schemas.reading import Reader
from purecore.importers.schemas.scalars import (
    NEVER,
    decimal_type,
    enum_type,
    excepting,
    integer_type,
    members_of,
    string_type,
)
from purecore.model import types as t

# Several choices on one value multiply. Past this many combinations, they are left out.
MOST_COMBINATIONS = 128
MOST_DEFINITIONS = 200_000

_SORTS = (c.NUMBERS, *(frozenset({kind}) for kind in ("string", "boolean", "array", "object", "null")))
_LONGEST_HINT = 60


@attrs.define(eq=False)
class PendingType(t.Definition):
    """A definition on its way to the source. With no `schema`, its name is only a hint, and it may be inlined."""

    clauses: c.Clauses = ()
    schema: Node | None = None
    # A union's discriminator, and whether it is a preferred type and then the whole.
    discriminator: Node | None = None
    is_preference: bool = False

    @property
    def place(self) -> Node | None:
        inner = (each.schema for each in self.clauses if isinstance(each, c.Restrictions | c.Negation | c.Named))
        keywords = (each.keyword for sort in (c.Choice, c.Kinds) for each in self.clauses if isinstance(each, sort))
        return self.schema if self.schema is not None else next(inner, next(keywords, None))


class Translator:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.reader = Reader(library)
        self._discriminators = Discriminators(self.reader)
        self._drafts: dict[c.Named | frozenset[c.Clause], PendingType] = {}
        self._pending: deque[PendingType] = deque()

    def type_for(self, schema: Node, hint: str) -> t.Type:
        return self.type_of(self.reader.clauses(schema), hint)

    def named_type(self, schema: Node) -> t.Type:
        return self._named(self.reader.named(schema))

    def type_of(self, clauses: c.Clauses, hint: str) -> t.Type:
        if (named := self._same_as(clauses, c.every(clauses, c.Named))) is not None:
            return self._named(named)
        if not c.substance(clauses):
            return t.ANY
        key = frozenset(each for each in clauses if not isinstance(each, c.Access))
        return self._drafted(key, PendingType(hint[:_LONGEST_HINT], clauses=clauses))

    def kinds_named(self, schema: Node) -> set[str]:
        """The sorts of value that a schema or its branches speak of."""
        clauses = self.reader.with_branches(schema, lambda each: each.branches if isinstance(each, c.Choice) else ())
        declared = {kind for each in c.every(clauses, c.Kinds) for kind in each.kinds}
        members = [member for each in c.values_of(clauses, "enum") for member in each]
        if not declared and members and all(isinstance(each, str) for each in members):
            return {"string"}
        return declared or {kind for each in c.every(clauses, c.Restrictions) for kind in each.about}

    def finish(self) -> list[PendingType]:
        """Fill in every definition that has been asked for, and all that those need."""
        while self._pending:
            draft = self._pending.popleft()
            draft.type = self._filling(draft)
        return list(self._drafts.values())

    def _same_as(self, clauses: c.Clauses, names: list[c.Named]) -> c.Named | None:
        substance = c.substance(clauses) if names else None
        return next((each for each in names if c.substance(self.reader.clauses(each.schema)) == substance), None)

    def _named(self, named: c.Named) -> t.Type:
        if named in self._drafts:
            return t.NamedType(self._drafts[named])
        clauses = self._inherited(named)
        return self._drafted(named, PendingType(schema_name(named.schema), clauses=clauses, schema=named.schema))

    def _drafted(self, key: c.Named | frozenset[c.Clause], draft: PendingType) -> t.Type:
        if self._drafts.setdefault(key, draft) is draft:
            if len(self._drafts) > MOST_DEFINITIONS:
                raise Refused(f"The schemas come to more than {MOST_DEFINITIONS:,} types. Import a part with `--only`.")
            self._pending.append(draft)
        return t.NamedType(self._drafts[key])

    def _filling(self, draft: PendingType) -> t.Type:
        clauses, hint = self._with_choices_made(draft.clauses), draft.name
        if draft.schema is not None and (same := self._same_as(clauses, c.every(clauses, c.Named)[1:])) is not None:
            return self._named(same)
        if c.MaybeNull() in clauses:
            return t.UnionType((self.type_of(c.without(clauses, c.MaybeNull()), hint), t.NullType(untested=True)))
        if preferences := c.every(clauses, c.Preference):
            rest = c.without(clauses, *preferences)
            return self._preferring(draft, self._with(rest, hint, *(each.schema for each in preferences)), rest)
        for family in c.every(clauses, c.Family):
            children = (self._joined(clauses, self._inherited(each)) for each in self._discriminators.children(family))
            if branches := tuple(self.type_of(each, hint) for each in children):
                return self._preferring(draft, t.UnionType(branches), c.without(clauses, family))
        choices, conditions = c.every(clauses, c.Choice), c.every(clauses, c.Condition)
        sizes = [*(len(each.branches) for each in choices), *(2 for _ in conditions)]
        if len(sizes) > 1 and prod(sizes) > MOST_COMBINATIONS:
            message = f"The choices in this schema have more than {MOST_COMBINATIONS} combinations."
            place = choices[0].keyword if choices else conditions[0].test
            self.library.warn(SchemaCode.UNTRANSLATED_KEYWORD, place, message, UNTESTED)
            return self.type_of((*c.without(clauses, *choices, *conditions), c.Gap(c.ALL_KINDS)), hint)
        if choices:
            return self._union(draft, c.without(clauses, choices[0]), choices[0])
        kinds = tuple(c.every(clauses, c.Kinds))
        if conditions:
            test, then, otherwise = conditions[0].test, conditions[0].then, conditions[0].otherwise
            rest = c.without(clauses, conditions[0])
            unmet = excepting(self._with(rest, f"{hint}Else", otherwise), self._with(kinds, f"{hint}If", test))
            return t.UnionType((self._with(rest, f"{hint}Then", test, then), unmet))
        if negations := c.every(clauses, c.Negation):
            excluded = t.either(self._with(kinds, f"{hint}Excluded", each.schema) for each in negations)
            return excepting(self.type_of(c.without(clauses, *negations), f"{hint}Base"), excluded)
        return self._plain(clauses, hint)

    def _inherited(self, named: c.Named) -> c.Clauses:
        return (named, *self.reader.clauses(named.schema))

    def _joined(self, clauses: c.Clauses, further: c.Clauses) -> c.Clauses:
        """The names of `further` come first, since the whole is likeliest to be one of them."""
        return tuple(dict.fromkeys((*c.every(further, c.Named), *clauses, *further)))

    def _with(self, clauses: c.Clauses, hint: str, *schemas: Node) -> t.Type:
        return self.type_of(self._joined(clauses, self.reader.clauses(*schemas)), hint)

    def _with_choices_made(self, clauses: c.Clauses) -> c.Clauses:
        """A schema that extends a union which lists it is that branch, and has its tag."""
        for clause in [each for each in clauses if isinstance(each, c.Choice | c.Family)]:
            if (heir := self._discriminators.heir(clauses, clause)) is not None:
                clauses = c.without(clauses, clause)
                discriminator = clause.discriminator if isinstance(clause, c.Choice) else clause.parent["discriminator"]
                if discriminator is not None:
                    clauses += self._discriminators.tag(discriminator, heir, clauses, required=False)
        return clauses

    def _preferring(self, draft: PendingType, preferred: t.Type, whole: c.Clauses) -> t.Type:
        draft.is_preference = True
        return t.UnionType((preferred, attrs.evolve(self.type_of(whole, f"{draft.name}Base"), untested=True)))

    def _union(self, draft: PendingType, rest: c.Clauses, choice: c.Choice) -> t.Type:
        branches = []
        for number, branch in enumerate(choice.branches, 1):
            clauses = self._joined(rest, self.reader.clauses(branch))
            named = self._discriminators.name_of(branch)
            if choice.discriminator is not None and named is not None:
                if choice not in clauses and not c.every(clauses, c.Family):
                    clauses += self._discriminators.tag(choice.discriminator, named, clauses, required=False)
                clauses += self._discriminators.tag(choice.discriminator, named, clauses, required=True)
            label = schema_name(named.schema) if named is not None else _branch_label(branch) or str(number)
            branches.append(self.type_of(clauses, draft.name + capitalised(label)))
        draft.discriminator = choice.discriminator
        return t.UnionType(tuple(branches), exclusive=choice.exclusive)

    def _plain(self, clauses: c.Clauses, hint: str) -> t.Type:
        declared = [each.kinds for each in c.every(clauses, c.Kinds)]
        kinds = c.ALL_KINDS.intersection(*declared)
        doubted = frozenset[str]().union(*(each.kinds for each in c.every(clauses, c.Gap)))
        members = members_of(clauses)
        is_loose = False
        if not declared and members is None:
            about = doubted.union(*(each.about for each in c.every(clauses, c.Restrictions)))
            if not about or doubted == c.ALL_KINDS:
                return t.AnyType(untested=bool(doubted))
            if is_loose := about in _SORTS:
                kinds = about
        sorts = [sort & kinds for sort in _SORTS if sort & kinds]
        if members is not None:
            sorts = [sort for sort in sorts if sort.isdisjoint(("array", "object"))]
        types = [(self._of_sort(sort, clauses, hint), bool(sort & doubted)) for sort in sorts]
        found = [attrs.evolve(type, untested=True) if doubt else type for type, doubt in types if type is not NEVER]
        if members is not None:
            return enum_type(members, found)
        if is_loose and found:
            return attrs.evolve(found[0], loose=True)
        if is_loose:
            found = [self._of_sort(sort, (), hint) for sort in _SORTS if sort != kinds]
        return t.either(found) if found else NEVER

    def _of_sort(self, sort: frozenset[str], clauses: c.Clauses, hint: str) -> t.Type:
        if "integer" in sort:
            return decimal_type(clauses) if "fraction" in sort else integer_type(clauses)
        if "string" in sort:
            return string_type(clauses, self.library)
        if "array" in sort:
            return list_type(clauses, hint, self)
        if "object" in sort:
            return object_type(clauses, hint, self)
        return t.BOOL if "boolean" in sort else t.NULL


def _branch_label(branch: Node) -> str:
    """A branch's title, else its tag, else the one field that it requires."""
    fields = branch["properties"].members().values()
    tags = (
        each["const"].text or (each["enum"].items()[0].text if len(each["enum"].items()) == 1 else "")
        for each in fields
    )
    required = branch["required"].items()
    return branch["title"].text or next(filter(None, tags), "") or (required[0].text if len(required) == 1 else "")
