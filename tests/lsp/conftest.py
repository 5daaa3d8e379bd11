"""One real server for each position encoding, over standard input and output."""

import pytest_asyncio
import pytest_lsp
from lsprotocol import types

from tests.support import COMMAND
from tests.support.editor import Editor


@pytest_asyncio.fixture(scope="session", loop_scope="session", params=["utf-16", "utf-8"])
async def server(request):
    client = await pytest_lsp.ClientServerConfig(server_command=[*COMMAND, "lsp"]).start()
    capabilities = types.ClientCapabilities(general=types.GeneralClientCapabilities(position_encodings=[request.param]))
    result = await client.initialize_session(types.InitializeParams(capabilities))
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
    assert (client.messages, client.log_messages) == ([], [])
