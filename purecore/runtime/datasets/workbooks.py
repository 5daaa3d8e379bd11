"""Reads a sheet of an xlsx workbook."""

from __future__ import annotations

import re
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from math import isfinite
from pathlib import Path
from typing import Any

from purecore.extras import needs_extra
from purecore.model.plan.claims import Dataset
from purecore.model.source.similarity import folded, near_miss
from purecore.model.source.suggestions import listed
from purecore.model.values.raw import Cell, Padded, Spoilt
from purecore.runtime.datasets.grids import HEAD_ROWS, HeaderRow, Line, best_header, checked, is_blank
from purecore.runtime.datasets.layouts import Layout
from purecore.runtime.datasets.rows import Column, Row, RowSource, Unreadable

# A spreadsheet keeps and shows this many digits. Any more are binary noise.
_DIGITS = 15
_LAST_ROW = 2**20
# Zeros with plain separators between them, as in `00000-000` or `000\.000\.000\-00`.
_IDENTIFIER_FORMAT = re.compile(r'0(0|[-/ ]|\\.|"[^"0]*")*0')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}[0-9]{1,7}:[A-Z]{1,3}[0-9]{1,7})"')
_CHUNK = 2**20


def read_workbook(path: Path, dataset: Dataset, columns: Sequence[Column]) -> RowSource:
    with _workbook(path, dataset) as book:
        heads = {sheet.title: list(islice(_lines(sheet, iter(())), HEAD_ROWS)) for sheet in _candidates(book, dataset)}
        hidden = {sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"}
    headers = {title: header for title, head in heads.items() if (header := best_header(head, columns))}

    def merit(title: str) -> tuple[bool, bool, int]:
        header = headers[title]
        is_shown = title not in hidden or dataset.sheet is not None
        return not header.lacks(columns) and _has_rows(heads[title], header), is_shown, header.found

    title = max(headers, key=merit, default="")
    chosen = checked(headers.get(title), columns, dataset.file)
    layout = Layout(chosen, columns, [cells for number, cells, _ in heads[title] if number > chosen.number])
    others = [each for each in headers if each != title]
    if rivals := [each for each in others if _may_hold_records(heads[each], headers[each], layout)]:
        names = listed([title, *rivals], "and")
        raise Unreadable(
            "ambiguous_sheet", f"In `{dataset.file}`, the sheets {names} could each be meant. Choose with `sheet=`."
        )

    def rows() -> Generator[Row, None, None]:
        with _workbook(path, dataset) as book, closing(_formulas(path, dataset, title)) as formulas:
            yield from layout.rows(_marking_merged(book[title], _lines(book[title], formulas), layout.header))

    return RowSource(rows, skipped_sheets=others)


def _has_rows(head: list[Line], header: HeaderRow) -> bool:
    return any(number > header.number and not is_blank(cells) for number, cells, _ in head)


def _may_hold_records(head: list[Line], header: HeaderRow, chosen: Layout) -> bool:
    """Whether another sheet has the columns, or nearly, or goes on from the chosen one with no header of its own."""
    if not header.found and chosen.header.found:
        return any(len(cells) == len(chosen.header.names) and chosen.reads_as_record(cells) for _, cells, _ in head)
    lacking = [each for each in header.lacks(chosen.columns) if not near_miss(each.name, header.unused)]
    return _has_rows(head, header) and (not lacking or (len(lacking) == 1 and header.found > 1))


def _marking_merged(sheet: Any, lines: Iterator[Line], header: HeaderRow) -> Iterator[Line]:
    """A merged cell shows a value in rows and columns for which the file has none."""
    waiting = sorted((each for each in _merged(sheet) if each[1] > header.number), key=lambda each: -each[1])
    reached: list[tuple[int, int, int, int]] = []
    for number, cells, flaw in lines:
        while waiting and waiting[-1][1] <= number:
            reached.append(waiting.pop())
        reached = [each for each in reached if each[3] >= number]
        for left, top, right, _ in () if not reached or is_blank(cells) else reached:
            cells += [""] * (len(header.names) - len(cells))
            for index in range(left - 1 + (number == top), min(right, len(cells))):
                if cells[index] == "":
                    cells[index] = Spoilt("is merged with another. Unmerge them, and give each its value")
        yield number, cells, flaw


def _merged(sheet: Any) -> set[Any]:
    """The left, top, right and bottom of each merged range. openpyxl gives them only for a sheet held in memory."""
    from openpyxl.utils import range_boundaries

    found, tail = set(), b""
    with sheet._get_source() as source:
        while chunk := source.read(_CHUNK):
            found.update(_MERGED.findall(tail + chunk))
            tail = chunk[-64:]
    return {range_boundaries(each.decode()) for each in found}


@contextmanager
def _workbook(path: Path, dataset: Dataset, *, values: bool = True) -> Iterator[Any]:
    try:
        import openpyxl
    except ImportError:
        raise Unreadable("missing_extra", needs_extra(f"Reading `{dataset.file}`", "xlsx")) from None
    # It warns of each feature that saving would drop, and nothing is saved.
    warnings.filterwarnings("ignore", module="openpyxl")
    with path.open("rb") as file:
        try:
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=values, keep_links=False)) as book:
                yield book
        except Unreadable:
            raise
        except Exception:  # Damage surfaces as whatever the zip and XML readers raise, and that may quote a cell.
            message = f"`{dataset.file}` is damaged, has a password, or is not an xlsx workbook."
            raise Unreadable("bad_file", message) from None


def _candidates(book: Any, dataset: Dataset) -> list[Any]:
    if dataset.sheet is None:
        return list(book.worksheets)
    named = [sheet for sheet in book.worksheets if sheet.title == dataset.sheet]
    if named := named or [sheet for sheet in book.worksheets if folded(sheet.title) == folded(dataset.sheet)]:
        return named
    message = f"`{dataset.file}` has no sheet `{dataset.sheet}`. It has {listed(book.sheetnames, 'and')}."
    raise Unreadable("missing_sheet", message)


def _rows(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    # Some programs state a wrong size, and rows beyond it would be dropped.
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(), 1):
        # A row states its own number, and every row before it is made up, however many that is.
        if number > _LAST_ROW:
            raise Unreadable("bad_file", f"The sheet `{sheet.title}` goes on past row {_LAST_ROW:,}.")
        yield number, row


def _formulas(path: Path, dataset: Dataset, title: str) -> Generator[tuple[int, Sequence[Any]], None, None]:
    with _workbook(path, dataset, values=False) as book:
        yield from _rows(book[title])


def _lines(sheet: Any, formulas: Iterator[tuple[int, Sequence[Any]]]) -> Iterator[Line]:
    """A formula that a script wrote has no value yet, and looks empty. `formulas` is read only as far as one may be."""
    for number, row in _rows(sheet):
        cells = [_cell(cell) for cell in row]
        if "" in cells and (unsure := [index for index, cell in enumerate(row) if _may_be_formula(cell)]):
            written = next((each for reached, each in formulas if reached == number), None)
            for index in unsure:
                if written and written[index].data_type == "f":
                    cells[index] = Spoilt("is a formula with no saved value. Open and save the workbook")
        yield number, cells, ""


def _may_be_formula(cell: Any) -> bool:
    # A cell that the file does not mention has no coordinate.
    return cell.value is None and cell.data_type == "n" and hasattr(cell, "coordinate")


def _cell(cell: Any) -> Cell:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return Spoilt(f"holds the spreadsheet error {value}")
    if isinstance(value, str):
        return _unescaped(value).strip()
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, time | timedelta):
        return str(value)
    return _number(value, cell.number_format) if type(value) in (int, float) else value


def _unescaped(text: str) -> str:
    """A workbook spells a control character, such as a carriage return, as `_x000D_`."""
    return re.sub(r"_x00([01][0-9A-F])_", lambda found: chr(int(found[1], 16)), text) if "_x00" in text else text


def _number(value: int | float, number_format: str) -> Cell:
    if abs(value) >= 10**_DIGITS or not isfinite(value):
        return Spoilt(f"is a number of more than the {_DIGITS} digits that a spreadsheet keeps. Store it as text")
    number = Decimal(f"{value:.{_DIGITS}g}")
    if number >= 0 and number == int(number) and _IDENTIFIER_FORMAT.fullmatch(number_format):
        mask = re.sub(r'[\\"]', "", number_format)
        digits = str(int(number)).zfill(mask.count("0"))
        spare = len(digits) - mask.count("0")
        padded = Padded(number)
        padded.shown = digits[:spare] + mask.replace("{", "{{").replace("}", "}}").replace("0", "{}").format(
            *digits[spare:]
        )
        return padded
    return number
