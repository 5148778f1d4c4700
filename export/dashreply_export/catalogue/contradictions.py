"""Finds templates that contradict the group that their owner put them in.

Paraphrases often differ in surface polarity ("No school today.", "School is closed."), so a mismatch rule alone is not
evidence. A pair is reported only if nothing else distinguishes it, or if removing its negation makes it much closer.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from dashreply.bundle.tables import Array
from dashreply.semantics.analysis import COURTESIES, NO, TIMES, YES, Mood, SentenceAnalysis, get_content_stems
from dashreply.semantics.antonyms import find_antonym_pair
from dashreply.semantics.mismatches import find_contradiction
from dashreply.text.stemmer import stem_word
from dashreply.text.tokeniser import PAUSE
from dashreply_export.catalogue.entries import Entry
from dashreply_export.catalogue.polarity import EmbeddedTemplates

NEGATION_REASON = "one denies what the other says"

_MAX_COMPARED_MEMBERS = 48  # each template is compared with at most this many of its group
_NEUTRAL_WORDS = frozenset([*COURTESIES, *YES, *NO, PAUSE, "do", "does", "did"])
_MAX_ANTONYM_COSINE = 0.9  # above it, the antonyms are interchangeable: "fill in", "fill out"
# Set on the reply corpus's held-out parts: the cosine after removing the negation, and its gain over the original one.
_MIN_COSINE_WITH_RULE, _MIN_GAIN_WITH_RULE = 0.9, 0.1
_MIN_COSINE_OF_OUTLIER, _MIN_GAIN_OF_OUTLIER, _MAX_OUTLIER_SUPPORT = 0.6, 0.3, 0.6


class Contradiction(NamedTuple):
    entry: Entry
    other: Entry
    reason: str


def find_contradictions(templates: EmbeddedTemplates) -> Iterator[Contradiction]:
    """Yield the contradictions within each group. Each names the template that conflicts with most others."""
    for indices in templates.members.values():
        if len(indices) > 1:
            yield from _GroupChecker(templates, indices).find_contradictions()


class _GroupChecker:
    def __init__(self, templates: EmbeddedTemplates, indices: list[int]) -> None:
        self._members = [templates.entries[index] for index in indices]
        self._analyses = [templates.analyses[index] for index in indices]
        self._is_negated, self._vectors = templates.is_negated[indices], templates.vectors[indices]
        self._affirmed_vectors = templates.affirmed_vectors[indices]

    def find_contradictions(self) -> Iterator[Contradiction]:
        indices = sorted(range(len(self._members)), key=lambda index: self._members[index].text)
        references = set(indices[:: -(-len(indices) // _MAX_COMPARED_MEMBERS)])
        conflicts: dict[int, dict[int, str]] = {index: {} for index in indices}
        for left, right in product(indices, references):
            is_new_pair = left < right or left not in references
            if is_new_pair and (reason := self._find_reason(left, right)):
                conflicts[left][right] = conflicts[right][left] = reason
        reported: set[int] = set()
        for index in sorted(conflicts, key=lambda index: (len(conflicts[index]), index), reverse=True):
            if others := conflicts[index].keys() - reported:
                reported.add(index)
                yield Contradiction(self._members[index], self._members[min(others)], conflicts[index][min(others)])

    def _find_reason(self, left_index: int, right_index: int) -> str | None:
        left, right = self._analyses[left_index], self._analyses[right_index]
        cosine, rule = self._vectors[left_index] @ self._vectors[right_index], find_contradiction(left, right)
        if rule and rule.kind in ("number", "day"):
            return rule.reason if _get_stems_except_times(left) == _get_stems_except_times(right) else None
        if _is_question(left) or _is_question(right):  # "Don't you agree?" asks what "Do you agree?" does
            return None
        if left.is_negated == right.is_negated:
            antonyms = find_antonym_pair(left, right) or () if cosine < _MAX_ANTONYM_COSINE else ()
            return rule.reason if rule and _differ_only_in(left, right, *antonyms) else None
        if left.answer < 0 if right.is_negated else right.answer < 0:  # "No." agrees with "I can't."
            return None
        affirmed_cosine = self._affirmed_vectors[left_index] @ self._affirmed_vectors[right_index]
        gain = affirmed_cosine - cosine
        if rule and (
            _differ_only_in(left, right, "not", "never")
            or (affirmed_cosine >= _MIN_COSINE_WITH_RULE and gain >= _MIN_GAIN_WITH_RULE)
        ):
            return rule.reason
        is_close_if_affirmed = affirmed_cosine >= _MIN_COSINE_OF_OUTLIER and gain >= _MIN_GAIN_OF_OUTLIER
        if is_close_if_affirmed and self._compute_support(left_index, right_index) < _MAX_OUTLIER_SUPPORT:
            return NEGATION_REASON
        return None

    def _compute_support(self, *pair: int) -> float:
        """Return a cosine that is low if either template, or either polarity, has no paraphrase in the group."""
        cosines: Array = self._vectors[[*pair]] @ self._vectors.T
        cosines[[0, 1], pair] = -1
        across_polarity = cosines[self._is_negated[[*pair], None] != self._is_negated]
        return float(min(cosines.max(1).min(), across_polarity.max()))


def _is_question(analysis: SentenceAnalysis) -> bool:
    return analysis.mood is Mood.QUESTION or (analysis.is_negated and analysis.sentence.question_mark)


def _differ_only_in(left: SentenceAnalysis, right: SentenceAnalysis, *words: str) -> bool:
    """Compare in order: "too big for my car" agrees with "my car is too small", for example."""
    ignored = _NEUTRAL_WORDS.union(words)
    left_stems, right_stems = (
        [stem_word(word) for word in analysis.sentence.words if word not in ignored] for analysis in (left, right)
    )
    return left_stems == right_stems


def _get_stems_except_times(analysis: SentenceAnalysis) -> set[str]:
    return get_content_stems(analysis) - {*map(stem_word, analysis.vocabulary & (TIMES | YES | NO))}
