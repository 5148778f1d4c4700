"""The result of an export, and its summary for people and for programs."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dashreply.bundle.reader import Bundle
from dashreply_export.bundling.reachability import Unreachable
from dashreply_export.catalogue.changes import Change
from dashreply_export.catalogue.entries import CatalogueFile, Entry
from dashreply_export.formats.problems import Problem

_MAX_LISTED_CHANGES = 20  # of each kind, in the text summary


@dataclass(frozen=True)
class ExportResult:
    bundle: Bundle
    source: CatalogueFile  # as loaded
    entries: list[Entry]  # as stored, with every id and group
    warnings: list[Problem]
    unreachable: list[Unreachable]
    kept_sections: list[str]  # the custom models of a migrated bundle
    baseline_path: Path | None
    changes: dict[str, list[Change]]  # empty without a baseline

    @property
    def group_count(self) -> int:
        return len({entry.group for entry in self.entries})


def build_json_summary(result: ExportResult, is_written: bool) -> dict[str, object]:
    changes = {kind: [*map(_change_to_data, changes)] for kind, changes in result.changes.items()}
    return {
        "path": str(result.bundle.path),
        "written": is_written,
        "sha256": result.bundle.sha256,
        "bytes": result.bundle.size,
        "templates": len(result.entries),
        "groups": result.group_count,
        "slot_values": {marker[1:-1]: len(values) for marker, values in result.source.slot_lists.items()},
        "unapproved": len(result.source.unapproved_rows),
        "kept_sections": result.kept_sections,
        "warnings": [{"kind": one.kind, "rows": one.rows, "message": one.message} for one in sorted(result.warnings)],
        "changes": changes or None,
    }


def _change_to_data(change: Change) -> dict[str, object]:
    old, new = (entry and {"text": entry.text, "group": entry.group} for entry in (change.old, change.new))
    return {"id": change.entry.id, "old": old, "new": new}


def iter_summary_lines(result: ExportResult) -> Iterator[str]:
    path, unapproved_count = result.bundle.path, len(result.source.unapproved_rows)
    counts = f"{format_count(len(result.entries), 'template')} in {format_count(result.group_count, 'group')}"
    unapproved = f"; {format_count(unapproved_count, 'row')} not approved, and left out" if unapproved_count else ""
    yield f"{path}: {counts}, {result.bundle.size / 1e6:.1f} MB{unapproved}"
    if slot_lists := result.source.slot_lists:
        sizes = (f"{marker} has {format_count(len(values), 'value')}" for marker, values in slot_lists.items())
        yield f"{path}: {', '.join(sizes)}"
    if result.kept_sections:
        yield f"{path}: kept the custom models of the old bundle: {', '.join(result.kept_sections)}"
    if result.baseline_path:
        totals = ", ".join(f"{len(changes):,} {kind}" for kind, changes in result.changes.items())
        yield f"changes since {result.baseline_path}: {totals}"
    for kind, changes in result.changes.items():
        yield from (f"  {kind} {_describe_change(kind, change)}" for change in changes[:_MAX_LISTED_CHANGES])
        if omitted_count := len(changes[_MAX_LISTED_CHANGES:]):
            yield f"  and {omitted_count:,} more {kind}; --json and --report list them all"


def _describe_change(kind: str, change: Change) -> str:
    description = f"{change.entry.id}: {change.entry.text!r}"
    if not (change.old and change.new):
        return description
    if kind == "reworded":
        return f"{description}, was {change.old.text!r}"
    return f"{description}, from {change.old.group!r} to {change.new.group!r}"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
