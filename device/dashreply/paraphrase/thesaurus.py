"""Word statistics learned from the corpus: which stems are synonyms, and which a paraphrase may omit."""

from collections.abc import Collection
from functools import lru_cache

from dashreply.bundle.tables import Tables, find_key, hash_text
from dashreply.paraphrase.ngrams import hash_word_pair
from dashreply.text.tokeniser import WORD_CACHE_SIZE

WEIGHT_SCALE = 100


class Thesaurus:
    def __init__(self, tables: Tables) -> None:
        self._stems, self._weights, self._synonyms = tables["words"].data, tables["weights"].data, tables["swaps"].data
        self.get_weight = lru_cache(WORD_CACHE_SIZE)(self._look_up_weight)
        self.are_interchangeable = lru_cache(WORD_CACHE_SIZE)(self._look_up_pair)

    def __contains__(self, stem: str) -> bool:
        return self.get_weight(stem) < WEIGHT_SCALE

    def remove_synonyms(self, left: Collection[str], right: Collection[str]) -> tuple[list[str], list[str]]:
        """Return the stems of `left` and of `right` that have no synonym on the other side."""
        pairs = [(stem, other) for stem in left for other in right if self.are_interchangeable(stem, other)]
        left_paired, right_paired = zip(*pairs) if pairs else ((), ())
        return [stem for stem in left if stem not in left_paired], [stem for stem in right if stem not in right_paired]

    def _look_up_weight(self, stem: str) -> int:
        """Return how often paraphrases keep `stem`, from 0 to WEIGHT_SCALE. Only an unknown stem has the maximum."""
        index = find_key(self._stems, hash_text(stem))
        return WEIGHT_SCALE if index is None else self._weights[index]

    def _look_up_pair(self, left: str, right: str) -> bool:
        return find_key(self._synonyms, hash_word_pair(left, right)) is not None
