"""Exported tests in; a locustfile out. The suite's text appears in it only as data.

The script is the modules of `parts`, end to end. They import one another only so that they can be checked.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable
from importlib.resources import files

from purecore.backends.data_text import PYTHON, data_text
from purecore.model.values import Value

_PARTS = ("values", "shapes", "fresh", "requests", "calls", "callers", "encryption", "conductor")
_HEAD = '''"""Load and stress tests, written by `purecore export locust`. Change the suite, not this file.

    PURECORE_TARGET=ADDRESS locust -f SCRIPT --headless

To spread them, add `--master --expect-workers N`, and start N of `locust -f SCRIPT --worker --master-host HOST`.
All need the same values of the variables that PLAN lists under "environment". Its "caveats" differ from `purecore run`.
"""
'''


def locust_script(tests: Value) -> str:
    imports: list[ast.Import | ast.ImportFrom] = []
    sections = []
    for name in _PARTS:
        text = files(__name__).joinpath("parts", f"{name}.py").read_text(encoding="utf-8")
        module = ast.parse(text)
        own = [each for each in module.body if isinstance(each, ast.Import | ast.ImportFrom)]
        imports += own
        body = "\n".join(text.splitlines()[own[-1].end_lineno :]).strip()
        sections.append(f"# {ast.get_docstring(module)}\n\n{body}\n")
    plan = f"PLAN: dict[str, Any] = {data_text(tests, PYTHON)}\n"
    return "\n\n".join([f"{_HEAD}\n{_merged(imports)}\n\n{plan}", *sections])


def _merged(imports: Iterable[ast.Import | ast.ImportFrom]) -> str:
    modules: set[str] = set()
    names: dict[str, set[str]] = defaultdict(set)
    for line in imports:
        (modules if isinstance(line, ast.Import) else names[line.module or ""]).update(map(ast.unparse, line.names))
    # Locust patches the standard library for gevent, which is safe only before much of that is loaded.
    first = sorted(names, key=lambda module: (module != "__future__", not module.startswith("locust"), module))
    lines = [
        f"from {each} import {', '.join(sorted(names[each]))}" for each in first if not each.startswith("purecore")
    ]
    return "\n".join([*lines, *(f"import {module}" for module in sorted(modules))])
