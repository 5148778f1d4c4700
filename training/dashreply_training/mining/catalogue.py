"""Groups the mined templates, and builds the rows of the catalogue to review."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from dashreply.paraphrase.analysed_text import AnalysedText
from dashreply.paraphrase.detector import Detector
from dashreply_export.catalogue.entries import Entry, get_entry_id
from dashreply_export.catalogue.grouping import group_templates
from dashreply_export.catalogue.near_duplicates import compute_group_checksums
from dashreply_training.mining.counter import TemplateCount
from dashreply_training.mining.word_lists import is_profane

_MIN_HEAD_PROBABILITY = 0.6  # that a member is a paraphrase of its group's most frequent variant


class CatalogueRow(NamedTuple):
    """The field names are the column names."""

    text: str
    approved: str
    group: str
    count: int  # type: ignore[assignment]  # shadows tuple.count
    senders: int | str
    note: str
    close_to: str
    close_to_checksum: str = ""


def build_catalogue_rows(
    templates: Sequence[TemplateCount], known_groups: Mapping[str, str], detector: Detector
) -> list[CatalogueRow]:
    """Return a row for each of `templates`, ordered by group, with the most frequent group first.

    A paraphrase of a text in `known_groups` joins that text's group. Grouping comes after the sender threshold, so a
    rare variant cannot pass it through its paraphrases.
    """
    if not templates:
        return []
    texts = [*(template.text for template in templates), *known_groups]
    given_groups = [*[""] * len(templates), *known_groups.values()]
    with threadpool_limits(1):  # makes the groups independent of the core count
        analyses = detector.extractor.analyse(texts)
        clusters, near_duplicates = group_templates(analyses, given_groups, detector)

    def get_group_id(members: list[int]) -> str:
        return given_groups[members[-1]] or f"g-{get_entry_id(Entry(texts[members[0]]))}"

    groups = []
    for cluster, neighbour_indices in zip(clusters, near_duplicates):
        neighbour_ids = " | ".join(get_group_id(clusters[index]) for index in neighbour_indices)
        for members in _split_cluster(cluster, given_groups, analyses, detector):
            close_to = neighbour_ids if members[0] == cluster[0] else ""
            mined_indices = [index for index in members if index < len(templates)]
            groups.append([_build_row(templates[index], get_group_id(members), close_to) for index in mined_indices])
    groups.sort(key=lambda rows: -sum(row.count for row in rows))
    rows = [row for group_rows in groups for row in group_rows]
    checksums = compute_group_checksums(Entry(row.text, row.group) for row in rows)
    return [row._replace(close_to_checksum=checksums[row.group]) if row.close_to else row for row in rows]


def _split_cluster(
    members: list[int], given_groups: Sequence[str], analyses: Sequence[AnalysedText], detector: Detector
) -> Iterator[list[int]]:
    """Split `members` so that each is a paraphrase of the most frequent variant in its group.

    One-word texts have similar features, so clustering tends to chain them together.
    """
    while len(members) > 1 and not given_groups[members[-1]]:
        head, *rest = members
        scores = detector.score_pairs([(analyses[head], analyses[index]) for index in rest])
        members = [index for index, (probability, _) in zip(rest, scores) if probability < _MIN_HEAD_PROBABILITY]
        yield sorted({head, *rest}.difference(members))
    if members:
        yield members


def _build_row(template: TemplateCount, group: str, close_to: str) -> CatalogueRow:
    """No row is approved: the sender threshold cannot detect aliases of one sender, or a forwarded secret."""
    note = "profanity" if is_profane(template.text) else "" if template.sender_count else "senders unknown"
    return CatalogueRow(
        template.text, "no", group, template.sentence_count, template.sender_count or "", note, close_to
    )
