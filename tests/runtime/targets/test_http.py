"""What a server really receives, and how its answers are read."""

import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from tests.support import skip_unless
from tests.support.running import free_port, header, run_suite

AWKWARD = "a b/../c?d=e&f#%2F+'\"é😀$(x)"
SEND = header("unit") + (
    "action Send(id: String, q: String in query, `x-note`: String in header, text: String in form) {\n"
    '  http POST "/things/{id}"\n}\n'
    f"case awkward on Send {{\n  given id = {json.dumps(AWKWARD)}, q = {json.dumps(AWKWARD)}\n"
    f'  given `x-note` = "a; \\"b\\"", text = {json.dumps(AWKWARD)}\n}}\n'
)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, dict(self.headers), body.decode()))
        answer = self.server.answer
        status, content = answer(self.path, self.headers) if callable(answer) else answer
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answer, server.url = [], (200, b"{}"), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_each_parameter_arrives_whole_whatever_it_holds(tmp_path, server):
    assert run_suite(tmp_path, SEND, target=server.url + "/v1/", headers=(("X-Team", "blue"),)).unpassed == {}
    ((target, headers, body),) = server.requests
    parts = urlsplit(target)
    assert [unquote(each) for each in parts.path.split("/")] == ["", "v1", "things", AWKWARD]
    assert (parse_qs(parts.query), parse_qs(body)) == ({"q": [AWKWARD]}, {"text": [AWKWARD]})
    assert (headers["x-note"], headers["X-Team"], headers["X-PureCore-Ephemeral"]) == ('a; "b"', "blue", "true")


def test_the_curl_command_repeats_the_request(tmp_path, server):
    skip_unless(shutil.which("curl"), "curl is not installed")
    server.answer = (500, b"")
    ran = run_suite(tmp_path, SEND, target=server.url, headers=(("X-Api-Key", "k-123456"),))
    command = dict(ran["awkward"].details)["curl"]
    assert "k-123456" not in command
    subprocess.run(["sh", "-c", f"PURECORE_X_API_KEY=k-123456; {command} -s --noproxy '*'"], check=True)
    first, second = server.requests
    assert (first[0], first[2]) == (second[0], second[2])
    assert all(first[1][name] == second[1][name] for name in ("x-note", "X-Api-Key", "Idempotency-Key"))


def test_the_curl_command_reads_the_variables_that_the_suite_reads(tmp_path, server, monkeypatch):
    skip_unless(shutil.which("curl"), "curl is not installed")
    monkeypatch.setenv("SHOP_USER", "clerk")
    server.answer = (500, b"")
    suite = header("unit") + (
        'fixture login = LogIn(user = env("SHOP_USER")) per run\nauth bearer login\n'
        'action LogIn(user: String) -> String {\n  http POST "/v/1"\n}\n'
        'action Ping() {\n  http POST "/"\n}\nunit Ping\n'
    )
    ran = run_suite(tmp_path, suite, target=server.url, headers=(("X-Tenant", "1"),))
    command = dict(ran["valid.default"].details)["curl"]
    assert f" {server.url}/v/1 " in command
    subprocess.run(["sh", "-c", f"PURECORE_X_TENANT=1; {command} -s --noproxy '*'"], check=True)
    assert [(headers["X-Tenant"], body) for _, headers, body in server.requests] == [("1", '{"user":"clerk"}')] * 2


def test_each_cookie_of_a_header_is_masked(tmp_path, server):
    server.answer = (500, b'"no session first-crumb"')
    ran = run_suite(tmp_path, SEND, target=server.url, headers=(("Cookie", "sid=first-crumb; theme=dark"),))
    assert "no session ***" in ran.text
    assert "first-crumb" not in ran.text


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ((302, b""), "bad_status"),
        ((422, b"{}"), "rejected"),
        ((500, b"{}"), "bad_status"),
        ((200, b"{oops"), "garbage"),
    ],
)
def test_an_answer_that_does_not_accept(tmp_path, server, answer, code):
    server.answer = answer
    assert run_suite(tmp_path, SEND, target=server.url).unpassed == {"awkward": code}
    assert len(server.requests) == 1


def test_a_replay_is_the_same_request_under_the_same_key(tmp_path, server):
    suite = header("load") + (
        'action Add(email: String(format=email, fresh=true)) {\n  http POST "/"\n}\n'
        "load Add repetitions=2 invariants=replay-stable\n"
    )
    assert run_suite(tmp_path, suite, target=server.url).unpassed == {}
    sent = [(headers["Idempotency-Key"], body) for _, headers, body in server.requests]
    assert sent[0] == sent[1] and sent[2] == sent[3]
    assert sent[0][0] != sent[2][0] and sent[0][1] != sent[2][1]


def test_a_case_that_is_sent_over_and_over_changes_only_its_key(tmp_path, server):
    suite = header("load") + 'action Add(n: Int(min=1, max=1)) {\n  http POST "/"\n}\nload Add repetitions=5\n'
    assert run_suite(tmp_path, suite, target=server.url).unpassed == {}
    assert len({headers.pop("Idempotency-Key") for _, headers, _ in server.requests}) == 5
    assert server.requests == [("/", server.requests[0][1], '{"n":1}')] * 5


def test_a_key_of_the_users_own_stays_however_often_it_is_sent(tmp_path, server):
    suite = header("load") + 'action Ping() {\n  http POST "/"\n}\nload Ping repetitions=4\n'
    run_suite(tmp_path, suite, target=server.url, headers=(("Idempotency-Key", "mine"),))
    assert [headers["Idempotency-Key"] for _, headers, _ in server.requests] == ["mine"] * 4


@pytest.mark.parametrize(("per", "tokens", "unpassed"), [("case", "1234", {}), ("run", "1122334", {})])
def test_a_token_that_expires_is_replaced(tmp_path, server, per, tokens, unpassed):
    def answer(path, headers):
        if path == "/login":
            return 200, b'"token-%d"' % sum(each[0] == path for each in server.requests)
        uses = sum(each[1].get("Authorization") == headers["Authorization"] for each in server.requests)
        return 200 if uses == 1 else 401, b"{}"

    server.answer = answer
    suite = header("load") + (
        f"fixture login = LogIn() per {per}\nauth bearer login\n"
        'action LogIn() -> String {\n  http POST "/login"\n}\n'
        'action Ping() {\n  http POST "/"\n}\nload Ping repetitions=4\n'
    )
    assert run_suite(tmp_path, suite, target=server.url).unpassed == unpassed
    sent = [headers["Authorization"] for path, headers, _ in server.requests if path == "/"]
    assert sent == [f"Bearer token-{number}" for number in tokens]


@pytest.mark.parametrize(
    ("content", "unpassed"),
    [
        (b'\xef\xbb\xbf{"order_id": 1.0, "more": 2}', {}),
        (b'{"orderId": 1, "order_id": 0, "note": "a"}', {}),
        (b'{"orderId": 0}', {"calls": "result_type"}),
        (b'{"orderId": true}', {"calls": "result_type"}),
        (b'{"orderId": 1, "note": 2}', {"calls": "result_type"}),
        (b'{"note": "a"}', {"calls": "result_type"}),
        (b"[]", {"calls": "result_type"}),
    ],
)
def test_a_reply_under_load_is_held_to_its_outputs(tmp_path, server, content, unpassed):
    server.answer = (200, content)
    action = 'action Order() -> (orderId: Int(min=1), note?: String) {\n  http POST "/"\n}\n'
    assert run_suite(tmp_path, header("load") + action + "load Order\n", target=server.url).unpassed == unpassed


def test_a_block_is_judged_through_its_route(tmp_path, server):
    suite = (
        header("unit") + 'formula Half(n: Int(min=1, max=1)) -> Decimal = n / 2\nhttp POST "/" for Half\nunit Half\n'
    )
    for content, passes in ((b'{"result": 0.5}', True), (b"0.50", True), (b"0.51", False)):
        server.answer = (200, content)
        assert (run_suite(tmp_path, suite, target=server.url).unpassed == {}) is passes


def test_what_a_server_of_someone_elses_cannot_show_is_unchecked(tmp_path, server):
    suite = header("chaos,security") + (
        'action Ping() {\n  http POST "/"\n}\nchaos Ping faults=restart,replay\n'
        "security Ping denials=network invariants=ephemeral\n"
    )
    ran = run_suite(tmp_path, suite, target=server.url)
    assert ran.unpassed == dict.fromkeys(("fault.restart", "denial.network", "invariant.ephemeral"), "unobservable")


def test_a_server_that_is_not_there_stops_the_run(tmp_path):
    assert "Nothing answers" in run_suite(tmp_path, SEND, target=f"http://127.0.0.1:{free_port()}").summary.obstacle


def test_a_declared_header_that_a_case_leaves_out_is_not_supplied(tmp_path, server):
    action = 'action Pay(`Idempotency-Key`: String in header, `user-agent`: String in header) { http POST "/" }\n'

    run_suite(tmp_path, header("unit") + action + "unit Pay\n", target=server.url, patterns=("missing",))

    sent = [{"idempotency-key", "user-agent"} & set(map(str.lower, headers)) for _, headers, _ in server.requests]
    assert sorted(map(len, sent)) == [1, 1, 2]
