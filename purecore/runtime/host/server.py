"""Reads requests and answers them: in turn on the main thread, or each on a thread of its own if it says so."""

from __future__ import annotations

import gc
import inspect
import json
import os
import sys
import threading
import traceback
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from enum import Enum
from functools import cached_property
from itertools import dropwhile
from pathlib import Path
from time import perf_counter
from typing import IO, TYPE_CHECKING, Any

from purecore.model.source.casing import snake_case
from purecore.runtime.host.guard import DENIALS, DenialWatch, log_text
from purecore.runtime.host.injections import SqlWatch
from purecore.runtime.host.module import Functions, NoSuchModule, load, member
from purecore.runtime.host.objects import Lost, Objects, pass_objects, reached, stored
from purecore.runtime.host.races import Race, Stepper
from purecore.runtime.host.tracing import Tracer, Tripwire, crash
from purecore.runtime.host.values import plain, untagged, view
from purecore.runtime.observing import IN_PROGRESS, OBSERVATION, CurrentCall, Observation, Rejected

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from concurrent.futures import ThreadPoolExecutor

MOST_THREADS = 1024
# About the size of a small object.
_BYTES_A_BLOCK = 64
_HERE = str(Path(__file__).parent)
_compact = json.JSONEncoder(separators=(",", ":")).encode
_LIST_ITERATOR: type = type(iter([]))

Message = dict[str, Any]


class _Absent(Exception):
    pass


def serve(spec: str) -> None:
    # The protocol moves off the standard streams, so that the target may print and cannot read our requests.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    host = Host(spec, replies)
    parse = json.JSONDecoder(object_hook=untagged).decode
    for line in requests:
        host.take(parse(line.decode()))


class Host:
    def __init__(self, spec: str, replies: IO[bytes]) -> None:
        self._spec, self._replies = spec, replies
        self._lock = threading.Lock()
        self._guard, self._race = DenialWatch(), Race()
        self._objects = Objects()
        self._event_loop: AbstractEventLoop | None = None

    def take(self, request: Message) -> None:
        self._objects.release(request.get("release", ()))
        if request["op"] != "call":
            self._write(request, self._attempt(lambda: self._hook(request)))
            return
        self._guard.deny(request.get("deny", []), request.get("marker"))
        if request.get("concurrent"):
            scope, threads = request.get("objects", {}).get("scope"), self._threads
            (self._objects.thread_for(scope) if scope else threads).submit(self._call, request)
        else:
            self._call(request)

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        from concurrent.futures import ThreadPoolExecutor

        # Threads take turns far more often than usual, to bring out races.
        sys.setswitchinterval(1e-5)
        return ThreadPoolExecutor(MOST_THREADS)

    def _hook(self, request: Message) -> Message:
        if request["op"] == "start":
            try:
                module = load(self._spec)
            except NoSuchModule as reason:
                return {"error": str(reason)}
            except (ValueError, TypeError) as error:
                return _crash(error)
            self._functions, self._artifacts = Functions(module, request["artifacts"]), request["artifacts"]
            return {"result": {"denials": DENIALS, "objects": True}}
        if request["op"] == "heap":
            gc.collect()
            return {"result": sys.getallocatedblocks() * _BYTES_A_BLOCK}
        name = f"{request['op']}_{snake_case(request['name']).rstrip('_')}" if request["name"] else request["op"]
        function = getattr(self._functions.module, name, None)
        if function is None and request["op"] == "predicate":
            function = self._functions.find(request["name"])
        if not callable(function):
            raise _Absent(f"The target has no function `{name}`.")
        wanted = len(inspect.signature(function).parameters)
        # A repair may take the value alone, and any hook may take nothing.
        arguments = request["arguments"][:wanted] if request["op"] == "repair" or not wanted else request["arguments"]
        try:
            return {"result": plain(self._settled(function(*arguments)))}
        except (ValueError, TypeError) as error:
            return _crash(error)

    def _call(self, request: Message) -> None:
        reply: Message = {"saves": []}
        crash_at = request.get("crash_at")

        def on_save(entity: str, fields: Mapping[str, object]) -> None:
            reply["saves"].append({"entity": str(entity), "fields": plain(fields)})
            if crash_at:
                self._write(request, {"saved": reply["saves"][-1]})

        observed = Observation(CurrentCall(request["key"], request.get("auth", {})), on_save)
        tracer = self._tracer_for(request)
        token = OBSERVATION.set(observed)
        IN_PROGRESS.append(observed)
        began = perf_counter()
        with self._race.overtaking() if request.get("overtakes") else nullcontext(), tracer or nullcontext():
            reply |= self._attempt(lambda: self._perform(request, reply, tracer))
        if request.get("pause_at"):
            self._race.begin_overtaking()
        reply["seconds"] = perf_counter() - began
        IN_PROGRESS.remove(observed)
        OBSERVATION.reset(token)
        if crash_at:
            crash()
        if (use := request.get("objects", {})).get("scope"):
            reply |= self._attempt(lambda: self._objects_now(use))
        if tracer:
            reply["lines"] = tracer.count
        reply["calls"] = list(observed.calls)
        if observed.events:
            reply["events"] = observed.events
        if observed.denied:
            reply["denied"] = [{"denial": denial, "what": what} for denial, what in observed.denied]
        if observed.logged:
            reply["log"] = "\n".join(map(log_text, observed.logged))
        self._write(request, reply)

    def _tracer_for(self, request: Message) -> Tracer | None:
        if request.get("crash_at") or request.get("count_lines"):
            return Tripwire(self._functions.module, request.get("crash_at"))
        if request.get("pause_at") or request.get("count_steps"):
            return Stepper(self._race, request.get("pause_at"))
        if "marker" in request:
            return SqlWatch(request["marker"])
        return None

    def _perform(self, request: Message, reply: Message, tracer: Tracer | None) -> Message:
        name, functions, use = request["name"], self._functions, request.get("objects")
        function, objects = self._function(request), self._objects.of(use or {})
        if use:
            pass_objects(request, objects, is_declared=name in self._artifacts)
        arguments, inputs = request.get("arguments", ()), request["inputs"]
        if arguments and name in self._artifacts:
            inputs = dict(list(inputs.items())[len(arguments) :])
        outputs = self._artifacts[name]["outputs"] if name in self._artifacts else []
        for each in use.get("keep", ()) if use else ():
            objects[each] = None
        try:
            made = self._settled(functions.call(function, arguments, inputs), tracer)
        except TypeError as error:
            if use is not None and name not in self._artifacts and not functions.takes(function, arguments, inputs):
                return {"rejected": {"message": _summary(error), "code": "unbound", "type_error": True}}
            raise
        if use is not None:
            return _kept(made, use, objects, outputs)
        if "events" not in request:
            return _returned(lambda: plain(made, outputs))
        states = reply["states"] = [_state(made)]
        try:
            for place, event in enumerate(request["events"]):
                if not callable(method := member(made, event["name"])):
                    raise _Absent(f"`{name}` has no method `{snake_case(event['name'])}`.")
                try:
                    self._settled(functions.call(method, (), event["arguments"]), tracer)
                except ValueError as error:
                    if not request.get("go_on"):
                        raise
                    reply |= {} if "refused" in reply else {**_rejection(error), "refused": []}
                    reply["refused"].append(place)
                states.append(_state(made))
        finally:
            reply["state"] = _state(made)
        return _returned(lambda: plain({output: member(made, output) for output in outputs}))

    def _function(self, request: Message) -> Any:
        name, use = request["name"], request.get("objects", {})
        if "on" in use:
            owner, method = name.rpartition(".")[::2]
            try:
                receiver = reached(self._objects.of(use), use["on"])
            except (LookupError, AttributeError):
                raise _Absent(f"There is no `{owner}`.") from None
            if not callable(function := member(receiver, method)):
                raise _Absent(f"`{owner}` is of the class `{type(receiver).__name__}`, which has no method `{method}`.")
        elif (function := self._functions.find(name)) is None:
            spellings = " or ".join(f"`{each}`" for each in dict.fromkeys((name, snake_case(name))))
            raise _Absent(f"`{self._spec}` has no {spellings}.")
        return function

    def _objects_now(self, use: Message) -> Message:
        objects, properties = self._objects.of(use), use.get("properties", ())
        live = (
            name for name in use.get("show", ()) if name in objects and not isinstance(objects[name], _LIST_ITERATOR)
        )
        shown = {name: view(objects[name], properties, leaves_iterators=True) for name in live}
        return {"shown": shown} | ({"stored": stored(objects)} if "stored" in use else {})

    def _settled(self, value: Any, tracer: Tracer | None = None) -> Any:
        """Every coroutine runs on one loop, which lasts as long as the process."""
        if not inspect.isawaitable(value):
            return value
        import asyncio

        async def awaited(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
            try:
                with tracer or nullcontext():
                    return await awaitable, None
            except BaseException as error:
                # `SystemExit` would stop the loop.
                return None, error

        with self._lock:
            if self._event_loop is None:
                self._event_loop = asyncio.new_event_loop()
                threading.Thread(target=self._event_loop.run_forever, daemon=True).start()
        result, error = asyncio.run_coroutine_threadsafe(awaited(value), self._event_loop).result()
        if error is not None:
            raise error
        return result

    def _attempt(self, work: Callable[[], Message]) -> Message:
        try:
            return work()
        except _Absent as absent:
            return {"unknown": True, "message": str(absent)}
        except Lost as lost:
            message = f"`{lost}` cannot be pickled, so it does not outlive a restart. Leave chaos out with `Kinds`."
            return {"unknown": True, "lost": True, "message": message}
        except (ValueError, TypeError) as error:
            return _rejection(error)
        except SystemExit as error:
            try:
                self._guard.block_if_denied("direct_terminal_event", "it called sys.exit")
            except PermissionError as denied:
                return {"error": str(denied), "traceback": _traceback(error)}
            return {"exited": f"The target called sys.exit({error.code!r}).", "traceback": _traceback(error)}
        except BaseException as error:
            return _crash(error)

    def _write(self, request: Message, reply: Message) -> None:
        try:
            line = _compact({"id": request["id"], **reply})
        except ValueError as error:
            line = _compact({"id": request["id"], "garbage": f"The result cannot be sent: {error}"})
        with self._lock:
            self._replies.write(line.encode() + b"\n")
            self._replies.flush()


def _kept(made: Any, use: Message, objects: dict[str, Any], outputs: list[str]) -> Message:
    is_unread, data = bool(use.get("unread")), made
    if inspect.isgenerator(made) and not is_unread:
        data = list(made)
        made = iter(data)
    objects.update(dict.fromkeys(use.get("keep", ()), made))
    return _returned(lambda: view(data, [*use.get("properties", ()), *outputs], leaves_iterators=is_unread))


def _returned(read: Callable[[], Any]) -> Message:
    try:
        return {"result": read()}
    except (ValueError, TypeError, RecursionError) as error:
        return {"garbage": f"The result cannot be read as data: {_summary(error)}"}


def _state(flow: object) -> str:
    if not hasattr(flow, "state"):
        raise _Absent(f"A flow that waits for events is a class with a `state`, which `{type(flow).__name__}` lacks.")
    state = flow.state
    if isinstance(state, Enum):
        return state.value if isinstance(state.value, str) else state.name
    return str(state)


def _summary(error: BaseException) -> str:
    """Its type and message, and any notes. A syntax error's lines of source, which come first, are indented."""
    return "".join(dropwhile(lambda line: line.startswith(" "), traceback.format_exception_only(error))).strip()


def _rejection(error: ValueError | TypeError) -> Message:
    if isinstance(error, Rejected):
        said = plain({"parameter": error.parameter, "code": error.code, "message": error.message})
    else:
        said = {"message": _summary(error), "type_error": not isinstance(error, ValueError)}
    return {"rejected": said, **_raised(error)}


def _crash(error: BaseException) -> Message:
    return {"error": _summary(error), **_raised(error)}


def _raised(error: BaseException) -> Message:
    return {"classes": [each.__name__ for each in type(error).__mro__[:-1]], "traceback": _traceback(error)}


def _traceback(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith((_HERE, "<frozen"))]
    place = f'  File "{error.filename}", line {error.lineno}\n' if isinstance(error, SyntaxError) else ""
    return ("".join(traceback.format_list(theirs[-8:])) + place).rstrip()
