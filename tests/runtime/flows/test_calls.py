"""A flow over actions: users, fixtures, fresh values, hooks and clean-up."""

import json

import pytest

from tests.support.engines import recorder
from tests.support.running import header, mutant, run_suite

NOTES = (
    header("unit")
    + """
auth bearer "ann-token"
auth bearer "bob-token" as bob

action Add(title: String(min=8, max=20, fresh=true)) -> (id: Int) {
  http POST "/notes"
  cleanup Remove(result.id)
}
action Read(id: Int) -> (title: String) {
  http GET "/notes/{id}"
}
action Remove(id: Int) {
  http DELETE "/notes/{id}"
}

flow Notes() {
  var titles: Map(String, key=Int) = {}

  on call Add(title) when title not in values(titles) {
    set titles[reply.id] = title
  }
  again: on call Add(title) otherwise rejects 409
  on call Read(id) when id in titles {
    expect reply.title == titles[id] and headers["content-type"] != null
  }
  gone: on call Read(id) otherwise rejects 404
  theirs: on call Read(id) as bob when id in titles rejects 403, 404
  anonymous: on call Read(id) as none when id in titles rejects 401
  on call Remove(id) when id in titles {
    set titles = without(titles, id)
  }
}
unit Notes
"""
)


def notes_server(fault):
    notes, numbers = {1: "a stranger's"}, iter(range(100, 10**6))

    def answer(seen):
        token = seen.headers.get("authorization", "")
        if not token and fault != "open":
            return 401, {}
        if seen.method == "POST":
            title = json.loads(seen.body)["title"]
            if title in notes.values() and fault != "twice":
                return 409, {}
            notes[number := next(numbers)] = title
            return 201, {"id": number}
        number = int(seen.path.rpartition("/")[2])
        if number not in notes:
            return 404, {}
        if "bob" in token and fault != "shared":
            return 403, {}
        return 200, {"title": notes.pop(number) if seen.method == "DELETE" and fault != "kept" else notes[number]}

    return notes, answer


@pytest.mark.parametrize("fault", [None, "open", "twice", "shared", "kept"])
def test_users_fresh_values_and_clean_up(tmp_path, fault):
    notes, answer = notes_server(fault)
    with recorder(answer) as (url, _):
        ran = run_suite(tmp_path, NOTES, target=url)
    assert "accepted" in ran.unpassed.values() if fault else ran.unpassed == {}, ran.text
    assert fault == "kept" or notes == {1: "a stranger's"}


TOKENS = (
    header("unit")
    + """
action Issue() -> String
action IsValid(token: String) -> Bool

flow Tokens() {
  var live: List(String) = []
  on call Issue() {
    set live = live + [reply]
  }
  on call IsValid(token) {
    expect reply == (token in live)
  }
  on next_day {
    set live = []
  }
}
unit Tokens
"""
)
ISSUER = """
issued, today = {}, [0]

def before_walk():
    issued.clear()

def issue():
    issued[token := f"t{len(issued)}"] = today[0]
    return token

def is_valid(token):
    return issued.get(token) == today[0]

def event_next_day():
    today[0] += 1
"""


def test_a_plain_event_among_calls_is_a_hook(tmp_path):
    assert run_suite(tmp_path, TOKENS, ISSUER).unpassed == {}
    assert (
        "wrong_reply"
        in run_suite(
            tmp_path, TOKENS, mutant(ISSUER, "issued.get(token) == today[0]", "token in issued")
        ).unpassed.values()
    )
    ran = run_suite(tmp_path, TOKENS, mutant(ISSUER, "def event_next_day", "def other"))
    assert ran.unpassed and "event_next_day" in ran.text


@pytest.mark.parametrize(("guard", "verdicts"), [(" when text(id) in names", set()), ("", {"unchecked"})])
def test_no_made_up_id_is_deleted(tmp_path, guard, verdicts):
    flow = f"""flow Notes() {{
      var names: List(String) = []
      on call Add() {{
        set names = names + [text(reply.id)]
      }}
      on call Remove(id){guard} {{
        set names = {"without(names, text(id))" if guard else "[]"}
      }}
    }}
    unit Notes
    """
    with recorder(notes_server(None)[1]) as (url, requests):
        ran = run_suite(tmp_path, NOTES[: NOTES.index("flow Notes")] + flow, target=url)
    made = range(100, 100 + sum(each.method == "POST" for each in requests))
    assert {int(each.path[7:]) for each in requests if each.method == "DELETE"} <= set(made)
    assert {result.verdict for result in ran.results} - {"passed"} == verdicts


def test_no_part_of_a_secret_in_a_long_reply_is_shown(tmp_path):
    suite = (
        header("unit")
        + """
    action Issue() -> (token: String(secret=true), n: Int) {
      http POST "/tokens"
    }
    flow Tokens() {
      on call Issue() {
        expect reply.n == 1
      }
    }
    unit Tokens
    """
    )
    with recorder(lambda _: (200, {"token": "s3cr3t" * 40, "n": 2})) as (url, _):
        ran = run_suite(tmp_path, suite, target=url)
    assert "wrong_reply" in ran.unpassed.values() and "s3cr3t" not in ran.text
