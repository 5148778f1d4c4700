"""Loads, validates and stores the value lists of custom slots."""

from collections.abc import Iterator
from pathlib import Path

from dashreply import limits
from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import pack_tables
from dashreply.errors import InputError
from dashreply.io.files import describe_path
from dashreply.io.formatting import sanitise_line
from dashreply.phonetics.lexicon import Lexicon
from dashreply.slots.registry import BUILT_IN_TYPES
from dashreply.slots.value_lists import (
    LISTS_SECTION,
    ListValue,
    SlotLists,
    build_list_tables,
    pronounce_words,
    read_list_tables,
)
from dashreply.text.tokeniser import SLOT, tokenise
from dashreply_export.catalogue.approval import normalise_approval, split_by_approval
from dashreply_export.formats.headers import Schema
from dashreply_export.formats.problems import Problems
from dashreply_export.formats.table_file import Row, has_sheet, iter_valid_rows
from dashreply_export.formats.writing import read_models

LISTS_SECTION_NAME, SHEET_TITLE = f"{LISTS_SECTION}.msgpack", "slots"
LIST_COLUMNS = ("slot", "value", "heard_as")

_SCHEMA = Schema(LIST_COLUMNS[:2], [LIST_COLUMNS[2], "approved"])


def get_companion_path(catalogue_path: Path) -> Path:
    """Return the path of the lists of a catalogue that is not a workbook: replies.slots.csv for replies.csv."""
    return catalogue_path.with_suffix(f".{SHEET_TITLE}{catalogue_path.suffix}")


def load_attached_lists(catalogue_path: Path, warnings: Problems) -> SlotLists:
    """Return the lists of the "slots" sheet of the workbook at `catalogue_path`, or else of its companion file."""
    if has_sheet(catalogue_path, SHEET_TITLE):
        return load_slot_lists(catalogue_path, warnings)
    has_companion = catalogue_path.is_file() and get_companion_path(catalogue_path).is_file()
    return load_slot_lists(get_companion_path(catalogue_path), warnings) if has_companion else {}


def load_slot_lists(path: Path, all_warnings: Problems) -> SlotLists:
    """Return the lists of the table at `path`, by marker. Raise one InputError that lists every invalid row."""
    sheet_title = SHEET_TITLE if has_sheet(path, SHEET_TITLE) else None
    source = f'{path}, sheet "{sheet_title}"' if sheet_title else path
    errors, warnings = Problems(source), Problems(source)
    rows = normalise_approval(iter_valid_rows(path, _SCHEMA, None, errors, warnings, sheet_title), errors, warnings)
    builder = _ListBuilder(errors, warnings)
    all_rows = [*_limit_rows(source, rows)]
    approved_rows = dict(split_by_approval(all_rows, warnings, _get_qualified_value)[0])
    for row, cells in all_rows:
        with errors.catch_errors(row):
            builder.add_row(row, cells, row in approved_rows)
    slot_lists = builder.build_lists()
    errors.raise_if_any()
    if not slot_lists and not sheet_title:
        raise InputError(f"{describe_path(path)}: there are no slot values")
    all_warnings += warnings
    return slot_lists


def _limit_rows(source: str | Path, rows: Iterator[Row]) -> Iterator[Row]:
    """Yield `rows`, and raise InputError as soon as they exceed the limit, before any slow check."""
    form_count = 0
    for row, cells in rows:
        form_count += 1 + len(_split_aliases(cells))
        if form_count > limits.SLOT_VALUES:
            message = f"too many values and aliases; the limit is {limits.SLOT_VALUES:,}"
            raise InputError(f"{describe_path(source)}, row {row}: {message}")
        yield row, cells


def _get_qualified_value(cells: dict[str, str]) -> str:
    """Return the marker and the value of a row, or an empty string if it has no value."""
    return cells["value"] and f"{_format_marker(cells['slot'])} {cells['value']}"


def _format_marker(cell: str) -> str:
    return f"<{cell.strip('<>').lower()}>"


def _split_aliases(cells: dict[str, str]) -> list[str]:
    return [alias for alias in map(str.strip, cells.get("heard_as", "").split("|")) if alias]


class _ListBuilder:
    def __init__(self, errors: Problems, warnings: Problems) -> None:
        self._errors, self._warnings = errors, warnings
        self._lexicon = Lexicon(read_models().tables("lexicon"))
        self._aliases: dict[str, dict[str, list[str]]] = {}  # by marker, then by value
        self._first_rows: dict[str, int] = {}  # by marker
        self._owners: dict[tuple[object, ...], tuple[str, int]] = {}  # the value and row of each spoken form

    def add_row(self, row: int, cells: dict[str, str], is_approved: bool) -> None:
        marker, value = _parse_marker(cells["slot"]), " ".join(cells["value"].split())
        if marker not in self._aliases and len(self._aliases) == limits.SLOT_LISTS:
            raise InputError(f"too many slots; the limit is {limits.SLOT_LISTS}")
        values = self._aliases.setdefault(marker, {})
        self._first_rows.setdefault(marker, row)
        if not value and (values or _split_aliases(cells)):
            raise InputError('the "value" cell is empty')
        if not value or not is_approved:
            return
        if value in values:
            self._warnings.add(row, f"repeats the value {value!r} of {marker}", "repeated_value")
        aliases = values.setdefault(value, [])
        for form in (value, *_split_aliases(cells)):
            if self._claim_form(marker, form, value, row) and form != value:
                aliases.append(form)

    def build_lists(self) -> SlotLists:
        for marker, values in self._aliases.items():
            if not values:
                self._errors.add(self._first_rows[marker], f"the list of {marker} is empty; add a value, or delete it")
        return {
            marker: [ListValue(value, tuple(aliases)) for value, aliases in values.items()]
            for marker, values in self._aliases.items()
        }

    def _claim_form(self, marker: str, form: str, value: str, row: int) -> bool:
        """Return whether `form` is a new way to say `value`. Raise InputError if it is invalid, or another value's."""
        limits.check_text(form, "a value or an alias", limits.NAME_LENGTH)
        sentence = tokenise(form)
        if SLOT.search(form) or sanitise_line(form) != form:
            raise InputError(f"{form!r} has a slot or a control character, which a value may not have")
        if not any(pronounce_words(sentence, self._lexicon)):
            raise InputError(f"{form!r} has no words that a driver could say in English")
        key = (marker, sentence.words, *(number.amount or number.clock for number in sentence.numbers))
        is_new = key not in self._owners
        owner, owner_row = self._owners.setdefault(key, (value, row))
        if owner != value:
            raise InputError(f"{form!r} would mean both {value!r} and {owner!r} of row {owner_row}; change one")
        return is_new


def _parse_marker(cell: str) -> str:
    if not cell:
        raise InputError('the "slot" cell is empty; write the name of the slot in every row')
    marker = _format_marker(cell)
    if marker in BUILT_IN_TYPES:
        raise InputError(f"{marker} is a built-in slot; give the list another name")
    if not SLOT.fullmatch(marker):
        raise InputError(
            f"{cell[:40]!r} is not a slot name; use up to 31 letters, digits and _, starting with a letter"
        )
    return marker


def iter_list_rows(slot_lists: SlotLists) -> Iterator[list[str]]:
    """Yield the cells of LIST_COLUMNS for each value of `slot_lists`."""
    for marker, values in slot_lists.items():
        yield from ([marker[1:-1], text, " | ".join(aliases)] for text, aliases in values)


def read_slot_lists(sections: Sections) -> SlotLists:
    return read_list_tables(sections.tables(LISTS_SECTION)) if LISTS_SECTION_NAME in sections else {}


def replace_slot_lists(sections: Sections, slot_lists: SlotLists) -> Sections:
    """Return `sections` with `slot_lists` in place of any lists that they have."""
    others = Sections({name: data for name, data in sections.items() if name != LISTS_SECTION_NAME})
    if not slot_lists:
        return others
    tables = build_list_tables(slot_lists, Lexicon(sections.tables("lexicon")))
    return others.with_sections({LISTS_SECTION_NAME: pack_tables(tables)})
