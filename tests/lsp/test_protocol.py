"""What the protocol's specification asks of every server, with messages written by hand."""

import json
import subprocess

import pytest

from tests.support import COMMAND, HEADER, write_files

INITIALIZE = {"id": "start", "method": "initialize", "params": {"processId": None, "rootUri": None, "capabilities": {}}}
SHUTDOWN, EXIT = {"id": "stop", "method": "shutdown"}, {"method": "exit"}


def framed(*messages):
    bodies = [each if isinstance(each, bytes) else json.dumps({"jsonrpc": "2.0", **each}).encode() for each in messages]
    return b"".join(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in bodies)


def converse(*messages):
    """The exit status, the answers by id, and the notifications."""
    finished = subprocess.run([*COMMAND, "lsp"], input=framed(*messages), capture_output=True, timeout=120)
    assert finished.stderr == b""
    received, rest = [], finished.stdout
    while rest:
        header, _, rest = rest.partition(b"\r\n\r\n")
        length = int(header.split()[1])
        received.append(json.loads(rest[:length]))
        rest = rest[length:]
    answers = {each["id"]: each for each in received if "method" not in each}
    return finished.returncode, answers, [each for each in received if "method" in each]


def claiming(capabilities):
    return INITIALIZE | {"params": INITIALIZE["params"] | {"capabilities": capabilities}}


def opening(uri, text, language="pcore"):
    document = {"uri": uri, "languageId": language, "version": 1, "text": text}
    return {"method": "textDocument/didOpen", "params": {"textDocument": document}}


def asking(id, method, uri, line=0, character=0, **more):
    params = {"textDocument": {"uri": uri}, "position": {"line": line, "character": character}, **more}
    return {"id": id, "method": f"textDocument/{method}", "params": params}


def test_every_request_is_answered_whenever_and_however_it_comes():
    uri = "untitled:1"

    status, answers, _ = converse(
        asking("early", "hover", uri),
        INITIALIZE,
        INITIALIZE | {"id": "again"},
        b"{not json",
        {"id": "malformed", "method": "textDocument/hover", "params": {}},
        {"id": "unknown", "method": "textDocument/nothing", "params": {}},
        {"method": "$/cancelRequest", "params": {"id": "unknown"}},
        asking("unopened", "hover", uri),
        opening(uri, "type A = Int"),
        asking("refused", "rename", uri, 0, 5, newName="Int"),
        asking("nameless", "rename", uri, 0, 1, newName="B"),
        b'{"id": "unversioned", "method": "shutdown"}',
        SHUTDOWN,
        asking("late", "hover", uri),
        EXIT,
    )

    assert status == 0
    assert {id: answer["error"]["code"] for id, answer in answers.items() if "error" in answer} == {
        "early": -32002,
        "again": -32600,
        None: -32700,
        "malformed": -32602,
        "unknown": -32601,
        "refused": -32803,
        "nameless": -32803,
        "unversioned": -32600,
        "late": -32600,
    }
    assert answers["unopened"]["result"] is None


@pytest.mark.parametrize("ending", [[EXIT], []], ids=["exit", "closed pipe"])
def test_leaving_without_a_shutdown_is_status_1(ending):
    assert converse(INITIALIZE, *ending)[0] == 1


def test_an_editor_that_claims_nothing_gets_the_plain_forms():
    uri = "untitled:1"

    _, answers, _ = converse(
        INITIALIZE,
        opening(uri, "action `😀`(age: Int)"),
        asking("hover", "hover", uri, 0, 13),
        asking("symbols", "documentSymbol", uri),
    )

    assert answers["start"]["result"]["capabilities"]["positionEncoding"] == "utf-16"
    assert answers["hover"]["result"]["contents"] == {"kind": "plaintext", "value": "age: Int\n\nParameter"}
    symbols = answers["symbols"]["result"]
    assert [(each["name"], each.get("containerName"), each["location"]["uri"]) for each in symbols] == [
        ("😀", None, uri),
        ("age", "😀", uri),
    ]


def test_half_a_character_and_places_past_the_end_do_no_harm():
    uri, far = "untitled:1", {"line": 99, "character": 99}
    changes = [
        {"range": {"start": {"line": 0, "character": 2}, "end": {"line": 0, "character": 99}}, "text": ""},
        {"range": {"start": far, "end": far}, "text": "type A = Strng"},
    ]

    _, _, published = converse(
        INITIALIZE,
        opening(uri, "# \ud83d\r\n"),
        asking(1, "completion", uri, 99, 99),
        {
            "method": "textDocument/didChange",
            "params": {"textDocument": {"uri": uri, "version": 2}, "contentChanges": changes},
        },
        asking(2, "hover", uri),
    )

    assert [
        (each["params"]["version"], found["code"], *map(found["range"]["start"].get, ("line", "character")))
        for each in published
        for found in each["params"]["diagnostics"]
    ] == [(1, "E0001", 0, 2), (2, "E3002", 1, 9)]


def test_references_are_sought_in_every_folder_and_answered_in_the_editor_s_own_spelling(tmp_path):
    library = "action Join()\n"
    write_files(tmp_path, {"é f/lib.pcore": library, "deep/b.pct": HEADER + 'use "../é f/lib.pcore"\nunit Join\n'})
    uri = f"{tmp_path.as_uri()}/%c3%a9%20f/lib.pcore"
    folders = [{"uri": tmp_path.as_uri(), "name": "all"}]

    _, answers, _ = converse(
        INITIALIZE | {"params": INITIALIZE["params"] | {"workspaceFolders": folders}},
        opening(uri, library),
        asking(1, "references", uri, 0, 8, context={"includeDeclaration": True}),
    )

    assert {each["uri"] for each in answers[1]["result"]} == {uri, (tmp_path / "deep/b.pct").as_uri()}


def actions_of(id, uri, only):
    start = {"line": 0, "character": 0}
    return asking(
        id, "codeAction", uri, range={"start": start, "end": start}, context={"diagnostics": [], "only": only}
    )


def test_an_older_editor_gets_only_the_kinds_notes_and_actions_that_it_knows():
    uri = "untitled:1"
    text = "type A = Strng\ntype A = Int\nentity e { a: Int }\nvalidation V(c: Enum(red, blue)) = c == "
    start = claiming({"workspace": {"applyEdit": True}})

    _, answers, published = converse(
        start,
        opening(uri, text),
        asking("symbols", "documentSymbol", uri),
        asking("offers", "completion", uri, 3, 99),
        actions_of("actions", uri, [""]),
    )

    offers = answers["offers"]["result"]["items"]
    assert any("red" in each["label"] for each in offers)
    assert max(each["kind"] for each in [*answers["symbols"]["result"], *offers]) <= 18
    assert answers["start"]["result"]["capabilities"]["codeActionProvider"] is True
    assert "relatedInformation" not in json.dumps(published)
    (command,) = answers["actions"]["result"]
    assert command["command"] in answers["start"]["result"]["capabilities"]["executeCommandProvider"]["commands"]

    _, _, (request,) = converse(start, {"id": 1, "method": "workspace/executeCommand", "params": command})

    assert request["method"] == "workspace/applyEdit"
    assert [each["newText"] for each in request["params"]["edit"]["changes"][uri]] == ["String"]


def test_values_from_a_later_protocol_are_ignored():
    uri = "untitled:1"
    later = {"hover": {"contentFormat": ["asciidoc", "markdown"]}, "documentSymbol": {"symbolKind": {"valueSet": [99]}}}

    _, answers, _ = converse(
        claiming({"textDocument": later}),
        opening(uri, "type A = Int"),
        asking(1, "hover", uri, 0, 5),
        asking(2, "completion", uri, 0, 9, context={"triggerKind": 9}),
    )

    assert answers[1]["result"]["contents"]["kind"] == "markdown" and answers[2]["result"]["items"]


def test_an_edit_names_the_version_of_each_open_buffer(tmp_path):
    write_files(tmp_path, {"lib.pcore": "type A = Int\n"})
    uri = (tmp_path / "a.pcore").as_uri()

    _, answers, _ = converse(
        claiming({"workspace": {"workspaceEdit": {"documentChanges": True}}}),
        opening(uri, 'use "lib.pcore"\ntype B = A\n'),
        asking(1, "rename", uri, 1, 9, newName="C"),
    )

    assert [each["textDocument"] for each in answers[1]["result"]["documentChanges"]] == [
        {"uri": uri, "version": 1},
        {"uri": (tmp_path / "lib.pcore").as_uri(), "version": None},
    ]


def test_fixing_all_takes_in_neighbouring_lines():
    uri, literals = "untitled:1", {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}

    _, answers, _ = converse(
        claiming({"textDocument": {"codeAction": literals}}),
        opening(uri, HEADER + "unit A\n" * 4),
        actions_of(1, uri, ["source.fixAll"]),
    )

    (action,) = answers[1]["result"]
    assert [each["range"]["start"]["line"] for each in action["edit"]["changes"][uri]] == [5, 6, 7]


@pytest.mark.parametrize("name", ["CITATION.cff", None])
def test_yaml_under_another_name_is_not_taken_for_a_suite(tmp_path, name):
    uri = (tmp_path / name).as_uri() if name else "untitled:1"
    change = {"textDocument": {"uri": uri, "version": 2}, "contentChanges": [{"text": "title: Store\n"}]}

    _, answers, published = converse(
        INITIALIZE,
        opening(uri, "title: Shop\n", "yaml"),
        {"method": "textDocument/didChange", "params": change},
        asking(1, "completion", uri),
    )

    assert (answers[1]["result"], published) == (None, [])
