import ast
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from purecore.grammar.nodes import checks, declarations, expressions, lines, logic, types
from purecore.grammar.nodes.walk import walk
from tests.grammar.texts import EVERYTHING, only_item, problems, read


def expression(text):
    return only_item(f"formula F() = {text}").body


def bracketed(node):
    """With every operation in parentheses, in Python's spelling."""
    match node:
        case expressions.Binary(left, operator, right):
            return f"({bracketed(left)} {operator.text} {bracketed(right)})"
        case expressions.Unary(operator, operand):
            return f"({operator.text} {bracketed(operand)})"
    return node.written if isinstance(node, expressions.Literal) else node.name.text


def depth(node):
    inner = max((depth(part) for part in node if isinstance(part, tuple)), default=0)
    return inner + isinstance(node, get_args(expressions.Expression))


def test_the_sample_holds_every_class_of_node():
    modules = (checks, declarations, expressions, lines, logic, types)
    classes = {
        each
        for module in modules
        for each in vars(module).values()
        if getattr(each, "__module__", "") == module.__name__
    }
    document = read(EVERYTHING)

    assert document.diagnostics == ()
    assert {type(node) for node in walk(document.items)} == classes


def test_spans_lie_within_their_parents_and_words_cover_their_text():
    for node in walk(read(EVERYTHING).items):
        spans = [inner.span for inner in walk(node) if "span" in inner._fields]
        if "span" in node._fields:
            assert all(node.span.start <= span.start < span.end + 1 <= node.span.end + 1 for span in spans)
        if isinstance(node, lines.Word) and not {"\\", "\n", "["} & set(node.span.text):
            assert node.text in (node.span.text, node.span.text[1:-1])


@given(st.lists(st.tuples(st.sampled_from(["+", "-", "*", "/", "%", "<", "not in"]), st.booleans()), max_size=6))
def test_operators_bind_as_they_do_in_python(steps):
    text = "not a" + "".join(f" {operator} {'-' * negated}b" for operator, negated in steps) + " or c and d"
    if sum(operator in ("<", "not in") for operator, _ in steps) > 1:
        assert [found[0] for found in problems(f"formula F() = {text}")] == ["E1007"]
    else:
        assert ast.dump(ast.parse(bracketed(expression(text)))) == ast.dump(ast.parse(text))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-12", -12),
        ("1_000", 1000),
        ("-1." + "0" * 40 + "1", Decimal("-1." + "0" * 40 + "1")),
        ("2e3", Decimal("2e3")),
        ("2024-02-29", date(2024, 2, 29)),
        ("2024-01-31T10:00:00Z", datetime(2024, 1, 31, 10, tzinfo=UTC)),
        ("'a\\b'", "a\\b"),
        ('"\\u00e9\\/"', "é/"),
        ("null", None),
    ],
)
def test_a_literal(text, value):
    node = expression(text)

    assert (repr(node.value), node.written) == (repr(value), text)


@pytest.mark.parametrize("name", ["नमस्ते", "e\u0301", "می\u200cخواهم", "名前", "type", "unit", "then", "notx", "iffy"])
def test_any_script_and_most_keywords_make_names(name):
    validation = only_item(f"validation {name}(\n{name}: {name}) = (\n{name} and {name}.{name})")

    assert validation.condition.right.name.text == validation.signature.parameters[0].name.text == name


def test_a_field_may_look_like_a_top_level_item():
    entity = only_item("entity e {\nEntity: Person\nunit: Int\ntype: Int\n}")

    assert [field.name.text for field in entity.fields] == ["Entity", "unit", "type"]


def test_cells():
    (row,) = only_item("table T() {\n|a|\n| - | -1 | (1..2], >= 3 | not(a, [1..2)) | not (a) or b | | [1, 2] |\n}").rows
    anything, number, choice, negated, either, empty, listed = row.cells

    assert (type(anything), type(empty)) == (logic.AnyCell, logic.EmptyCell)
    assert number.tests[0].value == -1
    assert (choice.tests[0].includes_low, choice.tests[0].includes_high, choice.tests[1].operator.text) == (
        False,
        True,
        ">=",
    )
    assert (negated.negated, len(negated.tests)) == (True, 2)
    assert (either.negated, bracketed(either.tests[0])) == (False, "((not a) or b)")
    assert isinstance(listed.tests[0], expressions.ListDisplay)


def test_a_row_of_single_dashes_is_not_a_markdown_rule():
    assert len(only_item("table T() {\n|a|b|\n|-|-|\n}").rows) == 1
    assert len(only_item("table T() {\n|a|b|\n|:--|--:|\n}").rows) == 0


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("a.b[0]<=1|x", "a.b[0]<=1|x"),
        ('a."b c"', 'a."b c"'),
        ('"a b"', "a b"),
        ("`a b`", "a b"),
        ("on", "on"),
        ("it's{", "it's{"),
    ],
)
def test_an_id_runs_to_the_next_unquoted_blank(written, text):
    case = only_item(f"case {written} on A {{\n  rejects {written} missing\n}}")

    assert case.id.text == case.body[0].path.text == text


@pytest.mark.parametrize("operators", [["and"], ["or"], ["+"], ["*"], ["+", "-", "-"]])
def test_a_long_flat_chain_is_shallow_and_keeps_its_value(operators):
    text = "1" + "".join(f" {operators[n % len(operators)]} {n % 7 + 1}" for n in range(600))

    tree = expression(text)

    assert depth(tree) < 30
    assert eval(bracketed(tree)) == eval(text)


@pytest.mark.parametrize(
    "text",
    [
        "(" * 65 + "1" + ")" * 65,
        "[" * 100_000,
        "not " * 2_000 + "a",
        "a" + ".b" * 2_000,
        "1" + " - 1" * 2_000,
        "if a then 1 else " * 200 + "2",
        "9" * 1_001,
        "1e1001",
        "1e-" + "9" * 5_000,
    ],
    ids=lambda text: text[:12],
)
def test_past_a_limit_an_expression_is_refused(text):
    assert [found[0] for found in problems(f"formula F() = {text}\nunit A")] == ["E1009"]


@pytest.mark.parametrize(
    "text", ["x" + " - 1" * 3_000, "x" + " * 2 / 3" * 1_500, "not " * 5_000 + "x"], ids=lambda text: text[:9]
)
def test_an_expression_far_past_the_limit_is_not_read_to_its_end(text):
    assert [found[0] for found in problems(f"formula F() = {text} oops\nunit A")] == ["E1009"]


@pytest.mark.parametrize("step", [" * 2", " - 1" * 50 + " + 1"], ids=["product", "sum"])
def test_a_chain_that_can_be_regrouped_is_read_however_long(step):
    assert problems("formula F() = x" + step * (12_000 // len(step))) == []


def test_up_to_the_limits_it_is_read():
    assert depth(expression("f(a = {b: " * 32 + "1" + "})" * 32)) == 65
    assert depth(expression("[" * 64 + "]" * 64)) == 64
    assert expression("9" * 1_000).value == 10**1_000 - 1
