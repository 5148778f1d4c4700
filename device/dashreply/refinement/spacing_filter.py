"""Accepts or rejects the proposals of phase one, for languages whose vocabulary the language model covers."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from dashreply.refinement.analysis import Message, TokenAnalysis
from dashreply.refinement.language_model import UNKNOWN, LanguageModel
from dashreply.refinement.tokens import fold_case, is_sentence_initial

_EXCESS_LETTER_COST = 3.0  # added to an unknown word's cost for each letter beyond the typical length
_NAME_PENALTY = 5.0  # for each indicator of a name: a mid-sentence capital, or segments that form no known bigram
_JOIN_MARGIN = 5.0
_CACHE_SIZE = 1024
_DELIMITER = re.compile(r"[-:, ]")
_KNOWN_WORD_PENALTY = 3.5
_RARE_WORD_COST = 11.5  # names tend to split into rare words, so the cost above this is counted twice
_COMMON_WORD_COST = 7.0
_COMPOUND_PENALTY = 2.0  # a missing space usually adjoins a common word; "tail" + "gate" is more likely a compound
_CONTENT_WORD_COST = 7.5
_EXTRA_SEGMENT_BONUS = 3.0  # few names consist of three or more words


class SpacingFilter:
    """Requires a proposal to lower the language model cost, since the HMM alone splits names such as "Moorgate"."""

    def __init__(self, model: LanguageModel, unknown_word_costs: Sequence[float], margin: float) -> None:
        self._model, self._unknown_word_costs, self._margin = model, unknown_word_costs, margin
        self._prefers_joined_cached = lru_cache(_CACHE_SIZE)(self._prefers_joined)

    def can_join(self, left: TokenAnalysis, right: TokenAnalysis) -> bool:
        """Return whether the concatenation of `left` and `right` is a word worth proposing."""
        if left.word_id == UNKNOWN or right.word_id == UNKNOWN:
            return self._model.find_word(left.folded + right.folded) != UNKNOWN
        return self._prefers_joined_cached(left.folded + right.folded, left.word_id, right.word_id)

    def _prefers_joined(self, joined: str, left_id: int, right_id: int) -> bool:
        model = self._model
        if (joined_id := model.find_word(joined)) == UNKNOWN:
            return False
        return model.get_cost(joined_id) + _JOIN_MARGIN < model.get_cost(left_id) + model.get_cost(right_id, left_id)

    def accepts_proposal(self, message: Message, start: int, end: int, proposal: str, split_penalty: float) -> bool:
        """Return whether `proposal` should replace tokens `start:end`, given the message-level `split_penalty`."""
        separators, tokens, analyses = message
        segments, boundary_id = proposal.split(" "), self._model.boundary_id
        if end - start > 1:
            margin = _JOIN_MARGIN
        elif self._is_code(segments) or _is_laughter(segments) or self._is_brand(message, segments):
            return False
        else:
            is_known = self._model.get_unigram_cost(analyses[start].folded) < math.inf
            margin = split_penalty + self._compute_penalty(segments, is_known, is_sentence_initial(separators, start))
        previous_id = analyses[start - 1].word_id if start and separators[start].isspace() else boundary_id
        next_id = analyses[end].word_id if end < len(tokens) and separators[end].isspace() else boundary_id
        input_cost = self._compute_cost([analysis.folded for analysis in analyses[start:end]], previous_id, next_id)
        proposal_cost = self._compute_cost([*map(fold_case, segments)], previous_id, next_id)
        return proposal_cost + self._margin + margin < input_cost

    def _compute_penalty(self, segments: list[str], is_known: bool, sentence_initial: bool) -> float:
        """Return the evidence that the token is a word or name that splits into `segments` only by coincidence."""
        model = self._model
        word_ids = [model.find_word(fold_case(segment)) for segment in segments]
        costs = [*map(model.get_cost, word_ids)]
        penalty = _KNOWN_WORD_PENALTY if is_known else sum(max(cost - _RARE_WORD_COST, 0) for cost in costs)
        penalty -= _EXTRA_SEGMENT_BONUS * (len(segments) - 2)
        if len(segments) == 2 and min(costs) > _COMMON_WORD_COST:
            penalty += _COMPOUND_PENALTY
        if segments[0][0].isupper() and segments[0].partition("'")[0] != "I":
            camel_case = all(segment.istitle() and len(segment) > 1 for segment in segments)
            penalty += _NAME_PENALTY * (self._lacks_bigrams(word_ids) + (not sentence_initial) * (1 + 2 * camel_case))
        return penalty

    def _lacks_bigrams(self, word_ids: list[int]) -> bool:
        """Return whether no word of `word_ids` is more probable after its predecessor than out of context."""
        return all(
            UNKNOWN in (left, right) or self._model.get_cost(right, left) >= self._model.get_cost(right)
            for left, right in pairwise(word_ids)
        )

    def _is_brand(self, message: Message, segments: list[str]) -> bool:
        """Return whether `segments` may be an uncapitalised name: two unrelated content words, as in "disneyplus"."""
        if len(segments) != 2 or not segments[0].islower():
            return False
        if message.tokens[0][0].isupper() and message.separators[-1] == ".":  # this writer would capitalise a name
            return False
        word_ids = [self._model.find_word(fold_case(segment)) for segment in segments]
        return min(map(self._model.get_cost, word_ids)) > _CONTENT_WORD_COST and self._lacks_bigrams(word_ids)

    def _compute_cost(self, tokens: Sequence[str], previous_id: int, next_id: int) -> float:
        model, total = self._model, 0.0
        for word in _DELIMITER.split(" ".join(tokens)):
            word_id = model.find_word(word)
            total += model.get_cost(word_id, previous_id) if word_id != UNKNOWN else self._compute_unknown_cost(word)
            previous_id = word_id
        return total + model.get_cost(next_id, previous_id)

    def _compute_unknown_cost(self, word: str) -> float:
        if self._model.is_rare_word(word):
            return self._model.rare_word_cost
        base_cost, letter_cost, typical_length = self._unknown_word_costs
        return base_cost + letter_cost * len(word) + _EXCESS_LETTER_COST * max(len(word) - typical_length, 0)

    def _is_code(self, segments: list[str]) -> bool:
        """Return whether `segments` form an alphanumeric code: true for "hunter2", false for "at2:30"."""
        if any(left[-1].isalpha() and right[0].isalpha() for left, right in pairwise(segments)):
            return False
        word, number, *remaining = segments
        word_id = self._model.find_word(word)
        return (
            bool(remaining)
            or len(word) < 2
            or not number[0].isdigit()
            or word_id == UNKNOWN
            or self._model.get_cost(word_id) > _COMMON_WORD_COST
        )


def _is_laughter(segments: list[str]) -> bool:
    """Return whether `segments` spell laughter, such as "hehe" or "ahaha"."""
    is_reduplicated = fold_case(segments[0]) == fold_case(segments[1]) and len(segments[0]) <= 3
    return is_reduplicated or set(fold_case("".join(segments))) == {"a", "h"}
