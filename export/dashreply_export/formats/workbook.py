"""Reads the rows of xlsx files as a spreadsheet displays them."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, time
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

import openpyxl
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from dashreply.errors import InputError


class FailedFormula(str):
    """A formula cell that has an error value, such as #NAME?, or no cached result."""


class HiddenText(str):
    """A cell of a row that is hidden, manually or by a filter."""


class StruckText(str):
    """A cell whose whole text is struck through."""


class PartlyStruckText(str):
    """A cell of which some text is struck through."""


class _Layout(NamedTuple):
    hidden_rows: set[int]
    merged_cells: dict[int, list[tuple[int, int]]]  # by first row: the column index and the last row of each range
    struck_cells: dict[int, list[int]]  # by row: the column indices of inline strings that have a struck run


@contextmanager
def open_sheets(path: Path) -> Iterator[dict[str, Iterator[list[str]]]]:
    """Yield the rows of each visible sheet, by title."""
    with closing(_open_workbook(path, data_only=False)) as workbook:
        yield {sheet.title: _iter_rows(path, sheet) for sheet in workbook.worksheets if sheet.sheet_state == "visible"}


def _open_workbook(path: Path, data_only: bool) -> Any:
    with _convert_errors(path):
        workbook = openpyxl.load_workbook(path, read_only=True, data_only=data_only, rich_text=True)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs record them incorrectly, which would truncate the table
    return workbook


@contextmanager
def _convert_errors(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, validation lists and other unread features
            yield
    except Exception as error:  # zipfile, zlib, the XML parser and openpyxl each raise their own exception types
        cause = getattr(error, "strerror", None) or "not a readable xlsx file; save it again, with no password"
        raise InputError(f"{path}: {cause}") from error


def _iter_rows(path: Path, sheet: Any) -> Iterator[list[str]]:
    """Yield each row's texts. A cell that is merged over several rows is repeated in each that is not empty."""
    with _convert_errors(path):
        layout = _read_layout(sheet)
    merged_texts: dict[int, tuple[str, int]] = {}  # by column index: the text and its last row
    for row, texts in _iter_cell_texts(path, sheet):
        for index in layout.struck_cells.get(row, ()):
            texts[index] = PartlyStruckText(texts[index])
        if any(texts):
            for index, (text, last_row) in merged_texts.items():
                if row <= last_row:
                    texts += [""] * (index + 1 - len(texts))
                    texts[index] = text
        merged_texts |= {i: (texts[i], last_row) for i, last_row in layout.merged_cells.get(row, ()) if i < len(texts)}
        if row in layout.hidden_rows:
            texts = [HiddenText(text) if type(text) is str else text for text in texts]
        yield texts


def _read_layout(sheet: Any) -> _Layout:
    """Scan the sheet's XML: openpyxl's streaming mode omits the layout, and its other mode loads every cell."""
    layout = _Layout(set(), defaultdict(list), defaultdict(list))
    row, cell_reference = 0, ""

    def handle_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal row, cell_reference
        if name.endswith(" c"):
            cell_reference = attributes.get("r", "")
        elif name.endswith(" strike") and cell_reference and attributes.get("val") not in ("0", "false"):
            layout.struck_cells[row].append(range_boundaries(cell_reference)[0] - 1)
        elif name.endswith(" row"):
            row = int(attributes.get("r", row + 1))
            if attributes.get("hidden") in ("1", "true"):
                layout.hidden_rows.add(row)
        elif name.endswith(" mergeCell"):
            first_column, first_row, _, last_row = range_boundaries(attributes["ref"])
            layout.merged_cells[first_row].append((first_column - 1, last_row))

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = handle_element
    with sheet._get_source() as source:
        parser.ParseFile(source)
    return layout


def _iter_cell_texts(path: Path, sheet: Any) -> Iterator[tuple[int, list[str]]]:
    # openpyxl gives either formulas or cached results, and a missing result is indistinguishable from an empty cell.
    rows, result_rows = enumerate(sheet.iter_rows(), 1), enumerate(_iter_result_rows(path, sheet.title), 1)
    while True:
        with _convert_errors(path):
            row, cells = next(rows, (0, None))
            if cells is None:
                return
            results = cells
            if any(cell.data_type == "f" for cell in cells):
                results = next(result_cells for result_row, result_cells in result_rows if result_row == row)
            texts = [*map(_read_cell, cells, results)]
        yield row, texts


def _iter_result_rows(path: Path, title: str) -> Iterator[Any]:
    with closing(_open_workbook(path, data_only=True)) as workbook:
        yield from workbook[title].iter_rows()


def _read_cell(cell: Any, result: Any) -> str:
    if result.data_type == "e" or (cell.data_type == "f" and (result.data_type, result.value) == ("n", None)):
        return FailedFormula("#")
    if not (text := _format_value(result)):
        return text
    runs = result.value if isinstance(result.value, CellRichText) else [text]
    struck = [(run if isinstance(run, TextBlock) else cell).font.strike for run in runs if str(run).strip()]
    return text if not any(struck) else StruckText(text) if all(struck) else PartlyStruckText(text)


def _format_value(cell: Any) -> str:
    """Return the displayed text of `cell`: a spreadsheet stores "007", "6:30" and "100%" as formatted numbers."""
    value = cell.value
    if value is None or isinstance(value, str | CellRichText):
        return str(unescape(str(value or "")))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, time):
        hour, suffix = (value.hour % 12 or 12, f" {value:%p}") if "AM/PM" in cell.number_format else (value.hour, "")
        return f"{hour}:{value:%M}{suffix}"
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    if cell.number_format.endswith("%"):
        return f"{value * 100:.15g}%"
    width = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
    return (str(value) if isinstance(value, int) else f"{value:.15g}").zfill(width)
