"""Imports a folder of the DMN TCK, and holds each written case to the imported logic."""

from typing import NamedTuple

from purecore.grammar.formatting.printer import print_items
from purecore.grammar.parsing.parser import parse
from purecore.importers import InputFile, Job, Refused, translate
from purecore.importers.xml_reader import read_xml
from purecore.model.logic.contracts import typed_inputs
from purecore.model.logic.interpreter import Interpreter
from purecore.model.logic.operators import EvaluationError
from purecore.model.source.spans import Source
from purecore.semantics.declarations import check_declarations


class Tally(NamedTuple):
    """`wrong` has the results that were imported and did not pass."""

    published: int
    passed: int
    wrong: list
    warnings: list
    has_inputs: bool

    @property
    def is_whole(self):
        return self.passed == self.published


def folders_of(corpus):
    return sorted({path.parent for part in ("dmn", "feel") for path in (corpus / part).rglob("*.dmn")}, key=_order)


def _order(folder):
    return folder.parent.name, folder.name


def tally(folder):
    files = [
        InputFile(str(path), path.read_bytes()) for path in sorted(folder.iterdir()) if path.suffix in (".dmn", ".xml")
    ]
    tags = [each.tag for file in files if file.path.endswith(".xml") for each in read_xml(file).descendants()]
    published, has_inputs = tags.count("resultNode"), "inputNode" in tags
    try:
        items, warnings = translate(Job(tuple(files), ()))
    except Refused as refusal:
        return Tally(published, 0, [], [str(refusal)], has_inputs)
    program = check_declarations(parse(Source("", print_items(items))), (), {}).program
    wrong = [f"{case.artifact} {case.id}" for case in program.cases if not holds(case, program.artifacts)]
    said = [f"{each.code} {each.message}" for each in warnings]
    return Tally(published, len(program.cases) - len(wrong), wrong, said, has_inputs)


def holds(case, artifacts):
    """Generating cases for every block of the kit would take minutes, and the written ones need none."""
    block, interpreter = artifacts[case.artifact], Interpreter(artifacts)
    try:
        result = interpreter.run(block, typed_inputs(block, case.given)).result
        return bool(case.conditions) and all(interpreter.holds(each, {"result": result}) for each in case.conditions)
    except EvaluationError:
        return False
