"""The features by which dictation selects a hypothesis, and those by which it estimates that it is correct."""

import math
from collections.abc import Container, Sequence
from typing import NamedTuple

from dashreply.dictation.ngram_model import COST_STEP, NGramModel
from dashreply.nbest.hypotheses import Hypothesis
from dashreply.text.resources import get_word_set

NAME = "<name>"  # the n-gram model's class of first names

_FIRST_NAMES = get_word_set("meaning", "first_names")


class RescoringFeatures(NamedTuple):
    log_weight: float  # from the recogniser's ranks and scores
    is_top: bool
    log_entry_count: float
    has_restored_number: bool
    cost: float  # the negative log probability under the n-gram model
    max_word_cost: float
    word_count: int
    phone_count: int
    unknown_word_count: int
    name_count: int
    unsupported_word_count: float  # the expected number of its words that another hypothesis lacks


def map_word_classes(words: Sequence[str], listed_words: Container[str] = ()) -> list[str]:
    """Return `words` with each first name and each of `listed_words` replaced by NAME."""
    return [NAME if word in _FIRST_NAMES or word in listed_words else word for word in words]


def extract_rescoring_features(
    hypotheses: Sequence[Hypothesis], model: NGramModel, listed_words: Container[str] = ()
) -> list[RescoringFeatures]:
    """Return the features of each of `hypotheses`. `listed_words` are scored as names."""
    support: dict[str, float] = {}
    for hypothesis in hypotheses:
        for word in dict.fromkeys(hypothesis.sentence.words):
            support[word] = support.get(word, 0) + hypothesis.weight
    rows = []
    for rank, hypothesis in enumerate(hypotheses):
        words = hypothesis.sentence.words
        classes = map_word_classes(words, listed_words)
        costs = model.compute_costs(classes)
        rows.append(
            RescoringFeatures(
                math.log(hypothesis.weight),
                rank == 0,
                math.log(hypothesis.entry_count),
                hypothesis.has_restored_number,
                COST_STEP * sum(costs),
                COST_STEP * max(costs),
                len(words),
                len(hypothesis.phones),
                costs.count(model.unknown_word_cost),
                classes.count(NAME),
                len(words) - sum(map(support.__getitem__, words)),
            )
        )
    return rows


def extract_calibration_features(rows: Sequence[RescoringFeatures], scores: Sequence[float], index: int) -> list[float]:
    """Return the features for the probability that hypothesis `index` is correct, given all `rows` and `scores`."""
    row = rows[index]
    posterior = 1 / sum([math.exp(score - scores[index]) for score in scores])
    mean_cost = row.cost / (row.word_count + 1)
    return [1, *row, posterior, math.log(posterior), len(rows), mean_cost, math.log(row.word_count)]
