"""Every keyword, with the form of what it starts. Messages, the scanner and completion all read these tables."""

from __future__ import annotations

HEADERS = ("suite", "agent", "intent")
KINDS = ("unit", "load", "stress", "chaos", "security")

TOP_LEVEL_LINES = {
    **{word: f"{word} NAME" for word in HEADERS},
    "kinds": "kinds unit,load",
    **{word: f"{word} NAME key=value" for word in KINDS},
    "use": 'use "types.pcore"',
}
SCENARIO_START, SHARED_STEPS = "Entity", "Steps"
SCENARIO_OPENINGS = {SCENARIO_START: "Entity: NAME", SHARED_STEPS: "Steps: NAME"}
SCENARIO_LINES = {
    "Input": "Input name = value",
    "Run": "Run action(VALUE, name = VALUE) as name",
    "Expect": "Expect result == 75",
    "Name": 'Name "What it shows"',
    "Tags": "Tags smoke, orders",
    "Use": "Use NAME",
    "Examples": "Examples from DATASET",
    "Kinds": "Kinds unit,load",
}
DECLARATIONS = {
    "type": "type Name = TYPE",
    "const": "const NAME = VALUE",
    "entity": "entity name { field: TYPE }",
    "store": 'store entity in sql("table", url = env("VARIABLE"))',
    "action": "action Name(parameter: TYPE) -> TYPE { ... }",
    "validation": "validation Name(parameter: TYPE) = CONDITION",
    "validationset": "validationset Name(parameter: TYPE) { rule: CONDITION }",
    "formula": "formula Name(parameter: TYPE) -> TYPE = VALUE",
    "table": "table Name(parameter: TYPE) -> TYPE hit=first { ... }",
    "tree": "tree Name(parameter: TYPE) -> TYPE { ... }",
    "flow": "flow Name(parameter: TYPE) { ... }",
    "http": 'http POST "/path" for Artifact',
    "fixture": "fixture name = Action(parameter = VALUE) per run",
    "auth": "auth header NAME = VALUE",
    "case": "case ID on Artifact { ... }",
    "skip": 'skip ID on Artifact "reason"',
    "dataset": 'dataset name from "file.csv" key=COLUMN',
    "test": "test name on Artifact over dataset { ... }",
    "policy": "policy Name on Artifact { ... }",
    "template": 'template name from "file.j2" { ... }',
}
TOP_LEVEL = {**TOP_LEVEL_LINES, **SCENARIO_OPENINGS, **DECLARATIONS}

_TITLES = {"name": 'name "text"', "description": 'description "text"'}
_REQUIRE = {"require": "require name: CONDITION"}
_GIVEN = {"given": "given name = VALUE, name = VALUE"}
_CLAIMS = {**_TITLES, "when": "when CONDITION expect CONDITION", "expect": "expect CONDITION"}

# What may start a line between the braces of each declaration.
BODY_LINES = {
    "action": {
        **_REQUIRE,
        "ensure": "ensure name: CONDITION",
        "http": 'http POST "/path" ok=201 rejects=400,422',
        "auth": "auth none",
        "cleanup": "cleanup Action(parameter = VALUE)",
        "reply": 'reply 404 "application/json" -> TYPE',
        "example": "example (parameter = VALUE)",
        "take": "take body.field from fixture.field",
        "needs": "needs fixture",
        "adds": "adds name from location",
        "hold": 'hold "reason"',
    },
    "formula": {**_REQUIRE, "let": "let name = VALUE"},
    "table": _REQUIRE,
    "tree": {**_REQUIRE, "when": "when CONDITION then VALUE", "otherwise": "otherwise VALUE"},
    "flow": {
        "start": "start State",
        "terminal": "terminal State, State",
        "var": "var name: TYPE = VALUE",
        "on": "on event(parameter: TYPE) when CONDITION { ... }",
        "always": "always name: CONDITION",
    },
    "case": {
        **_TITLES,
        **_GIVEN,
        "steps": "steps label, event(parameter = VALUE)",
        "expect": "expect CONDITION",
        "rejects": "rejects PATH CODE",
        "saves": "saves entity(field = VALUE)",
        "calls": "calls Artifact, Artifact",
        "auth": "auth none",
    },
    "test": _CLAIMS,
    "policy": _CLAIMS,
    "template": {**_CLAIMS, **_GIVEN, "snapshot": 'snapshot "file"'},
}
EFFECTS = {
    "set": "set name = VALUE",
    "save": "save entity(field = VALUE)",
    "call": "call Artifact(VALUE)",
    "expect": "expect CONDITION",
}

LOCATIONS = ("query", "header", "cookie", "form", "body")
AUTH_SCHEMES = ("header", "query", "cookie", "basic", "bearer")
CONSTANTS = {"true": True, "false": False, "null": None}
EXPRESSION_WORDS = ("and", "or", "not", "in", "if", "then", "else", "for")
