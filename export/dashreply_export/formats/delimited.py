"""Reads and writes the rows of CSV and TSV files."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from dashreply.errors import InputError
from dashreply.io.files import MAX_LINES_PER_CELL, split_tab_rows

# A spreadsheet evaluates a cell with this prefix unless an apostrophe precedes it. Existing apostrophes
# are escaped too, so that removing one always restores the text.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r\n])")
# Where the semicolon is the separator, a spreadsheet would start a new cell, and so a formula, after a bare one.
_NEEDS_QUOTES = re.compile(r"^ |[;\t]\s*[=+\-@]")


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str] | None]:
    """Yield the cells of each row, or None for a row with unbalanced quotation marks."""
    rows = split_tab_rows(lines) if delimiter == "\t" else _split_csv_rows(lines, delimiter)
    for cells in rows:
        yield cells and [cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell for cell in cells]


def _split_csv_rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str] | None]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        try:
            yield from reader
            return
        except csv.Error:
            yield None


def encode_rows(rows: Iterable[Sequence[str | float]], delimiter: str) -> bytes:
    """Return the content of a CSV or TSV file in which no cell is evaluated as a formula."""
    buffer = io.StringIO(newline="")
    minimal_writer, quoting_writer = (
        csv.writer(buffer, delimiter=delimiter, lineterminator="\n", quoting=quoting)
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    )
    for row in rows:
        cells = [_escape_formula(cell) if isinstance(cell, str) else str(cell) for cell in row]
        if delimiter == "\t" and any("\n" in cell and not _may_span_lines(cell) for cell in cells):
            raise InputError("a cell has line breaks that a TSV file cannot hold; write .csv or .xlsx")
        (quoting_writer if any(map(_NEEDS_QUOTES.search, cells)) else minimal_writer).writerow(cells)
    # Excel decodes a CSV file without a byte order mark in a legacy code page.
    return buffer.getvalue().encode("utf-8" if delimiter == "\t" else "utf-8-sig")


def _escape_formula(text: str) -> str:
    return "'" * bool(_FORMULA.match(text)) + re.sub(r"\r\n?", "\n", text)


def _may_span_lines(cell: str) -> bool:
    return "\t" not in cell and cell.count("\n") <= MAX_LINES_PER_CELL
