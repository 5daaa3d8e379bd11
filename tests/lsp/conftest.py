"""One real server for each position encoding, over standard input and output."""

import pytest_asyncio
import pytest_lsp
from lsprotocol import types

from tests.support.editor import Editor, start_server

# The capabilities are those of an editor that chooses each encoding.
CLIENTS = {"utf-16": "visual-studio-code", "utf-8": "neovim"}


@pytest_asyncio.fixture(scope="session", loop_scope="session", params=CLIENTS)
async def server(request):
    client = await start_server()
    result = await client.initialize_session(
        types.InitializeParams(pytest_lsp.client_capabilities(CLIENTS[request.param]))
    )
    assert result.capabilities.position_encoding == request.param
    yield client, request.param
    await client.shutdown_session()
    await client.stop()


@pytest_asyncio.fixture(loop_scope="session")
async def editor(server, tmp_path):
    client, encoding = server
    editor = Editor(client, tmp_path, encoding)
    yield editor
    for name in list(editor.texts):
        await editor.close(name)
    complaints = client.messages + client.log_messages
    client.messages, client.log_messages = [], []
    assert complaints == []
