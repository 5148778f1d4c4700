"""An append-only JSON Lines file, from which an interrupted run can resume."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dashreply.errors import InputError


def recover_rows(path: Path) -> list[dict[str, Any]]:
    """Return the rows at `path`, and truncate a partial last line."""
    if not path.exists():
        return []
    complete_lines, newline, partial_line = path.read_bytes().rpartition(b"\n")
    # Validate before truncating, so that an unrelated file is never modified.
    rows = [_parse_line(line, path, line_number) for line_number, line in enumerate(complete_lines.splitlines(), 1)]
    if partial_line:
        if not partial_line.startswith(b"{"):
            raise _build_format_error(path, len(rows) + 1)
        with path.open("r+b") as file:
            file.truncate(len(complete_lines) + len(newline))
    return rows


def append_row(path: Path, row: Mapping[str, Any]) -> None:
    """Append `row` to `path`, and flush it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8", newline="\n") as file:
        file.write(json.dumps(row, ensure_ascii=False) + "\n")


def _parse_line(line: bytes, path: Path, line_number: int) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except ValueError:
        raise _build_format_error(path, line_number) from None
    if not isinstance(row, dict) or "hypotheses" not in row:
        raise _build_format_error(path, line_number)
    return row


def _build_format_error(path: Path, line_number: int) -> InputError:
    return InputError(f"{path}, row {line_number}: not the simulator's output; choose another file")
