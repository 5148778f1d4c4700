"""Readers for users' text files: lines, JSON and tab-separated tables. An error names the file and the row."""

import json
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import webencodings

from dashreply.errors import InputError

MAX_LINES_PER_CELL = 50
_CHUNK_BYTES = 1 << 16
_MAX_LINE_LENGTH = 4 << 20
_MAX_JSON_ELEMENTS = 100_000  # a decoded element takes up to 20 times its text
_ZIP_SIGNATURE = b"PK\x03\x04"

_LINE_END = re.compile(r"\r\n|\r|\n")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_JSON_ELEMENT = re.compile(_JSON_STRING.pattern + r'|[\[{]|[^\s"\[\]{},:]++')
_TAB_CELL = re.compile(r'(?:"((?:[^"]|"")*+)"|([^\t]*))\t')
_UNCLOSED_CELL = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+$')
_CELL_CONTINUATION = re.compile(r'(?:[^"\t]|"")*+')
_CELL_END = re.compile(r'(?:[^"\t]|"")*+"(?:\t|$)')


def describe_path(path: str | Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def locate_errors(path: str | Path, row: int) -> Iterator[None]:
    """Prefix any InputError with `path` and `row`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{describe_path(path)}, row {row}: {error}") from error


def read_text(path: str | Path) -> Iterator[str]:
    """Yield the text of `path` in chunks, decoded as UTF-8 or, by its BOM, UTF-16. `-` is standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else Path(path).open("rb") as file:
            chunks = iter(partial(file.read1, _CHUNK_BYTES), b"")  # type: ignore[union-attr]
            if (first_chunk := next(chunks, b"")).startswith(_ZIP_SIGNATURE):
                raise InputError(f"{describe_path(path)}: a workbook (.xlsx) or other ZIP file; save it as UTF-8 text")
            yield from webencodings.iter_decode(chain([first_chunk], chunks), "utf-8", errors="strict")[0]
    except OSError as error:
        raise InputError(f"{describe_path(path)}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise InputError(f"{describe_path(path)}: not UTF-8 text; save it as UTF-8") from None


def read_lines(path: str | Path) -> Iterator[str]:
    """Yield each line of `path` as soon as it is complete, so that a pipe is processed line by line."""
    partial_line, follows_return = "", False
    for chunk in read_text(path):
        if "\0" in chunk:
            raise InputError(f"{describe_path(path)}: not UTF-8 text; save it as UTF-8")
        *lines, partial_line = _LINE_END.split(partial_line + (chunk.removeprefix("\n") if follows_return else chunk))
        follows_return = chunk.endswith("\r")
        yield from lines
        if len(partial_line) > _MAX_LINE_LENGTH:
            raise InputError(f"{describe_path(path)}: a line exceeds the limit of {_MAX_LINE_LENGTH:,} characters")
    if partial_line:
        yield partial_line


def read_json_lines(path: str | Path) -> Iterator[tuple[int, Any]]:
    """Yield the row number and the JSON value of each non-empty line of `path`."""
    for row, line in enumerate(read_lines(path), 1):
        if line.strip():
            with locate_errors(path, row):
                value = parse_json(line)
            yield row, value


def parse_json_documents(path: str | Path, numbered_lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    """Yield the first row and the value of each JSON document in `numbered_lines`, as soon as its brackets close."""
    lines: list[str] = []
    first_row = depth = length = 0
    for row, line in numbered_lines:
        first_row = first_row if lines else row
        lines.append(line)
        structure = _JSON_STRING.sub("", line)
        depth += structure.count("{") + structure.count("[") - structure.count("}") - structure.count("]")
        length += len(line)
        if length > _MAX_LINE_LENGTH:
            raise InputError(
                f"{describe_path(path)}, row {first_row}: exceeds the limit of {_MAX_LINE_LENGTH:,} characters"
            )
        if depth <= 0:
            with locate_errors(path, first_row):
                value = parse_json("\n".join(lines))
            yield first_row, value
            lines, depth, length = [], 0, 0
    if lines:
        raise InputError(f"{describe_path(path)}, row {first_row}: not valid JSON (a bracket or a string is unclosed)")


def parse_json(text: str) -> Any:
    if len(text) > _MAX_JSON_ELEMENTS and any(islice(_JSON_ELEMENT.finditer(text), _MAX_JSON_ELEMENTS, None)):
        raise InputError(f"the JSON exceeds the limit of {_MAX_JSON_ELEMENTS:,} elements")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON ({getattr(error, 'msg', 'too large or too deeply nested')})") from None


def get_json_field(record: object, name: str) -> Any:
    if not isinstance(record, dict) or name not in record:
        raise InputError(f'expected a JSON object with the key "{name}"')
    return record[name]


def split_tab_cells(row: str) -> list[str]:
    """Return the cells of `row`. As in Excel, a quotation mark is literal unless the whole cell is validly quoted."""
    return [unquoted or quoted.replace('""', '"') for quoted, unquoted in _TAB_CELL.findall(row + "\t")]


def split_tab_rows(lines: Iterable[str]) -> Iterator[list[str]]:
    """Yield the cells of each row in `lines`. A quoted cell may span lines."""
    remaining, lookahead = iter(lines), deque[str]()
    while (row := lookahead.popleft() if lookahead else next(remaining, None)) is not None:
        while '"' in row and _UNCLOSED_CELL.search(row):
            lookahead.extend(islice(remaining, MAX_LINES_PER_CELL - len(lookahead)))
            # Only a cell without a tab may span lines; otherwise two stray quotation marks would merge whole rows.
            end = next((index for index, line in enumerate(lookahead) if not _CELL_CONTINUATION.fullmatch(line)), None)
            if end is None or not _CELL_END.match(lookahead[end]):
                break
            row = "\n".join([row, *(lookahead.popleft() for _ in range(end + 1))])
        yield split_tab_cells(row) if '"' in row else row.split("\t")


def read_columns(path: str | Path, *columns: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the row number and the `columns` of each non-empty row below the header of a tab-separated table."""
    indices: list[int] = []
    for row, cells in enumerate(split_tab_rows(read_lines(path)), 1):
        if not indices:
            with locate_errors(path, row):
                indices = _find_columns(cells, columns)
        elif any(map(str.strip, cells)):
            if len(cells) <= max(indices):
                raise InputError(f"{describe_path(path)}, row {row}: too few cells; they must be separated by tabs")
            yield row, [cells[index] for index in indices]
    if not indices:
        raise InputError(f"{describe_path(path)}: no header row with the tab-separated columns {' and '.join(columns)}")


def _find_columns(cells: list[str], columns: tuple[str, ...]) -> list[int]:
    """Return the index of each of `columns` in `cells`, or an empty list if `cells` is not the header row."""
    names = [cell.strip().casefold() for cell in cells]
    if set(columns) <= set(names):
        return [names.index(column) for column in columns]
    for separator, label in ((",", "commas"), (";", "semicolons")):
        if len(names) == 1 and set(columns) <= {name.strip('" ') for name in names[0].split(separator)}:
            raise InputError(f"the columns are separated by {label}; save the table as tab-separated text")
    return []
