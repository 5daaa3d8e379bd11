"""Keeps secrets out of pytest's live logs and its log file, which are no part of a report."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import pytest


@contextmanager
def masking_logs(config: pytest.Config, mask: Callable[[str], str]) -> Iterator[None]:
    """The lines wait until the end, since a call's secrets are known only once it has returned."""
    plugin = config.pluginmanager.get_plugin("logging-plugin")
    held: list[tuple[logging.Handler, logging.LogRecord, str]] = []

    def hold(handler: logging.Handler, record: logging.LogRecord) -> None:
        try:
            held.append((handler, record, handler.format(record)))
        except Exception:
            handler.handleError(record)

    try:
        with pytest.MonkeyPatch.context() as patch:
            for name in ("log_cli_handler", "log_file_handler"):
                if (handler := getattr(plugin, name, None)) is not None:
                    patch.setattr(handler, "emit", partial(hold, handler))
            yield
    finally:
        for handler, record, line in held:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(handler, "format", lambda _, line=line: mask(line))
                handler.emit(record)
