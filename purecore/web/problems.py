"""A request that cannot be met."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from purecore.model.source.diagnostics import Diagnostic
from purecore.model.source.suggestions import nearest_word


class RequestProblem(Exception):
    """The API gives it as JSON, and a page as a page."""

    def __init__(self, status: int, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.status, self.message, self.diagnostics = status, message, diagnostics


def not_found(what: str, name: str, known: Iterable[str] = ()) -> RequestProblem:
    nearest = nearest_word(name, known) if len(name) < 200 else None
    return RequestProblem(
        404, f"There is no {what} `{name[:200]}`." + (f" Did you mean `{nearest}`?" if nearest else "")
    )
