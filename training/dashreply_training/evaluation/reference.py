"""The reference grouping: the group that is taken as true for each template."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path

from dashreply.errors import InputError
from dashreply_export.formats.table_file import read_table
from dashreply_training.evaluation.metrics import Row

_ASCII_PUNCTUATION = str.maketrans("’‘ʼ´`“”„–—", "'''''\"\"\"--")


class TemplateIndex:
    """Finds the row of a template whose typography may differ from the row's `text`."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._by_text = {row["text"]: row for row in rows}
        self._by_normalised_text = {_normalise_typography(text): row for text, row in self._by_text.items()}

    def find_row(self, text: str) -> Row | None:
        """Return the row with exactly `text`, else one that differs only in case, spacing or punctuation style."""
        return self._by_text.get(text) or self._by_normalised_text.get(_normalise_typography(text))


def _normalise_typography(text: str) -> str:
    """A closing question mark is kept, because it changes the meaning."""
    text = unicodedata.normalize("NFKC", text.translate(_ASCII_PUNCTUATION)).casefold()
    return " ".join(text.split()).rstrip(".! ")


def read_reference_groups(path: Path) -> list[Row]:
    """Return the rows of the table at `path` that have a `text` and a `group`, with their `family` if it has one."""
    table = read_table(path, ("text", "group"), ("family",))
    rows = [{name: cell.strip() for name, cell in cells.items()} for _, cells in table]
    if not (labelled_rows := [row for row in rows if row["text"] and row["group"]]):
        raise InputError(f"{path}: there are no labelled rows")
    return labelled_rows


def apply_reference_groups(texts_and_groups: Iterable[tuple[str, str]], reference: list[Row]) -> list[Row]:
    """Return `reference`, plus a row for each text with its reference group, or with its own if it has none."""
    index = TemplateIndex(reference)
    rows = [{**(index.find_row(text) or {"group": group}), "text": text} for text, group in texts_and_groups]
    return [*{row["text"]: row for row in reference + rows}.values()]
