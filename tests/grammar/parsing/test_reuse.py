import gc
import os
import subprocess
import sys
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from purecore.grammar.nodes.walk import shape
from purecore.grammar.parsing.parser import Parser
from purecore.model.source.spans import Source
from tests.grammar.texts import EVERYTHING, SAMPLES, chances, mutate, places, read
from tests.support import HEADER


def summary(document):
    found = [(each.code, each.message, each.span.start, each.span.end) for each in document.diagnostics]
    return shape(document.items), shape(document.comments), places(document), found


@settings(max_examples=15)
@given(st.sampled_from(SAMPLES), chances)
def test_after_any_edits_the_result_is_that_of_a_fresh_parse(text, chance):
    parser = Parser()
    for _ in range(8):
        source = Source("suite.pcore", text)
        document = parser.parse(source)

        assert summary(document) == summary(read(text))
        assert all(node.span.source is source for node in document.items + document.comments)
        text = mutate(text, chance)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Entity: E\nRun f()\n", "Entity: E\nRun f()\n\nExpect a\n"),
        ("unit A", "unit AB"),
        ("type A = Int", "type A = Int |\nNull"),
        ("unit A\nunit A", "unit A\nunit A\nunit A"),
    ],
)
def test_an_item_that_grew_is_read_again(before, after):
    parser = Parser()
    parser.parse(Source("", before))

    assert summary(parser.parse(Source("", after))) == summary(read(after))


def test_unchanged_items_keep_their_nodes_wherever_they_move():
    parser = Parser()
    before = parser.parse(Source("", EVERYTHING)).items
    backwards = "unit New\n" + "\n".join(
        item.span.text for item in reversed(before) if "Header" not in repr(type(item))
    )

    after = parser.parse(Source("", backwards)).items

    assert {id(item) for item in after[1:]} <= {id(item) for item in before}
    assert "\n".join(item.span.text for item in after) == backwards


def test_an_earlier_text_is_not_kept():
    parser = Parser()
    source = Source("", EVERYTHING + "type Broken = (\n")
    earlier = weakref.ref(source)
    parser.parse(source)

    source = Source("", "unit New\n" + EVERYTHING)
    parser.parse(source)
    gc.collect()

    assert earlier() is None


def modules_after_parsing(text, cache):
    program = (
        "import sys; from purecore.grammar.parsing.parser import parse; from purecore.model.source.spans import Source;"
        "assert not parse(Source('', sys.argv[1])).diagnostics; print(*sys.modules)"
    )
    env = os.environ | {"XDG_CACHE_HOME": str(cache)}
    return subprocess.run(
        [sys.executable, "-c", program, text], env=env, capture_output=True, text=True, check=True
    ).stdout


def test_a_plain_suite_loads_nothing_for_declarations(tmp_path):
    loaded = modules_after_parsing(HEADER + "unit A input=b\n", tmp_path).split()

    assert "purecore.grammar.parsing.line_reader" in loaded
    assert not {"purecore.grammar.nodes.expressions", "purecore.grammar.lexing.tokens"} & set(loaded)


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the cache on Linux")
def test_the_cache_is_private_and_may_be_corrupt_shared_or_out_of_reach(tmp_path):
    modules_after_parsing(HEADER, tmp_path)
    (stored,) = tmp_path.glob("purecore/grammar/*")
    assert stored.parent.stat().st_mode & 0o077 == 0

    stored.write_bytes(damaged := stored.read_bytes()[:500])
    modules_after_parsing(HEADER, tmp_path)
    assert stored.read_bytes() != damaged

    stored.unlink()
    stored.parent.chmod(0o777)
    modules_after_parsing(HEADER, tmp_path)
    assert not stored.exists()

    (tmp_path / "file").touch()
    modules_after_parsing(HEADER, tmp_path / "file")
