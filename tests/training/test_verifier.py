"""The pair verifier's data, network and training."""

from random import Random

import numpy as np
import pytest

from dashreply.model_loader import ModelLoader
from dashreply.semantics.verifier import VerifierPair, build_sequence, pad_sequences
from dashreply.text.tokeniser import tokenise
from dashreply_export.formats.writing import read_models
from dashreply_training.datasets.clusters import load_clusters
from dashreply_training.models.verifier.edits import SentenceEditor
from dashreply_training.models.verifier.pairs import Pair, draw_labelled_pairs, fill_slots


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch", reason="the extra `encoder` is not installed")


def build_pairs(verifier):
    def encode(*texts):
        return [verifier.encode(tokenise(text)) for text in texts]

    return [
        VerifierPair(
            encode("i'll bring the wine", "i'll bring the vine"), [0.6, 0.4], encode("I'll buy wine.", "Wine's on me!")
        ),
        VerifierPair(encode("ok?"), (), encode("Are you <name>?")),
    ]


def test_parts_share_no_family_and_each_has_near_misses():
    parts = [load_clusters(part) for part in ("train", "development", "test")]
    families = [{cluster.family for cluster in clusters} for clusters in parts]
    assert sum(map(len, families)) == len(set().union(*families))
    assert all(sum(len(cluster.near_misses) for cluster in clusters) > 1000 for clusters in parts)


def test_labelled_pairs_follow_their_clusters():
    clusters = load_clusters("test")
    paraphrases = {(a, b) for cluster in clusters for a in cluster.paraphrases for b in cluster.paraphrases}
    pairs = draw_labelled_pairs(clusters, 500, Random(0))
    assert {pair.label for pair in pairs} == {0, 1}
    assert all(pair[:2] in paraphrases for pair in pairs if pair.label)
    assert sum(pair[:2] in paraphrases for pair in pairs if not pair.label) < 5  # clusters overlap by chance


@pytest.mark.parametrize("seed", range(20))
def test_both_sides_get_the_same_slot_value(seed):
    utterance, (reply, sibling) = fill_slots(Pair("With <name>", "See <name>", 0), ["Ask <name>"], Random(seed))
    assert utterance.removeprefix("With") == reply.removeprefix("See") == sibling.removeprefix("Ask")


def test_an_edit_changes_the_text_unless_labelled_equal():
    sentences = [text for cluster in load_clusters("test") for text in cluster.written]
    editor, rng = SentenceEditor(sentences, {("early", "antonym"): ["late"]}), Random(0)
    edits = dict(editor.edit("I'll be home early tonight.", rng) for _ in range(300))
    assert edits["I'll be home late tonight."] < 0.2
    assert len(edits) > 50
    assert edits.get("I'll be home early tonight.", 1) == 1


def test_the_graph_equals_the_network_after_a_round_trip(torch):
    from dashreply_training.models.verifier.student import Student

    models = read_models()
    student = Student.from_sections(models).eval()
    exported = models.with_sections(student.export_sections(models.tables("verifier")["vocabulary"]))
    for sections in models, exported:
        verifier = ModelLoader(sections).verifier
        pairs = build_pairs(verifier)
        expected = student(torch.tensor(pad_sequences([*map(build_sequence, pairs)]))).tolist()
        assert verifier.predict_logits(pairs) == pytest.approx(expected, abs=0.02)


def test_padding_does_not_change_a_logit():
    verifier = ModelLoader(read_models()).verifier
    pairs = build_pairs(verifier)
    assert verifier.predict_logits(pairs) == pytest.approx(verifier.predict_logits(pairs, batch_size=1), abs=1e-4)


def test_the_built_in_verifier_separates_held_out_clusters():
    verifier = ModelLoader(read_models()).verifier
    labelled = draw_labelled_pairs(load_clusters("test"), 600, Random(0))
    encoded = [[verifier.encode(tokenise(text)) for text in pair[:2]] for pair in labelled]
    logits = np.array(verifier.predict_logits([VerifierPair([left], (), [right]) for left, right in encoded]))
    assert np.mean((logits > 0) == [pair.label for pair in labelled]) > 0.75


def test_further_training_changes_the_weights_and_keeps_the_verdicts(torch):
    from dashreply_training.models.verifier.fitting import fit_verifier
    from dashreply_training.models.verifier.recipe import Recipe

    models = read_models()
    trained = models.with_sections(fit_verifier(models, Recipe(pair_count=1000, epochs=1), seed=0))
    assert trained["verifier.onnx"] != models["verifier.onnx"]
    verifier = ModelLoader(trained).verifier
    late, also_late, early = (
        verifier.encode(tokenise(text)) for text in ("I'm late.", "Sorry, I'm late.", "I'm early.")
    )
    same, different = verifier.predict_logits([VerifierPair([late], (), [other]) for other in (also_late, early)])
    assert same > 0 > different
