"""The top-level names of a suite, and the memory that lets an edit re-check only what it touched."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, TypeAlias, TypeVar, cast

from purecore.grammar.nodes.document import Damaged
from purecore.grammar.nodes.lines import Word
from purecore.model.diagnostics import Code, Diagnostic, Label, Severity
from purecore.model.source import Span
from purecore.model.spelling import unknown_word
from purecore.model.types import Type
from purecore.semantics.declarations.codes import DeclarationCode
from purecore.semantics.declarations.symbols import Reference, Sort

_Result = TypeVar("_Result")
_Name: TypeAlias = tuple[Sort, str]
_WorkKey: TypeAlias = tuple[Hashable, int]


class Work:
    """One check of one declaration: what it found, and what it read in order to find it."""

    def __init__(self, scope: Scope, node: Any) -> None:
        self.scope = scope
        self.node = node
        self.result: Any = None
        self.diagnostics: list[Diagnostic] = []
        self.references: list[Reference] = []
        # How many errors stood in the way, those reported elsewhere included.
        self.setbacks = 0
        self.names_read: set[_Name] = set()
        self.work_read: set[_WorkKey] = set()

    def report(self, diagnostic: Diagnostic) -> None:
        self.diagnostics.append(diagnostic)
        self.setbacks += diagnostic.severity is Severity.ERROR

    def error(self, code: Code, message: str, span: Span, help: str = "") -> None:
        self.report(Diagnostic(code, message, span, help=help))

    def unknown(self, code: Code, message: str, word: Word, known: Iterable[str]) -> None:
        self.report(unknown_word(code, message, word.text, word.span, known))

    def clash(self, code: Code, message: str, span: Span, first: Span, label: str = "first here") -> None:
        self.report(Diagnostic(code, message, span, labels=(Label(first, label),)))

    def refer(self, span: Span, definition: Span | None, sort: Sort, type: Type | None = None) -> None:
        if definition is not None:
            self.references.append(Reference(span, definition, sort, type))

    def define(self, word: Word, sort: Sort, type: Type | None = None) -> None:
        self.refer(word.span, word.span, sort, type)

    def is_first(self, word: Word, seen: dict[str, Span], what: str) -> bool:
        """Add a name to those seen, or report that it is among them."""
        if word.text in seen:
            message = f"There is already {what} named `{word.text}`."
            self.clash(DeclarationCode.REPEATED_NAME, message, word.span, seen[word.text])
            return False
        seen[word.text] = word.span
        return True

    def only(self, lines: Iterable[_Result], keyword: str) -> _Result | None:
        """The one line of a sort that a body may have."""
        found: list[Any] = list(lines)
        for again in found[1:]:
            self.clash(
                DeclarationCode.REPEATED_LINE, f"`{keyword}` may stand only once here.", again.span, found[0].span
            )
        return found[0] if found else None

    def peek(self, sort: Sort, name: str) -> Any:
        """The node that declares a name, which may be `Damaged`, or None."""
        self.names_read.add((sort, name))
        return self.scope.nodes[sort].get(name)

    def find(self, sort: Sort, word: Word, also_known: Iterable[str] = ()) -> Any:
        """The node that declares a name. If there is none that can be read, it has been reported once."""
        node = self.peek(sort, word.text)
        if node is None and not self.scope.incomplete:
            message = f"No {sort} named `{word.text}` is declared."
            self.unknown(DeclarationCode.UNKNOWN_DECLARATION, message, word, [*also_known, *self.scope.nodes[sort]])
            return None
        if node is not None:
            self.refer(word.span, node.name.span, sort)
        if node is None or isinstance(node, Damaged):
            self.setbacks += 1
            return None
        return node

    def need(self, check: Callable[[Any, Work], _Result], node: Any) -> _Result:
        """The result of a check of another declaration."""
        self.work_read.add((check, id(node)))
        return self.scope.result(check, node)


class Scope:
    """`earlier` is the scope of the same file before an edit. Its work is kept where nothing that it read changed."""

    def __init__(
        self,
        nodes: Mapping[Sort, Mapping[str, Any]],
        declarations: Iterable[Any],
        *,
        suite_path: str,
        incomplete: bool,
        earlier: Scope | None,
    ) -> None:
        self.nodes = nodes
        self.suite_path = suite_path
        self.incomplete = incomplete
        # The named types that are on a cycle which has been reported. They read as `Any`.
        self.cut_types: set[str] = set()
        self.work: dict[_WorkKey, Work] = {}
        if earlier is not None:
            self._keep_from(earlier, {id(node) for node in declarations})

    def result(self, check: Callable[[Any, Work], _Result], node: Any) -> _Result:
        work = self.work.get((check, id(node)))
        if work is None:
            work = self.work[check, id(node)] = Work(self, node)
            work.result = check(node, work)
        return cast("_Result", work.result)

    def _keep_from(self, earlier: Scope, present: set[int]) -> None:
        rebound = {
            (sort, name)
            for sort, named in self.nodes.items()
            for name in named.keys() | earlier.nodes[sort].keys()
            if named.get(name) is not earlier.nodes[sort].get(name)
        }
        stale = set()
        for key, work in earlier.work.items():
            # Otherwise kept work would keep every earlier scope alive.
            work.scope = self
            # A suggestion depends on every name, so work that met an error is always done again.
            if work.setbacks or key[1] not in present or not work.names_read.isdisjoint(rebound):
                stale.add(key)
        self.work = dict(earlier.work)
        while stale:
            for key in stale:
                del self.work[key]
            stale = {key for key, work in self.work.items() if not work.work_read.isdisjoint(stale)}
