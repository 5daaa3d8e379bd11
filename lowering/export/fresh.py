"""Recipes from which a script makes fresh values, learnt from the ones that the runtime would make.

A recipe numbers its values, so a script repeats none until it has used them all. There are three: a text with places
that take any character of an alphabet, evenly spaced numbers or moments, and a list to choose from.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from math import gcd, prod
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any, NamedTuple

from purecore.analysis.domains import broken_rules, refreshed
from purecore.analysis.domains.strings.recipes import RECIPES
from purecore.analysis.seeding import Key
from purecore.model import types as t
from purecore.model.logic.artifacts import Artifact
from purecore.model.logic.contracts import value_at
from purecore.model.types.validation import fits
from purecore.model.values import EXACT, Path, Value, identity, is_number, same

_SAMPLES, _TRIALS, _TEXT_TRIALS, _CHOICES = 32, 48, 300, 500
# A place where fewer characters are seen spells something, such as a reserved domain, and is left alone.
_VARIETY = 5
_ENOUGH_TEXTS = 2**64
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Recipe(NamedTuple):
    """`make` gives the value of a number below `size`."""

    written: dict[str, Value]
    size: int
    make: Callable[[int], Value]


def recipes_for(
    artifact: Artifact, artifacts: Mapping[str, Artifact], inputs: Mapping[str, Value], verbatim: Container[str]
) -> dict[Path, Recipe]:
    def samples(count: int) -> list[Value]:
        return [refreshed(artifact, artifacts, inputs, Key(0, "sample", each), verbatim) for each in range(count)]

    if not t.mentions_mark(artifact.input_type, "fresh"):
        return {}
    drawn, original = samples(_SAMPLES), dict(inputs)
    paths = list(dict.fromkeys(path for each in drawn for path in _differences(original, each, ())))
    learnt = {
        path: _recipe(_type_at(artifact, original, path), [value_at(each, path) for each in drawn]) for path in paths
    }
    recipes = {path: recipe for path, recipe in learnt.items() if recipe is not None}

    def trial(number: int) -> Any:
        values: Value = original
        for path, recipe in recipes.items():
            values = _replaced(values, path, recipe.make(Key(0, "trial", number, *path).below(recipe.size)))
        return values

    before = broken_rules(artifact, artifacts, original)
    verdicts = (broken_rules(artifact, artifacts, trial(each)) for each in range(_TRIALS))
    if len(recipes) == len(paths) and all(verdict == before for verdict in verdicts):
        return recipes
    # The values depend on one another, or follow no recipe. One number chooses from all these lists, so they agree.
    drawn = list({identity(each): each for each in samples(_CHOICES)}.values())
    columns = {path: [value_at(each, path) for each in drawn] for path in paths}
    return {path: Recipe({"choices": values}, len(values), values.__getitem__) for path, values in columns.items()}


def _differences(old: Any, new: Any, path: Path) -> Iterator[Path]:
    if isinstance(old, dict | list):
        for key in old if isinstance(old, dict) else range(len(old)):
            yield from _differences(old[key], new[key], (*path, key))
    elif not same(old, new):
        yield path


def _replaced(whole: Any, path: Path, value: Value) -> Value:
    if not path:
        return value
    copy = whole.copy()
    copy[path[0]] = _replaced(whole[path[0]], path[1:], value)
    result: Value = copy
    return result


def _type_at(artifact: Artifact, value: Any, path: Path) -> t.Type:
    type: t.Type = artifact.input_type
    for key in path:
        field = type.field(str(key)) if isinstance(type, t.RecordType) else None
        inner = field.type if field else type.item if isinstance(type, t.CollectionType) else t.ANY
        value = value[key]
        type = next((branch for branch in t.alternatives(inner) if fits(branch, value)), t.ANY)
    return type


def _recipe(type: t.Type, samples: Sequence[Any]) -> Recipe | None:
    if all(isinstance(each, str) for each in samples) and not isinstance(type, t.TemporalType):
        recipe = _text_recipe(type, tuple(samples)) if len(set(map(len, samples))) == 1 else None
        return recipe if recipe and recipe.size >= len(set(samples)) else None
    if all(map(is_number, samples)):
        places = max(max(-int(Decimal(each).as_tuple().exponent), 0) for each in samples)
        units = [int(Decimal(each).scaleb(places, EXACT)) for each in samples]
        return _run(units, {"decimals": places}, lambda unit: Decimal(unit).scaleb(-places, EXACT) if places else unit)
    if all(isinstance(each, datetime) for each in samples):
        seconds = [int(each.timestamp()) for each in samples]
        return _run(seconds, {"moment": "instant"}, lambda second: _EPOCH + timedelta(seconds=second))
    if all(isinstance(each, date) for each in samples):
        seconds = [int(datetime.combine(each, time(), UTC).timestamp()) for each in samples]
        return _run(seconds, {"moment": "date"}, lambda second: (_EPOCH + timedelta(seconds=second)).date())
    return None


def _run(units: list[int], reading: dict[str, Value], value_of: Callable[[int], Value]) -> Recipe:
    first = min(units)
    step = gcd(*(each - first for each in units)) or 1
    size = (max(units) - first) // step + 1
    written: dict[str, Value] = {"first": str(first), "step": str(step), "size": size, **reading}
    return Recipe(written, size, lambda number: value_of(first + step * number))


@lru_cache(maxsize=256)
def _text_recipe(type: t.Type, samples: tuple[str, ...]) -> Recipe:
    base, format = samples[0], type.format if isinstance(type, t.StringType) else None
    mend = RECIPES[format].mend if format is not None and format in RECIPES else str

    def spelt(characters: Mapping[int, str]) -> str:
        return mend("".join(characters.get(place, each) for place, each in enumerate(base)))

    alphabets: dict[int, str] = {}
    for place, seen in enumerate(zip(*samples, strict=True)):
        classes = [each for each in (digits, ascii_lowercase, ascii_uppercase) if not set(each).isdisjoint(seen)]
        if len(set(seen)) >= _VARIETY and base[place].isalnum() and prod(map(len, alphabets.values())) < _ENOUGH_TEXTS:
            tried = ((each, spelt({place: each})) for each in "".join(classes))
            allowed = "".join(each for each, text in tried if text[place] == each and fits(type, text))
            alphabets |= {place: allowed} if len(allowed) > 1 else {}

    # Characters that are fine alone may clash, as in the month 19. Alike ones are the likeliest to, so they go first.
    for number in range(_TEXT_TRIALS):
        draws = Key(0, "text", number).stream()
        picks = {place: each[(number if number < 36 else next(draws)) % len(each)] for place, each in alphabets.items()}
        if not fits(type, spelt(picks)):
            sound: dict[int, str] = {}
            for place, character in picks.items():
                if fits(type, spelt(sound | {place: character})):
                    sound[place] = character
                else:
                    del alphabets[place]

    def make(number: int) -> Value:
        characters = {}
        for place, alphabet in alphabets.items():
            number, index = divmod(number, len(alphabet))
            characters[place] = alphabet[index]
        return spelt(characters)

    spelling = " ".join(map(_abridged, alphabets.values()))
    written: dict[str, Value] = {"like": base, "places": list(alphabets), "alphabets": spelling}
    checked: dict[str, Value] = {} if mend is str else {"check": format}
    return Recipe(written | checked, prod(map(len, alphabets.values())), make)


def _abridged(alphabet: str) -> str:
    return alphabet.replace(digits, "0-9").replace(ascii_lowercase, "a-z").replace(ascii_uppercase, "A-Z")
