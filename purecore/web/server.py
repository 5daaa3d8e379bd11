"""Serves the application on a loopback port."""

from __future__ import annotations

import socket

import uvicorn

from purecore.web.app import create_app
from purecore.web.state import WorkbenchState

_LOOPBACK = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """With port 0, the system picks a free one. Requests wait in its queue until a server takes it over."""
    listener = socket.create_server((_LOOPBACK, port))
    # Connections inherit this. Without it, a body that follows its headers waits for the client's delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def link_to(listener: socket.socket, token: str) -> str:
    return f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}"


def create_server(bench: WorkbenchState, token: str) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(bench, token),
        lifespan="off",
        ws="none",
        log_level="error",
        # The log would show the token.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)
