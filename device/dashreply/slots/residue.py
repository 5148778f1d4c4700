"""Checks that every spoken word of a value reached its slot. A residue is a word that may have been left out."""

from collections.abc import Mapping, Sequence

from dashreply.semantics.analysis import FUNCTION_WORDS, NO, YES
from dashreply.slots.slot_type import Extraction, Slot, Span
from dashreply.text.numerals import HEDGES
from dashreply.text.resources import get_word_set
from dashreply.text.stemmer import stem_word
from dashreply.text.tokeniser import NUMBER, tokenise

_ANSWER_PADDING = FUNCTION_WORDS.union(YES, NO, HEDGES, get_word_set("slots", "answer_padding"))


def has_value_residue(extraction: Extraction, spans: Mapping[Slot, Span]) -> bool:
    """Return whether the hypothesis has an unused number, or a word next to one of `spans` that may belong to it."""
    if not spans:
        return False
    words, template = extraction.sentence.words, extraction.template
    used_indices = {index for span in spans.values() for index in range(*span)}
    if extraction.sentence.numbers:
        unused_count = sum(word == NUMBER and index not in used_indices for index, word in enumerate(words))
        if unused_count > sum(not number.is_slot for number in template.numbers):
            return True
    return any(
        0 <= index < len(words)
        and index not in used_indices
        and words[index] != template_word
        and slot.type.may_extend_value(slot, extraction, span, index)
        for slot, span in spans.items()
        for index, template_word in ((span.start - 1, slot.previous_word), (span.end, slot.next_word))
    )


def has_answer_residue(extraction: Extraction, slot: Slot, span: Span, values: Sequence[str | None]) -> bool:
    """Return whether an answer has content outside `span` that neither the template nor its other `values` have."""
    known_words = [*extraction.template.words, *(word for value in values if value for word in tokenise(value).words)]
    known_stems = {stem_word(word) for word in (*known_words, slot.unit) if word != NUMBER}
    words = extraction.sentence.words
    return has_value_residue(extraction, {slot: span}) or any(
        word not in _ANSWER_PADDING and word != NUMBER and stem_word(word) not in known_stems
        for word in (*words[: span.start], *words[span.end :])
    )
