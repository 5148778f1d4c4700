"""Rules for antonyms and small edits, which the encoder scores as near-identical even when the meaning changes."""

from typing import NamedTuple

from dashreply.semantics.analysis import (
    COURTESIES,
    NO,
    YES,
    SentenceAnalysis,
    has_nested_content,
)
from dashreply.semantics.antonyms import find_antonym_pair
from dashreply.semantics.rules.context import Context
from dashreply.semantics.rules.hard import differs_in_not_until
from dashreply.text.sequences import count_common_ends
from dashreply.text.stemmer import stem_word

_OPENING_WORDS = YES | NO | COURTESIES
_MAX_PHRASE_EDIT = 4  # words, on both sides together


class _Edit(NamedTuple):
    """The words that remain after removing the common prefix and suffix of two sentences."""

    left_words: tuple[str, ...]
    right_words: tuple[str, ...]
    has_common_end: bool
    is_word_substitution: bool


def differs_only_in_antonym(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """The sentences have antonyms that no negation cancels, and the other content of one contains the other's."""
    if left.is_negated != right.is_negated or not (antonyms := find_antonym_pair(left, right)):
        return False
    return not differs_in_not_until(left, right) and has_nested_content(left, right, antonyms)


def has_substituted_word(left: SentenceAnalysis, right: SentenceAnalysis, context: Context) -> bool:
    """The sentences differ in exactly one word, and the two words are not synonyms."""
    if len(left.sentence.words) != len(right.sentence.words):
        return False
    edit = _find_edit(left, right)
    if not edit.is_word_substitution:
        return False
    left_stem, right_stem = stem_word(edit.left_words[0]), stem_word(edit.right_words[0])
    return left_stem != right_stem and not context.are_synonyms(left_stem, right_stem)


def has_substituted_phrase(left: SentenceAnalysis, right: SentenceAnalysis, context: Context) -> bool:
    """One content word or one short phrase is replaced, and none of the unmatched stems are synonyms."""
    if not all(context.unmatched) or context.unexplained != context.unmatched:
        return False
    edit = _find_edit(left, right)
    is_one_stem = len(context.unmatched[0]) == len(context.unmatched[1]) == 1 < len(left.content)
    is_one_phrase = edit.has_common_end and len(edit.left_words) + len(edit.right_words) <= _MAX_PHRASE_EDIT
    return (is_one_stem or is_one_phrase) and not edit.is_word_substitution


def _find_edit(left: SentenceAnalysis, right: SentenceAnalysis) -> _Edit:
    sequences = left.sentence.words, right.sentence.words
    prefix_length, suffix_length = count_common_ends(*sequences)
    left_words, right_words = (words[prefix_length : len(words) - suffix_length] for words in sequences)
    changes_opening = not prefix_length and suffix_length and not _OPENING_WORDS.isdisjoint(left_words + right_words)
    is_word_substitution = len(left_words) == len(right_words) == 1 and not changes_opening
    return _Edit(left_words, right_words, prefix_length + suffix_length > 0, is_word_substitution)
