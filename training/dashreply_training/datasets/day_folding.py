"""Merges the groups of a catalogue that differ only in a weekday into groups of <day> templates."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from dashreply.slots.template import Template
from dashreply.text.days import WEEKDAYS
from dashreply_export.catalogue.entries import Entry

_WEEKDAY = re.compile(rf"(?<![a-z])(?:{'|'.join(WEEKDAYS)})(?![a-z])", re.IGNORECASE)


def fold_weekdays(entries: Sequence[Entry], variants_by_group: Mapping[str, Sequence[str]]) -> list[Entry]:
    """Return `entries` with groups such as "monday_suits" and "friday_suits" replaced by one, "day_suits".

    The merged groups' other variants become `heard_as` texts: the encoder learned each idiom for one day only.
    """
    source_groups = defaultdict[str, list[str]](list)
    for group in dict.fromkeys(entry.group for entry in entries):
        source_groups[_WEEKDAY.sub("day", group)].append(group)
    folded: dict[str, Entry] = {}
    first_texts: dict[tuple[str, bool], str] = {}  # of each merged group and polarity
    for entry in entries:
        if len(source_groups[group := _WEEKDAY.sub("day", entry.group)]) > 1:
            entry = entry._replace(text=_WEEKDAY.sub("<day>", entry.text), group=group)
            first_texts.setdefault((group, _is_negated(entry.text)), entry.text)
        folded.setdefault(entry.text, entry)
    for (group, is_negated), text in first_texts.items():
        variants = (_WEEKDAY.sub("<day>", one) for source in source_groups[group] for one in variants_by_group[source])
        aliases = [one for one in dict.fromkeys(variants) if one.count("<day>") == 1 and one not in folded]
        folded[text] = folded[text]._replace(heard_as=tuple(one for one in aliases if _is_negated(one) == is_negated))
    return [*folded.values()]


def _is_negated(text: str) -> bool:
    return Template(text).analysis.is_negated
