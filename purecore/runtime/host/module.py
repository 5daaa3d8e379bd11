"""Finds a target's functions by the names that a suite uses, and sees them call each other."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from importlib import import_module, util
from itertools import islice, takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from purecore.model.source.casing import snake_case
from purecore.runtime.observing import observation


class NoSuchModule(Exception):
    pass


def member(owner: object, name: str) -> Any:
    found = getattr(owner, name, None)
    return getattr(owner, snake_case(name), None) if found is None else found


def load(spec: str) -> ModuleType:
    sys.path.insert(0, str(Path.cwd()))
    if not spec.endswith(".py"):
        try:
            return import_module(spec)
        except ModuleNotFoundError as error:
            if error.name and f"{spec}.".startswith(f"{error.name}."):
                raise NoSuchModule(f"There is no module `{spec}`. The name of a file ends in `.py`.") from None
            raise
    path = Path(spec).resolve()
    if not path.is_file():
        raise NoSuchModule(f"There is no file `{spec}`.")
    packages = list(takewhile(_is_package, path.parents))
    if packages and path.stem.isidentifier() and packages[-1].name not in sys.modules:
        # Only as a part of its package can it use relative imports.
        sys.path.insert(0, str(packages[-1].parent))
        sys.path.append(str(path.parent))
        return import_module(".".join([*(each.name for each in packages[::-1]), path.stem]).removesuffix(".__init__"))
    sys.path.insert(0, str(path.parent))
    name = f"target_{path.stem}" if path.stem in sys.modules else path.stem
    found = util.spec_from_file_location(name, path)
    assert found is not None and found.loader is not None
    module = sys.modules[name] = util.module_from_spec(found)
    found.loader.exec_module(module)
    return module


def _is_package(folder: Path) -> bool:
    return folder.name.isidentifier() and (folder / "__init__.py").is_file()


class Functions:
    def __init__(self, module: ModuleType, artifacts: Iterable[str]) -> None:
        self.module = module
        self._found: dict[str, Any] = {}
        self._parameters: dict[Any, Mapping[str, inspect.Parameter]] = {}
        for name in artifacts:
            function = self._found[name] = self._search(name)
            if function is not None and not inspect.isclass(function):
                self._observe(name, function)

    def find(self, name: str) -> Any:
        if name not in self._found:
            self._found[name] = self._search(name)
        return self._found[name]

    def call(self, function: Any, arguments: Sequence[Any], inputs: Mapping[str, Any]) -> Any:
        leading, keywords = self._spread(function, arguments, inputs)
        return function(*leading, **keywords)

    def takes(self, function: Any, arguments: Sequence[Any], inputs: Mapping[str, Any]) -> bool:
        """Whether it has parameters for these, as far as its signature tells."""
        leading, keywords = self._spread(function, arguments, inputs)
        try:
            inspect.signature(function).bind(*leading, **keywords)
        except (TypeError, ValueError) as error:
            return isinstance(error, ValueError)
        return True

    def _spread(
        self, function: Any, arguments: Sequence[Any], inputs: Mapping[str, Any]
    ) -> tuple[Sequence[Any], dict[str, Any]]:
        """An input goes by its own name, unless the function spells it in snake case or takes it only by position."""
        if not inputs:
            return arguments, {}
        # A bound method is a new object each time, and may not be hashable.
        known = getattr(function, "__func__", None) or (
            function.__qualname__ if inspect.isbuiltin(function) else function
        )
        if known not in self._parameters:
            try:
                self._parameters[known] = inspect.signature(function).parameters
            except (TypeError, ValueError):
                self._parameters[known] = {}
        names = self._parameters[known]
        keywords = {n if n in names or snake_case(n) not in names else snake_case(n): v for n, v in inputs.items()}
        leading = list(arguments)
        for each in islice(names.values(), len(arguments), None):
            if each.kind is not each.POSITIONAL_ONLY or (each.name not in keywords and each.default is each.empty):
                break
            leading.append(keywords.pop(each.name, each.default))
        return leading, keywords

    def _search(self, name: str) -> Any:
        """`Orders.Validate` may be an attribute of `Orders`, `orders_validate`, or `validate`."""
        nested: Any = self.module
        for part in name.split("."):
            nested = member(nested, part)
        last = name.rpartition(".")[2]
        choices = (nested, *(getattr(self.module, each, None) for each in (snake_case(name), last, snake_case(last))))
        found = [each for each in choices if callable(each)]
        # A class of the artifact's name may only be the record that the function takes.
        return next((each for each in found if not inspect.isclass(each)), found[0] if found else None)

    def _observe(self, name: str, function: Callable[..., Any]) -> None:
        def note() -> None:
            if observed := observation():
                observed.calls[name] = None

        @wraps(function)
        def observed(*arguments: Any, **keywords: Any) -> Any:
            note()
            return function(*arguments, **keywords)

        @wraps(function)
        async def awaited(*arguments: Any, **keywords: Any) -> Any:
            note()
            return await function(*arguments, **keywords)

        # Each module that has imported the function holds its own reference.
        homes = {self.module.__name__} | {getattr(each, "__module__", "") for each in vars(self.module).values()}
        for home in homes - set(sys.stdlib_module_names):
            names = vars(sys.modules[home]) if home in sys.modules else {}
            for known in [known for known, value in names.items() if value is function]:
                names[known] = awaited if inspect.iscoroutinefunction(function) else observed
