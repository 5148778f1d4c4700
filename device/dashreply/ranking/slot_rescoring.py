"""Adjusts a shortlist's ranking logits by evidence from slot values, for which the ranker has no feature."""

from collections import defaultdict
from collections.abc import Sequence

from dashreply.bundle.tables import Array
from dashreply.phonetics.lexicon import GAP
from dashreply.phonetics.similarity import PhoneticScorer
from dashreply.ranking.candidates import Candidate
from dashreply.ranking.logits import raise_row
from dashreply.retrieval.retriever import Shortlist
from dashreply.slots.list_type import ListType

_LOGITS_PER_PHONE, _LOGITS_PER_PHONE_ACROSS_STARTS = 6.0, 0.75
_BEAM_WIDTH = 3.0  # in phones; a template that trails by more in the top hypothesis is not aligned with the others
_MAX_LIST_CONFIDENCE = 0.65  # below `sure`, which needs the verifier to accept the words around the values
_FIXED_ROW_MARGIN, _FIXED_ROW_SHARE = 1.0, 0.6
_MIN_COMPARED_PHONES, _MIN_FIXED_ROW_SIMILARITY = 7, 0.85  # short names resemble each other by chance: "Tom", "mom"


def rescore_list_groups(shortlist: Shortlist, logits: Array) -> Array:
    """Return `logits` with the groups that have custom slots reordered by how well listed values fill them."""
    lattices, list_variants = shortlist.slot_matches.lattices, shortlist.slot_matches.list_scores
    variants = {row: shortlist.rank_variants(row)[0] for row in range(len(shortlist.groups))} if lattices else {}
    templates = {row: shortlist.catalogue.get_template(variant) for row, variant in variants.items()}
    templates = {row: template for row, template in templates.items() if template.has_custom_slot}
    if not templates:
        return logits
    gains = {row: lattices[0].score_values(template.sentence.words) for row, template in templates.items()}
    threshold = max(gains.values()) - _BEAM_WIDTH
    rows = [row for row, gain in gains.items() if gain >= threshold or variants[row] in list_variants]
    for row in rows:
        pairs = zip(shortlist.hypotheses, lattices)
        gains[row] = sum([h.weight * lattice.score_values(templates[row].sentence.words) for h, lattice in pairs])
    ceiling, adjusted = max(gains[row] for row in rows) - _BEAM_WIDTH, logits.copy()
    gains |= {row: min(gain, ceiling) for row, gain in gains.items() if row not in rows}
    # The ranker cannot tell apart the templates that start alike, but it knows better which start was spoken.
    rows_by_start = defaultdict[tuple[str, ...], list[int]](list)
    for row, template in templates.items():
        rows_by_start[template.sentence.words[: template.slots[0].word_index]].append(row)
    for similar_rows in rows_by_start.values():
        adjusted[similar_rows] += [_LOGITS_PER_PHONE * gains[row] for row in similar_rows]
        best_row = max(similar_rows, key=adjusted.__getitem__)
        shortfall = _LOGITS_PER_PHONE_ACROSS_STARTS * (max(gains.values()) - gains[best_row])
        adjusted[similar_rows] += logits[similar_rows].max() - shortfall - adjusted[best_row]
    return adjusted


def prefer_fixed_variant(shortlist: Shortlist, logits: Array, exact_variant: int) -> Array:
    """Return `logits` with a fixed row in the lead, if it sounds like what fills the free slot of `exact_variant`.

    "The taxi rink" is more probably a misrecognition of a row's "the taxi rank" than a new place.
    """
    catalogue, hypothesis = shortlist.catalogue, shortlist.hypotheses[0]
    slots = catalogue.get_template(exact_variant).slots
    if len(slots) != 1 or not slots[0].type.is_free_text or exact_variant in shortlist.slot_matches.exact_variants:
        return logits
    prefix, _, suffix = catalogue.phones.raw(exact_variant).partition(bytes([GAP]))
    value_phones = hypothesis.phones.removeprefix(prefix).removesuffix(suffix)
    fixed_phones = {
        variant: phones.removeprefix(prefix).removesuffix(suffix)
        for variant in shortlist.variants
        if GAP not in (phones := catalogue.phones.raw(variant))
        and phones.startswith(prefix)
        and phones.endswith(suffix)
    }
    if len(value_phones) < _MIN_COMPARED_PHONES or not fixed_phones:
        return logits
    similarities = PhoneticScorer([*fixed_phones.values()]).compute_similarities(value_phones)
    if similarities.max() < _MIN_FIXED_ROW_SIMILARITY:
        return logits
    row = shortlist.groups.index(catalogue.get_group([*fixed_phones][similarities.argmax()]))
    return raise_row(logits, row, logits.max() + _FIXED_ROW_MARGIN)


def share_exact_confidence(candidates: Sequence[Candidate], confidences: list[float]) -> list[float]:
    """Return `confidences` with most of an exact match's given to the first candidate, if that is another one.

    That happens only after `prefer_fixed_variant`. The verifier cannot tell, because a free slot matches any words.
    """
    shared = confidences.copy()
    for index, candidate in enumerate(candidates[1:], 1):
        if candidate.is_exact:
            shared[0] = max(shared[0], _FIXED_ROW_SHARE * confidences[index])
            shared[index] *= 1 - _FIXED_ROW_SHARE
    return shared


def discount_unlisted_value(shortlist: Shortlist, candidate: Candidate, confidence: float) -> float:
    """Return `confidence` times the fraction of the template's words that were said, if no listed value was.

    The verifier lets an empty custom slot stand for any words, so it accepts unrelated speech.
    """
    template, assignment = candidate.template, candidate.assignments[0]
    if not template.has_custom_slot or assignment.agreed or any(assignment.values):
        return confidence
    words = template.sentence.words
    arcs = shortlist.slot_matches.lattices[0].align_template(words).arcs
    literal_indices = [index for index, word in enumerate(words) if word[0] != "<"]
    return confidence * sum(index in arcs for index in literal_indices) / max(len(literal_indices), 1)


def estimate_list_confidence(shortlist: Shortlist, candidate: Candidate) -> float:
    """Return a lower bound on the confidence of `candidate`, if several listed values fill it; otherwise 0.

    The verifier's score falls with the number of unfamiliar words, although two listed values rarely occur by chance.
    """
    template, values = candidate.template, candidate.assignments[0].values
    if None in values or sum(isinstance(slot.type, ListType) for slot in template.slots) < 2:
        return 0
    lattice = shortlist.slot_matches.lattices[0]
    arcs = lattice.align_template(template.sentence.words).arcs.values()
    if not any(arc.form >= 0 and lattice.compute_word_similarity(arc) >= 1 for arc in arcs):
        return 0  # unrelated speech may resemble several values
    return _MAX_LIST_CONFIDENCE * sum(arc.end - arc.start for arc in arcs) / len(lattice.sentence.words)
