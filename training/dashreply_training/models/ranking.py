"""Fits the ranker and the calibrator, on shortlists and selections from the runtime's own code."""

from collections.abc import Iterable, Iterator, Mapping
from random import Random
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from dashreply.bundle.onnx_model import sigmoid
from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array
from dashreply.model_loader import ModelLoader
from dashreply.nbest.hypotheses import Hypothesis, parse_hypotheses
from dashreply.ranking.ranker import build_calibration_features
from dashreply.ranking.selection import select_candidates
from dashreply.retrieval.catalogue import Catalogue, Group, Variant, build_request_catalogue
from dashreply.retrieval.retriever import FEATURES, Retriever, Shortlist
from dashreply_export.bundling.builder import Builder
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_export.models.graphs import convert_logistic_model
from dashreply_training.datasets.queries import Query
from dashreply_training.datasets.trials import TRIAL_CONFIGS, generate_trials
from dashreply_training.models.logistic import fit_logistic

_SINGLE_HYPOTHESIS_WEIGHT = 0.5  # such queries are cheap to generate, so the trials over-represent them
_PRIOR_WEIGHT = 0.6  # the corpus has no counts to fit it; below Bayes' 1 because a log's counts are not a driver's
_RERANK_FRACTION = 0.15  # of the queries, also run as `rerank` of candidates that are not in the bundle


class RankingExample(NamedTuple):
    shortlist: Shortlist
    labels: Array  # for each row of the shortlist, whether it is the expected group
    expected_group: str

    @property
    def is_discriminative(self) -> bool:
        """Whether the shortlist has both a correct and an incorrect row."""
        return bool(self.labels.any() and not self.labels.all())


def fit_ranking(models: Sections, seed: int) -> dict[str, bytes]:
    """Return the ranking sections, fitted on the corpus with the other `models`."""
    return build_ranking_sections(*fit_models(build_corpus_examples(models, seed)))


def build_corpus_examples(models: Sections, seed: int) -> list[RankingExample]:
    rng, builder = Random(seed), Builder(models)
    trials = generate_trials(AsrErrorSimulator(models), rng)
    return [
        example
        for trial in tqdm(trials, "catalogues", len(TRIAL_CONFIGS), disable=None)
        for example in build_examples(builder.build(trial.entries), trial.queries, trial.group_by_template, rng)
    ]


def build_ranking_sections(ranker: LogisticRegression, calibrator: LogisticRegression) -> dict[str, bytes]:
    return {
        "ranker.onnx": convert_logistic_model(ranker),
        "calibrator.onnx": convert_logistic_model(calibrator),
    }


def build_examples(
    sections: Sections, queries: Iterable[Query], group_by_template: Mapping[str, str], rng: Random
) -> Iterator[RankingExample]:
    """Yield a labelled shortlist from the catalogue in `sections` for each of `queries` that has speech."""
    models = ModelLoader(sections)
    retriever = Retriever(sections, models.encoder)

    def build_example(hypotheses: list[Hypothesis], catalogue: Catalogue, expected_group: str) -> RankingExample:
        shortlist = retriever.retrieve_shortlist(catalogue, hypotheses)
        closest = [catalogue.template_indices[shortlist.rank_variants(row)[0]] for row in range(len(shortlist.groups))]
        labels = np.array([group_by_template[catalogue.texts[variant]] == expected_group for variant in closest])
        return RankingExample(shortlist, labels, expected_group)

    for query in queries:
        if hypotheses := parse_hypotheses(query["hypotheses"], models.lexicon, models.repairer):
            yield (example := build_example(hypotheses, models.catalogue, query["group"]))
            if rng.random() < _RERANK_FRACTION:
                yield build_example(hypotheses, _sample_host_candidates(example.shortlist, models, rng), query["group"])


def fit_models(examples: list[RankingExample]) -> tuple[LogisticRegression, LogisticRegression]:
    """Return the ranker and the calibrator."""
    ranker = _fit_ranker([example for example in examples if example.is_discriminative])
    return ranker, fit_logistic(*build_calibration_data(examples, ranker.coef_[0]))


def build_calibration_data(examples: Iterable[RankingExample], ranker_weights: Array) -> tuple[Array, Array]:
    """Return the calibrator's inputs as it is served them, and whether the expected group survives selection.

    Examples with no candidate are omitted, because the runtime does not run the calibrator on them.
    """
    rows, labels = [], []
    for example in examples:
        if selection := select_candidates(example.shortlist, example.shortlist.features @ ranker_weights):
            rows.append(build_calibration_features(example.shortlist, selection))
            labels.append(np.isfinite(selection.logits[example.labels]).any())
    return np.array(rows), np.array(labels)


def predict_confidences(shortlist: Shortlist, ranker_weights: Array, calibrator_weights: Array) -> Array:
    """Return each row's probability before verification. The last of `calibrator_weights` is the intercept."""
    selection = select_candidates(shortlist, shortlist.features @ ranker_weights)
    if selection is None:
        return np.zeros(len(shortlist.groups))
    logit = build_calibration_features(shortlist, selection) @ calibrator_weights[:-1] + calibrator_weights[-1]
    return sigmoid(logit) * np.array(selection.probabilities)


def _sample_host_candidates(shortlist: Shortlist, models: ModelLoader, rng: Random) -> Catalogue:
    """Return a catalogue of up to ten templates of `shortlist`, simulating a host's own search."""
    catalogue = shortlist.catalogue
    noisy_scores = [similarity + rng.gauss(0, 0.15) for similarity in shortlist.similarities]
    groups: dict[int, list[Variant]] = {}
    for _, index in sorted(zip(noisy_scores, shortlist.variants), reverse=True)[: rng.choice((3, 10, 10, 10))]:
        template = catalogue.get_template(catalogue.template_indices[index])
        variant = Variant(template.text, template.sentence, models.encoder.embed_sentences([template.sentence])[0])
        groups.setdefault(catalogue.get_group(index), []).append(variant)
    return build_request_catalogue([Group("", variants) for variants in groups.values()], models.lexicon)


def _fit_ranker(examples: list[RankingExample]) -> LogisticRegression:
    """Fit on the feature differences between the correct row and each incorrect row.

    Each iteration reweights the pairs so that their gradient equals that of a softmax over the whole shortlist.
    """
    positives = np.array([example.shortlist.features[example.labels].mean(0) for example in examples])
    negatives = [example.shortlist.features[~example.labels] for example in examples]
    example_indices = np.repeat(np.arange(len(examples)), [len(rows) for rows in negatives])
    differences = positives[example_indices] - np.concatenate(negatives)
    differences[:, FEATURES.index("prior")] = 0
    example_weights = [1 if len(one.shortlist.hypotheses) > 1 else _SINGLE_HYPOTHESIS_WEIGHT for one in examples]
    weights = base_weights = np.array(example_weights)[example_indices]
    signs = np.resize([1, -1], len(differences))
    for _ in range(4):
        ranker = fit_logistic(differences * signs[:, None], signs > 0, weights, intercept=False)
        odds = np.exp(-differences @ ranker.coef_[0])
        weights = base_weights * (1 + odds) / (1 + np.bincount(example_indices, odds)[example_indices])
    ranker.coef_[0, FEATURES.index("prior")] = _PRIOR_WEIGHT
    return ranker
