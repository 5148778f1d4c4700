"""Collects the errors or warnings of one file, so that they are reported together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from dashreply.errors import InputError
from dashreply.io.files import describe_path

_MAX_LISTED = 200


class Problem(NamedTuple):
    source: str  # the file's name
    rows: tuple[int, ...]  # the row that it concerns, then any related ones; empty for a sheet or a bundle
    kind: str  # identifies a warning for programs; empty for an error
    message: str

    def __str__(self) -> str:
        return f"{self.source}, row {self.rows[0]}: {self.message}" if self.rows else f"{self.source}: {self.message}"


class Problems(list[Problem]):
    def __init__(self, path: str | Path) -> None:
        self._source = describe_path(path)

    def add(self, rows: int | Sequence[int], message: str, kind: str = "") -> None:
        self.append(Problem(self._source, (rows,) if isinstance(rows, int) else tuple(rows), kind, message))

    @contextmanager
    def catch_errors(self, row: int) -> Iterator[None]:
        """Record an InputError for `row` instead of propagating it."""
        try:
            yield
        except InputError as error:
            self.add(row, str(error))

    def raise_if_any(self) -> None:
        if self:
            raise InputError("\n".join(format_problems(self)))


def format_problems(problems: Sequence[Problem]) -> list[str]:
    """Return a line for each of the first _MAX_LISTED `problems` in row order, and a count of the rest."""
    lines = [*map(str, sorted(problems)[:_MAX_LISTED])]
    omitted_count = len(problems) - len(lines)
    return [*lines, f"{problems[0].source}: and {omitted_count:,} more"] if omitted_count else lines
