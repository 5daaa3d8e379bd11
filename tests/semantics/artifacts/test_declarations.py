"""Each mistake in a declaration gives one diagnostic, on the words at fault."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from purecore.grammar.parsing.parser import Parser, parse
from purecore.model.plan import serialization as wire
from purecore.model.source.spans import Source
from purecore.semantics.pipeline import check_document
from tests.support import EXAMPLES, HEADER, compile_text


def found_in(text):
    return [(each.code, each.span.text) for each in check_document(parse(Source("a.pcore", text))).diagnostics]


def flow(body, signature="(n: Int)"):
    return f"flow F{signature} {{\nstart A\nterminal Z\n{body}\n}}"


def table(*rows, signature="(n: Int) -> Int", header="| n | result |"):
    return "\n".join((f"table T{signature} {{", header, *rows, "}"))


MISTAKES = [
    ("type A = Strng", "E3002", "Strng"),
    ("type Int = String", "E3001", "Int"),
    ("type A = Int\ntype A = Bool", "E3001", "A"),
    ("type A = B | Null\ntype B = A", "E3005", "B"),
    ("type A = { next: A }\ntype B = { a: A }", "E3010", "A"),
    ("type A = List(A, min=1)", "E3010", "A"),
    ("type A = Decimal(above=1, below=1.01, scale=2)", "E3010", "Decimal(above=1, below=1.01, scale=2)"),
    ("type A = Int(min=1, max=4, step=5)", "E3010", "Int(min=1, max=4, step=5)"),
    ("type A = Int(min=5)\ntype B = A(max=4)", "E3010", "A(max=4)"),
    ("type A = Date(min=2024-02-01, max=2024-01-31)", "E3010", "Date(min=2024-02-01, max=2024-01-31)"),
    ("type A = Int(min=1.5)", "E3011", "1.5"),
    ("type A = String(min=-1)", "E3011", "-1"),
    ("type A = String(format=emial)", "E3011", "emial"),
    ('type A = DateTime(min="2024-01-01T00:00:00")', "E3011", '"2024-01-01T00:00:00"'),
    ("type A = List(Int, String)", "E3011", "List(Int, String)"),
    ("type A = Enum(a, b, a)", "E3001", "a"),
    ('validation V(n: Int) = n == "1"', "E3022", 'n == "1"'),
    ("validation V(n: Int) = n", "E3022", "n"),
    ("validation V(n: Int | String) = n > 1", "E3022", "n"),
    ("validation V(d: Date) = d + 1 > d", "E3022", "d + 1"),
    ('validation V(d: Date) = d > "2024-13-01"', "E3022", 'd > "2024-13-01"'),
    ('validation V(t: Enum(a, b)) = t > "a"', "E3022", 't > "a"'),
    ('validation V(t: Enum(a, b)) = t in ["a", "c"]', "E3024", '"c"'),
    ('validation V(t: List(Enum(a, b))) = "c" in t', "E3024", '"c"'),
    ("validation V(t: Enum(1, 2)) = 3 == t", "E3024", "3"),
    ('formula G(n: Int) -> Enum(a, b) = if n > 0 then "a" else "c"', "E3024", '"c"'),
    ("validation V(n?: Int) = n != null or n > 1", "E3023", "n"),
    ('validation V(m: Map(Int)) = m["k"] > 1', "E3023", 'm["k"]'),
    ("validation V(r?: { a: Int }) = r.a > 1", "E3023", "r"),
    ("validation V(xs: List(Int)) = sum(xs for xs in xs) > 1", "E3001", "xs"),
    ("validation V(xs: List(String)) = sum(xs) > 1", "E3022", "xs"),
    ("validation V(n: Int) = len(n) > 1", "E3022", "n"),
    ("validation V(n: Int) = abs(n, n) > 1", "E3025", "abs(n, n)"),
    ("validation V(n: Int) = lenn(n) > 1", "E3002", "lenn"),
    ('validation V(s: String) = s == env("X")', "E3026", 'env("X")'),
    ("validation V(n: Int) = V(n)", "E3005", "V"),
    (table("| > 1 | 2 |") + "\nformula G(n: Int) -> Int = T(n) + 1", "E3023", "T(n)"),
    (table("| - | > 2 |"), "E3033", "> 2"),
    (table("| glod | 2 |", signature="(n: Enum(gold)) -> Int"), "E3024", "glod"),
    (table("| - | 2 |", header="| m | result |"), "E3020", "m"),
    (table("| - | 2 |", signature="(n: Int) -> Int hit=priority"), "E3004", "T"),
    (flow("A -> B: x\nB -> A: y"), "E3040", "A"),
    (flow("A -> Z: x\nZ -> A: y"), "E3041", "Z -> A: y"),
    (flow("A -> Z: x when n > 0\nA -> Z: x otherwise"), "E3001", "A -> Z: x"),
    (flow("A -> Z: x { set n = 1 }"), "E3020", "n"),
    (flow("A -> Z: x { save loan(a = 1) }"), "E3002", "loan"),
    ("entity e { a: Int }\n" + flow("A -> Z: x { save e(b = 1) }"), "E3021", "b"),
    (flow("A -> A on e(k: Int)\nA -> Z on e(k: String)"), "E3041", "on e(k: String)"),
    (flow("var v: Int(max=2) = 3\nA -> Z: x"), "E3022", "3"),
    (flow("A -> B: x when n != null\nA -> B: y otherwise\nB -> Z: z when n > 1", "(n?: Int)"), "E3023", "n"),
    (flow("var v: Int | Null = 1\nA -> Z: x when v != null {\nset v = null\nset v = v + 1\n}"), "E3023", "v"),
    ('action A(a: Int in body, b: Int) { http POST "/" }', "E3050", "b"),
    ('action A() { http GET "//elsewhere.example/" }', "E3050", '"//elsewhere.example/"'),
    ("action A() -> (id: Int)\nfixture f = A()\naction B(n: Int from f.key)", "E3021", "key"),
    ("action A(n: Int from f.id) -> (id: Int)\nfixture f = A()", "E3005", "A()"),
    ("action A(n: Int)\ncase c on A {\ngiven m = 1\n}", "E3025", "m"),
    ("action A(n: Int)\ncase c on A {\nrejects m missing\n}", "E3020", "m"),
]


@pytest.mark.parametrize(("text", "code", "words"), MISTAKES)
def test_one_mistake_gives_one_diagnostic(text, code, words):
    assert found_in(text) == [(code, words)]


@pytest.mark.parametrize(
    "text",
    [
        "type A = { next?: A, all: List(A), b: B }\ntype B = Map(A) | Null",
        "type A = Decimal(min=0.3, max=0.3, step=0.1)",
        "validation V(n?: Int) = n == null or n > 1",
        "validation V(n?: Int) = not (n == null) and n > 1",
        "validation V(r: { a?: Int }) = if r.a != null then r.a > 1 else false",
        'validation V(m: Map(Int)) = "k" in m and m["k"] > 1',
        "validation V(xs: List({ a?: Int })) = sum(x.a for x in xs if x.a != null) > 1",
        'validation V(d: Date) = "2024-01-01" <= d and max(d, 2024-06-01) < date(2025, 1, 1)',
        "validation V(type: Int, start: Int, `a b`: Int) = type + start > `a b`",
        "tree T(n?: Int) -> Int {\nwhen n == null then 0\notherwise n + 1\n}",
        table("| null | 0 |", "| - | n * 2 |", signature="(n?: Int) -> Int hit=first"),
        table("| > 1 | n |", signature="(n?: Int) -> Int"),
        flow("A -> Z: x when n == null\nA -> B: y otherwise\nB -> Z: z when n > 1", "(n?: Int)"),
    ],
)
def test_sound_declarations_draw_nothing(text):
    assert found_in(text) == []


def test_a_column_that_is_compared_with_a_record_takes_its_shape():
    text = 'formula F() -> Int = 1\ndataset d from "d.csv"\ntest t on F over d {\nexpect extra == {a: [1, 2]}\n}'

    (test,) = compile_text(HEADER + text)["tests"]

    (column,) = test["dataset_test"]["columns"]
    assert column["type"]["fields"] == [{"name": "a", "type": {"type": "List", "item": {"type": "Int"}}}]


def test_a_broken_declaration_is_not_also_unknown():
    codes = [code for code, _ in found_in("type A = Int(min=\naction B(a: A)\nvalidation V(n: Int) = m")]

    assert [code[:2] for code in codes] == ["E1", "E3"]


def test_a_chain_of_calls_past_the_limit_is_refused():
    chain = "\n".join(f"formula F{i}(n: Int) -> Int = F{i + 1}(n)" for i in range(2000))

    assert {code for code, _ in found_in(chain + "\nformula F2000(n: Int) -> Int = n")} == {"E3005"}


LENDING = (EXAMPLES / "lending.pcore").read_text().splitlines()
REPLACEMENTS = ["", "type Money = String", "type Score = Tier", "type Tier = Score", "entity loan { band: Int }", "}"]


def summary(meaning):
    program = meaning.declared and wire.program_members(meaning.declared.program)
    references = sorted((each.span.start, each.definition.start) for each in meaning.declared.references())
    return [(each.code, each.message, each.span.start) for each in meaning.diagnostics], program, references


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, len(LENDING) - 1), st.sampled_from([None, *REPLACEMENTS])), max_size=6))
def test_checking_after_edits_equals_checking_afresh(edits):
    lines, parser, memo = list(LENDING), Parser(), {}
    for index, replacement in [(0, None), *edits, *((index, None) for index, _ in edits)]:
        lines[index] = LENDING[index] if replacement is None else replacement
        source = Source("a.pcore", "\n".join(lines))

        assert summary(check_document(parser.parse(source), memo=memo)) == summary(check_document(parse(source)))
