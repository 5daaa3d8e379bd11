"""Puts a page's style sheets, images and fonts into the page, for a browser that may fetch nothing."""

from __future__ import annotations

import mimetypes
import re
from base64 import b64encode
from html import escape, unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

from purecore.runtime.templates.folders import Folder, Unrenderable

_MARKUP = re.compile(
    r"""<!--.*?-->|(<style\b[^>]*>)(.*?)(?=</style)|<(\w+)(?:"[^"]*"|'[^']*'|[^'"<>])*+>""", re.I | re.S
)
_ATTRIBUTE = re.compile(r"""(?<=\s)([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))""")
_IN_STYLE = re.compile(
    r"""url\(\s*(?:"([^"]*)"|'([^']*)'|([^\s"')]+))\s*\)|(@import\s*)(?:"([^"]*)"|'([^']*)')""", re.I
)
_MOST_BYTES, _DEEPEST = 64 * 2**20, 8


class Inlined:
    """`problems` says what could not be loaded. The rules are those of printing: no network, and only the folder."""

    def __init__(self, html: str, template: Path, folder: Folder) -> None:
        self._folder, self._base, self._bytes = folder, template.parent, 0
        self.problems: list[str] = []
        self.html = _MARKUP.sub(self._markup, html)

    def _markup(self, found: re.Match[str]) -> str:
        if found[1]:
            return found[1] + self._style(found[2], self._base, 0)
        tag = (found[3] or "").lower()
        links = tag in ("image", "use") or (tag == "link" and "stylesheet" in found[0].lower())
        return _ATTRIBUTE.sub(lambda each: self._attribute(each, tag, links=links), found[0]) if tag else found[0]

    def _attribute(self, found: re.Match[str], tag: str, *, links: bool) -> str:
        name, text = found[1].lower(), unescape(found[2] or found[3] or found[4] or "")
        if name == "style":
            text = self._style(text, self._base, 0)
        elif (name == "src" and tag in ("img", "input")) or name == "background" or (links and name.endswith("href")):
            text = self._address(text, self._base, 0)
        elif name == "srcset" and "data:" not in text:
            choices = (each.strip().partition(" ") for each in text.split(","))
            text = ", ".join(f"{self._address(address, self._base, 0)} {size}" for address, _, size in choices)
        else:
            return found[0]
        return f'{found[1]}="{escape(text)}"'

    def _style(self, css: str, base: Path, depth: int) -> str:
        def inline(found: re.Match[str]) -> str:
            address = next((each for each in found.group(1, 2, 3, 5, 6) if each), "")
            inlined = self._address(address, base, depth)
            return found[0] if inlined == address else f'{found[4] or ""} url("{inlined}")'

        return _IN_STYLE.sub(inline, css)

    def _address(self, address: str, base: Path, depth: int) -> str:
        if not address.strip() or address.lstrip().lower().startswith(("data:", "#")):
            return address
        try:
            parts = urlsplit(address.strip())
            if parts.scheme not in ("", "file") or parts.netloc:
                raise Unrenderable("outside_folder", f"`{address[:200]}` was not loaded: a template uses no network.")
            path = self._folder.find(base / unquote(parts.path), address)
            content = self._folder.read(path)
            self._bytes += len(content)
            if self._bytes > _MOST_BYTES or depth > _DEEPEST:
                raise Unrenderable("too_large", f"`{address[:200]}` was left out, since the page loads too much.")
        except (Unrenderable, ValueError) as reason:
            self.problems += [str(reason)] * (str(reason) not in self.problems)
            return address
        media_type = mimetypes.guess_type(path.name)[0] or "application/octet-stream"
        if media_type == "text/css":
            content = self._style(content.decode("utf-8-sig", "replace"), path.parent, depth + 1).encode()
            media_type += ";charset=utf-8"
        return f"data:{media_type};base64,{b64encode(content).decode()}"
