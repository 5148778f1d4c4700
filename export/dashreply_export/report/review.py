"""Finds the pairs of templates that a catalogue's owner should review, with the exported bundle's own models."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import FeatureHasher
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from dashreply.bundle.reader import Sections
from dashreply.model_loader import ModelLoader
from dashreply.paraphrase.collapsing import MIN_COSINE
from dashreply.paraphrase.detector import Detector
from dashreply.phonetics.lexicon import PHONE_CLASSES, Lexicon
from dashreply.phonetics.similarity import PhoneticScorer
from dashreply.results import Comparison
from dashreply.text.tokeniser import tokenise
from dashreply_export.bundling.reachability import build_transcript
from dashreply_export.catalogue.entries import Entry
from dashreply_export.models.neighbours import find_near_pairs

MAX_LISTED_PAIRS = 200  # of each kind
_NEIGHBOUR_COUNT = 8
_MIN_PHONETIC_SIMILARITY = 0.8
_SKETCH_WIDTH, _MIN_SKETCH_COSINE = 256, 0.4
_BATCH_SIZE = 512

type _IndexPair = tuple[int, int]


class Pair(NamedTuple):
    left: Entry
    right: Entry
    score: float  # the paraphrase probability, or the phonetic similarity
    comparison: Comparison  # of the two texts alone


class Review(NamedTuple):
    merged: list[Pair]
    separate: list[Pair]
    similar_sounding: list[Pair]


def build_review(entries: list[Entry], sections: Sections) -> Review:
    loader = ModelLoader(sections)
    with threadpool_limits(1):
        finder = _PairFinder(entries, loader.detector)
        return Review(finder.find_merged(), finder.find_separate(), finder.find_similar_sounding(loader.lexicon))


def _iter_batches[T](items: Sequence[T], description: str) -> Iterator[tuple[T, ...]]:
    return batched(tqdm(items, description, disable=None, leave=False, delay=1), _BATCH_SIZE, strict=False)


class _PairFinder:
    def __init__(self, entries: list[Entry], detector: Detector) -> None:
        self._entries, self._detector = entries, detector
        self._texts = [
            text
            for batch in _iter_batches(entries, "analysing")
            for text in detector.extractor.analyse([entry.text for entry in batch])
        ]

    def find_merged(self) -> list[Pair]:
        """Compare each template with its group's first and with its predecessor. Return the least similar first."""
        first_by_group: dict[str, int] = {}
        firsts = [first_by_group.setdefault(entry.group, index) for index, entry in enumerate(self._entries)]
        index_pairs = [
            (other, index)
            for index, first in enumerate(firsts)
            if first != index
            for other in sorted({first, index - 1})
        ]
        pairs = self._compare_pairs(index_pairs)
        return _select_top_pairs(sorted(pairs, key=lambda pair: (pair.comparison.paraphrase, pair.score)))

    def find_separate(self) -> list[Pair]:
        """Return the pairs from different groups that most probably have the same meaning."""
        vectors = np.array([text.vector for text in self._texts])
        index_pairs = self._filter_cross_group(find_near_pairs(vectors, _NEIGHBOUR_COUNT, MIN_COSINE))
        return _select_top_pairs(sorted(self._compare_pairs(index_pairs), key=lambda pair: -pair.score))

    def find_similar_sounding(self, lexicon: Lexicon) -> list[Pair]:
        """Find candidates by hashed phone n-grams, and score them with the ranker's phonetic similarity."""
        phones = [lexicon.pronounce_sentence(tokenise(build_transcript(entry.text, {}))) for entry in self._entries]
        hasher = FeatureHasher(_SKETCH_WIDTH, input_type="string", dtype=np.float32)
        sketches = normalize(hasher.transform(map(_extract_phone_ngrams, phones))).toarray()
        candidates = self._filter_cross_group(find_near_pairs(sketches, _NEIGHBOUR_COUNT, _MIN_SKETCH_COSINE))
        scores = {
            (left, right): float(PhoneticScorer([phones[right]]).compute_similarities(phones[left])[0])
            for batch in _iter_batches(candidates, "comparing phones")
            for left, right in batch
        }
        similar = [index_pair for index_pair, score in scores.items() if score >= _MIN_PHONETIC_SIMILARITY]
        pairs = (pair._replace(score=scores[key]) for key, pair in zip(similar, self._compare_pairs(similar)))
        return _select_top_pairs(sorted(pairs, key=lambda pair: -pair.score))

    def _filter_cross_group(self, index_pairs: list[_IndexPair]) -> list[_IndexPair]:
        return [(left, right) for left, right in index_pairs if self._entries[left].group != self._entries[right].group]

    def _compare_pairs(self, index_pairs: list[_IndexPair]) -> Iterator[Pair]:
        for batch in _iter_batches(index_pairs, "comparing"):
            comparisons = self._detector.compare([(self._texts[left], self._texts[right]) for left, right in batch])
            for (left, right), comparison in zip(batch, comparisons):
                yield Pair(self._entries[left], self._entries[right], comparison.probability, comparison)


def _extract_phone_ngrams(phones: bytes) -> list[bytes]:
    classes, starts = phones.translate(PHONE_CLASSES), range(len(phones))
    return [b"p" + phones[start : start + 2] for start in starts] + [classes[start : start + 3] for start in starts]


def _select_top_pairs(pairs: Iterable[Pair]) -> list[Pair]:
    """Return the first pair for each pair of groups, up to MAX_LISTED_PAIRS."""
    first_pairs: dict[frozenset[str], Pair] = {}
    for pair in pairs:
        first_pairs.setdefault(frozenset([pair.left.group, pair.right.group]), pair)
    return [*first_pairs.values()][:MAX_LISTED_PAIRS]
