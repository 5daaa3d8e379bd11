"""A process that the runtime starts, with all that it starts in turn. None outlives the runtime."""

from __future__ import annotations

import asyncio
import os
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from purecore.runtime.results import Unrunnable

STARTING_SECONDS = 30
_STOPPING_SECONDS = 3
_KEPT_OUTPUT = 2**20
# Its input closes however the runtime ends, even by SIGKILL.
_GUARDIAN = 'read line; kill -s KILL -- "-$0"'


class Folders(NamedTuple):
    """A process starts in `folder`, or else in the current one, and may use `scratch` until the run ends."""

    folder: Path | None
    scratch: Path


class Output:
    """The latest of what a target has printed, across restarts."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        # How much of it the latest process printed.
        self._latest = 0

    def begin(self) -> None:
        self._latest = 0

    def add(self, data: bytes) -> None:
        self._bytes += data
        self._latest += len(data)
        if len(self._bytes) > 2 * _KEPT_OUTPUT:
            # From the start of a line, since half a secret could not be masked.
            del self._bytes[: self._bytes.find(b"\n", len(self._bytes) - _KEPT_OUTPUT) + 1 or len(self._bytes)]

    def text(self) -> str:
        return self._bytes.decode("utf-8", "replace")

    def ending(self) -> str:
        """The latest process's last words."""
        latest = self._bytes[max(len(self._bytes) - self._latest, 0) :]
        lines = latest.decode("utf-8", "replace").rstrip().splitlines()[-15:]
        return " It printed:\n" + "\n".join(f"  {line}" for line in lines) if lines else ""


class Child(asyncio.SubprocessProtocol):
    """Standard output goes to `on_data` if there is one. `ended` is done once all its output has been read."""

    def __init__(self, output: Output, on_data: Callable[[bytes], None] | None) -> None:
        self._output = output
        self._on_data = on_data or output.add
        self.ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    @classmethod
    async def start(
        cls, command: Sequence[str], folders: Folders, output: Output, on_data: Callable[[bytes], None] | None = None
    ) -> Child:
        if os.name != "posix":
            raise Unrunnable("Starting a target needs Linux, macOS or WSL.")
        environment = os.environ | {"PURECORE_SCRATCH": str(folders.scratch), "PYTHONUNBUFFERED": "1"}
        output.begin()
        # In a session of its own it does not hear Ctrl-C, so it is still there for the clean-up.
        _, child = await asyncio.get_running_loop().subprocess_exec(
            lambda: cls(output, on_data), *command, env=environment, cwd=folders.folder, start_new_session=True
        )
        return child

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.SubprocessTransport", transport)
        self._input = cast("asyncio.WriteTransport", self._transport.get_pipe_transport(0))
        self._pid = self._transport.get_pid()
        self._guardian = subprocess.Popen(
            ["sh", "-c", _GUARDIAN, str(self._pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        (self._on_data if fd == 1 else self._output.add)(data)

    def process_exited(self) -> None:
        self.signal(signal.SIGKILL)
        # A descendant in another group may hold the pipes open.
        asyncio.get_running_loop().call_later(0.5, self.connection_lost, None)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.ended.done():
            self._transport.close()
            self._guardian.kill()
            self._guardian.communicate()
            self.ended.set_result(None)

    @property
    def running(self) -> bool:
        return self._transport.get_returncode() is None

    @property
    def ending(self) -> str:
        """Completes "the target ..."."""
        status = self._transport.get_returncode() or 0
        return f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"

    def write(self, data: bytes) -> None:
        if not self._input.is_closing():
            self._input.write(data)

    def signal(self, number: int) -> None:
        if not self.ended.done():
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, number)

    async def kill(self) -> None:
        self.signal(signal.SIGKILL)
        await asyncio.wait([self.ended])

    async def stop(self) -> None:
        """Give it the chance to end by itself: by closing its input if it reads requests, or else with SIGTERM."""
        self._input.close()
        if self._on_data == self._output.add:
            self.signal(signal.SIGTERM)
        await asyncio.wait([self.ended], timeout=_STOPPING_SECONDS)
        await self.kill()

    def memory(self) -> int:
        """The resident bytes of the process and its descendants."""
        import psutil

        total = 0
        with suppress(psutil.Error):
            root = psutil.Process(self._pid)
            for process in (root, *root.children(recursive=True)):
                total += process.memory_info().rss
        return total
