"""A parsed file. Importing this module loads none of the declarations' nodes, which a plain suite does not need."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

from purecore.grammar.nodes.lines import Header, KindsLine, Scenario, TestLine, Use, Word
from purecore.model.diagnostics import Diagnostic
from purecore.model.source import Source, Span

if TYPE_CHECKING:
    from purecore.grammar.nodes.checks import Case, Dataset, DatasetTest, Policy, Skip, Template
    from purecore.grammar.nodes.declarations import Action, Auth, Entity, Fixture, Route, TypeDeclaration
    from purecore.grammar.nodes.logic import Flow, Formula, Table, Tree, Validation, ValidationSet

Artifact: TypeAlias = "Action | Validation | ValidationSet | Formula | Table | Tree | Flow"
Check: TypeAlias = "Case | Skip | DatasetTest | Policy | Template"
Declaration: TypeAlias = "TypeDeclaration | Entity | Artifact | Route | Fixture | Auth | Dataset | Check"
Item: TypeAlias = "Header | KindsLine | TestLine | Use | Scenario | Declaration | Damaged"

_Node = TypeVar("_Node")


class Damaged(NamedTuple):
    """An item that could not be read, and has been reported. Later passes use it to keep quiet about what follows.

    `keyword` is the one that it has or most likely meant (`chaos`, `type`, `Entity`), or empty if there is no telling.
    """

    keyword: str
    name: Word | None
    span: Span


class Comment(NamedTuple):
    """From the `#` to the end of the line, less trailing blanks."""

    text: str
    span: Span


class Document(NamedTuple):
    source: Source
    items: tuple[Item, ...]
    comments: tuple[Comment, ...]
    diagnostics: tuple[Diagnostic, ...]

    def every(self, node_class: type[_Node]) -> list[_Node]:
        """The items of one class, in source order."""
        return [item for item in self.items if isinstance(item, node_class)]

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
        return self.every(Scenario)

    @property
    def damaged(self) -> list[Damaged]:
        return self.every(Damaged)

    @property
    def declarations(self) -> list[Declaration]:
        lines = (TestLine, Header, KindsLine, Use, Scenario, Damaged)
        return [item for item in self.items if not isinstance(item, lines)]
