"""Reads CSV and TSV. The separator is the one under which the header has the wanted columns."""

from __future__ import annotations

import csv
from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import count, islice
from pathlib import Path

from purecore.model.checks import Dataset
from purecore.runtime.datasets.grids import HEAD_ROWS, HeaderRow, Line, best_header, checked, is_blank, rows_below
from purecore.runtime.datasets.rows import Column, Row, RowSource, Unreadable, opened

_SEPARATORS = ",;\t|"


def read_delimited(path: Path, dataset: Dataset, columns: Sequence[Column]) -> RowSource:
    separators = sorted(_SEPARATORS, key=lambda each: each != ("\t" if path.suffix.lower() == ".tsv" else ","))
    heads = {each: _head(path, dataset, each) for each in separators}
    headers = {each: best_header(head, columns) for each, head in heads.items()}
    separator = max(separators, key=lambda each: _merit(headers[each]))
    if any("\0" in cell for _, cells, _ in heads[separator][:1] for cell in cells):
        raise Unreadable("bad_encoding", f"`{dataset.file}` starts with NUL characters. Name its `encoding=`.")
    header = checked(headers[separator], columns, dataset.file)
    # Some exports end each row but the header with a separator. One such row alone may have slipped.
    sizes = [len(cells) for number, cells, _ in heads[separator] if number > header.number and not is_blank(cells)]
    width = max(len(header.names), min(sizes) if len(sizes) > 1 else 0)

    def rows() -> Generator[Row, None, None]:
        with closing(_lines(path, dataset, separator)) as lines:
            yield from rows_below(header, columns, lines, width)

    return RowSource(rows, separator == ";", header.near_misses(columns))


def _merit(header: HeaderRow | None) -> tuple[int, int]:
    return (header.found, len(header.names)) if header else (-1, 0)


def _head(path: Path, dataset: Dataset, separator: str) -> list[Line]:
    with closing(_lines(path, dataset, separator, strict=False)) as lines:
        return list(islice(lines, HEAD_ROWS))


def _lines(path: Path, dataset: Dataset, separator: str, *, strict: bool = True) -> Generator[Line, None, None]:
    with opened(path, dataset) as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict)
        for number in count(1):
            start = reader.line_num
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                if not strict:
                    return
                if "expected after" not in str(error) or reader.line_num > start + 1:
                    raise Unreadable("bad_file", f"Row {number} of `{dataset.file}` {_cause(error)}.") from None
                yield number, [], 'has text after a closing quote. Inside quotes, a quote is written `""`'
            else:
                yield number, list(map(str.strip, cells)), ""


def _cause(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"has a cell of more than {csv.field_size_limit():,} characters, or a quote that is never closed"
    return "opens a quote that is never closed"
