"""The one place where secrets are kept out of what a run shows or stores."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from html.entities import codepoint2name

from purecore.model import types as t
from purecore.model.types.masking import MASK, masked_fields
from purecore.model.values import Value, value_text

# A shorter secret turns up inside other words by chance, so it counts only as a whole word.
DISTINCTIVE = 6
# A long test makes a fresh password for each call. Only recent ones can still be on their way back.
_MOST_RECENT = 4096
_TOKEN = re.compile(r"[A-Za-z0-9][\w+/=.-]{19,4095}", re.ASCII).fullmatch
_DIGIT = re.compile("[0-9]").search
# This many characters of a token do not turn up by chance.
_TELLING = 10
_PLAIN_RUN = re.compile(r"[A-Za-z0-9]+")
_ESCAPE_LETTERS = {"\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t"}
# The password of any address, known or not. It may itself hold an `@` or a `/` that nobody encoded.
ADDRESS_PASSWORD = re.compile(r"(://[^\s/:@'\"]*:)(?!\d*/)([^\s'\"]{1,512})(?=@)")


class Secrets:
    def __init__(self, lasting: Iterable[str] = ()) -> None:
        self._lasting = set(lasting)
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
        if not text:
            return text
        secrets = (*self._lasting, *self._recent)
        text = hidden(text, dict.fromkeys(_with_lines(secrets), MASK))
        for token in filter(_TOKEN, secrets):
            text = _without_ends(text, token)
        return ADDRESS_PASSWORD.sub(rf"\1{MASK}", text)


def _with_lines(secrets: Iterable[str]) -> Iterator[str]:
    """A secret may be shown trimmed or without its separators, and a private key a line at a time."""
    for secret in secrets:
        yield secret
        if not secret.isalnum():
            yield from (part for line in secret.splitlines() if len(part := line.strip()) >= DISTINCTIVE)
            if len(compact := "".join(filter(str.isalnum, secret))) >= 2 * DISTINCTIVE - 1:
                yield compact


def _without_ends(text: str, token: str) -> str:
    """An error message may cut a token short or leave out its middle, and a log may change its letter case."""
    for spelling in dict.fromkeys((token, token.lower(), token.upper())):
        if spelling[:_TELLING] in text or spelling[-_TELLING:] in text:
            for size in range(len(spelling), _TELLING - 1, -1):
                # An end with no digit may be ordinary words, as in the name of a host.
                for end in filter(_DIGIT, (spelling[:size], spelling[-size:])):
                    text = text.replace(end, MASK)
    return text


def hidden(text: str, stand_ins: Mapping[str, str]) -> str:
    """The text with each secret replaced, in any of the spellings that a log, a page or a request gives it."""
    # The longest go first, since one secret may hold another.
    for secret in sorted(filter(None, stand_ins), key=len, reverse=True):
        # ASCII letters and digits are spelt alike everywhere, which rules out most secrets quickly.
        if all(run in text for run in _PLAIN_RUN.findall(secret)):
            text = stand_ins[secret].join(_spellings(secret).split(text))
    return text


def leaks(text: str, secret: str) -> bool:
    return hidden(text, {secret: ""}) != text


@lru_cache(256)
def _spellings(secret: str) -> re.Pattern[str]:
    """Encoders differ in which characters they escape, so each may be plain or escaped, whatever the others are."""
    pattern = "".join(each if each.isascii() and each.isalnum() else _character_spellings(each) for each in secret)
    if len(secret) >= DISTINCTIVE:
        return re.compile(pattern)
    # A secret of 0 is no part of `0.5` or `127.0.0.1`, but one of 12 may be shown as `12.00`.
    # An underscore sets off a number, as in `pin_4821`, but `test` is no secret in `test_runs`.
    letter = r"[^\W_]" if _DIGIT(secret) else r"\w"
    return re.compile(rf"(?<!{letter})(?<!\d\.){pattern}(?!{letter}|\.0*(?:[1-9]|\.\d))")


def _character_spellings(character: str) -> str:
    code, raw = ord(character), character.encode("utf-8", "surrogatepass")
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    # Text that is quoted twice has its backslashes and percent signs escaped again.
    slashes = r"\\{1,3}"
    escapes = [
        "".join(f"{slashes}u{unit}" for unit in units),
        "".join(f"{slashes}x{byte:02x}" for byte in raw),
        "".join(f"%(?:25)?{byte:02x}" for byte in raw),
        f"{slashes}(?:x{code:02x}|U{code:08x})",
        f"&#0*{code};|&#x0*{code:x};",
        *([f"&{codepoint2name[code]};"] if code in codepoint2name else []),
        *([r"\+"] if character == " " else []),
    ]
    if character in _ESCAPE_LETTERS:
        escapes.append(slashes + _ESCAPE_LETTERS[character])
    escaped = slashes + re.escape(character) + "|" if character in "\\/'\"" else ""
    return f"(?:(?i:{'|'.join(escapes)})|{escaped}{re.escape(character)})"


def secrets_in(fields: Iterable[t.Field], values: Mapping[str, Value]) -> list[str]:
    """The text of each part that is declared secret."""
    return list(parts_hidden(dict(values), masked_fields(fields, values)))


def parts_hidden(value: Value, shown: Value) -> Iterator[str]:
    """The text of each part of a value that is masked where it is shown."""
    if shown is MASK:
        yield from texts_of(value)
    elif isinstance(value, dict) and isinstance(shown, dict):
        for name, member in value.items():
            yield from parts_hidden(member, shown[name])
    elif isinstance(value, list) and isinstance(shown, list):
        for item, shown_item in zip(value, shown, strict=True):
            yield from parts_hidden(item, shown_item)


def texts_of(value: Value) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_of(item)
    elif value is not None and not isinstance(value, bool):
        yield value if isinstance(value, str) else value_text(value)
