"""A small service with shelves, their books and an account, and its Swagger 2 document. A test plants its faults."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import unquote

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def _record(required=(), **properties):
    return (
        {"type": "object", "properties": properties, "required": list(required)}
        if required
        else {"type": "object", "properties": properties}
    )


def _operation(name, status, reply=None, body=None, **in_path):
    parameters = [{"name": key, "in": "path", "required": True, **type} for key, type in in_path.items()]
    parameters += [{"name": "body", "in": "body", "required": True, "schema": body}] if body else []
    responses = {status: {"description": "", **({"schema": reply} if reply else {})}}
    refusal = {"description": "", "schema": _record(["message"], message=STRING)}
    return {"operationId": name, "parameters": parameters, "responses": responses | {"400": refusal, "404": refusal}}


def document():
    shelf, book = ({"$ref": f"#/definitions/{name}"} for name in ("Shelf", "Book"))
    one, key = {"shelf": STRING}, {"shelf": STRING, "bookId": INTEGER}
    new_book = _record(["title"], title=STRING, pages=INTEGER, spare_shelf_id=INTEGER)
    paths = {
        "/shelves": {"post": _operation("addShelf", "201", shelf, _record(["name"], name=STRING))},
        "/shelves/{shelf}": {
            "get": _operation("getShelf", "200", shelf, **one),
            "delete": _operation("removeShelf", "204", **one),
        },
        "/shelves/{shelf}/books": {
            "get": _operation("listBooks", "200", {"type": "array", "items": book}, **one),
            "post": _operation("addBook", "201", book, new_book, **one),
        },
        "/shelves/{shelf}/books/{bookId}": {
            "get": _operation("getBook", "200", book, **key),
            "patch": _operation("editBook", "200", book, _record(title=STRING, pages=INTEGER), **key),
            "delete": _operation("removeBook", "204", **key),
        },
        "/loans/{id}": {"delete": _operation("removeLoan", "204", id=INTEGER)},
        "/me": {"patch": _operation("editAccount", "204", body=_record(password=STRING))},
    }
    definitions = {
        "Shelf": _record(["id", "name"], id=INTEGER, name=STRING),
        "Book": _record(["id"], id=INTEGER, title=STRING, pages=INTEGER),
    }
    head = {"swagger": "2.0", "info": {"title": "Library", "version": "1"}, "produces": ["application/json"]}
    return head | {"paths": paths, "definitions": definitions}


class Library:
    def __init__(self, faults):
        self.faults, self.ids, self.requests = set(faults), count(100), []
        self.shelves = {"theirs": {"id": 1, "name": "theirs", "books": {1: {"id": 1, "title": "Theirs"}}}}

    def answer(self, method, path, body):
        self.requests.append((method, path, body))
        name, books, id = re.fullmatch(r"/\w+(?:/([^/]+)(/books)?(?:/([^/]+))?)?", path).groups()
        if method in ("POST", "PATCH") and not self._is_valid(
            body, "name" if not name else "title" * (method == "POST")
        ):
            return 400, {"text" if "odd_refusal" in self.faults else "message": "invalid"}
        if "chokes" in self.faults and "\0" in json.dumps(body, ensure_ascii=False).replace("\\u0000", "\0"):
            return 500, {"message": "NUL"}
        if not name:
            return self._add_shelf(body["name"])
        if (shelf := self.shelves.get(unquote(name))) is None:
            return 404, {"message": "no shelf"}
        if books:
            return (
                self._book(method, shelf, int(id), body)
                if id and id.isdigit()
                else self._books(method, shelf, id, body)
            )
        if method == "DELETE":
            del self.shelves[shelf["name"]]
        return (204, None) if method == "DELETE" else (200, {"id": shelf["id"], "name": shelf["name"]})

    def _is_valid(self, body, required):
        sorts = {"name": str, "title": str, "pages": int, "spare_shelf_id": int}
        if not isinstance(body, dict) or (required and required not in body):
            return False
        return "lax" in self.faults or all(type(value) is sorts[key] for key, value in body.items())

    def _add_shelf(self, name):
        if not re.fullmatch("[a-z0-9-]{1,40}", str(name)) or name in self.shelves or "closed" in self.faults:
            return 400, {"message": "no such name is allowed"}
        self.shelves[name] = {"id": next(self.ids), "name": name, "books": {}}
        return 201, {"id": self.shelves[name]["id"], "name": name}

    def _books(self, method, shelf, id, body):
        if id or method == "GET":
            listed = [] if "unlisted" in self.faults else list(shelf["books"].values())
            return (400, {"message": "no id"}) if id else (200, listed)
        if body.pop("spare_shelf_id", shelf["id"]) not in [
            each["id"] for each in self.shelves.values() if each["id"] > 1
        ]:
            return 400, {"message": "no such spare shelf"}
        book = {"id": next(self.ids), **body}
        shelf["books"][book["id"]] = book
        return 201, book | ({"pages": None} if "null_pages" in self.faults else {})

    def _book(self, method, shelf, id, body):
        if (book := shelf["books"].get(id)) is None:
            return 404, {} if "curt" in self.faults else {"message": "no book"}
        if method == "DELETE":
            if "undying" not in self.faults:
                del shelf["books"][id]
            return 204, None
        if method == "PATCH" and "forgets_once" in self.faults:
            self.faults = ()
        elif method == "PATCH" and "forgetful" not in self.faults:
            book |= body
        return 200, book | (body or {})


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with self.server.lock:
            library = self.server.library
            if "multipart" in self.headers.get("Content-Type", ""):
                status, reply = 500 if "parses_forms" in library.faults else 415, {"message": "no boundary"}
            else:
                status, reply = library.answer(self.command, self.path, json.loads(sent) if sent else None)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b"" if reply is None else json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextmanager
def serving(*faults):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.library, server.lock = Library(faults), threading.Lock()
        server.library.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.library
        finally:
            server.shutdown()
