"""A parsed file. Importing this module loads none of the declarations' nodes, which a plain suite does not need."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

import attrs

from purecore.grammar.nodes.lines import Header, KindsLine, Scenario, TestLine, Use, Word
from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.spans import Source, Span

if TYPE_CHECKING:
    from purecore.grammar.nodes.checks import Case, Dataset, DatasetTest, Policy, Skip, Template
    from purecore.grammar.nodes.declarations import (
        Action,
        Auth,
        Constant,
        Entity,
        Fixture,
        Route,
        Store,
        TypeDeclaration,
    )
    from purecore.grammar.nodes.logic import Flow, Formula, Table, Tree, Validation, ValidationSet

Artifact: TypeAlias = "Action | Validation | ValidationSet | Formula | Table | Tree | Flow"
Check: TypeAlias = "Case | Skip | DatasetTest | Policy | Template"
Declaration: TypeAlias = (
    "TypeDeclaration | Constant | Entity | Store | Artifact | Route | Fixture | Auth | Dataset | Check"
)
Item: TypeAlias = "Header | KindsLine | TestLine | Use | Scenario | Declaration | Damaged"

_Node = TypeVar("_Node")


class Damaged(NamedTuple):
    """An item that could not be read, and has been reported. Later passes use it to keep quiet about what follows.

    `keyword` is the one that it has or most likely meant (`chaos`, `type`, `Entity`), or empty if there is no telling.
    """

    keyword: str
    name: Word | None
    span: Span


_NOT_DECLARATIONS = (TestLine, Header, KindsLine, Use, Scenario, Damaged)


class Comment(NamedTuple):
    """From the `#` to the end of the line, less trailing blanks."""

    text: str
    span: Span


@attrs.frozen(eq=False, slots=False)
class Document:
    source: Source
    items: tuple[Item, ...]
    comments: tuple[Comment, ...]
    diagnostics: tuple[Diagnostic, ...]

    def every(self, node_class: type[_Node]) -> list[_Node]:
        """The items of one class, in source order."""
        return list(self._by_class.get(node_class, ()))

    @cached_property
    def _by_class(self) -> dict[type, list[Any]]:
        found = defaultdict(list)
        for item in self.items:
            found[type(item)].append(item)
        return found

    @property
    def headers(self) -> list[Header]:
        return self.every(Header)

    @property
    def kinds_lines(self) -> list[KindsLine]:
        return self.every(KindsLine)

    @property
    def tests(self) -> list[TestLine]:
        return self.every(TestLine)

    @property
    def uses(self) -> list[Use]:
        return self.every(Use)

    @property
    def scenarios(self) -> list[Scenario]:
        return [each for each in self.every(Scenario) if not each.is_shared]

    @property
    def shared_steps(self) -> list[Scenario]:
        return [each for each in self.every(Scenario) if each.is_shared]

    @property
    def damaged(self) -> list[Damaged]:
        return self.every(Damaged)

    @property
    def declarations(self) -> list[Declaration]:
        return [item for item in self.items if not isinstance(item, _NOT_DECLARATIONS)]

    @property
    def has_declarations(self) -> bool:
        return any(node_class not in _NOT_DECLARATIONS for node_class in self._by_class)
