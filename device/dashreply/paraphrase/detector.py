"""The paraphrase detector: a regression over the verifier and the paper's models, overridden by the mismatch rules."""

from collections.abc import Sequence

from dashreply.bundle.onnx_model import sigmoid
from dashreply.bundle.reader import Sections
from dashreply.paraphrase.features import Difference, Pair, PairFeatureExtractor
from dashreply.paraphrase.verification import PairVerifier
from dashreply.results import Comparison
from dashreply.semantics.encoder import Encoder
from dashreply.semantics.verifier import Verifier

_UNKNOWN = "they are too long to compare in full, or have too many unknown words"


class Detector:
    def __init__(self, sections: Sections, encoder: Encoder, verifier: Verifier) -> None:
        self.extractor = PairFeatureExtractor(sections, encoder)
        self._verifier, self._model = PairVerifier(sections, verifier), sections.model("comparison")
        self.threshold: float = sections.tables("comparison")["merge"]
        self.min_cosine: float = sections.tables("detector")["near"]  # pairs below it are almost never merged

    def score_pairs(self, pairs: Sequence[Pair]) -> list[tuple[float, str | None]]:
        """Return each pair's paraphrase probability, and the reason of the mismatch that prevents its merge."""
        differences = [*map(self._compute_difference, pairs)]
        return [*zip(self._predict_probabilities(pairs, differences), (one.reason for one in differences))]

    def compare(self, pairs: Sequence[Pair]) -> list[Comparison]:
        """Return a `Comparison` for each of `pairs`."""
        return [self._build_comparison(pair, *score) for pair, score in zip(pairs, self.score_pairs(pairs))]

    def decide_merges(self, pairs: Sequence[Pair]) -> list[bool]:
        """Return `Comparison.paraphrase` for each of `pairs`, without running the models on a pair that mismatches."""
        differences = {pair: one for pair in pairs if not (one := self._compute_difference(pair)).reason}
        scores = dict(zip(differences, self._predict_probabilities([*differences], [*differences.values()])))
        return [pair in scores and self._build_comparison(pair, scores[pair], None).paraphrase for pair in pairs]

    def _compute_difference(self, pair: Pair) -> Difference:
        difference = self.extractor.compute_difference(*pair)
        return (
            difference if difference.reason or self._verifier.can_judge(pair) else difference._replace(doubt=_UNKNOWN)
        )

    def _predict_probabilities(self, pairs: Sequence[Pair], differences: Sequence[Difference]) -> list[float]:
        scored = {
            pair: one for pair, one in zip(pairs, differences) if one.reason or not pair[0].has_same_words(pair[1])
        }
        if not scored:
            return [1.0] * len(pairs)
        features = self.extractor.extract_features([*scored], [*scored.values()])
        logits = self._model.run(features=self._verifier.extract_features([*scored], features))[0].tolist()
        probabilities = {pair: sigmoid(logit) for pair, (_, logit) in zip(scored, logits)}
        return [probabilities.get(pair, 1.0) for pair in pairs]

    def _build_comparison(self, pair: Pair, probability: float, mismatch_reason: str | None) -> Comparison:
        left, right = pair
        probability = round(probability, 4)
        if not (left.analysis.sentence.words and right.analysis.sentence.words):
            return Comparison(0.0, False, "not merged: a text with no words cannot be compared")
        if mismatch_reason:
            return Comparison(probability, False, f"not merged: {mismatch_reason}")
        if left.has_same_words(right):
            is_verbatim = left.analysis.sentence.words == right.analysis.sentence.words
            qualifier = "" if is_verbatim else ", apart from set phrases"
            return Comparison(probability, True, f"merged: they have the same words{qualifier}")
        if probability >= self.threshold:
            return Comparison(probability, True, "merged: they say the same thing in other words")
        reason = "they may mean the same, but not surely enough" if probability >= 0.5 else "they say different things"
        return Comparison(probability, False, f"not merged: {reason}")
