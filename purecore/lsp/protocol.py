"""The rules of the protocol's life cycle that pygls leaves to each server."""

from __future__ import annotations

from enum import EnumType
from inspect import isawaitable
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol, lsp_method


class Protocol(LanguageServerProtocol):
    """Every request gets an answer, even one that is malformed or comes at the wrong time."""

    def __init__(self, server: Any, converter: Any) -> None:
        # A later protocol may add a value to an enumeration, and that must not make a message invalid.
        for enum in (each for each in vars(types).values() if isinstance(each, EnumType)):
            converter.register_structure_hook(enum, lambda value, known: next((x for x in known if x == value), value))
        super().__init__(server, converter)

    @property
    def was_shut_down(self) -> bool:
        return self._shutdown

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)  # type: ignore[no-untyped-call, unused-ignore]
        except JsonRpcInvalidParams:
            if "id" not in data or "method" not in data:
                raise
            self.refuse(
                data["id"], types.ErrorCodes.InvalidParams, f"These are not the parameters of {data['method']}."
            )
            return None

    def handle_message(self, message: Any) -> None:
        if isinstance(message, dict | list | str | int | float):
            request = message.get("id") if isinstance(message, dict) else None
            self.refuse(request, types.ErrorCodes.InvalidRequest, "This is not one message of JSON-RPC 2.0.")
            return
        method = getattr(message, "method", None)
        if method in (None, types.EXIT):
            refusal = None
        elif self._shutdown:
            refusal = types.ErrorCodes.InvalidRequest, "The server has been shut down."
        elif self._workspace is None and method != types.INITIALIZE:
            refusal = types.ErrorCodes.ServerNotInitialized, "The server has not been initialized."
        elif self._workspace is not None and method == types.INITIALIZE:
            refusal = types.ErrorCodes.InvalidRequest, "The server has already been initialized."
        else:
            refusal = None
        if refusal and hasattr(message, "id"):
            self.refuse(message.id, *refusal)
        elif not refusal and message is not None:
            super().handle_message(message)

    def refuse(self, request: Any, code: types.ErrorCodes, reason: str) -> None:
        # pygls would leave out an id that is null.
        self._send_data({"jsonrpc": self.VERSION, "id": request, "error": {"code": code.value, "message": reason}})

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        """pygls would keep a future for each edit, and a copy of the text whose lines also break at U+2028."""
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> Any:  # type: ignore[override]
        """pygls would run the command as a task of its own, which goes on when the request is cancelled."""
        handler, arguments, named = next(super().lsp_workspace__execute_command(params))
        result = handler(*arguments, **named or {})
        return await result if isawaitable(result) else result
