"""Checks that each template is suggested first when a driver says it verbatim."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from dashreply import limits
from dashreply.engine import Engine
from dashreply.slots.value_lists import SlotLists
from dashreply.text.tokeniser import tokenise
from dashreply_export.catalogue.entries import Entry
from dashreply_export.catalogue.lint import fill_sample_values

_PUNCTUATION = re.compile(r"[.,;:!?…]+(?!\w)")


class Outcome(IntEnum):
    """Ordered by decreasing severity."""

    NOT_OFFERED = 0
    NOT_FIRST = 1
    SAME_WORDS = 2  # a variant of the same group has the same spoken form, and is always preferred
    OTHER_VARIANT = 3


class Unreachable(NamedTuple):
    outcome: Outcome
    entry: Entry
    transcript: str
    first_template: str  # empty if nothing was suggested


def find_unreachable(entries: Sequence[Entry], engine: Engine, slot_lists: SlotLists) -> list[Unreachable]:
    """Return the `entries` that neither their own text nor a `heard_as` variant selects, most severe first."""
    with threadpool_limits(1):
        results = [
            result
            for entry in tqdm(entries, "checking reachability", disable=None, leave=False, delay=1)
            if (result := _query_template(entry, entry.text, engine, slot_lists))
            and all(_query_template(entry, alias, engine, slot_lists) for alias in entry.heard_as)
        ]
    return sorted(results, key=lambda result: result.outcome)


def build_transcript(text: str, slot_lists: SlotLists) -> str:
    """Return what a perfect recogniser gives for `text`: its words, with sample slot values and no punctuation."""
    first_values = {marker: values[0].text for marker, values in slot_lists.items()}
    return fill_sample_values(_PUNCTUATION.sub("", text), first_values)[: limits.TEXT_LENGTH]


def _query_template(entry: Entry, text: str, engine: Engine, slot_lists: SlotLists) -> Unreachable | None:
    transcript = build_transcript(text, slot_lists)
    suggestions = engine.suggest(transcript).suggestions
    first_template = suggestions[0].template if suggestions else ""
    groups = [suggestion.group for suggestion in suggestions]
    if first_template == entry.text:
        return None
    if entry.group not in groups:
        outcome = Outcome.NOT_OFFERED
    elif groups[0] != entry.group:
        outcome = Outcome.NOT_FIRST
    elif tokenise(build_transcript(first_template, slot_lists)).words == tokenise(transcript).words:
        outcome = Outcome.SAME_WORDS
    else:
        outcome = Outcome.OTHER_VARIANT
    return Unreachable(outcome, entry, transcript, first_template)
