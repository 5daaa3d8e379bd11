"""Validators for the published JSON Schemas."""

import json
from functools import cache

from jsonschema import Draft202012Validator

from tests.support import ROOT


@cache
def validator(name):
    """For `bundle` or `config`."""
    schema = json.loads((ROOT / "specs" / "schemas" / f"{name}.schema.json").read_bytes())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)
