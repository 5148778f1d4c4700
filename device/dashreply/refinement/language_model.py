"""The refiner's vocabulary and word bigram model."""

import math
from bisect import bisect_left
from itertools import pairwise

from dashreply.bundle.tables import Tables, find_key, hash_text
from dashreply.refinement.tokens import mask_digits

COST_SCALE = 10  # a cost is a negative log probability, quantised to uint8 in units of 0.1
BLOCKED_COST = 255  # the stored cost of a word that is accepted as input but never generated, such as a profanity
UNKNOWN = -1
RARE_HASH_RANGE = 1 << 28  # rare words' hashes are reduced to this range and bucketed, so that each takes two bytes
BUCKET_SIZE = 1 << 16
BOUNDARY = ""  # the token for punctuation and for both ends of a message


class LanguageModel:
    """A bigram model with unigram back-off. A word id is an index into the sorted hashes; no strings are stored."""

    def __init__(self, tables: Tables) -> None:
        self._keys, self._costs, self._backoffs, self._classes = (
            tables[name].data for name in ("keys", "costs", "backoffs", "classes")
        )
        self._bigram_starts, self._successors, self._bigram_costs = (
            tables[name].data for name in ("starts", "followers", "pair_costs")
        )
        self.unknown_cost: float = tables["unknown_cost"]
        self._rare_keys, self._bucket_starts = tables["listed"].data, tables["listed_starts"].data
        self.rare_word_cost: float = tables["listed_cost"]
        self.boundary_id = self.find_word(BOUNDARY)

    def find_word(self, word: str) -> int:
        """Return the id of `word`, or UNKNOWN."""
        word_id = find_key(self._keys, hash_text(mask_digits(word)))
        if word_id is None and word.endswith("'s"):  # a possessive is distributed much like its stem
            word_id = find_key(self._keys, hash_text(word[:-2]))
        return UNKNOWN if word_id is None else word_id

    def is_rare_word(self, word: str) -> bool:
        """Return whether `word` is in the list of valid words that are too rare to have an id."""
        bucket, key = divmod(hash_text(word.removesuffix("'s")) % RARE_HASH_RANGE, BUCKET_SIZE)
        return find_key(self._rare_keys[self._bucket_starts[bucket] : self._bucket_starts[bucket + 1]], key) is not None

    def get_unigram_cost(self, word: str) -> float:
        """Return the context-free cost of `word`; infinity if it is neither in the vocabulary nor a rare word."""
        if (word_id := self.find_word(word)) != UNKNOWN:
            return self.get_cost(word_id)
        return self.rare_word_cost if self.is_rare_word(word) else math.inf

    def get_class(self, word_id: int) -> int:
        """Return the distributional cluster of `word_id`; 0 for words with too little data."""
        return 0 if word_id == UNKNOWN else int(self._classes[word_id])

    def get_cost(self, word_id: int, previous_id: int = UNKNOWN) -> float:
        """Return the cost of `word_id` after `previous_id`; its unigram cost if `previous_id` is UNKNOWN."""
        if word_id == UNKNOWN:
            return self.unknown_cost
        if previous_id == UNKNOWN:
            return float(self._costs[word_id] / COST_SCALE)
        end = self._bigram_starts[previous_id + 1]
        index = bisect_left(self._successors, word_id, self._bigram_starts[previous_id], end)
        if index < end and self._successors[index] == word_id:
            return float(self._bigram_costs[index] / COST_SCALE)
        return float((self._backoffs[previous_id] + self._costs[word_id]) / COST_SCALE)

    def compute_phrase_cost(self, word_ids: list[int]) -> float:
        return sum(self.get_cost(word_id, previous_id) for previous_id, word_id in pairwise([UNKNOWN, *word_ids]))
