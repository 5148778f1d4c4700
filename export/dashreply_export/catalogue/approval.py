"""Decides which rows of a catalogue table may be exported."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter

from dashreply_export.formats.problems import Problems
from dashreply_export.formats.table_file import Row
from dashreply_export.formats.table_words import get_words, normalise_cell
from dashreply_export.formats.workbook import HiddenText, PartlyStruckText, StruckText

APPROVED, REJECTED = "yes", "no"

_YES_WORDS, _NO_WORDS = get_words("approval", "yes"), get_words("approval", "no")


def normalise_approval(rows: Iterable[Row], errors: Problems, warnings: Problems) -> Iterator[Row]:
    """Yield `rows` with stripped cells, and "approved" set to APPROVED, REJECTED or, if undecided, its own text.

    A hidden or partly struck row is an error, since it is ambiguous: a filter also hides rows that are to be kept.
    """
    for row, cells in rows:
        mark = cells.get("approved", APPROVED).strip()
        word = normalise_cell(mark).rstrip(".!")
        if word in _NO_WORDS:
            mark = REJECTED
        elif word not in _YES_WORDS:
            if word:
                warnings.add(row, f'left out: "approved" is {mark[:40]!r}, not "yes" or "no"', "unknown_approval")
        elif any(isinstance(cells.get(column), StruckText) for column in ("text", "approved")):
            warnings.add(row, 'left out: it is struck through; delete it, or set "approved" to "no"', "struck_row")
            mark = REJECTED
        else:
            _check_formatting(row, cells, errors)
            mark = APPROVED
        yield row, {column: cell.strip() for column, cell in cells.items()} | {"approved": mark}


def _check_formatting(row: int, cells: dict[str, str], errors: Problems) -> None:
    if struck := [column for column, cell in cells.items() if isinstance(cell, StruckText | PartlyStruckText)]:
        errors.add(row, f'"{struck[0]}" has struck-through text; delete that text, or remove the strike')
    elif any(isinstance(cell, HiddenText) for cell in cells.values()):
        errors.add(row, 'the row is hidden or filtered out; show it, delete it, or set "approved" to "no"')


def split_by_approval(
    rows: list[Row], warnings: Problems, get_text: Callable[[dict[str, str]], str] = itemgetter("text")
) -> tuple[list[Row], list[Row]]:
    """Return the approved `rows` and the others. A text, as `get_text` reads it, that any row rejects is left out."""
    rejecting_rows = {_normalise_text(get_text(cells)): row for row, cells in rows if cells["approved"] == REJECTED}
    rejecting_rows.pop("", None)  # an approved row with no text is an error, not a conflict
    approved, unapproved = [], []
    for row, cells in rows:
        if cells["approved"] != APPROVED:
            unapproved.append((row, cells))
        elif rejecting_row := rejecting_rows.get(_normalise_text(get_text(cells))):
            message = f"left out: row {rejecting_row} rejects the same text; delete one of the two rows"
            warnings.add((row, rejecting_row), message, "conflicting_approval")
            unapproved.append((row, cells))
        else:
            approved.append((row, cells))
    return approved, unapproved


def _normalise_text(text: str) -> str:
    """Remove the differences that a reviewer cannot see or does not intend: spacing and apostrophe style."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").split())
