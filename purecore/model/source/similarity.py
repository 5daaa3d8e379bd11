"""Whether a name in somebody's data is a declared name, or may have been meant as one."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_LONGEST_COMPARED = 100
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
# Only these are seen inside a run of letters: `vatrate` is about `vat`, but `agent` is not about `age`.
_QUALIFIER = "(amount|amt|code|date|id|name|no|num|number|pct|percent|rate|total|type|value)"


def folded(name: str) -> str:
    """A name without what people vary: letter case, blanks and punctuation."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return "".join(each for each in plain if unicodedata.category(each)[0] in "LMN") or plain.strip()


def near_miss(name: str, others: Iterable[str]) -> str | None:
    """The first of the others that is the name with a typo, in the plural, abbreviated, or with words more or less."""
    return next((each for each in others if len(each) <= _LONGEST_COMPARED and _is_near(name, each)), None)


def is_misspelling(right: str, written: str) -> bool:
    """Whether a name is a typo of the right one, or the same in another letter case, or lacks one of its letters."""
    lacks_a_letter = len(written) > 2 and any(right[:at] + right[at + 1 :] == written for at in range(1, len(right)))
    return right != written and (lacks_a_letter or is_typo(folded(right), folded(written)))


def is_typo(one: str, other: str) -> bool:
    """Whether the words are a typo apart. Short words must be closer, as `date` is not `rate`."""
    size = min(len(one), len(other))
    if size < 3 or (size < 6 and one[0] != other[0] and sorted(one) != sorted(other)):
        return one == other
    if len(one) == len(other) == 3:
        return sorted(one) == sorted(other) and _within(one, other, 1)
    return _within(one, other, 1 if size < 10 else 2)


def _within(one: str, other: str, edits: int) -> bool:
    if one == other or not edits:
        return one == other
    at = next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one, other = one[at:], other[at:]
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:]), (one[1::-1] + one[2:], other)]
    return any(_within(*rest, edits - 1) for rest in rests)


@lru_cache(maxsize=1024)
def _is_near(name: str, other: str) -> bool:
    ours, theirs = _words(name), _words(other)
    # Many files have a column `id` or `name`, which says nothing of `coupon_id` or `middle_name`.
    if not ours or not theirs or (len(ours) > 1 and theirs in (["id"], ["name"], ["date"], ["type"])):
        return False
    short, long = sorted(("".join(ours), "".join(theirs)), key=len)
    if is_typo(short, long) or re.fullmatch(f"{short}{_QUALIFIER}|{_QUALIFIER}{short}", long):
        return True
    few, many = sorted((ours, theirs), key=len)
    return all(any(is_typo(word, each) or _abbreviates(word, each) for each in many) for word in few)


def _abbreviates(one: str, other: str) -> bool:
    """As `disc` does `discount`, and `qty` does `quantity`."""
    short, long = sorted((one, other), key=len)
    if len(short) < 3 or len(long) - len(short) < 3 or short[0] != long[0]:
        return False
    if re.search("[aeiou]", short[1:]):
        return len(short) > 3 and long.startswith(short)
    letters = iter(long)
    return all(each in letters for each in short)


def _words(name: str) -> list[str]:
    bare = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    return [_singular(word.casefold()) for word in _WORD.findall(bare)]


def _singular(word: str) -> str:
    if word.endswith("ies"):
        return f"{word[:-3]}y"
    return re.sub(r"(?<=ss|ch|sh|.x)es$|(?<=.[^s])s$", "", word)
