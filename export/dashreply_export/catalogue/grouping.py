"""Clusters ungrouped templates by average linkage among nearest neighbours, which prevents chaining."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from statistics import fmean
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from dashreply.bundle.tables import hash_text
from dashreply.paraphrase.analysed_text import AnalysedText
from dashreply.paraphrase.detector import Detector
from dashreply.semantics.analysis import DATES
from dashreply.semantics.mismatches import find_contradiction
from dashreply_export.models.neighbours import find_near_pairs

# The mean probability across two groups. At the first, 1.5% of the merged pairs of the development part differ.
_MERGE_THRESHOLD, _NEAR_DUPLICATE_THRESHOLD = 0.92, 0.08
MAX_NEAR_DUPLICATES = 8  # per group
_NEIGHBOUR_COUNT = 8
_MAX_ROUNDS = 4  # more than _NEIGHBOUR_COUNT equivalent templates first form several groups, which later merge
_MERGE_MARGIN, _NEAR_DUPLICATE_MARGIN = 0.08, 0.3  # subtracted from `min_cosine` in each search
_VALUE_MATCH_BONUS = 0.25  # added to the cosine of texts with the same numbers, days and names
_SCORED_MEMBERS, _CHECKED_MEMBERS = 3, 12  # members sampled from each group
_BATCH_SIZE = 256

Link = tuple[int, int]


class Grouping(NamedTuple):
    groups: list[list[int]]  # template indices, ordered by first member
    near_duplicate_groups: list[list[int]]  # for each group, those too uncertain to merge and too similar to list


def group_templates(texts: Sequence[AnalysedText], explicit_groups: Sequence[str], detector: Detector) -> Grouping:
    """Cluster `texts`. The non-empty `explicit_groups` are neither merged nor split, but other texts may join them."""
    linker = _Linker(texts, explicit_groups, detector)
    for _ in range(_MAX_ROUNDS):
        group_count = len(linker.members)
        for links in _iter_batches(linker.find_near_groups(detector.min_cosine - _MERGE_MARGIN), "grouping"):
            linker.merge_links(links)
        if len(linker.members) == group_count:
            break
    groups = sorted(map(sorted, linker.members.values()))
    output_indices = {linker.group_of[group[0]]: index for index, group in enumerate(groups)}
    near_links = linker.find_near_groups(detector.min_cosine - _NEAR_DUPLICATE_MARGIN)
    near_duplicate_groups: list[list[int]] = [[] for _ in groups]
    for _, (left, right) in sorted(
        (
            scored_link
            for links in _iter_batches(near_links, "near duplicates")
            for scored_link in linker.score_near_duplicates(links)
        ),
        reverse=True,
    ):
        near_duplicate_groups[output_indices[left]].append(output_indices[right])
        near_duplicate_groups[output_indices[right]].append(output_indices[left])
    return Grouping(groups, [others[:MAX_NEAR_DUPLICATES] for others in near_duplicate_groups])


def _iter_batches(links: list[Link], description: str) -> Iterator[list[Link]]:
    for start in tqdm(range(0, len(links), _BATCH_SIZE), description, disable=None, leave=False, delay=1):
        yield links[start : start + _BATCH_SIZE]


def _hash_values(text: AnalysedText) -> int:
    """Hash the numbers, days and names of `text`. Otherwise "in 5 minutes" finds only "in 10 minutes" and similar."""
    numbers = [
        (number.clock or number.amount or "").split(" ")[0].removesuffix(":00")
        for number in text.analysis.sentence.numbers
    ]
    days = DATES & text.analysis.vocabulary - {"today"}
    return hash_text(" ".join(sorted({*numbers, *days, *text.names})))


class _Linker:
    """Merges groups. A group is identified by the index of one of its members."""

    def __init__(self, texts: Sequence[AnalysedText], explicit_groups: Sequence[str], detector: Detector) -> None:
        self._texts, self._detector = texts, detector
        first_indices: dict[str, int] = {}
        self.group_of = [
            first_indices.setdefault(name, index) if name else index for index, name in enumerate(explicit_groups)
        ]
        self._explicit_groups = set(first_indices.values())
        self.members: defaultdict[int, list[int]] = defaultdict(list)
        for index, group in enumerate(self.group_of):
            self.members[group].append(index)
        self._scores: dict[Link, tuple[float, bool]] = {}  # cached for the current batch
        self._attempted: set[tuple[int, ...]] = set()

    def find_near_groups(self, min_cosine: float) -> list[Link]:
        """Return pairs of groups whose centroids have at least `min_cosine`, in descending order of cosine."""
        groups = [*self.members]
        if len(groups) == len(self._explicit_groups):
            return []
        centroids = np.array(
            [sum(self._texts[index].canonical.vector for index in self.members[group]) for group in groups]
        )
        centroids /= np.linalg.norm(centroids, axis=1, keepdims=True).clip(1e-6)
        value_hashes = np.array([_hash_values(self._texts[group]) for group in groups], np.uint32)
        signs = np.unpackbits(value_hashes.view(np.uint8)).reshape(len(groups), -1).astype(np.float32) * 2 - 1
        vectors = np.hstack([centroids, signs * (_VALUE_MATCH_BONUS / signs.shape[1]) ** 0.5])
        return [
            (groups[left], groups[right])
            for left, right in find_near_pairs(vectors, _NEIGHBOUR_COUNT, min_cosine + _VALUE_MATCH_BONUS)
        ]

    def merge_links(self, links: list[Link]) -> None:
        self._scores.clear()
        self._score_links(filter(None, map(self._resolve_unattempted, links)))
        for link in links:
            if not (groups := self._resolve_unattempted(link)):
                continue
            self._attempted.add(self._get_attempt_key(groups))
            probability, mismatched = self._compute_means(groups)
            if (
                probability >= _MERGE_THRESHOLD
                and mismatched < 0.5
                and not any(self._iter_mismatches(groups, _CHECKED_MEMBERS))
            ):
                target, source = sorted(
                    groups, key=lambda group: (group not in self._explicit_groups, -len(self.members[group]))
                )
                for member in self.members.pop(source):
                    self.group_of[member] = target
                    self.members[target].append(member)

    def score_near_duplicates(self, links: list[Link]) -> list[tuple[float, Link]]:
        """Return the near duplicates among `links`, with probabilities, except groups that a rule distinguishes."""
        self._scores.clear()
        allowed = [
            groups
            for groups in map(self._resolve_link, links)
            if groups and not all(self._iter_mismatches(groups, _SCORED_MEMBERS))
        ]
        self._score_links(allowed)
        scored = [(round(self._compute_means(groups)[0], 4), groups) for groups in allowed]
        return [
            (probability, groups)
            for probability, groups in scored
            if probability >= _NEAR_DUPLICATE_THRESHOLD and not self._are_distinct(groups)
        ]

    def _resolve_link(self, link: Link) -> Link | None:
        """Return the current groups of the two templates in `link`, or None if they cannot be merged."""
        left, right = sorted(self.group_of[index] for index in link)
        return (
            None
            if left == right or (left in self._explicit_groups and right in self._explicit_groups)
            else (left, right)
        )

    def _resolve_unattempted(self, link: Link) -> Link | None:
        groups = self._resolve_link(link)
        return None if groups is None or self._get_attempt_key(groups) in self._attempted else groups

    def _get_attempt_key(self, groups: Link) -> tuple[int, ...]:
        """Return a key that changes only when the sampled members change, so that a rejected pair is then retried."""
        return *groups, *(min(len(self.members[group]), _SCORED_MEMBERS) for group in groups)

    def _sample_pairs(self, groups: Link, member_count: int) -> list[Link]:
        return [(min(pair), max(pair)) for pair in product(*(self.members[group][:member_count] for group in groups))]

    def _iter_mismatches(self, groups: Link, member_count: int) -> Iterator[str | None]:
        return (
            self._texts[left].find_merge_blocker(self._texts[right])
            for left, right in self._sample_pairs(groups, member_count)
        )

    def _are_distinct(self, groups: Link) -> bool:
        pairs = self._sample_pairs(groups, _SCORED_MEMBERS)
        return 2 * sum(map(self._is_distinct_pair, pairs)) >= len(pairs)

    def _is_distinct_pair(self, pair: Link) -> bool:
        """Return whether the scored `pair` is a contradiction, or is no paraphrase although its content is equal.

        The latter differ in role or mood ("I owe you.", "You owe me."), and their shared words inflate the probability.
        """
        left, right = (self._texts[index].canonical.analysis for index in pair)
        if left.content.keys() == right.content.keys() and self._scores[pair][0] < self._detector.threshold:
            return True
        return find_contradiction(left, right) is not None

    def _compute_means(self, groups: Link) -> tuple[float, float]:
        """Return the mean probability over the sampled pairs, and the fraction that have a mismatch."""
        self._score_links([groups])
        probabilities, mismatched = zip(*map(self._scores.__getitem__, self._sample_pairs(groups, _SCORED_MEMBERS)))
        return fmean(probabilities), fmean(mismatched)

    def _score_links(self, links: Iterable[Link]) -> None:
        pairs = dict.fromkeys(pair for groups in links for pair in self._sample_pairs(groups, _SCORED_MEMBERS))
        unscored = [pair for pair in pairs if pair not in self._scores]
        verdicts = self._detector.score_pairs([(self._texts[left], self._texts[right]) for left, right in unscored])
        self._scores |= zip(unscored, ((probability, bool(mismatch)) for probability, mismatch in verdicts))
