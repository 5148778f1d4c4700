"""Catalogues of clusters that the verifier never saw, with paraphrases, near misses and other speech as queries."""

from collections.abc import Iterator, Sequence
from random import Random

from dashreply_export.catalogue.entries import Entry
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_training import replies
from dashreply_training.datasets.clusters import Cluster, load_reply_clusters, load_subject_clusters
from dashreply_training.datasets.queries import NONE, Query, generate_queries
from dashreply_training.datasets.trials import Trial, perturb_template

_TEMPLATE_COUNTS = ((3, 5), (1, 1), (2, 6))  # the least and most for a group, in each catalogue
_JOINTS = (", ", ", ", ". ", " and ", ", and ", ", so ", ", but ", " ")
_SPOKEN_COUNT, _NEAR_MISS_COUNT, _UNMATCHED_COUNT = 3, 3, 150  # the first two are per cluster


def generate_open_trials(part: replies.Part, simulator: AsrErrorSimulator, rng: Random) -> Iterator[Trial]:
    """Yield trials whose near-miss queries have the group NONE, and the group that they are close to as `near`.

    A query of two messages also has the group NONE, and its two groups as `groups`.

    The last catalogue of the reply corpus has no groups, so it shows the effect of duplicate groups.
    """
    for clusters in [*load_reply_clusters(part).values()], load_subject_clusters(part):
        for index, (least, most) in enumerate(_TEMPLATE_COUNTS, 1):
            group_by_template = {
                text: f"g{number}"
                for number, cluster in enumerate(clusters)
                for text in rng.sample(cluster.written, min(rng.randint(least, most), len(cluster.written)))
            }
            is_grouped = index < len(_TEMPLATE_COUNTS)
            entries = [Entry(text, group if is_grouped else "") for text, group in group_by_template.items()]
            texts = [*_draw_texts(clusters, group_by_template, rng)]
            texts += [(text, {"group": NONE}) for text in rng.sample(replies.load_unmatched(part), _UNMATCHED_COUNT)]
            queries = [
                {**query, **labels} for text, labels in texts for query in generate_queries(text, simulator, rng)
            ]
            yield Trial(entries, group_by_template, queries)


def _draw_texts(
    clusters: Sequence[Cluster], group_by_template: dict[str, str], rng: Random
) -> Iterator[tuple[str, Query]]:
    recognised = replies.load_nbest_lists()

    def sample(texts: Sequence[str], count: int) -> list[str]:
        unlisted = [text for text in texts if text not in group_by_template]
        return sorted(unlisted, key=lambda text: rng.random() - 0.5 * (text in recognised))[:count]

    for number, cluster in enumerate(clusters):
        group = f"g{number}"
        yield from ((text, {"group": group}) for text in sample(cluster.paraphrases, _SPOKEN_COUNT))
        yield from ((text, {"group": NONE, "near": group}) for text in sample(cluster.near_misses, _NEAR_MISS_COUNT))
    # The corpus's variants are deliberately diverse, whereas drivers often stay close to a template.
    for text, group in rng.sample([*group_by_template.items()], min(len(clusters), len(group_by_template))):
        yield perturb_template(text, rng) if rng.random() < 0.7 else text, {"group": group}
    yield from _draw_two_part_texts(clusters, rng)


def _draw_two_part_texts(clusters: Sequence[Cluster], rng: Random) -> Iterator[tuple[str, Query]]:
    """Yield two messages joined as one. In some, one is a near miss."""
    for _ in range(len(clusters) // 2):
        numbers = rng.sample(range(len(clusters)), 2)
        is_listed = [rng.random() < 0.85 for _ in numbers]
        first, second = (
            min(
                rng.choices(
                    clusters[number].paraphrases if listed else clusters[number].near_misses or clusters[number].spoken,
                    k=2,
                ),
                key=len,
            )
            for number, listed in zip(numbers, is_listed)
        )
        joint = "? " if first.endswith("?") else rng.choice(_JOINTS)
        second = second if second.startswith(("I ", "I'")) or joint[0] in ".?" else second[0].lower() + second[1:]
        groups = [f"g{number}" for number in numbers] if all(is_listed) else None
        yield first.rstrip(".?!") + joint + second, {"group": NONE, "groups": groups}
