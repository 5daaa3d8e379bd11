"""A diagnostic code in; its page out. Each code has one, `CODE.md`, with a wrong and a right example."""

from __future__ import annotations

from importlib.resources import files
from typing import NamedTuple


class Explanation(NamedTuple):
    code: str
    markdown: str

    @property
    def name(self) -> str:
        """The name of the problem, from the heading: `missing-kind`."""
        return self.markdown.partition("\n")[0].partition(": ")[2]

    @property
    def summary(self) -> str:
        """The first paragraph, on one line."""
        return " ".join(self.markdown.split("\n\n")[1].split())


def explained_codes() -> list[str]:
    """Every code, in the order of their numbers."""
    codes = (page.name.removesuffix(".md") for page in files(__name__).iterdir() if page.name.endswith(".md"))
    return sorted(codes, key=lambda code: (code[1:], code))


def explanation(code: str) -> Explanation | None:
    if code not in explained_codes():
        return None
    return Explanation(code, (files(__name__) / f"{code}.md").read_text(encoding="utf-8"))
