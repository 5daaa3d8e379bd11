"""A Python function gets its arguments in the types that it declares, with nothing mended on the way."""

import dataclasses
import datetime
import enum
import json
import pathlib
import uuid
from decimal import Decimal
from typing import Annotated, Generic, Literal, NamedTuple, NewType, NotRequired, TypedDict, TypeVar

import attrs
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from purecore.runtime.host.arguments.building import built
from purecore.runtime.host.arguments.parts import Notes, Part, Unheld
from purecore.runtime.host.values import parse_request, received
from purecore.runtime.targets.protocol import tagged
from tests.support import write_files
from tests.support.running import header, mutant, run_suite

Item = TypeVar("Item")
ID = "123e4567-e89b-12d3-a456-426614174000"


class Tier(enum.StrEnum):
    GOLD = "gold"
    BASIC = "basic"


class Size(enum.Enum):
    SMALL = enum.auto()


@dataclasses.dataclass
class Line:
    tier: "Tier"
    unit_count: int = 1


@dataclasses.dataclass
class Page(Generic[Item]):
    items: list[Item]


@dataclasses.dataclass
class Card:
    kind: Literal["card"]


@dataclasses.dataclass
class Cash:
    kind: Literal["cash"]


@attrs.frozen
class Parcel:
    _tier: Tier
    kg: int = attrs.field(converter=int)


class Order(pydantic.BaseModel):
    count: int = pydantic.Field(ge=1, alias="n")
    lines: list[Line] = []


class Address(TypedDict):
    tier: NotRequired[Tier]


class Point(NamedTuple):
    x: float
    tier: Tier


def build(hint, value):
    notes = Notes({"small", "gold"})
    return built(Part(value, "it", notes), hint), notes.altered


@pytest.mark.parametrize(
    ("hint", "value", "wanted"),
    [
        (Tier, "gold", Tier.GOLD),
        (Size, "small", Size.SMALL),
        (str | Tier, "gold", Tier.GOLD),
        (Tier | None, None, None),
        (Literal[Tier.GOLD], "gold", Tier.GOLD),
        (list[Annotated[Tier, "noted"]], ["gold"], [Tier.GOLD]),
        (NewType("Key", uuid.UUID), ID, uuid.UUID(ID)),
        (pathlib.Path, "a/b", pathlib.Path("a/b")),
        (frozenset[Tier], ["gold"], frozenset([Tier.GOLD])),
        (tuple[int, Tier], [1, "gold"], (1, Tier.GOLD)),
        (tuple[float, ...], [Decimal("0.1")], (0.1,)),
        (dict[Tier, dict[int, Decimal]], {"gold": {"7": 1}}, {Tier.GOLD: {7: Decimal(1)}}),
        (datetime.date, "2025-01-15", datetime.date(2025, 1, 15)),
        (Line, {"tier": "gold", "unitCount": 2}, Line(Tier.GOLD, 2)),
        (Page[Line], {"items": [{"tier": "gold"}]}, Page([Line(Tier.GOLD)])),
        (Card | Cash, {"kind": "cash"}, Cash("cash")),
        (Parcel, {"tier": "gold", "kg": 2}, Parcel(Tier.GOLD, 2)),
        (Order, {"count": 1, "lines": [{"tier": "gold"}]}, Order(n=1, lines=[Line(Tier.GOLD)])),
        (Address, {"tier": "gold"}, {"tier": Tier.GOLD}),
        (Point, {"x": Decimal("0.5"), "tier": "gold"}, Point(0.5, Tier.GOLD)),
        # These are invalid, and stay so.
        (int, "5", "5"),
        (Decimal, "5", "5"),
        (float, True, True),
        (list[str], "abc", "abc"),
        (datetime.date, "20250115", "20250115"),
        (tuple[int, int], [1, 2, 3], (1, 2, 3)),
        (Line, {"tier": "gold", "unit_count": "2"}, Line(Tier.GOLD, "2")),
    ],
)
def test_a_value_is_built_as_declared(hint, value, wanted):
    made, altered = build(hint, value)
    assert (repr(made), altered) == (repr(wanted), [])


@pytest.mark.parametrize(
    ("hint", "value"),
    [(Tier, "GOLD"), (Size, "Small"), (Size, True), (uuid.UUID, "7"), (set[str], "ab"), (Line, {}), (Order, {"n": 0})],
)
def test_what_a_type_cannot_hold_is_not_built(hint, value):
    with pytest.raises(Unheld):
        build(hint, value)


@pytest.mark.parametrize(
    ("hint", "value", "path"),
    [
        (set[int], [1, 1], "it"),
        (pathlib.Path, "", "it"),
        (uuid.UUID, ID.replace("-", ""), "it"),
        (list[float], [Decimal("1.00000000000000000001")], "it[0]"),
        (Line, {"tier": "gold", "more": 1}, "it.more"),
        (Parcel, {"tier": "gold", "kg": "2"}, "it.kg"),
        (Order, {"n": "5"}, "it.n"),
    ],
)
def test_what_a_type_mends_is_noted(hint, value, path):
    assert build(hint, value)[1] == [path]


FEES = """
table Fee(tier: Enum(gold, basic)) -> (cents: Int) {
  | tier  | cents |
  | gold  | 0     |
  | basic | 490   |
}
unit Fee
"""
TIERS = "import enum\nclass Tier(enum.Enum):\n    GOLD = 'gold'\n    BASIC = 'basic'\n"
FEE = """
from __future__ import annotations
import typing
import tiers
if typing.TYPE_CHECKING:
    from tiers import Tier
    Chosen = Tier | None

def fee(*, tier: Chosen):
    if tier is tiers.Tier.GOLD:
        return 0
    return 0 if tier == "gold" else 490
"""


def test_a_wrong_branch_under_an_enum_fails(tmp_path):
    write_files(tmp_path, {"tiers.py": TIERS})
    assert run_suite(tmp_path, header("unit") + FEES, FEE).unpassed == {}
    wrong = run_suite(tmp_path, header("unit") + FEES, mutant(FEE, "        return 0", "        return 1"))
    assert set(wrong.unpassed.values()) == {"wrong_output"}


def test_an_enum_that_lacks_a_member_fails(tmp_path):
    write_files(tmp_path, {"tiers.py": mutant(TIERS, "'basic'", "'plain'")})
    assert set(run_suite(tmp_path, header("unit") + FEES, FEE).unpassed.values()) == {"type_refused"}


def test_an_enum_with_numbers_for_values_goes_and_comes_by_its_name(tmp_path):
    suite = header("unit") + "action Same(size: Enum(small)) -> Enum(small)\nunit Same\n"
    code = "import enum\nSize = enum.Enum('Size', 'SMALL')\ndef same(size: Size):\n    return Size[size.name]"
    assert run_suite(tmp_path, suite, code).unpassed == {}


PLACE = """
import pydantic
class Order(pydantic.BaseModel):
    count: int = pydantic.Field(ge=1)

def place(order: Order):
    if order.count > 9:
        raise ValueError("too many")
"""


def test_what_a_model_refuses_or_mends_is_neither_a_pass_nor_a_failure(tmp_path):
    suite = header("unit") + "action Place(order: { count: Int(min=1, max=9) })\nunit Place\n"
    ran = run_suite(tmp_path, suite, PLACE)
    assert ran.unpassed == {}
    assert {case.rpartition(".")[2] for case in ran if case.startswith("invalid.order.count")} == {"above_max"}
    assert "did not count" in ran.summary.hints[0]
    lax = run_suite(tmp_path, suite, mutant(PLACE, "ge=1", "ge=0"))
    assert lax.unpassed == {"invalid.order.count.below_min": "accepted"}


CHECKED = """
import dataclasses
@dataclasses.dataclass
class Order:
    count: int
    def __post_init__(self):
        if type(self.count) is not int:
            raise TypeError("no number")
        if not 1 <= self.count <= 9:
            raise ValueError("out of range")

def place(order: Order):
    pass
"""


@pytest.mark.parametrize(
    ("line", "codes"),
    [
        ('raise ValueError("no")', set()),
        ("assert False", set()),
        ("self.count = max(1, min(9, self.count))", {"accepted"}),
        ('raise ValueError("not " + self.count)', {"crashed"}),
        ("{}[self.count]", {"crashed"}),
    ],
)
def test_a_class_that_clamps_a_value_or_crashes_on_it_has_not_refused_it(tmp_path, line, codes):
    suite = header("unit") + "action Place(order: { count: Int(min=1, max=9) })\nunit Place\n"

    ran = run_suite(tmp_path, suite, mutant(CHECKED, 'raise ValueError("out of range")', line))

    assert set(ran.unpassed.values()) == codes
    assert all(case.endswith(("below_min", "above_max")) for case in ran.unpassed)


def test_a_fraction_that_is_clamped_to_a_whole_number_was_accepted(tmp_path):
    suite = header("unit") + "action Place(order: { count: Decimal(min=1, max=9, scale=1) })\nunit Place\n"
    code = mutant(CHECKED, 'raise ValueError("out of range")', "self.count = max(1, min(9, self.count))")
    code = code.replace("count: int", "count: float").replace("is not int", "not in (int, float)")

    assert run_suite(tmp_path, suite, code)["invalid.order.count.above_max"].code == "accepted"


def test_a_class_that_trims_text_or_shares_a_union_has_neither_accepted_nor_crashed(tmp_path):
    suite = header("unit") + "action Pay(by: { card: Int } | { iban: String(pattern='^[a-z]{4}$') })\nunit Pay\n"
    code = """
    import dataclasses, re
    @dataclasses.dataclass
    class Card:
        card: int
        def __post_init__(self):
            if type(self.card) is not int:
                raise ValueError
    @dataclasses.dataclass
    class Bank:
        iban: str
        def __post_init__(self):
            self.iban = self.iban.strip().lower()
            if not re.fullmatch("[a-z]{4}", self.iban):
                raise ValueError
    def pay(by: Card | Bank):
        pass
    """

    ran = run_suite(tmp_path, suite, code)

    assert ran.unpassed == {} and "did not count" in ran.summary.hints[0]


def test_building_arguments_is_nothing_that_a_security_test_denies(tmp_path):
    write_files(tmp_path, {"tiers.py": TIERS})
    suite = header("security") + FEES.replace("unit Fee", "security Fee denials=arbitrary_code")
    assert run_suite(tmp_path, suite, FEE).unpassed == {}


def test_a_failure_shows_what_its_own_call_printed_and_logged_with_secrets_masked(tmp_path):
    suite = header("unit") + "action Pay(n: Int(min=1, max=2), pin: String(min=9, secret=true))\nunit Pay\n"
    code = """
    import logging, os
    logging.basicConfig(filename=os.devnull)
    def pay(n, pin):
        print("paying", n, pin)
        logging.getLogger("till").warning("low on paper")
        return 1 / (n - 2)
    """
    details = [dict(each.details) for each in run_suite(tmp_path, suite, code).results if "ZeroDiv" in each.message]
    assert ("paying 2 ***", "WARNING till: low on paper") in [(it.get("printed"), it.get("logged")) for it in details]


HIDDEN = """
import tiers
{}
def fee(*, tier: "{}"):
    {}
    return 1 if tier is tiers.Tier.GOLD else 0 if tier == "gold" else 490
"""


@pytest.mark.parametrize(
    ("above", "annotation", "within"),
    [
        ("MYPY = False\nif MYPY:\n    from tiers import Tier", "Tier", ""),
        ("if False:\n    try:\n        import tiers as t\n    except ImportError:\n        pass", "t.Tier", ""),
        ("", "Tier", "from tiers import Tier"),
        ("", "tiers.Tier | Missing", ""),
    ],
)
def test_an_enum_is_found_wherever_its_module_imports_it(tmp_path, above, annotation, within):
    write_files(tmp_path, {"tiers.py": TIERS})
    ran = run_suite(tmp_path, header("unit") + FEES, HIDDEN.format(above, annotation, within))
    assert "wrong_output" in ran.unpassed.values()


@pytest.mark.parametrize("annotation", ["Tier", "Tier | None", "gone.Tier", "tiers.Teir", "Tier | int"])
def test_no_case_passes_if_the_type_of_its_argument_cannot_be_found(tmp_path, annotation):
    write_files(tmp_path, {"tiers.py": TIERS})
    ran = run_suite(tmp_path, header("unit") + FEES, HIDDEN.format("", annotation, ""))
    assert ran["valid.default"].verdict != "passed" and "cannot be found" in ran["valid.default"].message


LEAVES = st.none() | st.booleans() | st.integers() | st.text("a$") | st.dates() | st.decimals(-9, 9, places=2)
KEYS = st.sampled_from(["a", "$a", "$$", "$decimal", "$date"])


@given(st.recursive(LEAVES, lambda parts: st.lists(parts) | st.dictionaries(KEYS, parts), max_leaves=8))
def test_code_in_the_caller_s_process_gets_what_it_would_in_another(value):
    sent = {"inputs": tagged(value)}
    assert repr(received(sent)) == repr(parse_request(json.dumps(sent)))
