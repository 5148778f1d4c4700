"""Finds templates whose polarity differs from their group's, and that are much closer to another group."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dashreply_export.catalogue.entries import Entry
from dashreply_export.catalogue.polarity import EmbeddedTemplates

# Set on the reply corpus's held-out parts. "Own" is the best cosine within the group; "other" is the best outside it.
_MAX_OWN_COSINE, _MIN_OTHER_COSINE, _MIN_MARGIN = 0.8, 0.8, 0.2
_MAX_OWN_COSINE_OF_OPPOSITE, _MIN_MARGIN_OF_OPPOSITE = 0.7, 0.3
_MIN_AFFIRMED_COSINE, _MIN_AFFIRMED_GAIN = 0.6, 0.05  # between two groups that negate each other
_MAX_COMPARED_MEMBERS = 200


class Outlier(NamedTuple):
    entry: Entry
    nearest_member: Entry
    nearest_non_member: Entry
    is_opposite: bool  # it clearly belongs to a group that negates its own


def find_outliers(templates: EmbeddedTemplates) -> Iterator[Outlier]:
    is_negative = np.array([any(analysis.polarity) for analysis in templates.analyses])
    for members in templates.members.values():
        negative_count = int(is_negative[members].sum())
        for index in members if len(members) > 1 else ():
            same_polarity_count = negative_count if is_negative[index] else len(members) - negative_count
            if 2 * same_polarity_count <= len(members) and (outlier := _check_member(templates, index, members)):
                yield outlier


def _check_member(templates: EmbeddedTemplates, index: int, members: list[int]) -> Outlier | None:
    vectors, entries = templates.vectors, templates.entries
    peers = [member for member in members if member != index]
    own_cosines = vectors[peers] @ vectors[index]
    if (own_cosine := own_cosines.max()) >= _MAX_OWN_COSINE:
        return None
    cosines = vectors @ vectors[index]
    cosines[members] = -1
    neighbour = int(cosines.argmax())
    margin = cosines[neighbour] - own_cosine
    has_same_polarity = any(templates.analyses[index].polarity) == any(templates.analyses[neighbour].polarity)
    if not (has_same_polarity and cosines[neighbour] >= _MIN_OTHER_COSINE and margin >= _MIN_MARGIN):
        return None
    is_opposite = (
        own_cosine < _MAX_OWN_COSINE_OF_OPPOSITE
        and margin >= _MIN_MARGIN_OF_OPPOSITE
        and _negate_each_other(templates, [index, *templates.members[entries[neighbour].group]], peers)
    )
    return Outlier(entries[index], entries[peers[own_cosines.argmax()]], entries[neighbour], is_opposite)


def _negate_each_other(templates: EmbeddedTemplates, left: list[int], right: list[int]) -> bool:
    """Return whether the two sets of templates become close once their negations are removed."""
    cosine, affirmed_cosine = (
        float((vectors[left[:_MAX_COMPARED_MEMBERS]] @ vectors[right[:_MAX_COMPARED_MEMBERS]].T).max())
        for vectors in (templates.vectors, templates.affirmed_vectors)
    )
    return affirmed_cosine >= _MIN_AFFIRMED_COSINE and affirmed_cosine - cosine >= _MIN_AFFIRMED_GAIN
