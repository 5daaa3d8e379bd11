import html
import json
import os
import sqlite3
import subprocess
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from purecore.runtime.options import Options
from purecore.runtime.secrets import Secrets
from purecore.runtime.secrets.given import secrets_given
from purecore.runtime.secrets.quoting import command_stand_ins, shell_word
from tests.support import invoke
from tests.support.engines import recorder
from tests.support.running import header, run_suite

ENCODERS = [
    str,
    ascii,
    repr,
    json.dumps,
    quote,
    quote_plus,
    html.escape,
    lambda text: repr(text.encode()),
    lambda text: quote(quote(text)),
    lambda text: json.dumps(json.dumps(text)),
    lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
]


@given(st.text(st.characters(codec="utf-8"), max_size=8), st.sampled_from(ENCODERS))
def test_a_secret_is_masked_however_it_is_escaped(middle, encode):
    secret = f"left{middle}right"

    shown = Secrets([secret]).mask(f"got {encode(secret)} here")

    assert "left" not in shown and "right" not in shown
    assert shown.startswith("got ") and shown.endswith(" here")


TOKEN = "demoQ7hZ2kLm9XwB4rTy8NcV1pJd6GsF3aEu5"


@pytest.mark.parametrize(
    ("secret", "text", "shown"),
    [
        (TOKEN, f"'{TOKEN[:12]}...{TOKEN[-13:]}'", "'***...***'"),
        (TOKEN, f"no key {TOKEN.lower()}", "no key ***"),
        ("48213", "pin_48213", "pin_***"),
        ("test", "/test_runs", "/test_runs"),
        ("api-staging-01.example.com", "mail ana@shop.example.com", "mail ana@shop.example.com"),
    ],
)
def test_what_a_message_makes_of_a_secret_is_masked_and_ordinary_words_are_not(secret, text, shown):
    assert Secrets([secret]).mask(text) == shown


def test_each_line_of_a_key_is_masked_when_the_lines_are_shown_apart():
    assert Secrets(["first-line\nsecond-line\n"]).mask("  first-line\n  second-line") == "  ***\n  ***"


COMMANDS = [
    "DB_PASSWORD={} app",
    "env A=1 PGPASS='{}' app",
    'export ANY_NAME="{}"; app',
    "cd . && X={} app",
    "app --password {}",
    "app --client-secret={} --port 80",
    "app -Ddb.password={}",
    "app --db postgres://bob:{}@db.invalid/shop",
    "DSN='host=db password={} user=bob' app",
    "app 'http://db.invalid/?user=bob&password={}'",
    "sh -c 'TOKEN={} app'",
    "app --header 'Authorization: Bearer {}'",
    """app --config '{{"password":"{}"}}'""",
    "app --user admin:{}",
    "app -u admin:{}",
    "app -p {}",
    "app -p{} --fast",
    "app -p '{}'",
    "python3 app2.py {}",
    "app --licence={}",
    "sh -c 'app {}'",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_what_a_command_sets_is_masked_and_a_variable_gives_the_command_back(command):
    command = command.format("sword-fish42")
    variables = command_stand_ins(command)
    word = shell_word(command, variables)

    assert "fish" not in word
    assert "fish" not in Secrets(secrets_given(Options(serve=command))).mask("it was sword-fish42")
    values = {name.strip("{?}"): text for text, name in variables.items()}
    echoed = subprocess.run(["sh", "-c", f"printf %s {word}"], env=os.environ | values, capture_output=True, text=True)
    assert echoed.stdout == command


def test_a_password_with_a_slash_and_a_secret_without_its_separators_are_masked():
    secrets = Secrets(["GB82 WEST 1234"])

    assert secrets.mask("GB82WEST1234 at db://u:a/b@host:5/x") == "*** at db://u:***@host:5/x"
    assert secrets.mask("http://host:80/users/a@b.example") == "http://host:80/users/a@b.example"


def test_a_rerun_stops_if_a_setting_is_not_given_again():
    word = shell_word("MODE=broken app", command_stand_ins("MODE=broken app"))

    assert subprocess.run(["sh", "-c", f"echo {word}"], capture_output=True).returncode != 0


@pytest.mark.parametrize(
    "command",
    [
        "PORT=8000 DEBUG=true app --mode fast",
        "PYTHONPATH=tests app",
        "PW=$REAL app",
        "mkdir -p build && python3 -u app2.py -p 8000",
        "docker run -p 8080:80 shop",
        "app -port 80 shop.v2:app",
    ],
)
def test_a_command_that_holds_no_secret_is_shown_as_it_is(command):
    assert command_stand_ins(command) == {}


def test_a_plain_word_after_p_is_a_password():
    assert Secrets(secrets_given(Options(serve="app -p swordfish"))).mask("it was swordfish") == "it was ***"


def test_a_plain_word_that_a_command_sets_is_masked_only_beside_its_name():
    secrets = Secrets(secrets_given(Options(serve="APP=accounts app")))

    assert secrets.mask("APP=accounts serves /accounts") == "*** serves /accounts"


LOGIN = """
fixture login = LogIn() per run
action LogIn() {result} {{ http POST "/login" }}
action Profile(token: String(secret=true) from login.token) {{ http POST "/profile" }}
case mine on Profile {{ name "Mine" }}
case again on LogIn {{ expect status == 201 }}
"""


@pytest.mark.parametrize("result", ["", "-> (token: String)", "-> (token: String(secret=true))"])
@pytest.mark.parametrize(
    "reply",
    [
        {"jwt": "tok-5f3a"},
        {"data": {"value": ["tok-5f3a"]}},
        {"token": {"value": "tok-5f3a"}},
        {"token": "the-right-one", "refresh_token": "tok-5f3a"},
        {"sessions": {"tok-5f3a-99": True}},
        "tok-5f3a",
        b"access=tok-5f3a&type=bearer\n",
    ],
)
def test_a_token_under_another_name_is_not_shown(tmp_path, result, reply):
    with recorder(lambda seen: (200, reply)) as (address, _):
        ran = run_suite(tmp_path, header("unit") + LOGIN.format(result=result), target=address)

    assert "again" in ran.unpassed
    assert "5f3a" not in ran.text


def test_what_a_log_in_gives_beyond_its_declared_fields_is_not_shown(tmp_path):
    with recorder(lambda seen: (200, {"token": "the-right-one", "again": "tok-5f3a"})) as (address, _):
        suite = LOGIN.format(result="-> (token: String, ttl: Int)").replace("201", "200")
        ran = run_suite(tmp_path, header("unit") + suite, target=address)

    assert "ttl" in ran.text and "5f3a" not in ran.text


def test_the_shape_of_a_log_ins_reply_and_the_reason_for_its_refusal_are_shown(tmp_path):
    suite = header("unit") + LOGIN.format(result="-> (token: String(secret=true))")
    answers = {'{"access_token": "***"}': (200, {"access_token": "tok-5f3a"}), "No such user": (403, "No such user")}

    for shown, answer in answers.items():
        with recorder(lambda seen, answer=answer: answer) as (address, _):
            assert any(shown in text for _, text in run_suite(tmp_path, suite, target=address)["mine"].details)


def test_a_long_tests_first_failure_is_masked_after_thousands_of_later_secrets(tmp_path):
    suite = header("load") + "action Set(password: String(min=20, secret=true, fresh=true))\nload Set repetitions=4500"
    code = """
        import pathlib
        first = pathlib.Path(__file__).with_name("first")
        def set(password):
            if not first.exists():
                first.write_text(password)
                raise RuntimeError(password)
    """

    ran = run_suite(tmp_path, suite, code)

    assert "RuntimeError: ***" in ran.text
    assert (tmp_path / "first").read_text() not in ran.text


def test_a_password_that_an_older_history_holds_is_not_shown(tmp_path):
    (tmp_path / "s.pcore").write_text(
        header("unit") + "formula One() -> Int = 1\ncase one on One { expect result == 1 }"
    )
    history = tmp_path / "history.db"
    invoke("run", tmp_path / "s.pcore", "--history", history)
    with sqlite3.connect(history) as database:
        for table in ("runs", "batches"):
            database.execute(f"UPDATE {table} SET target = 'http://bob:opensesame@127.0.0.1'")

    for question in ([], ["One"], ["--run", 1, "--format", "json"]):
        assert "http://bob:***@127.0.0.1" in invoke("history", *question, "--history", history).stdout


@pytest.mark.parametrize(
    ("secret", "text", "shown"),
    [
        ("0", "http://127.0.0.1 q=0.5 pin=0", "http://127.0.0.1 q=0.5 pin=***"),
        ("1", "127.0.0.1 gave 1.", "127.0.0.1 gave ***."),
        ("12", "paid 12.00, not 12.5", "paid ***.00, not 12.5"),
    ],
)
def test_a_short_secret_is_not_found_inside_another_number(secret, text, shown):
    assert Secrets([secret]).mask(text) == shown
