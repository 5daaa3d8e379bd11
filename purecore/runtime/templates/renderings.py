"""One rendering of a template, in each of its forms."""

from __future__ import annotations

from functools import cached_property

from markupsafe import escape

from purecore.runtime.templates.inlining import Inlined
from purecore.runtime.templates.printing import Printout
from purecore.runtime.templates.sandbox import Template
from purecore.runtime.templates.visible import visible_text

_AROUND_TEXT = '<!doctype html>\n<meta charset="utf-8">\n<pre style="white-space: pre-wrap">\n{}</pre>\n'


class Rendering:
    """`output` is what the template wrote. `record` is the key of the dataset's record, if there is one.

    The pages are laid out when they are first asked for, which may raise `Unrenderable`.
    """

    def __init__(self, template: Template, output: str, record: str | None = None, *, reworks: bool = False) -> None:
        self._template, self.output, self.record = template, output, record
        # Whether the template made something of a secret, which has been masked.
        self.reworks = reworks
        self.is_html = template.is_html
        self.suffix = template.suffix or ".html"

    @cached_property
    def html(self) -> str:
        return self.output if self.is_html else _AROUND_TEXT.format(escape(self.output))

    @cached_property
    def text(self) -> str:
        return visible_text(self.output) if self.is_html else self.output

    @cached_property
    def inlined(self) -> Inlined:
        return Inlined(self.html, self._template.path, self._template.folder)

    def pages(self) -> int:
        return self._printout.pages

    def pdf(self) -> bytes:
        return self._pdf

    @cached_property
    def _printout(self) -> Printout:
        return Printout(self.html, self._template.path, self._template.folder)

    @cached_property
    def _pdf(self) -> bytes:
        return self._printout.pdf()
