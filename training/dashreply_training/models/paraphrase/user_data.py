"""Adds a user's labelled pairs, or the pairs of a grouped catalogue, to those of the corpus."""

from collections import defaultdict
from itertools import combinations
from pathlib import Path
from random import Random

from dashreply import limits
from dashreply.errors import InputError
from dashreply.io.files import locate_errors
from dashreply.text.tokeniser import tokenise
from dashreply_export.formats.table_file import read_table
from dashreply_training.evaluation.labelled_data import read_pairs
from dashreply_training.models.paraphrase.pairs import Pair, PairSplits, build_neighbour_pairs

_MIN_PAIR_COUNT = 20  # of each class
_DEVELOPMENT_FRACTION, _TEST_FRACTION = 0.15, 0.15  # of each class
_MAX_REPEAT_COUNT = 4  # oversampling, because the corpus has far more pairs than a user
_MAX_VARIANTS_PER_GROUP = 12  # that are paired with one another


def read_labelled_pairs(path: Path) -> list[Pair]:
    pairs: dict[frozenset[str], Pair] = {}
    for cells in read_pairs(path):
        with locate_errors(path, cells["row"]):
            pair = Pair(_check_text(cells["a"]), _check_text(cells["b"]), cells["label"] == "1")
            if pairs.setdefault(frozenset(pair[:2]), pair).is_paraphrase != pair.is_paraphrase:
                raise InputError("an earlier row gives the same two texts the other label")
    return _check_class_counts([*pairs.values()], path)


def read_catalogue_pairs(path: Path, seed: int) -> list[Pair]:
    """Return nearest-neighbour and within-group pairs of the catalogue at `path`, skipping rows with no group."""
    group_by_text, texts_by_group = dict[str, str](), defaultdict[str, list[str]](list)
    for row, cells in read_table(path, ("text", "group")):
        with locate_errors(path, row):
            if (group := cells["group"].strip()) and (text := _check_text(cells["text"])) not in group_by_text:
                group_by_text[text] = group
                texts_by_group[group].append(text)
    within_group_pairs = [
        Pair(a, b, True)
        for texts in texts_by_group.values()
        for a, b in combinations(texts[:_MAX_VARIANTS_PER_GROUP], 2)
    ]
    return _check_class_counts([*dict.fromkeys(build_neighbour_pairs(group_by_text, seed) + within_group_pairs)], path)


def _check_text(text: str) -> str:
    if not tokenise(limits.check_text(text, "a text")).words:
        raise InputError("a text has no words")
    return text.strip()


def _check_class_counts(pairs: list[Pair], path: Path) -> list[Pair]:
    positive_count = sum(pair.is_paraphrase for pair in pairs)
    negative_count = len(pairs) - positive_count
    if min(positive_count, negative_count) < _MIN_PAIR_COUNT:
        cause = "only one class" if pairs and 0 in (positive_count, negative_count) else "too little data"
        raise InputError(
            f"{path}: {cause}: {positive_count:,} distinct paraphrase pairs and {negative_count:,} other pairs;"
            f" training needs at least {_MIN_PAIR_COUNT} of each"
        )
    return pairs


def add_user_pairs(corpus: PairSplits, pairs: list[Pair], seed: int) -> PairSplits:
    """Return `corpus` with a stratified split of `pairs` added. The test split has only the user's pairs."""
    train, development, test = list[Pair](), list[Pair](), list[Pair]()
    for is_paraphrase in (True, False):
        class_pairs = [pair for pair in pairs if pair.is_paraphrase == is_paraphrase]
        Random(seed).shuffle(class_pairs)
        test_end, development_end = (
            round(_TEST_FRACTION * len(class_pairs)),
            round((_TEST_FRACTION + _DEVELOPMENT_FRACTION) * len(class_pairs)),
        )
        test += class_pairs[:test_end]
        development += class_pairs[test_end:development_end]
        train += class_pairs[development_end:]
    train *= max(1, min(_MAX_REPEAT_COUNT, len(corpus.train) // len(train)))
    return PairSplits(corpus.train + train, corpus.family_pairs + train, corpus.development + development, test)
