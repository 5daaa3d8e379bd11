"""The words of ids. They come from names and content, and hold no blank."""

from __future__ import annotations

import re
from functools import lru_cache
from hashlib import blake2b

from purecore.model.values import Path, Value, path_text, value_text

_LONGEST_WORD = 60
# Blanks end an id in a source file, and quotes and `#` have meanings of their own there.
_UNFIT = re.compile(r"""[\x00-\x20\x7f-\xa0\u1680\u2000-\u200f\u2028-\u202f\u205f\u3000\ufeff"'`#\\{}]+""")


def digest(text: str, size: int = 3) -> str:
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=size).hexdigest()


def without_blanks(text: str) -> str:
    return _UNFIT.sub("_", text)


# Every case at a site spells its path several times.
place_text = lru_cache(maxsize=1024)(path_text)


@lru_cache(maxsize=1024)
def place_word(path: Path) -> str:
    return without_blanks(path_text(path))


def word(text: str) -> str:
    """Text as one part of an id. A long one is cut, and ends in a digest of the whole."""
    if len(text) > _LONGEST_WORD:
        return f"{without_blanks(text[: _LONGEST_WORD - 20])}~{digest(text)}"
    return without_blanks(text) or "empty"


def member_word(member: Value, *, secret: bool) -> str:
    if secret and member is not None:
        return f"member~{digest(value_text(member))}"
    return word(member if isinstance(member, str) else value_text(member))
