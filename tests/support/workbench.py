"""A workbench on a loopback port of its own, and a small shop for it to serve."""

import secrets
import threading
import time
from contextlib import contextmanager
from html.parser import HTMLParser

import httpx

from purecore.web.runs import Runs
from purecore.web.server import create_server, link_to, listen
from purecore.web.state import WorkbenchState
from purecore.workspace.catalog import Catalog
from tests.support import HEADER, invoke, run_purecore

SHOP = (
    HEADER
    + """
# Odd   spacing, which an edit must leave alone.
type   Kilos = Int(min=0,max=100)

table Postage(kilos: Kilos) -> (price: Int) hit=first {
  | kilos    | price |
  | < 10     | 5     |
  | [5..50)  | 9     |
  | [50..90] | 20    |
}

case light on Postage {
  # Checked against the price list.
  given kilos = 1
  expect result.price == 5
}

case middling on Postage {
  given kilos = 20
  expect result.price == 9
}

flow Order(total: Int(min=0, max=500)) -> (paid: Bool) {
  start Open
  terminal Done, Dropped

  Open -> Waiting: small when total <= 100
  Open -> Dropped: large otherwise {
    set paid = false
  }
  Waiting -> Done on pay {
    set paid = true
  }
  Waiting -> Waiting on remind
}

policy AlwaysPaid on Order {
  expect result.paid
}

action Join(
  name: String(min=1, max=20),
  password: String(min=8, max=30, secret=true),
  plan: Enum(free, team),
  deposit: Decimal(min=0, max=1000, scale=2),
  born?: Date,
  home?: { street: String(min=1), number: Int(min=1) },
  tags?: List(String, max=2),
)

unit Order
unit Join
"""
)

# It overcharges for heavy parcels.
SHOP_CODE = """
def postage(kilos):
    return {"price": 5 if kilos < 10 else 9 if kilos < 50 else 25}
"""

POSTAGE, ORDER, JOIN = (f"/suites/shop.pcore/artifacts/{name}" for name in ("Postage", "Order", "Join"))


class Served(httpx.Client):
    """A client that holds the token."""

    def __init__(self, link, folder, history=None):
        self.link, self.folder, self._history = link, folder, history
        self.origin, _, self.token = link.partition("/?token=")
        headers = {"authorization": f"Bearer {self.token}"}
        super().__init__(base_url=self.origin, headers=headers, trust_env=False, timeout=120)

    def source(self, name="shop.pcore"):
        return (self.folder / name).read_bytes().decode()

    def version(self, suite="shop.pcore"):
        return {"if-match": self.get(f"/api/suites/{suite}").headers["etag"]}

    def put_case(self, artifact, id, **case):
        return self.put(f"/api{artifact}/cases/{id}", json=case, headers=self.version(artifact.split("/")[2]))

    def page(self, address):
        response = self.get(address)
        assert response.status_code == 200, response.text
        return Page(response.text)

    def run(self, **selection):
        """Start a run, and return it once it has ended."""
        started = self.post("/api/runs", json=selection)
        assert started.status_code == 202, started.text
        return self.wait_for(started.headers["location"], lambda run: run["state"] != "running")

    def run_in_terminal(self, suite, *flags):
        return run_purecore("run", self.folder / suite, "--history", self._history, *flags)

    def history(self, *words):
        return invoke("history", *words, "--history", self._history).stdout

    def wait_for(self, address, is_ready):
        for _ in range(2400):
            if is_ready(found := self.get(address).json()):
                return found
            time.sleep(0.05)
        raise AssertionError(found)


@contextmanager
def serving(path, history, patience=120, **options):
    token, catalog = secrets.token_urlsafe(), Catalog(path, patience)
    with listen(0) as listener, Runs({"target": "model"} | options, history) as runs:
        server = create_server(WorkbenchState(catalog, runs), token)
        with Served(link_to(listener, token), catalog.root, history) as client:
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield client
            finally:
                server.should_exit = True
                thread.join()


class Page(HTMLParser):
    """A page's elements, its text, and the fields that a browser would send from its forms."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.fields, self._pieces, self._open = [], {}, [], None
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())

    def attributes(self, tag, name):
        return [attributes[name] for each, attributes in self.elements if each == tag and name in attributes]

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.elements.append((tag, attributes))
        if tag in ("td", "th", "dt", "dd"):
            self._pieces.append(" ")
        if tag in ("select", "textarea"):
            self._open = tag, attributes["name"]
            self.fields[attributes["name"]] = ""
        elif tag == "option" and "selected" in attributes:
            self.fields[self._open[1]] = attributes["value"]
        elif tag == "input" and (attributes.get("type") not in ("checkbox", "radio") or "checked" in attributes):
            self.fields[attributes["name"]] = attributes.get("value", "on")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None

    def handle_data(self, data):
        self._pieces.append(data)
        if self._open and self._open[0] == "textarea":
            self.fields[self._open[1]] = data.removeprefix("\n")
