"""Maps the word pair unigrams and bigrams of an alignment to ids, for the translation model and the regression."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from dashreply.bundle.tables import Tables, find_key, hash_text
from dashreply.paraphrase.alignment import Alignment
from dashreply.text.tokeniser import WORD_CACHE_SIZE

BOUNDARY, RARE_SAME, RARE_SWAP, RARE_GAP, FIRST_PAIR = range(5)  # a rare pair gets the id of its class


def hash_word_pair(word: str, other: str) -> int:
    """Return a hash of `word` and `other` that does not depend on their order."""
    return hash_text(f"{word} {other}" if word < other else f"{other} {word}")


def pack_bigram_key(first: int, second: int) -> int:
    return first << 16 | second


class NGramIds(NamedTuple):
    unigrams: list[int]  # from BOUNDARY to BOUNDARY
    bigrams: list[int | None]  # one fewer; their ids follow all unigram ids; None if rare


class NGramVocabulary:
    def __init__(self, tables: Tables) -> None:
        self._pairs, self._bigrams = tables["pairs"].data, tables["bigrams"].data
        self.unigram_count = FIRST_PAIR + len(self._pairs)
        self.count = self.unigram_count + len(self._bigrams)
        self.get_unigram_id = lru_cache(WORD_CACHE_SIZE)(self._find_unigram_id)
        self._get_bigram_id = lru_cache(WORD_CACHE_SIZE)(self._find_bigram_id)

    def encode(self, alignment: Alignment) -> NGramIds:
        """Return the n-gram ids of `alignment`."""
        unigrams = [BOUNDARY, *map(self.get_unigram_id, alignment), BOUNDARY]
        return NGramIds(unigrams, [*map(self._get_bigram_id, pairwise(unigrams))])

    def _find_unigram_id(self, pair: tuple[str, str]) -> int:
        word, other = pair
        if (index := find_key(self._pairs, hash_word_pair(word, other))) is not None:
            return FIRST_PAIR + index
        return RARE_SAME if word == other else RARE_SWAP if word and other else RARE_GAP

    def _find_bigram_id(self, unigrams: tuple[int, int]) -> int | None:
        index = find_key(self._bigrams, pack_bigram_key(*unigrams))
        return None if index is None else self.unigram_count + index
