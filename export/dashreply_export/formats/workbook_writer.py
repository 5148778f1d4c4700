"""Writes xlsx files."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from dashreply.errors import InputError

_MAX_ROWS = 1_048_576
_MAX_CELL_LENGTH = 32_767
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_FIXED_TIMESTAMP = datetime(1980, 1, 1)


type Sheet = tuple[Sequence[str], Iterable[Sequence[str | float]]]  # the header and the rows


def encode_workbook(sheets: Mapping[str, Sheet]) -> bytes:
    """Return an xlsx file of `sheets`, by title. It has no timestamps, so the same arguments give the same bytes."""
    workbook = openpyxl.Workbook(write_only=True)
    workbook.properties.created = workbook.properties.modified = _FIXED_TIMESTAMP
    for title, (header, rows) in sheets.items():
        _write_sheet(workbook.create_sheet(title), header, rows)
    timestamped, output = io.BytesIO(), io.BytesIO()
    ExcelWriter(workbook, ZipFile(timestamped, "w", ZIP_DEFLATED)).save()
    with ZipFile(timestamped) as source, ZipFile(output, "w") as archive:
        for name in source.namelist():
            archive.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return output.getvalue()


def _write_sheet(sheet: Any, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    sheet.freeze_panes = "A2"
    for column, name in enumerate(header, 1):
        sheet.column_dimensions[get_column_letter(column)].width = 60 if name == "text" else 20
    header_cells = [_create_cell(sheet, name) for name in header]
    for cell in header_cells:
        cell.font = Font(bold=True)
    with closing(sheet):
        sheet.append(header_cells)
        for row_number, row in enumerate(rows, 2):
            if row_number > _MAX_ROWS:
                raise InputError(f"a sheet holds at most {_MAX_ROWS:,} rows; write .csv")
            sheet.append([_create_cell(sheet, value) for value in row])


def _create_cell(sheet: Any, value: str | float) -> Any:
    if not isinstance(value, str):
        return value
    text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
    if len(text) > _MAX_CELL_LENGTH:
        raise InputError(f"a cell of a sheet holds at most {_MAX_CELL_LENGTH:,} characters; write .csv")
    cell = WriteOnlyCell(sheet, text)
    cell.data_type, cell.number_format = "s", "@"  # the format keeps the cell as text after it is edited
    return cell
