"""An editor's side of the protocol, with its own arithmetic for positions."""

import asyncio
import re

import pytest_lsp
from lsprotocol import types

from tests.support import COMMAND

_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}


async def start_server():
    client = await pytest_lsp.ClientServerConfig(server_command=[*COMMAND, "lsp"]).start()
    client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: None)
    return client


class Editor:
    """In a text given to `open`, `‸` marks the cursor."""

    def __init__(self, client, folder, encoding):
        self.client, self.folder, self.encoding = client, folder, encoding
        self.texts, self.versions, self.cursor = {}, {}, None

    def uri(self, name):
        return (self.folder / name).as_uri()

    def identifier(self, name="a.pcore"):
        return types.TextDocumentIdentifier(self.uri(name))

    def position(self, text, offset):
        codec, size = _UNITS[self.encoding]
        lines = re.split(r"\r\n|\r|\n", text[:offset])
        return types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // size)

    def offset(self, text, position):
        codec, size = _UNITS[self.encoding]
        start = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))][position.line]
        return start + len(text[start:].encode(codec)[: position.character * size].decode(codec))

    def text(self, uri):
        name = uri.rpartition("/")[2]
        return self.texts[name] if name in self.texts else (self.folder / name).read_bytes().decode()

    def marked(self, uri, where):
        text = self.text(uri)
        return text[self.offset(text, where.start) : self.offset(text, where.end)]

    def changes(self, edit):
        return edit.changes or {each.text_document.uri: each.edits for each in edit.document_changes}

    def edited(self, uri, edits):
        original = text = self.text(uri)
        for edit in sorted(edits, key=lambda each: each.range.start, reverse=True):
            start, end = (self.offset(original, each) for each in (edit.range.start, edit.range.end))
            text = text[:start] + edit.new_text + text[end:]
        return text

    async def open(self, text, name="a.pcore"):
        if "‸" in text:
            self.cursor = {"text_document": self.identifier(name), "position": self.position(text, text.index("‸"))}
        self.texts[name], self.versions[name] = text.replace("‸", ""), 1
        item = types.TextDocumentItem(self.uri(name), "pcore", 1, self.texts[name])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await self.settle()

    def send_change(self, start, end, new, name="a.pcore"):
        text = self.texts[name]
        change = types.TextDocumentContentChangePartial(
            types.Range(self.position(text, start), self.position(text, end)), new
        )
        self.texts[name] = text[:start] + new + text[end:]
        self.versions[name] += 1
        identifier = types.VersionedTextDocumentIdentifier(self.versions[name], self.uri(name))
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(identifier, [change]))

    async def change(self, start, end, new, name="a.pcore"):
        self.send_change(start, end, new, name)
        await self.settle()

    async def replace(self, old, new, name="a.pcore"):
        start = self.texts[name].index(old)
        await self.change(start, start + len(old), new, name)

    async def close(self, name):
        del self.texts[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.identifier(name)))
        await self.settle()

    async def settle(self):
        """The server answers in order, so after this it has dealt with every notification."""
        await self.client.text_document_folding_range_async(types.FoldingRangeParams(self.identifier("none.pcore")))

    def found(self, name="a.pcore"):
        uri = self.uri(name)
        return [(each.code, self.marked(uri, each.range)) for each in self.client.diagnostics.get(uri, ())]

    async def until(self, condition):
        """For what the slow stages bring."""
        async with asyncio.timeout(120):
            while not (await result if asyncio.iscoroutine(result := condition()) else result):
                await asyncio.sleep(0.05)
