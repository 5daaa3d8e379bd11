"""Contracts from a Python module's signatures. The module's own libraries judge the cases."""

import json

import pytest

from tests.support import run_purecore, write_files
from tests.support.running import mutant

MODULE = """
from __future__ import annotations
import dataclasses, datetime, enum, pathlib, typing, uuid
from decimal import Decimal
from os.path import join
from typing import Annotated, Literal, NotRequired, TypedDict
import pydantic
from annotated_types import Ge, Gt, Interval, Len, Predicate

print("loading")

class Tier(enum.Enum):
    GOLD = "gold"
    BASIC = "basic"

class Size(enum.IntEnum):
    SMALL = 1

class Line(pydantic.BaseModel):
    sku: str = pydantic.Field(pattern=r"^[A-Z]{3}$")
    count: int = pydantic.Field(gt=0, le=99)
    parts: list[Line] = []

@dataclasses.dataclass
class Quote:
    tier: Tier
    cents: int
    due: datetime.date | None = None

class Options(TypedDict):
    sides: tuple[int, int]
    note: NotRequired[str]

@pydantic.validate_call(config={"strict": True})
def fee(kg: Annotated[int, Interval(ge=1, le=30)], speed: Literal["slow", "fast"] = "slow") -> Annotated[int, Ge(0)]:
    return 490 * kg

def quote(line: Line, *, tier: Tier, id: uuid.UUID | None = None) -> Quote:
    return Quote(tier, line.count * 100)

def area(options: Options, size: Size, scale: float | None, tags: set[str]) -> Size:
    return size

def wipe(folder: pathlib.Path, odd: Annotated[int, Predicate(bool)] = 1, *more) -> object:
    raise SystemExit("never called")

def _private(): pass
"""


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path, {"shop.py": MODULE})


def failures(folder):
    ran = run_purecore("run", "shop.pcore", "--target", "python:shop.py", "--format", "json", cwd=folder)
    results = json.loads(ran.stdout)["results"]
    assert {each["test"] for each in results} == {"Fee", "Quote", "Area"}
    return {f"{each['test']} {each['case']}": each["code"] for each in results if each["verdict"] != "passed"}


def test_what_is_imported_passes_and_then_catches_a_mistake(folder):
    imported = run_purecore("import", "shop.py", "-o", "shop.pcore", cwd=folder)
    assert imported.stderr.count("warning[W5301]: In `wipe`") == imported.stderr.count("warning[") == 3
    text = (folder / "shop.pcore").read_text()
    assert "kg: Int(min=1, max=30)" in text and "count: Int(min=1, max=99)" in text
    assert not any(word in text for word in ("Join", "rivate", "loading", "unit Wipe"))
    assert failures(folder) == {}
    (folder / "shop.py").write_text(mutant(mutant(MODULE, "le=30", "le=31"), "count * 100", "count * 0.5"))
    assert failures(folder).items() >= {
        ("Fee invalid.kg.above_max", "accepted"),
        ("Quote boundary.line.count.min", "result_type"),
    }


def test_check_says_which_signature_has_drifted(folder):
    run_purecore("import", "shop.py", "-o", "shop.pcore", cwd=folder)
    assert run_purecore("import", "shop.py", "-o", "shop.pcore", "--check", cwd=folder).returncode == 0
    (folder / "shop.py").write_text(mutant(MODULE, "le=30", "le=31"))
    drift = run_purecore("import", "shop.py", "-o", "shop.pcore", "--check", cwd=folder)
    assert (drift.returncode, drift.stdout) == (1, "changed: action Fee (kg)\n")


@pytest.mark.parametrize(("code", "said"), [("def f(:", "SyntaxError"), ("exit(3)", "SystemExit"), ("", "no public")])
def test_a_module_that_gives_nothing_is_refused(tmp_path, code, said):
    ran = run_purecore("import", write_files(tmp_path, {"odd.py": code}) / "odd.py")
    assert ran.returncode == 2 and said in ran.stderr


def test_a_new_type_of_none_is_null(tmp_path):
    code = "from typing import NewType\nNothing = NewType('Nothing', None)\ndef keep(x: Nothing | int): ...\n"
    ran = run_purecore("import", write_files(tmp_path, {"odd.py": code}) / "odd.py")
    assert ran.returncode == 0 and "x: Null |" in ran.stdout, ran.stdout + ran.stderr
