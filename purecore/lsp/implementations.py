"""Finds the Python function behind a name by reading the target's source. None of it is run."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from purecore.model.source.casing import snake_case
from purecore.model.source.spans import Source, Span
from purecore.project import BadProject, Entry, Projects
from purecore.project.options import search_paths

_NAME = re.compile(r"[^\W\d][\w.-]*")
_MOST_HOPS = 12


def implementations(source: Source, offset: int) -> list[Span]:
    """One for each Python target of the suite that has the name at this offset."""
    line = source.position(offset).line
    start = source.line_starts[line - 1]
    words = (it[0] for it in _NAME.finditer(source.line_text(line)) if it.start() <= offset - start <= it.end())
    if (name := next(words, None)) is None:
        return []
    # In `Run cart.add(...)`, the class is what the step that named `cart` called.
    owner, _, method = name.partition(".")
    makers = re.findall(rf"^\s*Run\s+([\w.]+)\(.*\bas\s+{re.escape(owner)}\b", source.text[:start], re.MULTILINE)
    name = f"{makers[-1]}.{method}" if makers and method else name
    with suppress(BadProject):
        return list(filter(None, (_find(entry, name) for entry in Projects().entries_for(Path(source.path)))))
    return []


def _find(entry: Entry, name: str) -> Span | None:
    scheme, _, spec = entry.settings.get("target", "").partition(":")
    folder = entry.project.folder
    roots = [folder, *map(Path, search_paths(entry))]
    if scheme != "python" or (module := folder / spec if spec.endswith(".py") else _module(spec, roots)) is None:
        return None
    roots.append(next((each for each in module.parents if not (each / "__init__.py").is_file()), folder))
    last = name.rpartition(".")[2]
    names = [snake_case(name), name, ".".join([*name.split(".")[:-1], snake_case(last)]), snake_case(last), last]
    if binding := entry.settings.get("functions", {}).get(name):
        method = binding.call.rpartition(".")[2]
        names = [binding.call, *([f"{binding.build}.{method}"] if binding.build else [])]
    for parts in (each.replace(":", ".").split(".") for each in names):
        starts = [(module, parts), *((_module(".".join(parts[:at]), roots), parts[at:]) for at in range(1, len(parts)))]
        for path, rest in starts:
            if path and (span := _within(path, rest, roots, _MOST_HOPS)):
                return span
    return None


def _module(name: str, roots: Sequence[Path]) -> Path | None:
    bases = (root.joinpath(*name.split(".")) for root in roots)
    return next((it for base in bases for it in (base / "__init__.py", Path(f"{base}.py")) if it.is_file()), None)


def _statements(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for each in body:
        yield from _statements([*each.body, *each.orelse]) if isinstance(each, ast.If | ast.Try) else [each]


def _within(path: Path, parts: Sequence[str], roots: Sequence[Path], hops: int) -> Span | None:
    """It follows imports, aliases and base classes. The last definition of a name is the one that counts."""
    if not (hops and parts):
        return None
    try:
        source = Source(str(path), path.read_text(encoding="utf-8-sig"))
        statements = list(_statements(ast.parse(source.text).body))
    except (OSError, ValueError, SyntaxError, RecursionError):
        return None
    name, *rest = parts
    for node in reversed(statements):
        further: list[tuple[Path | None, Sequence[str]]] = []
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and node.name == name:
            inner = [each for each in node.body if [getattr(each, "name", None)] == rest]
            if not rest or (inner and isinstance(node, ast.ClassDef)):
                return _name_span(source, inner[-1] if rest else node, parts[-1])
            # A method of a base class, or of what a factory says that it returns.
            owners = node.bases if isinstance(node, ast.ClassDef) else filter(None, [node.returns])
            further = [(path, [*ast.unparse(each).strip("'").split("."), *rest]) for each in owners]
        elif isinstance(node, ast.Assign) and name in map(ast.unparse, node.targets):
            value = node.value.func if isinstance(node.value, ast.Call) and rest else node.value
            further = [(path, [*ast.unparse(value).split("."), *rest])]
        elif isinstance(node, ast.Import):
            further = [(_module(it.name, roots), rest) for it in node.names if (it.asname or it.name) == name]
        elif isinstance(node, ast.ImportFrom):
            homes = path.parents[node.level - 1 : node.level] if node.level else roots
            for alias in (each for each in node.names if (each.asname or each.name) in (name, "*")):
                real = name if alias.name == "*" else alias.name
                further += [(_module(node.module or "", homes), [real, *rest])]
                further += [(_module(f"{node.module or ''}.{real}", homes), rest)]
        for other, wanted in further:
            if other and (span := _within(other, wanted, roots, hops - 1)):
                return span
    return None


def _name_span(source: Source, node: ast.stmt, name: str) -> Span:
    found = re.search(rf"\b{re.escape(name)}\b", source.line_text(node.lineno))
    start = source.line_starts[node.lineno - 1] + (found.start() if found else 0)
    return source.span(start, start + len(name))
