"""Lays a page of HTML out on paper, with WeasyPrint."""

from __future__ import annotations

import mimetypes
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import DataHandler, Request, url2pathname

from purecore.extras import needs_extra
from purecore.runtime.templates.folders import Folder, Unrenderable

NEEDS_EXTRA = needs_extra("Making pages and PDF files", "pdf")


def _weasyprint() -> Any:
    try:
        # It prints advice when its libraries are missing, and standard output is for results.
        with redirect_stdout(sys.stderr):
            import weasyprint
    except ImportError:
        raise Unrenderable("missing_extra", NEEDS_EXTRA) from None
    except OSError:
        message = (
            "WeasyPrint needs Pango. On Debian, run `apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0`."
        )
        raise Unrenderable("missing_extra", message) from None
    return weasyprint


class Printout:
    """A style sheet, an image or a font that cannot be loaded is an error, where a browser would leave a hole."""

    def __init__(self, html: str, template: Path, folder: Folder) -> None:
        self._library, self._folder, self._name = _weasyprint(), folder, folder.name_of(template)
        self._refused: list[Unrenderable] = []
        fetcher = self._library.urls.URLFetcher(allowed_protocols=())
        fetcher.fetch = self._fetch
        page = self._guarded(self._library.HTML, string=html, base_url=template.as_uri(), url_fetcher=fetcher)
        fonts = self._library.text.fonts.FontConfiguration()
        self._document = self._guarded(page.render, font_config=fonts, presentational_hints=True)
        self.pages = len(self._document.pages)

    def pdf(self) -> bytes:
        return bytes(self._guarded(self._document.write_pdf))

    def _guarded(self, step: Any, **arguments: Any) -> Any:
        try:
            made = step(**arguments)
        except Exception as fault:  # Odd styles can trip the layout anywhere.
            message = f"WeasyPrint cannot lay out `{self._name}`: {type(fault).__name__} {fault}".rstrip() + "."
            raise Unrenderable("layout_fault", message) from None
        if self._refused:
            raise Unrenderable(self._refused[0].code, f"`{self._name}`: {self._refused[0]}")
        return made

    def _fetch(self, url: str, headers: object = None) -> Any:
        try:
            content, media_type = self._load(url)
        except Unrenderable as refusal:
            # WeasyPrint logs what a fetcher raises, and carries on.
            self._refused.append(refusal)
            raise
        return self._library.urls.URLFetcherResponse(url, content, {"Content-Type": media_type})

    def _load(self, url: str) -> tuple[bytes, str]:
        try:
            address = urlsplit(url)
            if address.scheme == "data":
                with DataHandler().data_open(Request(url)) as inline:
                    return inline.read(), inline.headers["Content-Type"]
        except ValueError:
            raise Unrenderable("bad_file", f"`{url[:60]}` is not a proper address.") from None
        if address.scheme != "file" or address.netloc:
            message = f"`{url[:200]}` was not loaded: a template uses no network. Put the file in the suite's folder."
            raise Unrenderable("outside_folder", message)
        path = self._folder.find(url2pathname(address.path))
        return self._folder.read(path), mimetypes.guess_type(path.name)[0] or "application/octet-stream"
