"""Finds the templates that match an N-best list through their slots' values, which the n-gram index cannot see."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, pairwise
from typing import NamedTuple

import numpy as np

from dashreply.bundle.tables import Array, find_key, hash_text
from dashreply.nbest.hypotheses import Hypothesis
from dashreply.retrieval.catalogue import Catalogue
from dashreply.slots.lattice import EMPTY_SLOT_PENALTY, MISSING_WORD_PENALTY, Lattice
from dashreply.slots.normalisation import replace_spans
from dashreply.slots.registry import BUILT_IN_TYPES
from dashreply.slots.slot_type import Gazetteers, SlotType, Span, Substitution
from dashreply.slots.template import get_sample_value
from dashreply.text.days import find_days
from dashreply.text.tokeniser import Sentence, tokenise

_MAX_SUBSTITUTIONS, _MAX_COMBINED_SUBSTITUTIONS = 8, 3
_ALIGNED_TEMPLATE_COUNT = 3  # by the estimate from each of the leading hypotheses
_ESTIMATED_HYPOTHESIS_COUNT = 3
_SIMILARITY_PER_PHONE = 0.5
_MIN_MASKED_SIMILARITY = 0.5
_DAY_TYPE = BUILT_IN_TYPES["<day>"]


class SlotMatches(NamedTuple):
    exact_variants: Sequence[int]  # equal to the top hypothesis once markers replace its values
    list_scores: dict[int, float]  # the alignment scores of the best variants that have custom slots
    lattices: Sequence[Lattice]  # one for each hypothesis; empty without custom slots
    # For each hypothesis: with markers in place of its days and listed values, and with sample values. May be empty.
    masked_sentences: Sequence[tuple[Sentence, Sentence]]

    @property
    def variants(self) -> list[int]:
        return [*self.exact_variants, *self.list_scores]

    def add_list_scores(self, variants: Sequence[int], similarities: list[float]) -> list[float]:
        """Return the `similarities` of `variants` plus their alignment scores, which then order a group's variants."""
        if not self.list_scores:
            return similarities
        scores = [max(self.list_scores.get(variant, 0), 0) for variant in variants]
        return [similarity + _SIMILARITY_PER_PHONE * score for similarity, score in zip(similarities, scores)]


def match_slots(catalogue: Catalogue, hypotheses: Sequence[Hypothesis], gazetteers: Gazetteers) -> SlotMatches:
    """Return the variants of `catalogue` that `hypotheses` match through days, prices, codes and listed values."""
    exact_variants = [
        variant
        for words, slot_types in _iter_patterns(catalogue.slot_types, hypotheses[0], gazetteers)
        for variant in catalogue.find_variants(words)
        if slot_types.issubset(slot.type for slot in catalogue.get_template(variant).slots)
    ]
    if catalogue.value_lists is None:
        return SlotMatches(exact_variants, {}, (), _mask_values(catalogue, hypotheses, [{} for _ in hypotheses]))
    lattices = catalogue.value_lists.build_lattices(hypotheses)
    estimates = (_select_list_variants(catalogue, lattice) for lattice in lattices[:_ESTIMATED_HYPOTHESIS_COUNT])
    scores = {
        variant: _score_alignment(catalogue, variant, hypotheses, lattices)
        for variant in dict.fromkeys(chain.from_iterable(estimates))
    }
    best_variant = max(scores, key=scores.__getitem__)
    words = catalogue.get_template(best_variant).sentence.words
    if _is_complete_alignment(words, lattices[0]):
        exact_variants.append(best_variant)
    list_spans = [
        {
            Span(arc.start, arc.end): words[index]
            for index, arc in lattice.align_template(words).arcs.items()
            if arc.form >= 0 and arc.similarity >= _MIN_MASKED_SIMILARITY
        }
        for lattice in lattices
    ]
    return SlotMatches(exact_variants, scores, lattices, _mask_values(catalogue, hypotheses, list_spans))


def _mask_values(
    catalogue: Catalogue, hypotheses: Sequence[Hypothesis], list_spans: list[dict[Span, str]]
) -> list[tuple[Sentence, Sentence]]:
    """Return `SlotMatches.masked_sentences`, given the marker of each listed value's span in each hypothesis."""
    markers_by_span = [*map(dict, list_spans)]
    if _DAY_TYPE in catalogue.slot_types:
        for hypothesis, markers in zip(hypotheses, markers_by_span):
            spans = [Span(day.start, day.end) for day in find_days(hypothesis.sentence)]
            markers |= {span: _DAY_TYPE.marker for span in spans if not span.overlaps([*markers])}
    if not any(markers_by_span):
        return []
    used = {marker for markers in markers_by_span for marker in markers.values()}
    masks = {marker: tokenise(marker) for marker in used}
    samples = {marker: tokenise(get_sample_value(marker, catalogue.value_lists)) for marker in used}
    return [
        (
            replace_spans(hypothesis.sentence, {span: masks[marker] for span, marker in markers.items()}),
            replace_spans(hypothesis.sentence, {span: samples[marker] for span, marker in markers.items()}),
        )
        for hypothesis, markers in zip(hypotheses, markers_by_span)
    ]


def _score_alignment(
    catalogue: Catalogue, variant: int, hypotheses: Sequence[Hypothesis], lattices: Sequence[Lattice]
) -> float:
    """Return the weighted mean, over `hypotheses`, of the score of their alignment with `variant`."""
    words = catalogue.get_template(variant).sentence.words
    return sum(h.weight * lattice.align_template(words).score for h, lattice in zip(hypotheses, lattices))


def _iter_patterns(
    slot_types: Sequence[SlotType], hypothesis: Hypothesis, gazetteers: Gazetteers
) -> Iterator[tuple[list[str], set[SlotType]]]:
    """Yield the words of `hypothesis` under each combination of substitutions, with the types that made them."""
    substitutions: list[tuple[Substitution, SlotType]] = [
        (substitution, slot_type)
        for slot_type in slot_types
        for substitution in slot_type.find_substitutions(hypothesis, gazetteers)
    ][:_MAX_SUBSTITUTIONS]
    substitutions.sort(key=lambda pair: pair[0].span, reverse=True)
    for count in range(1, min(len(substitutions), _MAX_COMBINED_SUBSTITUTIONS) + 1):
        for combination in combinations(substitutions, count):
            if all(left.span.end <= right.span.start for (right, _), (left, _) in pairwise(combination)):
                words = list(hypothesis.sentence.words)
                for ((start, end), replacement), _ in combination:
                    words[start:end] = replacement
                yield words, {slot_type for _, slot_type in combination}


def _select_list_variants(catalogue: Catalogue, lattice: Lattice) -> list[int]:
    """Return the variants with the best estimated alignment, which uses only the arcs of the lattice's best path."""
    keys, symbols = catalogue.list_symbol_keys.data, catalogue.list_symbols
    indices = {
        symbol: index
        for symbol in (*lattice.forms.markers, *lattice.edges)
        if (index := find_key(keys, hash_text(symbol))) is not None
    }
    gains = np.full(len(keys) + 1, -MISSING_WORD_PENALTY, np.float32)
    starts, ends = np.full(len(gains), -1, np.float32), np.full(len(gains), np.inf, np.float32)
    gains[-1] = 0  # padding
    gains[[index for symbol, index in indices.items() if symbol[0] == "<"]] = -EMPTY_SLOT_PENALTY
    for symbol, arc in lattice.find_best_path(indices):
        index = indices[symbol]  # a symbol that is on the path twice may be either occurrence
        gains[index], starts[index], ends[index] = (
            max(gains.item(index), arc.gain),
            arc.start,
            min(ends.item(index), arc.end),
        )
    starts[starts < 0], ends[ends == np.inf] = np.inf, 0
    symbol_gains = gains.take(symbols)
    is_out_of_order = np.maximum.accumulate(ends.take(symbols), 1)[:, :-1] > starts.take(symbols)[:, 1:]
    scores: Array = symbol_gains.sum(1) - ((symbol_gains[:, 1:] + MISSING_WORD_PENALTY) * is_out_of_order).sum(1)
    best_rows = (-scores).argsort(kind="stable")[:_ALIGNED_TEMPLATE_COUNT]
    variants: list[int] = catalogue.list_variants.take(best_rows).tolist()
    return variants


def _is_complete_alignment(template_words: tuple[str, ...], lattice: Lattice) -> bool:
    """Return whether every word of the template has a verbatim arc, and the arcs cover the whole hypothesis."""
    arcs = lattice.align_template(template_words).arcs.values()
    covered_count = sum(arc.end - arc.start for arc in arcs)
    is_complete = len(arcs) == len(template_words) and covered_count == len(lattice.sentence.words)
    return is_complete and all(lattice.compute_word_similarity(arc) >= 1 for arc in arcs)
