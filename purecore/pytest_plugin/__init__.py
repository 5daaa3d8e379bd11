"""Lets pytest collect `.pcore` files. Until a target is configured it collects nothing and imports nothing more."""

from __future__ import annotations

from pathlib import Path

import pytest

_SETTINGS = {
    "target": "What the suites test, as for `purecore run --target`.",
    "serve": "The command that starts an HTTP target.",
    "hooks": "The file with an HTTP target's hooks.",
    "timeout": "How many seconds one call may take.",
    "run_seed": "The seed of the fresh values.",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("purecore")
    for name, summary in _SETTINGS.items():
        group.addoption(f"--purecore-{name.replace('_', '-')}", metavar=name.upper(), help=summary)
        parser.addini(f"purecore_{name}", summary)
    summary = "Skip, and do not fail, what could not be observed."
    group.addoption("--purecore-allow-unchecked", action="store_true", help=summary)
    parser.addini("purecore_allow_unchecked", summary, type="bool")


def setting(config: pytest.Config, name: str) -> str:
    return str(config.getoption(f"purecore_{name}") or config.getini(f"purecore_{name}") or "")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix not in (".pcore", ".pct") or not setting(parent.config, "target"):
        return None
    from purecore.pytest_plugin.items import SuiteFile

    return SuiteFile.from_parent(parent, path=file_path)
