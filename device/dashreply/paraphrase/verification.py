"""Runs the pair verifier on written texts, and builds the input of the comparison regression."""

from collections.abc import Sequence

import numpy as np

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array
from dashreply.paraphrase.analysed_text import AnalysedText
from dashreply.paraphrase.features import Pair
from dashreply.semantics.verifier import UNKNOWN_ROW, EncodedText, Verifier, VerifierPair, is_verifiable

FEATURES = ("detector_logit", "verifier_logit")  # the input columns of comparison.onnx
_MIN_DETECTOR_LOGIT = -5.0  # a pair below it is not worth the verifier's time
_UNVERIFIED_LOGIT = -4.0


class PairVerifier:
    def __init__(self, sections: Sections, verifier: Verifier) -> None:
        self._detector_model, self._verifier = sections.model("detector"), verifier

    def extract_features(self, pairs: Sequence[Pair], detector_features: Array) -> Array:
        """Return an array of shape [pair, FEATURES]. Averaging both orders of a pair makes it symmetric."""
        features = np.full((len(pairs), len(FEATURES)), _UNVERIFIED_LOGIT, np.float32)
        features[:, 0] = self._detector_model.run(features=detector_features)[0][:, 1]
        indices = np.flatnonzero(features[:, 0] >= _MIN_DETECTOR_LOGIT)
        encoded = [[*map(self._encode_text, pairs[index])] for index in indices.tolist()]
        inputs = [VerifierPair([left], (), [right]) for texts in encoded for left, right in (texts, texts[::-1])]
        features[indices, 1] = np.reshape(self._verifier.predict_logits(inputs), (-1, 2)).mean(1)
        return features

    def can_judge(self, pair: Pair) -> bool:
        """Return false if the texts of `pair` differ, and are truncated or in a language that the models lack."""
        if not pair[0].has_same_words(pair[1]):
            return is_verifiable(*map(self._encode_text, pair))
        # The tokeniser strips accents, which distinguish words only in other languages: "schon" and "schön".
        return _get_accented_words(pair[0]) == _get_accented_words(pair[1]) or all(
            token.row != UNKNOWN_ROW for token in self._encode_text(pair[0]).tokens
        )

    def _encode_text(self, text: AnalysedText) -> EncodedText:
        if text.encoded is None:
            text.encoded = self._verifier.encode(text.canonical.analysis.sentence)
        return text.encoded


def _get_accented_words(text: AnalysedText) -> set[str]:
    return {word.casefold() for word in text.analysis.sentence.written if not word.isascii()}
