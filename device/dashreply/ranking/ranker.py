"""Two logistic regressions: the ranker orders a shortlist, and the calibrator predicts whether it covers the speech."""

import math

import numpy as np

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array
from dashreply.ranking.selection import Selection
from dashreply.retrieval.retriever import CONTEXT_FEATURES, FEATURES, MATCH_FEATURES, Shortlist
from dashreply.retrieval.semantic_features import SEMANTIC_FEATURES

# The three parts before the list features, seven scalars, and the query features without their constant.
CALIBRATION_FEATURE_COUNT = (
    len(FEATURES) - 1 + 2 * len(MATCH_FEATURES) + 7 + len(CONTEXT_FEATURES) + len(SEMANTIC_FEATURES) - 1
)
_MAX_MARGIN = 8.0
_MATCH_COLUMNS = slice(0, len(MATCH_FEATURES) * len(CONTEXT_FEATURES), len(CONTEXT_FEATURES))  # the ":always" ones


def build_calibration_features(shortlist: Shortlist, selection: Selection) -> Array:
    """Return the input of calibrator.onnx: the top group's features without its prior, then list-level features."""
    logits, top_hypothesis = selection.logits.tolist(), shortlist.hypotheses[0]
    best_logit, second_logit = sorted([*logits, max(logits) - _MAX_MARGIN], reverse=True)[:2]
    best_features = shortlist.features[logits.index(best_logit)]
    log_length, error_rate = math.log(len(top_hypothesis.sentence.words)), shortlist.query_features[1]
    list_features = [
        max(selection.probabilities),
        best_logit - second_logit,
        log_length,
        top_hypothesis.weight,
        math.log(len(shortlist.catalogue.group_ids)),
        error_rate * log_length,
        math.sqrt(error_rate),
        *shortlist.query_features[1:],
    ]
    parts = [
        best_features[:-1],
        best_features[_MATCH_COLUMNS] * log_length,  # short hypotheses match well by chance more often
        np.maximum.reduce(shortlist.features[:, _MATCH_COLUMNS]),
        list_features,
    ]
    return np.concatenate(parts, dtype=np.float32)


class Ranker:
    def __init__(self, sections: Sections) -> None:
        self._ranker, self._calibrator = sections.model("ranker"), sections.model("calibrator")

    def predict_logits(self, shortlist: Shortlist) -> Array:
        """Return the ranking logit of each group of `shortlist`."""
        logits: Array = self._ranker.run(features=shortlist.features)[0][:, 1]
        return logits

    def predict_coverage_logit(self, features: Array) -> float:
        """Return the log odds that the candidates include the intended group, given calibration `features`."""
        return float(self._calibrator.run(features=features[None])[0][0, 1])
