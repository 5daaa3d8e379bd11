"""Everyday values of each format. Hosts, addresses and telephone numbers are ones set aside for examples."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable

from purecore.analysis.domains.strings.words import (
    AREA_CODES,
    FIRST_NAMES,
    LAST_NAMES,
    WORDS,
    Draws,
    between,
    digits,
    pick,
    slug,
    token,
)
from purecore.model.types.formats import cnpj_check_digit, cpf_check_digit, iban_check_digits, luhn_check_digit


def email(draws: Draws) -> str:
    return f"{pick(draws, FIRST_NAMES)}.{pick(draws, LAST_NAMES)}.{token(draws, 5)}@example.com".lower()


def sized_email(draws: Draws, length: int) -> str:
    if length < len("a@b"):
        return token(draws, length)
    local = min(64, length - 12) if length > 12 else max(1, length - 5)
    if length - local == 13:
        # There is no subdomain of `example.com` with twelve characters.
        local -= 1
    return f"{slug(draws, local, '.')}@{sized_hostname(draws, length - local - 1)}"


def hostname(draws: Draws) -> str:
    return f"{pick(draws, WORDS)}-{token(draws, 6)}.example.com"


def sized_hostname(draws: Draws, length: int) -> str:
    if length == len("example.com"):
        return "example.com"
    # ZZ is a country code left to private use, so it is no one's domain.
    suffix = next((suffix for suffix in (".example.com", ".example", ".zz") if len(suffix) < length), "")
    room = length - len(suffix) + 1
    count = -(-room // 64)
    return ".".join(slug(draws, (room + index) // count - 1) for index in range(count)) + suffix


def uri(draws: Draws) -> str:
    return f"https://example.com{path(draws)}"


def sized_uri(draws: Draws, length: int) -> str:
    if length < len("http://a"):
        return token(draws, length)
    if length < len("https://example.com/"):
        return f"http://{sized_hostname(draws, length - 7)}"
    return f"https://example.com{sized_path(draws, length - 19)}"


def path(draws: Draws) -> str:
    return f"/{pick(draws, WORDS)}/{token(draws, 7)}"


def sized_path(draws: Draws, length: int) -> str:
    return f"/{slug(draws, length - 1, '/')}" if length else ""


def uuid(draws: Draws) -> str:
    text = f"{next(draws):08x}{next(draws):08x}{next(draws):08x}{next(draws):08x}"
    return f"{text[:8]}-{text[8:12]}-4{text[13:16]}-{pick(draws, '89ab')}{text[17:20]}-{text[20:]}"


def ipv4(draws: Draws) -> str:
    return f"{pick(draws, ('192.0.2', '198.51.100', '203.0.113'))}.{between(draws, 1, 254)}"


def ipv6(draws: Draws) -> str:
    return "2001:db8:{:x}:{:x}::{:x}".format(*(between(draws, 1, 0xFFFF) for _ in range(3)))


def date(draws: Draws) -> str:
    return f"{between(draws, 2015, 2024)}-{between(draws, 1, 12):02}-{between(draws, 1, 28):02}"


def time(draws: Draws) -> str:
    return f"{between(draws, 0, 23):02}:{between(draws, 0, 59):02}:{between(draws, 0, 59):02}Z"


def date_time(draws: Draws) -> str:
    return f"{date(draws)}T{time(draws)}"


def duration(draws: Draws) -> str:
    return f"P{between(draws, 1, 30)}DT{between(draws, 1, 23)}H{between(draws, 1, 59)}M"


def base64(draws: Draws) -> str:
    return b64encode(slug(draws, 16).encode()).decode()


def sized_base64(draws: Draws, length: int) -> str:
    return b64encode(slug(draws, length // 4 * 3).encode()).decode()


def phone(draws: Draws) -> str:
    return f"+1{pick(draws, AREA_CODES)}55501{digits(draws, 2)}"


def cpf(draws: Draws) -> str:
    return mend_cpf(digits(draws, 11))


def cnpj(draws: Draws) -> str:
    return mend_cnpj(f"{digits(draws, 8)}000100")


def iban(draws: Draws) -> str:
    return mend_iban(f"DE00{digits(draws, 18)}")


def card(draws: Draws) -> str:
    return mend_card(f"400000{digits(draws, 10)}")


def _mend_two_digits(text: str, check_digit: Callable[[str], str]) -> str:
    body = "".join(filter(str.isalnum, text[:-2]))
    first = check_digit(body)
    return text[:-2] + first + check_digit(body + first)


def mend_cpf(text: str) -> str:
    return _mend_two_digits(text, cpf_check_digit)


def mend_cnpj(text: str) -> str:
    return _mend_two_digits(text, cnpj_check_digit)


def mend_iban(text: str) -> str:
    return text[:2] + iban_check_digits(text[:2], text[4:]) + text[4:]


def mend_card(text: str) -> str:
    return text[:-1] + luhn_check_digit(text[:-1])
