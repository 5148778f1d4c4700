"""Fits a catalogue's classifier: ridge regression from n-grams to groups, on clean and corrupted variants."""

from collections.abc import Sequence
from random import Random

import numpy as np
import scipy.linalg
from scipy.sparse import csr_array
from tqdm import tqdm

from dashreply.bundle.tables import Array, hash_text
from dashreply.phonetics.lexicon import Lexicon
from dashreply.retrieval.catalogue import Group
from dashreply.retrieval.index import Index, SparseVector, extract_ngrams
from dashreply.text.tokeniser import tokenise
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_export.models.neighbours import partition_vectors

_PARTITION_SIZE, _OVERLAP = 250, 2  # each partition of groups is fitted against its own and nearby groups
_MAX_VARIANTS = 16  # per group
_DISTANT_GROUP_COUNT = 200  # negative examples from other partitions
_RIDGE_PENALTY = 0.5
_ERROR_RATE = 0.3
_TOTAL_WEIGHTS, _MIN_GROUP_WEIGHTS, _MAX_GROUP_WEIGHTS = 160_000, 24, 600


def fit_classifiers(
    groups: Sequence[Group], centroids: Array, index: Index, lexicon: Lexicon, simulator: AsrErrorSimulator
) -> list[SparseVector]:
    """Return each group's most important weights. A larger catalogue keeps fewer for each group."""
    weight_count = int(np.clip(_TOTAL_WEIGHTS // len(groups), _MIN_GROUP_WEIGHTS, _MAX_GROUP_WEIGHTS))
    progress = tqdm(groups, "simulating errors", disable=None, leave=False, delay=1)
    examples = [
        [_to_float32(index.compute_tfidf(vector)) for vector in _build_examples(group, lexicon, simulator)]
        for group in progress
    ]
    rng, classifiers = Random(0), dict[int, SparseVector]()
    for members, neighbours in tqdm(
        list(partition_vectors(centroids, _PARTITION_SIZE, _OVERLAP)), "fitting", disable=None, leave=False, delay=1
    ):
        distant_groups = sorted(
            set(rng.sample(range(len(groups)), min(_DISTANT_GROUP_COUNT, len(groups)))) - set(neighbours.tolist())
        )
        labelled = [(group, vector) for group in neighbours.tolist() for vector in examples[group]] + [
            (group, examples[group][0]) for group in distant_groups
        ]
        classifiers |= zip(members.tolist(), _solve_ridge(labelled, members, weight_count))
    return [classifiers[group] for group in range(len(groups))]


def _build_examples(group: Group, lexicon: Lexicon, simulator: AsrErrorSimulator) -> list[SparseVector]:
    vectors = []
    for variant in group.variants[:: -(-len(group.variants) // _MAX_VARIANTS)]:
        hypotheses = simulator.simulate_nbest(variant.text, _ERROR_RATE, Random(hash_text(variant.text)), 3)
        for sentences in ([variant.sentence], [*map(tokenise, hypotheses)]):
            vectors.append(
                extract_ngrams(sentences, [*map(lexicon.pronounce_sentence, sentences)], [1.0] * len(sentences))
            )
    return vectors


def _to_float32(vector: SparseVector) -> SparseVector:
    return SparseVector(vector.keys, vector.values.astype(np.float32))


def _solve_ridge(labelled: list[tuple[int, SparseVector]], groups: Array, weight_count: int) -> list[SparseVector]:
    """Solve in the dual form, since examples are far fewer than n-grams. Return `weight_count` weights per group."""
    labels, vectors = zip(*labelled)
    keys, columns = np.unique(np.concatenate([vector.keys for vector in vectors]), return_inverse=True)
    starts = np.cumsum([0, *(len(vector.keys) for vector in vectors)])
    rows = csr_array((np.concatenate([vector.values for vector in vectors]), columns, starts))
    gram = (rows @ rows.T).toarray() + _RIDGE_PENALTY * np.eye(len(vectors), dtype=np.float32)
    targets = (np.array(labels)[:, None] == groups).astype(np.float32)
    weights = (rows.T @ scipy.linalg.solve(gram, targets, assume_a="pos")).T
    column_norms = np.sqrt(np.bincount(columns, rows.data**2))  # a weight's effect scales with its n-gram's column norm
    top_indices = [
        np.sort((np.abs(row) * column_norms).argpartition(-min(weight_count, len(keys)))[-weight_count:])
        for row in weights
    ]
    return [SparseVector(keys[indices], row[indices]) for row, indices in zip(weights, top_indices)]
