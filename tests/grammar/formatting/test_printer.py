from datetime import UTC

import pytest
from hypothesis import given
from hypothesis import strategies as st

from purecore.grammar.formatting.printer import print_items
from purecore.grammar.formatting.quoting import NOWHERE, Unprintable, can_be_name, literal, value_expression, word
from purecore.grammar.nodes import checks, declarations, expressions, lines, logic, types
from purecore.grammar.nodes.document import Comment
from purecore.grammar.nodes.walk import shape
from purecore.model.values import same
from tests.grammar.texts import SAMPLES, only_item, read

texts = st.text() | st.text("a-.#= \"'`\\{|") | st.sampled_from(["if", "not", "true", "else", "on", "start", "let"])
words = texts.map(word)
names = texts.filter(can_be_name).map(word)
scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.decimals(allow_nan=False, allow_infinity=False)
    | texts
    | st.dates()
    | st.datetimes(timezones=st.just(UTC))
)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=10)
NO_SIGNATURE = declarations.Signature((), None, NOWHERE)


def built(node_class, *parts, after=None):
    return st.builds(node_class, *parts, st.just(NOWHERE), *([] if after is None else [after]))


def operations(inner):
    operators = st.sampled_from(["or", "and", "==", "not in", "+", "-", "*", "/"]).map(word)
    return (
        built(expressions.Binary, inner, operators, inner)
        | built(expressions.Unary, st.sampled_from(["-", "not"]).map(word), inner)
        | built(expressions.Conditional, inner, inner, inner)
        | built(expressions.Member, inner, names)
        | built(expressions.Index, inner, inner)
        | built(expressions.Call, names, st.tuples(inner), st.tuples(built(expressions.Binding, names, inner)))
        | built(expressions.Aggregate, names, inner, names, inner, st.none() | inner, after=st.none() | names)
        | built(expressions.Slice, inner, st.none() | inner, st.none() | inner)
    )


trees = st.recursive(built(expressions.Name, names) | st.sampled_from([-1, "a"]).map(literal), operations, max_leaves=8)


def value_of(node):
    if isinstance(node, expressions.ListDisplay):
        return [value_of(item) for item in node.items]
    if isinstance(node, expressions.RecordDisplay):
        return {field.name.text: value_of(field.value) for field in node.fields}
    return node.value


def assert_reads_back(*items):
    document = read(print_items(items))
    assert document.diagnostics == ()
    assert shape(document.items) == shape(items)


@pytest.mark.parametrize("sample", SAMPLES, ids=len)
def test_every_construct_reads_back(sample):
    assert_reads_back(*(item for item in read(sample).items if not isinstance(item, lines.Scenario)))


@given(values)
def test_any_value_reads_back(value):
    text = print_items([logic.Formula(word("F"), NO_SIGNATURE, value_expression(value), NOWHERE)])

    assert same(value_of(only_item(text).body), value)


@given(trees)
def test_any_expression_reads_back_in_a_statement_and_in_a_cell(tree):
    header = logic.TableHeader((logic.Column((word("a"),), NOWHERE),), NOWHERE)
    row = logic.Row((logic.ChoiceCell((tree,), False, NOWHERE),), NOWHERE)

    assert_reads_back(
        logic.Formula(word("F"), NO_SIGNATURE, tree, NOWHERE),
        logic.Table(word("T"), NO_SIGNATURE, (), header, (row,), NOWHERE),
    )


@given(words, names)
def test_any_id_name_and_string_reads_back(text, name):
    kind = types.NamedType(
        name, (types.NamedType(name, (), (), NOWHERE),), (types.Option(name, name, NOWHERE),), NOWHERE
    )
    step = logic.Transition(name, name, name, logic.Event(name, (), NOWHERE), None, (), NOWHERE)

    assert_reads_back(
        checks.Case(text, name, (checks.Title(text, NOWHERE), checks.Rejects(text, name, NOWHERE)), NOWHERE),
        declarations.Entity(name, (types.Field(text, True, kind, NOWHERE),), NOWHERE),
        logic.Flow(name, NO_SIGNATURE, (logic.Start(name, NOWHERE), step), NOWHERE),
        lines.TestLine(word("unit"), name, (), NOWHERE),
    )


def test_items_are_grouped_and_a_comment_stays_a_comment():
    test = lines.TestLine(word("unit"), word("A"), (), NOWHERE)
    items = [lines.Header(word("suite"), word("S"), NOWHERE), Comment("One\nunit Two", NOWHERE), test, test]

    assert print_items(items) == "suite S\n\n# One\n# unit Two\nunit A\nunit A\n"


@pytest.mark.parametrize(
    "item",
    [
        declarations.Action(word("a`b"), NO_SIGNATURE, (), NOWHERE),
        lines.TestLine(word("unit"), word("A"), (lines.Attribute("input", "a workers=9", NOWHERE),), NOWHERE),
        logic.Formula(word("F"), NO_SIGNATURE, literal("\ud800"), NOWHERE),
    ],
)
def test_what_has_no_spelling_is_refused(item):
    with pytest.raises(Unprintable):
        print_items([item])
