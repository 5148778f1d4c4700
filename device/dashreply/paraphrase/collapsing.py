"""Clusters a short list of texts into paraphrase groups."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:  # `suggest` never needs the detector, and should not wait for its import
    from dashreply.paraphrase.analysed_text import AnalysedText
    from dashreply.paraphrase.detector import Detector

MIN_COSINE = 0.6  # pairs below it are never scored
_MAX_CANDIDATE_CLUSTERS = 4  # the nearest clusters that a text is compared with
_MAX_MEMBERS_CHECKED = 3  # after a cluster's head; a mismatch with any of them excludes a text


def cluster_texts(
    texts: Sequence[AnalysedText], catalogue_groups: Sequence[int | None], detector: Detector
) -> list[list[int]]:
    """Return clusters of indices into `texts`. `catalogue_groups` has each text's group, or None if it has none."""
    vectors = np.array([text.canonical.vector for text in texts])
    cosines, min_cosine = (vectors @ vectors.T).tolist(), max(MIN_COSINE, detector.min_cosine)
    merges: dict[tuple[int, int], bool] = {}
    grouped = {index for index, group in enumerate(catalogue_groups) if group is not None}
    clusters: list[list[int]] = []
    clusters_by_group: dict[int | None, list[int]] = {}

    def decide_pairs(pairs: list[tuple[int, int]]) -> None:
        if new_pairs := [pair for pair in pairs if pair not in merges]:
            merges.update(
                zip(new_pairs, detector.decide_merges([(texts[left], texts[right]) for left, right in new_pairs]))
            )

    def can_join(cluster: list[int], index: int) -> bool:
        decide_pairs([(index, cluster[0])])
        return merges[index, cluster[0]] and not any(
            texts[index].find_merge_blocker(texts[member]) for member in cluster[1 : 1 + _MAX_MEMBERS_CHECKED]
        )

    def find_cluster(index: int) -> list[int] | None:
        row = cosines[index]
        candidates = [cluster for cluster in clusters if row[cluster[0]] >= min_cosine]
        if index in grouped:  # two catalogue groups are never merged
            candidates = [cluster for cluster in candidates if grouped.isdisjoint(cluster)]
        candidates.sort(key=lambda cluster: -row[cluster[0]])
        return next((cluster for cluster in candidates[:_MAX_CANDIDATE_CLUSTERS] if can_join(cluster, index)), None)

    decide_pairs([pair for pair in _predict_pairs(cosines, min_cosine) if not grouped.issuperset(pair)])
    for index, group in enumerate(catalogue_groups):
        cluster = clusters_by_group.get(group) or find_cluster(index)
        if cluster is None:
            clusters.append(cluster := [])
        cluster.append(index)
        if group is not None:
            clusters_by_group[group] = cluster
    return clusters


def _predict_pairs(cosines: list[list[float]], min_cosine: float) -> list[tuple[int, int]]:
    """Return the pairs that will be compared if all similar texts merge. Scoring them in one batch halves the cost."""
    heads, pairs = [0], []
    for index, row in enumerate(cosines[1:], 1):
        nearest = max(heads, key=row.__getitem__)
        if row[nearest] >= min_cosine:
            pairs.append((index, nearest))
        else:
            heads.append(index)
    return pairs
