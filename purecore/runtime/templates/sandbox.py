"""Runs a Jinja template: sandboxed, escaping, strict about names, and bounded in time and size."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Any

import jinja2
from jinja2.runtime import Context
from jinja2.utils import missing

from purecore.model.source.suggestions import nearest_word
from purecore.model.types.cells import as_it_is
from purecore.model.values import Value, temporal_text
from purecore.model.values.notation import Misread
from purecore.model.values.raw import Cell
from purecore.runtime.datasets.rows import places_of
from purecore.runtime.templates.bounds import BoundedEnvironment
from purecore.runtime.templates.folders import Folder, Unrenderable

_JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2")
_MARKUP_SUFFIXES = ("", ".html", ".htm", ".xhtml", ".xml", ".svg")
# No template can spell this name.
_CELLS = "the cells"


class Template:
    """Making one and rendering it both raise `Unrenderable`."""

    def __init__(self, file: str, folder: Folder, seconds: float) -> None:
        self.folder, self.path = folder, folder.find(file)
        name = PurePosixPath(file.lower())
        self.suffix = (name.with_suffix("") if name.suffix in _JINJA_SUFFIXES else name).suffix
        self.is_html = self.suffix in _MARKUP_SUFFIXES
        self._loader = _Loader(folder, self.path)
        self._sandbox = _Sandbox(self._loader, seconds, escapes=self.is_html)
        folder.read(self.path)
        try:
            self._compiled = self._sandbox.get_template(self.path.name)
        except (jinja2.TemplateError, RecursionError, SyntaxError) as fault:
            raise self._explained(fault, {}) from None

    def render(self, values: Mapping[str, Value], cells: Mapping[str, Cell]) -> str:
        """A name that `values` lacks is looked for among the `cells`."""
        self._sandbox.start()
        try:
            output = self._sandbox.concat(self._compiled.generate({**values, _CELLS: cells}))
            output.encode()
        except Exception as fault:  # The template is the user's code, and may raise anything.
            raise self._explained(fault, {**cells, **values}) from None
        return output

    def _explained(self, fault: Exception, known: Mapping[str, object]) -> Unrenderable:
        frames = [each for each in traceback.extract_tb(fault.__traceback__) if each.filename in self._loader.files]
        file, line = (frames[-1].filename, frames[-1].lineno) if frames else (str(self.path), None)
        place = f"`{self.folder.name_of(Path(file))}{f':{line}' if line else ''}`"
        code, cause = "template_fault", str(fault)
        match fault:
            case Unrenderable():
                code = fault.code
            case jinja2.TemplateSyntaxError():
                code, cause = "template_syntax", fault.message or ""
            case jinja2.TemplateNotFound():
                code, cause = "missing_file", f"there is no template `{fault.name}`"
            case jinja2.UndefinedError():
                code = "undefined_name"
                if cause.endswith("' is undefined"):
                    name = cause[1:].removesuffix("' is undefined")
                    nearest = nearest_word(name, known)
                    cause = f"`{name}` is undefined" + (f". The nearest name is `{nearest}`" if nearest else "")
            case jinja2.exceptions.SecurityError():
                code = "unsafe_template"
            case MemoryError():
                cause = "it needs more memory than there is"
            case RecursionError():
                cause = "it nests too deeply, or includes or calls itself without end"
            case ArithmeticError() if not isinstance(fault, OverflowError):
                cause = "the divisor is zero" if isinstance(fault, ZeroDivisionError) else "a calculation has no value"
        return Unrenderable(code, f"{place}: {cause.removesuffix('.') or type(fault).__name__}.")


class _Loader(jinja2.BaseLoader):
    """A name is looked for beside the test's template, then in the suite's folder."""

    def __init__(self, folder: Folder, template: Path) -> None:
        self._folder, self._bases = folder, (template.parent, folder.root)
        self.files: set[str] = set()

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        for base in self._bases:
            if base is not self._bases[0] and ".." in template:
                break
            if (path := self._folder.find(base / template, template)).is_file():
                self.files.add(str(path))
                return self._folder.read_text(path), str(path), lambda: True
        raise jinja2.TemplateNotFound(template)


class _Context(Context):
    def resolve_or_missing(self, key: str) -> Any:
        found = super().resolve_or_missing(key)
        # A column named `range` hides Jinja's function, as a given value would.
        if found is missing or (found is self.environment.globals.get(key, missing)):
            cells = self.parent.get(_CELLS, {})
            names = list(cells)
            if len(places := places_of(key, names, ())) > 1:
                raise Unrenderable("repeated_column", f"`{key}` may be `{names[places[0]]}` or `{names[places[1]]}`")
            try:
                return as_it_is(cells[names[places[0]]]) if places else found
            except Misread as cause:
                raise Unrenderable("bad_cell", f"the cell in the column `{key}` {cause}") from None
        return found


class _Undefined(jinja2.StrictUndefined):
    # Jinja's own would print as `Undefined` inside a list.
    __repr__ = jinja2.StrictUndefined.__str__


class _Sandbox(BoundedEnvironment):
    context_class = _Context

    def __init__(self, loader: _Loader, seconds: float, *, escapes: bool) -> None:
        super().__init__(seconds, loader=loader, autoescape=escapes, undefined=_Undefined, keep_trailing_newline=True)
        self.policies["json.dumps_kwargs"] = {"sort_keys": True, "default": _as_json}

    def getattr(self, owner: Any, attribute: str) -> Any:
        # `order.items` is the record's field, not the method that every dictionary has.
        if isinstance(owner, dict) and attribute in owner:
            return owner[attribute]
        return super().getattr(owner, attribute)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if {type(left), type(right)} == {Decimal, float}:
            # Jinja reads `1.1` as a float, which Python will not mix with an exact amount.
            left, right = Decimal(str(left)), Decimal(str(right))
        return super().call_binop(context, operator, left, right)


def _as_json(value: Any) -> Any:
    if isinstance(value, jinja2.Undefined):
        return str(value)
    return float(value) if isinstance(value, Decimal) else temporal_text(value)
