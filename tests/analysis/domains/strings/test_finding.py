import json
import posixpath
import re
import sqlite3
import subprocess
from contextlib import closing
from itertools import product

import jinja2
import pytest
import regress
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from purecore.analysis.domains.strings import MAX_BYTES, Wanted, find_string, near_misses, security_markers, wide_string
from purecore.analysis.domains.strings.language import Language
from purecore.analysis.seeding import Key
from purecore.model.patterns import compile_pattern
from purecore.model.plan.coverage import Reason
from tests.support.patterns import patterns

KEY = Key(0)
KEYS = [Key(seed) for seed in range(60)]
PASSWORD = r"^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[@$!%*?&])[A-Za-z\d@$!%*?&]{8,128}$"
# One character of each class that the random patterns can tell apart.
CLASSES = "ab12c!\n"


def matches(pattern, text):
    return regress.Regex(pattern, "u").find(text) is not None


def found(wanted, key=KEY, **options):
    text = find_string(wanted, key, **options)
    assert not isinstance(text, Reason), text
    return text


@settings(max_examples=200)
@given(st.none() | patterns, st.none() | patterns, st.integers(0, 3))
def test_a_string_is_found_exactly_when_brute_force_finds_one(pattern, not_pattern, length):
    rules = [
        (regress.Regex(text, "u"), holds) for text, holds in ((pattern, True), (not_pattern, False)) if text is not None
    ]

    def fits(text):
        return all((rule.find(text) is not None) == holds for rule, holds in rules)

    text = find_string(Wanted(length, length, pattern, not_pattern=not_pattern), KEY)
    if text is Reason.UNDECIDED:
        assert "(?<" in f"{pattern}{not_pattern}"
    elif text is Reason.INFEASIBLE:
        assert not any(fits("".join(each)) for each in product(CLASSES, repeat=length))
    else:
        assert len(text) == length and fits(text)


@pytest.mark.parametrize(
    ("wanted", "reason"),
    [
        (Wanted(5, 5, "^[a-z]$"), Reason.INFEASIBLE),
        (Wanted(3, 2), Reason.INFEASIBLE),
        (Wanted(37, 37, format="uuid"), Reason.INFEASIBLE),
        (Wanted(12, 13, format="cpf"), Reason.INFEASIBLE),
        (Wanted(254, format="hostname"), Reason.INFEASIBLE),
        (Wanted(pattern="^[a-z]+$", format="email"), Reason.INFEASIBLE),
        (Wanted(pattern=r"^1\.2\.3\.\d$", not_format="ipv4"), Reason.INFEASIBLE),
        (Wanted(format="uuid", not_pattern="-"), Reason.INFEASIBLE),
        (Wanted(not_pattern=r"^[\s\S]*$"), Reason.INFEASIBLE),
        (Wanted(pattern="^(?=a)b"), Reason.INFEASIBLE),
        (Wanted(10**9 + 1, 10**9 + 1, "^(ab)*$"), Reason.INFEASIBLE),
        (Wanted(10**9, 10**9, "^(ab)*$"), Reason.BOUND),
        (Wanted(MAX_BYTES + 1), Reason.BOUND),
        (Wanted(20_000, pattern="^😀*$"), Reason.BOUND),
        (Wanted(255, 255, format="email"), Reason.UNDECIDED),
        (Wanted(pattern="^1{11}$", format="cpf"), Reason.UNDECIDED),
    ],
    ids=str,
)
def test_absences_give_their_reason(wanted, reason):
    assert find_string(wanted, KEY) is reason


@pytest.mark.parametrize("pattern", ["^[a-z]{2,300}$", "^(?=.{1,300}$)a{0,299}[ab]{1,400}$", "^(a{1,300}|b)$"])
def test_a_long_count_holds_to_its_last_character(pattern):
    for length in (299, 300, 301):
        text = find_string(Wanted(length, length, pattern), KEY)

        assert compile_pattern(pattern).matches("a" * length) == matches(pattern, "a" * length) == (length <= 300)
        assert re.search(pattern, text) if length <= 300 else text is Reason.INFEASIBLE


def test_a_pattern_with_too_many_states_is_given_up_on_not_called_empty():
    wanted = Wanted(60, 60, "^[xy]*x[xy]{30}$", not_pattern="^[xy]*x[xy]{29}$|^[xy]*y[xy]{29}$")
    assert find_string(wanted, KEY) is Reason.UNDECIDED


@pytest.mark.parametrize(
    ("wanted", "shortest", "longest"),
    [
        (Wanted(1, 80), 1, 80),
        (Wanted(0, 9, "^(ab){2,}$"), 4, 8),
        (Wanted(pattern=PASSWORD), 8, 128),
        (Wanted(0, 50, "[0-9]{3}"), 3, 50),
        (Wanted(0, 1000, format="email"), 6, 254),
        (Wanted(format="cpf"), 11, 14),
        (Wanted(1, 10, format="byte"), 4, 8),
        (Wanted(0, MAX_BYTES, "^[a-z ]*$"), 0, MAX_BYTES),
    ],
    ids=str,
)
def test_extremes(wanted, shortest, longest):
    assert [len(found(wanted, prefer=prefer)) for prefer in ("shortest", "longest")] == [shortest, longest]


def test_a_string_that_would_be_slow_to_confirm_is_not_tried():
    assert find_string(Wanted(60_000, 60_000, "^(.*a){300}$"), KEY) is Reason.UNDECIDED


def test_there_is_no_longest_string_without_a_limit():
    assert find_string(Wanted(), KEY, prefer="longest") is Reason.BOUND
    assert find_string(Wanted(pattern="^a+$"), KEY, prefer="longest") is Reason.BOUND


@pytest.mark.parametrize(
    "pattern",
    [PASSWORD, r"^(?!-)[a-z-]{1,63}(?<!-)$", r"\bcat\b.+", r"^\p{Script=Greek}{6}$", "^https://", r"^\d{5}-\d{3}$"],
)
def test_keys_give_different_matches(pattern):
    texts = {found(Wanted(pattern=pattern), key) for key in KEYS}
    assert len(texts) > 50
    assert all(matches(pattern, text) for text in texts)


def test_every_word_of_a_small_pattern_comes_up():
    wanted = Wanted(pattern="^(GET|POST|DELETE)$")
    for prefer in ("typical", "varied"):
        assert {found(wanted, key, prefer=prefer) for key in KEYS} == {"GET", "POST", "DELETE"}


def test_an_unanchored_pattern_is_matched_whole_where_it_can_be():
    assert re.fullmatch("OR[0-9a-f]{32}", found(Wanted(pattern="OR[0-9a-f]{32}")))


@pytest.mark.parametrize(
    ("hint", "shape"),
    [
        ("name", "[A-Z][a-z]+ [A-Z][a-z]+"),
        ("firstName", "[A-Z][a-z]+"),
        ("billing-country-code", "[A-Z]{2}"),
        ("currency", "[A-Z]{3}"),
        ("address_line_1", r"\d+ \w+ \w+"),
        ("customerID", "[a-z0-9]+"),
        ("contact_email", r".+@example\.com"),
        ("password", r"[A-Z][a-z]\d!.+"),
    ],
)
def test_a_value_looks_like_its_field(hint, shape):
    assert all(re.fullmatch(shape, found(Wanted(), key, hint=hint)) for key in KEYS)


@pytest.mark.parametrize(
    "hint", ["", "name", "description", "street", "password", "email", "url", "host", "phone", "code"]
)
def test_plain_strings_have_any_length_and_no_outer_blank(hint):
    for length in [*range(90), 1000]:
        text = found(Wanted(length, length), Key(length), hint=hint)
        assert len(text) == length
        assert text == text.strip()
        assert length < 20 or len(set(text)) > 5


def test_varied_strings_do_not_collide():
    assert len({found(Wanted(max_length=8), Key(seed), hint="city", prefer="varied") for seed in range(2000)}) == 2000


def test_near_misses_catch_faulty_validators():
    wanted = Wanted(max_length=10, not_pattern="^[0-9]{2,4}$")
    misses = dict(near_misses(wanted, KEY))
    assert not any(matches(wanted.not_pattern, text) for text in misses.values())
    assert re.match("^[0-9]{2,4}$", misses["final_newline"])
    assert re.fullmatch(r"\d{2,4}", misses["non_ascii_digit"])
    assert re.search("[0-9]{2,4}$", misses["junk_before"])
    assert re.match("[0-9]{2,4}", misses["junk_after"])


def test_near_misses_keep_the_length_and_their_labels():
    wanted = Wanted(4, 4, not_pattern="^[a-z0-9]+$")
    misses = [near_misses(wanted, key) for key in KEYS]
    assert len({tuple(label for label, _ in each) for each in misses}) == 1
    assert {len(text) for each in misses for _, text in each} == {4}


def test_wide_strings_count_code_points():
    for most in (1, 3, 80):
        text = wide_string(Wanted(max_length=most), KEY)
        assert len(text) == most < len(text.encode("utf-16-le")) // 2
    assert len({wide_string(Wanted(max_length=20), key) for key in KEYS}) == len(KEYS)
    letters = wide_string(Wanted(max_length=30, pattern=r"^\p{L}{2,9}$"), KEY)
    assert len(letters) == 9 and letters.isalpha() and not letters.isascii()
    for narrow in (Wanted(pattern="^[a-z]+$"), Wanted(format="email"), Wanted(0, 0), Wanted(0, MAX_BYTES)):
        assert wide_string(narrow, KEY) is None


def test_markers_leave_their_sign_when_interpreted():
    markers = security_markers()
    assert set(markers) == {"sql", "shell", "path", "template", "markup"}
    with closing(sqlite3.connect(":memory:")) as database:
        assert database.execute(f"select '{markers['sql']}'").fetchall() == [("purecore-sql",)]
    assert subprocess.check_output(["sh", "-c", f"echo {markers['shell']}"], text=True) == "purecore-102947\n"
    assert posixpath.normpath(f"/data/{markers['path']}") == "/data/purecore-path"
    assert jinja2.Template(markers["template"]).render() == "purecore-134419"


def schemas_in(value):
    if isinstance(value, dict) and isinstance(value.get("pattern"), str):
        yield Wanted(value.get("minLength", 0), value.get("maxLength"), value["pattern"])
    for member in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from schemas_in(member)


def test_every_pattern_of_the_public_documents(corpus):
    documents = [json.loads(path.read_bytes()) for path in corpus.glob("openapi/*.json")]
    documents += [yaml.load(path.read_bytes(), yaml.CSafeLoader) for path in corpus.glob("openapi/*.yaml")]
    schemas = set(schemas_in(documents))
    assert len(schemas) > 30
    for wanted in schemas:
        # Some documents wrap a pattern in slashes, and nothing has a slash before its start.
        if wanted.pattern.startswith("/^"):
            assert find_string(wanted, KEY) is Reason.INFEASIBLE
            continue
        oracle = regress.Regex(wanted.pattern)
        assert oracle.find(found(wanted)) and oracle.find(found(wanted, prefer="shortest"))
        assert oracle.find(found(wanted._replace(pattern=None, not_pattern=wanted.pattern))) is None


def test_a_long_string_reuses_its_choices():
    pattern = compile_pattern("a.{30}b")
    language = Language(((pattern, True),))
    assert next(language.lengths(5000, 5000)) == 5000

    text = language.spell(5000, KEY.stream())

    assert len(text) == 5000 and re.search("a.{30}b", text)
    assert len(language._choices) < 200
