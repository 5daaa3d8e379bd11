import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purecore
from purecore.grammar.formatting import formatter
from purecore.grammar.formatting.formatter import format_source
from purecore.grammar.nodes.walk import shape
from purecore.grammar.parsing.scanner import scan_item
from purecore.model.source.spans import Source
from tests.grammar.texts import EVERYTHING, SAMPLES, SUITES, any_text, chances, read
from tests.support import EXAMPLES


def formatted(text):
    result = format_source(Source("suite.pcore", text))
    assert result.text is not None, result
    return result.text


def disturbed(text, chance):
    """The same declarations, with blanks, line breaks and comments added wherever the language allows them."""
    insertions = []
    for declaration in read(text).declarations:
        opened, in_row = [], False
        for token in scan_item(declaration):
            in_row = in_row or (token.text == "|" and text[: token.start].rstrip(" ").endswith("\n"))
            if in_row:
                in_row = token.text != "|" or not text[token.end :].lstrip(" ").startswith(("\n", "#"))
            elif token.text in "([{":
                opened.append(token.text)
            elif token.text in ")]}":
                opened.pop()
            goes_on = token.text in ("=", ",", "{", "and", "or", "==") or opened[-1:] in (["("], ["["])
            breaks = ["\n", "\n\n\t", " # note\n", "\n# note\n"] if goes_on and not in_row else []
            if token.kind != "comment" and chance.random() < 0.15:
                insertions.append((token.end, chance.choice([" ", "\t ", *breaks])))
    for at, inserted in reversed(insertions):
        text = text[:at] + inserted + text[at:]
    return text.replace("\n", chance.choice(["\n", "\r\n", "\n   "]))


@pytest.mark.parametrize("text", [EVERYTHING, SUITES["lending"], SUITES["people"], ""], ids=len)
def test_formatted_text_stays(text):
    assert formatted(text) == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\n\n  unit\tA   b=c #d  \n\n\n\nkinds a , b", "unit A b=c  #d\n\nkinds a,b\n"),
        ("\ufeffunit A\r\nunit B\nunit C", "\ufeffunit A\r\nunit B\r\nunit C\r\n"),
        ("Entity:E\n  Input a=b  c\n Run f( a,b )\nunit A", "Entity: E\nInput a = b  c\nRun f(a, b)\n\nunit A\n"),
        ("type A=Int( min = - 1 , )|{a ? :B,}", "type A = Int(min=-1) | { a?: B }\n"),
        ("unit A\n# On e.\nentity e{a:B,c:D}\nunit B", "unit A\n\n# On e.\nentity e {\n  a: B\n  c: D\n}\n\nunit B\n"),
        ("formula F()=-a- -b*f (c) [0] . d", "formula F() = -a - -b * f(c)[0].d\n"),
        ("action A(a:B,\nc:D){\n\n\n}", "action A(\n  a: B,\n  c: D,\n) {}\n"),
        ("action A(a:B # one\n,c:D # two\n)", "action A(\n  a: B,  # one\n  c: D,  # two\n)\n"),
        ('http GET "/" ok = 200, 204 for A', 'http GET "/" ok=200,204 for A\n'),
        (
            'table T(){\n|a|b|\n|:-|-:|\n|"日本"|[ 1 .. 2 )|\n|"e\u0301"|not (1)|}',
            'table T() {\n  | a      | b      |\n  |--------|--------|\n  | "日本" | [1..2) |\n'
            '  | "e\u0301"    | not(1) |\n}\n',
        ),
    ],
)
def test_the_style(before, after):
    assert formatted(before) == after


def test_long_statements_wrap_to_the_width():
    parameters = [f"parameter_{n}: Int(min=0)" for n in range(6)]
    condition = " and ".join(f"parameter_{n} > 1000000" for n in range(6))

    lines = formatted(f"validation Long({', '.join(parameters)}) = {condition}").splitlines()

    assert lines[:8] == ["validation Long(", *(f"  {each}," for each in parameters), ") ="]
    assert " ".join(line.strip() for line in lines[8:]) == condition
    assert max(map(len, lines)) <= 100


def test_a_syntax_error_is_returned_in_place_of_text():
    text, errors, _ = format_source(Source("", "unit  A\ntype B = ("))

    assert (text, [found.code for found in errors]) == (None, ["E1003"])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda lines: [line.replace("1.50", "1.5") for line in lines],
        lambda lines: [line.partition("  #")[0] for line in lines],
        lambda lines: lines[:-1],
    ],
)
def test_a_faulty_layout_is_caught(spoil, monkeypatch):
    lay_out = formatter.lay_out
    monkeypatch.setattr(formatter, "lay_out", lambda item: spoil(lay_out(item)))

    result = format_source(Source("", "policy P on A {\nexpect a == 1.50 # why\n}"))

    assert result.text is None
    assert "would change" in result.refusal


@settings(max_examples=12)
@given(st.sampled_from(SAMPLES), chances)
def test_any_layout_keeps_its_tree_and_comments_and_settles(sample, chance):
    text = disturbed(sample, chance)

    result = formatted(text)

    assert shape(read(result).items) == shape(read(sample).items)
    assert shape(read(result).comments) == shape(read(text).comments)
    assert formatted(result) == result


@settings(max_examples=60)
@given(any_text)
def test_whatever_parses_can_be_formatted(text):
    result = format_source(Source("", text))

    assert result.text is not None or result.diagnostics


@settings(max_examples=2)
@given(chance=chances)
@pytest.mark.parametrize("name", SUITES)
def test_the_bundle_does_not_change(name, chance):
    def bundle(text):
        return purecore.compile_source(text, path=EXAMPLES / f"{name}.pcore").bundle

    assert bundle(formatted(disturbed(SUITES[name], chance))) == bundle(SUITES[name]) is not None
