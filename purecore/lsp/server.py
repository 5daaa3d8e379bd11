"""Connects the protocol's messages to the session."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

import purecore
from purecore.grammar.nodes.document import Document
from purecore.lsp import actions, colours, lenses, navigation, outline, plain
from purecore.lsp.analyst import AnalysisFailed, analysis
from purecore.lsp.completion import complete
from purecore.lsp.formatting import formatted
from purecore.lsp.hover import hover, plain_text
from purecore.lsp.names import reference_at
from purecore.lsp.places import path_of
from purecore.lsp.protocol import Protocol
from purecore.lsp.scans import Scans
from purecore.lsp.session import Session, is_config_path
from purecore.model.source.spans import Source
from purecore.semantics.incremental.symbols import Reference
from purecore.workspace import Checked
from purecore.workspace.files import real_path

_Handler = TypeVar("_Handler", bound=Callable[..., Any])

# How long typing must pause before the slow stages start.
_PAUSE_SECONDS = 0.3
# Long enough to read a message that has already been sent, and too short to be felt.
_GATHER_SECONDS = 0.002
_DISK_SECONDS = 1


class _Cursor(NamedTuple):
    checked: Checked
    source: Source
    offset: int


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("purecore", purecore.__version__, protocol_cls=Protocol)
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._edited: dict[str, None] = {}
        self._refresh: asyncio.TimerHandle | None = None
        self._analyses: dict[Path, asyncio.Task[None]] = {}
        self._one_at_a_time = asyncio.Lock()
        for method, options, handler in _HANDLERS:
            self.feature(method, options)(handler)
        self.command(plain.APPLY_EDIT)(_apply_edit)
        self.command(lenses.RUN_TEST)(_run_test)

    @cached_property
    def session(self) -> Session:
        encoding = self.workspace.position_encoding or types.PositionEncodingKind.Utf16
        return Session(types.PositionEncodingKind(encoding).value)

    @property
    def folders(self) -> list[Path]:
        uris = [folder.uri for folder in self.workspace.folders.values()] or filter(None, [self.workspace.root_uri])
        return [path_of(uri) for uri in uris]

    def report_server_error(self, error: Exception, source: Any) -> None:
        if isinstance(error, json.JSONDecodeError | UnicodeDecodeError):
            self.protocol.refuse(None, types.ErrorCodes.ParseError, f"A message is not JSON: {error}")
        else:
            super().report_server_error(error, source)

    def client_has(self, capability: str) -> Any:
        return get_capability(self.client_capabilities, capability)

    def changed(self, uri: str) -> None:
        """A buffer has changed. Edits that are already waiting behind this one are checked with it."""
        self._edited[uri] = None
        if self._refresh:
            self._refresh.cancel()
        self._refresh = asyncio.get_running_loop().call_later(_GATHER_SECONDS, self.catch_up)

    def watch_disk(self) -> None:
        asyncio.get_running_loop().call_later(_DISK_SECONDS, self.watch_disk)
        self.session.look_at_disk()
        self.catch_up()

    def catch_up(self) -> None:
        """Publish what the fast stages find after the changes so far, and start the slow ones again."""
        session = self.session
        if not session.touched or self.protocol.was_shut_down:
            return
        known, roots = set(session.project_faults), session.refresh()
        for fault in session.project_faults - known:
            self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, fault))
        for root in [root for root in self._analyses if root in roots or root not in session.roots]:
            self._analyses.pop(root).cancel()
        self._publish()
        for root in roots:
            if session.roots[root].program is not None:
                self._analyses[root] = asyncio.ensure_future(self._analyse(root))

    async def _analyse(self, root: Path) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        session = self.session
        try:
            async with self._one_at_a_time, analysis(root, session.buffers, session.settings[root]) as next_answer:
                session.finished[root] = await next_answer()
                # If an edit has come meanwhile, this drops what is now stale.
                self.catch_up()
                self._publish()
                session.summaries[root] = await next_answer()
        except AnalysisFailed as error:
            self.window_log_message(types.LogMessageParams(types.MessageType.Error, f"Analysing {root}: {error}"))

    def _publish(self) -> None:
        """Send what has changed. A buffer that was edited always gets an answer, and gets it last."""
        if self.protocol.was_shut_down:
            return
        session, edited = self.session, self._edited
        with_notes = bool(self.client_has("text_document.publish_diagnostics.related_information"))
        now = {
            uri: [actions.editor_diagnostic(each, session.places, with_notes=with_notes) for each in found]
            for uri, found in session.diagnostics().items()
        }
        uris = [uri for uri in now | self._published if uri not in edited and now.get(uri) != self._published.get(uri)]
        for uri in [*uris, *edited]:
            self.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, now.get(uri, []), session.places.versions.get(uri))
            )
        self._published, self._edited = now, {}

    def cursor(self, uri: str, position: types.Position) -> _Cursor | None:
        self.catch_up()
        checked, source = self.session.checked(uri), self.session.buffers.get(path_of(uri))
        return _Cursor(checked, source, self.session.places.offset(source, position)) if checked and source else None

    def reference(self, params: Any) -> Reference | None:
        at = self.cursor(params.text_document.uri, params.position)
        return reference_at(at.checked, at.source.path, at.offset) if at else None

    def document(self, params: Any) -> tuple[Checked, Document] | None:
        self.catch_up()
        uri = params.text_document.uri
        checked = None if is_config_path(path_of(uri)) else self.session.checked(uri)
        return (checked, checked.document) if checked and checked.document else None

    def scans(self, checked: Checked) -> Scans:
        return self.session.scans.setdefault(checked.path, Scans())


_HANDLERS: list[tuple[str, Any, Callable[..., Any]]] = []


def _handles(method: str, options: Any = None) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        _HANDLERS.append((method, options, handler))
        return handler

    return register


@_handles(types.INITIALIZE)
def _initialize(ls: Server, params: types.InitializeParams) -> None:
    ls.session.places.takes_versions = bool(ls.client_has("workspace.workspace_edit.document_changes"))
    if not ls.client_has("text_document.code_action.code_action_literal_support"):
        del ls.protocol.fm.feature_options[types.TEXT_DOCUMENT_CODE_ACTION]


@_handles(types.INITIALIZED)
def _initialized(ls: Server, params: types.InitializedParams) -> None:
    ls.watch_disk()
    if ls.client_has("workspace.did_change_watched_files.dynamic_registration"):
        options = types.DidChangeWatchedFilesRegistrationOptions(
            [types.FileSystemWatcher("**/*.{pcore,pct,yaml,yml,toml}")]
        )
        registration = types.Registration("sources", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([registration]))


@_handles(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    opened = params.text_document
    # An editor sends all that it takes for YAML, such as `CITATION.cff` or a buffer that was never saved.
    if opened.language_id == "yaml" and not is_config_path(path_of(opened.uri)):
        return
    ls.session.open(opened.uri, opened.text, opened.version)
    ls.changed(opened.uri)


@_handles(types.TEXT_DOCUMENT_DID_CHANGE)
def _edited(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    edited = params.text_document
    if ls.session.is_open(edited.uri):
        ls.session.edit(edited.uri, params.content_changes, edited.version)
        ls.changed(edited.uri)


@_handles(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    if ls.session.is_open(uri := params.text_document.uri):
        ls.session.close(uri)
        ls.changed(uri)


@_handles(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(ls: Server, params: types.DidChangeWatchedFilesParams) -> None:
    # Saving a buffer changes nothing that the session sees.
    ls.session.touched |= {real_path(path_of(change.uri)) for change in params.changes} - set(
        ls.session.places.open_uris
    )
    ls.catch_up()


@_handles(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", "(", "=", '"']))
def _completion(ls: Server, params: types.CompletionParams) -> types.CompletionList | None:
    if (at := ls.cursor(params.text_document.uri, params.position)) is None:
        return None
    items = complete(*at, ls.session.places)
    if ls.client_has("text_document.completion.completion_item_kind.value_set") is None:
        plain.use_first_icons(items)
    return types.CompletionList(False, items)


@_handles(types.TEXT_DOCUMENT_HOVER)
def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    at = ls.cursor(params.text_document.uri, params.position)
    if not (at and (found := hover(*at, ls.session.summaries.get(at.checked.path, {})))):
        return None
    content = types.MarkupContent(types.MarkupKind.Markdown, found[0])
    if content.kind not in (ls.client_has("text_document.hover.content_format") or ()):
        content = types.MarkupContent(types.MarkupKind.PlainText, plain_text(found[0]))
    return types.Hover(content, ls.session.places.range(found[1]))


@_handles(types.TEXT_DOCUMENT_DEFINITION)
def _definition(ls: Server, params: types.DefinitionParams) -> types.Location | None:
    at = ls.cursor(params.text_document.uri, params.position)
    return navigation.definition(ls.session, at.checked, at.source.path, at.offset) if at else None


@_handles(types.TEXT_DOCUMENT_IMPLEMENTATION)
def _implementation(ls: Server, params: types.ImplementationParams) -> list[types.Location] | None:
    from purecore.lsp.implementations import implementations

    at = ls.cursor(params.text_document.uri, params.position)
    return list(map(ls.session.places.location, implementations(at.source, at.offset))) if at else None


@_handles(types.TEXT_DOCUMENT_CODE_LENS)
def _lenses(ls: Server, params: types.CodeLensParams) -> list[types.CodeLens] | None:
    found = ls.document(params)
    return list(lenses.lenses(found[0], params.text_document.uri, ls.session.places)) if found else None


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
def _rename(ls: Server, params: types.RenameParams) -> types.WorkspaceEdit:
    try:
        if (target := ls.reference(params)) is None:
            raise navigation.CannotRename("There is no name here that can be renamed.")
        return navigation.rename(ls.session, target, params.new_name, ls.folders)
    except navigation.CannotRename as reason:
        raise JsonRpcException(str(reason), types.LSPErrorCodes.RequestFailed) from None


@_handles(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _symbols(ls: Server, params: types.DocumentSymbolParams) -> types.DocumentSymbolResult:
    if (found := ls.document(params)) is None:
        return None
    symbols = outline.symbols(*found, ls.session.places)
    if ls.client_has("text_document.document_symbol.symbol_kind.value_set") is None:
        plain.use_first_kinds(symbols)
    is_nested = ls.client_has("text_document.document_symbol.hierarchical_document_symbol_support")
    return symbols if is_nested else plain.flattened(symbols, params.text_document.uri)


@_handles(types.TEXT_DOCUMENT_FOLDING_RANGE)
def _folds(ls: Server, params: types.FoldingRangeParams) -> list[types.FoldingRange] | None:
    found = ls.document(params)
    return outline.folds(found[1], ls.scans(found[0])) if found else None


@_handles(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, colours.LEGEND)
def _semantic_tokens(ls: Server, params: types.SemanticTokensParams) -> types.SemanticTokens | None:
    found = ls.document(params)
    return colours.semantic_tokens(*found, ls.scans(found[0]), ls.session.places) if found else None


@_handles(types.TEXT_DOCUMENT_FORMATTING)
def _formatting(ls: Server, params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    if (found := ls.document(params)) is None:
        return None
    source = found[1].source
    text = formatted(found[1])
    whole = ls.session.places.range(source.span(0, len(source.text)))
    return [] if text is None or text == source.text else [types.TextEdit(whole, text)]


@_handles(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(code_action_kinds=actions.KINDS))
def _code_actions(ls: Server, params: types.CodeActionParams) -> types.CodeActionResult:
    uri, places = params.text_document.uri, ls.session.places
    if (at := ls.cursor(uri, params.range.start)) is None:
        return None
    diagnostics = ls.session.diagnostics().get(uri, [])
    offered = [
        *actions.quick_fixes(diagnostics, params.range, places),
        *actions.add_tests(*at, places.offset(at.source, params.range.end), places),
        *actions.fix_all(diagnostics, places),
    ]
    # A kind stands for those under it too.
    wanted = tuple(kind and kind + "." for kind in params.context.only or [""])
    offered = [action for action in offered if ((action.kind or "") + ".").startswith(wanted)]
    if ls.client_has("text_document.code_action.code_action_literal_support"):
        return offered
    return plain.as_commands(offered) if ls.client_has("workspace.apply_edit") else None


async def _run_test(ls: Server, uri: str, kind: str, name: str, case: str, variant: str) -> str:
    path = path_of(uri)
    try:
        is_saved = path.read_text(encoding="utf-8-sig").splitlines() == ls.session.buffers[path].text.splitlines()
    except (OSError, ValueError, KeyError):
        is_saved = False
    has_passed, said = False, "Save the file first."
    if is_saved:
        has_passed, said = await lenses.run_test(path, kind, name, case, variant)
    ls.window_show_message(
        types.ShowMessageParams(types.MessageType.Info if has_passed else types.MessageType.Error, said)
    )
    if ls.client_has("workspace.code_lens.refresh_support"):
        ls.workspace_code_lens_refresh(None)
    return said


def _apply_edit(ls: Server, edit: types.WorkspaceEdit) -> None:
    ls.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit))
