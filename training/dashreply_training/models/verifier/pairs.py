"""Draws sentence pairs: from the clusters, by random edits, and from nearest neighbours."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from dashreply.bundle.tables import Array
from dashreply_export.models.neighbours import find_near_pairs
from dashreply_training import replies
from dashreply_training.datasets.clusters import Cluster
from dashreply_training.datasets.slot_values import fill_template
from dashreply_training.models.verifier.edits import SentenceEditor, split_words

_SLOT = re.compile(r"<\w+>")
_UNFILLED_RATE = 0.15  # pairs that keep their slots, as when two templates are compared
_OMITTED_RATE = 0.08  # utterances whose slot values are not spoken


class Pair(NamedTuple):
    utterance: str
    reply: str
    label: float  # the probability that they mean the same
    is_estimated: bool = False  # the label follows from how the pair was made, and a teacher replaces it


def fill_slots(pair: Pair, siblings: Sequence[str], rng: Random) -> tuple[str, list[str]]:
    """Return the utterance, and the reply followed by its `siblings`, with equal values in their slots.

    As in `suggest`, a reply's slot stays empty if the utterance has no value for it.
    """
    variants, draw = [pair.reply, *siblings], rng.random()
    slots = _SLOT.findall(pair.utterance)
    if not slots or draw < _UNFILLED_RATE:
        return pair.utterance, variants
    if draw < _UNFILLED_RATE + _OMITTED_RATE and pair.label > 0.9:
        return _SLOT.sub("", pair.utterance), variants
    values = [(slot, fill_template(slot, rng)[0]) for slot in slots]
    filled = [pair.utterance, *variants]
    for slot, value in values:
        filled = [text.replace(slot, value, 1) for text in filled]
    return filled[0], filled[1:]


def draw_labelled_pairs(clusters: Sequence[Cluster], count: int, rng: Random) -> list[Pair]:
    """Return up to `count` distinct pairs: paraphrases, near misses and, less often, clusters of one family."""
    families = defaultdict(list)
    for cluster in clusters:
        families[cluster.family].append(cluster)
    pairs: dict[Pair, None] = {}
    for cluster in rng.choices(clusters, k=count):
        draw, other = rng.random(), rng.choice(families[cluster.family])
        if draw < 0.45 or not cluster.near_misses:
            utterance, label = rng.choice(cluster.paraphrases), 1
        else:
            utterance, label = (
                rng.choice(other.paraphrases if draw < 0.65 and other != cluster else cluster.near_misses),
                0,
            )
        if (reply := _choose_variant(utterance, cluster, rng)) != utterance:
            pairs[Pair(utterance, reply, label)] = None
    return [*pairs]


def _choose_variant(utterance: str, cluster: Cluster, rng: Random) -> str:
    """Favour variants that share words with `utterance`, as retrieval does."""
    words = set(split_words(utterance))
    variants = rng.choices(
        [text for text in cluster.paraphrases if text != utterance] or [utterance], k=rng.choice((1, 1, 3))
    )
    return max(variants, key=lambda text: len(words.intersection(split_words(text))))


def find_neighbour_pairs(texts: Sequence[str], vectors: Array, neighbour_count: int) -> list[Pair]:
    return [
        Pair(texts[left], texts[right], 0.5, True) for left, right in find_near_pairs(vectors, neighbour_count, 0.4)
    ]


def draw_edited_pairs(
    clusters: Sequence[Cluster], sentences: Sequence[str], editor: SentenceEditor, count: int, rng: Random
) -> Iterator[Pair]:
    """Yield `count` pairs whose utterance is an edit of the reply or of a paraphrase, or at times unrelated."""
    recognised = [text for text in sentences if text in replies.load_nbest_lists()] or sentences
    for _ in range(count):
        draw = rng.random()
        if draw < 0.45:
            utterance = rng.choice((cluster := rng.choice(clusters)).paraphrases)
            reply = _choose_variant(utterance, cluster, rng)
        else:
            utterance = reply = rng.choice(recognised if draw < 0.6 else sentences)
        is_edited, label = rng.random() < 0.7, 0.97
        if is_edited:
            utterance, label = editor.edit(utterance, rng)
        if not is_edited or rng.random() < 0.25:
            utterance = editor.pad(utterance, rng)
        yield Pair(utterance, reply, label, True) if draw < 0.96 else Pair(utterance, rng.choice(sentences), 0, True)
