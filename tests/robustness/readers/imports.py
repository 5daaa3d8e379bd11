"""Documents for `purecore import`. What it writes must be a source with no error."""

from xml.sax.saxutils import escape

from click.testing import CliRunner

from purecore.cli.commands.import_ import command
from purecore.workspace import Workspace
from tests.robustness.readers.seeds import samples

(_MODEL,) = samples("decision.xml")
_LITERAL = b"if Fare &gt; 3 and Fare in (1..9] then decimal(Fare / 2, 1) else -1 ** 2"
_CELL = b"[4..65),&gt;99"


def _import(folder, *contents):
    paths = [folder / f"document{number}" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    result = CliRunner().invoke(command, list(map(str, paths)), catch_exceptions=False)
    if result.exit_code == 0 and result.stdout.strip():
        workspace = Workspace(within=folder)
        workspace.set_overlay(folder / "suite.pcore", result.stdout)
        checked = workspace.check(folder / "suite.pcore")
        assert not checked.has_errors, ([each.message for each in checked.diagnostics], result.stdout)


def document(content, folder):
    _import(folder, content)


def feel(content, folder):
    """The text stands in a sound model, as a cell if it starts with a blank and else as an expression."""
    text = escape(content.decode("utf-8", "replace")).encode()
    _import(folder, _MODEL.replace(_CELL if content.startswith(b" ") else _LITERAL, text))


def model_tests(content, folder):
    _import(folder, _MODEL, content)
