import re

import pytest
from hypothesis import given, settings

from purecore.grammar.nodes.document import Damaged
from purecore.grammar.nodes.walk import shape
from tests.grammar.texts import EVERYTHING, any_text, problems, read
from tests.support.scanning import scan


@pytest.mark.parametrize(
    ("text", "code", "marked", "message"),
    [
        ("smoke Ping a=b", "E1002", "smoke", "`smoke` is not a keyword."),
        ("unitFoo", "E1002", "unitFoo", "`unitFoo` is not a keyword. Did you mean `unit Foo`?"),
        ("tpye A = {\n a: Int\n}", "E1002", "tpye", "`tpye` is not a keyword. Did you mean `type`?"),
        ("unit", "E1001", "unit", "Expected a name after `unit`."),
        ("unit a=b", "E1001", "a=b", "Expected a name after `unit`, but found `a=b`."),
        ("suite 😀 B", "E1001", "B", "Expected the end of the line after `😀`, but found `B`."),
        ("Input a = 1\nRun f(a)", "E1006", "Input", "This `Input` line is outside any scenario."),
        ("Entity P\nInput a = 1", "E1001", "Entity P", "`Entity` is followed by a colon."),
        ("Entity: P\nRnu f()\nExpect a", "E1002", "Rnu", "`Rnu` is not a keyword. Did you mean `Run`?"),
        ("type A =", "E1001", "=", "Expected a type after `=`."),
        ("type A = Int(min=0", "E1003", "(", "This `(` is never closed."),
        ("type A = {\n a: Int", "E1003", "{", "This `{` is never closed."),
        ("type A = Int\n | Null", "E1001", "|", "A line cannot start with `|`."),
        ("action A()\n{\n auth none\n}", "E1001", "{", "A line cannot start with `{`."),
        ("action A(a Int)", "E1001", "Int", "Expected `:` after `a`, but found `Int`."),
        ("action A(a: T in qery)", "E1002", "qery", "`qery` is not a keyword here. Did you mean `query`?"),
        ("validation V() = a = 1", "E1001", "=", "A single `=` does not compare. Did you mean `==`?"),
        ("validation V() = a && b", "E1001", "&&", "`&&` is not an operator. Did you mean `and`?"),
        ("validation V() = 1 < a < 3", "E1007", "<", "Comparisons do not chain."),
        ("validation V() = a == 007", "E1005", "007", "A number cannot start with a zero."),
        ("formula F() = 2023-02-29", "E1005", "2023-02-29", "`2023-02-29` is not a date in the calendar."),
        ("formula F() = 2024-01-01T10:00:00", "E1005", "2024-01-01T10:00:00", "This instant has no offset."),
        ('formula F() = "abc', "E1004", '"abc', "This string is never closed."),
        ("formula F() = f(a = 1, 2)", "E1001", "2", "An argument without a name cannot follow one with a name."),
        ("formula F() = {a: 1, a: 2}", "E1008", "a", "`a` stands twice in this record."),
        (
            "formula F() = \u200b1",
            "E1001",
            "\u200b",
            "Expected a value after `=`, but found the character U+200B ZERO WIDTH SPACE.",
        ),
        ("flow F() {\n strat A\n}", "E1002", "strat", "`strat` is not a keyword here. Did you mean `start`?"),
        ("flow F() {\n A -> B\n}", "E1001", "A -> B", "This transition has neither a label nor an event."),
        (
            "policy P on A {\n expect a >\n expect b\n}",
            "E1001",
            ">",
            "Expected more after `>`, but the line ends there.",
        ),
        ("table T() {\n | 1 |\n}", "E1001", "1", "Expected the name of a column in this cell."),
        ("table T() {}", "E1001", "T", "The table `T` has no header."),
        ("}", "E1001", "}", "This `}` closes nothing."),
    ],
)
def test_one_mistake_gives_one_message_and_spares_the_next_item(text, code, marked, message):
    document = read(f"{text}\ntype Next = Int\n")

    assert [(found.code, found.span.text, found.message) for found in document.diagnostics] == [(code, marked, message)]
    assert document.declarations[-1].name.text == "Next"


@pytest.mark.parametrize(
    ("text", "keyword", "name"),
    [
        ("chaos A b", "chaos", "A"),
        ("choas A", "chaos", "A"),
        ("typeAge = Int", "type", "Age"),
        ("actoin `A b`(x: Int)", "action", "A b"),
        ("entity: Person\nInput a = 1", "Entity", None),
        ("Entty loan {\n}", "entity", "loan"),
        ("???", "", None),
    ],
)
def test_a_damaged_item_says_what_it_was_meant_to_be(text, keyword, name):
    (item,) = read(text).items

    assert (type(item), item.keyword, item.name and item.name.text, item.span.text) == (Damaged, keyword, name, text)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("table T() {\n| a |\n| >= |\n| 1 |\n| [1..2 |\n| 2\n| a b |\n}", [3, 5, 6, 7]),
        ("table T() {\n| a b |\n| 1 |\n}", [2]),
        ("flow F() {\nA -> B: x {\nset = 1\nsve a()\n}\nB - C: y {\nset a = 1\n}\nC -> D: z\nD\n}", [3, 4, 6, 10]),
        ("tree T() {\nwhen a {\nwhen b 1\n}\nwhen c then {a 1}\notherwise\n}", [3, 5, 6]),
        ("Entity: E\nInput a\nwhat now\nRun f(\nExpect a", [2, 3, 4]),
    ],
)
def test_each_broken_line_of_a_block_is_reported(text, lines):
    assert [line for _, line, _ in problems(text)] == lines


def test_losing_any_one_bracket_spoils_one_item_only():
    whole = read(EVERYTHING)
    for at, item in enumerate(whole.items):
        if item not in whole.declarations:
            continue
        text = f"{item.span.text}\n{whole.items[at + 1].span.text}"
        for token in scan(read(item.span.text)):
            if token.text in "(){}[]":
                document = read(f"{text[: token.start]} {text[token.end :]}")

                assert shape(document.items[-1]) == shape(whole.items[at + 1])
                assert len(document.diagnostics) <= 1, document.source.text


def test_a_file_of_mistakes_is_given_up_on():
    found = problems("nonsense here\n" * 20_000)

    assert (len(found), found[-1][:2]) == (501, ("E1009", 501))


@pytest.mark.parametrize(("lines", "reported"), [(8, 8), (9, 1)])
@pytest.mark.parametrize("following", ["unit A", "Entity: E\nRun f()"])
def test_a_very_long_broken_declaration_gives_one_error_and_spoils_no_other(monkeypatch, lines, reported, following):
    monkeypatch.setattr("purecore.grammar.parsing.recovery.MOST_BROKEN_LINES", 10)
    broken = "flow F() {\n" + "a b c\n" * lines + "}"

    document = read(f"{broken} \n\n  {following}")

    assert [item.span.text for item in document.items] == [broken, following]
    assert len(document.diagnostics) == reported
    assert "pair up" not in document.diagnostics[0].help


def test_half_a_surrogate_pair_is_refused_wherever_it_stands():
    assert problems("unit a\ud800") == [("E1001", 1, "\ud800")]


@settings(max_examples=300)
@given(any_text)
def test_any_text_gives_a_document_in_plain_words_with_nothing_ignored(text):
    document = read(text)

    for found in document.diagnostics:
        assert 0 <= found.span.start <= found.span.end <= len(text)
        jargon = re.findall(r"__ANON|\$END|NEWLINE|DASHED|[LR](?:PAR|BRACE|SQB)|something else", found.message)
        assert all(word in text for word in jargon)
    assert document.diagnostics or not document.damaged
    unread = list(text.removeprefix("\ufeff").rjust(len(text)))
    for node in document.items + document.comments:
        unread[node.span.start : node.span.end] = " " * len(node.span.text)
    assert not "".join(unread).strip()
