from pathlib import Path
from random import Random

import numpy as np
import pytest

from dashreply import Engine
from dashreply.bundle.onnx_model import OnnxModel
from dashreply.bundle.reader import Bundle
from dashreply.model_loader import ModelLoader
from dashreply.ranking.matcher import Search
from dashreply.ranking.ranker import Ranker
from dashreply_export.bundling.builder import Builder
from dashreply_export.formats.writing import pack_bundle, read_models
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_training.adaptation.weights import Weights
from dashreply_training.datasets.open_trials import generate_open_trials
from dashreply_training.datasets.trials import NONE, TrialConfig, generate_trials
from dashreply_training.models.ranking import (
    build_calibration_data,
    build_examples,
    build_ranking_sections,
    fit_models,
)

MODELS = read_models()


def build_trial(config):
    trial = next(generate_trials(AsrErrorSimulator(MODELS), Random(1), [config]))
    return trial, Builder(MODELS).build(trial.entries)


def test_onnx_models_match_scikit_learn():
    trial, sections = build_trial(TrialConfig("development", 8, 2, 4))
    examples = list(build_examples(sections, trial.queries, trial.group_by_template, Random(0)))
    ranker, calibrator = fit_models(examples)
    graphs = build_ranking_sections(ranker, calibrator)
    features = np.concatenate([example.shortlist.features for example in examples])
    rows, _ = build_calibration_data(examples, ranker.coef_[0])
    for model, name, inputs in ((ranker, "ranker.onnx", features), (calibrator, "calibrator.onnx", rows)):
        np.testing.assert_allclose(
            OnnxModel(graphs[name]).run(features=inputs)[0][:, 1], model.decision_function(inputs), atol=1e-3
        )


@pytest.fixture(scope="module")
def predictions(tmp_path_factory):
    """For groups in the test split: each query, its result, and whether the first suggestion is correct."""
    trial, sections = build_trial(TrialConfig("test", 40, 3, 5))
    path = tmp_path_factory.mktemp("trial") / "test.bundle"
    path.write_bytes(pack_bundle(sections))
    engine = Engine.load(path)
    results = [(query, engine.suggest(query["hypotheses"], min_confidence=0)) for query in trial.queries]
    return [
        (query, result, result.suggestions[0].group == query["group"])
        for query, result in results
        if result.suggestions
    ]


def test_accuracy_on_recorded_nbest_lists(predictions):
    is_correct = [
        is_correct for query, _, is_correct in predictions if "recogniser" in query and query["group"] != NONE
    ]
    assert len(is_correct) > 80
    assert np.mean(is_correct) >= 0.55


def test_sure_results_have_high_precision(predictions):
    is_correct = [is_correct for _, result, is_correct in predictions if result.status == "sure"]
    assert len(is_correct) > 150
    assert np.mean(is_correct) >= 0.95


@pytest.fixture(scope="module")
def open_predictions():
    """The first suggestion's confidence, and whether it is correct, for queries that include near misses."""
    trial = next(generate_open_trials("test", AsrErrorSimulator(MODELS), Random(1)))
    engine = Engine(Bundle(Path(), {}, Builder(MODELS).build(trial.entries), sha256="", size=0))
    rows = []
    for query in trial.queries:
        for best in engine.suggest(query["hypotheses"], min_confidence=0).suggestions[:1]:
            groups = [part.group for part in best.parts or [best]]
            if query.get("near", best.group) == best.group:  # another group may well say what a near miss says
                rows.append((best.confidence, groups == (query.get("groups") or [query["group"]])))
    return np.array(rows).T


@pytest.mark.parametrize(("low", "high"), [(0, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 1)])
def test_confidence_is_calibrated(open_predictions, low, high):
    confidence, is_correct = open_predictions
    in_bin = (low < confidence) & (confidence <= high)
    assert abs(confidence[in_bin].mean() - is_correct[in_bin].mean()) < 0.12


def test_training_uses_the_calibration_features_that_are_served(monkeypatch):
    trial, sections = build_trial(TrialConfig("development", 8, 2, 4, grouped=False))
    examples = [*build_examples(sections, trial.queries, trial.group_by_template, Random(0))]
    matcher, weights, served_rows = ModelLoader(sections).matcher, Weights.from_sections(sections), []
    predict = Ranker.predict_coverage_logit
    monkeypatch.setattr(
        Ranker, "predict_coverage_logit", lambda self, row: served_rows.append(row) or predict(self, row)
    )
    for shortlist, _, _ in examples:
        matcher.verify(shortlist.hypotheses, Search(shortlist.catalogue, {}))
    assert len(served_rows) > 300
    np.testing.assert_allclose(build_calibration_data(examples, weights.ranker)[0], served_rows, atol=1e-3)
