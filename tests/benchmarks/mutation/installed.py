"""Mutants of an installed package. Each lives in memory, as other code for one function, so no file is copied."""

import ast
import gc
import inspect
import sys
import textwrap
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType
from typing import NamedTuple

from tests.benchmarks.mutation.mutants import mutants_of


class Mutant(NamedTuple):
    function: FunctionType
    code: CodeType
    line: str

    @contextmanager
    def applied(self):
        sound, self.function.__code__ = self.function.__code__, self.code
        try:
            yield
        finally:
            self.function.__code__ = sound


def functions_run(package, work):
    """The package's functions and methods that `work` calls. One that is nested in another counts as part of that."""
    home, codes = Path(import_module(package).__file__), set()
    place = str(home.parent if home.stem == "__init__" else home)
    sys.setprofile(lambda frame, event, _: event == "call" and codes.add(frame.f_code))
    try:
        work()
    finally:
        sys.setprofile(None)
    codes = {code for code in codes if code.co_filename.startswith(place) and "<" not in code.co_qualname}
    found = {it.__code__: it for it in gc.get_objects() if type(it) is FunctionType and it.__code__ in codes}
    return [found[code] for code in sorted(found, key=lambda code: (code.co_filename, code.co_firstlineno))]


def mutants_in(function):
    """Those that change its body, each once."""
    source = _without_trimmings(textwrap.dedent(inspect.getsource(function.__code__)))
    seen = {_compiled(source, function.__code__)}
    for line, mutated in mutants_of(source):
        try:
            code = _compiled(mutated, function.__code__)
        except SyntaxError:
            continue
        if code not in seen and code.co_freevars == function.__code__.co_freevars:
            seen.add(code)
            yield Mutant(function, code, f"{function.__code__.co_qualname}: {line}")


def _without_trimmings(source):
    """Decorators, defaults and annotations are worked out on import, so a mutant of one would change nothing here."""
    (node,) = ast.parse(source).body
    node.decorator_list, node.returns, node.args.defaults = [], None, []
    node.args.kw_defaults = [None] * len(node.args.kwonlyargs)
    for part in ast.walk(node):
        if isinstance(part, ast.arg):
            part.annotation = None
        elif isinstance(part, ast.AnnAssign):
            part.annotation = ast.Name("object")
    return ast.unparse(node) + "\n"


def _compiled(source, sound):
    """A method is compiled within a class of the right name, for the sake of private names and `super()`."""
    owner, _, name = sound.co_qualname.rpartition(".")
    if owner:
        source = f"class {owner.rpartition('.')[2]}:\n{textwrap.indent(source, '    ')}"
    code = compile(source, sound.co_filename, "exec")
    while code.co_name != name:
        code = next(each for each in code.co_consts if isinstance(each, CodeType))
    return code
