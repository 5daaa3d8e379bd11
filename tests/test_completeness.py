"""Every stage handles every type, expression and built-in function, or declines it openly.

mypy names each `match` that a new member of a union needs. These tests cover the places that it cannot see.
"""

import json
import pickle
import re
from typing import get_args

import attrs
import pytest

from purecore.analysis.domains import typical
from purecore.analysis.seeding import Key
from purecore.analysis.solver import Solver
from purecore.analysis.solver.symbolic.builtins import APPROXIMATED
from purecore.model import types as t
from purecore.model.logic import expressions as e
from purecore.model.logic.functions import FUNCTIONS
from purecore.model.logic.interpreter import Interpreter
from purecore.model.plan.coverage import Reason
from purecore.model.types.printing import TYPE_CLASSES
from purecore.model.values import value_text
from tests.support import ROOT, invoke
from tests.support.running import header, run_suite
from tests.support.small_blocks import program_of

SIGNATURES = [(name, signature) for name, function in FUNCTIONS.items() for signature in function.signatures]


def concrete_subclasses(base):
    found = {each for child in base.__subclasses__() for each in concrete_subclasses(child)}
    # attrs replaces a class with a slotted copy, and the first lingers until it is collected.
    return found or ({base.__name__} if attrs.has(base) and base.__module__.startswith("purecore.model") else set())


def test_every_type_is_in_the_union_that_stages_match_on():
    assert concrete_subclasses(t.Type) == {
        each.__name__ for each in (*get_args(t.Alternative), t.UnionType, t.NamedType)
    }


def test_every_type_survives_a_cache():
    fields = "a: String(max=3), b: Int(min=1), c: Decimal(min=1, scale=2), d: List(Date(min=2024-01-01)), e: Enum(x, y)"
    kept = program_of(f"action A({fields}, f: Map(DateTime | Null | Bool, max=2), g: Any)").artifacts["A"].input_type

    assert {type(each) for each in t.walk(kept)} >= set(get_args(t.Alternative))
    assert [each.type for each in pickle.loads(pickle.dumps(kept)).fields] == [each.type for each in kept.fields]


def test_every_expression_is_in_the_union_that_stages_match_on():
    assert concrete_subclasses(e.Expression) == {each.__name__ for each in get_args(e.Node)}


@pytest.mark.parametrize("name", TYPE_CLASSES)
def test_the_schema_and_the_reference_know_every_type(name):
    schema = json.loads((ROOT / "specs/schemas/bundle.schema.json").read_text())
    assert name in schema["$defs"]["type"]["properties"]["type"]["enum"]
    assert re.search(rf"`{name}\b", (ROOT / "specs/language/types.md").read_text())


@pytest.mark.parametrize("type", t.TEMPORAL.values(), ids=lambda type: type.name)
def test_a_python_target_is_given_and_may_return_each_temporal_type(tmp_path, type):
    suite = header("unit") + f"formula Same(x: {type.name}) -> (y: {type.name}) {{ y = x }}\nunit Same\n"
    code = f"""
def same(x):
    if type(x).__name__ != "{type.value_class.__name__}":
        raise ValueError
    return x
"""
    ran = run_suite(tmp_path, suite, code)
    assert ran and {each.verdict for each in ran.values()} == {"passed"}


@pytest.mark.parametrize("type", t.TEMPORAL.values(), ids=lambda type: type.name)
def test_a_case_with_each_temporal_type_can_be_pinned(tmp_path, type):
    (path := tmp_path / "s.pcore").write_text(header("unit") + f"action Wait(x: {type.name})\nunit Wait\n")
    assert invoke("pin", path, "Wait", "valid.default").exit_code == 0
    assert "given x = " in path.read_text()
    assert invoke("check", path, "--strict").exit_code == 0


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_reference_knows_every_function(name):
    assert re.search(rf"`{name}\b", (ROOT / "specs/language/expressions.md").read_text())


@pytest.mark.parametrize(("name", "signature"), SIGNATURES)
def test_the_solver_inverts_or_declines_every_function(name, signature):
    written = re.sub(r"\b(Number|Ordered|T|Int)\b", "Int(min=1; max=9)", signature.partition(" -> ")[0][1:-1])
    types = [each.replace(";", ",") for each in written.removesuffix(", ...").split(", ")]
    names = [f"x{place}" for place in range(len(types))]
    parameters = ", ".join(map("{}: {}".format, names, types))
    block = program_of(f"formula F({parameters}) -> (y: Any) {{ y = {name}({', '.join(names)}) }}").artifacts["F"]
    call = block.assignments[0].value
    near, known = ({each.name: typical(each.type, Key(seed), "") for each in block.parameters} for seed in (1, 2))
    if FUNCTIONS[name].parses_text and types[0] == "String":
        samples = {each.function: each.example for each in t.TEMPORAL.values()}
        known = dict.fromkeys(names, samples.get(name.removeprefix("read_"), "7"))
    if name == "sorted" and len(names) > 1:
        known["x1"] = known["x0"]
    if name == "put" and types[0].startswith("List"):
        known["x1"] = 0
        block = attrs.evolve(block, parameters=(*block.parameters[::2], attrs.evolve(block.parameters[1], type=t.INT)))
    wanted = Interpreter({}).evaluate(call, known)

    found = Solver(block.parameters, {}).find([e.Binary("==", call, e.Literal(wanted))], near)

    if isinstance(found, Reason):
        # A pattern that is itself unknown is beyond the solver, and so are two calendars at once.
        assert found is Reason.UNDECIDED and (name in APPROXIMATED or name in ("matches", "add_months")), value_text(
            wanted
        )
    else:
        assert Interpreter({}).evaluate(call, found) == wanted
    # `near` may have been an answer already, so this makes sure that the call was translated.
    assert Solver(block.parameters, {}).exists([e.Binary("==", call, e.Literal(wanted))]) is not False
