import base64
import ipaddress
import re
from urllib.parse import urlsplit

import email_validator
import jsonschema
import pytest
from stdnum import iban, luhn
from stdnum.br import cnpj, cpf

from purecore.analysis.domains.strings import Wanted, find_string, near_misses
from purecore.analysis.seeding import Key
from purecore.model.plan.coverage import Reason
from purecore.model.types.formats import FORMATS

KEYS = [Key(seed) for seed in range(30)]
CHECKER = jsonschema.Draft202012Validator.FORMAT_CHECKER
RESERVED_HOST = r"(.+\.)?(example\.(com|org|net)|example|zz)|[^.]{1,3}"


def passes(check):
    def oracle(text):
        try:
            check(text)
        except ValueError:
            return False
        return True

    return oracle


ORACLES = {
    "email": passes(lambda text: email_validator.validate_email(text, check_deliverability=False)),
    "cpf": lambda text: cpf.is_valid(text) and len(set(text)) > 1,
    "cnpj": cnpj.is_valid,
    "iban": iban.is_valid,
    "credit-card": lambda text: text.isdigit() and luhn.is_valid(text),
    "byte": passes(lambda text: base64.b64decode(text, validate=True)),
    "phone": lambda text: text[0] == "+" and text[1] != "0" and text[1:].isdigit() and len(text) <= 16,
}


def judge(name, text):
    if name in ORACLES:
        return ORACLES[name](text)
    assert name in CHECKER.checkers, "jsonschema accepts anything in a format whose package is missing"
    return CHECKER.conforms(text, name)


def strings_of_every_length(name, most):
    texts = [find_string(Wanted(length, length, format=name), Key(length)) for length in range(most + 1)]
    return [text for text in texts if not isinstance(text, Reason)]


@pytest.mark.parametrize("name", FORMATS)
def test_other_validators_accept_what_is_valid(name):
    typical = [find_string(Wanted(format=name), key) for key in KEYS]
    assert len(set(typical)) > 25
    assert [text for text in typical + strings_of_every_length(name, 50) if not judge(name, text)] == []


@pytest.mark.parametrize("name", FORMATS)
def test_other_validators_refuse_the_misses(name):
    wanted = Wanted(not_format=name)
    for key in KEYS:
        misses = [("first", find_string(wanted, key)), *near_misses(wanted, key)]
        assert len(misses) > 1
        assert not any(FORMATS[name].accepts(text) for _, text in misses)
        # These two are there because validators do let them through.
        sure = [text for label, text in misses if label not in ("final_newline", "non_ascii_digit")]
        assert [text for text in sure if judge(name, text)] == []


@pytest.mark.parametrize(
    ("name", "lengths", "host_of"),
    [
        ("email", range(6, 255), lambda text: text.partition("@")[2]),
        ("hostname", range(1, 254), str),
        ("uri", range(11, 301), lambda text: urlsplit(text).hostname),
    ],
)
def test_every_length_is_reached_with_a_reserved_host(name, lengths, host_of):
    texts = strings_of_every_length(name, 300)
    assert list(map(len, texts)) == list(lengths)
    assert [text for text in texts if not (judge(name, text) and re.fullmatch(RESERVED_HOST, host_of(text)))] == []


@pytest.mark.parametrize("name", ["ipv4", "ipv6"])
def test_no_address_is_a_public_or_a_local_one(name):
    addresses = list(map(ipaddress.ip_address, strings_of_every_length(name, 45)))
    assert len(addresses) > 8
    assert not any(address.is_global or address.is_loopback for address in addresses)


@pytest.mark.parametrize("length", [3, 5, 255, 318])
def test_disputed_lengths_are_given_only_on_request(length):
    assert find_string(Wanted(length, length, format="email"), KEYS[0]) is Reason.UNDECIDED
    text = find_string(Wanted(length, length, format="email", disputed=True), KEYS[0])
    assert len(text) == length and FORMATS["email"].accepts(text)


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("email", r"^[a-z]+@example\.org$"),
        ("email", r"@acme\.test\.br$"),
        ("cpf", r"^\d{3}\.\d{3}\.\d{3}-\d{2}$"),
        ("cpf", "^9.*7$"),
        ("uuid", "^[0-9A-F-]+$"),
        ("uri", r"^https://.*\.png$"),
        ("ipv4", r"^10\."),
        ("date", "-(29|31)$"),
        ("date-time", r"\.\d{3}Z$"),
        ("iban", "^GB"),
    ],
)
def test_a_format_and_a_pattern_hold_together(name, pattern):
    texts = {find_string(Wanted(0, 60, pattern, name), key) for key in KEYS}
    assert len(texts) > 10
    assert all(re.search(pattern, text) and judge(name, text) for text in texts)


def test_exactly_one_of_a_format_and_a_pattern_is_broken():
    for key in KEYS:
        text = find_string(Wanted(pattern=r"^\d{11}$", not_format="cpf"), key)
        assert re.fullmatch(r"\d{11}", text) and not cpf.is_valid(text)
        text = find_string(Wanted(format="cpf", not_pattern=r"^\d{11}$"), key)
        assert cpf.is_valid(text) and not text.isdigit()
        text = find_string(Wanted(format="email", not_pattern=r"@example\.com$"), key)
        assert not text.endswith("@example.com") and re.fullmatch(RESERVED_HOST, text.partition("@")[2])


def test_a_pattern_that_spells_out_a_format_gets_its_values():
    for key in KEYS:
        assert judge("date", find_string(Wanted(pattern=r"^\d{4}-\d\d-\d\d$"), key))
        assert find_string(Wanted(pattern=r"^\S+@\S+\.\S+$"), key).endswith("@example.com")
