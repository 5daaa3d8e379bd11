"""Serves `target.py` over the exec protocol or, given a port, over HTTP."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import target

from purecore.runtime.observing import OBSERVATION, CurrentCall, Observation

WRITING = threading.Lock()


def answer(name, key, inputs):
    OBSERVATION.set(Observation(CurrentCall(key, {}), print))
    try:
        return 200, getattr(target, name.lower())(**inputs)
    except (ValueError, TypeError) as error:
        return 400, str(error)
    except Exception as error:
        return 500, str(error)


def reply_to(request):
    reply = {"unknown": request["op"] != "start"}
    if request["op"] in ("call", "probe"):
        status, value = answer(request["name"] or "probe", request.get("key"), request.get("inputs", {}))
        reply = {200: {"result": value}, 400: {"rejected": {"message": value}}, 500: {"error": value}}[status]
    with WRITING:
        print(json.dumps({"id": request["id"], **reply}), file=sys.__stdout__, flush=True)


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        inputs = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, value = answer(self.path[1:], self.headers["Idempotency-Key"], inputs)
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


if sys.argv[1:]:
    ThreadingHTTPServer.request_queue_size = 128
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
sys.stdout = sys.stderr
for line in sys.stdin:
    threading.Thread(target=reply_to, args=(json.loads(line),)).start()
