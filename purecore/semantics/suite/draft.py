"""What the passes share: one file's inputs, and the meaning found in it so far."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from purecore.grammar.nodes.document import Document
from purecore.grammar.nodes.lines import Header, KindsLine, TestLine
from purecore.model.plan.settings import IDENTITY_KEYS, Kind
from purecore.model.plan.suite import ScenarioRequest, TestRequest

if TYPE_CHECKING:
    from purecore.semantics.incremental.declared import Declared
    from purecore.semantics.suite.config import Config

SUITE_KEYWORDS = frozenset({*IDENTITY_KEYS, *Kind, "kinds", "Entity", "Input", "Run", "Expect", "Kinds"})


def is_library(document: Document) -> bool:
    """Whether a file has no header, test line or scenario, not even a broken one."""
    if any(isinstance(item, Header | KindsLine | TestLine) for item in document.items) or document.scenarios:
        return False
    return not any(item.keyword in SUITE_KEYWORDS for item in document.damaged)


class Draft:
    """Each pass reads what the earlier ones set, and sets its own part.

    `libraries` are the used files, dependencies first; `incomplete` says that one could not be read. `memo` lasts
    from one edit of the file to the next, and with `in_place` the types that it holds may be altered.
    """

    def __init__(
        self,
        document: Document,
        config: Config | None,
        libraries: Sequence[Document],
        memo: dict[object, object],
        incomplete: bool,
        in_place: bool,
    ) -> None:
        self.document = document
        self.config = config
        self.libraries = libraries
        self.memo = memo
        self.incomplete = incomplete
        self.in_place = in_place
        self.is_library = is_library(document)
        self._damaged_keywords = {item.keyword for item in document.damaged}

        self.declared: Declared | None = None
        self.identity: dict[str, str] = {}
        self.required_kinds: tuple[Kind, ...] = tuple(Kind)
        self.tests: list[tuple[TestLine, TestRequest]] = []
        self.scenarios: list[ScenarioRequest] = []

    def may_have_lost(self, keyword: str) -> bool:
        """Whether a line with this keyword may be among those that could not be read, which are already reported."""
        return keyword in self._damaged_keywords
