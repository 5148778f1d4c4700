"""Clusters of paraphrases, each with messages that are close to it but mean something else."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from dashreply_training import replies
from dashreply_training.replies import CORPUS_DIRECTORY, Part, get_part, read_rows


class Cluster(NamedTuple):
    family: str  # clusters of one family differ in one respect, and share a part
    written: tuple[str, ...]
    spoken: tuple[str, ...]
    near_misses: tuple[str, ...]

    @property
    def paraphrases(self) -> tuple[str, ...]:
        return self.written + self.spoken


@cache
def load_reply_clusters(part: Part) -> dict[str, Cluster]:
    """Return the groups of the reply corpus by id, with the rows of near_misses.tsv added."""
    extra: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for row in read_rows(CORPUS_DIRECTORY / "near_misses.tsv"):
        extra[row["group"], row["label"]].append(row["text"])
    return {
        group.group: Cluster(
            group.family, group.written, (*group.spoken, *extra[group.group, "1"]), tuple(extra[group.group, "0"])
        )
        for group in replies.meanings(part)
    }


@cache
def load_subject_clusters(part: Part) -> list[Cluster]:
    """Return the clusters of corpus/pairs, which cover subjects that the reply corpus lacks."""
    rows = [row for path in sorted((CORPUS_DIRECTORY / "pairs").glob("*.tsv")) for row in read_rows(path)]
    columns = [[tuple(row[name].split(" | ")) for name in Cluster._fields[1:]] for row in rows]
    return [Cluster(texts[0][0], *texts) for texts in columns if get_part(texts[0][0]) == part]


def load_clusters(*parts: Part) -> list[Cluster]:
    return [c for part in parts for c in (*load_reply_clusters(part).values(), *load_subject_clusters(part))]
