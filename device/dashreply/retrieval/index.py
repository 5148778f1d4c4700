"""An inverted TF-IDF index over word, character, phone and phone-class n-grams."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dashreply.bundle.tables import Array, Tables, hash_text
from dashreply.phonetics.lexicon import PHONE_CLASSES
from dashreply.text.tokeniser import NUMBER, Sentence

_SEPARATOR = b"\xff\xff\xff"  # absent from text and phones; long enough that no n-gram spans two streams
_TRIGRAM_MASK, _SENTINEL_KEY = np.uint32(0xFFFFFF), 2**32 - 1
_LETTER_WEIGHT, _PHONE_WEIGHT, _CLASS_WEIGHT, _WORD_WEIGHT = 0.7, 1.0, 0.8, 2.0
_IDF_STEP = 1 / 16


class SparseVector(NamedTuple):
    keys: Array  # sorted and distinct
    values: Array


def extract_ngrams(sentences: Sequence[Sentence], phones: Sequence[bytes], weights: Sequence[float]) -> SparseVector:
    """Return the n-gram counts of `sentences` and their `phones`, summed with `weights`."""
    letters = [f" {' '.join(sentence.words)} ".encode() for sentence in sentences]
    fourgram_streams = [*letters, *[sequence.translate(PHONE_CLASSES) for sequence in phones]]
    words = [_get_terms(sentence) for sentence in sentences]
    word_keys = np.array([hash_text(word) for terms in words for word in terms], np.uint32)
    keys = np.concatenate(
        [_extract_fourgram_keys(fourgram_streams), _extract_fourgram_keys(phones) & _TRIGRAM_MASK, word_keys]
    )
    stream_weights = [
        kind_weight * weight
        for kind_weight in (_LETTER_WEIGHT, _CLASS_WEIGHT, _PHONE_WEIGHT, _WORD_WEIGHT)
        for weight in weights
    ]
    values = np.array(stream_weights).repeat(
        [len(stream) + 3 for stream in (*fourgram_streams, *phones)] + [*map(len, words)]
    )
    order = keys.argsort()
    keys = keys.take(order)
    is_first = np.empty(len(keys), bool)
    is_first[0] = True
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    starts = is_first.nonzero()[0]
    return SparseVector(keys.take(starts), np.add.reduceat(values.take(order), starts))


def _get_terms(sentence: Sentence) -> list[str]:
    return [
        *sentence.words,
        *[NUMBER + (number.amount or number.clock or "") for number in sentence.numbers if not number.is_slot],
    ]


def _extract_fourgram_keys(streams: Sequence[bytes]) -> Array:
    data = _SEPARATOR + _SEPARATOR.join(streams) + _SEPARATOR
    return np.ndarray((len(data) - 3,), "<u4", data, 0, (1,))


class Index:
    """A posting's target is the group index for a TF-IDF weight, plus the group count for a classifier weight."""

    def __init__(self, tables: Tables) -> None:
        self.keys, self.idf = tables["keys"], tables["idf"]
        self._starts, self._ends = tables["starts"][:-1], tables["starts"][1:]
        self._targets, self._weights = tables["targets"], tables["weights"]
        self._group_count, self._unseen_idf = tables["groups"], tables["unseen_idf"]
        self._scales = np.array(tables["steps"])[:, None]
        self.has_classifier: bool = tables["steps"][1] > 0

    def compute_tfidf(self, vector: SparseVector) -> SparseVector:
        """Return the unit-length TF-IDF vector of the counts in `vector`."""
        return SparseVector(vector.keys, self._look_up(vector)[2])

    def score_groups(self, vector: SparseVector) -> Array:
        """Return shape [2, group]: the TF-IDF cosine and the classifier score of each group for `vector`."""
        indices, is_known, values = self._look_up(vector)
        starts = self._starts.take(indices)
        counts = (self._ends.take(indices) - starts) * is_known
        ends = counts.cumsum()
        postings = (starts + counts - ends).repeat(counts) + np.arange(ends[-1])
        totals = np.bincount(
            self._targets.take(postings), self._weights.take(postings) * values.repeat(counts), 2 * self._group_count
        )
        scores: Array = totals.reshape(2, -1) * self._scales
        return scores

    def _look_up(self, vector: SparseVector) -> tuple[Array, Array, Array]:
        indices = self.keys.searchsorted(vector.keys)
        is_known = self.keys.take(indices) == vector.keys
        values = np.sqrt(vector.values) * np.where(is_known, self.idf.take(indices), self._unseen_idf)
        return indices, is_known, values / math.sqrt(values.dot(values))


def build_index_tables(
    groups: Sequence[SparseVector], classifiers: Sequence[SparseVector] = (), max_postings: int = 1 << 30
) -> Tables:
    """Return the tables of an `Index`. Each n-gram keeps `max_postings` postings of each kind, to bound search time."""
    vectors = [*groups, *classifiers]
    targets = np.arange(len(vectors), dtype=np.int32).repeat([len(vector.keys) for vector in vectors])
    keys, columns = np.unique(
        np.concatenate([*(vector.keys for vector in vectors), np.array([_SENTINEL_KEY], np.uint32)]),
        return_inverse=True,
    )
    columns, values = columns[:-1], np.concatenate([vector.values for vector in vectors], dtype=np.float32)
    tfidf_count = int(np.searchsorted(targets, len(groups)))
    idf = _compute_idf(np.bincount(columns[:tfidf_count], minlength=len(keys)), len(groups))
    values[:tfidf_count] = np.sqrt(values[:tfidf_count]) * idf[columns[:tfidf_count]]
    values[:tfidf_count] /= np.sqrt(np.bincount(targets[:tfidf_count], values[:tfidf_count] ** 2))[
        targets[:tfidf_count]
    ]
    scales = [float(np.abs(part).max(initial=0)) / 127 for part in (values[:tfidf_count], values[tfidf_count:])]
    weights = np.rint(values / np.repeat(scales, [tfidf_count, len(values) - tfidf_count])).astype(np.int8)
    list_ids = 2 * columns + (targets >= len(groups))
    order = np.argsort(list_ids * 128 - np.abs(weights), kind="stable")
    list_ids = list_ids[order]
    order = order[(np.arange(len(list_ids)) - list_ids.searchsorted(list_ids) < max_postings) & (weights[order] != 0)]
    return {
        "keys": keys,
        "idf": idf,
        "unseen_idf": int(_compute_idf(np.zeros(1), len(groups))[0]),
        "starts": columns[order].searchsorted(np.arange(len(keys) + 1)).astype(np.int32),
        "targets": targets[order].astype(np.min_scalar_type(2 * len(groups))),
        "weights": weights[order],
        "steps": scales,
        "groups": len(groups),
    }


def _compute_idf(document_frequencies: Array, group_count: int) -> Array:
    idf: Array = np.rint((np.log((group_count + 2) / (document_frequencies + 1)) + 0.3) / _IDF_STEP).astype(np.uint8)
    return idf
