"""Viterbi beam search for the lowest-cost segmentation under the HMM and the language model."""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from dashreply.refinement.hmm import FIRST, FIRST_AFTER_SINGLE, INSIDE, SECOND
from dashreply.refinement.language_model import UNKNOWN, LanguageModel

_BEAM_WIDTH = 3

Arc = tuple[int, int, float]  # a candidate word: end offset, word id, and the cost of its edits to the input spacing


class _Path(NamedTuple):
    cost: float
    start: int
    word_id: int
    backpointer: int  # the predecessor's rank among the paths that end at `start`


def find_word_ends(
    arcs: Iterable[tuple[int, list[Arc]]], factors: list[list[list[float]]], model: LanguageModel, hmm_weight: float
) -> list[int]:
    """Return the end offsets of the words on the best path. `arcs` are grouped by ascending start offset.

    A word determines the tags of its characters, so the search keeps no HMM state.
    An unknown word is scored by the HMM with weight 1 instead of `hmm_weight`.
    """
    model_weight = 1 - hmm_weight
    prefix_costs = [0.0, *accumulate(factor[INSIDE][0] for factor in factors)]
    paths: dict[int, list[_Path]] = {0: [_Path(0.0, -2, UNKNOWN, 0)]}
    for start, outgoing in arcs:
        beam = paths[start] = sorted(paths[start])[:_BEAM_WIDTH]
        heads = [factors[start][FIRST_AFTER_SINGLE if path.start == start - 1 else FIRST] for path in beam]
        unknown_entries = [
            min((path.cost + head[tag], i) for i, (path, head) in enumerate(zip(beam, heads))) for tag in (0, 1)
        ]
        for end, word_id, edit_cost in outgoing:
            if end - start > 2:
                tail = factors[start + 1][SECOND][0] + prefix_costs[end - 1] - prefix_costs[start + 2]
                tail += factors[end - 1][INSIDE][1]
            else:
                tail = factors[start + 1][SECOND][1] if end - start == 2 else 0.0
            tag = end - start == 1
            if word_id == UNKNOWN:  # its cost does not depend on the previous word
                cost, rank = unknown_entries[tag]
                cost += tail + model_weight * model.unknown_cost
            else:
                cost, rank = min(
                    (
                        path.cost
                        + hmm_weight * (head[tag] + tail)
                        + model_weight * model.get_cost(word_id, path.word_id),
                        i,
                    )
                    for i, (path, head) in enumerate(zip(beam, heads))
                )
            paths.setdefault(end, []).append(_Path(cost + edit_cost, start, word_id, rank))
    ends, path = [len(factors)], min(paths[len(factors)])
    while path.start > 0:
        ends.append(path.start)
        path = paths[path.start][path.backpointer]
    return ends[::-1]
