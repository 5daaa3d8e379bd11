"""The published answers of the JSON Schema Test Suite, against our validator on the imported types."""

import json
from decimal import Decimal

from purecore.model.types.validation import fits, surely_fits
from tests.support.openapi import imported, root_type


def exact_json(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{exact_json(member)}" for key, member in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(exact_json, value))}]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value)


def test_our_validator_gives_the_published_answers(corpus):
    wrong, clean, total = [], 0, 0
    for path in sorted((corpus / "json-schema").rglob("*.json")):
        for group in json.loads(path.read_bytes(), parse_float=Decimal):
            source, warnings = imported(exact_json(group["schema"]))
            type = root_type(source)
            total, clean = total + 1, clean + (not warnings)
            if not warnings:
                wrong += [
                    (path.name, group["description"], test["description"])
                    for test in group["tests"]
                    if fits(type, test["data"]) != test["valid"]
                ]
            elif "format" not in group["schema"]:
                # After a warning the type may be unsure of a value, but is never sure and wrong.
                wrong += [
                    (path.name, group["description"], test["description"], "after a warning")
                    for test in group["tests"]
                    if (not fits(type, test["data"]) if test["valid"] else surely_fits(type, test["data"]))
                ]

    assert wrong == []
    assert clean >= total / 2, f"Only {clean} of {total} schemas import without a warning."
