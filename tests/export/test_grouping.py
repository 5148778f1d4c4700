from itertools import product

import numpy as np
import pytest

from dashreply.model_loader import ModelLoader
from dashreply_export.catalogue.grouping import group_templates
from dashreply_export.formats.writing import read_models
from dashreply_export.models.neighbours import find_near_pairs, partition_vectors


@pytest.fixture(scope="module")
def cluster():
    detector = ModelLoader(read_models()).detector

    def cluster_texts(texts, explicit_groups=None):
        return group_templates(detector.extractor.analyse(texts), explicit_groups or [""] * len(texts), detector)

    return cluster_texts


@pytest.mark.parametrize(
    "expected_groups",
    [
        [["I can come.", "Yes, I can come."], ["I can't come.", "Sorry, I can't come."]],
        [["See you Monday.", "See you on Monday."], ["See you."], ["See you Friday.", "See you on Friday."]],
        [["I'm 5 minutes away.", "Five minutes away."], ["I'm 15 minutes away."], ["I'm 5 miles away."]],
        [["I owe you."], ["You owe me."]],
        [["We can meet tomorrow."], ["Can we meet tomorrow?"]],
        [["Only one."]],
    ],
)
def test_distinct_meanings_are_neither_merged_nor_near_duplicates(cluster, expected_groups):
    texts = [text for members in expected_groups for text in members]
    groups, near_duplicates = cluster(texts)
    assert [[texts[index] for index in group] for group in groups] == expected_groups
    assert not any(near_duplicates)


@pytest.mark.parametrize(
    "texts",
    [
        ["I got your payment.", "I've paid you."],
        ["I'll call you at <time>.", "I'll pick you up at <time>."],
        ["Sure 👍", "Sure 👎"],
        ["Je peux venir.", "Je ne peux pas venir."],
    ],
)
def test_similar_texts_with_different_meanings_stay_in_two_groups(cluster, texts):
    assert cluster(texts).groups == [[0], [1]]


def test_explicit_groups_stay_separate_and_absorb_ungrouped_rows(cluster):
    texts = ["I'm on my way.", "On my way!", "I am running late.", "I'm running late."]
    assert cluster(texts, ["a", "b", "c", ""]).groups == [[0], [1], [2, 3]]


def test_many_near_identical_texts_form_one_group(cluster):
    texts = [
        f"{prefix}I'm running late{suffix}"
        for prefix, suffix in product(["", "Sorry, ", "Hey, "], ["." * n for n in range(1, 15)])
    ]
    assert len(cluster(texts).groups) == 1


def test_paraphrases_are_grouped_among_texts_that_differ_only_in_numbers(cluster):
    variants = ["I'll be there in {} minutes.", "Yes, I'll get there in {} minutes."]
    texts = [variant.format(n) for n in range(2, 42) for variant in variants]
    assert cluster(texts).groups == [[index, index + 1] for index in range(0, len(texts), 2)]


def test_uncertain_pair_becomes_near_duplicates(cluster):
    assert cluster(["I'm parked by the oak tree.", "I'm parked by the elm tree."]) == ([[0], [1]], [[1], [0]])


@pytest.mark.parametrize("spread", [1, 1e-4, 0])
def test_partition_size_is_bounded_for_clustered_vectors(spread):
    vectors = (1 + spread * np.random.default_rng(0).normal(size=(3000, 8))).astype(np.float32)
    partitions = [*partition_vectors(vectors, 50, 3)]
    assert sorted(np.concatenate([members for members, _ in partitions])) == [*range(3000)]
    assert max(len(neighbours) for _, neighbours in partitions) <= 12 * 50


def test_near_pairs_are_sorted_by_descending_cosine():
    angles = np.array([0, 0.5, 0.6, 3])
    assert find_near_pairs(np.column_stack([np.cos(angles), np.sin(angles)]), 1, 0.5) == [(1, 2), (0, 1)]
