"""Reads and writes every workstation table: xlsx, CSV and TSV, as people and spreadsheets save them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from dashreply.errors import InputError
from dashreply.io.files import read_lines
from dashreply_export.formats.delimited import encode_rows, split_rows
from dashreply_export.formats.headers import (
    Header,
    Schema,
    describe_missing_header,
    iter_header_candidates,
    iter_header_errors,
    select_header,
)
from dashreply_export.formats.outputs import check_replaceable
from dashreply_export.formats.problems import Problems
from dashreply_export.formats.workbook import FailedFormula, open_sheets
from dashreply_export.formats.workbook_writer import encode_workbook
from dashreply_export.formats.writing import write_atomically

type Row = tuple[int, dict[str, str]]
type _Table = tuple[Header, Iterable[list[str] | None]]

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_UNSUPPORTED_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers", ".doc", ".docx", ".rtf", ".pdf", ".json", ".jsonl")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_HEADER_SEARCH_ROWS = 50
_AUXILIARY_SHEET_PREFIXES = ("slots", "note", "read")  # "Read me"


def read_table(
    path: str | Path, required: Sequence[str], optional: Sequence[str] = (), plain_column: str | None = None
) -> Iterator[Row]:
    """Yield each non-empty row's number, as a spreadsheet shows it, and its unstripped cells by column name.

    An `optional` column that the file lacks is absent from the cells. With `plain_column`, a text file with no header
    is read as that one column. Malformed rows are raised together, after the last valid one.
    """
    errors = Problems(path)
    yield from iter_valid_rows(path, Schema(required, optional), plain_column, errors, Problems(path))
    errors.raise_if_any()


def iter_valid_rows(
    path: str | Path,
    schema: Schema,
    plain_column: str | None,
    errors: Problems,
    warnings: Problems,
    sheet_title: str | None = None,
) -> Iterator[Row]:
    """Like `read_table`, but add malformed rows to `errors`, and sheets that are not read to `warnings`.

    With `sheet_title`, in lower case, only that sheet of a workbook is read.
    """
    suffix = Path(path).suffix.lower()
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise InputError(f"{path}: a {suffix} file cannot be read as a table; save it as xlsx or as CSV UTF-8")
    if suffix in _WORKBOOK_SUFFIXES:
        with open_sheets(Path(path)) as sheets:
            selected = {title: rows for title, rows in sheets.items() if sheet_title in (None, title.strip().lower())}
            table = _select_sheet(selected, schema, errors, warnings)
            yield from _iter_data_rows(table, schema, errors)
        return
    lines = read_lines(path)
    head = list(islice(lines, _HEADER_SEARCH_ROWS))
    candidates = [
        header
        for delimiter in "\t,;"
        for header in iter_header_candidates(split_rows(head, delimiter), schema, delimiter)
    ]
    may_be_plain = plain_column and suffix not in (".csv", ".tsv") and not _is_mostly_tabbed(head)
    if header := select_header((one for one in candidates if not may_be_plain or _is_header_line(one, head)), schema):
        yield from _iter_data_rows((header, split_rows(chain(head, lines), header.delimiter)), schema, errors)
    elif plain_column and may_be_plain:
        yield from ((row, {plain_column: line}) for row, line in enumerate(chain(head, lines), 1) if line.strip())
    else:
        errors.add(*describe_missing_header(candidates, schema))
        errors.raise_if_any()


def has_sheet(path: Path, title: str) -> bool:
    """Return whether `path` is a workbook with a visible sheet whose title in lower case is `title`."""
    if path.suffix.lower() not in _WORKBOOK_SUFFIXES:
        return False
    with open_sheets(path) as sheets:
        return any(other.strip().lower() == title for other in sheets)


def _select_sheet(
    sheets: dict[str, Iterator[list[str]]], schema: Schema, errors: Problems, warnings: Problems
) -> _Table:
    """Return the one sheet that has the header. A second one is an error, since it may or may not be meant."""
    tables: dict[str, _Table] = {}
    all_candidates: list[Header] = []
    for title, rows in sheets.items():
        head = list(islice(rows, _HEADER_SEARCH_ROWS))
        candidates = [*iter_header_candidates(head, schema)]
        all_candidates += candidates
        if header := select_header(candidates, schema):
            tables[title] = header, chain(head, rows)
        elif candidates and not title.casefold().startswith(_AUXILIARY_SHEET_PREFIXES):
            advice = 'move its rows to the table, or else hide it or start its name with "notes"'
            warnings.add((), f"the sheet {title!r} has no header and is not read; {advice}", "unread_sheet")
    if not tables:
        errors.add(*describe_missing_header(all_candidates, schema))
    for title in [*tables][1:]:
        advice = f"move its rows to the sheet {next(iter(tables))!r}, or hide it to leave them out"
        errors.add((), f"the sheet {title!r} holds a second table; {advice}")
    errors.raise_if_any()
    return next(iter(tables.values()))


def _is_mostly_tabbed(lines: list[str]) -> bool:
    non_empty = [line.strip() for line in lines if line.strip()]
    return 2 * sum("\t" in line for line in non_empty) > len(non_empty)


def _is_header_line(header: Header, lines: list[str]) -> bool:
    """Distinguish `header` from a line of a plain list such as "Call, text, whatever" or "Text?"."""
    line, preceding = lines[header.row - 1], [line for line in lines[: header.row - 1] if line.strip()]
    follows_title = len(preceding) <= 1 or (len(preceding) <= 3 and not lines[header.row - 2].strip())
    is_prose = f"{header.delimiter} " in line or line.rstrip().endswith("?")
    return header.match_count > 1 or (follows_title and not is_prose)


def _iter_data_rows(table: _Table, schema: Schema, errors: Problems) -> Iterator[Row]:
    header, rows = table
    for message in iter_header_errors(header, schema):
        errors.add(header.row, message)
    errors.raise_if_any()
    indices = {column: header.names.index(column) for column in schema.columns if column in header.names}
    for row, cells in enumerate(islice(rows, header.row, None), header.row + 1):
        if cells is None:
            errors.add(row, "a quotation mark is not closed at the end of its cell; write one inside a cell twice")
        elif header.delimiter in (",", ";") and "".join(cells[len(header.names) :]).strip():
            errors.add(row, f'more cells than the header; put a text that holds "{header.delimiter}" in quotes')
        else:
            named = {column: cells[index] if index < len(cells) else "" for column, index in indices.items()}
            if failed := [column for column, cell in named.items() if isinstance(cell, FailedFormula)]:
                errors.add(row, f'"{failed[0]}" holds a formula with no result; type an apostrophe before the text')
            elif any(map(str.strip, named.values())):
                yield row, named


def check_table_name(path: Path) -> None:
    """Raise InputError unless the suffix of `path` names a format that `write_table` supports."""
    if path.suffix.lower() not in (*_DELIMITERS, ".xlsx"):
        raise InputError(f"{path}: the name of a table must end in .xlsx, .csv or .tsv")


def encode_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> bytes:
    """Return the table as CSV, TSV or xlsx, by the suffix of `path`. `read_table` restores every text exactly."""
    check_table_name(path)
    delimiter = _DELIMITERS.get(path.suffix.lower())
    return encode_rows(chain([header], rows), delimiter) if delimiter else encode_workbook({"Sheet": (header, rows)})


def write_table(
    path: str | Path, header: Sequence[str], rows: Iterable[Sequence[str | float]], *, overwrite: bool = False
) -> None:
    """Write the result of `encode_table` atomically. A different existing file is replaced only with `overwrite`."""
    content = encode_table(Path(path), header, rows)
    check_replaceable(Path(path), content, overwrite=overwrite)
    write_atomically(Path(path), content)
