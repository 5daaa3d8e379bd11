"""Draws the peers' examples, as a program of its own: reads a pickled request, and writes the pickled examples.

It runs in a folder with the subject's code, and imports that, so that Hypothesis learns the code's constants as it
would in a user's test. It imports nothing of PureCore's compiler, whose constants would crowd those out.
"""

import json
import pickle
import re
import sys
from datetime import date, timedelta
from decimal import Decimal
from importlib import import_module

import hypothesis
from hypothesis import stateful
from hypothesis import strategies as st
from stdnum.br import cpf

STRANGERS = st.sampled_from([None, "text", 1.5, [], {}])
CPFS = st.from_regex(r"[0-9]{9}", fullmatch=True).map(
    lambda body: next((it for n in range(100) if cpf.is_valid(it := f"{body}{n:02}")), body + "00")
)


def valid(schema, definitions):
    if "$ref" in schema:
        return valid(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    least, most, step = schema.get("minimum"), schema.get("maximum"), schema.get("multipleOf", 1)
    shortest, longest = schema.get("minLength", 0), schema.get("maxLength")
    match schema:
        case {"enum": members}:
            return st.sampled_from(members)
        case {"type": "boolean"}:
            return st.booleans()
        case {"type": "integer"}:
            return st.integers(least // step, most // step).map(lambda count: count * step)
        case {"type": "number"}:
            return st.decimals(least, most, places=-Decimal(str(step)).adjusted())
        case {"format": "date"}:
            first, last = schema.get("formatMinimum", "2000-01-01"), schema.get("formatMaximum", "2050-01-01")
            return st.dates(date.fromisoformat(first), date.fromisoformat(last))
        case {"format": "cpf"}:
            return CPFS
        case {"pattern": pattern}:
            texts = st.from_regex(re.compile(pattern, re.ASCII), fullmatch=True)
            return texts.filter(lambda text: shortest <= len(text) <= (longest or len(text)))
        case {"type": "string"}:
            return st.text(min_size=shortest, max_size=longest)
        case {"type": "array"}:
            sizes = {"min_size": schema.get("minItems", 0), "max_size": schema.get("maxItems")}
            return st.lists(valid(schema["items"], definitions), unique=schema.get("uniqueItems", False), **sizes)
    fields = {name: valid(each, definitions) for name, each in schema.get("properties", {}).items()}
    required = {name: fields.pop(name) for name in schema.get("required", ())}
    return st.fixed_dictionaries(required, optional=fields)


@st.composite
def registrations(draw, inputs):
    seats = {"free": st.just(1), "team": st.integers(1, 500), "enterprise": st.integers(50, 500)}
    return inputs | {"seats": draw(seats[inputs["plan"]])}


@st.composite
def reservations(draw, inputs):
    nights, beds = draw(st.integers(1, 28)), {"single": 1, "double": 3, "suite": 6}[inputs["room"]]
    adults = draw(st.integers(1, beds))
    return inputs | {
        "leaves": inputs["arrives"] + timedelta(days=nights),
        "adults": adults,
        "children": inputs["children"][: beds - adults],
        "deposit": max(inputs["deposit"], 200 if nights >= 7 else 0),
    }


# What a careful user writes for an action's `require` lines, which chance alone would seldom meet.
KEEPING_RULES = {"Register": registrations, "Reserve": reservations}


def careless(schema, definitions, base=None):
    """Values with the bounds taken off, or of another sort. A record has one such field, or lacks one."""
    if "$ref" in schema:
        return careless(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    match schema:
        case {"type": "object", "properties": fields}:
            spoilt = [careless(each, definitions).map(lambda value, n=n: {n: value}) for n, each in fields.items()]
            base = valid(schema, definitions) if base is None else base
            lacking = st.builds(lambda it, gone: {n: it[n] for n in it if n != gone}, base, st.sampled_from([*fields]))
            return st.one_of(*(st.builds(dict.__or__, base, each) for each in spoilt), lacking)
        case {"type": "array", "items": item}:
            loose = st.lists(valid(item, definitions)) | st.lists(careless(item, definitions), min_size=1, max_size=2)
        case {"type": "integer", "minimum": least, "maximum": most}:
            loose = st.integers(least - 10, most + 10) | st.integers()
        case {"format": "date"}:
            loose = st.dates(date(2000, 1, 1), date(2050, 1, 1))
        case {"format": "cpf"}:
            loose = st.from_regex(r"[0-9]{10,12}", fullmatch=True) | st.text()
        case {"pattern": pattern}:
            loose = st.from_regex(re.compile(pattern, re.ASCII), fullmatch=True) | st.text()
        case _:
            loose = st.text() | st.text(min_size=schema.get("maxLength", 0))
    return loose | STRANGERS


def settings_for(count):
    lenient = list(hypothesis.HealthCheck)
    return hypothesis.settings(max_examples=count, database=None, deadline=None, suppress_health_check=lenient)


def drawn(strategy, count, seed):
    examples = []

    @hypothesis.seed(seed)
    @settings_for(count)
    @hypothesis.given(strategy)
    def collect(example):
        examples.append(example)

    collect()
    return examples


def by_hypothesis(artifact, count, seed):
    schema = artifact["schema"]
    inputs = valid(schema, schema.get("$defs"))
    if artifact["is_action"]:
        kept = inputs.flatmap(KEEPING_RULES[artifact["name"]])
        # A third keep every rule, a third have one careless field, and a third may break a `require`.
        ways = [kept, careless(schema, schema.get("$defs"), kept), inputs]
        inputs = st.sampled_from(ways).flatmap(lambda way: way)
    events = [st.tuples(st.just(name), valid(each, None)) for name, each in artifact["events"].items()]
    # As in a state machine's test, one example has up to 50 steps, and most have many.
    walks = st.integers(0, 50).flatmap(lambda n: st.lists(st.one_of(events), min_size=50 - n, max_size=50 - n))
    return drawn(st.tuples(inputs, walks if events else st.just(())), count, seed)


def by_state_machine(artifact, count, seed):
    """The walks of a `RuleBasedStateMachine` with a rule for each event, at its default of up to 50 steps."""
    walks = []

    def rule_for(name, schema):
        def send(self, arguments):
            walks[-1][1].append((name, arguments))

        send.__name__ = name
        return stateful.rule(arguments=valid(schema, schema.get("$defs")))(send)

    @stateful.initialize(inputs=valid(artifact["schema"], artifact["schema"].get("$defs")))
    def begin(self, inputs):
        walks.append((inputs, []))

    rules = {f"send_{name}": rule_for(name, schema) for name, schema in artifact["events"].items()}
    machine = type("Machine", (stateful.RuleBasedStateMachine,), {"begin": begin, **rules})
    stateful.run_state_machine_as_test(hypothesis.seed(seed)(machine), settings=settings_for(count))
    return walks


def by_schemathesis(artifact, count, seed):
    """Its coverage phase, then `count` fuzzed examples of each of its two modes."""
    import schemathesis

    schemathesis.openapi.format("cpf", CPFS)
    body = json.loads(json.dumps(artifact["schema"]).replace("#/$defs/", "#/components/schemas/"))
    components = {"schemas": body.pop("$defs", {})}
    post = {"requestBody": {"required": True, "content": {"application/json": {"schema": body}}}, "responses": {}}
    document = {"openapi": "3.1.0", "info": {"title": "", "version": ""}, "paths": {"/": {"post": post}}}
    schema = schemathesis.openapi.from_dict(document | {"components": components})
    operation, modes = schema["/"]["POST"], list(schemathesis.GenerationMode)
    cases = list(
        schema.iter_coverage_cases(operation, generation_modes=modes, generation_config=schema.config.generation)
    )
    for mode in modes:
        cases += drawn(operation.as_strategy(generation_mode=mode), count, seed)
    return [(case.body, ()) for case in cases if isinstance(case.body, dict)]


if __name__ == "__main__":
    module, requests = pickle.load(sys.stdin.buffer)
    import_module(module)
    peers = {"hypothesis": by_hypothesis, "machine": by_state_machine, "schemathesis": by_schemathesis}
    pickle.dump([peers[peer](*arguments) for peer, *arguments in requests], sys.stdout.buffer)
