"""Loads a catalogue from a table or a text file, and writes one with its ids and groups."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dashreply import limits
from dashreply.errors import InputError
from dashreply.io.files import describe_path
from dashreply.phonetics.lexicon import Lexicon
from dashreply.slots.registry import check_slot_names
from dashreply.slots.value_lists import SlotLists
from dashreply.text.tokeniser import tokenise
from dashreply_export.catalogue.approval import APPROVED, normalise_approval, split_by_approval
from dashreply_export.catalogue.entries import CatalogueFile, Entry, get_entry_id
from dashreply_export.catalogue.near_duplicates import CloseTo, compute_group_checksums, drop_stale_links
from dashreply_export.catalogue.slot_lists import (
    LIST_COLUMNS,
    SHEET_TITLE,
    get_companion_path,
    iter_list_rows,
    load_attached_lists,
    load_slot_lists,
)
from dashreply_export.formats.headers import Schema
from dashreply_export.formats.outputs import check_replaceable
from dashreply_export.formats.problems import Problems
from dashreply_export.formats.table_file import Row, encode_table, iter_valid_rows
from dashreply_export.formats.workbook_writer import encode_workbook
from dashreply_export.formats.writing import read_models, write_files
from dashreply_export.models.language import is_foreign

_SCHEMA = Schema(["text"], ["approved", "group", "id", "count", "heard_as", "close_to", "close_to_checksum"])
_THOUSANDS = re.compile(r"([1-9]\d{0,2}(?:[,.'’\s]\d{3})+)(?:[.,]0*)?")
_MAX_COUNT = 1e15
_MULTIWORD_SLOT = re.compile(r"<[a-z]+(?:[ -][a-z]+){1,2}>", re.IGNORECASE)


def load_catalogue(path: Path, slots_path: Path | None = None) -> CatalogueFile:
    """Return the approved rows of the file at `path`. Raise one InputError that lists every invalid row.

    A list of the table at `slots_path` replaces the catalogue's own list of the same name.
    """
    errors, warnings = Problems(path), Problems(path)
    slot_lists = {
        **load_attached_lists(path, warnings),
        **(load_slot_lists(slots_path, warnings) if slots_path else {}),
    }
    all_rows = normalise_approval(iter_valid_rows(path, _SCHEMA, "text", errors, warnings), errors, warnings)
    rows, unapproved_rows = split_by_approval([*_limit_rows(path, all_rows)], warnings)
    entries: dict[str, Entry] = {}
    row_numbers: dict[str, int] = {}
    links = defaultdict[str, set[CloseTo]](set)
    for row, cells in rows:
        entry = _parse_entry(row, cells, slot_lists, errors)
        links[entry.group].add(CloseTo(_split_list(cells.get("close_to", "")), cells.get("close_to_checksum", "")))
        if (first_row := row_numbers.setdefault(entry.text, row)) != row:
            message = f"repeats the template of row {first_row}, which is the one kept"
            warnings.add((row, first_row), message, "repeated_template")
            entry = _merge_entries(entries[entry.text], entry)
        entries[entry.text] = entry
    _check_ids(entries.values(), row_numbers, errors)
    errors.raise_if_any()
    if not entries:
        advice = (
            f'none of its {len(unapproved_rows):,} rows is approved; type "yes" in the "approved" column of each one'
            " to keep"
        )
        raise InputError(f"{describe_path(path)}: {advice if unapproved_rows else 'there are no templates'}")
    _check_language(path, row_numbers, warnings)
    return CatalogueFile(
        [*entries.values()],
        drop_stale_links(entries.values(), links),
        [cells for _, cells in unapproved_rows],
        warnings,
        row_numbers,
        slot_lists,
    )


def _limit_rows(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    """Yield `rows`, and raise InputError as soon as the approved ones exceed a limit, before any slow check."""
    template_count = alias_count = 0
    for row, cells in rows:
        if cells["approved"] == APPROVED:
            template_count += 1
            alias_count += len(_split_list(cells.get("heard_as", "")))
        if max(template_count, alias_count) > limits.TEMPLATES:
            subject = "templates" if template_count > alias_count else '"heard_as" variants'
            raise InputError(f"{describe_path(path)}, row {row}: too many {subject}; the limit is {limits.TEMPLATES:,}")
        yield row, cells


def _parse_entry(row: int, cells: dict[str, str], slot_lists: SlotLists, errors: Problems) -> Entry:
    text, heard_as = cells["text"], _split_list(cells.get("heard_as", ""))
    for subject, variant in [("the template", text), *(('a "heard_as" variant', alias) for alias in heard_as)]:
        with errors.catch_errors(row):
            _check_variant(variant, subject, slot_lists)
    for column in ("group", "id"):
        with errors.catch_errors(row):
            limits.check_text(cells.get(column, ""), f"the {column}")
    if (frequency := _parse_count(cells.get("count") or "0")) is None:
        errors.add(row, "the count must be a whole number, 0 or more, or be left empty")
    aliases = tuple(alias for alias in heard_as if alias != text)
    return Entry(text, cells.get("group", ""), cells.get("id", ""), frequency or 0, aliases)


def _parse_count(cell: str) -> float | None:
    """Return the count in `cell`, or None if it is invalid. Counts are integers, so "1.200" and "1,200" are equal."""
    thousands = _THOUSANDS.fullmatch(cell)
    try:
        number = float(re.sub(r"\D", "", thousands[1]) if thousands else cell.replace(",", "."))
    except ValueError:
        return None
    return number if number.is_integer() and 0 <= number <= _MAX_COUNT else None


def _split_list(cell: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, cell.split("|")))))


def _check_variant(text: str, subject: str, slot_lists: SlotLists) -> None:
    check_slot_names(limits.check_text(text, subject), slot_lists)
    if slot := _MULTIWORD_SLOT.search(text):
        check_slot_names(re.sub("[ -]", "_", slot[0]))
    if not tokenise(text).words:
        raise InputError(f"{subject} has no words that a driver could say" if text else 'the "text" cell is empty')


def _merge_entries(first: Entry, repeated: Entry) -> Entry:
    return first._replace(
        group=first.group or repeated.group,
        id=first.id or repeated.id,
        frequency=first.frequency + repeated.frequency,
        heard_as=tuple(dict.fromkeys(first.heard_as + repeated.heard_as)),
    )


def _check_ids(entries: Iterable[Entry], row_numbers: dict[str, int], errors: Problems) -> None:
    first_rows: dict[str, int] = {}
    for entry in entries:
        row = row_numbers[entry.text]
        if (first_row := first_rows.setdefault(get_entry_id(entry), row)) != row:
            errors.add(row, f"has the same id as row {first_row}; change one, or leave it empty")


def _check_language(path: Path, row_numbers: dict[str, int], warnings: Problems) -> None:
    lexicon = Lexicon(read_models().tables("lexicon"))
    rows = [row for text, row in row_numbers.items() if is_foreign(text, lexicon)]
    if 2 * len(rows) > len(row_numbers):
        raise InputError(
            f"{describe_path(path)}, row {rows[0]}: {len(rows):,} of the {len(row_numbers):,} templates are not"
            " English; replies must be English, since a negation in another language is not detected"
        )
    if rows:
        others = f", like {len(rows) - 1:,} more" if rows[1:] else ""
        warnings.add(rows, f"may not be English{others}; a negation in another language is not detected", "language")


def encode_catalogue(path: Path, catalogue: CatalogueFile) -> dict[Path, bytes]:
    """Return the files of `catalogue` as a table at `path`. Unapproved rows come last, with their marks.

    Its slot lists are a second sheet of a workbook, and otherwise a companion file.
    """
    columns = [column for column in _SCHEMA.columns if column != "approved" or catalogue.unapproved_rows]
    checksums = compute_group_checksums(catalogue.entries)

    def get_cells(entry: Entry) -> list[str | float]:
        close_to = catalogue.near_duplicate_groups.get(entry.group, ())
        cells: dict[str, str | float] = {
            "text": entry.text,
            "approved": APPROVED,
            "group": entry.group,
            "id": entry.id,
            "count": round(entry.frequency) or "",
            "heard_as": " | ".join(entry.heard_as),
            "close_to": " | ".join(close_to),
            "close_to_checksum": checksums[entry.group] if close_to else "",
        }
        return [cells[column] for column in columns]

    unapproved = ([cells.get(column, "") for column in columns] for cells in catalogue.unapproved_rows)
    rows: list[Sequence[str | float]] = [*map(get_cells, catalogue.entries), *unapproved]
    list_rows = [*iter_list_rows(catalogue.slot_lists)]
    if list_rows and path.suffix.lower() == ".xlsx":
        return {path: encode_workbook({"replies": (columns, rows), SHEET_TITLE: (LIST_COLUMNS, list_rows)})}
    companion = {get_companion_path(path): encode_table(path, LIST_COLUMNS, list_rows)} if list_rows else {}
    return {path: encode_table(path, columns, rows), **companion}


def write_catalogue(path: Path, catalogue: CatalogueFile, *, overwrite: bool = False) -> None:
    """Write `catalogue` atomically. A different existing file is replaced only with `overwrite`."""
    contents = encode_catalogue(path, catalogue)
    for file_path, content in contents.items():
        check_replaceable(file_path, content, overwrite=overwrite)
    write_files(contents)
