"""The rules of the protocol's life cycle that pygls leaves to each server."""

from __future__ import annotations

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol, lsp_method


class Protocol(LanguageServerProtocol):
    """Every request gets an answer, even one that is malformed or comes at the wrong time."""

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
