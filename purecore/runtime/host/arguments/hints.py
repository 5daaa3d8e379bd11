"""The types that annotations name, including those that a module imports only for a type checker."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial
from importlib import import_module, util
from types import SimpleNamespace
from typing import Any, ForwardRef, get_type_hints


def parameters_of(function: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):
        return {}


def hint_of(owner: Any, name: str, annotation: Any, *, with_extras: bool = False) -> Any:
    """The type of a parameter of a function or a class. It is `Any` if there is none, or it cannot be found."""
    if annotation is inspect.Parameter.empty:
        return Any
    if inspect.isclass(owner):
        makers = (each for each in owner.__mro__ if name in inspect.get_annotations(each))
        owner = next(makers, None) or owner.__init__
    while isinstance(owner, partial):
        owner = owner.func
    module = getattr(annotation, "__forward_module__", None) or getattr(inspect.unwrap(owner), "__module__", None) or ""
    names = getattr(inspect.unwrap(owner), "__globals__", None) or getattr(sys.modules.get(module), "__dict__", {})
    # A class may name the classes within it, but a field's default must not hide a type of the same name.
    inner = {n: v for n, v in vars(owner).items() if inspect.isclass(v)} if inspect.isclass(owner) else {}
    holder = SimpleNamespace(__annotations__={name: annotation})
    try:
        try:
            hint = get_type_hints(holder, names, inner, with_extras)[name]
        except NameError:
            hint = _as_far_as_known(holder, {**_checker_imports(module), **names}, inner, with_extras)[name]
    except Exception:
        return Any
    return hint.type if type(hint).__name__ == "InitVar" else hint


def _as_far_as_known(holder: Any, names: dict[str, Any], inner: dict[str, Any], with_extras: bool) -> dict[str, Any]:
    """A name that is nowhere to be found must not cost the rest of its annotation, as in `Tier | Missing`."""
    while True:
        try:
            return get_type_hints(holder, names, inner, with_extras)
        except NameError as error:
            if error.name is None or error.name in names:
                raise
            names[error.name] = Any


@cache
def _checker_imports(module: str) -> dict[str, Any]:
    """What a module imports or names under `if TYPE_CHECKING:`. It has loaded, so no circle is in the way."""
    import ast

    home, found = sys.modules[module], dict[str, Any]()
    blocks = (each for each in ast.parse(inspect.getsource(home)).body if isinstance(each, ast.If))
    for line in (line for each in blocks if "TYPE_CHECKING" in ast.unparse(each.test) for line in each.body):
        if isinstance(line, ast.Assign | ast.AnnAssign) and line.value is not None:
            name = line.targets[0] if isinstance(line, ast.Assign) else line.target
            found[ast.unparse(name)] = ForwardRef(ast.unparse(line.value))
        for alias in line.names if isinstance(line, ast.Import | ast.ImportFrom) else ():
            with suppress(Exception):
                if isinstance(line, ast.ImportFrom):
                    source = util.resolve_name("." * line.level + (line.module or ""), home.__package__)
                    member = getattr(import_module(source), alias.name, None)
                    found[alias.asname or alias.name] = member or import_module(f"{source}.{alias.name}")
                else:
                    whole, first = import_module(alias.name), alias.name.partition(".")[0]
                    found[alias.asname or first] = whole if alias.asname else sys.modules[first]
    return found
