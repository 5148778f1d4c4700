"""Selects the candidates of a ranked shortlist, and adjusts its logits to match. Serving and training both call it."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from dashreply.bundle.tables import Array
from dashreply.nbest.hypotheses import Hypothesis
from dashreply.ranking.candidates import Candidate, CandidateBuilder
from dashreply.ranking.logits import (
    boost_exact_match,
    mask_row,
    merge_duplicate,
    merge_near_duplicate,
    raise_row,
    softmax,
)
from dashreply.ranking.slot_rescoring import prefer_fixed_variant, rescore_list_groups
from dashreply.retrieval.retriever import Shortlist
from dashreply.semantics.analysis import DATES
from dashreply.semantics.mismatches import find_contradiction
from dashreply.slots.slot_type import Gazetteers

DEFAULT_CANDIDATE_COUNT = 3


class Selection(NamedTuple):
    candidates: list[Candidate]  # best first; never empty
    logits: Array  # for each row of the shortlist, after boosting, masking and merging
    probabilities: list[float]  # the softmax of `logits`
    opposite_row: int | None  # of the best candidate for the other reading of a doubtful "not" or value


def select_candidates(
    shortlist: Shortlist,
    logits: Array,
    count: int = DEFAULT_CANDIDATE_COUNT,
    gazetteers: Gazetteers | None = None,
    allowed_variants: Container[int] | None = None,
    listed_only: bool = False,
) -> Selection | None:
    """Return up to `count` distinct candidates by `logits`, or None if all contradict the hypotheses.

    The arguments are not modified. `allowed_variants`, if given, restricts the templates that may be selected.
    """
    catalogue = shortlist.catalogue
    builder = CandidateBuilder(shortlist, gazetteers or {}, allowed_variants, listed_only)
    logits = rescore_list_groups(shortlist, logits)
    if builder.exact_variant is not None:
        exact_row = shortlist.groups.index(catalogue.get_group(builder.exact_variant))
        logits = boost_exact_match(logits, exact_row, shortlist.hypotheses[0].weight)
        logits = prefer_fixed_variant(shortlist, logits, builder.exact_variant)
    candidates: list[Candidate] = []
    target_rows: dict[int, int] = {}  # for each near-duplicate of a selected group, the row of that group
    rows = (-logits).argsort(kind="stable").tolist()
    for row in rows:
        group = shortlist.groups[row]
        if group in target_rows:
            logits = merge_near_duplicate(logits, row, target_rows[group])
        elif len(candidates) >= count:
            continue
        elif (candidate := builder.build_candidate(row)) is None:
            logits = mask_row(logits, row)
        elif duplicate := _find_duplicate(candidate, candidates):
            logits = merge_duplicate(logits, row, duplicate.row)
        else:
            candidates.append(candidate)
            target_rows = dict.fromkeys(catalogue.near_duplicate_groups[group].tolist(), row) | target_rows
    opposite = _find_opposite(shortlist, builder, candidates[0], rows, logits) if len(candidates) > 1 else None
    if opposite:
        logits = raise_row(logits, opposite.row, logits[candidates[1].row])
        candidates = [candidates[0], opposite, *(one for one in candidates[1:] if one.row != opposite.row)][:count]
    return Selection(candidates, logits, softmax(logits), opposite and opposite.row) if candidates else None


def find_opposite_hypothesis(hypotheses: Sequence[Hypothesis]) -> Hypothesis | None:
    """Return the first hypothesis that contradicts the top one, or the second if it differs in polarity at all."""
    top = hypotheses[0].analysis
    for rank, hypothesis in enumerate(hypotheses[1:], 1):
        other = hypothesis.analysis
        has_other_polarity = other.polarity != top.polarity
        has_other_value = other.sentence.numbers != top.sentence.numbers or DATES & (other.vocabulary ^ top.vocabulary)
        if (has_other_polarity and rank == 1) or (
            (has_other_polarity or has_other_value) and find_contradiction(top, other)
        ):
            return hypothesis
    return None


def _find_duplicate(candidate: Candidate, selected: Sequence[Candidate]) -> Candidate | None:
    """Return the one of `selected` whose filled text equals that of `candidate`: "I'm at <place>.", "I'm at work."."""
    for other in selected:
        if bool(candidate.template.slots) != bool(other.template.slots) and _fold_text(candidate) == _fold_text(other):
            return other
    return None


def _fold_text(candidate: Candidate) -> str:
    return candidate.template.render(candidate.assignments[0].values).casefold()


def _find_opposite(
    shortlist: Shortlist, builder: CandidateBuilder, best: Candidate, rows: list[int], logits: Array
) -> Candidate | None:
    """If two hypotheses are opposed, return the best candidate for the one that `best` contradicts."""
    if not (opposite := find_opposite_hypothesis(shortlist.hypotheses)):
        return None
    analyses = [shortlist.hypotheses[0].analysis, opposite.analysis]
    for contradicted, other in (analyses, analyses[::-1]):
        if not find_contradiction(contradicted, best.template.analysis):
            continue
        for row in rows:
            if row != best.row and logits[row] > -np.inf and (candidate := builder.build_candidate(row)):
                reply = candidate.template.analysis
                if find_contradiction(other, reply) and not find_contradiction(contradicted, reply):
                    return candidate
    return None
