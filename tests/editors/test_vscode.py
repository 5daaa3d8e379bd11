"""The extension's grammar under VS Code's own tokeniser, its snippets, and its package."""

import json
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

import purecore
from purecore.grammar.formatting.formatter import format_source
from purecore.grammar.lexing import keywords
from purecore.grammar.lexing.tokens import Kind
from purecore.model.source.spans import Source
from purecore.model.types.printing import BUILT_IN_TYPES
from tests.grammar.texts import EVERYTHING, read
from tests.support import EXAMPLES, ROOT, skip_unless
from tests.support.scanning import scan

EXTENSION = ROOT / "editors" / "vscode"
FORMS = [
    pair
    for table in (keywords.TOP_LEVEL, keywords.SCENARIO_LINES, keywords.EFFECTS, *keywords.BODY_LINES.values())
    for pair in table.items()
]
KEYWORD_SCOPES = ("keyword.other", "keyword.control", "constant.language")


def json_file(name):
    return json.loads((EXTENSION / name).read_text(encoding="utf-8"))


def need_packages():
    skip_unless(shutil.which("node") and (EXTENSION / "node_modules").is_dir(), "Run `npm install` in editors/vscode")


def tokenised(*texts):
    need_packages()
    script = Path(__file__).with_name("tokenise.js")
    return json.loads(subprocess.check_output(["node", script], input=json.dumps(texts).encode(), timeout=120))


def marked(tokens, scopes):
    return [(line, text) for line, text, scope in tokens if scope.startswith(scopes)]


def test_the_examples_are_coloured_as_the_compiler_reads_them():
    texts = [EVERYTHING, *(path.read_text(encoding="utf-8") for path in sorted(EXAMPLES.rglob("*.pcore")))]

    for text, tokens in zip(texts, tokenised(*texts), strict=True):
        scanned = [(text.count("\n", 0, each.start), each.text, each.kind) for each in scan(read(text))]
        # The name of an argument is coloured alike whether or not the parser knows it.
        words = [each for each in marked(scanned, Kind.KEYWORD) if each not in marked(tokens, "entity.other")]
        assert marked(tokens, KEYWORD_SCOPES) == words
        assert marked(tokens, "comment") == marked(scanned, Kind.COMMENT)
        assert marked(tokens, "constant.numeric") == marked(scanned, (Kind.NUMBER, Kind.MOMENT))
        assert marked(tokens, "invalid") == []
        coloured = "".join(piece for _, piece in marked(tokens, ("string", "constant.character")))
        assert [string for _, string in marked(scanned, Kind.STRING) if string not in coloured] == []


def test_every_word_of_the_keyword_table_is_coloured():
    lines = [
        *FORMS,
        *((word, f"a {word} b") for word in (*keywords.EXPRESSION_WORDS, *keywords.CONSTANTS)),
        *((word, f"a: T in {word},") for word in keywords.LOCATIONS),
        *((word, f"auth {word} a") for word in keywords.AUTH_SCHEMES),
    ]

    found, types = tokenised("\n".join(line for _, line in lines), " | ".join(BUILT_IN_TYPES))

    coloured = marked(found, KEYWORD_SCOPES)
    assert [line for number, (word, line) in enumerate(lines) if (number, word) not in coloured] == []
    assert [text for _, text in marked(types, "support.type")] == list(BUILT_IN_TYPES)


def test_the_grammar_lists_no_word_that_the_language_lacks():
    known = {*re.findall(r"\w+", " ".join(form for _, form in FORMS)), *BUILT_IN_TYPES, "style", "as"}
    known |= {*keywords.EXPRESSION_WORDS, *keywords.CONSTANTS, *keywords.LOCATIONS, *keywords.AUTH_SCHEMES}

    listed = set(re.findall(r"(?<=[(:|])[A-Za-z]{2,}(?=[|)])", (EXTENSION / "pcore.tmLanguage.json").read_text()))

    assert len(listed) > len(keywords.TOP_LEVEL)
    assert listed - known == set()


def test_half_typed_text_miscolours_nothing_below_it():
    last = "type Age = Int(min=18)  # Years."
    openings = ["", 'name "unclosed', "entity a {", "action A(`b", "unit A b=c,", "| [1..", "Input a = [", "Run f("]

    results = tokenised(*(f"{opening}\n{last}" for opening in openings))

    clean, *others = ([token for token in tokens if token[0] == 1] for tokens in results)
    assert others == [clean] * len(others)


def test_the_snippets_make_a_formatted_suite_that_compiles():
    bodies = ("\n".join(snippet["body"]) for snippet in json_file("snippets.json").values())
    text = re.sub(r"\$\{\d+:([^}]*)\}", r"\1", "\n\n".join(["action Ping()", *bodies])).replace("\t", "  ") + "\n"

    assert purecore.compile_source(text).diagnostics == ()
    assert format_source(Source("", text)).text == text


@pytest.fixture
def extension_copy(tmp_path):
    need_packages()
    folder = shutil.copytree(EXTENSION, tmp_path / "vscode", ignore=shutil.ignore_patterns("node_modules", "dist"))
    (folder / "node_modules").symlink_to(EXTENSION / "node_modules")
    return folder


def test_the_package_holds_all_that_its_manifest_names(extension_copy):
    subprocess.run(["npm", "run", "package"], cwd=extension_copy, check=True, timeout=300)

    with zipfile.ZipFile(extension_copy / f"purecore-{purecore.__version__}.vsix") as package:
        named = re.findall(r'"\./([^"]+)"', package.read("extension/package.json").decode())
        held = {name.removeprefix("extension/") for name in package.namelist() if name.startswith("extension/")}
        required = set(re.findall(r'require\("(vscode[^"]*)"\)', package.read("extension/dist/extension.js").decode()))
    assert held == {*named, "package.json", "readme.md"}
    assert required == {"vscode"}
