"""Comparison of token sequences."""

from collections.abc import Sequence


def count_common_ends[T](left: Sequence[T], right: Sequence[T]) -> tuple[int, int]:
    """Return the lengths of the common prefix and of the common suffix that does not overlap it."""
    prefix_length, suffix_length, max_length = 0, 0, min(len(left), len(right))
    while prefix_length < max_length and left[prefix_length] == right[prefix_length]:
        prefix_length += 1
    while prefix_length + suffix_length < max_length and left[-1 - suffix_length] == right[-1 - suffix_length]:
        suffix_length += 1
    return prefix_length, suffix_length
