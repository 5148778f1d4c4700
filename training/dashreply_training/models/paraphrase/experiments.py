"""Runs the paper's experiments (section 4) on the test split."""

from typing import NamedTuple

from tqdm import tqdm

from dashreply.bundle.onnx_model import OnnxModel
from dashreply.bundle.reader import Sections
from dashreply.model_loader import ModelLoader
from dashreply.paraphrase.ngrams import NGramVocabulary
from dashreply.paraphrase.regression import PairRegression
from dashreply.paraphrase.tagger import Tagger
from dashreply.paraphrase.translation import BigramModel, TranslationModel
from dashreply_training.models.paraphrase.alignment import (
    AlignedPair,
    align_by_edit_distance,
    align_by_part_of_message,
    realign_by_likelihood,
)
from dashreply_training.models.paraphrase.detector import analyse_pairs
from dashreply_training.models.paraphrase.pairs import PairSplits
from dashreply_training.models.paraphrase.regression import extract_regression_features, fit_regression
from dashreply_training.models.paraphrase.tagger import compute_word_accuracy
from dashreply_training.models.paraphrase.translation import fit_bigram_models, fit_translation

EDIT, ITERATIVE, POM = "edit distance alignment", "TM iterative alignment", "POM alignment"
_REALIGNMENT_COUNT = 2


class ExperimentResults(NamedTuple):
    """Each list has one value per test pair. A higher score indicates a paraphrase."""

    labels: list[bool]
    edit_distance: list[float]
    translation: dict[str, list[float]]  # by alignment, as are the next three
    with_anti_model: dict[str, list[float]]
    regression: dict[str, list[float]]
    feature_counts: dict[str, int]
    detector: list[float]
    merged: list[bool]
    tagger_accuracy: float


def run_experiments(splits: PairSplits, models: Sections) -> ExperimentResults:
    """Score the test split with each method. `models` must have been fitted on `splits`."""
    tagger, detector = Tagger(models.tables("tagger")), ModelLoader(models).detector
    pair_lists = splits.train, splits.development, splits.test
    aligned = {
        EDIT: [*map(align_by_edit_distance, pair_lists)],
        POM: [align_by_part_of_message(pairs, tagger) for pairs in pair_lists],
    }
    comparisons = detector.compare(analyse_pairs(splits.test, detector.extractor))
    results = ExperimentResults(
        [pair.is_paraphrase for pair in splits.test],
        [-sum(x != y for x, y in pair.alignment) for pair in aligned[EDIT][2]],
        {}, {}, {}, {},
        [comparison.probability for comparison in comparisons],
        [comparison.paraphrase for comparison in comparisons],
        compute_word_accuracy(tagger),
    )  # fmt: skip
    for name in tqdm((EDIT, ITERATIVE, POM), "the paper's tables", disable=None, leave=False):
        train, development, test = _realign_splits(aligned[EDIT]) if name == ITERATIVE else aligned[name]
        tables = fit_translation(train, development)
        ngrams, model = NGramVocabulary(tables), TranslationModel(tables)
        encoded_pairs = [ngrams.encode(pair.alignment) for pair in test]
        results.translation[name] = [*map(model.model.compute_log_probability, encoded_pairs)]
        results.with_anti_model[name] = [*map(model.score, encoded_pairs)]
        if name != ITERATIVE:
            regression = fit_regression(train, ngrams)
            logits = PairRegression(OnnxModel(regression.convert_graph())).predict_logits(
                extract_regression_features(test, ngrams)
            )
            results.regression[name], results.feature_counts[name] = logits.tolist(), regression.model.n_features_in_
    return results


def _realign_splits(aligned_splits: list[list[AlignedPair]]) -> list[list[AlignedPair]]:
    """Alternately refit the model on the first of `aligned_splits` and realign them all (section 2)."""
    for _ in range(_REALIGNMENT_COUNT):
        tables = fit_bigram_models(aligned_splits[0])
        ngrams, model = NGramVocabulary(tables), BigramModel(tables, "model")
        aligned_splits = [realign_by_likelihood(aligned_pairs, ngrams, model) for aligned_pairs in aligned_splits]
    return aligned_splits
