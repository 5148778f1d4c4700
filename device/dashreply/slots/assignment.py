"""Fills a template's slots from an N-best list, by a weighted vote of the hypotheses."""

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

from dashreply.nbest.hypotheses import Hypothesis
from dashreply.semantics.dialogue_acts import parse_dialogue_acts
from dashreply.semantics.encoder import TokenLogits
from dashreply.slots.lattice import Lattice
from dashreply.slots.list_type import ListType
from dashreply.slots.name_types import FreeTextType, PlaceType
from dashreply.slots.number_alignment import MAX_FILLED_SLOTS, NumericType, has_preposition_conflict
from dashreply.slots.residue import has_answer_residue, has_value_residue
from dashreply.slots.slot_type import LEADING_HYPOTHESIS_COUNT, Extraction, Gazetteers, Slot, Span, Vote
from dashreply.slots.template import Template
from dashreply.text.resources import PhraseMatcher, get_word_set
from dashreply.text.tokeniser import Sentence

_ALSO_NOUNS = get_word_set("slots", "also_nouns")
_APPROXIMATE_WEIGHT = 0.7  # the driver may have said something that is on no list
_UNLISTED_WEIGHT = 0.3  # of an empty custom slot, if the driver said something else in its position
_QUALIFIED_WEIGHT = 0.4  # of an answer whose other words may change its value: "after five", "at least twenty"
_EXCLUSIONS = PhraseMatcher("slots", "exclusions")


class SlotAssignment(NamedTuple):
    values: tuple[str | None, ...]
    weight: float  # the fraction of the votes that support the values
    agreed: bool  # the leading hypotheses support these values alone, and every spoken word of each is in it
    spans: tuple[Sequence[Span | None], ...] = ()  # [slot][hypothesis]: the words that express a value


class _RankedValue(NamedTuple):
    value: str | None
    weight: float = 1.0
    agreed: bool = True
    spans: Sequence[Span | None] = (None,)


_NO_SLOTS, _NO_VALUE = [SlotAssignment((), 1.0, True)], [_RankedValue(None)]


def assign_slots(
    template: Template,
    hypotheses: Sequence[Hypothesis],
    token_logits: TokenLogits,
    gazetteers: Gazetteers,
    lattices: Sequence[Lattice] = (),
    listed_only: bool = False,
) -> list[SlotAssignment]:
    """Return the likeliest values for the slots of `template`, then the alternatives that differ in one slot.

    `lattices` are those of `hypotheses`, for custom slots. With `listed_only`, names and places must be listed.
    """
    if not template.slots:
        return _NO_SLOTS
    extractions = _build_extractions(template, hypotheses, token_logits, gazetteers, lattices)
    rankings = dict.fromkeys(template.slots, _NO_VALUE)
    for slot in sorted(template.slots[:MAX_FILLED_SLOTS], key=lambda slot: slot.type.priority):
        votes = [_filter_votes(slot, slot.type.extract(slot, extraction), listed_only) for extraction in extractions]
        for extraction, hypothesis_votes in zip(extractions, votes):
            if hypothesis_votes and not isinstance(slot.type, NumericType):
                extraction.used_spans.append(hypothesis_votes[0].span)
                if hypothesis_votes[0].is_listed or not slot.type.is_free_text:
                    extraction.reserved_spans.append(hypothesis_votes[0].span)
        rankings[slot] = _count_votes(votes, hypotheses)
    for slot in template.slots[:MAX_FILLED_SLOTS]:
        is_empty = rankings[slot] is _NO_VALUE
        if is_empty and isinstance(slot.type, ListType) and slot.type.has_unlisted_value(slot, extractions[0]):
            rankings[slot] = [_RankedValue(None, _UNLISTED_WEIGHT, agreed=False)]
    spans = {slot: span for slot, ranking in rankings.items() if (span := ranking[0].spans[0])}
    return _combine_rankings([*rankings.values()], has_value_residue(extractions[0], spans))


def complete_slots(
    template: Template,
    values: Sequence[str | None],
    hypotheses: Sequence[Hypothesis],
    gazetteers: Gazetteers,
    lattices: Sequence[Lattice] = (),
    listed_only: bool = False,
) -> list[SlotAssignment]:
    """Return the ranked assignments, where `hypotheses` answer the prompt for the first None in `values`."""
    rankings = [[_RankedValue(value)] for value in values]
    if None not in values:
        return _combine_rankings(rankings, False)
    slot = template.slots[index := values.index(None)]
    extractions = _build_extractions(template, hypotheses, [[]] * len(hypotheses), gazetteers, lattices)
    votes = [_filter_votes(slot, _extract_answer(slot, extraction), listed_only) for extraction in extractions]
    if not votes[0] and _is_refusal(hypotheses[0]):
        return _combine_rankings(rankings, False)
    rankings[index] = ranking = _count_votes(votes, hypotheses)
    if ranking is _NO_VALUE:
        return _combine_rankings(rankings, False)
    is_qualified = (
        hypotheses[0].analysis.conditional
        or has_preposition_conflict(slot, hypotheses[0].sentence)
        or ((span := ranking[0].spans[0]) is not None and has_answer_residue(extractions[0], slot, span, values))
    )
    if is_qualified:
        rankings[index] = [value._replace(weight=_QUALIFIED_WEIGHT * value.weight) for value in ranking]
    return _combine_rankings(rankings, bool(is_qualified) or hypotheses[0].is_uncertain)


def capitalise_places(
    template: Template, assignment: SlotAssignment, capitalise: Callable[[str], str]
) -> SlotAssignment:
    """Return `assignment` with `capitalise` applied to each place that the recogniser wrote in lower case."""
    values = [
        capitalise(value) if value and spans[0] and isinstance(slot.type, PlaceType) and value.islower() else value
        for slot, value, spans in zip(template.slots, assignment.values, assignment.spans)
    ]
    return assignment._replace(values=tuple(values))


def is_framed(template: Template, sentence: Sentence, token_logits: list[list[float]]) -> bool:
    """Return whether `sentence` is `template` word for word, with a tagged name or place in each free-text slot."""
    free_slots = [(slot, slot.type) for slot in template.slots if isinstance(slot.type, FreeTextType)]
    extra_word_count = len(sentence.words) - len(template.sentence.words)
    for slot, slot_type in free_slots:
        if not (span := slot_type.find_framed_span(slot, template.sentence, sentence, token_logits)):
            return False
        extra_word_count -= span.end - span.start - 1
    return bool(free_slots) and not extra_word_count


def _build_extractions(
    template: Template,
    hypotheses: Sequence[Hypothesis],
    token_logits: TokenLogits,
    gazetteers: Gazetteers,
    lattices: Sequence[Lattice],
) -> list[Extraction]:
    sentence, slots = template.sentence, template.slots
    return [
        Extraction(sentence, slots, hypothesis, rank, logits, gazetteers, lattices[rank] if lattices else None)
        for rank, (hypothesis, logits) in enumerate(zip(hypotheses, token_logits))
    ]


def _filter_votes(slot: Slot, votes: list[Vote], listed_only: bool) -> list[Vote]:
    if not (listed_only and slot.type.is_free_text):
        return votes
    is_contested = not all(vote.is_listed for vote in votes)
    return [vote._replace(is_doubtful=vote.is_doubtful or is_contested) for vote in votes if vote.is_listed]


def _extract_answer(slot: Slot, extraction: Extraction) -> list[Vote]:
    """A refusal has no value, unless the whole answer is a listed one, such as "no sugar"."""
    votes = slot.type.extract_answer(slot, extraction)
    if not _is_refusal(extraction.hypothesis):
        return votes
    whole_answer = Span(0, len(extraction.sentence.words))
    return [vote for vote in votes if vote.is_listed and vote.span == whole_answer and vote.weight >= 1]


def _is_refusal(hypothesis: Hypothesis) -> bool:
    words = hypothesis.sentence.words
    if any(end < len(words) and (start or words[0] != "but") for start, end in _EXCLUSIONS.find_spans(words)):
        return True  # "any day but friday"
    text = " ".join(word for word in words if word not in _ALSO_NOUNS)
    return bool(hypothesis.analysis.negations) or not parse_dialogue_acts(text).acts.isdisjoint(("cancel", "repeat"))


def _count_votes(votes_by_hypothesis: Sequence[list[Vote]], hypotheses: Sequence[Hypothesis]) -> list[_RankedValue]:
    """Return one slot's values, in descending order of their total vote."""
    totals: dict[str, float] = {}
    spellings: dict[str, str] = {}
    leading_keys, confirmed_keys = set(), set()
    for rank, (votes, hypothesis) in enumerate(zip(votes_by_hypothesis, hypotheses)):
        for vote in votes:
            spellings.setdefault(key := _fold_value(vote.value), vote.value)
            totals[key] = totals.get(key, 0) + hypothesis.weight * vote.weight
            if not vote.is_approximate:
                confirmed_keys.add(key)
            if rank < LEADING_HYPOTHESIS_COUNT:
                leading_keys.add((key, vote.is_doubtful))
    if not totals:
        return _NO_VALUE
    is_unanimous, total = all(votes_by_hypothesis[:LEADING_HYPOTHESIS_COUNT]), sum(totals.values())
    verbatim_keys = {_fold_value(vote.value) for vote in votes_by_hypothesis[0] if not vote.is_approximate}
    spans = [votes[0].span if votes else None for votes in votes_by_hypothesis]
    return [
        _RankedValue(
            spellings[key],
            totals[key] / total * (1 if key in confirmed_keys else _APPROXIMATE_WEIGHT),
            is_unanimous and leading_keys == {(key, False)} and key in verbatim_keys,
            spans,
        )
        for key in sorted(totals, key=totals.__getitem__, reverse=True)
    ]


def _fold_value(value: str) -> str:
    return value.casefold().removeprefix("the ").replace("'", "")


def _combine_rankings(rankings: Sequence[list[_RankedValue]], is_doubtful: bool) -> list[SlotAssignment]:
    """Return the assignment of each slot's best value, then those with one slot's value replaced."""
    best = [ranking[0] for ranking in rankings]
    alternatives = [
        [*best[:index], other, *best[index + 1 :]] for index, ranking in enumerate(rankings) for other in ranking[1:]
    ]
    assignments = []
    for parts in (best, *alternatives):
        values, weights, agreements, spans = [*zip(*parts)] or [()] * 4
        assignments.append(SlotAssignment(values, prod(weights), not is_doubtful and all(agreements), spans))
    return assignments
