"""Builds labelled pairs as the paper does: each text with its nearest TF-IDF neighbours."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from dashreply.bundle.tables import Array
from dashreply.paraphrase.canonical import canonicalise_phrases
from dashreply.text.tokeniser import Sentence, tokenise
from dashreply_training import replies

_NEIGHBOUR_COUNT = 8
_MAX_QUERY_COUNT = 7_000
_MAX_PRODUCTS_PER_BATCH = 5_000_000


class Pair(NamedTuple):
    a: str
    b: str
    is_paraphrase: bool


@dataclass(frozen=True)
class PairSplits:
    train: list[Pair]  # for the paper's models
    family_pairs: list[Pair]  # for the thesaurus: every pair of variants within a family
    development: list[Pair]  # for the anti-model's weight, the detector and its threshold
    test: list[Pair]


def get_labels(pairs: list[Pair]) -> Array:
    return np.array([pair.is_paraphrase for pair in pairs])


def tokenise_pairs(pairs: list[Pair]) -> dict[str, Sentence]:
    """Return the sentence of each distinct text in `pairs`, shortest first to minimise padding."""
    texts = sorted({text for pair in pairs for text in pair[:2]}, key=lambda text: (len(text), text))
    return {text: tokenise(text) for text in texts}


def canonicalise_pairs(pairs: list[Pair]) -> dict[str, Sentence]:
    """Return the result of `tokenise_pairs` in the canonical form that the detector's models receive."""
    return {text: canonicalise_phrases(sentence) for text, sentence in tokenise_pairs(pairs).items()}


def build_neighbour_pairs(group_by_text: Mapping[str, object], seed: int = 0) -> list[Pair]:
    """Pair each text, or a sample of _MAX_QUERY_COUNT texts, with its nearest neighbours; label by group."""
    texts = list(group_by_text)
    if len(texts) < 2:
        return []
    vectors = TfidfVectorizer(analyzer=lambda text: tokenise(text).words, dtype=np.float32).fit_transform(texts)
    query_indices = np.array(Random(seed).sample(range(len(texts)), min(len(texts), _MAX_QUERY_COUNT)))
    transposed, neighbour_count, index_pairs = vectors.T.tocsr(), min(_NEIGHBOUR_COUNT, len(texts) - 1), set()
    for batch in np.array_split(query_indices, 1 + len(query_indices) * len(texts) // _MAX_PRODUCTS_PER_BATCH):
        for a, cosines in zip(batch.tolist(), (vectors[batch] @ transposed).toarray()):
            cosines[a] = -1
            candidates = np.flatnonzero(cosines >= np.partition(cosines, -neighbour_count)[-neighbour_count])
            nearest = candidates[
                np.argsort(-cosines[candidates], kind="stable")[:neighbour_count]
            ]  # breaks ties reproducibly
            index_pairs |= {(min(a, b), max(a, b)) for b in nearest.tolist()}
    return [
        Pair(texts[a], texts[b], group_by_text[texts[a]] == group_by_text[texts[b]]) for a, b in sorted(index_pairs)
    ]


def build_written_pairs(part: replies.Part) -> list[Pair]:
    """Return the neighbour pairs among the written variants of `part`, which resemble those of a catalogue."""
    return build_neighbour_pairs({text: group.group for group in replies.meanings(part) for text in group.written})


def build_corpus_splits(seed: int) -> PairSplits:
    """Return the pairs of the corpus. The encoder was trained on the variants of the train split only."""
    train = replies.meanings("train")
    family_pairs = [
        Pair(a, b, a_group == b_group)
        for family in replies.group_by_family(train)
        for (a, a_group), (b, b_group) in combinations(
            [(text, group.group) for group in family for text in group.training_variants], 2
        )
    ]
    return PairSplits(
        build_neighbour_pairs({text: group.group for group in train for text in group.training_variants}, seed),
        family_pairs,
        build_written_pairs("development"),
        build_written_pairs("test"),
    )
