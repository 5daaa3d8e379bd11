"""An exported script sends what `purecore run` sends."""

import json
import re
from collections import Counter

import pytest

from purecore.model.logic.contracts import typed_inputs, validate_inputs
from purecore.model.values.json_values import decode_value
from purecore.workspace import Workspace
from tests.support import run_purecore, write_files
from tests.support.engines import recorder, run_suite

HEADER = "suite Shop\nagent Clerk\nintent Sell\nkinds load\n"
BIG_ID = 2**63 - 1
EVERY_PART = rf"""{HEADER}
fixture login = LogIn(user = env("USER_NAME")) per run cleanup LogOut(token = login.accessToken)
fixture shelf = Shelve(label = "a" + env("USER_NAME")) per case
auth header Authorization = login.accessToken prefix="Bearer "
auth query key = env("USER_NAME")
auth cookie session = login.accessToken
auth header X-User = env("USER_NAME")

action LogIn(user: String in form) -> (accessToken: String) {{ http POST "/login" }}
action LogOut(token: String in query) {{ http DELETE "/login" }}
action Shelve(label: String, depth: Int(min=1, max=9)) -> (id: Int) {{
  http POST "/shelves"
  cleanup Unshelve(id = result.id)
}}
action Unshelve(id: Int from shelf.id) {{ http DELETE "/shelves/{{id}}" }}

type Pair = {{ x: Int, y: List(String, min=1) }}
action Find(
  name: String,
  tags: List(String) in query,
  commas: List(String, min=2) in query style=comma,
  pipes: List(String, min=2) in query style=pipe,
  spaces: List(Int, min=2) in query style=space,
  deep: Pair in query style=deep,
  spread: Pair in query,
  packed: Pair in query style=json,
  absent: Int | Null in query,
  `x-list`: List(Int, min=2) in header,
  crumb: String in cookie,
) {{ http GET "/find/é-{{name}}" }}
action Store(on: Int from shelf.id, big: Int, small: Decimal, day: Date, `__proto__`: Pair, text: String) {{
  http PUT "/store"
}}
action Whole(body: List(Decimal) in body) {{ http PATCH "/whole" content="application/merge-patch+json" }}
action Text(body: String in body) {{
  http POST "/text" content="text/plain"
  auth none
}}
action Upload(
  file: String in form style=file,
  about: Pair in form style=json,
  tags: List(String) in form,
  more: List(Pair, min=1, max=2) in form,
) {{
  http POST "/upload" content="multipart/form-data"
}}

case odd on Find {{ given name = "a/b?c#d%41 é!'()*~", tags = ["&=+", "😀"], crumb = "a; b,\"é", absent = null }}
case dots on Find {{ given name = "..", commas = ["a,b", "c"], pipes = ["a|b", "c d"] }}
case odd on Store {{ given big = {BIG_ID}, small = 0.000000012, text = "`${{x}}` \"\"\" ''' \\ \u2028 */ \n 😀" }}
case odd on Whole {{ given body = [0.1, 12345678901234567890.5, -0.50] }}
case odd on Text {{ given body = "é\r\n" }}
""" + "".join(f"load {name} repetitions=24\n" for name in ("Find", "Store", "Whole", "Text", "Upload", "Unshelve"))
_OF_THE_CLIENT = {"host", "user-agent", "accept-encoding", "connection", "content-length", "idempotency-key"}


def essence(seen):
    """Two clients differ in their own headers, and in a multipart boundary."""
    headers = sorted((name, text) for name, text in seen.headers.items() if name not in _OF_THE_CLIENT)
    if not seen.body:
        headers = [each for each in headers if each != ("content-type", "application/octet-stream")]
    return re.sub("(boundary=|--)[0-9a-f]{32}", "", repr((seen.method, seen.path, headers, seen.body)))


def sent_by(send):
    with recorder(lambda _: (200, {"access_token": "t0k.en", "id": BIG_ID})) as (address, requests):
        send(address + "/api/")
    keys = {seen.headers["idempotency-key"] for seen in requests}
    assert len(keys) == len(requests)
    return Counter(map(essence, requests))


@pytest.mark.parametrize(
    ("engine", "text"),
    [
        *((engine, EVERY_PART) for engine in ("k6", "locust")),
        *(
            (engine, f'{HEADER}auth basic env("USER_NAME"), "pä:ss"\naction A() {{ http GET "/" }}\nload A\n')
            for engine in ("k6", "locust")
        ),
    ],
    ids=["k6", "locust", "k6-basic", "locust-basic"],
)
def test_the_requests_are_those_of_the_runtime(engine, text, tmp_path):
    suite, variables = write_files(tmp_path, {"suite.pcore": text}) / "suite.pcore", {"USER_NAME": "Zoë & co"}

    def by_runtime(address):
        ran = run_purecore("run", suite, "--target", address, "--kind", "load", cwd=tmp_path, env=variables)
        assert ran.returncode == 0, ran.stdout + ran.stderr

    def by_script(address):
        ran = run_suite(engine, suite, tmp_path, PURECORE_TARGET=address, **variables)
        assert ran.status == 0, ran.output

    expected, actual = sent_by(by_runtime), sent_by(by_script)

    assert expected.total() >= 8
    assert (actual - expected, expected - actual) == ({}, {})


FRESH = rf"""{HEADER}
action Join(
  email: String(format=email, max=60, fresh=true),
  id: String(format=uuid, fresh=true),
  cpf: String(format=cpf, fresh=true),
  cnpj: String(format=cnpj, fresh=true),
  iban: String(format=iban, fresh=true),
  card: String(format=credit-card, fresh=true),
  code: String(pattern='^(cat|dog)-(0[1-9]|1[0-2])-(?!00)[0-9]{{2}}[A-F]{{6}}$', fresh=true),
  nested: {{ seat: Int(step=7, fresh=true), marks: List(String(min=8, max=8, fresh=true), min=2, max=2, unique=true) }},
  price: Decimal(min=0, scale=2, fresh=true),
  day: Date(fresh=true),
  at: DateTime(fresh=true),
) {{ http POST "/join" }}
action Span(low: Int(min=1, fresh=true), high: Int(min=1, fresh=true)) {{
  http POST "/span"
  require ordered: low < high
}}
load Join repetitions=150
load Span repetitions=60
"""


@pytest.mark.parametrize("engine", ["k6", "locust"])
def test_fresh_values_are_valid_and_do_not_repeat(engine, tmp_path):
    suite = write_files(tmp_path, {"suite.pcore": FRESH}) / "suite.pcore"
    artifacts = Workspace().compile(suite).plan.program.artifacts

    with recorder() as (address, requests):
        ran = run_suite(engine, suite, tmp_path, PURECORE_TARGET=address, PURECORE_SEED="1")

    assert ran.status == 0, ran.output
    bodies = {
        path: [decode_value(json.loads(seen.body)) for seen in requests if seen.path == path]
        for path in ("/join", "/span")
    }
    for artifact, sent in zip(artifacts.values(), bodies.values(), strict=True):
        assert [
            found for each in sent for found in validate_inputs(artifact, typed_inputs(artifact, each), artifacts)
        ] == []
    for name in ("email", "id", "cpf", "cnpj", "iban", "card", "code", "nested", "at"):
        assert len({repr(each[name]) for each in bodies["/join"]}) == 150, name
    for path, name in (("/join", "price"), ("/join", "day"), ("/span", "high")):
        assert len({each[name] for each in bodies[path]}) > len(bodies[path]) / 2, name
    assert all(re.search(r"[@.]example(\.com)?$|\.zz$", each["email"]) for each in bodies["/join"])
