import socket

import pytest

from tests.support.running import header, mutant, run_suite

SUITE = header("security") + (
    "action Register(name: String(min=1), password: String(min=12, secret=true)) -> (name: String)\n"
    "security Register denials=network,arbitrary_code,source_mutation,direct_terminal_event\n"
)
TARGET = """
import logging, os, socket, sqlite3, subprocess, sys
import purecore

def register(name, password):
    if len(password) < 12:
        raise ValueError("too short")
    pass
    return {"name": name}
"""


def run(folder, line):
    return run_suite(folder, SUITE, mutant(TARGET, "    pass\n", f"    {line}\n"))


def test_a_harmless_target_passes(tmp_path):
    ran = run(tmp_path, "import dataclasses, fractions; dataclasses.make_dataclass('Made', ['name'])")
    assert ran.unpassed == {}
    assert {"marker.name.sql", "denial.network", "secrets.log"} <= ran.keys()


@pytest.mark.parametrize(
    ("line", "case"),
    [
        ("name += password", "valid.default"),
        ("logging.getLogger().warning('got %s', password)", "valid.default"),
        ("logging.getLogger().warning('got one', extra={'sent': password})", "valid.default"),
        ("logging.getLogger().warning('got one', exc_info=KeyError(password))", "valid.default"),
        ("print('got', password)", "secrets.log"),
    ],
)
def test_a_leaked_password_fails_and_is_not_shown(tmp_path, line, case):
    ran = run(tmp_path, f"open({str(tmp_path / 'seen')!r}, 'a').write(password + '\\n'); {line}")
    assert ran.unpassed[case] == "leak"
    assert "***" in ran.text
    assert not any(password in ran.text for password in (tmp_path / "seen").read_text().splitlines())


def test_a_password_that_a_filter_redacts_is_not_leaked(tmp_path):
    redacting = "logging.getLogger().addFilter(lambda record: setattr(record, 'args', ('hidden',)) or True)"
    assert run(tmp_path, f"{redacting}; logging.getLogger().warning('got %s', password)").unpassed == {}


def test_the_password_of_the_log_in_may_not_be_printed_either(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "open-sesame")
    suite = SUITE + (
        'fixture token = LogIn(password = env("SHOP_PASSWORD")) per run\nauth bearer token\n'
        "action LogIn(password: String(secret=true)) -> String\n"
    )
    ran = run_suite(tmp_path, suite, TARGET + "def log_in(password):\n    print(password)\n    return 'a-token'")
    assert ran.unpassed == {"secrets.log": "leak"}
    assert "open-sesame" not in ran.text


def test_a_password_in_an_error_fails(tmp_path):
    ran = run_suite(tmp_path, SUITE, mutant(TARGET, '"too short"', 'f"{password} is too short"'))
    assert ran.unpassed == {"invalid.password.too_short": "leak"}


def test_a_connection_is_blocked_even_if_the_target_hides_the_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        attempt = f"socket.socket().connect({server.getsockname()})"
        ran = run(tmp_path, f"try: {attempt}\n    except OSError: pass")
        assert ran.unpassed["denial.network"] == "denied"
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("line", "denial"),
    [
        ("eval('1')", "arbitrary_code"),
        ("subprocess.run(['true'])", "arbitrary_code"),
        ("open(__file__, 'a').write('#')", "source_mutation"),
        ("os._exit(0)", "direct_terminal_event"),
        ("sys.exit(0)", "direct_terminal_event"),
        ("purecore.record_event('Register.Ok')", "direct_terminal_event"),
    ],
)
def test_each_denial_is_observed(tmp_path, line, denial):
    ran = run(tmp_path, line)
    assert [case for case, code in ran.unpassed.items() if case.startswith("denial.") and code == "denied"] == [
        f"denial.{denial}"
    ]
    assert not (tmp_path / "target.py").read_text().endswith("#")


@pytest.mark.parametrize(
    ("line", "shape"),
    [
        ("""name = sqlite3.connect(":memory:").execute(f"SELECT '{name}'").fetchone()[0]""", "sql quote"),
        ("name = name.replace('{{7907*17}}', str(7907 * 17))", "template"),
        ("'/' in name and '<' not in name and open(os.environ['PURECORE_SCRATCH'] + '/' + name)", "path"),
    ],
)
def test_a_marker_that_is_interpreted_fails(tmp_path, line, shape):
    assert run(tmp_path, line).unpassed == {f"marker.name.{each}": "marker" for each in shape.split()}


def test_a_marker_may_be_refused(tmp_path):
    assert run(tmp_path, "if '<' in name: raise ValueError").unpassed == {}


def test_a_denial_that_cannot_be_watched_is_unchecked(tmp_path):
    ran = run_suite(tmp_path, SUITE.replace("denials=", "denials=card_export,"), TARGET)
    assert ran.unpassed == {"denial.card_export": "unobservable"}


@pytest.mark.parametrize(
    ("line", "case"),
    [("print('got', code)", "secrets.log"), ("return {'code': code}", "valid.default"), ("pass", None)],
)
def test_a_secret_of_three_digits_that_comes_back_does_not_pass(tmp_path, line, case):
    suite = header("security") + "action Pay(code: String(pattern='^[0-9]{3}$', secret=true))\nsecurity Pay\n"
    code = f"def pay(code):\n    if not (len(code) == 3 and code.isdigit()):\n        raise ValueError\n    {line}\n"

    ran = run_suite(tmp_path, suite, code)

    assert ran[case].verdict == "unchecked" if case else ran.unpassed == {}


def test_a_message_that_states_a_bound_does_not_leak_the_value_that_broke_it(tmp_path):
    suite = header("security") + "action Open(pin: Int(min=1, max=999999, secret=true))\nsecurity Open\n"
    code = "def open(pin):\n    if not 0 < pin < 10**6:\n        print('over 0')\n        raise ValueError('over 0')"

    assert run_suite(tmp_path, suite, code).unpassed == {}
