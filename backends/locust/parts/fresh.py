"""Fresh values. Each recipe numbers its values; calls take them in turn, from a start that the run's seed decides."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from hashlib import sha256
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any

from purecore.backends.locust.parts.values import EXACT


def with_two_check_digits(text: str, highest_weight: int) -> str:
    body = re.sub("[^0-9A-Za-z]", "", text[:-2])
    for _ in range(2):
        total = sum((ord(each) - 48) * (2 + place % (highest_weight - 1)) for place, each in enumerate(body[::-1]))
        body += str(-total % 11 % 10)
    return text[:-2] + body[-2:]


def with_iban_digits(text: str) -> str:
    number = int("".join(str(int(each, 36)) for each in f"{text[4:]}{text[:2]}00"))
    return f"{text[:2]}{98 - number % 97:02}{text[4:]}"


def with_luhn_digit(text: str) -> str:
    total = sum(sum(divmod(int(each) * (2 - place % 2), 10)) for place, each in enumerate(text[-2::-1]))
    return text[:-1] + str(-total % 10)


CHECK_DIGITS: dict[str, Callable[[str], str]] = {
    "cpf": lambda text: with_two_check_digits(text, 11),
    "cnpj": lambda text: with_two_check_digits(text, 9),
    "iban": with_iban_digits,
    "credit-card": with_luhn_digit,
}


def fresh_value(recipe: dict[str, Any], label: str, turn: int) -> Any:
    # Lists of choices share their start, since their values go together.
    start = json.dumps([label] if "choices" in recipe else [label, *recipe["path"]], separators=(",", ":"))
    number = int(sha256(start.encode()).hexdigest(), 16) + turn
    if "choices" in recipe:
        return recipe["choices"][number % len(recipe["choices"])]
    if "alphabets" in recipe:
        characters = list(recipe["like"])
        for place, abridged in zip(recipe["places"], recipe["alphabets"].split(), strict=True):
            alphabet = abridged.replace("0-9", digits).replace("a-z", ascii_lowercase).replace("A-Z", ascii_uppercase)
            number, index = divmod(number, len(alphabet))
            characters[place] = alphabet[index]
        text = "".join(characters)
        return CHECK_DIGITS[recipe["check"]](text) if "check" in recipe else text
    units = int(recipe["first"]) + int(recipe["step"]) * (number % int(recipe["size"]))
    if "moment" not in recipe:
        return Decimal(units).scaleb(-recipe["decimals"], EXACT)
    moment = (datetime(1970, 1, 1) + timedelta(seconds=units)).isoformat()
    return moment[:10] if recipe["moment"] == "date" else f"{moment}Z"


def replaced(whole: Any, path: list[Any], value: Any) -> Any:
    copy = whole.copy()
    copy[path[0]] = replaced(whole[path[0]], path[1:], value) if path[1:] else value
    return copy
