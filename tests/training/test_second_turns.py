"""`pick` on simulated misrecognitions of the corpus's second turns, and the fitting of its classifier."""

from collections import Counter
from random import Random

import pytest

from dashreply import Pick
from dashreply.dialogue.act_classifier import ActClassifier
from dashreply.model_loader import ModelLoader
from dashreply_export.formats.writing import read_models
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_training.models.dialogue.examples import TurnSampler, generate_examples
from dashreply_training.replies import CORPUS_DIRECTORY, read_rows

OFFERED = ["I'll be there in 10 minutes.", "I'm stuck in traffic.", "I'll call you back."]
ERROR_RATES = (0.1, 0.2, 0.3, 0.4)


@pytest.fixture(scope="module")
def simulator():
    return AsrErrorSimulator(read_models())


@pytest.fixture(scope="module", params=["second_turns.tsv", "second_turns_later.tsv"])
def counts(built_in_engine, simulator, request):
    rng, counts = Random(0), Counter()
    for row in read_rows(CORPUS_DIRECTORY / request.param):
        expected = Pick(row["action"], int(row["index"]) if row["index"] else None)
        for error_rate in ERROR_RATES:
            for hypothesis_count in (1, 1, 5, 5):
                hypotheses = simulator.simulate_nbest(row["text"], error_rate, rng, hypothesis_count)
                pick = built_in_engine.pick(hypotheses, OFFERED if expected.action == "choice" else OFFERED[:1])
                counts[expected.action] += 1
                counts[expected.action, "correct"] += pick == expected
                counts["other"] += expected.action != "yes"
                counts["false yes"] += expected.action != "yes" and pick.action == "yes"
    print(f"\n{request.param}")
    return counts


def test_false_yes_rate_is_at_most_half_a_percent(counts):
    print(f"false yes: {counts['false yes']} of {counts['other']}")
    assert counts["false yes"] <= 0.005 * counts["other"]


@pytest.mark.parametrize("action", ["yes", "no", "cancel", "repeat", "choice"])
def test_recall_is_at_least_80_percent(counts, action):
    print(f"{action}: {counts[action, 'correct']} of {counts[action]} understood")
    assert counts[action, "correct"] >= 0.8 * counts[action]


def test_runtime_classifier_predicts_the_acts_that_it_was_fitted_on(simulator):
    pytest.importorskip("torch")
    from dashreply_training.models.dialogue.act_classifier import build_dataset, build_tables, train_network

    rng, lexicon = Random(0), ModelLoader(read_models()).lexicon
    sampler = TurnSampler(read_rows(CORPUS_DIRECTORY / "dialogue_acts.tsv"), rng)
    examples = [*generate_examples(sampler, simulator, 8_000, rng)]
    dataset = build_dataset(examples, lexicon)
    classifier = ActClassifier(build_tables(train_network(dataset, 0), dataset.vocabulary), lexicon)
    predictions = [(act, classifier.predict_acts(hypotheses)) for act, hypotheses in examples[:300]]
    assert sum(max(probabilities, key=probabilities.get) == act for act, probabilities in predictions) >= 180
