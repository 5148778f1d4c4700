"""Fits the refiner's language model from text, optionally interpolated with an existing model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from dashreply.bundle.tables import Array, Tables, hash_text
from dashreply.refinement.language_model import BLOCKED_COST, BOUNDARY, BUCKET_SIZE, COST_SCALE, RARE_HASH_RANGE
from dashreply.refinement.tokens import fold_case, is_plain_word, mask_digits, split_tokens

_MAX_WORDS = 65_535  # so that a word id fits in uint16
_MAX_BIGRAMS = 240_000
_RARE_WORD_COST = 16.0
_CLASS_COUNT = 48
_CLUSTERED_WORD_COUNT = 8_000
_CONTEXT_WORD_COUNT = 150


@dataclass(frozen=True)
class NgramProbabilities:
    """Unigram and bigram probabilities keyed by word hash, since a bundle stores no strings."""

    unigrams: dict[int, float]  # each word's probability
    bigrams: dict[tuple[int, int], float]  # joint probability in excess of the back-off estimate
    blocked: frozenset[int] = frozenset()
    rare_keys: frozenset[int] = frozenset()  # words too rare to have a probability


def split_phrases(text: str) -> Iterator[list[str]]:
    """Yield each maximal run of space-separated plain words in `text`, case-folded and with digits masked."""
    phrase: list[str] = []
    for separator, word in zip(*split_tokens(fold_case(text))):
        if phrase and not (separator.isspace() and is_plain_word(word)):
            yield phrase
            phrase = []
        if is_plain_word(word):
            phrase.append(mask_digits(word))
    if phrase:
        yield phrase


def estimate_probabilities(text: Iterable[list[str]]) -> NgramProbabilities:
    bigrams = Counter(bigram for phrase in text for bigram in pairwise([BOUNDARY, *phrase, BOUNDARY]))
    total = bigrams.total()
    unigrams: defaultdict[int, float] = defaultdict(float)
    for (word, _), count in bigrams.items():
        unigrams[hash_text(word)] += count / total
    # Discount a whole count, so that the disambiguator does not see training text as more fluent than unseen text.
    discounted = {(hash_text(left), hash_text(right)): (n - 1) / total for (left, right), n in bigrams.items() if n > 1}
    return NgramProbabilities(unigrams, discounted)


def unpack_language_model(tables: Tables) -> NgramProbabilities:
    """Return the probabilities that `pack_language_model` stored in `tables`."""
    keys, right_ids = tables["keys"], tables["followers"]
    unigrams, backoffs, conditionals = (
        np.exp(tables[name] / -COST_SCALE) for name in ("costs", "backoffs", "pair_costs")
    )
    left_ids = np.repeat(np.arange(len(keys)), np.diff(tables["starts"]))
    bigrams = unigrams[left_ids] * np.maximum(conditionals - backoffs[left_ids] * unigrams[right_ids], 1e-9)
    buckets = np.repeat(np.arange(RARE_HASH_RANGE // BUCKET_SIZE), np.diff(tables["listed_starts"]))
    return NgramProbabilities(
        dict(zip(keys.tolist(), unigrams.tolist())),
        dict(zip(zip(keys[left_ids].tolist(), keys[right_ids].tolist()), bigrams.tolist())),
        frozenset(keys[tables["costs"] == BLOCKED_COST].tolist()),
        frozenset((buckets * BUCKET_SIZE + tables["listed"]).tolist()),
    )


def interpolate_probabilities(*components: tuple[NgramProbabilities, float]) -> NgramProbabilities:
    unigrams: defaultdict[int, float] = defaultdict(float)
    bigrams: defaultdict[tuple[int, int], float] = defaultdict(float)
    for probabilities, weight in components:
        for word, probability in probabilities.unigrams.items():
            unigrams[word] += weight * probability
        for bigram, probability in probabilities.bigrams.items():
            bigrams[bigram] += weight * probability
    blocked = frozenset(key for probabilities, _ in components for key in probabilities.blocked)
    rare_keys = frozenset(key for probabilities, _ in components for key in probabilities.rare_keys)
    return NgramProbabilities(unigrams, bigrams, blocked, rare_keys)


def quantise_costs(probabilities: Array) -> Array:
    costs: Array = np.rint(-COST_SCALE * np.log(np.maximum(probabilities, 1e-30)))
    return costs.clip(0, BLOCKED_COST - 1).astype(np.uint8)


def pack_language_model(probabilities: NgramProbabilities, unknown_probability: float, seed: int) -> Tables:
    """Return the tables of the `refiner_words` section, pruned to the most useful words and bigrams."""
    priors, blocked = probabilities.unigrams, probabilities.blocked
    vocabulary = sorted(sorted(priors, key=lambda key: (key not in blocked, -priors[key]))[:_MAX_WORDS])
    word_ids = {key: index for index, key in enumerate(vocabulary)}
    unigrams = np.array([priors[key] for key in vocabulary])
    rows = sorted(
        (word_ids[left], word_ids[right], probability)
        for (left, right), probability in probabilities.bigrams.items()
        if left in word_ids and right in word_ids
    )
    left_ids, right_ids, bigrams = np.array(rows).reshape(-1, 3).T
    left_ids, right_ids = left_ids.astype(np.int32), right_ids.astype(np.int32)
    importance = bigrams * np.log1p(bigrams / (unigrams[left_ids] * unigrams[right_ids]))
    best = np.sort(np.argsort(-importance, kind="stable")[:_MAX_BIGRAMS])
    left_ids, right_ids, bigrams = left_ids[best], right_ids[best], bigrams[best]
    backoffs = np.maximum(1 - np.bincount(left_ids, bigrams, len(vocabulary)) / unigrams, 0.02)
    rare_keys = np.unique(
        np.array([*{*probabilities.rare_keys, *priors}.difference(vocabulary)], np.int64) % RARE_HASH_RANGE
    )
    return {
        "keys": np.array(vocabulary, np.uint32),
        "costs": np.where([key in blocked for key in vocabulary], BLOCKED_COST, quantise_costs(unigrams)).astype(
            np.uint8
        ),
        "backoffs": quantise_costs(backoffs),
        "classes": _cluster_words(
            unigrams, csr_array((bigrams, (left_ids, right_ids)), shape=(len(vocabulary), len(vocabulary))), seed
        ),
        "starts": np.searchsorted(left_ids, np.arange(len(vocabulary) + 1)).astype(np.int32),
        "followers": right_ids.astype(np.uint16),
        "pair_costs": quantise_costs(bigrams / unigrams[left_ids] + backoffs[left_ids] * unigrams[right_ids]),
        "listed": (rare_keys % BUCKET_SIZE).astype(np.uint16),
        "listed_starts": np.searchsorted(rare_keys, np.arange(0, RARE_HASH_RANGE + 1, BUCKET_SIZE)).astype(np.int32),
        "listed_cost": _RARE_WORD_COST,
        "unknown_cost": float(-np.log(unknown_probability)),
    }


def _cluster_words(unigrams: Array, bigrams: csr_array, seed: int) -> Array:
    """Return a class for each word, by k-means on its bigrams with the most frequent words."""
    order = np.argsort(-unigrams, kind="stable")
    common, contexts = order[:_CLUSTERED_WORD_COUNT], order[:_CONTEXT_WORD_COUNT]
    context_vectors = np.sqrt(hstack([bigrams[common][:, contexts], bigrams.T.tocsr()[common][:, contexts]]).toarray())
    has_contexts = np.count_nonzero(context_vectors, axis=1) >= 2
    classes = np.zeros(len(unigrams), np.uint8)
    if has_contexts.sum() >= 4 * _CLASS_COUNT:
        clusters = KMeans(_CLASS_COUNT, n_init=1, random_state=seed)
        classes[common[has_contexts]] = 1 + clusters.fit_predict(
            normalize(context_vectors[has_contexts]), None, unigrams[common[has_contexts]] ** 0.3
        )
    return classes
