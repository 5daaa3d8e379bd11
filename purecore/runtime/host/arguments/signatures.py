"""Gives a function its arguments as it declares them: by name or by position, and in its own types."""

from __future__ import annotations

import inspect
from collections.abc import Container, Mapping, Sequence
from enum import Enum
from itertools import islice
from types import FunctionType
from typing import Any

from purecore.model.source.casing import snake_case
from purecore.runtime.host.arguments.hints import hint_of, parameters_of
from purecore.runtime.host.arguments.parts import Notes, Part, Unheld

# These are spared the import of cattrs.
_PLAIN = (inspect.Parameter.empty, int, str, bool, "int", "str", "bool")
_HANDLE_DECIMALS = ("builtins", "decimal", "fractions")

Arguments = tuple[list[Any], dict[str, Any]]


class Signature:
    def __init__(self, function: Any) -> None:
        self._parameters = parameters = parameters_of(function)
        written = {name: each.annotation for name, each in parameters.items()}
        self._hints = {n: hint_of(function, n, it) for n, it in written.items() if all(it != each for each in _PLAIN)}
        for name, each in parameters.items():
            if each.annotation is each.empty and isinstance(each.default, Enum):
                self._hints[name] = type(each.default) | Any
        self._in_order = [name for name, each in parameters.items() if each.kind <= each.POSITIONAL_OR_KEYWORD]
        self._more, self._more_named = (
            next((name for name, each in parameters.items() if each.kind is kind), "")
            for kind in (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        )
        is_native = inspect.isbuiltin(function) or (inspect.isclass(function) and _is_native(function))
        home = getattr(function, "__module__", None) or type(getattr(function, "__self__", None)).__module__
        self._takes_decimals = is_native and home in _HANDLE_DECIMALS
        # What is written in C can have no annotation to ask for a float with.
        self._takes_floats = is_native and not self._takes_decimals
        self._by_position = {name for name, each in parameters.items() if each.kind is each.POSITIONAL_ONLY}
        # `singledispatch` chooses by the first argument, and does not find it among the keywords.
        self._by_position.update(
            self._in_order[:1] if hasattr(function, "dispatch") and hasattr(function, "registry") else ()
        )
        self._is_plain = not (self._hints or self._takes_floats or self._by_position)

    def arguments(
        self, given: Arguments, notes: Notes, literals: Container[str | int] = (), *, insists: bool = False
    ) -> Arguments:
        """`literals` are the places and names of those that a step spells out. If it `insists`, none is `Unheld`."""
        leading, named = given
        if self._is_plain and not literals and named.keys() <= self._parameters.keys():
            return given
        keywords = {self._keyword(name): value for name, value in named.items()}
        if self._hints or literals or self._takes_floats:

            def value_of(key: str | int, name: str, value: Any) -> Any:
                floats = self._takes_floats or (key in literals and not self._takes_decimals)
                return self._built(Part(value, key if isinstance(key, str) else name, notes, floats), name, insists)

            order = self._in_order
            leading = [value_of(at, order[at] if at < len(order) else self._more, it) for at, it in enumerate(leading)]
            for key, value in named.items():
                name = self._keyword(key)
                keywords[name] = value_of(key, name if name in self._parameters else self._more_named, value)
        for each in islice(self._parameters.values(), len(leading), None) if keywords else ():
            if each.name not in self._by_position or (each.name not in keywords and each.default is each.empty):
                break
            leading = [*leading, keywords.pop(each.name, each.default)]
        return leading, keywords

    def _keyword(self, name: str) -> str:
        return name if name in self._parameters or snake_case(name) not in self._parameters else snake_case(name)

    def _built(self, part: Part, name: str, insists: bool) -> Any:
        if name not in self._hints:
            return part.as_it_is()
        from purecore.runtime.host.arguments.building import built

        try:
            return built(part, self._hints[name])
        except Unheld as reason:
            if not insists:
                raise
            part.notes.unheld = str(reason)
            return part.as_it_is()


def _is_native(sort: type) -> bool:
    return not any(inspect.isfunction(getattr(sort, name)) for name in ("__new__", "__init__"))


class Signatures:
    def __init__(self) -> None:
        self._known: dict[Any, Signature] = {}

    def of(self, function: Any) -> Signature:
        if type(function) is FunctionType and (known := self._known.get((function, False))):
            return known
        # A bound method is a new object each time, and may not be hashable.
        key: Any = getattr(function, "__func__", None)
        if key is None:
            key = (function.__module__, function.__qualname__) if inspect.isbuiltin(function) else function
        key = (key if getattr(key, "__hash__", None) else type(key), inspect.ismethod(function))
        if key not in self._known:
            self._known[key] = Signature(function)
        return self._known[key]


def spread(arguments: Sequence[Any], inputs: Mapping[str, Any], *, is_declared: bool) -> Arguments:
    """Of a declared artifact, the inputs include those that go by position."""
    if not arguments:
        return [], dict(inputs)
    return list(arguments), dict(islice(inputs.items(), len(arguments) if is_declared else 0, None))
