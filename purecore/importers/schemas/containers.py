"""The types of arrays and objects, from all the rules that bear on one value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import attrs

from purecore.importers.schemas import clauses as c
from purecore.importers.schemas.codes import SchemaCode
from purecore.importers.schemas.documents import Node
from purecore.importers.schemas.keywords import UNTESTED, pattern_problem
from purecore.importers.schemas.names import capitalised
from purecore.importers.schemas.reading import Reader
from purecore.importers.schemas.scalars import NEVER, excepting, tightest, unless_empty
from purecore.model import types as t
from purecore.model.patterns import compile_pattern

if TYPE_CHECKING:
    from purecore.importers.schemas.translator import Translator

_UNTESTED_ANY = t.AnyType(untested=True)
_FURTHER_FIELDS = "Fields that `properties` does not name are accepted, and none is generated."


@attrs.frozen
class OneWayField(t.Field):
    """A field that only replies have (`readOnly`), or only requests (`writeOnly`).

    It is `disputed` if it is required, and some readers would not see from there that a request may lack it.
    """

    access: str = ""
    disputed: Node | None = attrs.field(default=None, eq=False)


def list_type(clauses: c.Clauses, hint: str, translator: Translator) -> t.Type:
    least, most = tightest(clauses, "minItems", "maxItems")
    schemas: list[Node] = []
    untested = False
    for rules in c.every(clauses, c.Restrictions):
        prefix = rules.keywords["prefixItems"].items() if "prefixItems" in rules.keywords else []
        rest = rules.keywords.get("items", rules.schema.restated(True))
        if rest.value is False:
            most = len(prefix) if most is None else min(most, len(prefix))
        reached = [*prefix, rest][:most]
        # Unlike `==`, the text tells true from 1.
        if len({repr(each.value) for each in reached}) > 1:
            message = "A list whose items differ by position is not translated."
            translator.library.warn(SchemaCode.UNTRANSLATED_KEYWORD, rules.keywords["prefixItems"], message, UNTESTED)
            untested = True
        else:
            schemas += reached[:1]
    item = translator.type_of(translator.reader.clauses(*schemas), f"{hint}Item")
    return unless_empty(t.ListType(item, least, most, bool(c.values_of(clauses, "uniqueItems")), untested=untested))


def object_type(clauses: c.Clauses, hint: str, translator: Translator) -> t.Type:
    parts = [_Part(rules, clauses, translator) for rules in c.every(clauses, c.Restrictions) if "object" in rules.about]
    required = [str(name.value) for names in c.values_of(clauses, "required") for name in names.items()]
    fields: list[t.Field] = []
    for name in dict.fromkeys([*(name for part in parts for name in part.properties), *required]):
        own = translator.reader.clauses(*(schema for part in parts for schema in part.schemas_for(name)))
        type = translator.type_of(own, hint + capitalised(name))
        if access := [each.keyword for each in c.every(own, c.Access)]:
            fields.append(OneWayField(name, type, name not in required, access[0], _disputed(name, access[0], clauses)))
        else:
            fields.append(t.Field(name, type, name not in required))
    others = _further_fields(parts, hint, translator)
    untested = any(part.doubts_fields(bool(fields)) for part in parts)
    least, most = tightest(clauses, "minProperties", "maxProperties")
    if not fields and others is not NEVER and (others is not None or (least, most) != (None, None)):
        return unless_empty(t.MapType(others or t.ANY, least, most, untested=untested))
    is_closed = others is NEVER
    record: t.Type = t.RecordType(tuple(fields), is_closed, None if is_closed else others, untested=untested)
    if least is not None and least > len(set(required)):
        record = excepting(record, t.MapType(t.ANY, max=least - 1))
    if most is not None and not (is_closed and most >= len(fields)):
        record = excepting(record, t.MapType(t.ANY, min=most + 1))
    return record


def _disputed(name: str, access: str, clauses: c.Clauses) -> Node | None:
    for rules in c.every(clauses, c.Restrictions) if access == "readOnly" else ():
        entries: Iterable[Node] = rules.keywords["required"].items() if "required" in rules.keywords else ()
        for entry in entries:
            if entry.value == name and rules.schema["properties"][name]["readOnly"].value is not True:
                return entry
    return None


def _further_fields(parts: list[_Part], hint: str, translator: Translator) -> t.Type | None:
    """The type of the fields that no part names, or None if they are free."""
    own = translator.reader.clauses(*(schema for part in parts for schema in part.schemas_for_others()))
    if c.Kinds(frozenset()) in own:
        return NEVER
    if any(part.doubts_others for part in parts):
        return _UNTESTED_ANY
    return translator.type_of(own, f"{hint}Value") if c.substance(own) else None


def _applied(schema: Node, met: c.Clauses, reader: Reader) -> c.Clauses:
    """A schema's own clauses, and those of the branches within it that were taken."""
    own = reader.clauses(schema)
    taken = set(met)
    return (*own, *(each for each in reader.with_branches(schema, _branches) if each in taken and each not in own))


def _branches(clause: c.Clause) -> tuple[Node, ...]:
    if isinstance(clause, c.Condition):
        return clause.test, clause.then, clause.otherwise
    # The fields of an `enum` or a `const` are compared, and not evaluated.
    return clause.branches if isinstance(clause, c.Choice) and clause.keyword.key in ("anyOf", "oneOf") else ()


class _Part:
    """What one schema says of an object's fields. `met` are all the clauses that the object meets."""

    def __init__(self, rules: c.Restrictions, met: c.Clauses, translator: Translator) -> None:
        self._library = translator.library
        absent = rules.schema.restated(None)
        self.properties = rules.keywords.get("properties", absent).members()
        patterns: Node = rules.keywords.get("patternProperties", absent)
        self._patterns = {text: each for text, each in patterns.members().items() if not pattern_problem(text)}
        self._has_odd_pattern = len(self._patterns) < len(patterns.members())
        self._additional: Node = rules.keywords.get("additionalProperties", absent)
        self.doubts_others = False
        if patterns.members():
            self._doubt(patterns, "`patternProperties` is applied only to the fields that are named.")
        names: Node = rules.keywords.get("propertyNames", absent)
        self._limits_names = bool(c.substance(translator.reader.clauses(names)) - {c.Kinds(frozenset({"string"}))})
        if self._limits_names:
            self._doubt(names, "`propertyNames` is not translated.")
        self._unevaluated: Node = rules.keywords.get("unevaluatedProperties", absent)
        self._evaluated: set[str] = set()
        self._evaluating: list[str] = []
        if c.substance(translator.reader.clauses(self._unevaluated)):
            self._find_evaluated(rules, _applied(rules.schema, met, translator.reader))

    def _doubt(self, keyword: Node, message: str) -> None:
        self._library.warn(SchemaCode.UNTRANSLATED_KEYWORD, keyword, message, _FURTHER_FIELDS)
        self.doubts_others = True

    def _find_evaluated(self, own: c.Restrictions, inside: c.Clauses) -> None:
        others = c.without(inside, own)
        is_conditional = any(isinstance(each, c.Choice | c.Condition | c.Negation | c.Gap) for each in others)
        if c.values_of(inside, "additionalProperties") or c.values_of(others, "unevaluatedProperties"):
            self._unevaluated = self._unevaluated.restated(None)
        elif is_conditional or c.values_of(inside, "patternProperties"):
            self._doubt(self._unevaluated, "`unevaluatedProperties` is translated only over `allOf` and `$ref`.")
            # It may still rule on a field that is named only outside it, or only by `required`.
            self._unevaluated = self._unevaluated.restated({c.UNKNOWN: True})
        self._evaluated = {name for each in c.values_of(inside, "properties") for name in each.members()}
        patterns = (text for each in c.values_of(inside, "patternProperties") for text in each.members())
        self._evaluating = [text for text in patterns if not pattern_problem(text)]

    def doubts_fields(self, has_fields: bool) -> bool:
        return has_fields and (self._limits_names or self._has_odd_pattern)

    def schemas_for(self, name: str) -> Iterator[Node]:
        own = [schema for text, schema in self._patterns.items() if compile_pattern(text).matches(name)]
        own += [self.properties[name]] if name in self.properties else []
        yield from own or ([] if self._has_odd_pattern else [self._additional])
        if name not in self._evaluated and not any(compile_pattern(text).matches(name) for text in self._evaluating):
            yield self._unevaluated

    def schemas_for_others(self) -> list[Node]:
        return [] if self._patterns or self._has_odd_pattern else [self._additional, self._unevaluated]
