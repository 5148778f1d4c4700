from difflib import SequenceMatcher
from random import Random

import numpy as np
import pytest

from dashreply.bundle.onnx_model import OnnxModel
from dashreply_export.bundling.builder import Builder
from dashreply_export.catalogue.entries import Entry
from dashreply_export.catalogue.migration import extract_catalogue, read_entries
from dashreply_export.formats.writing import read_models
from dashreply_export.models.asr_errors import AsrErrorSimulator, split_spoken_words
from dashreply_export.models.products import build_products_graph

MODELS = read_models()
TEMPLATE = "I'll pick up the kids from school in <d> minutes"


@pytest.fixture(scope="module")
def simulator():
    return AsrErrorSimulator(MODELS)


def test_entries_round_trip_through_a_bundle():
    entries = [
        Entry("On my way.", "coming", "a1", 12, ("en route", "setting off")),
        Entry("I’m coming!", "coming", "a2"),
        Entry("Call <name>.", "call", "b1", 3),
    ]
    assert read_entries(Builder(MODELS).build(entries)) == entries


def test_generated_id_does_not_depend_on_other_rows():
    before, after = (
        read_entries(Builder(MODELS).build([Entry(text) for text in texts])) for texts in (["Yes."], ["No.", "Yes."])
    )
    assert before[0].id == after[1].id != after[0].id


def test_heard_as_variant_is_matched_but_never_sent(make_engine):
    engine = make_engine([Entry("On my way.", "a", heard_as=("wheels are rolling",)), Entry("The wheel is flat.", "b")])
    assert engine.suggest("wheels are rolling").suggestions[0].text == "On my way."


@pytest.mark.parametrize(("counts", "expected"), [((9000, 1), "Get some beer."), ((1, 9000), "Get some pears.")])
def test_count_breaks_a_tie(make_engine, counts, expected):
    engine = make_engine(
        [Entry(text, text, "", count) for text, count in zip(["Get some beer.", "Get some pears."], counts)]
    )
    assert engine.suggest("get some", min_confidence=0).suggestions[0].text == expected


def test_integer_products_approximate_the_cosines():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(96, 51))
    vectors /= np.linalg.norm(vectors, axis=0)
    vector, centroids = vectors[:, 0].astype(np.float32), vectors[:, 1:]
    (cosines,) = OnnxModel(build_products_graph()).run(vector=vector, centres=np.rint(127 * centroids).astype(np.int8))
    np.testing.assert_allclose(cosines, vector @ centroids, atol=0.02)


@pytest.mark.parametrize(("error_rate", "minimum", "maximum"), [(0, 0, 0), (0.15, 0.08, 0.25), (0.6, 0.26, 0.6)])
def test_simulated_word_error_rate_follows_the_parameter(simulator, error_rate, minimum, maximum):
    rng = Random(0)
    hypotheses = [simulator.simulate_hypothesis(TEMPLATE, error_rate, rng).split() for _ in range(200)]
    measured_rate = np.mean(
        [1 - SequenceMatcher(None, split_spoken_words(TEMPLATE), words).ratio() for words in hypotheses]
    )
    assert minimum <= measured_rate <= maximum
    assert all(words.count("<d>") == 1 for words in hypotheses)


def test_simulated_hypotheses_are_distinct_and_reproducible(simulator):
    nbest_lists = [simulator.simulate_nbest(TEMPLATE, 0.4, Random(3)) for _ in range(2)]
    assert nbest_lists[0] == nbest_lists[1]
    assert 1 < len(set(nbest_lists[0])) == len(nbest_lists[0]) <= 5


def test_groups_and_their_ids_do_not_depend_on_row_order():
    texts = [entry.text for entry in read_entries(MODELS)[:120]]
    catalogues = [
        extract_catalogue(Builder(MODELS).build([*map(Entry, order)]))
        for order in (texts, texts[::-1], Random(0).sample(texts, len(texts)))
    ]
    assert 1 < len({entry.group for entry in catalogues[0].entries}) < len(texts)
    assert any(catalogues[0].near_duplicate_groups.values())
    for catalogue in catalogues[1:]:
        assert sorted(catalogue.entries) == sorted(catalogues[0].entries)
        assert catalogue.near_duplicate_groups == catalogues[0].near_duplicate_groups
