import base64
import binascii
import ipaddress
import json
import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import iban, luhn
from stdnum.br import cnpj, cpf

from purecore.model.patterns import compile_pattern
from purecore.model.types.formats import FORMATS

PUBLISHED = [
    "email",
    "uuid",
    "uri",
    "uri-reference",
    "ipv4",
    "ipv6",
    "hostname",
    "date",
    "date-time",
    "time",
    "duration",
]


def parses(read, text):
    try:
        read(text)
    except (ValueError, binascii.Error):
        return False
    return True


def joined(pieces, gap, most):
    return st.lists(st.sampled_from(pieces), max_size=most).map(gap.join)


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_answers(corpus, name):
    groups = json.loads((corpus / f"json-schema/optional/format/{name}.json").read_bytes())
    tests = [test for group in groups for test in group["tests"] if isinstance(test["data"], str)]
    assert tests
    assert [test["data"] for test in tests if FORMATS[name].accepts(test["data"]) != test["valid"]] == []
    # The string finder reads the grammar in the other dialect, so the two readings have to agree.
    grammar = FORMATS[name].grammar
    for test in tests:
        in_python = re.fullmatch(grammar, test["data"], re.ASCII) is not None
        assert compile_pattern(grammar).whole.matches(test["data"]) == in_python


@settings(max_examples=300)
@given(
    joined(["0", "1", "01", "99", "199", "255", "256", ""], ".", 5), joined(["", "0", "a1", "ffff", "1.2.3.4"], ":", 9)
)
def test_addresses_agree_with_the_standard_library(four, six):
    assert FORMATS["ipv4"].accepts(four) == parses(ipaddress.IPv4Address, four)
    assert FORMATS["ipv6"].accepts(six) == parses(ipaddress.IPv6Address, six)


def test_dates_agree_with_the_standard_library():
    texts = [f"{year:04}-02-29" for year in range(1, 10000)]
    texts += [f"2023-{month:02}-{day:02}" for month in range(14) for day in range(33)]
    assert [text for text in texts if FORMATS["date"].accepts(text) != parses(date.fromisoformat, text)] == []


@pytest.mark.parametrize(
    ("name", "layout", "oracle"),
    [
        ("cpf", "{:09}{:02}", cpf.is_valid),
        ("cnpj", "{:08}0001{:02}", cnpj.is_valid),
        ("cnpj", "AB{:08}Z1{:02}", cnpj.is_valid),
        ("credit-card", "400000{:08}{:02}", luhn.is_valid),
        ("credit-card", "37000{:08}{:02}", luhn.is_valid),
        ("iban", "DE{1:02}{0:018}", lambda text: iban.is_valid(text) and "02" <= text[2:4] <= "98"),
    ],
)
def test_check_digits_agree_with_stdnum(name, layout, oracle):
    for body in range(1234567, 99999999, 3456789):
        texts = [layout.format(body, check) for check in range(100)]
        assert list(filter(FORMATS[name].accepts, texts)) == list(filter(oracle, texts)) != []


@given(st.binary(max_size=9))
def test_base64_needs_its_padding(data):
    text = base64.b64encode(data).decode()
    assert FORMATS["byte"].accepts(text)
    assert FORMATS["byte"].accepts(text.rstrip("=")) == (len(data) % 3 == 0)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("cpf", "012.345.678-90", "012.345.67890"),
        ("cpf", "01234567890", "11111111111"),
        ("cnpj", "12.ABC.345/01DE-35", "00000000000000"),
        ("email", "a" * 64 + "@example.com", "a" * 65 + "@example.com"),
        ("hostname", "xn--bcher-kva.example", "xn--x.example"),
        ("time", "15:59:60-08:00", "15:59:60+08:00"),
        ("phone", "+12025550100", "12025550100"),
        ("json-pointer", "/a~1b/0", "/a~2b"),
        ("duration", "P1DT2H", "P1DT"),
        ("uri", "mailto:a@example.com", "example.com"),
    ],
)
def test_edges(name, good, bad):
    assert FORMATS[name].accepts(good)
    assert not FORMATS[name].accepts(bad)


@pytest.mark.parametrize("name", FORMATS)
def test_long_hostile_texts_are_refused(name):
    for unit in ("a", "1", "a.", "a-", "/", "a:", "%41"):
        for start in ("", "http://", "a@", "P"):
            assert not FORMATS[name].accepts(start + unit * 10_000 + "~\0")
