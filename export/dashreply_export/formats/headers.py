"""Finds a table's header row, and detects column names that were probably meant as known ones."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from dashreply_export.formats.table_words import get_words, normalise_cell

_DECORATION = "?:*#_"
_COMMENT_PREFIXES = ("note", "comment")
_MIN_TYPO_LENGTH, _MIN_TYPO_SIMILARITY = 4, 0.85


class Schema(NamedTuple):
    required: Sequence[str]
    optional: Sequence[str]

    @property
    def columns(self) -> list[str]:
        return [*self.required, *self.optional]


class Header(NamedTuple):
    row: int
    cells: list[str]  # as written
    names: list[str]  # normalised
    match_count: int  # of the schema's columns
    delimiter: str  # empty in a workbook

    def has_columns(self, columns: Iterable[str]) -> bool:
        return set(columns) <= set(self.names)


def iter_header_candidates(rows: Iterable[list[str] | None], schema: Schema, delimiter: str = "") -> Iterator[Header]:
    """Yield each non-empty row as a `Header`. "Approved?" and "HeardAs" become "approved" and "heard_as"."""
    spellings = {column.replace("_", ""): column for column in schema.columns}
    for row, cells in enumerate(rows, 1):
        if cells and any(cells):
            names = [normalise_cell(cell).strip(_DECORATION) for cell in cells]
            names = [spellings.get(name, name) for name in names]
            yield Header(row, cells, names, len(set(schema.columns) & set(names)), delimiter)


def select_header(candidates: Iterable[Header], schema: Schema) -> Header | None:
    """Return the first of the `candidates` that have every required column and the most optional ones."""
    complete = (header for header in candidates if header.has_columns(schema.required))
    return max(complete, key=lambda header: (header.match_count, -header.row, len(header.names)), default=None)


def iter_header_errors(header: Header, schema: Schema) -> Iterator[str]:
    """Yield a message for each repeated column, and for each unknown name that resembles an absent column."""
    for column in schema.columns:
        if header.names.count(column) > 1:
            yield f'two columns are named "{column}"; rename one'
    for cell, column in _iter_misnamed_columns(header, schema, schema.optional):
        yield (
            f'the column "{cell}" would be ignored; rename it to "{column}" if it means that,'
            ' or else start its name with "note"'
        )


def describe_missing_header(candidates: Sequence[Header], schema: Schema) -> tuple[int, str]:
    """Return the row number and the error message for a table in which no candidate has the required columns."""
    *others, last = (f'"{column}"' for column in schema.required)
    message = "no header names the " + (f"columns {', '.join(others)} and {last}" if others else f"column {last}")
    for header in sorted(candidates, key=lambda header: (-header.match_count, header.row, -len(header.names))):
        for cell, column in _iter_misnamed_columns(header, schema, schema.required):
            if header.match_count or not cell.endswith((".", "!", "?")):  # otherwise it is a reply: "Text me."
                return header.row, f'{message}; if "{cell}" is the header for "{column}", rename it'
    return 1, f"{message}; add a row that does, above the others"


def _iter_misnamed_columns(header: Header, schema: Schema, columns: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each unknown header cell with the first of the absent `columns` that it resembles."""
    absent_columns = [column for column in columns if column not in header.names]
    for cell, name in zip(header.cells, header.names):
        if name in schema.columns or name.startswith(_COMMENT_PREFIXES):
            continue
        if column := next((column for column in absent_columns if _resembles_column(cell, column)), None):
            yield " ".join(cell.split()), column


def _resembles_column(cell: str, column: str) -> bool:
    """Return whether `cell` is a synonym or a misspelling of `column`, or contains its name."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).casefold())
    name = "_".join(words)
    if re.search(rf"(?:^|_){column}s?(?:_|$)", name):
        return True
    synonyms = get_words("column_synonyms", column)
    if name in synonyms or (len(words) > 1 and all(word in synonyms or len(word) <= 3 for word in words)):
        return not synonyms.isdisjoint([name, *words])  # "Approval status", "OK (y/n)"
    return len(column) >= _MIN_TYPO_LENGTH and (
        sorted(name) == sorted(column) or SequenceMatcher(None, name, column).ratio() >= _MIN_TYPO_SIMILARITY
    )
