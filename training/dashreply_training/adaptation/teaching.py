"""Extends a catalogue with the usage counts and the frequent variants in labelled logs.

The variants ship in the bundle, so they must pass mining's privacy rules, including its sender threshold.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from dashreply.semantics.analysis import SentenceAnalysis
from dashreply.semantics.mismatches import find_contradiction
from dashreply.slots.template import Template
from dashreply.text.tokeniser import SLOT, tokenise
from dashreply_export.catalogue.entries import Entry
from dashreply_training.evaluation.metrics import Row
from dashreply_training.mining import MIN_SENDERS
from dashreply_training.mining.senders import hash_sender
from dashreply_training.mining.templates import MinedTemplate, load_extractor

_MAX_VARIANTS_PER_GROUP = 12
_MIN_AGREEMENT = 2 / 3  # the fraction of a variant's occurrences that must be labelled with one group


class _Occurrence(NamedTuple):
    text: str
    template: str  # empty if the query is out of scope
    sender_hash: int | None


def teach_catalogue(entries: Sequence[Entry], queries: Iterable[Row]) -> list[Entry]:
    """Return `entries` with the counts of `queries` added to `frequency`, and their variants to `heard_as`.

    Each entry has a group. Each query has `group`, `heard` (empty without speech) and `said`, and may have `sender`.
    """
    templates_by_group: defaultdict[str, list[str]] = defaultdict(list)
    for entry in entries:
        templates_by_group[entry.group].append(entry.text)
    counts, occurrences_by_words = Counter[str](), defaultdict[tuple[str, ...], list[_Occurrence]](list)
    has_senders = False
    for query in (query for query in queries if query["heard"]):
        template = _find_template(query, templates_by_group[query["group"]])
        counts[template] += 1
        sender_hash = hash_sender(query.get("sender", ""))
        has_senders |= sender_hash is not None
        for words, text in _extract_variants(query).items():
            occurrences_by_words[words].append(_Occurrence(text, template, sender_hash))
    variants = _select_variants(entries, occurrences_by_words, has_senders)
    return [
        entry._replace(
            frequency=entry.frequency + counts[entry.text], heard_as=(*entry.heard_as, *variants[entry.text])
        )
        for entry in entries
    ]


def _find_template(query: Row, group_templates: list[str]) -> str:
    """Return the labelled template of `query`, else the closest of `group_templates`, or "" if there are none."""
    if not group_templates:
        return ""
    return str(query.get("template") or get_close_matches(query["said"] or query["heard"], group_templates, 1, 0)[0])


def _extract_variants(query: Row) -> dict[tuple[str, ...], str]:
    """Return the anonymised transcript and top hypothesis of `query`, keyed by their words.

    If the transcript is private, so is the hypothesis, even where a recognition error disguises it.
    """
    transcript = _anonymise_text(query["said"])
    if query["said"] and not transcript:
        return {}
    return {tokenise(text).words: text for text in (_anonymise_text(query["heard"]), transcript) if text}


def _anonymise_text(text: str) -> str:
    """Return `text` as mining would write it, or "" if mining would exclude a sentence or replace a value."""
    templates = load_extractor().extract_templates(text)
    texts = [template.text for template in templates if isinstance(template, MinedTemplate)]
    return " ".join(texts) if len(texts) == len(templates) and not any(map(SLOT.search, texts)) else ""


def _select_variants(
    entries: Sequence[Entry], occurrences_by_words: dict[tuple[str, ...], list[_Occurrence]], has_senders: bool
) -> defaultdict[str, list[str]]:
    """Return the new variants of each template, the most frequent first."""
    group_by_template = {entry.text: entry.group for entry in entries}
    known_words = {tokenise(text).words for entry in entries for text in (entry.text, *entry.heard_as)}
    variants, variant_counts = defaultdict[str, list[str]](list), Counter[str]()
    for words, occurrences in sorted(occurrences_by_words.items(), key=lambda item: -len(item[1])):
        groups = [group_by_template.get(occurrence.template) for occurrence in occurrences]
        group, count = Counter(groups).most_common(1)[0]
        senders = {occurrence.sender_hash for occurrence in occurrences} - {None}
        if not group or words in known_words or len(senders if has_senders else occurrences) < MIN_SENDERS:
            continue
        text, template, _ = occurrences[groups.index(group)]
        has_capacity = variant_counts[group] < _MAX_VARIANTS_PER_GROUP
        if has_capacity and count >= _MIN_AGREEMENT * len(occurrences) and _is_compatible(text, Template(template)):
            variants[template].append(text)
            variant_counts[group] += 1
    return variants


def _is_compatible(text: str, template: Template) -> bool:
    """Reject a `template` with slots, and a `text` that contradicts it because of a lost "not" or a wrong label."""
    analysis = SentenceAnalysis(tokenise(text))
    if template.slots or bool(analysis.negations) != bool(template.analysis.negations):
        return False
    return not find_contradiction(analysis, template.analysis)
