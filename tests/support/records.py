"""Suites with datasets and templates, run in this process, and workbooks to feed them."""

import io
from typing import NamedTuple

import openpyxl

import purecore
from purecore.runtime.bundles import read_bundle
from purecore.runtime.listeners import Listener
from purecore.runtime.options import Options, Selection
from purecore.runtime.runner import run_bundles
from tests.support import HEADER, write_files


class Ran(NamedTuple):
    results: list
    hints: list
    files: dict

    @property
    def verdicts(self):
        return {each.case: str(each.verdict) for each in self.results}

    @property
    def problem(self):
        """The one result that did not pass."""
        problems = [each for each in self.results if each.verdict != "passed"]
        assert len(problems) == 1, self.results
        return problems[0]


class _Collector(Listener):
    def __init__(self):
        self.results, self.files = [], {}

    def result(self, result):
        self.results.append(result)

    def file_read(self, name, digest):
        self.files[name] = digest


def bundle_of(path):
    compiled = purecore.compile_file(path)
    assert compiled.bundle is not None, "\n".join(map(str, compiled.diagnostics))
    return read_bundle(compiled.bundle, path)


def suite_in(folder, declarations, files):
    return bundle_of(write_files(folder, {"suite.pcore": HEADER + declarations, **files}) / "suite.pcore")


def run_bundle(bundle, only=(), **options):
    collector = _Collector()
    summary = run_bundles([bundle], Options(selection=Selection(patterns=only), **options), [collector])
    assert summary.obstacle is None
    return Ran(collector.results, summary.hints, collector.files)


def run_suite(folder, declarations, files, **options):
    return run_bundle(suite_in(folder, declarations, files), **options)


def workbook(formats=None, **sheets):
    """Each sheet is a list of rows. `formats` gives cells of the first sheet their number formats."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for place, number_format in (formats or {}).items():
        book.worksheets[0][place].number_format = number_format
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
