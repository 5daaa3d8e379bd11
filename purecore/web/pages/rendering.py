"""Templates and their helpers. Everything is escaped unless a helper here has built it from escaped parts."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from datetime import UTC, datetime
from math import ceil
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import parse_qsl, unquote

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from purecore.model.logic.printing import expression_text
from purecore.model.source.suggestions import counted
from purecore.model.types.masking import MASK
from purecore.model.types.printing import type_text
from purecore.model.values import Temporal, Value, is_number, value_text
from purecore.web.addresses import address, result_address, results_address, subject_address, test_address
from purecore.web.problems import RequestProblem
from purecore.web.state import WorkbenchState, pulse_at_start

_Item = TypeVar("_Item")
PageNumber = Annotated[int, Query(alias="page")]


class Pager(Generic[_Item]):
    """One page of a long list. A number past the end gives the last page."""

    def __init__(self, everything: Sequence[_Item], number: int, size: int = 100) -> None:
        self.total = len(everything)
        self.last = max(ceil(self.total / size), 1)
        self.number = min(max(number, 1), self.last)
        self.first_index = (self.number - 1) * size
        self.items = everything[self.first_index : self.first_index + size]


def prose(text: str) -> Markup:
    """A message, with what stands in backticks as code."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0:
        pieces[-2:] = ["`".join(pieces[-2:])]
    return Markup().join(Markup("<code>{}</code>").format(each) if n % 2 else each for n, each in enumerate(pieces))


def value(shown: Value, longest: int = 48) -> Markup:
    """A value as an author would write it, coloured by its type."""
    text = value_text(shown)
    if shown == MASK:
        sort, text = "secret", MASK
    elif is_number(shown) or isinstance(shown, Temporal):
        sort = "number"
    else:
        sort = "string" if isinstance(shown, str) else "nested" if isinstance(shown, list | dict) else "word"
    if len(text) <= longest:
        return Markup('<span class="v {}">{}</span>').format(sort, text)
    size = counted(len(shown), "character" if sort == "string" else "item") if isinstance(shown, str | list) else ""
    return Markup('<span class="v {}">{}…</span> <small>{}</small>').format(sort, text[: longest - 12], size)


def duration(milliseconds: float) -> str:
    if milliseconds >= 1000:
        return f"{milliseconds / 1000:,.1f} s"
    return f"{milliseconds:.0f} ms" if milliseconds >= 10 else f"{round(milliseconds, 3):.2g} ms"


def until(start: str, end: str) -> float:
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds() * 1000


def moment(written: str) -> Markup:
    when = datetime.fromisoformat(written)
    minutes = int((datetime.now(UTC) - when).total_seconds() // 60)
    local = when.astimezone()
    if minutes < 24 * 60:
        words = f"{minutes // 60} h ago" if minutes >= 60 else f"{minutes} min ago" if minutes > 0 else "just now"
    else:
        words = f"{local.day} {local:%b %Y}"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(when.isoformat(), f"{local:%Y-%m-%d %X}", words)


_environment = Environment(
    loader=PackageLoader("purecore.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.globals |= {
    "address": address,
    "at": subject_address,
    "test_address": test_address,
    "results_address": results_address,
    "result_address": result_address,
}
_environment.filters |= {
    "prose": prose,
    "value": value,
    "duration": duration,
    "moment": moment,
    "until": until,
    "counted": counted,
    "number": "{:,}".format,
    "expression": expression_text,
    "type": type_text,
    "png": lambda content: f"data:image/png;base64,{b64encode(content).decode()}",
    "unquote": unquote,
}


def page(template: str, bench: WorkbenchState | None, status: int = 200, /, **context: Any) -> Response:
    text = _environment.get_template(f"{template}.html").render(bench=bench, pulse=pulse_at_start.get(), **context)
    return HTMLResponse(text.encode(errors="backslashreplace"), status)


def see(location: str) -> Response:
    return RedirectResponse(location, 303)


def page_router() -> APIRouter:
    return APIRouter(include_in_schema=False)


async def _posted(request: Request) -> dict[str, str]:
    try:
        fields = parse_qsl((await request.body()).decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise RequestProblem(400, "The form is not UTF-8 text.") from None
    # A browser sends every line break as CRLF.
    return {name: text.replace("\r\n", "\n") for name, text in fields}


Posted = Annotated[dict[str, str], Depends(_posted)]
