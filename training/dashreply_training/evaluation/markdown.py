"""Markdown tables with aligned columns, so that they are also legible in a terminal."""

import re
from collections.abc import Iterable, Sequence

# Control characters, line separators and bidirectional overrides, which a terminal would interpret.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_MARKUP_CHARACTER = re.compile(r"[|<\[\\]")


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return `header` and `rows` as a table with escaped cells. None becomes an empty cell."""
    cells = [[_escape_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def _escape_cell(value: object) -> str:
    return "" if value is None else _MARKUP_CHARACTER.sub(r"\\\g<0>", _CONTROL_CHARACTER.sub(" ", str(value)))
