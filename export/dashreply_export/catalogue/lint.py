"""Warns about templates that would be sent differently from how their author expects."""

import re
from collections.abc import Iterator, Mapping

from dashreply.io.formatting import sanitise_line
from dashreply.semantics.analysis import AUXILIARIES, COURTESIES, NEGATIONS, NO, PERSONS, YES
from dashreply.slots.registry import get_slot_type
from dashreply.text.tokeniser import SLOT, tokenise
from dashreply_export.catalogue.entries import CatalogueFile, Entry
from dashreply_export.formats.problems import Problems
from dashreply_export.formats.table_words import TABLE_DATA, get_words, normalise_cell

_PLACEHOLDER = re.compile(
    r"""\$?\{+[^{}]{0,30}\}+ | \[+\s*(?:[^\W_][^][]{0,30}|[.…_]*)\]+  # {name}, ${name}, [day]
      | <<[^<>]*>> | «\w+» | \((?i:name|time|place|date|day|number|address|insert\b[^()]*)\)
      | (?<![\d%])%(?:\w+%|(?:\d+\$)?(?:\.?\d+)?[sdif@](?!\w)|\d(?!\w)) | \$[A-Z_a-z]{3,}  # %name%, %d, %1$s, $NAME
      | _{2,} | \bXX+\b(?=[ ][a-z]) | \bTODO\b""",
    re.VERBOSE,
)
_GSM_BASIC, _GSM_EXTENDED = frozenset(TABLE_DATA["sms"]["basic"]), frozenset(TABLE_DATA["sms"]["extended"])
_GSM_LIMIT, _UCS2_LIMIT = 160, 70
_LABELS = get_words("rows", "labels")
_HEADING_MARKUP = re.compile(r"^(?:#+ |([-=*_~])\1)|^[^<]*[^\W\d]:$")
_REPLY_WORDS = frozenset([*AUXILIARIES, *COURTESIES, *NEGATIONS, *NO, *PERSONS, *YES])
_MAX_HEADING_WORDS = 4
_MIN_CONVENTION_FRACTION = 0.75


def lint_catalogue(catalogue: CatalogueFile, warnings: Problems) -> None:
    """Add a warning for each stray placeholder or control character, text over one SMS segment, and heading."""
    longest_values = {
        marker: max((text for text, _ in values), key=len) for marker, values in catalogue.slot_lists.items()
    }
    for entry in catalogue.entries:
        rows = catalogue.get_rows(entry.text)
        if placeholder := _PLACEHOLDER.search(entry.text):
            message = f"{placeholder[0]!r} in {entry.text!r} will be sent as it is; a slot is written like <name>"
            warnings.add(rows, message, "placeholder")
        if sanitise_line(entry.text) != entry.text.replace("\n", " "):
            warnings.add(rows, f"{entry.text!r} has a control character, which will be sent", "control_character")
        if excess := _describe_sms_excess(fill_sample_values(entry.text, longest_values)):
            warnings.add(rows, f"{entry.text[:40]!r}... needs more than one SMS segment: {excess}", "sms_length")
    for entry in _iter_headings(catalogue.entries):
        message = f"{entry.text!r} may be a heading or a total; delete it, or write it like the other replies"
        warnings.add(catalogue.get_rows(entry.text), message, "heading")


def fill_sample_values(template: str, custom_values: Mapping[str, str]) -> str:
    """Return `template` with each slot filled from `custom_values`, by marker, or else with its type's sample."""
    return SLOT.sub(lambda slot: custom_values.get(slot[0]) or get_slot_type(slot[0]).sample_value, template)


def _describe_sms_excess(text: str) -> str | None:
    """Return how `text` exceeds one segment, or None. A character outside the GSM alphabet switches it to UCS-2."""
    if non_gsm := [character for character in text if character not in _GSM_BASIC and character not in _GSM_EXTENDED]:
        length, limit, cause = len(text.encode("utf-16-le")) // 2, _UCS2_LIMIT, f" because of {non_gsm[0]!r}"
    else:
        length, limit, cause = len(text) + sum(map(_GSM_EXTENDED.__contains__, text)), _GSM_LIMIT, ""
    return f"its length is {length}, and the limit is {limit}{cause}" if length > limit else None


def _iter_headings(entries: list[Entry]) -> Iterator[Entry]:
    """Yield entries that are marked up as headings, or that are titles and depart from the other rows' conventions."""
    min_count = _MIN_CONVENTION_FRACTION * (len(entries) - 1)
    are_punctuated = sum(_is_punctuated(entry.text) for entry in entries) >= max(min_count, 2)
    are_labelled = sum(bool(entry.group or entry.id) for entry in entries) >= max(min_count, 2)
    for entry in entries:
        is_label = normalise_cell(entry.text).rstrip(":0123456789,_") in _LABELS
        is_unconventional = (are_punctuated or are_labelled) and not (entry.group or entry.id)
        if is_label or _HEADING_MARKUP.search(entry.text) or (is_unconventional and _is_title(entry.text)):
            yield entry


def _is_punctuated(text: str) -> bool:
    return not (text[-1].isalnum() or text.endswith(">"))


def _is_title(text: str) -> bool:
    if _is_punctuated(text) or SLOT.search(text) or text[0].islower():
        return False
    words = tokenise(text).words
    return len(words) <= _MAX_HEADING_WORDS and _REPLY_WORDS.isdisjoint(words)
