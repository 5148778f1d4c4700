"""Retrieves the groups that best match an N-best list, and computes their ranking features."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from dashreply.bundle.onnx_model import sigmoid
from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array
from dashreply.nbest.hypotheses import Hypothesis
from dashreply.phonetics.similarity import PhoneMatcher
from dashreply.retrieval.catalogue import VECTOR_SCALE, Catalogue
from dashreply.retrieval.index import extract_ngrams
from dashreply.retrieval.semantic_features import SEMANTIC_FEATURES, extract_semantic_features
from dashreply.retrieval.slot_matching import SlotMatches, match_slots
from dashreply.semantics.encoder import TAGGED_SLOTS, Encoder, TokenLogits
from dashreply.slots.slot_type import Gazetteers
from dashreply.slots.spans import NAME_LOGIT_THRESHOLD
from dashreply.text.tokeniser import Sentence

# Every match feature is crossed with every context feature, so that phones can weigh more at a high error rate.
MATCH_FEATURES = ("ngrams", "classifier", "centroid", "max_cosine", "phones", "max_phones", "phone_recall")
CONTEXT_FEATURES = ("always", "error_rate", "best_cosine", "multiple_hypotheses", "no_classifier", "centroid_cosine")
FEATURES = (  # the input columns of ranker.onnx
    *(f"{match}:{context}" for match in MATCH_FEATURES for context in CONTEXT_FEATURES),
    *(f"{match}:squared" for match in MATCH_FEATURES),
    *(f"reply_{name}" for name in SEMANTIC_FEATURES),
    *(f"both_{name}" for name in SEMANTIC_FEATURES),
    "exact",
    "prior",
)
SHORTLIST_SIZE = 8  # groups
_MAX_GROUP_VARIANTS = 8
_SECOND_HYPOTHESIS_WEIGHT = 0.4  # in the query's semantic features
_FIRST_PASS_WEIGHTS = np.array([3.0, 1.2, 1.0])  # of the index's two scores and the centroid cosine


class Shortlist(NamedTuple):
    """A row is an index into `groups`."""

    catalogue: Catalogue
    hypotheses: Sequence[Hypothesis]
    groups: list[int]
    features: Array  # [row, FEATURES]
    query_features: list[float]  # CONTEXT_FEATURES, then the SEMANTIC_FEATURES of the hypotheses
    variants: list[int]  # of all rows, concatenated
    row_offsets: list[int]  # into `variants`, with a final end offset
    similarities: list[float]  # of each of `variants` to the hypotheses
    exact_variants: list[int]  # those of the catalogue that have the words of the top hypothesis
    token_logits: TokenLogits
    slot_matches: SlotMatches

    def rank_variants(self, row: int) -> list[int]:
        """Return the variants of `row`, most similar first."""
        indices = range(self.row_offsets[row], self.row_offsets[row + 1])
        return [self.variants[index] for index in sorted(indices, key=self.similarities.__getitem__, reverse=True)]


class _Query(NamedTuple):
    vector: Array
    token_logits: TokenLogits
    phones: list[bytes]
    weights: Array
    group_scores: Array  # [the first three MATCH_FEATURES, group]


class Retriever:
    def __init__(self, sections: Sections, encoder: Encoder) -> None:
        self._encoder, self._dot_products = encoder, sections.model("products")

    def retrieve_shortlist(
        self,
        catalogue: Catalogue,
        hypotheses: Sequence[Hypothesis],
        size: int = SHORTLIST_SIZE,
        groups: list[int] | None = None,
        gazetteers: Gazetteers | None = None,
    ) -> Shortlist:
        """Return the shortlist of the top `size` groups and any exact matches, or of `groups` if given."""
        sentences = [hypothesis.sentence for hypothesis in hypotheses]
        weights = [hypothesis.weight for hypothesis in hypotheses]
        query = self._run_query(catalogue, sentences, sentences, [h.phones for h in hypotheses], weights)
        exact_variants = [catalogue.find_variants(sentence.words) for sentence in sentences]
        exact_groups = [set(map(catalogue.get_group, variants)) for variants in exact_variants]
        slot_matches = match_slots(catalogue, hypotheses, gazetteers or {})
        exact_groups[0].update(map(catalogue.get_group, slot_matches.exact_variants))
        required_variants = exact_variants[0] + slot_matches.variants
        scores, token_logits, masked_query = query.group_scores, query.token_logits, None
        if slot_matches.masked_sentences:
            # Neither the index nor the vectors have the values of these slots, so their groups are matched without.
            masked, sampled = zip(*slot_matches.masked_sentences)
            masked_phones = [*map(self._encoder.lexicon.pronounce_sentence, masked)]
            masked_query = self._run_query(catalogue, masked, sampled, masked_phones, weights)
            scores = np.where(catalogue.has_opaque_slot, np.maximum(scores, masked_query.group_scores), scores)
        if not groups:
            required = {*map(catalogue.get_group, required_variants)}
            required |= _find_name_slot_groups(catalogue, sentences[0], token_logits)
            groups = _select_top(_FIRST_PASS_WEIGHTS.dot(scores), size, required)

        variants_by_row = [_select_variants(catalogue, group, query.vector, required_variants) for group in groups]
        variants = [variant for row_variants in variants_by_row for variant in row_variants]
        row_offsets = [0, *accumulate(map(len, variants_by_row))]
        matcher = PhoneMatcher([*map(catalogue.phones.raw, variants)])
        variant_scores = _score_variants(catalogue, variants, matcher, query)
        if masked_query:
            is_masked = catalogue.has_opaque_slot.take(groups).repeat(np.diff(row_offsets))
            masked_scores = _score_variants(catalogue, variants, matcher, masked_query)
            variant_scores = np.where(is_masked, np.maximum(variant_scores, masked_scores), variant_scores)
        row_scores = np.maximum.reduceat(variant_scores, row_offsets[:-1], 1)
        match_features = np.concatenate([scores.take(groups, 1), row_scores], dtype=np.float32)
        query_features = _build_query_features(catalogue, hypotheses, token_logits, max(row_scores[0].tolist()))
        exact_weights = dict.fromkeys(groups, 0.0)
        for weight, matched_groups in zip(weights, exact_groups):
            for group in matched_groups.intersection(groups):
                exact_weights[group] += weight
        return Shortlist(
            catalogue,
            hypotheses,
            groups,
            _build_ranking_features(catalogue, match_features.T, query_features, exact_weights),
            query_features,
            variants,
            row_offsets,
            slot_matches.add_list_scores(variants, (variant_scores[0] + variant_scores[1]).tolist()),
            exact_variants[0],
            token_logits,
            slot_matches,
        )

    def _run_query(
        self,
        catalogue: Catalogue,
        sentences: Sequence[Sentence],
        encoded_sentences: Sequence[Sentence],
        phones: list[bytes],
        weights: list[float],
    ) -> _Query:
        weight_array = np.array(weights, np.float32)
        vector, token_logits = self._encoder.encode_nbest(encoded_sentences, weight_array)
        (cosines,) = self._dot_products.run(vector=vector, centres=catalogue.centroids)
        index_scores = catalogue.index.score_groups(extract_ngrams(sentences, phones, weights))
        return _Query(vector, token_logits, phones, weight_array, np.concatenate([index_scores, cosines[None]]))


def _build_query_features(
    catalogue: Catalogue, hypotheses: Sequence[Hypothesis], token_logits: TokenLogits, best_cosine: float
) -> list[float]:
    *slot_logits, error_logits = zip(*token_logits[0])
    error_rate = sum(map(sigmoid, error_logits)) / len(error_logits)
    pairs = zip(
        extract_semantic_features(hypotheses[0].analysis), extract_semantic_features(hypotheses[:2][-1].analysis)
    )
    semantic_features = [first + _SECOND_HYPOTHESIS_WEIGHT * (second - first) for first, second in pairs]
    semantic_features[: len(TAGGED_SLOTS)] = map(sigmoid, map(max, slot_logits))
    return [1, error_rate, best_cosine, len(hypotheses) > 1, *catalogue.context_features, *semantic_features]


def _build_ranking_features(
    catalogue: Catalogue, match_features: Array, query_features: list[float], exact_weights: dict[int, float]
) -> Array:
    """Return an array of shape [row, FEATURES]. `exact_weights` has each row's group as a key, in order."""
    groups, factors = np.array([*exact_weights]), np.array(query_features, np.float32)
    reply_features = catalogue.semantic_features.take(groups, 0)
    columns = [
        (match_features[:, :, None] * factors[: len(CONTEXT_FEATURES)]).reshape(len(groups), -1),
        match_features * match_features,
        reply_features,
        reply_features * factors[len(CONTEXT_FEATURES) :],
        np.array([*exact_weights.values()])[:, None],
        catalogue.priors.take(groups)[:, None],
    ]
    return np.concatenate(columns, 1, dtype=np.float32)


def _find_name_slot_groups(catalogue: Catalogue, transcript: Sentence, token_logits: TokenLogits) -> set[int]:
    """Return the groups with a variant that equals `transcript` once a slot replaces its name or place."""
    tagged = [
        index for index, (name, place, _) in enumerate(token_logits[0]) if max(name, place) > NAME_LOGIT_THRESHOLD
    ]
    if not tagged:
        return set()
    starts = {tagged[0], max(tagged[0] - 1, 0)}  # a leading article may be untagged
    suffix = transcript.words[tagged[-1] + 1 :]
    patterns = [(*transcript.words[:start], slot, *suffix) for start in starts for slot in TAGGED_SLOTS]
    return {catalogue.get_group(variant) for words in patterns for variant in catalogue.find_variants(words)}


def _select_top(scores: Array, count: int, required: set[int]) -> list[int]:
    """Return the indices of the `count` highest `scores` together with `required`, in ascending order."""
    indices = scores.argpartition(-count)[-count:].tolist() if count < len(scores) else range(len(scores))
    return sorted(required.union(indices))


def _select_variants(catalogue: Catalogue, group: int, vector: Array, exact_variants: list[int]) -> Sequence[int]:
    variants = catalogue.get_variants(group)
    if len(variants) <= _MAX_GROUP_VARIANTS:
        return variants
    required = {variant - variants.start for variant in exact_variants if variant in variants}
    cosines = catalogue.vectors[variants.start : variants.stop] @ vector
    return [variants[index] for index in _select_top(cosines, _MAX_GROUP_VARIANTS, required)]


def _score_variants(catalogue: Catalogue, variants: list[int], matcher: PhoneMatcher, query: _Query) -> Array:
    """Return the last four MATCH_FEATURES, with shape [feature, variant]."""
    vector, _, phones, weights, _ = query
    common_counts = matcher.compute_lcs_lengths(phones)
    mean_lengths = np.array([[len(sequence) / 2 + 0.5] for sequence in phones], np.float32) + matcher.lengths / 2
    similarities = common_counts / mean_lengths
    cosines = catalogue.vectors.take(variants, 0).dot(vector) / VECTOR_SCALE
    recalls = weights.dot(common_counts) / (matcher.lengths + 1)
    return np.array([cosines, weights.dot(similarities), np.maximum.reduce(similarities), recalls])
