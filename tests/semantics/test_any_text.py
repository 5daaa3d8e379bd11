"""No text makes the compiler raise, and whatever compiles is a valid canonical bundle."""

import json
from pathlib import Path

import rfc8785
from hypothesis import given, settings
from hypothesis import strategies as st

from purecore.reporting.github import render_github
from purecore.reporting.records import render_json
from purecore.reporting.text import render_text
from purecore.workspace import Workspace
from purecore.workspace.editing.fixes import apply_fixes
from tests.support import EXAMPLES, HEADER
from tests.support.schemas import validator

SUITE, CONFIG, PEOPLE = ((EXAMPLES / name).read_text() for name in ("orders.pcore", "orders.yaml", "people.pcore"))
WORDS = (
    "suite agent kinds unit security use type action Entity: Input Run Expect Kinds as seed: workers= denials= 0 1.5"
)
PIECES = st.sampled_from(
    [*WORDS.split(), *" \t\n\r=,:#\"'`\\()[]{}&*!|>-?%.$\0\x1b\x85\xa0\u2028\ufeff\ud800é😀", "\n", " ", "\\u", "---"]
)
NOISE = st.lists(PIECES, max_size=6).map("".join) | st.text(max_size=4)


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(NOISE) + text[at + draw(st.sampled_from([0, 0, 1, 5, 40])) :]
    return text


def compile_and_render(suite, config=None):
    workspace = Workspace()
    workspace.set_overlay(Path("any.pcore"), suite)
    if config is not None:
        workspace.set_overlay(Path("any.yaml"), config)

    compiled = workspace.compile(Path("any.pcore"))

    for found in compiled.diagnostics:
        assert 0 <= found.span.start <= found.span.end <= len(found.span.source.text)
        if found.fix and found.fix.edits:
            assert apply_fixes(found.fix.edits[0].span.source, [found.fix])[1] == 1
    for render in (render_text, render_json, render_github):
        assert b"\x1b" not in render(compiled.diagnostics).encode()
    if (bundle := compiled.bundle()) is None:
        assert compiled.has_errors or compiled.checked.is_library
    else:
        assert bundle == rfc8785.dumps(json.loads(bundle))
        validator("bundle").validate(json.loads(bundle))


@settings(max_examples=200)
@given(st.text() | st.lists(PIECES, max_size=40).map("".join))
def test_any_text(text):
    compile_and_render(text)
    compile_and_render(HEADER + "unit A\n", "suite: Shop\n" + text)


@settings(max_examples=200)
@given(damaged(SUITE), damaged(CONFIG))
def test_a_damaged_suite_and_config(suite, config):
    compile_and_render(suite, config)


@settings(max_examples=200)
@given(damaged(PEOPLE))
def test_damaged_scenarios(text):
    compile_and_render(text)
