"""DMN models and their TCK test files in; a suite of tables, formulas and written cases out.

A decision is imported only if its block gives what FEEL gives for every valid input, null included. Any other is left
out with a warning, and so is all that needs it.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath

from purecore.importers.dmn.models import Model, read_models
from purecore.importers.dmn.suite import SuiteBuilder
from purecore.importers.dmn.tck import expected_results
from purecore.importers.job import Imported, Job, Refused
from purecore.importers.xml_reader import Element


def recognises(root: Element) -> bool:
    # BPMN and WSDL have a root of the same name.
    return root.tag == "testCases" or (root.tag == "definitions" and (not root.namespace or _is_dmn(root)))


def translate(roots: Sequence[Element], job: Job) -> Imported:
    models = read_models([root for root in roots if root.tag == "definitions"])
    tests = [
        each for root in roots if root.tag == "testCases" for each in expected_results(root, _tested(root, models))
    ]
    return SuiteBuilder(models, tests, job).build()


def _is_dmn(root: Element) -> bool:
    return "/dmn" in root.namespace.lower() and "/bpmn" not in root.namespace.lower()


def _tested(tests: Element, models: Sequence[Model]) -> Model:
    wanted = tests.text_of("modelName")
    named = [model for model in models if PurePath(model.root.source.path).name == PurePath(wanted).name]
    if len(found := named or models) != 1:
        model = f"`{wanted}`" if wanted else "one model"
        raise Refused(f"`{tests.source.path}` holds the test cases of {model}. Give that file too.")
    return found[0]
