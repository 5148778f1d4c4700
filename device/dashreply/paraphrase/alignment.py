"""Aligns two texts word by word (Wu et al., section 3.1)."""

from collections.abc import Sequence
from itertools import accumulate

from dashreply.text.sequences import count_common_ends

NULL = ""
TaggedWords = list[tuple[str, int]]  # words, each with its index in TAGS
Alignment = list[tuple[str, str]]

# Table 2, in the order of TAGS; the last column is for the null word.
_TAG_COSTS = (
    (0, 2, 2, 2, 2, 2, 2, 2, 1),
    (2, 0, 2, 2, 2, 2, 2, 2, 1),
    (2, 2, 0, 2, 2, 2, 2, 2, 1),
    (2, 2, 2, 0, 2, 2, 2, 2, 1),
    (2, 2, 2, 2, 0, 2, 2, 2, 1),
    (2, 2, 2, 2, 2, 0, 1, 0, 0),
    (2, 2, 2, 2, 2, 1, 0, 1, 0),
    (2, 2, 2, 2, 2, 0, 1, 0, 0),
)


def align_words(left: TaggedWords, right: TaggedWords) -> Alignment:
    """Return the alignment that minimises edit cost plus tag cost (equation 5). All-O tags give plain edit distance."""
    prefix_length, suffix_length = count_common_ends(left, right)  # an optimal alignment always pairs these
    left_middle, right_middle = (
        left[prefix_length : len(left) - suffix_length],
        right[prefix_length : len(right) - suffix_length],
    )
    substitution_costs = [
        [(word != other) + _TAG_COSTS[tag][other_tag] for other, other_tag in right_middle] for word, tag in left_middle
    ]
    deletion_costs, insertion_costs = (
        [1 + _TAG_COSTS[tag][-1] for _, tag in left_middle],
        [1 + _TAG_COSTS[other_tag][-1] for _, other_tag in right_middle],
    )
    middle = find_cheapest_alignment(
        [word for word, _ in left_middle],
        [other for other, _ in right_middle],
        substitution_costs,
        deletion_costs,
        insertion_costs,
    )
    return (
        [(word, word) for word, _ in left[:prefix_length]]
        + middle
        + [(word, word) for word, _ in left[len(left) - suffix_length :]]
    )


def find_cheapest_alignment(
    left: Sequence[str],
    right: Sequence[str],
    substitution_costs: Sequence[Sequence[int]],
    deletion_costs: Sequence[int],
    insertion_costs: Sequence[int],
) -> Alignment:
    """Return the monotone alignment of `left` and `right` with the minimum total cost."""
    totals = [[0, *accumulate(insertion_costs)]]
    for costs, deletion in zip(substitution_costs, deletion_costs):
        previous_row = totals[-1]
        totals.append(row := [best := previous_row[0] + deletion])
        for diagonal, upper, substitution, insertion in zip(previous_row, previous_row[1:], costs, insertion_costs):
            best += insertion
            if diagonal + substitution < best:  # twice as fast as min()
                best = diagonal + substitution
            if upper + deletion < best:
                best = upper + deletion
            row.append(best)
    pairs, i, j = [], len(left), len(right)
    while i or j:
        if i and j and totals[i][j] == totals[i - 1][j - 1] + substitution_costs[i - 1][j - 1]:
            pairs.append((left[i := i - 1], right[j := j - 1]))
        elif i and totals[i][j] == totals[i - 1][j] + deletion_costs[i - 1]:
            pairs.append((left[i := i - 1], NULL))
        else:
            pairs.append((NULL, right[j := j - 1]))
    return pairs[::-1]
