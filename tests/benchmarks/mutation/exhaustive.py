"""The examples that decide which mutants can be killed: all of a small domain, or very many from a large one.

It reads only JSON Schema, and shares nothing with the compiler's search or with Hypothesis.
"""

import json
import math
import random
import re
from datetime import date
from itertools import product

CALLS = 30_000
WALKS, STEPS = 2_000, 60


def examples_for(artifact):
    schema, chance = artifact["schema"], random.Random(0)
    if artifact["events"]:
        return [_walk(artifact, chance) for _ in range(WALKS)]
    domains = {name: _domain(_resolved(each, schema)) for name, each in schema["properties"].items()}
    if all(domains.values()) and math.prod(map(len, domains.values())) <= CALLS:
        every = [dict(zip(domains, values, strict=True)) for values in product(*domains.values())]
        chance.shuffle(every)
        return [(inputs, ()) for inputs in every]
    return [(_Drawing(chance, schema).value(schema), ()) for _ in range(CALLS)]


def _walk(artifact, chance):
    """Each walk favours other events, so that some fill a store and others drain it."""
    events = artifact["events"]
    weights = [chance.random() ** 2 for _ in events]
    names = chance.choices(list(events), weights, k=STEPS)
    inputs = _Drawing(chance, artifact["schema"]).value(artifact["schema"])
    return inputs, [(name, _Drawing(chance, events[name]).value(events[name])) for name in names]


def _resolved(schema, root):
    return root["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _domain(schema):
    match schema:
        case {"enum": members}:
            return members
        case {"type": "boolean"}:
            return [False, True]
        case {"type": "integer", "minimum": least, "maximum": most}:
            return range(least, most + 1)
    return None


class _Drawing:
    """One example. Records of one type often share fields, since chance alone would seldom make two alike."""

    def __init__(self, chance, root):
        self._chance, self._root, self._earlier = chance, root, {}

    def value(self, schema):
        chance = self._chance
        match schema := _resolved(schema, self._root):
            case {"type": "object"}:
                drawn = {name: self.value(each) for name, each in schema.get("properties", {}).items()}
                earlier = self._earlier.setdefault(json.dumps(list(drawn)), [])
                model = chance.choice(earlier) if earlier else {}
                earlier.append(drawn | {name: self._alike(it, drawn[name]) for name, it in model.items()})
                return earlier[-1]
            case {"type": "array"}:
                size = chance.randint(schema.get("minItems", 0), schema["maxItems"])
                return [self.value(schema["items"]) for _ in range(size)]
            case {"type": "integer", "minimum": least, "maximum": most}:
                return self._number(least, most)
            case {"format": "date", "formatMinimum": first, "formatMaximum": last}:
                return date.fromordinal(chance.randint(*(date.fromisoformat(it).toordinal() for it in (first, last))))
            case {"pattern": pattern}:
                while not re.search(pattern, text := "".join(chance.choices("abz", k=chance.randint(0, 3)))):
                    pass
                return text
        return chance.choice(_domain(schema))

    def _alike(self, old, new):
        if isinstance(old, list) and self._chance.random() < 0.7:
            return [*old[: self._chance.randint(0, len(new))], *new][: len(new)]
        return old if self._chance.random() < 0.75 else new

    def _number(self, least, most):
        """Evenly spread; of any number of digits; or at or close to a power of 2 or 10."""
        chance, bits = self._chance, max(abs(least), abs(most)).bit_length()
        size = chance.choice((None, 2 ** chance.uniform(0, bits), None, 2 ** chance.randint(0, bits)))
        if size is not None and bits > 8:
            size = 10 ** round(math.log10(size)) if chance.random() < 0.3 else size
            near = size * chance.choice((1, 1, 1 + chance.uniform(-1, 1) / 10 ** chance.randint(2, 5)))
            if least <= (number := chance.choice((1, -1)) * int(near) + chance.randint(-1, 1)) <= most:
                return number
        return chance.randint(least, most)
