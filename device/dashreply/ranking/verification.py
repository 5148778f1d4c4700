"""Runs the pair verifier on a shortlist's candidates, and builds the input of the confidence regression."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dashreply.bundle.onnx_model import sigmoid
from dashreply.bundle.tables import Array
from dashreply.ranking.candidates import Candidate
from dashreply.ranking.selection import Selection
from dashreply.ranking.status import has_reply_mismatch
from dashreply.retrieval.retriever import Shortlist
from dashreply.semantics.core_words import OPTIONAL_STEMS, get_core_words
from dashreply.semantics.verifier import (
    MAX_VARIANTS,
    QUESTION_MARK,
    UNKNOWN_ROW,
    EncodedText,
    Verifier,
    VerifierPair,
    is_verifiable,
)
from dashreply.slots.template import Template
from dashreply.text.tokeniser import tokenise

# Each feature of a candidate is crossed with each context feature: in noise, the ranker counts for more.
CANDIDATE_FEATURES = (
    "verifier_logit",
    "verifier_probability",
    "competitor_probability",  # the highest verifier probability of the other candidates
    "ranking_log_probability",
    "ranking_probability",
    "coverage_logit",
    "verbatim_weight",  # of the hypotheses that have the reply's words
    "core_weight",  # of those that have a variant's words, apart from courtesies and a dropped subject
    "added_words",
    "mismatch",
    "single_variant",
    "filled_slot",
    "empty_slot",
    "log_length",
    "extra_length",  # by which the top hypothesis is longer than the reply
    "unmatched_fraction",  # of its stems, which no variant has
    "always",
)
CONTEXT_FEATURES = ("always", "disagreement", "error_rate")

# A candidate is worth the verifier's time from the first ranking probability, or the second once one is accepted.
_MIN_VERIFIED_PROBABILITY, _MIN_COMPETING_PROBABILITY, _SUFFICIENT_LOGIT = 0.08, 0.3, 1.5
_MAX_VERIFIED = 3
_UNVERIFIED_LOGIT, _MAX_LOGIT = -6.0, 6.0
_MIN_SURE_LOGIT = 0.0  # no other evidence makes a reply `sure` that the verifier rejects
_MIN_PROBABILITY, _MAX_EXTRA_LENGTH = 1e-4, 10


class Verification(NamedTuple):
    """The evidence for one candidate."""

    features: list[float]  # CANDIDATE_FEATURES
    logit: float  # the verifier's
    core_weight: float
    is_foreign: bool  # the reply is in a language that the verifier cannot judge, and was not said verbatim
    has_mismatch: bool  # something other than its confidence forbids `sure`


def verify_candidates(
    verifier: Verifier, shortlist: Shortlist, selection: Selection, coverage_logit: float
) -> list[Verification]:
    texts, weights = (
        [verifier.encode(h.sentence) for h in shortlist.hypotheses],
        [h.weight for h in shortlist.hypotheses],
    )
    variants, logits = dict[int, list[EncodedText]](), dict[int, float]()  # by row
    for candidate in selection.candidates[:_MAX_VERIFIED]:
        is_open = max(logits.values(), default=_UNVERIFIED_LOGIT) < _SUFFICIENT_LOGIT
        row, min_probability = candidate.row, _MIN_VERIFIED_PROBABILITY if is_open else _MIN_COMPETING_PROBABILITY
        if not logits or selection.probabilities[row] >= min_probability or row == selection.opposite_row:
            variants[row] = _encode_variants(verifier, shortlist, candidate)
            logits[row] = _clip_logit(verifier.predict_logits([VerifierPair(texts, weights, variants[row])])[0])

    transcript, cores = texts[0], [get_core_words(text.get_words()) for text in texts]
    verifications = []
    for candidate in selection.candidates:
        logit, replies = logits.get(candidate.row, _UNVERIFIED_LOGIT), variants.get(candidate.row, [])
        probability, values = selection.probabilities[candidate.row], candidate.assignments[0].values
        reply_cores = [
            get_core_words(one.get_words()) for one in replies if QUESTION_MARK not in transcript.words - one.words
        ]
        core_weight = sum([weight for core, weight in zip(cores, weights) if core in reply_cores])
        added_count = _count_added_words(texts, replies) if replies else 0
        is_verified = (logit >= _MIN_SURE_LOGIT and not added_count) or cores[0] in reply_cores
        is_plausible = candidate.is_exact or (is_verified and is_verifiable(transcript, replies[0]))
        has_mismatch = not is_plausible or has_reply_mismatch(candidate, shortlist)
        features = [
            logit,
            sigmoid(logit),
            sigmoid(max([other for row, other in logits.items() if row != candidate.row], default=_UNVERIFIED_LOGIT)),
            math.log(max(probability, _MIN_PROBABILITY)),
            probability,
            _clip_logit(coverage_logit),
            sum([weight for text, weight in zip(texts, weights) if replies and text.has_same_words(replies[0])]),
            core_weight,
            math.sqrt(added_count),
            has_mismatch,
            len(replies) == 1,
            any(values),
            None in values,
            math.log(len(transcript.tokens)),
            min(max(len(transcript.tokens) - len(replies[0].tokens), 0), _MAX_EXTRA_LENGTH) if replies else 0,
            len(transcript.stems.difference(*[reply.stems for reply in replies])) / len(transcript.stems),
            1,
        ]
        is_foreign = bool(replies) and _is_foreign(replies[0], transcript, candidate)
        verifications.append(Verification(features, logit, core_weight, is_foreign, has_mismatch))
    return verifications


def build_confidence_features(shortlist: Shortlist, verifications: Sequence[Verification]) -> Array:
    """Return the input of confidence.onnx, of shape [candidate, CANDIDATE_FEATURES * CONTEXT_FEATURES]."""
    context = np.array([1, 1 - shortlist.hypotheses[0].weight, shortlist.query_features[1]], np.float32)
    rows = np.array([verification.features for verification in verifications], np.float32)
    return (rows[:, :, None] * context).reshape(len(rows), -1)


def _clip_logit(logit: float) -> float:
    return min(max(logit, -_MAX_LOGIT), _MAX_LOGIT)


def _count_added_words(hypotheses: Sequence[EncodedText], replies: Sequence[EncodedText]) -> int:
    """If the speech holds the whole reply, count its other words that matter: "give up" in "give up texting me".

    A word that some hypothesis lacks may be noise, and one that a variant has is known to be harmless.
    """
    if not replies[0].stems - OPTIONAL_STEMS <= hypotheses[0].stems:
        return 0
    common = set.intersection(*[text.stems for text in hypotheses])
    return len(common.difference(OPTIONAL_STEMS, *[reply.stems for reply in replies]))


def _is_foreign(reply: EncodedText, transcript: EncodedText, candidate: Candidate) -> bool:
    """Return whether most words of `reply` are unknown, not counting slot values, and `transcript` has others."""
    value_length = sum([len(value.split()) for value in candidate.assignments[0].values if value])
    unknown_count = sum([token.row == UNKNOWN_ROW for token in reply.tokens]) - value_length
    return unknown_count >= max(2, len(reply.get_words()) / 2) and not transcript.has_same_words(reply)


def _encode_variants(verifier: Verifier, shortlist: Shortlist, candidate: Candidate) -> list[EncodedText]:
    """Return the filled reply, or the closest of its `heard_as` texts, and then the group's next closest variants."""
    catalogue, ranked = shortlist.catalogue, shortlist.rank_variants(candidate.row)
    first = next((v for v in ranked if catalogue.template_indices[v] == candidate.variant), candidate.variant)
    templates = [
        *map(
            catalogue.get_template,
            [first, *[v for v in ranked if v != first and v not in shortlist.exact_variants][: MAX_VARIANTS - 1]],
        )
    ]
    # A variant that was said exactly, or has the other polarity, may be a stray row and must not vouch.
    is_negated = templates[0].analysis.is_negated
    return [
        verifier.encode(tokenise(_fill_slots(template, candidate)) if template.slots else template.sentence)
        for template in templates
        if template.analysis.is_negated == is_negated
    ]


def _fill_slots(template: Template, candidate: Candidate) -> str:
    """Return the text of `template` with each value of `candidate` in the first free slot of its type."""
    text = template.text
    for slot, value in zip(candidate.template.slots, candidate.assignments[0].values):
        text = text.replace(slot.type.marker, value or slot.type.marker, 1)
    return text
