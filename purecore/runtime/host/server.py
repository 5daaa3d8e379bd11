"""Reads requests and answers them: in turn on the main thread, or each on a thread of its own if it says so."""

from __future__ import annotations

import gc
import json
import os
import sys
import threading
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, TextIO

from purecore.runtime.host.calling import Host, encoded
from purecore.runtime.host.debugger import Debugger
from purecore.runtime.host.failures import Message
from purecore.runtime.host.output import Transcriber
from purecore.runtime.host.values import parse_request

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

MOST_THREADS = 1024
# About the size of a small object.
_BYTES_A_BLOCK = 64


def serve(spec: str) -> None:
    # The protocol moves off the standard streams, so that the target may print and cannot read our requests.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    server = _Server(spec, replies)
    for line in requests:
        server.take(parse_request(line.decode()))


class _Server:
    def __init__(self, spec: str, replies: IO[bytes]) -> None:
        self._replies, self._lock = replies, threading.Lock()
        self._transcriber = Transcriber()
        self._host = Host(spec, Path.cwd(), self._write, self._transcriber.said)

    def take(self, request: Message) -> None:
        host = self._host
        if request["op"] == "start":
            self._prepare(request.get("python", {}))
        if request["op"] == "heap":
            gc.collect()
            self._write(request, {"result": sys.getallocatedblocks() * _BYTES_A_BLOCK})
        elif request["op"] == "measured":
            self._save_measures()
            self._write(request, {})
        elif request["op"] == "debug":
            host.debug(request["name"], self._debugger)
            self._write(request, {})
        elif request.get("concurrent"):
            host.admit(request)
            use, threads = request.get("objects", {}), self._threads
            scope = None if use.get("shared") else use.get("scope")
            (host.objects.thread_for(scope) if scope else threads).submit(host.answer, request)
        else:
            host.admit(request)
            host.answer(request)

    def _prepare(self, settings: Message) -> None:
        self._debugger = Debugger(settings.get("terminal"), self._pause)
        if settings.get("coverage"):
            from purecore.runtime.host.measuring import start_measuring

            self._save_measures = start_measuring(settings["coverage"])

    def _pause(self, terminal: TextIO) -> None:
        self._transcriber.terminal = terminal
        self._send(json.dumps({"id": 0, "paused": True}))

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        from concurrent.futures import ThreadPoolExecutor

        # Threads take turns far more often than usual, to bring out races.
        sys.setswitchinterval(1e-5)
        return ThreadPoolExecutor(MOST_THREADS)

    def _write(self, request: Message, reply: Message) -> None:
        self._send(encoded(request, reply))

    def _send(self, line: str) -> None:
        with self._lock:
            self._replies.write(line.encode() + b"\n")
            self._replies.flush()
