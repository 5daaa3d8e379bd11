"""Hover, definitions, references, rename, symbols, folding, colours and formatting."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from purecore.lsp.colours import LEGEND
from tests.support import HEADER, write_files

pytestmark = pytest.mark.asyncio(loop_scope="session")

BROKEN = "\nformula Unfinished(n: Int) -> Int = (n +\n"
LIBRARY = "# Whole years.\ntype Age = Int(min=18)\naction Join(age: Age) {\n  require young: age < 99\n}\n"


async def hovered(editor):
    found = await editor.client.text_document_hover_async(types.HoverParams(**editor.cursor))
    return found.contents.value if found else ""


async def renamed(editor, name):
    edit = await editor.client.text_document_rename_async(types.RenameParams(**editor.cursor, new_name=name))
    return {uri.rpartition("/")[2]: editor.edited(uri, edits) for uri, edits in editor.changes(edit).items()}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("unit Jo‸in", "action Join(age: Age)\n  require young: age < 99"),
        ("action Other(`😀`: Int, age: A‸ge)", "type Age = Int(min=18)\n```\n\n```text\nWhole years."),
        ("validation V(age: Age) = a‸ge > 1", "age: Age  # Int(min=18)"),
        ("formula F(b: Bool) -> Int {\nlet ‸n = if b then 1 else 2\nresult = n\n}", "n: Int\n"),
        ('validation V() = any(len(‸r.a) > 1 for r in [{a: ["x"]}])', "r: { a: List(String) }"),
        ("stress Join wor‸kers=2", "from 1 to 100,000"),
        ("validation V(n: Decimal) = ro‸und(n) > 1", "away from zero"),
    ],
)
async def test_hover(editor, text, shown):
    await editor.open(LIBRARY + text + BROKEN)

    assert shown in await hovered(editor)


async def test_hover_shows_an_artifact_s_cases_once_they_are_made(editor):
    await editor.open(HEADER + "action Jo‸in(pin: Int(min=4711, secret=true))\nunit Join\n")

    async def has_cases():
        return " cases" in await hovered(editor)

    await editor.until(has_cases)
    assert 'valid.default\n  pin = "***" -> accepted' in await hovered(editor)


async def test_an_untested_artifact_in_a_file_with_errors_has_cases_too(editor):
    await editor.open(HEADER + "action Jo‸in(on: Bool)\naction Lost(a: Mistake)\naction Also(a: Int) {" + BROKEN)

    async def has_cases():
        return " cases" in await hovered(editor)

    await editor.until(has_cases)
    assert "A unit test would have" in await hovered(editor)


async def test_hover_in_a_config_gives_the_range(editor):
    write_files(editor.folder, {"a.pcore": HEADER + "unit Pay\n"})
    await editor.open("stress_wor‸kers: 4\n", "a.yaml")

    assert "from 1 to 100,000" in await hovered(editor)


async def test_a_definition_in_a_file_that_is_not_open(editor):
    write_files(editor.folder, {"lib.pcore": "type `😀` = Int\r\naction Join(`é😀`: Int, age: Int)\r\n"})
    await editor.open('use "lib.pcore"\ncase c on Join {\n  given a‸ge = 1\n}' + BROKEN)

    found = await editor.client.text_document_definition_async(types.DefinitionParams(**editor.cursor))

    assert (found.uri, editor.marked(found.uri, found.range)) == (editor.uri("lib.pcore"), "age")


async def test_a_use_line_leads_to_its_file(editor):
    write_files(editor.folder, {"deep/lib.pcore": LIBRARY})
    await editor.open('use "deep/li‸b.pcore"' + BROKEN)

    found = await editor.client.text_document_definition_async(types.DefinitionParams(**editor.cursor))

    assert found.uri == editor.uri("deep/lib.pcore")


async def test_only_a_name_can_be_renamed(editor):
    await editor.open("action A(`😀`: Int, a‸ge: Int)" + BROKEN)
    on_a_keyword = types.PrepareRenameParams(editor.identifier(), types.Position(0, 1))

    found = await editor.client.text_document_prepare_rename_async(types.PrepareRenameParams(**editor.cursor))

    assert editor.marked("a.pcore", found) == "age"
    assert await editor.client.text_document_prepare_rename_async(on_a_keyword) is None


async def test_references_leave_out_other_things_of_the_same_name(editor):
    await editor.open("validation `😀`(n‸: Int) = n > 1 and n < 9\nvalidation B(n: Int) = n > 1" + BROKEN)

    params = types.ReferenceParams(types.ReferenceContext(include_declaration=False), **editor.cursor)
    found = await editor.client.text_document_references_async(params)

    text = editor.texts["a.pcore"]
    assert [editor.offset(text, each.range.start) for each in found] == [text.index("n >"), text.index("n <")]


async def test_rename_reaches_closed_files_test_lines_and_broken_text(editor):
    other = HEADER + 'use "lib.pcore"\nunit Join\nfixture f = Join(\n'
    write_files(editor.folder, {"lib.pcore": LIBRARY, "b.pcore": other, "unrelated.pcore": "action Join()\n"})
    await editor.open(HEADER + 'use "lib.pcore"\nunit Jo‸in\n')

    assert await renamed(editor, "Sign up") == {
        name: editor.text(name).replace("Join", "`Sign up`") for name in ("a.pcore", "b.pcore", "lib.pcore")
    }


@pytest.mark.parametrize(
    "text",
    [
        'action A(o‸ld: Int) {\n http GET "/{old}"\n}\ncase c on A {\n given old = 1\n rejects old taken\n}',
        "flow F() {\n start A\n terminal Z\n A -> A on e(old: Int) when old > 1\n A -> Z: z on e(o‸ld: Int)\n}",
        "flow F() {\n start old\n terminal Z\n o‸ld -> old on a\n old -> Z on b\n}",
        'validation V(old: String) = "😀" < o‸ld and old < "é"',
        "Entity: E\nInput old = 1\nRun f(o‸ld)\nExpect result == old",
        "entity e { o‸ld: Int }\nflow F() {\n start A\n terminal Z\n A -> Z: z { save e(old = 1) }\n}",
        "table T(old: Int) -> Int {\n | o‸ld | result |\n | - | old |\n}",
    ],
)
async def test_rename_finds_every_appearance(editor, text):
    await editor.open(text)

    assert await renamed(editor, "new") == {"a.pcore": editor.texts["a.pcore"].replace("old", "new")}


async def test_renaming_the_suite_renames_it_in_the_config(editor):
    write_files(editor.folder, {"a.yaml": "suite: Shop\nagent: Clerk\nintent: Sell\n"})
    await editor.open(HEADER.replace("Shop", "Sh‸op") + "unit Pay\n")

    assert (await renamed(editor, "Store"))["a.yaml"].startswith("suite: Store\n")


@pytest.mark.parametrize("name", ["b", "result", "a`b"])
async def test_a_rename_that_would_break_the_file_is_refused(editor, name):
    await editor.open("validation V(a‸: Int, b: Int) = a < b")

    with pytest.raises(JsonRpcException):
        await renamed(editor, name)


async def test_a_rename_that_only_the_compiler_would_object_to_is_refused(editor):
    await editor.open("type T = { a‸: Int, b: Int }" + BROKEN)

    with pytest.raises(JsonRpcException, match="That would break"):
        await renamed(editor, "b")


async def test_symbols_and_folds(editor):
    await editor.open("# One\n# Two\n" + LIBRARY + "Entity: P😀\nInput a = 1\nRun f(a)\nExpect isTruth" + BROKEN)

    symbols = await editor.client.text_document_document_symbol_async(types.DocumentSymbolParams(editor.identifier()))
    folds = await editor.client.text_document_folding_range_async(types.FoldingRangeParams(editor.identifier()))

    assert [(each.name, [child.name for child in each.children]) for each in symbols] == [
        ("Age", []),
        ("Join", ["age", "young"]),
        ("P😀", ["a"]),
        ("Unfinished", []),
    ]
    assert editor.marked("a.pcore", symbols[2].selection_range) == "P😀"
    assert [(each.start_line, each.end_line) for each in folds] == [(0, 2), (4, 5), (7, 10)]


async def test_semantic_tokens_tell_names_from_keywords(editor):
    await editor.open('validation V(type: String) = "😀" == type # why')

    found = await editor.client.text_document_semantic_tokens_full_async(
        types.SemanticTokensParams(editor.identifier())
    )

    tokens, column = [], 0
    for _, distance, length, colour, _ in zip(*[iter(found.data)] * 5, strict=True):
        column += distance
        where = types.Range(types.Position(0, column), types.Position(0, column + length))
        tokens.append(f"{editor.marked('a.pcore', where)}:{LEGEND.token_types[colour]}")
    assert " ".join(tokens) == (
        'validation:keyword V:function type:parameter String:type "😀":string ==:operator type:parameter # why:comment'
    )


async def test_formatting_leaves_broken_text_as_typed(editor):
    await editor.open("type   A=Int( min=1 )\r\n\r\ntype  B = (Int  # 😀\r\n\r\ntype   C=A")

    params = types.DocumentFormattingParams(editor.identifier(), types.FormattingOptions(2, True))
    edits = await editor.client.text_document_formatting_async(params)

    assert editor.edited("a.pcore", edits) == "type A = Int(min=1)\r\n\r\ntype  B = (Int  # 😀\r\n\r\ntype C = A\r\n"
