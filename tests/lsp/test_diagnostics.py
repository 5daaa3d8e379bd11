"""Diagnostics as you type, and the fixes for them."""

import json
import random

import psutil
import pytest
from lsprotocol import types

from tests.support import EXAMPLES, HEADER, invoke, write_files

pytestmark = pytest.mark.asyncio(loop_scope="session")

CONFIG = "suite: Shop\nagent: Clerk\nintent: Sell\n"
PIECES = ["", "\n", "\r\n", "{", "}", "(", '"', "😀", "\u2028", "é", " ", "#", "|", "type X = ", "unit ", "Int", "`"]


async def test_a_range_is_right_after_wide_characters(editor):
    await editor.open('# \u2028\ntype A = Int\nvalidation V(s: String) = s == "😀é" or sz == "b"\n')
    assert editor.found() == [("E3020", "sz")]

    await editor.replace("sz", "s")
    assert editor.found() == []


async def test_an_unclosed_brace_spoils_only_its_own_declaration(editor):
    await editor.open("entity a {\n  n: Int\n\ntype B = Strng\ntype C = B\n")

    assert [code[:2] for code, _ in editor.found()] == ["E1", "E3"]


async def test_an_unsaved_library_or_config_refreshes_the_suite(editor):
    write_files(editor.folder, {"lib.pcore": "type Age = Int\n", "a.yaml": CONFIG})
    await editor.open(HEADER + 'use "lib.pcore"\naction Join(age: Age)\nunit Join\n')
    await editor.open("type Years = Int\n", "lib.pcore")
    await editor.open(CONFIG + "stress_workers: 0\n", "a.yaml")
    assert (editor.found(), [text for _, text in editor.found("a.yaml")]) == ([("E3002", "Age")], ["0"])

    await editor.close("lib.pcore")
    await editor.close("a.yaml")
    assert editor.found() == editor.found("a.yaml") == []


async def test_a_change_on_disk_refreshes_the_suite(editor):
    await editor.open('use "lib.pcore"\naction Join(age: Age)\n')
    assert len(editor.found()) == 1

    write_files(editor.folder, {"lib.pcore": "type Age = Int\n"})
    event = types.FileEvent(editor.uri("lib.pcore"), types.FileChangeType.Created)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    await editor.settle()

    assert editor.found() == []


async def test_the_solver_s_findings_come_later_and_go_with_the_next_edit(editor):
    await editor.open("formula Share(n: Int(min=0)) -> Decimal = 100 / n\n")
    await editor.until(editor.found)
    assert editor.found()[0][0].startswith("W41")

    await editor.replace("min=0", "min=1")
    assert editor.found() == []


async def test_a_change_on_disk_is_noticed_even_if_the_editor_says_nothing(editor):
    write_files(editor.folder, {"lib.pcore": "type Age = Int\n"})
    await editor.open('use "lib.pcore"\naction Join(age: Age)\n')
    assert editor.found() == []

    write_files(editor.folder, {"lib.pcore": "type Years = Int\n"})
    await editor.until(editor.found)

    assert editor.found() == [("E3002", "Age")]


async def test_an_edit_is_answered_while_the_slow_stages_run_and_ends_them(editor):
    def analysts():
        return psutil.Process(editor.client._server.pid).children()

    await editor.until(lambda: not analysts())
    await editor.open("formula Share(n: Int(min=0)) -> Decimal = 100 / n\n")
    await editor.until(analysts)
    [stuck] = analysts()
    stuck.suspend()

    await editor.replace("Int", "Itn")

    assert editor.found() == [("E3002", "Itn")]
    await editor.until(lambda: not stuck.is_running())


async def test_a_huge_paste_shifts_no_range(editor):
    await editor.open("type A = Strng\n")

    await editor.change(0, 0, "# 😀\r\n" * 20_000 + f'validation V(s: String) = s == "{"😀" * 100_000}" or sz\n')

    assert editor.found() == [("E3020", "sz"), ("E3002", "Strng")]


async def test_a_burst_of_edits_ends_in_the_diagnostics_of_the_last(editor):
    await editor.open("")

    for index, character in enumerate("type `😀` = Strng"):
        editor.send_change(index, index, character)
    await editor.settle()

    assert editor.found() == [("E3002", "Strng")]


async def test_a_buffer_with_no_file_is_checked(editor):
    item = types.TextDocumentItem("untitled:Untitled-1", "pcore", 1, "type A = Strng\n")
    editor.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await editor.settle()

    assert [each.code for each in editor.client.diagnostics[item.uri]] == ["E3002"]
    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(item.uri)))
    await editor.settle()
    assert not editor.client.diagnostics[item.uri]


@pytest.mark.parametrize("seed", range(2))
async def test_after_any_edits_the_diagnostics_are_those_of_a_fresh_check(editor, seed):
    chance = random.Random(seed)
    # The lasting error keeps the slow stages, which have their own test, out of both sides.
    await editor.open("type Lasting = Mistake\n" + (EXAMPLES / "lending.pcore").read_text())
    for _ in range(15):
        text = editor.texts["a.pcore"]
        start = chance.randrange(24, len(text))
        end = min(start + chance.choice([0, 0, 1, 5, 80]), len(text))
        if "\r\n" in (text[start - 1 : start + 1], text[end - 1 : end + 1]):
            continue
        await editor.change(start, end, chance.choice([*PIECES, text[start // 2 : start // 2 + 60]]))
        text = editor.texts["a.pcore"]
        path = write_files(editor.folder, {"fresh.pcore": text}) / "fresh.pcore"

        fresh = json.loads(invoke("check", path, "--format", "json").stdout)

        published = editor.client.diagnostics[editor.uri("a.pcore")]
        starts = (editor.offset(text, each.range.start) for each in published)
        lines = (text[:at].replace("\r\n", "\n").replace("\r", "\n").split("\n") for at in starts)
        assert [
            (each.code, each.message, len(at), len(at[-1]) + 1) for each, at in zip(published, lines, strict=True)
        ] == [(each["code"], each["message"], each["line"], each["column"]) for each in fresh]


async def test_once_typing_stops_the_diagnostics_are_those_of_every_stage_of_check(editor):
    await editor.open((EXAMPLES / "lending.pcore").read_text(encoding="utf-8"))
    await editor.replace("months > 24", "months > 999")
    await editor.replace("  | -            | -          | 0.11  |\n", "  | - | - | 0.11 |\n  | gold | 5 | 0.5 |\n")
    path = write_files(editor.folder, {"fresh.pcore": editor.texts["a.pcore"]}) / "fresh.pcore"
    fresh = json.loads(invoke("check", path, "--format", "json").stdout)

    await editor.until(editor.found)

    published = editor.client.diagnostics[editor.uri("a.pcore")]
    assert [(each.code, each.message, each.range.start.line + 1) for each in published] == [
        (each["code"], each["message"], each["line"]) for each in fresh
    ]
    assert any(each["code"].startswith("W41") for each in fresh)


async def test_no_request_fails_anywhere_in_half_typed_text(editor):
    whole = "".join((EXAMPLES / name).read_text() for name in ("lending.pcore", "signup.pcore", "people.pcore"))
    chance, client = random.Random(editor.encoding), editor.client
    await editor.open("")
    for _ in range(15):
        cut = chance.randrange(len(whole))
        text = whole[:cut] + chance.choice(PIECES) + whole[cut + chance.choice([0, 3, 200, 9999]) :]
        await editor.change(0, len(editor.texts["a.pcore"]), text)
        at = {"text_document": editor.identifier(), "position": editor.position(text, cut)}

        await client.text_document_completion_async(types.CompletionParams(**at))
        await client.text_document_hover_async(types.HoverParams(**at))
        await client.text_document_document_symbol_async(types.DocumentSymbolParams(editor.identifier()))
        tokens = await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(editor.identifier()))

        assert min(tokens.data, default=0) >= 0


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (HEADER + "unit Pay😀 invar‸iant=a\n", "Change to `invariants`"),
        (HEADER.replace("kinds unit", "kinds unit,‸load") + "unit Pay\n", "load"),
        ("Entity: A\nInput a = 1\nRun f(a, co‸upon)\nExpect isTruth\n", "Declare the input `coupon`"),
        (HEADER + "action Pay(n: Int)\naction Re‸fund(n: Int)\nunit Pay", "Add a unit test for `Refund`"),
        (HEADER + "suite Sh‸op\nunit Pay\n", "Apply the safe fixes"),
    ],
)
async def test_a_fix_mends_the_file(editor, text, title):
    await editor.open(text)

    uri, mended = await apply_action(editor, title)

    assert mended != editor.text(uri)
    await editor.change(0, len(editor.text(uri)), mended)
    assert editor.found() == []


async def test_a_config_can_be_made_to_match_its_suite(editor):
    write_files(editor.folder, {"a.pcore": HEADER + "unit Pay\n"})
    await editor.open(CONFIG.replace("Clerk", "Cl‸ark"), "a.yaml")

    assert await apply_action(editor, "Clerk") == (editor.uri("a.yaml"), CONFIG)


@pytest.mark.parametrize(("only", "count"), [(None, 2), (["quickfix"], 1), (["source"], 1), (["source.fix"], 0)])
async def test_only_the_kinds_asked_for_are_offered(editor, only, count):
    await editor.open(HEADER + "suite Sh‸op\nunit Pay\n")

    assert len(await actions(editor, only)) == count


async def actions(editor, only=None):
    position, document = editor.cursor["position"], editor.cursor["text_document"]
    params = types.CodeActionParams(document, types.Range(position, position), types.CodeActionContext([], only))
    return await editor.client.text_document_code_action_async(params)


async def apply_action(editor, title):
    [action] = [each for each in await actions(editor) if title in each.title]
    [(uri, edits)] = editor.changes(action.edit).items()
    return uri, editor.edited(uri, edits)
