"""Matches an utterance that holds two messages with two replies."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dashreply.bundle.onnx_model import sigmoid
from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array
from dashreply.nbest.clauses import rank_boundaries, split_hypotheses
from dashreply.nbest.hypotheses import Hypothesis
from dashreply.phonetics.lexicon import Lexicon
from dashreply.ranking.matcher import Match, ReplyMatcher, Search
from dashreply.semantics.mismatches import find_contradiction

_MAX_BOUNDARIES = 2
_MIN_PART_CONFIDENCE = 0.2
_SUFFICIENT_CONFIDENCE = 0.8  # no other boundary is tried once a split has this
_WHOLE_CONFIDENCE = 0.85  # a single reply with this, and no mismatch, says the whole utterance


class TwoParts(NamedTuple):
    first: Match
    second: Match
    confidence: float


class TwoPartMatcher:
    def __init__(self, sections: Sections, matcher: ReplyMatcher, lexicon: Lexicon) -> None:
        self._matcher, self._lexicon, self._regression = matcher, lexicon, sections.model("two_part")

    def find_two_parts(self, hypotheses: Sequence[Hypothesis], search: Search, single: Match | None) -> TwoParts | None:
        """Return the likeliest pair of replies for `hypotheses`, whose best reply as a whole is `single`."""
        best = None
        for first, second, features in self.iter_splits(hypotheses, search, single):
            confidence = sigmoid(float(self._regression.run(features=features[None])[0][0, 1]))
            if not best or confidence > best.confidence:
                best = TwoParts(first, second, confidence)
            if confidence >= _SUFFICIENT_CONFIDENCE:
                break
        return best

    def iter_splits(
        self, hypotheses: Sequence[Hypothesis], search: Search, single: Match | None
    ) -> Iterator[tuple[Match, Match, Array]]:
        """Yield the best reply on each side of each likely boundary, and the input of the regression."""
        if single and (
            single.candidate.is_exact or (single.confidence >= _WHOLE_CONFIDENCE and not single.has_mismatch)
        ):
            return
        sentence, reply_words = hypotheses[0].sentence, single.candidate.template.analysis.vocabulary if single else ()
        for boundary in rank_boundaries(sentence, reply_words)[:_MAX_BOUNDARIES]:
            parts = []
            for half in split_hypotheses(hypotheses, boundary, self._lexicon):
                matches = self._matcher.find_matches(half, search) if half else []
                if not matches or matches[0].confidence < _MIN_PART_CONFIDENCE:
                    break
                parts.append(matches[0])
            if len(parts) == 2 and _are_compatible(parts[0], parts[1], search):
                shorter_length = min(boundary, len(sentence.words) - boundary)
                yield parts[0], parts[1], _build_features(parts, single, shorter_length, len(hypotheses))


def _build_features(parts: Sequence[Match], single: Match | None, shorter_length: int, hypothesis_count: int) -> Array:
    weaker, stronger = sorted([part.confidence for part in parts])
    features = [
        weaker,
        math.log(weaker / (1.01 - weaker)),
        stronger,
        min([part.verifier_logit for part in parts]),
        single.confidence if single else 0,
        single.verifier_logit if single else 0,
        shorter_length == 1,  # "Yes," or "Sorry," is usually a courtesy
        math.log(shorter_length),
        hypothesis_count > 1,
    ]
    return np.array(features, np.float32)


def _are_compatible(first: Match, second: Match, search: Search) -> bool:
    """Return whether the replies are of different groups, and neither denies the other."""
    left, right = first.candidate, second.candidate
    if search.catalogue.get_group(left.variant) == search.catalogue.get_group(right.variant):
        return False
    # Two messages may well name different numbers or days.
    contradiction = find_contradiction(left.template.analysis, right.template.analysis)
    return not contradiction or contradiction.kind in ("number", "day")
