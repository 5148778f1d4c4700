"""A back-off word n-gram model in a packed hash table."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from dashreply.bundle.tables import Tables, hash_text
from dashreply.text.tokeniser import WORD_CACHE_SIZE

START, END = "<s>", "</s>"
ORDER = 4
COST_STEP = 0.0625  # nats per unit of a stored cost
# An n-gram's key has 32 bits. The top 14 select a bucket, in which the low 16 are stored as a sorted fingerprint.
BUCKET_SHIFT, FINGERPRINT_MASK, KEY_MASK = 18, 0xFFFF, 0xFFFFFFFF
BACKOFF_OFFSET = 32  # a stored back-off cost is biased by this, because pruning can make the cost negative
_MULTIPLIER = 0x9E3779B1

hash_word = lru_cache(WORD_CACHE_SIZE)(hash_text)


def extend_key(context_key: int, word_key: int) -> int:
    """Return the key of a context followed by one word. The empty context has key 0."""
    return (context_key * _MULTIPLIER + word_key) & KEY_MASK


class NGramModel:
    def __init__(self, tables: Tables) -> None:
        self._bucket_starts, self._fingerprints = tables["bucket_starts"].data, tables["fingerprints"].data
        self._costs, self._backoff_costs = tables["costs"].data, tables["backoff_costs"].data
        self.unknown_word_cost: int = tables["unknown_word_cost"]
        start_key = hash_word(START)
        self._start_state = [(start_key, self._find_ngram(start_key))]

    def has_word(self, word: str) -> bool:
        return self._find_ngram(hash_word(word)) >= 0

    def compute_costs(self, words: Sequence[str]) -> list[int]:
        """Return the negative log probability of each of `words` and of END, in units of COST_STEP.

        Only a word outside the vocabulary has a cost of `unknown_word_cost` or more.
        """
        costs, contexts = [], self._start_state  # the key and index of each stored suffix, shortest first
        for word in (*words, END):
            word_key = hash_word(word)
            if (index := self._find_ngram(word_key)) < 0:
                costs.append(self.unknown_word_cost)
                contexts = []
                continue
            ngrams, backoff_cost = [(word_key, index)], 0
            for length, (context_key, context_index) in enumerate(contexts, 1):
                # Pruning keeps the suffixes of every n-gram, so no longer n-gram follows a missing one.
                if len(ngrams) == length and (index := self._find_ngram(key := extend_key(context_key, word_key))) >= 0:
                    ngrams.append((key, index))
                else:
                    backoff_cost += self._backoff_costs[context_index] - BACKOFF_OFFSET
            costs.append(min(self._costs[ngrams[-1][1]] + backoff_cost, self.unknown_word_cost - 1))
            contexts = ngrams[: ORDER - 1]
        return costs

    def _find_ngram(self, key: int) -> int:
        """Return the index of the n-gram with `key`, or -1."""
        bucket, fingerprint = key >> BUCKET_SHIFT, key & FINGERPRINT_MASK
        end = self._bucket_starts[bucket + 1]
        index = bisect_left(self._fingerprints, fingerprint, self._bucket_starts[bucket], end)
        return index if index < end and self._fingerprints[index] == fingerprint else -1
