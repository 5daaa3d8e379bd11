import json
import re

import click
import pytest

from tests.support import HEADER, invoke, write_files


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, *options, name="shop.pcore"):
        write_files(tmp_path, {name: text})
        return invoke("check", name, *options).stdout

    return run


@pytest.mark.parametrize(("name", "cells"), [("ab", 2), ("😀", 2), ("注文", 4), ("e\u0301", 1), ("a\t", 5)])
def test_the_mark_stands_under_its_word_in_a_terminal(check, name, cells):
    marks = check(f"{HEADER}unit {name} subjct=a\n").splitlines()[4]

    assert marks == "  | " + " " * (len("unit ") + cells + 1) + "^" * len("subjct")


def test_a_byte_order_mark_and_crlf_move_nothing(check):
    text = "unit A subjct=a\n" + HEADER

    assert check("\ufeff" + text.replace("\n", "\r\n")) == check(text)


def test_a_very_long_line_is_cut_around_the_mark(check):
    output = check(f"{HEADER}unit {'A' * 50_000} {'z' * 50_000}=a input={'B' * 50_000}\n")

    shown, marks = output.splitlines()[3:5]
    assert len(output) < 1500
    assert marks.index("^") == shown.index("z")


@pytest.mark.parametrize("output_format", ["text", "github"])
def test_a_source_cannot_steer_the_terminal(check, output_format):
    output = check(HEADER + "unit A max_events=\x1b[2J\u202e\x07\n", "--format", output_format, name="a\x1b.pcore")

    assert "<U+001B>" in output
    assert not {"\x1b", "\u202e", "\x07"} & set(output)


def test_colour_is_added_only_when_wanted(check, monkeypatch):
    text = HEADER + "unit A subjct=a\n"
    plain = check(text)
    monkeypatch.setenv("FORCE_COLOR", "1")
    coloured = check(text)
    monkeypatch.setenv("NO_COLOR", "1")

    assert coloured != plain == click.unstyle(coloured) == check(text)


def test_json_has_the_place_the_other_place_and_the_fix(check):
    (record,) = json.loads(check(HEADER + "unit 😀 input=a input=a\n", "--format", "json"))

    def place(column, end_column):
        return {"path": "shop.pcore", "line": 5, "column": column, "end_line": 5, "end_column": end_column}

    assert record == {
        "code": "E2007",
        "severity": "error",
        "message": "`input` is set twice on this line.",
        **place(16, 23),
        "labels": [{"message": "first here", **place(8, 15)}],
        "fix": {"title": "Remove the repeat", "safe": True, "edits": [{"replacement": "", **place(15, 23)}]},
    }
    assert json.loads(check(HEADER + "unit A\n", "--format", "json")) == []


def test_a_github_annotation_is_one_line_whatever_the_names_hold(check):
    output = check(HEADER + "unit 5%0A\nunit 5%0A\n", "--format", "github", name="a,b:\n::c.pcore")

    (line,) = output.splitlines()
    assert line.startswith(
        "::warning file=a%2Cb%3A%0A%3A%3Ac.pcore,line=6,endLine=6,col=1,endColumn=10,title=PureCore W2012::"
    )
    assert "`5%250A`" in line


def test_sarif_describes_the_rule_the_places_and_the_fix(check):
    log = json.loads(check(HEADER + "unit A\nunit A\nunit 😀 subjct=a\n", "--format", "sarif", name="my shop.pcore"))

    (run,) = log["runs"]
    repeat, typo = run["results"]
    assert (log["version"], run["columnKind"]) == ("2.1.0", "unicodeCodePoints")
    assert [run["tool"]["driver"]["rules"][each["ruleIndex"]]["name"] for each in (repeat, typo)] == [
        "duplicate-test",
        "unknown-attribute",
    ]
    assert (repeat["level"], repeat["relatedLocations"][0]["physicalLocation"]["region"]["startLine"]) == ("warning", 5)
    region = {"startLine": 7, "startColumn": 8, "endLine": 7, "endColumn": 14}
    artifact = {"uri": "my%20shop.pcore", "uriBaseId": "%SRCROOT%"}
    assert typo["locations"] == [{"physicalLocation": {"artifactLocation": artifact, "region": region}}]
    assert run["invocations"][0]["executionSuccessful"]
    assert typo["fixes"][0]["artifactChanges"][0]["replacements"] == [
        {"deletedRegion": region, "insertedContent": {"text": "subject"}}
    ]


@pytest.mark.parametrize(("name", "escaped"), [("{0}", "{{0}}"), (r"a[\1](0)", r"a\[\\1\](0)"), ("a[1]", "a[1]")])
def test_a_sarif_message_holds_no_placeholder_or_link(check, name, escaped):
    (run,) = json.loads(check(HEADER + f"unit {name}\n" * 2, "--format", "sarif"))["runs"]

    assert f"`{escaped}`" in run["results"][0]["message"]["text"]


def test_sarif_has_its_version_first_and_layout_only_in_markdown(check):
    log = json.loads(check(HEADER + "unit A\n" * 2, "--format", "sarif"))

    (rule,) = log["runs"][0]["tool"]["driver"]["rules"]
    assert next(iter(log)) == "version"
    assert "\n" not in rule["help"]["text"]
    assert "\n## Wrong\n" in rule["help"]["markdown"]


def test_sarif_places_are_found_again_by_its_own_rules(check, tmp_path):
    (tmp_path / "sub").mkdir()
    text = (HEADER + "unit A subjct=a\n").replace("\n", "\r")

    (run,) = json.loads(check(text, "--format", "sarif", name=f"{tmp_path}/sub/../a.pcore"))["runs"]

    place = run["results"][0]["locations"][0]["physicalLocation"]
    lines = re.split("|".join(run["newlineSequences"]), text)
    assert lines[place["region"]["startLine"] - 1] == "unit A subjct=a"
    assert place["artifactLocation"] == {"uri": (tmp_path / "a.pcore").as_uri()}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_sarif_places_the_end_of_a_file_on_its_last_line(check, ending):
    (run,) = json.loads(check(f"suite S{ending}", "--format", "sarif"))["runs"]

    (replacement,) = run["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"]
    column = len(f"suite S{ending}") + 1
    assert replacement["deletedRegion"] == {"startLine": 1, "startColumn": column, "endLine": 1, "endColumn": column}


def test_a_relative_sarif_path_is_settled_through_links(check, tmp_path):
    (tmp_path / "real" / "deep").mkdir(parents=True)
    (tmp_path / "link").symlink_to("real/deep")

    (run,) = json.loads(check(HEADER + "unit A subjct=a\n", "--format", "sarif", name="link/../a.pcore"))["runs"]

    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"] == {"uri": "real/a.pcore", "uriBaseId": "%SRCROOT%"}


def test_sarif_is_unicode_even_if_a_file_name_is_not(check):
    (run,) = json.loads(check(HEADER + "unit A\n", "absent\udcff.pcore", "--format", "sarif"))["runs"]

    assert "absent<U+DCFF>.pcore" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_sarif_does_not_pass_off_an_unread_file_as_clean(check):
    (run,) = json.loads(check(HEADER + "unit A\n", "absent.pcore", "--format", "sarif"))["runs"]

    (invocation,) = run["invocations"]
    assert (run["results"], invocation["executionSuccessful"]) == ([], False)
    assert "absent.pcore" in invocation["toolExecutionNotifications"][0]["message"]["text"]
