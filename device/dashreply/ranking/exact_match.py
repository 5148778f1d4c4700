"""Finds the variant that equals the top hypothesis word for word, apart from its slot values."""

from dashreply.nbest.hypotheses import Hypothesis
from dashreply.phonetics.lexicon import GAP
from dashreply.retrieval.retriever import Shortlist
from dashreply.semantics.mismatches import find_contradiction
from dashreply.slots.assignment import is_framed
from dashreply.slots.number_alignment import align_numbers
from dashreply.slots.spans import NAME_LOGIT_THRESHOLD
from dashreply.slots.template import Template
from dashreply.text.resources import get_word_set
from dashreply.text.tokeniser import PAUSE

_SLOT_PHONE = bytes([GAP])
_WORDS_BEFORE_SLOT = get_word_set("slots", "leads")


def find_exact_match(shortlist: Shortlist) -> int | None:
    """Return the index of the matching variant, or None. Ties are broken by numbers, mood and spelling."""
    catalogue, hypothesis, token_logits = shortlist.catalogue, shortlist.hypotheses[0], shortlist.token_logits[0]
    get_template = catalogue.get_template
    matches = [
        variant
        for variant in shortlist.exact_variants
        if catalogue.get_group(variant) in shortlist.groups and _has_same_numbers(get_template(variant), hypothesis)
    ]
    if shortlist.slot_matches.exact_variants and all(get_template(variant).slots for variant in matches):
        # A listed name, a day or a code is a more specific reading than a number, and a converted unit a less specific.
        matches = [
            variant
            for variant in shortlist.slot_matches.exact_variants
            if catalogue.get_group(variant) in shortlist.groups
            and not (matches and any(slot.unit for slot in get_template(variant).slots))
        ] or matches
    if not matches and max([max(name, place) for name, place, _ in token_logits]) > NAME_LOGIT_THRESHOLD:
        matches = [
            variant
            for variant in shortlist.variants
            if _matches_outer_phones(catalogue.phones.raw(variant), hypothesis.phones)
            and is_framed(get_template(variant), hypothesis.sentence, token_logits)
            and _has_same_numbers(get_template(variant), hypothesis)
        ]
    if not matches and hypothesis.sentence.words[-1] in _WORDS_BEFORE_SLOT:
        return _find_prefix_match(shortlist)
    if len(matches) < 2:
        return matches[0] if matches else None
    return max(matches, key=lambda variant: _build_tie_break_key(get_template(variant), hypothesis))


def _find_prefix_match(shortlist: Shortlist) -> int | None:
    """Return the most similar variant that is the top hypothesis followed by a slot and at most a unit."""
    words, matches = shortlist.hypotheses[0].sentence.words, []
    for similarity, variant in zip(shortlist.similarities, shortlist.variants):
        template = shortlist.catalogue.get_template(variant)
        if template.slots and (last_slot := template.slots[-1]).word_index == len(words):
            template_words = template.sentence.words
            if template_words[: len(words)] == words and len(template_words) - len(words) <= 1 + bool(last_slot.unit):
                matches.append((similarity, variant))
    return max(matches)[1] if matches else None


def _has_same_numbers(template: Template, hypothesis: Hypothesis) -> bool:
    """Compare in order, because "a table for 2 at 6" is not "a table for 6 at 2"."""
    pairs = zip(template.sentence.numbers, hypothesis.sentence.numbers)
    if not all(expected.is_slot or expected[:2] == actual[:2] for expected, actual in pairs):
        return False
    # Equal words can contradict only through their pauses, which many recognisers omit.
    return PAUSE not in hypothesis.sentence.paused[:-1] or not find_contradiction(
        hypothesis.analysis, template.analysis
    )


def _matches_outer_phones(variant_phones: bytes, hypothesis_phones: bytes) -> bool:
    """A prefilter for `is_framed` that needs no parsing."""
    prefix, slot, rest = variant_phones.partition(_SLOT_PHONE)
    suffix = rest.rpartition(_SLOT_PHONE)[2]
    return bool(slot) and hypothesis_phones.startswith(prefix) and hypothesis_phones.endswith(suffix)


def _build_tie_break_key(template: Template, hypothesis: Hypothesis) -> tuple[int, ...]:
    number_slot_count = sum(slot.type.is_numeric for slot in template.slots)
    return (
        template.text == hypothesis.text,
        len(align_numbers(template.sentence, template.slots, hypothesis.sentence)) == number_slot_count,
        len(template.sentence.words),
        template.analysis.mood is hypothesis.analysis.mood,
        template.sentence.numbers == hypothesis.sentence.numbers,
        template.sentence.question_mark == hypothesis.sentence.question_mark,
        template.text.casefold().rstrip(".!") == hypothesis.text.casefold().rstrip(".!"),
    )
