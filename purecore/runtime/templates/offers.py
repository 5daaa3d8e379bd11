"""Renderings that are not like their snapshots, offered to someone who can look at them and accept them."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from purecore.runtime.templates.folders import Unrenderable
from purecore.runtime.templates.snapshots import is_picture

_MOST_PAGES, _MOST_LINES = 20, 2000


class Offer(NamedTuple):
    """`stored` is None if there is no snapshot yet. A rendering that fails a claim is not `is_acceptable`."""

    name: str
    path: Path
    stored: bytes | None
    new: bytes
    is_acceptable: bool
    # If not, the stored one may hold a secret.
    may_show_stored: bool


class ChangedPage(NamedTuple):
    """Each is a PNG file, or None where there is no such page."""

    number: int
    stored: bytes | None
    new: bytes | None
    marked: bytes | None


class Comparison(NamedTuple):
    """`lines` are those of a unified diff."""

    pages: list[ChangedPage]
    lines: list[str]
    is_abridged: bool


taker: ContextVar[Callable[[Callable[[], Offer]], None] | None] = ContextVar("taker", default=None)


@contextmanager
def offering_to(take: Callable[[Callable[[], Offer]], None]) -> Iterator[None]:
    """In runs made within this, `take` is called just before the result that an offer belongs to is reported."""
    token = taker.set(take)
    try:
        yield
    finally:
        taker.reset(token)


def compare(offer: Offer) -> Comparison:
    stored = offer.stored if offer.may_show_stored else None
    if not is_picture(offer.name):
        old, new = ((each or b"").decode(errors="replace").splitlines() for each in (stored, offer.new))
        lines = list(islice(difflib.unified_diff(old, new, lineterm=""), 2, _MOST_LINES + 3))
        return Comparison([], lines[:_MOST_LINES], len(lines) > _MOST_LINES)
    pages = list(islice(_changed_pages(stored, offer.new, offer.name), _MOST_PAGES + 1))
    return Comparison(pages[:_MOST_PAGES], [], len(pages) > _MOST_PAGES)


def _changed_pages(stored: bytes | None, new: bytes, name: str) -> Iterator[ChangedPage]:
    # These need the `pdf` extra, as making the pages did.
    from PIL.Image import Image

    from purecore.runtime.templates import pictures

    def pages(content: bytes | None) -> Iterator[Image]:
        if content and name.lower().endswith(".png"):
            yield pictures.read_png(content, name)
        elif content:
            with closing(pictures.pages_of(content, name)) as each:
                yield from (page.picture for page in each)

    try:
        next(pages(stored), None)
    except Unrenderable:
        stored = None
    for number, (was, now) in enumerate(zip_longest(pages(stored), pages(new)), 1):
        change = pictures.change_between(was, now) if was and now else None
        if change or not (was and now):
            parts = (was, now, change and change.marked)
            yield ChangedPage(number, *(pictures.png_of(each) if each else None for each in parts))
