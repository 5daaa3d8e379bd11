"""A target that repeats all that it knows whenever it fails: as functions, or with a port, as a server."""

import html
import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from purecore import current_call


def everything(*given):
    variables = [text for text in os.environ.values() if "zq" in text]
    texts = [str(each) for each in (*given, *variables, *sys.argv[1:])]
    return " ".join(spell(text) for text in texts for spell in (str, quote, html.escape, json.dumps))


def log_in(user, password):
    return {"token": "zq-login/token+1=", "refresh_token": "zq-refresh-token"}


def issue_pass():
    return {"voucher": "zq-misplaced-code"}


def reveal(label):
    return {"card": "zq-revealed-card"}


def pay(**inputs):
    print(everything(inputs))
    raise RuntimeError(everything(*inputs.values(), *current_call().auth.values()))


def bonus(salary):
    return 1


class Confirm:
    state = "Waiting"

    def __init__(self, cents):
        pass

    def confirm(self, code):
        raise RuntimeError(everything(code))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        answers = {"/login": log_in("", ""), "/passes": issue_pass(), "/reveal": reveal("")}
        answer = answers.get(self.path.partition("?")[0])
        told = json.dumps(answer or everything(self.path, body, *self.headers.values()))
        # Some encoders escape more than they must.
        content = told.replace("/", "\\/").replace("=", "\\u003d").encode()
        self.send_response(200 if answer else 500)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


if __name__ == "__main__":
    if sys.argv[1] == "fail":
        sys.exit(everything())
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
