"""Sends a request's bytes over aiohttp's pool of connections, and reads the response with its parser.

A `ClientSession` would double the cost of a call, mostly for what a test must not have: cookies that are kept,
redirects that are followed and requests that are repeated.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import aiohttp
from aiohttp.http import HttpProcessingError

from purecore.runtime.calls import LARGEST_REPLY
from purecore.runtime.targets.outgoing import Outgoing

# An idle connection is given up before a server is likely to close it under a new request.
_IDLE_SECONDS = 0.9
# As much as browsers read.
_LONGEST_HEADER = 256 * 1024
_NO_TIMEOUT = aiohttp.ClientTimeout(total=None)
_SWITCHING_PROTOCOLS = 101


class Incoming(NamedTuple):
    """`body` is decompressed. It is None if it is longer than `LARGEST_REPLY`."""

    status: int
    headers: Mapping[str, str]
    body: bytearray | None


class Connections:
    def __init__(self) -> None:
        self._pool = aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS)

    async def exchange(self, request: Outgoing) -> Incoming:
        """Raises `aiohttp.ClientError` or `OSError` if no whole response comes."""
        connection = await self._pool.connect(request.described, [], _NO_TIMEOUT)
        while connection.protocol is not None and len(connection.protocol):
            # A response came while it was idle, and would be taken for this request's.
            connection.close()
            connection = await self._pool.connect(request.described, [], _NO_TIMEOUT)
        protocol, transport = connection.protocol, connection.transport
        is_reusable = False
        try:
            if protocol is None or transport is None or transport.is_closing():
                raise aiohttp.ServerDisconnectedError
            protocol.set_response_params(
                skip_payload=request.described.method == "HEAD",
                read_until_eof=True,
                max_line_size=_LONGEST_HEADER,
                max_field_size=_LONGEST_HEADER,
            )
            transport.write(request.data)
            head, stream = await protocol.read()
            while 100 <= head.code < 200 and head.code != _SWITCHING_PROTOCOLS:
                head, stream = await protocol.read()
            body = bytearray()
            while chunk := await stream.readany():
                body += chunk
                if len(body) > LARGEST_REPLY:
                    return Incoming(head.code, head.headers, None)
            # After a 5xx many servers close the connection unannounced, which must not cost the next call its answer.
            # One that has answered early may never read the rest of the request.
            is_last = head.code >= 500 or "close" in request.described.headers.get("Connection", "").lower()
            is_reusable = not (is_last or transport.is_closing() or transport.get_write_buffer_size())
            return Incoming(head.code, head.headers, body)
        except HttpProcessingError as error:
            cause = error.message.partition("\n")[0].rstrip(":.")
            raise aiohttp.ClientError(f"the response is not valid HTTP ({cause})") from error
        finally:
            if is_reusable:
                connection.release()
            else:
                if transport is not None and not transport.is_closing() and transport.get_write_buffer_size():
                    transport.abort()
                connection.close()

    async def close(self) -> None:
        await self._pool.close()
