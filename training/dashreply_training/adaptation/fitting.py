"""Adapts the ranking weights to logs, and keeps them only if cross-validation shows an improvement."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array
from dashreply_export.bundling.builder import Builder
from dashreply_export.catalogue.entries import CatalogueFile, Entry
from dashreply_export.catalogue.near_duplicates import add_near_duplicates
from dashreply_export.catalogue.slot_lists import replace_slot_lists
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_training.adaptation.teaching import teach_catalogue
from dashreply_training.adaptation.validation import measure_first_accuracy
from dashreply_training.adaptation.weights import Weights
from dashreply_training.datasets.queries import NONE, generate_queries
from dashreply_training.evaluation.metrics import Row
from dashreply_training.models.ranking import RankingExample, build_examples, predict_confidences
from dashreply_training.replies import load_unmatched

_FOLD_COUNT = 4
_MAX_QUERIES = 20_000  # enough for a few dozen weights
_MIN_OUT_OF_SCOPE_RATIO = 0.2  # to the in-scope queries
_MIN_STANDARD_ERRORS, _MIN_GAIN = 2, 0.01  # the required decrease of the held-out loss; _MIN_GAIN is in nats
_PROBABILITY_FLOOR = 1e-3  # bounds the loss of a mislabelled example


class Fold(NamedTuple):
    in_scope: list[RankingExample]
    out_of_scope: list[RankingExample]  # partly synthetic if the logs have too few
    sections: Sections
    queries: list[Row]


class Evaluation(NamedTuple):
    """The metrics of a set of weights on the logs."""

    first: float  # the engine's top-1 accuracy on the in-scope queries, in percent
    losses: Array  # of each example, in nats


class Adaptation(NamedTuple):
    sections: dict[str, bytes]  # the current weights, unless `improved`
    before: Evaluation
    after: Evaluation  # cross-validated
    improved: bool


def adapt_weights(
    models: Sections, catalogue: CatalogueFile, queries: Sequence[Row], teach: bool, seed: int
) -> Adaptation:
    """Adapt `models` to `queries`. With `teach`, fit for the catalogue that is extended from the same queries."""
    rng = Random(seed)
    folds = _build_folds(models, catalogue, rng.sample(queries, min(len(queries), _MAX_QUERIES)), teach, rng)
    current = Weights.from_sections(models)
    held_out = [
        current.adapt_to_examples(_collect_examples(folds[:index] + folds[index + 1 :])) for index in range(len(folds))
    ]
    before, after = (
        _evaluate_weights(weights, folds, catalogue.entries) for weights in ([current] * len(folds), held_out)
    )
    gains = before.losses - after.losses
    is_significant = gains.mean() > max(_MIN_STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)), _MIN_GAIN)
    improved = bool(is_significant) and after.first >= before.first
    sections = current.adapt_to_examples(_collect_examples(folds)).to_sections()
    return Adaptation(
        sections if improved else {name: bytes(models[name]) for name in sections}, before, after, improved
    )


def _build_folds(
    models: Sections, catalogue: CatalogueFile, queries: list[Row], teach: bool, rng: Random
) -> list[Fold]:
    builder = Builder(replace_slot_lists(models, catalogue.slot_lists))
    simulator, entries = AsrErrorSimulator(models), catalogue.entries
    group_by_template = {entry.text: entry.group for entry in entries}
    shared_sections, folds = None if teach else builder.build(entries), []
    groups = sorted({query["group"] for query in queries} - {NONE})
    rng.shuffle(groups)

    def label_queries(sections: Sections, subset: list[Row]) -> list[RankingExample]:
        return [*build_examples(sections, subset, group_by_template, rng)]

    for index in tqdm(range(_FOLD_COUNT), "folds", disable=None, leave=False):
        fold_queries = queries[index::_FOLD_COUNT]
        # A fold's own transcripts must not leak into its catalogue, or exact matches would be overweighted.
        other_queries = [query for position, query in enumerate(queries) if position % _FOLD_COUNT != index]
        fold_entries = teach_catalogue(entries, other_queries) if teach else entries
        sections = add_near_duplicates(shared_sections or builder.build(fold_entries), catalogue.near_duplicate_groups)
        in_scope = [query for query in fold_queries if query["heard"] and query["group"] != NONE]
        out_of_scope = [query for query in fold_queries if query["heard"] and query["group"] == NONE]
        fold = Fold(label_queries(sections, in_scope), label_queries(sections, out_of_scope), sections, fold_queries)
        if (shortfall := round(_MIN_OUT_OF_SCOPE_RATIO * len(in_scope)) - len(out_of_scope)) > 0:
            # Half are logged queries whose group is removed from the catalogue, and half are unmatched utterances.
            removed_groups = set(groups[index::_FOLD_COUNT])
            removed_queries = [query for query in queries if query["group"] in removed_groups][: shortfall // 2]
            remaining_entries = [entry for entry in fold_entries if entry.group not in removed_groups]
            if removed_queries and remaining_entries:
                fold.out_of_scope.extend(label_queries(builder.build(remaining_entries), removed_queries))
            unmatched_queries = _generate_unmatched_queries(shortfall - len(removed_queries), simulator, rng)
            fold.out_of_scope.extend(label_queries(sections, unmatched_queries))
        folds.append(fold)
    return folds


def _generate_unmatched_queries(count: int, simulator: AsrErrorSimulator, rng: Random) -> list[Row]:
    texts = rng.choices(load_unmatched("train", "development"), k=count)
    return [{**next(generate_queries(text, simulator, rng)), "group": NONE} for text in texts]


def _collect_examples(folds: Sequence[Fold]) -> list[RankingExample]:
    return [example for fold in folds for example in (*fold.in_scope, *fold.out_of_scope)]


def _evaluate_weights(fold_weights: Sequence[Weights], folds: Sequence[Fold], entries: Sequence[Entry]) -> Evaluation:
    likelihoods, fold_bundles = [], []
    for weights, fold in zip(fold_weights, folds):
        fold_bundles.append((fold.sections.with_sections(weights.to_sections()), fold.queries))
        for shortlist, labels, _ in _collect_examples([fold]):
            confidences = predict_confidences(shortlist, *weights)
            likelihoods.append(confidences[labels].sum() if labels.any() else 1 - confidences.sum())
    losses = -np.log(np.array(likelihoods) + _PROBABILITY_FLOOR)
    return Evaluation(measure_first_accuracy(entries, fold_bundles), losses)
