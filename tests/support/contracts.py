"""Random contracts, each as PureCore source and as a JSON Schema, and a judge that shares no code with ours."""

import ipaddress
import json
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import jsonschema
from hypothesis import strategies as st
from rfc3339_validator import validate_rfc3339
from rfc3986_validator import validate_rfc3986
from stdnum.br import cpf

ABSENT = object()


class Shape(NamedTuple):
    source: str
    schema: dict


class Rule(NamedTuple):
    source: str
    reads: tuple[str, ...]
    holds: Callable


class Contract(NamedTuple):
    parameters: str
    schema: dict
    rules: list[Rule]

    def source(self, name="Act", options=""):
        lines = "".join(f"  require rule{number}: {rule.source}\n" for number, rule in enumerate(self.rules))
        body = f" {{\n{lines}}}" if lines else ""
        return f"action {name}({self.parameters}){body}\nunit {name} {options}\n"


def _written(name, leading=(), **arguments):
    given = [*leading, *(f"{key}={value}" for key, value in arguments.items() if value is not None)]
    return f"{name}({', '.join(given)})" if given else name


def _schema(**keywords):
    return {keyword: value for keyword, value in keywords.items() if value is not None}


def _maybe(strategy):
    return st.none() | strategy


@st.composite
def _window(draw, starts, widths):
    start = draw(starts)
    return draw(_maybe(st.just(start))), draw(_maybe(st.just(start + draw(widths))))


@st.composite
def integers(draw):
    step = draw(_maybe(st.integers(2, 7)))
    low, high = draw(_window(st.integers(-50, 50), st.integers(step or 0, 60)))
    schema = _schema(type="integer", minimum=low, maximum=high, multipleOf=step)
    return Shape(_written("Int", min=low, max=high, step=step), schema)


@st.composite
def decimals(draw):
    hundredths = lambda least, most: st.integers(least, most).map(lambda count: Decimal(count).scaleb(-2))  # noqa: E731
    low, high = draw(_window(hundredths(-900, 900), hundredths(101, 5000)))
    start, least = draw(st.sampled_from([("min", "minimum"), ("above", "exclusiveMinimum")]))
    end, most = draw(st.sampled_from([("max", "maximum"), ("below", "exclusiveMaximum")]))
    grids = [({}, None), ({"scale": 2}, "0.01"), ({"scale": 0}, "1"), ({"step": "0.25"}, "0.25")]
    grid, unit = draw(st.sampled_from([*grids, ({"step": "0.05", "scale": 2}, "0.05")]))
    schema = _schema(type="number", multipleOf=unit and Decimal(unit), **{least: low, most: high})
    return Shape(_written("Decimal", **{start: low, end: high}, **grid), schema)


PATTERNS = ["^[a-z]+$", r"^\d{2,4}$", "^[A-Z]{2}-[0-9]+$", "[0-9]", r"^(ab|c)*$", r"^\w[\w.-]*$", r"^(?=.*\d).{4,}$"]


@st.composite
def strings(draw):
    sort = draw(st.sampled_from(["plain", "pattern", "format", "both"]))
    if sort in ("plain", "pattern"):
        low, high = draw(_window(st.integers(0, 4), st.integers(0 if sort == "plain" else 4, 12)))
        pattern, format = draw(st.sampled_from(PATTERNS)) if sort == "pattern" else None, None
    else:
        low, high = draw(_window(st.integers(6, 10), st.integers(30, 50)))
        format = draw(st.sampled_from(sorted(FORMATS)))
        pattern = "[0-9]" if sort == "both" else None
    schema = _schema(type="string", minLength=low, maxLength=high, pattern=pattern, format=format)
    return Shape(_written("String", min=low, max=high, pattern=pattern and f"'{pattern}'", format=format), schema)


@st.composite
def moments(draw):
    name, format, clock = draw(st.sampled_from([("Date", "date", ""), ("DateTime", "date-time", "T09:30:00-03:00")]))
    days = draw(_window(st.dates(date(1990, 1, 1), date(2040, 1, 1)), st.integers(0, 900).map(timedelta)))
    low, high = (day and f"{day}{clock}" for day in days)
    schema = _schema(type="string", format=format, formatMinimum=low, formatMaximum=high)
    return Shape(_written(name, min=low, max=high), schema)


def enums():
    members = st.lists(st.sampled_from(["red", "Green", "a b", "null", "", 1, 7]), min_size=1, max_size=4, unique=True)
    bare = members.map(lambda chosen: Shape(_written("Enum", map(json.dumps, chosen)), {"enum": chosen}))
    narrow = {"enum": ["ab", "cd"], "maxLength": 2, "pattern": "^[a-z]+$"}
    return bare | bare | st.just(Shape("Enum(ab, cd, max=2, pattern='^[a-z]+$')", narrow))


@st.composite
def _lists(draw, items):
    item, (low, high) = draw(items), draw(_window(st.integers(0, 2), st.integers(0, 3)))
    unique = draw(_maybe(st.just(True)))
    schema = _schema(type="array", items=item.schema, minItems=low, maxItems=high, uniqueItems=unique)
    return Shape(_written("List", [item.source], min=low, max=high, unique=unique and "true"), schema)


@st.composite
def _maps(draw, items):
    item, (low, high) = draw(items), draw(_window(st.integers(0, 2), st.integers(0, 3)))
    schema = _schema(type="object", additionalProperties=item.schema, minProperties=low, maxProperties=high)
    return Shape(_written("Map", [item.source], min=low, max=high), schema)


def _fields(named, optional):
    source = ", ".join(f"{name}{'?' * (name in optional)}: {shape.source}" for name, shape in named.items())
    properties = {name: shape.schema for name, shape in named.items()}
    return source, {"type": "object", "properties": properties, "required": [*(named.keys() - optional)]}


@st.composite
def _field_lists(draw, shapes, least=1):
    names = st.sampled_from(["name", "age", "code", "items", "born"])
    return draw(st.dictionaries(names, shapes, min_size=least, max_size=3)), draw(st.sets(names, max_size=2))


@st.composite
def _records(draw, shapes):
    source, schema = _fields(*draw(_field_lists(shapes)))
    further = [("", None), ("", None), ("(closed=true)", False), ("(others=Bool)", {"type": "boolean"})]
    argument, others = draw(st.sampled_from(further))
    return Shape(f"{{ {source} }}{argument}", schema | _schema(additionalProperties=others))


@st.composite
def _unions(draw, shapes):
    (first, left), (second, right) = draw(shapes), draw(shapes | st.just(Shape("Null", {"type": "null"})))
    either = Shape(f"{first} | {second}", {"anyOf": [left, right]})
    one = Shape(f"OneOf({first}, {second})", {"oneOf": [left, right]})
    return draw(
        st.sampled_from([either, either, one, Shape(f"Except({first}, {second})", {"anyOf": [left], "not": right})])
    )


SHAPES = st.recursive(
    st.one_of(integers(), decimals(), strings(), moments(), enums(), st.just(Shape("Bool", {"type": "boolean"}))),
    lambda inner: st.one_of(_lists(inner), _maps(inner), _records(inner), _unions(inner)),
    max_leaves=4,
)

_PLAN = Shape("Enum(free, team)", {"enum": ["free", "team"]})
_TEXT = Shape("String(min=1, max=9)", {"type": "string", "minLength": 1, "maxLength": 9})
_DAY = Shape("Date", {"type": "string", "format": "date"})
_PARTS = Shape("List(Int(min=0), max=3)", {"type": "array", "items": {"type": "integer", "minimum": 0}, "maxItems": 3})
_COMPARISONS = {"<": "__lt__", "<=": "__le__", ">": "__gt__", ">=": "__ge__", "!=": "__ne__"}


@st.composite
def rules(draw):
    sign, limit = draw(st.sampled_from(sorted(_COMPARISONS))), draw(st.integers(2, 30))

    def compare(left, right):
        return getattr(Fraction(left), _COMPARISONS[sign])(Fraction(right))

    def days(start, end):
        return (date.fromisoformat(end) - date.fromisoformat(start)).days

    options = [
        Rule(f"x {sign} y", ("x", "y"), compare),
        Rule(f"x + y {sign} {limit}", ("x", "y"), lambda x, y: compare(x + y, limit)),
        Rule(f'plan != "free" or x {sign} {limit}', ("plan", "x"), lambda plan, x: plan != "free" or compare(x, limit)),
        Rule(f"len(text) {sign} x", ("text", "x"), lambda text, x: compare(len(text), x)),
        Rule(f"days_between(start, end) {sign} {limit}", ("start", "end"), lambda *it: compare(days(*it), limit)),
        Rule(f"sum(parts) {sign} y", ("parts", "y"), lambda parts, y: compare(sum(parts), y)),
        Rule(f"all(p {sign} x for p in parts)", ("parts", "x"), lambda parts, x: all(compare(p, x) for p in parts)),
        Rule(f"extra == null or extra {sign} x", ("extra", "x"), lambda extra, x: extra is None or compare(extra, x)),
    ]
    return draw(st.sampled_from(options))


@st.composite
def contracts(draw, *, with_rules=False):
    named, optional = draw(_field_lists(SHAPES, least=0 if with_rules else 1))
    chosen = draw(st.lists(rules(), min_size=1, max_size=2, unique_by=lambda rule: rule.reads)) if with_rules else []
    read = {"x": integers(), "y": integers() | decimals(), "extra": integers(), "plan": st.just(_PLAN)}
    read |= {"text": st.just(_TEXT), "start": st.just(_DAY), "end": st.just(_DAY), "parts": st.just(_PARTS)}
    named |= {name: draw(read[name]) for name in dict.fromkeys(name for rule in chosen for name in rule.reads)}
    return Contract(*_fields(named, optional | {"extra"}), chosen)


def _passes(parse):
    def check(text):
        try:
            return bool(parse(text))
        except ValueError:
            return False

    return check


_HOST_LABEL = r"(?!-)[A-Za-z0-9-]{1,63}(?<!-)"
FORMATS = {
    "email": re.compile(rf"[\w!#$%&'*+/=?^`{{|}}~.-]{{1,64}}@{_HOST_LABEL}(\.{_HOST_LABEL})*", re.ASCII).fullmatch,
    "uuid": re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}").fullmatch,
    "ipv4": _passes(ipaddress.IPv4Address),
    "uri": lambda text: "\n" not in text and validate_rfc3986(text, rule="URI"),
    "cpf": lambda text: re.fullmatch(r"[0-9.-]+", text) and cpf.is_valid(text) and len(set(text)) > 1,
}
_MOMENTS = {
    "date": lambda text: re.fullmatch(r"\d{4}-\d\d-\d\d", text, re.ASCII) and _passes(date.fromisoformat)(text),
    "date-time": lambda text: "\n" not in text and validate_rfc3339(text),
}


def _keyword(applies, holds):
    def check(validator, argument, instance, schema):
        if validator.is_type(instance, applies) and not holds(argument, instance, schema):
            yield jsonschema.ValidationError(f"{instance!r} breaks {argument!r}")

    return check


def _moment_bound(is_inside):
    def holds(bound, text, schema):
        return not _MOMENTS[schema["format"]](text) or is_inside(*map(datetime.fromisoformat, (text, bound)))

    return _keyword("string", holds)


_BASE = jsonschema.Draft202012Validator
Judge = jsonschema.validators.extend(
    _BASE,
    {
        "multipleOf": _keyword("number", lambda step, number, _: Fraction(number) % Fraction(step) == 0),
        "pattern": _keyword("string", lambda it, text, _: re.search(it.replace("$", r"\Z"), text, re.ASCII)),
        "format": _keyword("string", lambda name, text, _: (FORMATS | _MOMENTS)[name](text)),
        "formatMinimum": _moment_bound(lambda moment, bound: moment >= bound),
        "formatMaximum": _moment_bound(lambda moment, bound: moment <= bound),
    },
    type_checker=_BASE.TYPE_CHECKER.redefine(
        "integer", lambda it, value: it.is_type(value, "number") and value % 1 == 0
    ),
)

# The keywords that may stand for each of our codes.
KEYWORDS = {
    "below_min": {"minimum", "exclusiveMinimum", "formatMinimum"},
    "above_max": {"maximum", "exclusiveMaximum", "formatMaximum"},
    "too_short": {"minLength", "minItems", "minProperties"},
    "too_long": {"maxLength", "maxItems", "maxProperties"},
    "wrong_type": {"type", "enum"},
    "missing": {"required"},
    "not_in_enum": {"enum"},
    "pattern_mismatch": {"pattern"},
    "bad_format": {"format"},
    "bad_step": {"multipleOf"},
    "not_unique": {"uniqueItems"},
    "unknown_field": {"additionalProperties"},
    "ambiguous": {"oneOf"},
    "excluded": {"not"},
    "invariant_failed": {"require"},
}


def _readings(errors):
    """Each way to count the faults, as (keyword, path) pairs: a union may be judged by any of its branches."""
    mistyped = {tuple(error.absolute_path) for error in errors if error.validator == "type"}
    readings = [[]]
    for error in errors:
        path = tuple(error.absolute_path)
        if error.validator in ("anyOf", "oneOf") and error.context:
            branches = range(len(error.validator_value))
            own = [it for at in branches for it in _readings([e for e in error.context if e.schema_path[0] == at])]
        elif error.validator == "required":
            own = [[("required", (*path, error.message.split("'")[1]))]]
        elif error.validator == "additionalProperties":
            own = [
                [(error.validator, (*path, name)) for name in error.instance if name not in error.schema["properties"]]
            ]
        else:
            own = [[(error.validator, path)] if error.validator == "type" or path not in mistyped else []]
        readings = [earlier + more for earlier in readings for more in own]
    # A value of the wrong type for every branch hides `not`, as it does any other rule.
    return [
        [it for it in each if it[0] != "not" or {("type", it[1]), ("enum", it[1])}.isdisjoint(each)]
        for each in readings
    ]


def fault_readings(contract, inputs):
    readings = _readings(list(Judge(contract.schema).iter_errors(inputs)))
    unreadable = {path[0] for keyword, path in readings[0] if keyword in ("type", "required", "format")}
    unreadable |= {"plan"} if not isinstance(inputs.get("plan"), str) else set()
    broken = [
        ("require", rule.reads)
        for rule in contract.rules
        if unreadable.isdisjoint(rule.reads) and not rule.holds(*map(inputs.get, rule.reads))
    ]
    return [reading + broken for reading in readings]


def differences(first, second, path=()):
    if isinstance(first, dict) and isinstance(second, dict):
        pairs = [(key, first.get(key, ABSENT), second.get(key, ABSENT)) for key in first | second]
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        pairs = zip(range(len(first)), first, second, strict=True)
    else:
        return [] if first == second and isinstance(first, bool) == isinstance(second, bool) else [path]
    return [found for key, left, right in pairs for found in differences(left, right, (*path, key))]


def spelt(path):
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
