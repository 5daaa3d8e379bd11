"""Sources for the grammar's tests, and ways to disturb them."""

from pathlib import Path

from hypothesis import strategies as st

from purecore.grammar.nodes.walk import walk
from purecore.grammar.parsing.parser import parse
from purecore.model.source.spans import Source
from tests.support import EXAMPLES

EVERYTHING = Path(__file__).with_name("everything.pcore").read_text(encoding="utf-8")
SUITES = {name: (EXAMPLES / f"{name}.pcore").read_text(encoding="utf-8") for name in ("lending", "people", "signup")}
SAMPLES = [EVERYTHING, *SUITES.values()]

FRAGMENTS = [
    *"(){}[]|,.:=\"'`#-\\?<é😀\n\r\t \ufeff\x00\u2028",
    *["\n}\n", "\r\n", " # ", "->", "..", " if ", "\nelse ", " not ", " and\n", "0", "1e9", "2024-01-", "\n\n"],
    *["\nunit A\n", "\ntype ", "\nEntity: E\n", "\nInput a = ", "\nRun f()", "\ncase ", "\n| a |", "\\ud800"],
]


def read(text):
    return parse(Source("suite.pcore", text))


def only_item(text):
    document = read(text)
    assert document.diagnostics == ()
    (item,) = document.items
    return item


def problems(text):
    """Each diagnostic as its code, its line and the text that it marks."""
    document = read(text)
    return [
        (each.code, document.source.position(each.span.start).line, each.span.text) for each in document.diagnostics
    ]


def places(document):
    return [
        (node.span.start, node.span.end) for node in walk(document.items + document.comments) if "span" in node._fields
    ]


def mutate(text, chance):
    """One edit, of the sorts that a person makes."""
    start = chance.randint(0, len(text))
    end = start + chance.choice([0, 0, 1, 1, 5, 60])
    if chance.random() < 0.2:
        lines = text.splitlines(keepends=True) or [""]
        line = chance.choice(lines) if chance.random() < 0.5 else lines.pop(chance.randrange(len(lines)))
        lines.insert(chance.randint(0, len(lines)), line)
        return "".join(lines)
    return text[:start] + chance.choice(["", chance.choice(FRAGMENTS)]) + text[end:]


chances = st.randoms(use_true_random=True)


@st.composite
def mutated_samples(draw):
    text, chance = draw(st.sampled_from(SAMPLES)), draw(chances)
    for _ in range(draw(st.integers(1, 6))):
        text = mutate(text, chance)
    return text


any_text = mutated_samples() | st.text() | st.lists(st.sampled_from(FRAGMENTS)).map("".join)
