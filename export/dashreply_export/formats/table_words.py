"""The word lists of data/tables.toml, and the normal form in which cells are compared with them."""

import tomllib
from pathlib import Path

TABLE_DATA = tomllib.loads((Path(__file__).parents[1] / "data/tables.toml").read_text("utf-8"))
_SEPARATORS = str.maketrans("-", " ", "\ufeff\u200b\ufe0f")


def get_words(table: str, key: str) -> frozenset[str]:
    """Return the words under `key` of `table`; empty if there is no such key."""
    return frozenset(TABLE_DATA[table].get(key, "").split())


def normalise_cell(cell: str) -> str:
    """Return `cell` in lower case, with underscores between its words and without invisible characters."""
    return "_".join(cell.translate(_SEPARATORS).casefold().split())
