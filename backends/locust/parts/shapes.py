"""Whether a result fits its type."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from itertools import combinations
from typing import Any

from purecore.backends.locust.parts.plan import PLAN
from purecore.backends.locust.parts.values import comparable, same, sort_of


def has_taxpayer_digits(text: str, highest_weight: int) -> bool:
    digits = [ord(each) - 48 for each in text if each.isalnum()]

    def check_digit(body: list[int]) -> int:
        return -sum(digit * (2 + at % (highest_weight - 1)) for at, digit in enumerate(reversed(body))) % 11 % 10

    return len(set(digits)) > 1 and digits[-2:] == [check_digit(digits[:-2]), check_digit(digits[:-1])]


FORMAT_CHECKS: dict[str, Callable[[str], bool]] = {
    "email": lambda text: text.rindex("@") <= 64 and len(text) - text.rindex("@") <= 254,
    "cpf": lambda text: has_taxpayer_digits(text, 11),
    "cnpj": lambda text: has_taxpayer_digits(text, 9),
    "iban": lambda text: (
        int("".join(str(int(each, 36)) for each in text[4:] + text[:4])) % 97 == 1 and "02" <= text[2:4] <= "98"
    ),
    "credit-card": lambda text: (
        sum(sum(divmod(int(digit) << at % 2, 10)) for at, digit in enumerate(text[::-1])) % 10 == 0
    ),
}

# In the order in which they are tried: each may rely on those before it.
RULES: dict[str, Callable[[Any, Any], bool]] = {
    "sort": lambda sort, value: bool(sort == sort_of(value)),
    "named": lambda name, value: fits(PLAN["types"][name], value),
    "any": lambda shapes, value: any(fits(each, value) for each in shapes),
    "one": lambda shapes, value: sum(fits(each, value) for each in shapes) == 1,
    "not": lambda shape, value: not fits(shape, value),
    "members": lambda members, value: any(same(each, value) for each in members),
    "shortest": lambda size, value: bool(len(value) >= size),
    "longest": lambda size, value: bool(len(value) <= size),
    "pattern": lambda pattern, text: re.search(pattern, text) is not None,
    "format": lambda shape, text: fits(shape, text),
    "check": lambda name, text: FORMAT_CHECKS[name](text),
    "min": lambda limit, value: operator.ge(*comparable(value, limit)),
    "max": lambda limit, value: operator.le(*comparable(value, limit)),
    "above": lambda limit, value: bool(value > limit),
    "below": lambda limit, value: bool(value < limit),
    "step": lambda step, value: Fraction(value) % Fraction(step) == 0,
    "item": lambda shape, value: all(
        fits(shape, each) for each in (value.values() if isinstance(value, dict) else value)
    ),
    "unique": lambda _, items: not any(same(*pair) for pair in combinations(items, 2)),
    "required": lambda names, record: all(name in record for name in names),
    "fields": lambda shapes, record: all(fits(shapes[name], record[name]) for name in shapes if name in record),
}


def fits(shape: dict[str, Any], value: Any) -> bool:
    if not all(rule(shape[name], value) for name, rule in RULES.items() if name in shape):
        return False
    return "others" not in shape or all(
        fits(shape["others"], value[key]) for key in value if key not in shape["fields"]
    )
