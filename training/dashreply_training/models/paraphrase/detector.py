"""Fits the detector's two regressions on groups that none of its component models was trained on."""

from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array, pack_tables
from dashreply.model_loader import ModelLoader
from dashreply.paraphrase.analysed_text import AnalysedText
from dashreply.paraphrase.features import FEATURES, PairFeatureExtractor
from dashreply.paraphrase.verification import PairVerifier
from dashreply.text.tokeniser import tokenise
from dashreply_export.models.graphs import convert_logistic_model
from dashreply_training import replies
from dashreply_training.models.logistic import fit_logistic
from dashreply_training.models.paraphrase.pairs import Pair, get_labels, tokenise_pairs

_FALSE_MERGE_RATE = 0.009
_PREFILTER_MISS_RATE = 0.005  # the fraction of merged pairs that the cosine prefilter of `collapse` may skip
_PROBABLE_MERGE = 0.8  # the detector's probability at which a pair counts as merged for that purpose
_MIN_DUPLICATE_COSINE = 0.75  # between the centroids of two groups of different families


def analyse_pairs(pairs: list[Pair], extractor: PairFeatureExtractor) -> list[tuple[AnalysedText, AnalysedText]]:
    texts = [*tokenise_pairs(pairs)]
    analysed_texts = dict(zip(texts, extractor.analyse(texts)))
    return [(analysed_texts[a], analysed_texts[b]) for a, b, _ in pairs]


class PairExamples(NamedTuple):
    analysed_pairs: list[tuple[AnalysedText, AnalysedText]]
    features: Array  # the input of detector.onnx
    is_blocked: Array  # whether a mismatch rule prevents the merge


def extract_detector_features(pairs: list[Pair], models: Sections) -> PairExamples:
    extractor = PairFeatureExtractor(models, ModelLoader(models).encoder)
    analysed_pairs = analyse_pairs(pairs, extractor)
    differences = [extractor.compute_difference(a, b) for a, b in analysed_pairs]
    is_blocked = np.array([bool(difference.reason) for difference in differences])
    return PairExamples(analysed_pairs, extractor.extract_features(analysed_pairs, differences), is_blocked)


def fit_detector(development: list[Pair], models: Sections) -> dict[str, bytes]:
    """Return the regression over the paper's models, the one that joins it to the verifier, and their thresholds."""
    pairs = drop_duplicate_negatives(development, models)
    (analysed_pairs, features, is_blocked), labels = extract_detector_features(pairs, models), get_labels(pairs)
    detector = fit_logistic(features, labels)
    cosines = features[
        detector.predict_proba(features)[:, 1] * ~is_blocked >= _PROBABLE_MERGE, FEATURES.index("cosine")
    ]
    min_cosine = round(float(np.quantile(cosines, _PREFILTER_MISS_RATE)), 3) if len(cosines) else 0.0
    sections = {
        "detector.onnx": convert_logistic_model(detector),
        "detector.msgpack": pack_tables({"near": min_cosine}),
    }
    verifier = PairVerifier(models.with_sections(sections), ModelLoader(models).verifier)
    inputs = verifier.extract_features(analysed_pairs, features)
    model = fit_logistic(inputs, labels)
    probabilities = model.predict_proba(inputs)[:, 1] * ~is_blocked
    threshold = round(max(0.5, float(np.quantile(probabilities[~labels], 1 - _FALSE_MERGE_RATE))), 3)
    return sections | {
        "comparison.onnx": convert_logistic_model(model),
        "comparison.msgpack": pack_tables({"merge": threshold}),
    }


def drop_duplicate_negatives(pairs: list[Pair], models: Sections) -> list[Pair]:
    """Return `pairs` without the negatives across two corpus groups that may mean the same.

    Only the groups of one family were written to differ, so a similar group of another family may be a duplicate.
    """
    encoder, groups = ModelLoader(models).encoder, replies.meanings("development")
    sums = [encoder.embed_sentences([*map(tokenise, group.written)]).sum(0) for group in groups]
    centroids, families = normalize(np.array(sums)), np.array([group.family for group in groups])
    is_duplicate = (centroids @ centroids.T >= _MIN_DUPLICATE_COSINE) & (families[:, None] != families)
    indices = {text: index for index, group in enumerate(groups) for text in group.written}
    return [
        pair
        for pair in pairs
        if pair.is_paraphrase
        or not (pair.a in indices and pair.b in indices and is_duplicate[indices[pair.a], indices[pair.b]])
    ]
