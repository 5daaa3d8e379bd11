"""Answers one request with the target's code, in whichever process holds it."""

from __future__ import annotations

import inspect
import json
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from enum import Enum
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from purecore.model.source.casing import snake_case
from purecore.runtime.host import failures
from purecore.runtime.host.arguments.parts import Notes, Unheld, UnknownType
from purecore.runtime.host.arguments.signatures import spread
from purecore.runtime.host.failures import Absent, Message, crashed, rejection, summary, traceback_text
from purecore.runtime.host.guard import DENIALS, DenialWatch, log_text
from purecore.runtime.host.injections import SqlWatch
from purecore.runtime.host.module import Functions, NotFound, load, member
from purecore.runtime.host.objects import Lost, Objects, changeable, note_receiver, pass_objects, reached, stored
from purecore.runtime.host.races import Race, Stepper
from purecore.runtime.host.settings import Binding
from purecore.runtime.host.tracing import Tracer, Tripwire, crash
from purecore.runtime.host.values import plain, view
from purecore.runtime.observing import IN_PROGRESS, OBSERVATION, CurrentCall, Observation

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from purecore.runtime.host.debugger import Debugger

_compact = json.JSONEncoder(separators=(",", ":")).encode
_LIST_ITERATOR: type = type(iter([]))
_WHICH_NUMBER = "Annotate the parameter with `float` or `Decimal`, to say which it takes."


def encoded(request: Message, reply: Message) -> str:
    try:
        return _compact({"id": request["id"], **reply})
    except ValueError as error:
        return _compact({"id": request["id"], "garbage": f"The result cannot be sent: {error}"})


class _Unbuilt(Exception):
    """The object whose method was to be called could not be made. Its cause says why."""


class Host:
    """Without `said`, which tells what a call printed, it is a guest in another program's process."""

    def __init__(
        self,
        spec: str,
        folder: Path,
        write: Callable[[Message, Message], None],
        said: Callable[[Observation], Mapping[str, str]] | None = None,
    ) -> None:
        self._spec, self._folder, self._write, self._said = spec, folder, write, said
        self._lock = threading.Lock()
        self._guard, self._race = DenialWatch(), Race()
        self._event_loop: AbstractEventLoop | None = None
        self._refusals: tuple[type[BaseException], ...] = (ValueError,)
        self.objects = Objects()
        # What the latest request raised. It is kept only for a debugger.
        self.raised: BaseException | None = None
        self._keeps_failures = said is None
        self._last: dict[str, tuple[Message, BaseException | None]] = {}

    def admit(self, request: Message) -> None:
        """In the order of the requests, even if they are answered at once."""
        self.objects.release(request.get("release", ()))
        if request["op"] == "call":
            self._guard.deny(request.get("deny", []), request.get("marker"))

    def answer(self, request: Message) -> None:
        self.raised = None
        if request["op"] != "call":
            self._write(request, self._attempt(lambda: self._hook(request)))
        elif self._said is None and self._artifacts.get(request["name"], {}).get("calls"):
            function = self._functions.find(request["name"])
            with self._functions.observing(
                name for name in self._artifacts if self._functions.find(name) is not function
            ):
                self._call(request)
        else:
            self._call(request)

    def close(self) -> None:
        if self._event_loop is not None:
            self._event_loop.call_soon_threadsafe(self._event_loop.stop)

    def debug(self, name: str, debugger: Debugger) -> None:
        """Stop where the last call of this name raised, or else make it again. A scenario has no name of a call."""
        if (last := self._last.get(name) or self._last.get("")) is None or debugger.was_quit:
            return
        request, error = last
        if error is not None and failures.own_traceback(error) is not None:
            debugger.after(error)
        elif error is None and "scope" not in request.get("objects", {}):

            def again() -> Message:
                function = self._function(request)
                self._settled(debugger.within(function, *self._arguments(function, request, self._notes(request))))
                return {}

            self._attempt(again)

    def _start(self, request: Message) -> Message:
        settings = request.get("python", {})
        self._artifacts = request["artifacts"]
        self._keeps_failures |= bool(settings.get("at_failures"))
        try:
            module = load(self._spec, self._folder, settings.get("paths", ()))
            bindings = {name: Binding(*each) for name, each in settings.get("functions", {}).items()}
            self._functions = Functions(module, bindings, remembers=self._said is not None)
            for name in settings.get("refusals", ()):
                if not (inspect.isclass(found := self._functions.named(name)) and issubclass(found, Exception)):
                    raise NotFound(f"`{name}` is among the project's `refusals`, but is no class of exceptions.")
                self._refusals += (found,)
        except NotFound as reason:
            return {"error": str(reason)}
        except (ValueError, TypeError) as error:
            return crashed(error)
        if self._said is not None:
            self._functions.observe(self._artifacts)
        return {"result": {"denials": DENIALS, "objects": True}}

    def _hook(self, request: Message) -> Message:
        if request["op"] == "start":
            return self._start(request)
        name = f"{request['op']}_{snake_case(request['name']).rstrip('_')}" if request["name"] else request["op"]
        function = getattr(self._functions.module, name, None)
        if function is None and request["op"] == "predicate":
            function = self._functions.find(request["name"])
        if not callable(function):
            raise Absent(f"The target has no function `{name}`.")
        wanted = len(inspect.signature(function).parameters)
        # A repair may take the value alone, and any hook may take nothing.
        arguments = request["arguments"][:wanted] if request["op"] == "repair" or not wanted else request["arguments"]
        try:
            return {"result": plain(self._settled(function(*arguments)))}
        except Exception as error:
            return crashed(error)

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
        perform = partial(self._perform, request, reply, tracer)
        if tracer is None and not request.get("overtakes"):
            reply |= self._attempt(perform)
        else:
            with self._race.overtaking() if request.get("overtakes") else nullcontext(), tracer or nullcontext():
                reply |= self._attempt(perform)
        if request.get("pause_at"):
            self._race.begin_overtaking()
        reply["seconds"] = perf_counter() - began
        IN_PROGRESS.remove(observed)
        OBSERVATION.reset(token)
        if crash_at:
            crash()
        if self._keeps_failures:
            self._last[request["name"]] = self._last[""] = request, self.raised
        if (use := request.get("objects", {})).get("scope"):
            reply |= self._attempt(lambda: self._objects_now(use))
        if tracer:
            reply["lines"] = tracer.count
        # A method that is observed in its class notes its own call too.
        reply["calls"] = [name for name in observed.calls if name != request["name"]]
        if observed.events:
            reply["events"] = observed.events
        if observed.denied:
            reply["denied"] = [{"denial": denial, "what": what} for denial, what in observed.denied]
        if observed.logged:
            reply["log"] = "\n".join(map(log_text, observed.logged))
        self._write(request, reply | dict(self._said(observed)) if self._said else reply)

    def _tracer_for(self, request: Message) -> Tracer | None:
        if request.get("crash_at") or request.get("count_lines"):
            return Tripwire(self._functions.module, request.get("crash_at"))
        if request.get("pause_at") or request.get("count_steps"):
            return Stepper(self._race, request.get("pause_at"))
        if "marker" in request:
            return SqlWatch(request["marker"])
        return None

    def _notes(self, request: Message) -> Notes:
        return Notes(self._artifacts.get(request["name"], {}).get("takes"))

    def _arguments(self, function: Any, request: Message, notes: Notes) -> tuple[list[Any], dict[str, Any]]:
        is_declared, use = request["name"] in self._artifacts, request.get("objects")
        given = spread(request.get("arguments", ()), request["inputs"], is_declared=is_declared)
        literals = [key for _, key in use.get("literals", ())] if use and not is_declared else ()
        return self._functions.signatures.of(function).arguments(given, notes, literals, insists="arguments" in request)

    def _perform(self, request: Message, reply: Message, tracer: Tracer | None) -> Message:
        use, described = request.get("objects"), self._artifacts.get(request["name"])
        function, objects, notes = self._function(request), self.objects.of(use or {}), self._notes(request)
        if use:
            pass_objects(request, objects, is_declared=described is not None)
        outputs, members = (described["outputs"], described.get("gives", ())) if described else ([], [])
        for each in use.get("keep", ()) if use else ():
            objects[each] = None
        leading, keywords = self._arguments(function, request, notes)
        try:
            made = self._settled(function(*leading, **keywords), tracer)
        except Exception as error:
            if use is None or (misuse := self._misuse(error, notes, is_declared=described is not None)) is None:
                raise
            self.raised = error if self._keeps_failures else None
            return misuse
        if use is not None:
            return _kept(made, use, objects, outputs, members)
        if "events" in request:
            self._send_events(made, request, reply, notes, tracer)
            made = {output: member(made, output) for output in outputs}
        return _returned(lambda: plain(made, outputs, members)) | ({"altered": notes.altered} if notes.altered else {})

    def _misuse(self, error: Exception, notes: Notes, *, is_declared: bool) -> Message | None:
        """The reply to a step that failed for the way in which it was made, which must not pass for a refusal."""
        if failures.is_unbound(error) and not is_declared:
            return {"rejected": {"message": summary(error), "code": "unbound", "type_error": True}}
        if failures.mixes_numbers(error):
            return {"error": f"{summary(error)}. {_WHICH_NUMBER}", "traceback": traceback_text(error)}
        if notes.unheld and isinstance(error, TypeError | AttributeError) and not isinstance(error, self._refusals):
            said = f"{summary(error)}. It got an argument as it was written, since {notes.unheld}"
            return {"error": said, "traceback": traceback_text(error)}
        return None

    def _send_events(self, flow: Any, request: Message, reply: Message, notes: Notes, tracer: Tracer | None) -> None:
        states = reply["states"] = [_state(flow)]
        try:
            for place, event in enumerate(request["events"]):
                if not callable(method := member(flow, event["name"])):
                    raise Absent(f"`{request['name']}` has no method `{snake_case(event['name'])}`.")
                signature = self._functions.signatures.of(method)
                leading, keywords = signature.arguments(([], event["arguments"]), notes)
                try:
                    self._settled(method(*leading, **keywords), tracer)
                except self._refusals as error:
                    if not request.get("go_on"):
                        raise
                    reply |= {} if "refused" in reply else {**rejection(error), "refused": []}
                    reply["refused"].append(place)
                states.append(_state(flow))
        finally:
            reply["state"] = _state(flow)

    def _function(self, request: Message) -> Any:
        name, use = request["name"], request.get("objects", {})
        if "on" in use:
            owner, method = name.rpartition(".")[::2]
            try:
                receiver = reached(self.objects.of(use), use["on"])
            except (LookupError, AttributeError):
                raise Absent(f"There is no `{owner}`.") from None
            if not callable(function := member(receiver, method)):
                raise Absent(f"`{owner}` is of the class `{type(receiver).__name__}`, which has no method `{method}`.")
            note_receiver(self.objects.of(use), use["on"], receiver)
            return function
        try:
            function = self._functions.method(name, self._settled) or self._functions.find(name)
        except Exception as error:
            raise _Unbuilt from error
        if function is None:
            spellings = " or ".join(f"`{each}`" for each in dict.fromkeys((name, snake_case(name))))
            raise Absent(f"`{self._spec}` has no {spellings}.")
        return function

    def _objects_now(self, use: Message) -> Message:
        objects, properties = self.objects.of(use), use.get("properties", ())
        live = (name for name in changeable(objects, use.get("show", ())) if type(objects[name]) is not _LIST_ITERATOR)
        shown = {name: view(objects[name], properties, leaves_iterators=True) for name in live}
        return {"shown": shown} | ({"stored": stored(objects)} if "stored" in use else {})

    def _settled(self, value: Any, tracer: Tracer | None = None) -> Any:
        """Every coroutine runs on one loop, which lasts as long as the host."""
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

        def keep_running(loop: AbstractEventLoop) -> None:
            loop.run_forever()
            loop.close()

        with self._lock:
            if self._event_loop is None:
                self._event_loop = asyncio.new_event_loop()
                threading.Thread(target=keep_running, args=(self._event_loop,), daemon=True).start()
        result, error = asyncio.run_coroutine_threadsafe(awaited(value), self._event_loop).result()
        if error is not None:
            raise error
        return result

    def _attempt(self, work: Callable[[], Message]) -> Message:
        try:
            return work()
        except Absent as absent:
            return {"unknown": True, "message": str(absent)}
        except Lost as lost:
            message = f"`{lost}` cannot be pickled, so it does not outlive a restart. Leave chaos out with `Kinds`."
            return {"unknown": True, "lost": True, "message": message}
        except UnknownType as reason:
            return {"error": str(reason)}
        except Unheld as reason:
            refused: Message = {"rejected": {"message": str(reason), "code": "unheld"}}
            if reason.__cause__ is None or isinstance(reason.__cause__, (AssertionError, *self._refusals)):
                return refused
            return refused | {"traceback": traceback_text(reason.__cause__)}
        except BaseException as error:
            cause = error.__cause__ if isinstance(error, _Unbuilt) and error.__cause__ else error
            self.raised = cause if self._keeps_failures else None
            if cause is not error:
                return {"error": f"{summary(cause)}, while its object was built.", "traceback": traceback_text(cause)}
            return self._failure(error)

    def _failure(self, error: BaseException) -> Message:
        if isinstance(error, (TypeError, *self._refusals)):
            return rejection(error, is_type_error=not isinstance(error, self._refusals))
        if type(error).__name__ == "BdbQuit":
            return {"exited": "The debugger was quit, or had no input.", "traceback": traceback_text(error)}
        if not isinstance(error, SystemExit):
            return crashed(error)
        try:
            self._guard.block_if_denied("direct_terminal_event", "it called sys.exit")
        except PermissionError as denied:
            return {"error": str(denied), "traceback": traceback_text(error)}
        return {"exited": f"The target called sys.exit({error.code!r}).", "traceback": traceback_text(error)}


def _kept(made: Any, use: Message, objects: dict[str, Any], outputs: list[str], members: list[str]) -> Message:
    is_unread, data = bool(use.get("unread")), made
    if inspect.isgenerator(made) and not is_unread:
        data = list(made)
        made = iter(data)
    objects.update(dict.fromkeys(use.get("keep", ()), made))
    properties = [*use.get("properties", ()), *outputs]
    return _returned(lambda: view(data, properties, outputs, members, leaves_iterators=is_unread))


def _returned(read: Callable[[], Any]) -> Message:
    try:
        return {"result": read()}
    except (ValueError, TypeError, RecursionError) as error:
        return {"garbage": f"The result cannot be read as data: {summary(error)}"}


def _state(flow: object) -> str:
    if not hasattr(flow, "state"):
        raise Absent(f"A flow that waits for events is a class with a `state`, which `{type(flow).__name__}` lacks.")
    state = flow.state
    if isinstance(state, Enum):
        return state.value if isinstance(state.value, str) else state.name
    return str(state)
