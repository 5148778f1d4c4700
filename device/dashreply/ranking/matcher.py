"""Finds the replies that may match an N-best list, each with its confidence."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from dashreply.bundle.onnx_model import sigmoid
from dashreply.bundle.reader import Sections
from dashreply.nbest.hypotheses import Hypothesis
from dashreply.ranking.candidates import Candidate
from dashreply.ranking.ranker import Ranker, build_calibration_features
from dashreply.ranking.selection import DEFAULT_CANDIDATE_COUNT, Selection, select_candidates
from dashreply.ranking.slot_rescoring import discount_unlisted_value, estimate_list_confidence, share_exact_confidence
from dashreply.ranking.verification import Verification, build_confidence_features, verify_candidates
from dashreply.retrieval.catalogue import Catalogue
from dashreply.retrieval.retriever import SHORTLIST_SIZE, Retriever, Shortlist
from dashreply.semantics.encoder import Encoder
from dashreply.semantics.verifier import Verifier
from dashreply.slots.normalisation import normalise_hypotheses
from dashreply.slots.slot_type import Gazetteers

_CORE_MATCH_CONFIDENCE = 0.96  # measured on the development part
_MIN_REORDERED_CONFIDENCE = 0.4
_FOREIGN_FACTOR = 0.2  # any word that differs may be a negation
_EXACT_MATCH_CONFIDENCE = 0.99  # for a hypothesis of weight 1 that equals a variant, whatever its subject


class Search(NamedTuple):
    """The replies that one request may be matched with."""

    catalogue: Catalogue
    gazetteers: Gazetteers
    max_count: int = DEFAULT_CANDIDATE_COUNT
    allowed_variants: Collection[int] | None = None
    listed_only: bool = False  # names and places must come from `gazetteers`
    capitalise: Callable[[str], str] = str  # restores the capitals of a place


class Match(NamedTuple):
    candidate: Candidate
    confidence: float  # that the group is right; each slot assignment has its own weight
    verifier_logit: float
    has_mismatch: bool  # a rule forbids `sure`
    is_opposite: bool  # it is the best reply for a hypothesis that contradicts the top one


class ReplyMatcher:
    def __init__(self, sections: Sections, encoder: Encoder, verifier: Verifier) -> None:
        self._retriever, self._ranker, self._verifier = Retriever(sections, encoder), Ranker(sections), verifier
        self._regression = sections.model("confidence")

    def find_matches(self, hypotheses: Sequence[Hypothesis], search: Search) -> list[Match]:
        """Return a match for each of up to `search.max_count` groups, best first."""
        if not (verified := self.verify(hypotheses, search)):
            return []
        shortlist, selection, verifications = verified
        logits = self._regression.run(features=build_confidence_features(shortlist, verifications))[0][:, 1].tolist()
        # Text in another script has no phones, and is outside the training data of every model.
        confidences = [sigmoid(logit) * bool(hypotheses[0].phones) for logit in logits]
        confidences = share_exact_confidence(selection.candidates, confidences)
        confidences[0] = max(confidences[0], estimate_list_confidence(shortlist, selection.candidates[0]))
        matches: list[Match] = []
        for candidate, confidence, verification in zip(selection.candidates, confidences, verifications):
            if verification.is_foreign:
                confidence *= _FOREIGN_FACTOR
            elif not verification.has_mismatch and not matches:
                exact_confidence = _EXACT_MATCH_CONFIDENCE * hypotheses[0].weight * candidate.is_exact
                confidence = max(confidence, exact_confidence, _CORE_MATCH_CONFIDENCE * verification.core_weight)
            confidence = discount_unlisted_value(shortlist, candidate, confidence)
            is_opposite = candidate.row == selection.opposite_row
            matches.append(Match(candidate, confidence, verification.logit, verification.has_mismatch, is_opposite))
        # Among improbable replies the ranker's order is the better one.
        return sorted(matches, key=lambda match: -match.confidence * (match.confidence >= _MIN_REORDERED_CONFIDENCE))

    def verify(
        self, hypotheses: Sequence[Hypothesis], search: Search
    ) -> tuple[Shortlist, Selection, list[Verification]] | None:
        """Run every step before the confidence regression. Return None if each reply contradicts `hypotheses`."""
        catalogue, gazetteers, count, allowed, listed_only, _ = search
        groups = None if allowed is None else sorted(set(map(catalogue.get_group, allowed)))
        size, count = max(SHORTLIST_SIZE, 2 * count), max(count, DEFAULT_CANDIDATE_COUNT)
        shortlist = self._retriever.retrieve_shortlist(catalogue, hypotheses, size, groups, gazetteers)
        logits = self._ranker.predict_logits(shortlist)
        selection = select_candidates(shortlist, logits, count, gazetteers, allowed, listed_only)
        if selection is None:
            return None
        coverage_logit = self._ranker.predict_coverage_logit(build_calibration_features(shortlist, selection))
        best = selection.candidates[0]
        shortlist = shortlist._replace(hypotheses=normalise_hypotheses(hypotheses, best.template, best.assignments[0]))
        return shortlist, selection, verify_candidates(self._verifier, shortlist, selection, coverage_logit)
