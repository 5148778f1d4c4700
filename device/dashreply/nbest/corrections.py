"""Detects self-corrections ("at four, no wait, five") and retractions ("oh, never mind")."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from dashreply.nbest.words import get_punctuation, get_words, join_words, set_punctuation
from dashreply.semantics.analysis import (
    AUXILIARIES,
    COURTESIES,
    DAYS,
    DETERMINERS,
    FUNCTION_WORDS,
    NEGATIONS,
    NO,
    YES,
    SentenceAnalysis,
)
from dashreply.text.numerals import UNITS, find_numbers
from dashreply.text.resources import PhraseMatcher, get_word_set
from dashreply.text.tokeniser import Token, tokenise


class _Strength(IntEnum):
    """How reliably an editing phrase signals a correction; data/speech.toml defines each level."""

    HESITATION = 0
    WEAK = 1
    STRONG = 2


class _EditingTerm(NamedTuple):
    start: int
    end: int
    strength: _Strength


_EDITING_PHRASES = {
    strength: PhraseMatcher("corrections", name) for strength, name in zip(_Strength, ("hesitations", "weak", "strong"))
}
_RETRACTIONS = PhraseMatcher("corrections", "retractions")
_SUBJECTS, _BEFORE_LITERAL = get_word_set("corrections", "subjects"), get_word_set("corrections", "before_literal")
_OPENERS = YES | NO | COURTESIES
_AUXILIARIES_AND_NEGATIONS = AUXILIARIES | NEGATIONS
_BEFORE_LITERAL_RETRACTION = _AUXILIARIES_AND_NEGATIONS | get_word_set("corrections", "before_literal_retraction")
_AFTER_RETRACTION = _OPENERS | get_word_set("corrections", "after_retraction")

# The longest word of each phrase: a prefilter for `apply_corrections` and `is_retracted`.
TRIGGER_WORDS = frozenset(
    max(phrase.split("_"), key=len)
    for phrase in get_word_set("corrections", "strong", "weak", "hesitations", "retractions")
)


def apply_corrections(tokens: list[Token]) -> list[Token]:
    """Return the `tokens` of `split_words` with every self-correction applied."""
    tokens = _correct_answer(tokens)
    terms = _find_editing_terms(get_words(tokens))
    starts = [*(term.start for term in terms), len(tokens)]
    corrected = tokens[: starts[0]]
    for term, next_start in zip(terms, starts[1:]):
        original, repair, merged = set_punctuation(corrected, ""), tokens[term.end : next_start], None
        if original and repair:
            merged = _replace_value(original, repair) or _replace_phrase(original, repair, term.strength)
        corrected = merged or corrected + tokens[term.start : next_start]
    return corrected


def is_retracted(words: Sequence[str]) -> bool:
    """Return whether `words` end in a retraction: true for "call me, oh, never mind", false for "I have to cancel"."""
    return any(
        start > 1 and words[start - 1] not in _BEFORE_LITERAL_RETRACTION and _AFTER_RETRACTION.issuperset(words[end:])
        for start, end in _RETRACTIONS.find_spans(words)
    )


def _correct_answer(tokens: list[Token]) -> list[Token]:
    """Drop a leading yes or no that an editing phrase and the opposite answer follow: "yes, I mean no"."""
    words = [*get_words(tokens), ""]
    if words[0] not in YES and words[0] not in NO:
        return tokens
    index = start = 1 + (words[1] in ("please", "thanks"))
    opposite, answer_index = NO if words[0] in YES else YES, 0
    while length := max(phrases.match_length(words, index) for phrases in _EDITING_PHRASES.values()):
        index += length
        if words[index] in opposite:
            answer_index = index
        elif words[index - 1] in opposite and length > 1:  # the answer ends the phrase: "yes, actually no"
            answer_index = index - 1
    # "Yeah, sorry, no" is one answer, and "yeah, I mean, no worries" has no second answer.
    if not answer_index or (words[start:answer_index] == ["sorry"] and words[0] not in ("yes", "no")):
        return tokens
    is_answer = SentenceAnalysis(tokenise(join_words(tokens[answer_index:]))).answer
    return tokens[answer_index:] if is_answer and NO.isdisjoint(words[start:answer_index][-1:]) else tokens


def _find_editing_terms(words: list[str]) -> list[_EditingTerm]:
    """Return each maximal run of editing phrases in `words`, such as "no, sorry, I mean"."""
    matches = [
        (*span, strength) for strength, phrases in _EDITING_PHRASES.items() for span in phrases.find_spans(words)
    ]
    terms: list[_EditingTerm] = []
    for start, end, strength in sorted(matches):
        if words[end - 1 : end + 1] == ["no", "one"] or words[start - 1] in _BEFORE_LITERAL:
            continue
        if terms and start <= terms[-1].end:
            terms[-1] = _EditingTerm(terms[-1].start, max(end, terms[-1].end), max(strength, terms[-1].strength))
        elif not _OPENERS.issuperset(words[:start]):  # "oh no, sorry, I can't" has no reparandum
            terms.append(_EditingTerm(start, end, strength))
    return terms


def _replace_value(original: list[Token], repair: list[Token]) -> list[Token] | None:
    """Replace the last number or day of `original` with the one that starts `repair`; None if there is no such pair."""
    old_words, new_words = get_words(original), get_words(repair)
    if new_words[0] in DAYS and (day_indices := [index for index, word in enumerate(old_words) if word in DAYS]):
        start, end, value_length = day_indices[-1], day_indices[-1] + 1, 1
    elif (old_spans := find_numbers(old_words)) and (new_spans := find_numbers(new_words)) and new_spans[0].start == 0:
        start, end, value_length = old_spans[-1].start, old_spans[-1].end, new_spans[0].end
        if new_spans[0].implied_unit and end < len(old_words) and old_words[end] in UNITS:
            end += 1
    else:
        return None
    # In "it's at five but I can't make that six", the value belongs to an earlier clause.
    if len(old_words) - end > 3 or not _AUXILIARIES_AND_NEGATIONS.isdisjoint(old_words[end:]):
        return None
    new_suffix, old_suffix = repair[value_length:], original[end:]
    if len(old_suffix) > len(new_suffix) and (not new_suffix or new_suffix[0][0] in UNITS):
        merged = original[:start] + set_punctuation(repair, "") + old_suffix[len(new_suffix) :]
        return set_punctuation(merged, get_punctuation(repair))
    return original[:start] + repair


def _replace_phrase(original: list[Token], repair: list[Token], strength: _Strength) -> list[Token] | None:
    """Replace the suffix of `original` that `repair` restates; None if no suffix aligns with `repair`."""
    old_words, new_words = get_words(original), get_words(repair)
    if strength is _Strength.HESITATION:  # only a parallel noun phrase: "at the store, no, the bank"
        start = len(old_words) - len(new_words)
        is_noun_phrase = new_words[0] in DETERMINERS and FUNCTION_WORDS.isdisjoint(
            new_words[1:] + old_words[start + 1 :]
        )
        is_parallel = is_noun_phrase and len(new_words) > 1 and start >= 0 and old_words[start] == new_words[0]
        return original[:start] + repair if is_parallel else None
    if len(new_words) == 1 or (len(new_words) == 2 and new_words[1] in ("please", "instead")):
        is_content_word = new_words[0] not in FUNCTION_WORDS and new_words[0] not in _OPENERS
        return original[:-1] + repair if is_content_word and old_words[-1] not in _AUXILIARIES_AND_NEGATIONS else None
    if new_words[0] not in old_words:
        starts_clause = new_words[0] in _SUBJECTS or new_words[0] in AUXILIARIES
        is_parallel = len(old_words) == len(new_words) and FUNCTION_WORDS.isdisjoint((*old_words, *new_words))
        return repair if (starts_clause and strength is _Strength.STRONG) or is_parallel else None
    start = len(old_words) - 1 - old_words[::-1].index(new_words[0])
    if new_words[-1] in _AUXILIARIES_AND_NEGATIONS and _AUXILIARIES_AND_NEGATIONS.issuperset(new_words[1:]):
        # Verb phrase ellipsis: "I can come, I mean I can't".
        verb_indices = (i for i in range(start + 1, len(old_words)) if old_words[i] not in _AUXILIARIES_AND_NEGATIONS)
        verb_phrase = original[next(verb_indices, len(old_words)) :]
        return original[:start] + set_punctuation(repair, "") + verb_phrase
    is_restatement = strength is _Strength.STRONG or _is_parallel(old_words[start:], new_words)
    return original[:start] + repair if is_restatement else None


def _is_parallel(old_words: list[str], new_words: list[str]) -> bool:
    """Return whether `new_words` restate `old_words`, with which they share a first word, and do not add a reason."""
    if old_words[0] not in _SUBJECTS:
        return (len(old_words) <= 4 and AUXILIARIES.isdisjoint(new_words)) or old_words[:2] == new_words[:2]
    replaced_words = set(old_words).difference(new_words, _AUXILIARIES_AND_NEGATIONS)
    return not replaced_words or (
        len(replaced_words) == 1 and old_words[:2] == new_words[:2] and len(new_words) <= len(old_words) + 1
    )
