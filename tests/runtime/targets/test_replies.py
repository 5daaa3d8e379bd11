"""A response is read by its media type, and judged by the `reply` line of its own status."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from purecore.analysis.domains.strings import security_markers
from tests.support import codes_of
from tests.support.running import header, run_suite

JSON = {"Content-Type": "application/json"}
PAGE = header("unit") + (
    'action Page() {\n  http GET "/page" ok=200,202,203,302\n'
    '  reply 200 "application/json" headers { ETag: String, Age?: Int } -> { id: Int, tags?: List(String) }\n'
    '  reply 200 "application/x-ndjson" -> List(Int)\n'
    '  reply 202\n  reply 2XX "text/*" -> Enum("007", "Zürich")\n'
    "  reply default headers { Location: String }\n}\nunit Page\n"
)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.command, self.path, self.headers))
        status, headers, body = self.server.answer
        self.send_response(status)
        for pair in headers.items():
            self.send_header(*pair)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def answered(tmp_path):
    def run(suite, *answer):
        server.answer = answer
        return run_suite(tmp_path, suite, target=f"http://127.0.0.1:{server.server_port}")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        run.requests = server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield run
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "headers", "body", "faults"),
    [
        (200, JSON | {"etag": "a", "Policy": "x" * 9000}, b'{"id": 1}', []),
        (200, JSON | {"Age": "old"}, b'{"tags": [1, 2]}', ["`ETag`", "`Age`", "`result.id`", "`result.tags[0]`"]),
        (200, {"Content-Type": "text/html", "ETag": "a"}, b'{"id": 1}', ["media type"]),
        (200, JSON | {"ETag": "a"}, b"", ["empty"]),
        (200, {"Content-Type": "application/x-ndjson"}, b"1\n2\n", []),
        (200, {"Content-Type": "application/x-ndjson"}, b'1\n"2"\n', ["`result[1]`"]),
        (202, {}, b"anything", []),
        (203, {"Content-Type": "text/plain"}, b"007", []),
        (203, {"Content-Type": "text/plain; charset=ISO-8859-1"}, "Zürich".encode("latin-1"), []),
        (203, {"Content-Type": "text/plain; charset=nonsense"}, b"Bern", ["`result`"]),
        (302, {}, b"", ["`Location`"]),
        (201, JSON, b"{}", ["does not list", "media type"]),
    ],
)
def test_every_fault_of_a_reply_is_told(answered, status, headers, body, faults):
    lines = answered(PAGE, status, headers, body)["valid.default"].message.splitlines()

    assert len(lines) == len(faults) and all(map(str.__contains__, lines, faults))


FORMS = header("unit") + (
    'action Report() -> { id: Int } {\n  http GET "/report"\n  reply 200 "application/json"\n'
    '  reply 200 "text/csv", "image/*"\n'
    '  reply 200 "application/hal+json" -> { self: String }\n'
    '  reply 200 "text/plain" -> Enum(yes) | Null\n}\nunit Report\n'
)


@pytest.mark.parametrize(
    ("media", "body", "verdict"),
    [
        ("application/json", b'{"id": 1}', "passed"),
        ("application/json", b'{"self": "a"}', "failed"),
        ("application/hal+json", b'{"self": "a"}', "passed"),
        ("application/hal+json", b'{"id": 1}', "failed"),
        ("text/csv", b"id\n1\n", "unchecked"),
        ("text/csv", b'{"id": 1}', "passed"),
        ("image/png", b"PNG", "unchecked"),
        ("text/html", b"<p>", "failed"),
        ("text/plain", b"yes", "passed"),
        ("text/plain", b"no", "failed"),
    ],
)
def test_each_form_that_a_status_offers_is_judged_by_its_own_type(answered, media, body, verdict):
    assert answered(FORMS, 200, {"Content-Type": media}, body)["valid.default"].verdict == verdict


THING = header("unit") + (
    'fixture thing = Make() per run\naction Make() -> { id: String, size?: Int } {\n  http POST "/things"\n}\n'
    'action Drop(id: String from thing.id) {\n  http DELETE "/things/{id}"\n}\ncase one on Drop {\n}\n'
)


def test_a_faulty_reply_serves_as_a_fixture_and_is_still_reported(answered):
    ran = answered(THING, 200, JSON, b'{"id": "a", "size": null}')

    assert (ran["one"].verdict, ran.unpassed) == ("passed", {"fixture.thing": "result_type"})
    assert "Content-Type" not in answered.requests[0][2]


@pytest.mark.parametrize("body", [b'{"id": 7}', b'{"id": ""}', b'{"id": ".."}'])
def test_a_fixture_does_not_serve_with_an_id_that_is_faulty_or_leads_elsewhere(answered, body):
    assert answered(THING, 200, JSON, body).unpassed["one"] == "fixture"
    assert [method for method, _, _ in answered.requests] == ["POST"]


@pytest.mark.parametrize(("location", "paths"), [("/things/a%20b/?x=1", ["/things/a%20b"]), ("", [])])
def test_a_clean_up_takes_its_id_from_the_location_or_is_not_sent(answered, location, paths):
    suite = header("unit") + (
        'action Make() {\n  http POST "/things"\n  adds id from location\n  cleanup Drop(id = result.id)\n}\n'
        'action Drop(id: String) {\n  http DELETE "/things/{id}"\n}\nunit Make\n'
    )

    ran = answered(suite, 201, {"Location": location}, b"")

    assert [path for method, path, _ in answered.requests if method == "DELETE"] == paths
    assert ran.unpassed == ({} if paths else {"cleanup": "cleanup"})


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("reply 2xx", "E3050"),
        ('reply 200 "json"', "E3050"),
        ("example (body = {size: 0})", "E3022"),
        ("example (bdy = {})", "E3025"),
        ("take body.sise from it.id", "E3021"),
        ("adds id from body.name", "E3021"),
        ("take body.size from it.id", "E3005"),
        ("needs its", "E3002"),
    ],
)
def test_a_wrong_line_is_an_error(line, code):
    action = f'action Make(body: {{ size: Int(min=1) }} in body) {{\n  http POST "/a"\n  {line}\n}}\n'

    assert codes_of(f"{header('unit')}fixture it = Make()\n{action}unit Make\n") == [code]


def test_a_connection_that_gave_a_server_error_is_not_used_again(tmp_path):
    class Closing(Handler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            if getattr(self, "has_failed", False):
                self.close_connection = True
                return
            self.has_failed = True
            self.wfile.write(b"HTTP/1.1 500 Oops\r\nContent-Length: 2\r\n\r\nno")

    suite = header("unit") + 'action Get(on: Bool in query) {\n  http GET "/a"\n}\nunit Get\n'
    with ThreadingHTTPServer(("127.0.0.1", 0), Closing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        ran = run_suite(tmp_path, suite, target=f"http://127.0.0.1:{server.server_port}")
        server.shutdown()

    assert len(ran.results) > 2 and set(ran.unpassed.values()) == {"bad_status"}


def test_a_404_fails_the_example_but_leaves_a_made_up_value_unchecked(answered):
    action = 'action Find(owner?: String in query) {\n  http GET "/a" rejects=404\n  example ()\n}\nunit Find\n'

    ran = answered(header("unit") + action, 404, {}, b"")

    assert [ran[id].verdict for id in ("valid.minimal", "boundary.owner.present")] == ["failed", "unchecked"]


@pytest.mark.parametrize(("media", "codes"), [("Text/HTML", {"marker"}), ("text/plain; was=html", set())])
def test_a_page_is_known_by_its_media_type_in_any_letter_case(answered, media, codes):
    suite = header("security") + 'action Find(q: String in query) {\n  http GET "/"\n}\nsecurity Find\n'

    ran = answered(suite, 200, {"Content-Type": media}, security_markers()["markup"].encode())

    assert {each.code for each in ran.results if each.verdict == "failed"} == codes
