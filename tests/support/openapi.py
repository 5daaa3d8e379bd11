"""Imports documents, and judges the cases by the original with openapi-schema-validator and none of our code."""

import json
import re
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import regress
import yaml
from email_validator import EmailNotValidError, validate_email
from jsonschema import ValidationError, validators
from openapi_schema_validator import OAS30WriteValidator, OAS31Validator, oas30_format_checker, oas31_format_checker
from referencing import Registry
from referencing.jsonschema import DRAFT4, DRAFT202012

from purecore.model import types as t
from purecore.model.source.diagnostics import has_errors
from purecore.model.values.json_values import decode_value
from purecore.workspace import Workspace
from tests.support import compile_text, invoke

METHODS = ("get", "put", "post", "delete", "patch", "head", "options", "trace")


class Tally(NamedTuple):
    operations: int
    without_cases: list[str]
    valid: int
    invalid: int
    mislabelled: list[str]


def document(schemas=None, *, version="3.0.3", paths=None, **operation):
    """A document whose one operation is `send`, unless `paths` is given."""
    send = {"operationId": "send", "responses": {"204": {"description": "Done"}}, **operation}
    return {
        "openapi": version,
        "info": {"title": "Shop", "version": "1"},
        "paths": paths or {"/things": {"post": send}},
        "components": {"schemas": schemas or {}},
    }


def with_body(schema, schemas=None, *, version="3.0.3", media="application/json"):
    return document(schemas, version=version, requestBody={"required": True, "content": {media: {"schema": schema}}})


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def imported(value, *options):
    """The source that a document gives, and the codes of its warnings."""
    result = invoke("import", "-", *options, stdin=value if isinstance(value, str) else json.dumps(value))
    assert result.exit_code == 0, result.stderr
    return result.stdout, re.findall(r"^warning\[(\w+)\]", result.stderr, re.MULTILINE)


def root_type(source):
    """The first type of a source that checks without an error."""
    workspace, path = Workspace(), Path("imported.pcore")
    workspace.set_overlay(path, source)
    checked = workspace.check(path)
    assert not has_errors(checked.diagnostics), (source, [each.message for each in checked.diagnostics])
    first = next(line.split()[1] for line in source.splitlines() if line.startswith("type "))
    return t.NamedType(checked.program.types[first])


def judged_cases(original):
    """The cases of `send` by id, with exact inputs, once the independent validator has agreed with every label."""
    bundle = compile_text(imported(original)[0])
    assert judge(json.loads(json.dumps(original), parse_float=Decimal), bundle).mislabelled == []
    return {case["id"]: decode_value(case["inputs"]) for case in bundle["tests"][0]["cases"]}


class _Loader(yaml.CSafeLoader):
    pass


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda loader, node: node.value)
_Loader.add_constructor("tag:yaml.org,2002:float", lambda loader, node: Decimal(node.value))


def load(path):
    text = path.read_text(encoding="utf-8")
    return json.loads(text, parse_float=Decimal) if path.suffix == ".json" else yaml.load(text, _Loader)


def _pattern(validator, pattern, instance, schema):
    """JSON Schema's patterns are ECMAScript's, in which `$` takes no line break and `\\d` is ASCII."""
    if isinstance(instance, str) and _ecmascript(pattern).find(instance) is None:
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


@cache
def _ecmascript(pattern):
    try:
        return regress.Regex(pattern, "u")
    except regress.RegressError:
        return regress.Regex(pattern)


def _multiple_of(validator, step, instance, schema):
    if validator.is_type(instance, "number") and (instance.as_integer_ratio()[0] * step.as_integer_ratio()[1]) % (
        instance.as_integer_ratio()[1] * step.as_integer_ratio()[0]
    ):
        yield ValidationError(f"{instance} is not a multiple of {step}")


def _is_email(text):
    return not isinstance(text, str) or validate_email(text, check_deliverability=False, test_environment=True)


def _validator(original):
    is_old = str(original["openapi"]).startswith("3.0")
    base, dialect = (OAS30WriteValidator, DRAFT4) if is_old else (OAS31Validator, DRAFT202012)
    # Its own combinators follow a discriminator, and report no branch's errors.
    plain = validators.Draft202012Validator.VALIDATORS
    keywords = {"pattern": _pattern, "multipleOf": _multiple_of, **{k: plain[k] for k in ("allOf", "anyOf", "oneOf")}}
    formats = type(oas30_format_checker)(())
    known = (oas30_format_checker if is_old else oas31_format_checker).checkers
    # These are about Python's own classes.
    formats.checkers = {name: known[name] for name in known.keys() - {"binary", "float", "double"}}
    # Its own take any text with an `@`, and digits of any script.
    formats.checks("email", raises=EmailNotValidError)(_is_email)
    formats.checks("uuid", raises=ValueError)(lambda text: str(text).isascii() and known["uuid"][0](text))
    registry = Registry().with_resource("urn:original", dialect.create_resource(original))
    return validators.extend(base, keywords)({}, registry=registry, format_checker=formats)


def _faults(errors):
    """The rules broken, by place. A value that fits no branch has the faults of the nearest."""
    found = set()
    for error in errors:
        branches = {}
        for inner in error.context:
            branches.setdefault(inner.relative_schema_path[0], []).append(inner)
        rule = error.message if error.validator == "required" else error.validator
        found |= min(map(_faults, branches.values()), key=len, default={(tuple(error.absolute_path), rule)})
    mistyped = {path for path, rule in found if rule == "type"}
    return {(path, rule) for path, rule in found if rule == "type" or path not in mistyped}


def _followed(original, node, pointer):
    while "$ref" in node:
        pointer, node = node["$ref"][1:], original
        for step in pointer.split("/")[1:]:
            node = node[int(step) if isinstance(node, list) else unquote(step).replace("~1", "/").replace("~0", "~")]
    return node, pointer


def _escaped(step):
    return step.replace("~", "~0").replace("/", "~1").replace("%", "%25")


def _request_faults(original, validator, path, method, artifact, inputs):
    item, at = original["paths"][path], f"/paths/{_escaped(path)}"
    operation, inputs = item[method], dict(inputs)

    def check(name, value, pointer):
        errors = validator.evolve(schema={"$ref": f"urn:original#{pointer}"}).iter_errors(value)
        # `readOnly` is about properties, so it does not forbid a parameter that shares the schema.
        return [(name, *fault) for fault in _faults(errors) - {((), "readOnly")}]

    declared = {}
    for owner, pointer in ((item, at), (operation, f"{at}/{method}")):
        for index, entry in enumerate(owner.get("parameters", [])):
            parameter, place = _followed(original, entry, f"{pointer}/parameters/{index}")
            declared[parameter["name"]] = parameter, place
    faults = []
    for name, (parameter, place) in declared.items():
        if name in inputs:
            inner = "".join(f"/content/{_escaped(media)}" for media in parameter.get("content", ()))
            faults += check(name, inputs.pop(name), f"{place}{inner}/schema")
        elif parameter.get("required") and name.lower() not in ("accept", "content-type", "authorization"):
            faults.append((name, "missing"))
    if "requestBody" not in operation:
        return faults
    body, place = _followed(original, operation["requestBody"], f"{at}/{method}/requestBody")
    is_form = any(each.get("in") == "form" for each in artifact["parameters"])
    media = artifact["http"].get("content", "application/x-www-form-urlencoded" if is_form else "application/json")
    media = media if media in body["content"] else next(iter(body["content"]))
    if not is_form and "body" not in inputs:
        return faults + [("body", "missing")] * body.get("required", False)
    if "schema" not in body["content"][media]:
        return faults
    return faults + check("body", inputs if is_form else inputs["body"], f"{place}/content/{_escaped(media)}/schema")


def judge(original, bundle):
    """A valid case must have no fault, and an invalid one exactly one."""
    validator = _validator(original)
    tests = {}
    for test in bundle["tests"]:
        # A resource's flow has no route of its own.
        if route := bundle["artifacts"][test["name"]].get("http"):
            tests.setdefault((route["path"], route["method"].lower()), []).append(test)
    operations = [(path, method) for path, item in original["paths"].items() for method in item if method in METHODS]
    without_cases, mislabelled, counts = [], [], [0, 0]
    for path, method in operations:
        test = (tests.get((path.partition("#")[0], method)) or [{"cases": []}]).pop(0)
        if not test["cases"]:
            without_cases.append(f"{method} {path}")
        for case in test["cases"]:
            artifact, is_invalid = bundle["artifacts"][test["name"]], case["kind"] == "invalid"
            faults = _request_faults(original, validator, path, method, artifact, decode_value(case["inputs"]))
            counts[is_invalid] += 1
            if len(faults) != is_invalid:
                mislabelled.append(f"{test['name']} {case['id']}: {faults}")
    return Tally(len(operations), without_cases, *counts, mislabelled)
