"""The checks that a result must pass, besides its confidence, to be `sure` or `incomplete`."""

from collections.abc import Sequence

from dashreply.nbest.hypotheses import Hypothesis
from dashreply.ranking.candidates import Candidate
from dashreply.ranking.selection import find_opposite_hypothesis
from dashreply.retrieval.retriever import Shortlist
from dashreply.semantics.mismatches import Scope, find_mismatches, select_rules
from dashreply.semantics.rules.context import Context
from dashreply.slots.normalisation import fill_normalised_slots
from dashreply.slots.number_alignment import has_fixed_number_conflict, has_preposition_conflict
from dashreply.text.tokeniser import Sentence

_MAX_VARIANTS_CHECKED = 8
_HYPOTHESIS_RULES, _REPLY_RULES = select_rules(Scope.HYPOTHESES), select_rules(Scope.REPLY)


def are_hypotheses_consistent(hypotheses: Sequence[Hypothesis]) -> bool:
    """Return whether the top hypothesis needed no repair, agrees with the second, and is denied by no other."""
    if hypotheses[0].is_uncertain or find_opposite_hypothesis(hypotheses):
        return False
    return len(hypotheses) == 1 or not any(
        find_mismatches(hypotheses[0].analysis, hypotheses[1].analysis, _HYPOTHESIS_RULES)
    )


def has_reply_mismatch(candidate: Candidate, shortlist: Shortlist) -> bool:
    """Return whether a slot check or a mismatch rule separates `candidate` from the top hypothesis."""
    transcript, template, catalogue = shortlist.hypotheses[0].analysis, candidate.template, shortlist.catalogue
    sentence = transcript.sentence
    if _has_unused_number(sentence, candidate) or (
        sentence.numbers and template.slots and has_fixed_number_conflict(template.sentence, template.slots, sentence)
    ):
        return True
    if candidate.is_exact:
        return False
    if any(has_preposition_conflict(slot, sentence) for slot in template.slots):
        return True
    variants = catalogue.get_variants(shortlist.groups[candidate.row])[:_MAX_VARIANTS_CHECKED]
    context = Context(
        get_variants=lambda: (catalogue.get_template(variant).analysis for variant in variants),
    )
    reply = fill_normalised_slots(template, candidate.assignments[0].values).analysis
    return any(find_mismatches(transcript, reply, _REPLY_RULES, context))


def _has_unused_number(transcript: Sentence, candidate: Candidate) -> bool:
    """Return whether a number slot is empty although `transcript` has a spare number: "thirty seconds" for minutes."""
    template, slot_values = candidate.template, candidate.assignments[0].values
    empty_count = sum(value is None and slot.type.is_numeric for slot, value in zip(template.slots, slot_values))
    return empty_count > 0 and len(transcript.numbers) > len(template.sentence.numbers) - empty_count
