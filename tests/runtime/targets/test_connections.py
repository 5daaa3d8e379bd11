"""The forms that a response may take on the wire, and when a connection is used again."""

import asyncio
import gzip
import socketserver
import threading
from contextlib import suppress

import pytest
from aiohttp import ClientRequest
from yarl import URL

from purecore.runtime.targets.connections import Connections
from purecore.runtime.targets.outgoing import Outgoing
from tests.support.running import header, run_suite

BODY = b'{"id":7}'
OK = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"


def sized(body, start=OK):
    return b"%bContent-Length: %d\r\n\r\n%b" % (start, len(body), body)


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.connections += 1
        with suppress(OSError):
            while head := b"".join(iter(lambda: self.rfile.readline().removeprefix(b"\r\n"), b"")):
                self.server.heads.append(head)
                self.wfile.write(self.server.answer)
                if self.server.after == "close":
                    return
                if self.server.after == "stop reading":
                    self.server.ended.wait()
                    return


@pytest.fixture
def server():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.heads, server.connections, server.after, server.ended = [], 0, "go on", threading.Event()
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.ended.set()
        server.shutdown()


def three_calls(tmp_path, server, action='Get() -> (id: Int(min=7, max=7)) {\n  http GET "/"\n}', **options):
    suite = header("load") + f"action {action}\nload Get repetitions=3\n"
    return run_suite(tmp_path, suite, target=server.url, **options).unpassed


@pytest.mark.parametrize(
    "answer",
    [
        sized(BODY),
        sized(b"\xef\xbb\xbf" + BODY),
        sized('{"id":7,"mark":"\ufffd"}'.encode()),
        sized(gzip.compress(BODY), OK + b"Content-Encoding: gzip\r\n"),
        sized(BODY.decode().encode("utf-16"), OK.replace(b"json", b'json; Charset="UTF-16"')),
        sized(BODY, OK + b"X-Long: " + b"a" * 100_000 + b"\r\n"),
        OK + b'Transfer-Encoding: chunked\r\n\r\n3\r\n{"i\r\n5\r\nd":7}\r\n0\r\nX-Trailer: 1\r\n\r\n',
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + sized(BODY),
    ],
    ids=["plain", "byte-order mark", "replacement character", "gzip", "charset", "long header", "chunked", "interim"],
)
def test_a_whole_response_is_read_and_its_connection_is_used_again(tmp_path, server, answer):
    server.answer = answer

    assert three_calls(tmp_path, server) == {}
    # The first connection only asks whether anything answers.
    assert (len(server.heads), server.connections) == (3, 2)


def test_the_answer_to_head_has_no_body_whatever_its_length_says(tmp_path, server):
    server.answer = OK + b"Content-Length: 8\r\n\r\n"

    assert three_calls(tmp_path, server, 'Get() {\n  http HEAD "/"\n}') == {}
    assert server.connections == 2


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (b"", "disconnected"),
        (b"hello\r\n\r\n", "disconnected"),
        (OK + b"Content-Length: 9\r\n\r\n" + BODY, "disconnected"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n8\r\n" + BODY + b"\r\n", "disconnected"),
        (sized(BODY, OK + b"Content-Encoding: gzip\r\n"), "disconnected"),
        (sized(gzip.compress(b" " * 2**24 + BODY), OK + b"Content-Encoding: gzip\r\n"), "garbage"),
        (sized('{"id":7,"city":"Zürich"}'.encode("latin-1"), OK + b"Connection: close\r\n"), "garbage"),
    ],
    ids=["nothing", "not HTTP", "cut short", "no last chunk", "not gzip", "too long", "not UTF-8"],
)
def test_a_broken_response_fails_and_its_request_is_not_repeated(tmp_path, server, answer, code):
    server.answer, server.after = answer, "close"

    assert three_calls(tmp_path, server) == {"calls": code}
    assert len(server.heads) == 3


def test_a_connection_is_given_up_after_a_server_error(tmp_path, server):
    server.answer = sized(b"", b"HTTP/1.1 500 Oops\r\n")

    assert list(three_calls(tmp_path, server)) == ["calls"]
    assert server.connections == 4


def test_an_answer_that_comes_before_a_long_request_is_read_counts(tmp_path, server):
    server.answer, server.after = sized(BODY), "stop reading"
    suite = header("unit") + 'action Put(text: String) {\n  http PUT "/"\n}\n'
    suite += f'case long on Put {{\n  given text = "{"a" * 8_000_000}"\n}}\n'

    assert run_suite(tmp_path, suite, target=server.url).unpassed == {}


def test_a_header_cannot_add_another(tmp_path, server):
    server.answer = sized(BODY)

    assert three_calls(tmp_path, server, headers=(("X-Team", "blue\r\nX-Role: admin"),)) == {"calls": "unsendable"}
    assert server.heads == []


def test_a_connection_is_given_up_if_the_request_said_so(tmp_path, server):
    server.answer = sized(BODY)

    assert three_calls(tmp_path, server, headers=(("Connection", "TE, Close"),)) == {}
    assert server.connections == 4


def test_a_request_is_not_sent_under_a_framing_that_it_lacks(tmp_path, server):
    server.answer = sized(BODY)

    assert three_calls(tmp_path, server, headers=(("Transfer-Encoding", "chunked"),)) == {"calls": "unsendable"}
    assert server.heads == []


def test_a_response_that_nobody_asked_for_is_not_the_answer_to_the_next_request():
    async def second_body():
        writers = []

        async def serve(reader, writer):
            writers.append(writer)
            await reader.readuntil(b"\r\n\r\n")
            writer.write(sized(BODY))

        async with await asyncio.start_server(serve, "127.0.0.1", 0) as listener:
            url = URL(f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}")
            request = Outgoing(ClientRequest("GET", url, loop=asyncio.get_running_loop()), b"GET / HTTP/1.1\r\n\r\n")
            connections = Connections()
            await connections.exchange(request)
            writers[0].write(sized(b"unasked"))
            await asyncio.sleep(0.05)
            response = await connections.exchange(request)
            await connections.close()
            for writer in writers:
                writer.close()
        return response.body

    assert asyncio.run(second_body()) == BODY
