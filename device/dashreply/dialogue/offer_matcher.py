"""Finds the offered text that a hypothesis says again, or refers to by its words ("the traffic one")."""

import re
from collections.abc import Sequence
from functools import cached_property

from dashreply.nbest.hypotheses import Hypothesis
from dashreply.phonetics.lexicon import Lexicon
from dashreply.phonetics.similarity import PhoneticScorer
from dashreply.semantics.analysis import FUNCTION_WORDS, PERSONS, YES, SentenceAnalysis
from dashreply.semantics.mismatches import find_contradiction
from dashreply.text.resources import get_word_set
from dashreply.text.stemmer import stem_word
from dashreply.text.tokeniser import NUMBER, tokenise

_MIN_SIMILARITY, _MIN_MARGIN = 0.7, 0.08  # phonetic similarity of an utterance to the offer that it repeats
_MIN_SUBSTITUTION_SIMILARITY = 0.45  # of the words that only the utterance has to those that only the offer has
_PRONOUN_ONE = re.compile(r"(\bthe\b.*?)\bone\b", re.IGNORECASE)
_FRAME_WORDS = (
    YES | get_word_set("dialogue_acts", "padding", "filler", "pointer") | get_word_set("dialogue", "references")
)


class OfferMatcher:
    def __init__(self, offered: Sequence[str], lexicon: Lexicon) -> None:
        self.offers, self._lexicon = [SentenceAnalysis(tokenise(text)) for text in offered], lexicon

    @cached_property
    def _scorer(self) -> PhoneticScorer:
        return PhoneticScorer([self._lexicon.pronounce_sentence(offer.sentence) for offer in self.offers])

    def find_exact(self, hypothesis: Hypothesis) -> int | None:
        """Return the index of the first offer that has the words and values of `hypothesis`, or None."""
        for index, offer in enumerate(self.offers):
            if hypothesis.sentence.words == offer.sentence.words and not find_contradiction(hypothesis.analysis, offer):
                return index
        return None

    def find_similar(self, hypothesis: Hypothesis) -> int | None:
        """Return the index of the only offer of which `hypothesis` may be a misrecognition, or None."""
        similarities = self._scorer.compute_similarities(hypothesis.phones).tolist()
        compatible = [
            index
            for index, offer in enumerate(self.offers)
            if similarities[index] >= _MIN_SIMILARITY
            and _is_compatible(hypothesis.analysis, offer)
            and not self._has_new_content(hypothesis.analysis, offer)
        ]
        best_similarity = max([similarities[index] for index in compatible], default=0)
        matches = [index for index in compatible if similarities[index] >= best_similarity - _MIN_MARGIN]
        return matches[0] if len(matches) == 1 else None

    def find_referenced(self, hypothesis: Hypothesis) -> int | None:
        """Return the index of the only offer that has every content word of `hypothesis`, or None."""
        text, pronoun_count = _PRONOUN_ONE.subn(r"\1", hypothesis.text, 1)
        utterance = SentenceAnalysis(tokenise(text)) if pronoun_count else hypothesis.analysis
        terms = get_content_terms(utterance, _FRAME_WORDS)
        matches = [
            index
            for index, offer in enumerate(self.offers)
            if terms
            and terms <= get_content_terms(offer)
            and _is_compatible(utterance, offer)
            and (pronoun_count or utterance.vocabulary.intersection(PERSONS) <= offer.vocabulary)
        ]
        return matches[0] if len(matches) == 1 else None

    def has_number_elsewhere(self, hypothesis: Hypothesis, index: int) -> bool:
        """Return whether `hypothesis` is a bare number that an offer other than `index` has: "two", "2 minutes."."""
        if hypothesis.sentence.words != (NUMBER,):
            return False
        terms = get_content_terms(hypothesis.analysis)
        return any(terms <= get_content_terms(offer) for other, offer in enumerate(self.offers) if other != index)

    def _has_new_content(self, utterance: SentenceAnalysis, offer: SentenceAnalysis) -> bool:
        """Return whether `utterance` has a content word or a pronoun that is no misrecognition of a word of `offer`."""
        added, removed = (
            [word for word in one.sentence.words if word not in other.vocabulary]
            for one, other in ((utterance, offer), (offer, utterance))
        )
        if all(word not in PERSONS and (word in FUNCTION_WORDS or word in _FRAME_WORDS) for word in added):
            return False
        added_phones, removed_phones = (b"".join(map(self._lexicon.pronounce, words)) for words in (added, removed))
        return bool(
            PhoneticScorer([removed_phones]).compute_similarities(added_phones)[0] < _MIN_SUBSTITUTION_SIMILARITY
        )


def _is_compatible(utterance: SentenceAnalysis, offer: SentenceAnalysis) -> bool:
    if utterance.is_negated != offer.is_negated or (utterance.answer < 0 <= offer.answer):
        return False
    if utterance.conditional > offer.conditional or not _has_same_order(utterance, offer):
        return False
    return not find_contradiction(utterance, offer)


def _has_same_order(left: SentenceAnalysis, right: SentenceAnalysis) -> bool:
    """Return whether the shared words are in one order: false for "not yet, I'm driving" and "I'm not driving"."""
    left_words, right_words = left.sentence.words, right.sentence.words
    shared_words = {word for word in left_words if left_words.count(word) == right_words.count(word) == 1} - {"the"}
    return [word for word in left_words if word in shared_words] == [
        word for word in right_words if word in shared_words
    ]


def get_content_terms(analysis: SentenceAnalysis, ignored_words: frozenset[str] = frozenset()) -> set[str]:
    """Return the content stems and numbers of `analysis`; "five", "5 minutes" and "5:00 pm" all yield "5"."""
    numbers = {(number.clock or number.amount or "").partition(":00")[0] for number in analysis.sentence.numbers}
    return numbers | {stem_word(word) for word in analysis.vocabulary - FUNCTION_WORDS - ignored_words - {NUMBER}}
