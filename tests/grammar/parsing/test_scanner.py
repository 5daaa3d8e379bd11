from itertools import pairwise

import pytest
from hypothesis import given

from tests.grammar.texts import any_text, read
from tests.support.scanning import scan


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("unit A.b input=x#y, z # c", "keyword name name symbol text text comment"),
        ("Entity: E\nInput a = 012 3 # c", "keyword symbol name keyword name symbol text comment"),
        ("Entity: E\nRun f() as as", "keyword symbol name keyword name symbol symbol keyword name"),
        ("entity type { type: T }", "keyword name symbol name symbol name symbol"),
        ('skip a[0] on on "x"', "keyword text keyword name string"),
        ("formula F() = 2024-01-31 + 1", "keyword name symbol symbol symbol moment symbol number"),
        ('policy P on {\n expect a and "b', "keyword name keyword symbol keyword name keyword unclosed"),
    ],
)
def test_kinds(text, kinds):
    assert [token.kind for token in scan(read(text))] == kinds.split()


@given(any_text)
def test_tokens_cover_any_text_in_order(text):
    tokens = scan(read(text))

    assert all(token.text and token.text == text[token.start : token.end] for token in tokens)
    assert not any("\n" in token.text or "\r" in token.text for token in tokens)
    assert all(first.end <= second.start for first, second in pairwise(tokens))
    assert "".join("".join(token.text for token in tokens).split()) == "".join(text.removeprefix("\ufeff").split())
