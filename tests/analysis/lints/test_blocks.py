"""What `check` says of a block: the code, the line, and the one input that shows it."""

import pytest

import purecore

AGE = "age: Int(min=0, max=130)"


def findings(text):
    return list(purecore.compile_source(text).diagnostics)


def table(*rows, hit="unique", signature=AGE, output="Int"):
    lines = "".join(f"| {row} |\n" for row in ("age | fee", *rows))
    return f"table B({signature}) -> (fee: {output}) hit={hit} {{\n{lines}}}\n"


def tree(*lines):
    return "\n".join((f"tree B({AGE}) -> Int {{", *lines, "}\n"))


@pytest.mark.parametrize(
    ("text", "code", "line", "example"),
    [
        (table("< 18 | 0", "> 18 | 1"), "W4101", 1, "age = 18"),
        (table("< 18 | 0", ">= 18 | 1", signature="age?: Int"), "W4101", 1, "age = null"),
        (table("<= 1.5 | 0", ">= 1.52 | 1", signature="age: Decimal(scale=2)"), "W4101", 1, "age = 1.51"),
        (table("< 2024-02-29 | 0", "> 2024-02-29 | 1", signature="age: Date"), "W4101", 1, "age = 2024-02-29"),
        (tree("when age < 18 then 0", "when age > 18 then 1"), "W4101", 1, "age = 18"),
        (table("<= 18 | 0", ">= 18 | 1"), "E4102", 4, "age = 18"),
        (table("<= 18 | 0", ">= 18 | 1", hit="any"), "E4102", 4, "age = 18"),
        (table("< 65 | 0", "40 | 1", "- | 2", hit="first"), "W4103", 4, "age = 40"),
        (table("40 | b", "- | a", hit="priority", output="Enum(a, b)"), "W4103", 3, "age = 40"),
        (tree("when age > 18 then 0", "when age == 70 then 1", "otherwise 2"), "W4104", 3, "age = 70"),
        (f"formula B({AGE}) -> Decimal =\n100 / (age * 3 - 111)", "W4105", 2, "age = 37"),
        ("formula B(xs: List(Int, max=2)) -> Int =\nmax(xs)", "W4105", 2, "xs = []"),
        (f"formula B({AGE}) -> Int(max=259) =\nage * 2", "W4106", 2, "age = 130"),
        ("validation B(age: Int(min=5, max=5)) = age > 5", "W4107", 1, "age = 5"),
    ],
)
def test_a_finding_gives_its_place_and_an_input(text, code, line, example):
    (found,) = findings(text)

    assert (found.code, found.line) == (code, line)
    assert f"`{example}`" in found.message


@pytest.mark.parametrize(
    "text",
    [
        table("<= 18 | 0", ">= 18 | 0", hit="any"),
        table("<= 40 | 1", "[18..50] | 2", hit="collect"),
        table("<= 17 | 0", ">= 18 | 1"),
        f"formula B({AGE}) -> Decimal = if age == 0 then 0 else 100 / age",
        f"formula B({AGE}) -> Decimal = 100 / (age * 3 - 110)",
        "validation B(p: Int(min=2), q: Int(min=2)) = p * q == 1000000016000000063",
    ],
)
def test_nothing_is_said_that_is_not_certain(text):
    assert findings(text) == []


def test_rules_that_pass_only_apart_blame_the_set():
    (found,) = findings(f"validationset B({AGE}) {{\nyoung: age < 18\nold: age >= 65\n}}")

    assert found.code == "W4107"
    assert found.message.startswith("`B` passes on no valid input")


def test_an_example_keeps_a_secret():
    (found,) = findings("formula B(pin: Int(min=0, max=9999, secret=true)) -> Decimal = 1 / (pin - 4000 - 321)")

    assert "4321" not in found.message
    assert "***" in found.message


def test_a_branch_behind_a_fault_does_not_blame_one_that_is_taken():
    found = findings(tree("when 10 / age > 4 then 1", "when age == 0 then 2", "otherwise 3"))

    (dead,) = (each for each in found if each.code == "W4104")
    assert dead.message.endswith("one of which has no value when `age = 0`.")


def test_many_dead_branches_do_not_hide_a_gap():
    found = findings(tree("when age < 50 then 0", *(f"when age == {age} then 1" for age in range(12))))

    assert sorted(each.code for each in found) == ["W4101", *["W4104"] * 10]
