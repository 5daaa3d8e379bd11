"""Connects the protocol's messages to the session."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

import purecore
from purecore.grammar.nodes.document import Document
from purecore.lsp import actions, navigation, outline
from purecore.lsp.analyst import AnalysisFailed, analyse
from purecore.lsp.completion import complete
from purecore.lsp.formatting import formatted
from purecore.lsp.hover import hover
from purecore.lsp.names import reference_at
from purecore.lsp.places import path_of
from purecore.lsp.session import Session, is_config_path
from purecore.model.source import Source
from purecore.semantics.declarations.symbols import Reference
from purecore.workspace import Checked

_Handler = TypeVar("_Handler", bound=Callable[..., Any])

# How long typing must pause before the slow stages start.
_PAUSE_SECONDS = 0.3


class _Cursor(NamedTuple):
    checked: Checked
    source: Source
    offset: int


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("purecore", purecore.__version__)
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._analyses: dict[Path, asyncio.Task[None]] = {}
        self._one_at_a_time = asyncio.Lock()
        for method, options, handler in _HANDLERS:
            self.feature(method, options)(handler)

    @cached_property
    def session(self) -> Session:
        encoding = self.workspace.position_encoding or types.PositionEncodingKind.Utf16
        return Session(types.PositionEncodingKind(encoding).value)

    @property
    def folders(self) -> list[Path]:
        uris = [folder.uri for folder in self.workspace.folders.values()] or filter(None, [self.workspace.root_uri])
        return [path_of(uri) for uri in uris]

    def changed(self, roots: Iterable[Path], uri: str | None = None) -> None:
        """Publish what the fast stages found, and start the slow ones again."""
        roots = set(roots)
        for root in [root for root in self._analyses if root in roots or root not in self.session.roots]:
            self._analyses.pop(root).cancel()
        self._publish(uri)
        for root in roots:
            checked = self.session.roots[root]
            if checked.program is not None and not checked.has_errors:
                self._analyses[root] = asyncio.ensure_future(self._analyse(root))

    async def _analyse(self, root: Path) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        async with self._one_at_a_time:
            try:
                findings = await analyse(root, {path: source.text for path, source in self.session.buffers.items()})
            except AnalysisFailed as error:
                self.window_log_message(types.LogMessageParams(types.MessageType.Error, f"Analysing {root}: {error}"))
                return
        self.session.accept(root, findings)
        self._publish()

    def _publish(self, edited: str | None = None) -> None:
        """Send what has changed. The buffer that was edited always gets an answer, and gets it last."""
        session = self.session
        now = {
            uri: [actions.editor_diagnostic(each, session.places) for each in found]
            for uri, found in session.diagnostics().items()
        }
        uris = [uri for uri in now | self._published if uri != edited and now.get(uri) != self._published.get(uri)]
        for uri in [*uris, *filter(None, [edited])]:
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, now.get(uri, []), session.versions.get(uri))
            )
        self._published = now

    def cursor(self, uri: str, position: types.Position) -> _Cursor | None:
        checked, source = self.session.checked(uri), self.session.buffers.get(path_of(uri))
        return _Cursor(checked, source, self.session.places.offset(source, position)) if checked and source else None

    def reference(self, params: Any) -> Reference | None:
        at = self.cursor(params.text_document.uri, params.position)
        return reference_at(at.checked, at.source.path, at.offset) if at else None

    def document(self, params: Any) -> tuple[Checked, Document] | None:
        uri = params.text_document.uri
        checked = None if is_config_path(path_of(uri)) else self.session.checked(uri)
        return (checked, checked.document) if checked and checked.document else None


_HANDLERS: list[tuple[str, Any, Callable[..., Any]]] = []


def _handles(method: str, options: Any = None) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        _HANDLERS.append((method, options, handler))
        return handler

    return register


@_handles(types.INITIALIZED)
def _initialized(ls: Server, params: types.InitializedParams) -> None:
    workspace = ls.client_capabilities.workspace
    if workspace and workspace.did_change_watched_files and workspace.did_change_watched_files.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*.{pcore,pct,yaml,yml}")])
        registration = types.Registration("sources", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([registration]))


@_handles(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    opened = params.text_document
    ls.changed(ls.session.open(opened.uri, opened.text, opened.version), opened.uri)


@_handles(types.TEXT_DOCUMENT_DID_CHANGE)
def _edited(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    edited = params.text_document
    ls.changed(ls.session.edit(edited.uri, params.content_changes, edited.version), edited.uri)


@_handles(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.changed(ls.session.close(params.text_document.uri), params.text_document.uri)


@_handles(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(ls: Server, params: types.DidChangeWatchedFilesParams) -> None:
    # Saving a buffer changes nothing that the session sees.
    paths = [path for change in params.changes if (path := path_of(change.uri)) not in ls.session.buffers]
    ls.changed(ls.session.refresh(paths))


@_handles(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", "(", "=", '"']))
def _completion(ls: Server, params: types.CompletionParams) -> types.CompletionList | None:
    at = ls.cursor(params.text_document.uri, params.position)
    return types.CompletionList(False, complete(*at, ls.session.places)) if at else None


@_handles(types.TEXT_DOCUMENT_HOVER)
def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    at = ls.cursor(params.text_document.uri, params.position)
    if at and (found := hover(*at, ls.session.summaries.get(at.checked.path, {}))):
        return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, found[0]), ls.session.places.range(found[1]))
    return None


@_handles(types.TEXT_DOCUMENT_DEFINITION)
def _definition(ls: Server, params: types.DefinitionParams) -> types.Location | None:
    at = ls.cursor(params.text_document.uri, params.position)
    return navigation.definition(ls.session, at.checked, at.source.path, at.offset) if at else None


@_handles(types.TEXT_DOCUMENT_REFERENCES)
def _references(ls: Server, params: types.ReferenceParams) -> list[types.Location] | None:
    if (target := ls.reference(params)) is None:
        return None
    places = ls.session.places
    found = map(places.location, navigation.appearances(ls.session, target, ls.folders))
    return [each for each in found if params.context.include_declaration or each != places.location(target.definition)]


@_handles(types.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare_rename(ls: Server, params: types.PrepareRenameParams) -> types.Range | None:
    target = ls.reference(params)
    return ls.session.places.range(target.span) if target else None


@_handles(types.TEXT_DOCUMENT_RENAME)
def _rename(ls: Server, params: types.RenameParams) -> types.WorkspaceEdit | None:
    target = ls.reference(params)
    try:
        return navigation.rename(ls.session, target, params.new_name, ls.folders) if target else None
    except navigation.CannotRename as reason:
        raise JsonRpcException(str(reason), types.LSPErrorCodes.RequestFailed) from None


@_handles(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _symbols(ls: Server, params: types.DocumentSymbolParams) -> list[types.DocumentSymbol] | None:
    found = ls.document(params)
    return outline.symbols(*found, ls.session.places) if found else None


@_handles(types.TEXT_DOCUMENT_FOLDING_RANGE)
def _folds(ls: Server, params: types.FoldingRangeParams) -> list[types.FoldingRange] | None:
    found = ls.document(params)
    return outline.folds(found[1]) if found else None


@_handles(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, outline.LEGEND)
def _semantic_tokens(ls: Server, params: types.SemanticTokensParams) -> types.SemanticTokens | None:
    found = ls.document(params)
    return outline.semantic_tokens(*found, ls.session.places) if found else None


@_handles(types.TEXT_DOCUMENT_FORMATTING)
def _formatting(ls: Server, params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    if (found := ls.document(params)) is None:
        return None
    source = found[1].source
    text = formatted(found[1])
    whole = ls.session.places.range(source.span(0, len(source.text)))
    return [] if text is None or text == source.text else [types.TextEdit(whole, text)]


@_handles(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(code_action_kinds=actions.KINDS))
def _code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction] | None:
    uri, places = params.text_document.uri, ls.session.places
    if (at := ls.cursor(uri, params.range.start)) is None:
        return None
    diagnostics = ls.session.diagnostics().get(uri, [])
    offered = [
        *actions.quick_fixes(diagnostics, params.range, places),
        *actions.add_tests(*at, places.offset(at.source, params.range.end), places),
        *actions.fix_all(diagnostics, places),
    ]
    wanted = tuple(params.context.only or [""])
    return [action for action in offered if (action.kind or "").startswith(wanted)]
