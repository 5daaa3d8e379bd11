"""Recognises the secrets in what starts a run: its headers, its commands and its environment."""

from __future__ import annotations

import os
import re
import shlex
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from shutil import which
from typing import NamedTuple
from urllib.parse import unquote

from purecore.model.source.casing import snake_case
from purecore.runtime.options import Options
from purecore.runtime.secrets import ADDRESS_PASSWORD, DISTINCTIVE

# The short ones count only as whole words, or `PASSAGE` and `SHIPPING` would.
_SECRET_NAME = re.compile(
    r"auth(?!or(_|s|$))|cookie|credential|passphrase|passw|secret|session|signature|token(?!iz)"
    r"|(key|pass|pwd)s?(_|$)|(^|_)(creds?|dsn|jwt|otp|pin|pw|salt|sk)(_|$)"
)
# One word of a shell command, with its quotes.
_WORD = re.compile(r"""(?:[^\s'"\\;&|()]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+""", re.DOTALL)
_SETTING = re.compile(r"(-{0,2}[A-Za-z_][\w.-]*)=(.+)", re.DOTALL)
_PLAIN_SETTING = re.compile(r"\d{1,5}|\d+\.[\d.:]+|true|false|yes|no|on|off", re.IGNORECASE)
# As in a query, a header or JSON.
_INNER_SETTING = re.compile(r"""([A-Za-z_][\w-]*)(?:=|: +(?:Bearer |Basic |Token )?"?|" ?: ?")([^\s&;="]+)""")
# A word with both letters and digits, and with none of the signs of an address or of code.
_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\w[\w+/=!@#%^*.~-]{5,}")
_FILE_NAME = re.compile(r".*\.[a-z]{1,6}\d?")
_PORTS = re.compile(r"[\d.]+(:\d+){1,2}(/\w+)?")
# For these, `-p` is a switch, or takes a project or a plugin.
_NO_PASSWORD = frozenset({"mkdir", "cp", "cargo", "compose", "docker-compose", "pytest", "tsc", "time", "node"})
_DESCRIBES_A_SECRET = re.compile(r"_(MODE|TYPE|METHOD|BACKEND|PROVIDER|SCHEME|ENABLED)$")


class Setting(NamedTuple):
    """A value that a command sets. `written` is how the command spells it, and `value` what the program gets."""

    name: str
    written: str
    value: str


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(snake_case(name)) is not None


def secrets_given(options: Options) -> Iterator[str]:
    for name, text in options.headers:
        yield from header_secrets(name, text)
    for command in options.commands:
        for name, _, value in private_settings(command):
            # Masking a plain word, as in `MODE=staging`, wherever it stands would spoil the reports.
            is_distinct = is_secret_name(name) or _looks_like_token(value)
            yield from (value, unquote(value)) if is_distinct else (f"{name}={value}",)
    yield from inherited_secrets()


def inherited_secrets() -> Iterator[str]:
    # A process that the runtime starts inherits the environment, and may print it as it fails.
    for name, value in os.environ.items():
        # A desktop's own variables have names such as `XDG_SESSION_TYPE`, and plain words for values.
        is_word = ("SESSION" in name or _DESCRIBES_A_SECRET.search(name)) and not _looks_like_token(value)
        if is_secret_name(name) and len(value) >= DISTINCTIVE and not (is_word or _is_path(value)):
            yield value
        yield from (match[2] for match in ADDRESS_PASSWORD.finditer(value) if len(match[2]) >= DISTINCTIVE)


def header_secrets(name: str, text: str) -> list[str]:
    """What is secret in a header that the user gave: what follows any scheme, or each cookie."""
    if name.lower() == "cookie":
        # A short value, as in `v=1`, is masked only with its name.
        crumbs = ((crumb.strip(), crumb.partition("=")[2].strip()) for crumb in text.split(";"))
        return [value if len(value) >= DISTINCTIVE else crumb for crumb, value in crumbs]
    scheme, _, rest = text.partition(" ")
    if not (is_secret_name(name) or (_looks_like_token(text) and "/" not in text)):
        return []
    found = [text.rpartition(" ")[2], *([rest] if " " in rest else [])]
    if scheme.lower() == "basic":
        with suppress(ValueError):
            found.append(b64decode(rest).decode().partition(":")[2])
    return found


def private_settings(command: str) -> Iterator[Setting]:
    """What a shell command sets that may be secret: a variable, a password, a secret's option, a token."""
    option, words = "", _WORD.findall(command)
    for at, word in enumerate(words):
        setting = _SETTING.fullmatch(word)
        if setting and (not word.startswith("-") or is_secret_name(setting[1])):
            yield from _unless_public(setting[1], setting[2])
        elif option in ("--user", "-u") and ":" in word:
            yield from _unless_public("password", _unquoted(word).partition(":")[2])
        elif is_secret_name(option) and not word.startswith("-"):
            yield from _unless_public(option, word)
        elif password := _after_p(words, at):
            yield from _unless_public("password", password)
        elif at and _is_token(argument := setting[2] if setting else word):
            yield from _unless_public("token", argument)
        plain = _unquoted(word)
        if plain != word and not setting:
            # It may be a command itself, as after `sh -c`.
            yield from private_settings(plain)
        yield from (Setting("password", match[2], match[2]) for match in ADDRESS_PASSWORD.finditer(plain))
        for name, value in _INNER_SETTING.findall(_unquoted(setting[2]) if setting else plain):
            yield from _unless_public(name, value) if is_secret_name(name) else ()
        option = word if word.startswith("-") and not setting else ""


def _after_p(words: Sequence[str], at: int) -> str:
    """The password in `-p PASSWORD` or `-pPASSWORD`. A port is none, and nor is the rest of `-port`."""
    word = words[at]
    if word.startswith("-p"):
        value = word[2:] if not re.fullmatch(r"-[a-z-]*(=.*)?", word) else ""
    else:
        is_option = at > 1 and words[at - 1] == "-p" and words[at - 2].rpartition("/")[2] not in _NO_PASSWORD
        value = word if is_option and not word.startswith("-") else ""
    return "" if _PLAIN_SETTING.fullmatch(value) or _PORTS.fullmatch(value) else value


def _is_token(word: str) -> bool:
    """Whether an argument that nothing names may be a secret. A file or a program, such as `python3`, is none."""
    text = _unquoted(word)
    return bool(_TOKEN.fullmatch(text)) and not (_FILE_NAME.fullmatch(text) or _is_path(f"./{text}") or which(text))


def _unless_public(name: str, written: str) -> Iterator[Setting]:
    value = _unquoted(written)
    is_plain = not is_secret_name(name) and (_PLAIN_SETTING.fullmatch(value) or _is_path(f"./{value}"))
    if value and not (is_plain or _is_path(value)):
        # A value that is read from a variable is not in the command.
        is_indirect = re.fullmatch(r'"?\$(\w+|\{\w+\})"?', written)
        spelt = "" if is_indirect else value if value in written else written
        yield Setting(name, spelt, os.path.expandvars(value) if is_indirect else value)


def _unquoted(word: str) -> str:
    return "".join(shlex.split(word)) if _WORD.fullmatch(word) else word


def _looks_like_token(text: str) -> bool:
    return len(text) >= DISTINCTIVE and not re.fullmatch(r"[A-Za-z][a-z_ .:-]*|[A-Z_]+|[\d.:,-]+", text)


def _is_path(value: str) -> bool:
    with suppress(OSError, ValueError):
        return "/" in value and Path(value).exists()
    return False
