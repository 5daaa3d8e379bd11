"""The one place where secrets are kept out of what a run shows."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, quote_plus

from purecore.model import types as t
from purecore.model.masking import MASK, masked_fields
from purecore.model.values import Value, value_text

# A shorter secret turns up inside other words by chance, so it counts only as a whole word.
_DISTINCTIVE = 6
# A long test makes a fresh password for each call. Only recent ones can still be on their way back.
_MOST_RECENT = 4096
_SECRET_HEADERS = ("auth", "cookie", "key", "password", "secret", "session", "signature", "token")


class Secrets:
    def __init__(self) -> None:
        self._lasting: set[str] = set()
        self._recent: dict[str, None] = {}

    def keep(self, secret: str) -> None:
        """For the whole run: a credential, or a variable of the environment."""
        self._lasting.add(secret)

    def add(self, secrets: Iterable[str]) -> None:
        for secret in secrets:
            self._recent.pop(secret, None)
            self._recent[secret] = None
        while len(self._recent) > _MOST_RECENT:
            del self._recent[next(iter(self._recent))]

    def mask(self, text: str) -> str:
        return hidden(text, dict.fromkeys((*self._lasting, *self._recent), MASK)) if text else text


def hidden(text: str, stand_ins: Mapping[str, str]) -> str:
    """The text with each secret replaced, in any of the spellings that a log or a request gives it."""
    # The longest go first, since one secret may hold another.
    for secret in sorted(filter(None, stand_ins), key=len, reverse=True):
        for spelling in _spellings(secret):
            if spelling not in text:
                continue
            if len(secret) >= _DISTINCTIVE:
                text = text.replace(spelling, stand_ins[secret])
            else:
                text = stand_ins[secret].join(re.split(rf"(?<!\w){re.escape(spelling)}(?!\w)", text))
    return text


def leaks(text: str, secret: str) -> bool:
    return len(secret) > 3 and hidden(text, {secret: ""}) != text


def _spellings(secret: str) -> Iterable[str]:
    if secret.isascii() and secret.isalnum():
        return (secret,)
    raw = secret.encode("utf-8", "surrogatepass")
    escaped = (json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1], repr(secret)[1:-1])
    return dict.fromkeys((*escaped, repr(raw)[2:-1], secret, quote(raw, safe=""), quote_plus(raw)))


def header_secrets(name: str, text: str) -> list[str]:
    """What is secret in a header that the user gave: what follows any scheme, or each cookie."""
    if name.lower() == "cookie":
        # A short value, as in `v=1`, is masked only with its name.
        crumbs = ((crumb.strip(), crumb.partition("=")[2].strip()) for crumb in text.split(";"))
        return [value if len(value) >= _DISTINCTIVE else crumb for crumb, value in crumbs]
    return [text.rpartition(" ")[2]] if any(word in name.lower() for word in _SECRET_HEADERS) else []


def secrets_in(fields: Iterable[t.Field], values: Mapping[str, Value]) -> list[str]:
    """The text of each part that is declared secret."""
    return list(_parts_hidden(dict(values), masked_fields(fields, values)))


def _parts_hidden(value: Value, shown: Value) -> Iterator[str]:
    if shown is MASK:
        yield from texts_of(value)
    elif isinstance(value, dict) and isinstance(shown, dict):
        for name, member in value.items():
            yield from _parts_hidden(member, shown[name])
    elif isinstance(value, list) and isinstance(shown, list):
        for item, shown_item in zip(value, shown, strict=True):
            yield from _parts_hidden(item, shown_item)


def texts_of(value: Value) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_of(item)
    elif value is not None and not isinstance(value, bool):
        yield value if isinstance(value, str) else value_text(value)
