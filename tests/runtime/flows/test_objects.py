"""A flow that holds data, sent to an object in Python or in another language."""

import shutil

import pytest

from tests.support import EXAMPLES
from tests.support.running import header, mutant, run_suite

HERE = EXAMPLES / "stateful"
SUITE, CODE = (HERE / "cache.pcore").read_text(), (HERE / "cache.py").read_text()
UNIT = mutant(mutant(SUITE, "stress Cache invariants=linearizable\n", ""), "unit,stress", "unit")
needs_node = pytest.mark.skipif(shutil.which("node") is None, reason="It needs Node.js.")


def test_a_sound_cache_passes(tmp_path):
    ran = run_suite(tmp_path, SUITE, CODE)
    assert ran.unpassed == {}
    assert "invariant.linearizable" in ran


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("last=False", "last=True"),
        ("== self._capacity", "> self._capacity"),
        ("key not in self._items and ", ""),
        ("self._items[key] = value", "self._items.setdefault(key, value)"),
        ("value\n            self._items.move_to_end(key)", "value"),
        ("None\n            self._items.move_to_end(key)", "None"),
        ("return self._items[key]", "return self._items.pop(key)"),
        ("return None", "return 0"),
    ],
)
def test_a_mistake_in_the_cache_fails(tmp_path, right, wrong):
    assert "wrong_reply" in run_suite(tmp_path, UNIT, mutant(CODE, right, wrong)).unpassed.values()


def test_a_cache_with_no_lock_is_not_linearizable(tmp_path):
    ran = run_suite(tmp_path, SUITE, CODE.replace("with self._lock:", "if True:"))
    assert ran["invariant.linearizable"].verdict == "failed"


def test_an_object_cannot_be_durable(tmp_path):
    suite = mutant(UNIT, "kinds unit", "kinds chaos").replace("unit Cache", "chaos Cache invariants=durable")
    assert run_suite(tmp_path, suite, CODE)["invariant.durable"].verdict == "unchecked"


@needs_node
def test_a_program_that_keeps_objects_is_judged_alike(tmp_path):
    assert run_suite(tmp_path, UNIT, target=f"exec:node {HERE / 'cache.mjs'}").unpassed == {}
    (tmp_path / "cache.mjs").write_text(mutant((HERE / "cache.mjs").read_text(), "size === this", "size > this"))
    assert "wrong_reply" in run_suite(tmp_path, UNIT, target=f"exec:node {tmp_path / 'cache.mjs'}").unpassed.values()


@needs_node
def test_a_program_that_keeps_none_is_unchecked(tmp_path):
    (tmp_path / "empty.mjs").write_text("")
    ran = run_suite(tmp_path, UNIT, target=f"exec:node {EXAMPLES / 'node' / 'adapter.mjs'} {tmp_path / 'empty.mjs'}")
    assert {result.verdict for result in ran.results} == {"unchecked"}


LOGIN = (
    header("unit")
    + """
flow Login() {
  var failures: Int(min=0, max=3) = 0
  locked: on attempt(right: Bool) when failures == 3 rejects Locked
  good: on attempt(right: Bool) when right {
    set failures = 0
  }
  bad: on attempt(right: Bool) otherwise rejects Denied {
    set failures = failures + 1
  }
}
unit Login
"""
)
DOOR = """
class Locked(Exception): pass
class Denied(Exception): pass

class Login:
    failures = 0
    def attempt(self, right):
        if self.failures >= 3:
            raise Locked
        self.failures = 0 if right else self.failures + 1
        if not right:
            raise Denied
"""


@pytest.mark.parametrize(
    ("right", "wrong", "fails"),
    [
        (">= 3", ">= 3", False),
        (">= 3", "> 3", True),
        ("0 if right", "self.failures if right", True),
        ("raise Locked", "raise Denied", True),
    ],
)
def test_a_refusal_may_have_a_name_and_effects(tmp_path, right, wrong, fails):
    ran = run_suite(tmp_path, LOGIN, mutant(DOOR, right, wrong))
    assert {result.verdict for result in ran.results} - {"passed"} == ({"failed"} if fails else set())


def test_a_transition_that_the_search_gave_up_on_is_unchecked(tmp_path):
    far = "  var seen: List(Int) = []\n  far: on attempt(right: Bool) when len(seen) == 500 rejects\n"
    suite = mutant(LOGIN, "  locked:", far.replace("rejects", "rejects Locked") + "  locked:")
    ran = run_suite(tmp_path, mutant(suite, "set failures = 0", "set failures = 0\n    set seen = seen + [1]"), DOOR)
    assert (list(ran.unpassed), ran["transition.far"].verdict) == (["transition.far"], "unchecked")
