"""A server, reached through each artifact's route."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Mapping
from time import perf_counter

import aiohttp
from yarl import URL

from purecore.model.http.media import essence
from purecore.model.http.operations import Operation, hold_on
from purecore.model.logic.artifacts import Artifact, Route
from purecore.model.values import Value
from purecore.runtime.calls import LARGEST_REPLY, Answer, Call, Reply, broken
from purecore.runtime.options import Options
from purecore.runtime.results import Unrunnable
from purecore.runtime.targets.base import Target
from purecore.runtime.targets.bodies import decoded, read_body
from purecore.runtime.targets.children import STARTING_SECONDS, Child, Folders, Output
from purecore.runtime.targets.connections import Connections, Incoming
from purecore.runtime.targets.outgoing import RequestBuilder
from purecore.runtime.targets.requests import curl_command

_REJECTS = (400, 422)


class HttpTarget(Target):
    def __init__(self, options: Options, hooks: Target | None, folders: Folders, output: Output) -> None:
        self._options, self._hooks, self._folders = options, hooks, folders
        self._url = URL(options.target)
        self._base = str(self._url).rstrip("/")
        self._requests = RequestBuilder(self._base, options.headers)
        self._output = output
        self._starting = asyncio.Lock()
        self._connections: Connections | None = None

    async def start(self) -> None:
        async with self._starting:
            if self._hooks is not None:
                await self._hooks.start()
            if self._options.serve is not None:
                if self.child is not None and self.child.running and self._connections is not None:
                    return
                await self._serve(self._options.serve)
            elif self._connections is not None:
                return
            elif cause := await self._why_unreachable():
                raise Unrunnable(f"Nothing answers at {self._base}: {cause}. Start the server, or use `--serve`.")
            self._connections = Connections()

    async def _serve(self, command: str) -> None:
        if self._connections is not None:
            # They led to the last process.
            await self._connections.close()
            self._connections = None
        if self.child is not None:
            await self.child.kill()
        elif not await self._why_unreachable():
            raise Unrunnable(f"Something already answers at {self._base}, so `--serve` cannot start the server there.")
        child = self.child = await Child.start(
            ["sh", "-c", command], self._folders, self._output, traceable=self.traceable
        )
        self.generation += 1
        deadline = perf_counter() + STARTING_SECONDS
        while await self._why_unreachable():
            await asyncio.wait([child.ended], timeout=0.02)
            if child.ended.done() or perf_counter() > deadline:
                cause = child.ending if child.ended.done() else f"was not listening after {STARTING_SECONDS} s"
                await child.kill()
                raise Unrunnable(f"The server for {self._base} {cause}.{self._output.ending()}")

    async def _why_unreachable(self) -> str:
        try:
            async with asyncio.timeout(self._options.timeout):
                _, writer = await asyncio.open_connection(self._url.raw_host, self._url.port)
        except TimeoutError:
            return "the connection timed out"
        except OSError as error:
            return "the connection was refused" if isinstance(error, ConnectionRefusedError) else str(error)
        writer.close()
        return ""

    async def call(self, call: Call) -> Reply:
        if call.artifact is None or (route := call.artifact.http) is None:
            form = f'action {call.name}(...) {{ http POST "/path" }}'
            return Reply(Answer.UNKNOWN, message=f"`{call.name}` has no `http` route. Declare one: `{form}`.")
        if reason := hold_on(call.artifact):
            return Reply(Answer.UNKNOWN, message=f"`{call.name}` is held. {reason}")
        if call.events is not None:
            return Reply(Answer.UNKNOWN, message=f"`{call.name}` waits for events, which a route cannot carry.")
        if self._connections is None or (self.child is not None and not self.child.running):
            try:
                await self.start()
            except Unrunnable as reason:
                return broken("not_started", str(reason))
        began = perf_counter()
        reply = await self._exchange(call, route)
        reply.seconds = perf_counter() - began
        if reply.code == "disconnected" and self.child is not None:
            # A server that is dying must be seen to be dead before the next call.
            await asyncio.wait([self.child.ended], timeout=0.1)
        return reply

    async def _exchange(self, call: Call, route: Route) -> Reply:
        assert self._connections is not None
        try:
            request = self._requests.build(call, route)
            async with asyncio.timeout(self._options.timeout):
                response = await self._connections.exchange(request)
        except TimeoutError:
            return broken("timeout", f"The server gave no response within {self._options.timeout:g} s.")
        except (aiohttp.ClientError, OSError) as error:
            return broken("disconnected", f"The request failed: {error or type(error).__name__}.")
        except (ValueError, RuntimeError) as error:
            return broken("unsendable", f"The request cannot be sent: {error}")
        assert call.artifact is not None
        return _reply(call.artifact, route, response)

    async def hook(self, hook: str, name: str = "", *arguments: Value) -> Reply:
        return Reply(Answer.UNKNOWN) if self._hooks is None else await self._hooks.hook(hook, name, *arguments)

    async def close(self) -> None:
        if self._connections is not None:
            await self._connections.close()
        if self.child is not None:
            await self.child.stop()
        if self._hooks is not None:
            await self._hooks.close()

    def printed(self) -> Iterator[str]:
        return self._output.lines()

    def repeat_command(self, call: Call, environment: Mapping[str, str]) -> str | None:
        if call.artifact is None or call.artifact.http is None:
            return None
        return curl_command(call, call.artifact.http, self._base, self._options.headers, environment)


def _reply(artifact: Artifact, route: Route, response: Incoming) -> Reply:
    status, headers, body = response
    if body is None:
        return broken("garbage", f"The response is longer than {LARGEST_REPLY >> 20} MiB.")
    content_type = headers.get("Content-Type", "")
    text, damage = decoded(body, content_type)
    reply = Reply(Answer.ACCEPTED, status=status, headers=headers, text=text)
    # An operation's success under a status that it does not list is a fault of the reply, and told with the others.
    takes_any = not route.ok or (isinstance(artifact, Operation) and status not in route.rejects)
    if not (status in route.ok or (takes_any and 200 <= status < 300)):
        reply.answer = Answer.REJECTED if status in (route.rejects or _REJECTS) else Answer.CRASHED
        reply.message = f"The status is {status}"
    reply.result, fault = read_body(text, essence(content_type), artifact, status)
    if (damage or fault) and reply.accepted:
        reply.answer, reply.code, reply.message = Answer.BROKEN, "garbage", damage or fault
    return reply
