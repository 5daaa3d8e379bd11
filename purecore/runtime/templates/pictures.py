"""Pages as pictures, and how two of them differ. The bytes of a PDF vary from run to run, so they are no guide."""

from __future__ import annotations

import io
import threading
from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import count
from typing import NamedTuple

import pypdfium2
from PIL import Image, ImageChops

from purecore.runtime.templates.folders import Unrenderable

_DOTS_PER_INCH = 96
_MOST_PIXELS = 80_000_000
# A smaller change in a channel is noise from smoothing the edges of letters.
_NOISE = 24
_GUTTER = 8
# The library is for one thread at a time, and the workbench draws pages while tests run.
_PDFIUM = threading.Lock()


class Page(NamedTuple):
    picture: Image.Image
    text: str


class Change(NamedTuple):
    """`picture` has the stored page, the new one, and `marked`: the new one faded, with each changed pixel in red."""

    summary: str
    picture: Image.Image
    marked: Image.Image


def pages_of(pdf: bytes, name: str, start: int = 0) -> Generator[Page, None, None]:
    try:
        for index in count(start):
            with _PDFIUM, closing(pypdfium2.PdfDocument(pdf)) as document:
                if index >= len(document):
                    return
                page, scale = document[index], _DOTS_PER_INCH / 72
                _check_size(page.get_width() * page.get_height() * scale**2, name)
                text = page.get_textpage().get_text_bounded().replace("\r\n", "\n")
                with closing(page.render(scale=scale)) as bitmap:
                    picture = bitmap.to_pil().convert("RGB").copy()
            yield Page(picture, text)
    except pypdfium2.PdfiumError:
        raise Unrenderable("bad_file", f"`{name}` is not a PDF file that can be read.") from None


def _check_size(pixels: float, name: str) -> None:
    if pixels > _MOST_PIXELS:
        raise Unrenderable("too_large", f"A picture of `{name}` would have more than {_MOST_PIXELS:,} pixels.")


def stacked(pages: Iterable[Page], name: str) -> Image.Image:
    pictures, width, height = [], 0, -_GUTTER
    for page in pages:
        pictures.append(page.picture)
        width, height = max(width, page.picture.width), height + _GUTTER + page.picture.height
        _check_size(width * height, name)
    whole, top = Image.new("RGB", (width, height), "gray"), 0
    for picture in pictures:
        whole.paste(picture, (0, top))
        top += picture.height + _GUTTER
    return whole


def read_png(content: bytes, name: str) -> Image.Image:
    try:
        return Image.open(io.BytesIO(content), formats=["PNG"]).convert("RGB")
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise Unrenderable("bad_file", f"`{name}` is not a PNG file that can be read.") from None


def png_of(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return buffer.getvalue()


def change_between(stored: Image.Image, new: Image.Image) -> Change | None:
    width, height = size = (max(stored.width, new.width), max(stored.height, new.height))
    before, after = Image.new("RGB", size, "gray"), Image.new("RGB", size, "gray")
    before.paste(stored)
    after.paste(new)
    red, green, blue = ImageChops.difference(before, after).split()
    changed = ImageChops.lighter(ImageChops.lighter(red, green), blue).point(lambda level: 255 * (level > _NOISE))
    box = changed.getbbox()
    if stored.size != new.size:
        summary = f"measures {_millimetres(*new.size)}, not {_millimetres(*stored.size)}"
    elif box is None:
        return None
    else:
        left, top, right, bottom = box
        corner = f"{_millimetres(left)} from the left and {_millimetres(top)} from the top"
        summary = f"differs in an area of {_millimetres(right - left, bottom - top)}, {corner}"
    marked = Image.blend(after, Image.new("RGB", size, "white"), 0.75)
    marked.paste("red", mask=changed)
    picture = Image.new("RGB", (3 * width + 2 * _GUTTER, height), "gray")
    for index, part in enumerate((before, after, marked)):
        picture.paste(part, (index * (width + _GUTTER), 0))
    return Change(summary, picture, marked)


def _millimetres(*pixels: int) -> str:
    return " by ".join(f"{each * 25.4 / _DOTS_PER_INCH:.0f}" for each in pixels) + " mm"
