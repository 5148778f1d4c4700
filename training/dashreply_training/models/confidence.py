"""Fits the regressions that give a reply's and a two-part reply's confidence, on the development part."""

from collections.abc import Iterable, Iterator
from random import Random

import numpy as np
from tqdm import tqdm

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array, pack_tables
from dashreply.model_loader import ModelLoader
from dashreply.nbest.hypotheses import Hypothesis, parse_hypotheses
from dashreply.ranking.candidates import Candidate
from dashreply.ranking.matcher import Search
from dashreply.ranking.suggester import Thresholds
from dashreply.ranking.verification import build_confidence_features
from dashreply.text.tokeniser import tokenise
from dashreply_export.bundling.builder import Builder
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_export.models.graphs import convert_logistic_model
from dashreply_training.datasets.open_trials import generate_open_trials
from dashreply_training.datasets.queries import Query
from dashreply_training.datasets.trials import Trial
from dashreply_training.models.logistic import fit_logistic

# docs/offers.md says how these follow from the development part.
THRESHOLDS = Thresholds(no_match=0.3, incomplete=0.7, sure=0.9, offer=0.15)

Row = tuple[Array, bool]


def fit_confidence(models: Sections, seed: int) -> dict[str, bytes]:
    builder, trials = Builder(models), generate_open_trials("development", AsrErrorSimulator(models), Random(seed))
    built = [(builder.build(trial.entries), trial) for trial in tqdm(trials, "catalogues", disable=None)]
    fitted = {"confidence.msgpack": pack_tables(THRESHOLDS._asdict())}
    for name, label_rows in ("confidence.onnx", label_replies), ("two_part.onnx", label_splits):
        progress = tqdm(built, name, disable=None)
        fitted[name] = fit_rows(row for own, trial in progress for row in label_rows(own.with_sections(fitted), trial))
    return fitted


def fit_rows(rows: Iterable[Row]) -> bytes:
    features, labels = map(np.array, zip(*rows))
    return convert_logistic_model(fit_logistic(features, labels))


def label_replies(sections: Sections, trial: Trial) -> Iterator[Row]:
    """Yield the features of each candidate of each query, and whether the candidate is right."""
    models = ModelLoader(sections)
    for query, hypotheses, search in _iter_requests(models, trial):
        if verified := models.matcher.verify(hypotheses, search):
            shortlist, selection, verifications = verified
            for candidate, features in zip(selection.candidates, build_confidence_features(shortlist, verifications)):
                # A near miss is known to differ only from its own group: it may well be what another group says.
                if query.get("near", group := trial.group_by_template[candidate.template.text]) == group:
                    yield features, group == query["group"] or _is_verbatim(candidate, query)


def label_splits(sections: Sections, trial: Trial) -> Iterator[Row]:
    """Yield the features of each split of each query, and whether the query is those two messages."""
    models = ModelLoader(sections)
    for query, hypotheses, search in _iter_requests(models, trial):
        if "near" not in query:
            single = next(iter(models.matcher.find_matches(hypotheses, search)), None)
            for *parts, features in models.two_part_matcher.iter_splits(hypotheses, search, single):
                groups = [trial.group_by_template[part.candidate.template.text] for part in parts]
                yield features, groups == query.get("groups")


def _iter_requests(models: ModelLoader, trial: Trial) -> Iterator[tuple[Query, list[Hypothesis], Search]]:
    search = Search(models.catalogue, {"<day>": models.weekdays})
    for query in trial.queries:
        if hypotheses := parse_hypotheses(query["hypotheses"], models.lexicon, models.repairer):
            yield query, hypotheses, search


def _is_verbatim(candidate: Candidate, query: Query) -> bool:
    reply = candidate.template.render(candidate.assignments[0].values)
    return tokenise(reply).words == tokenise(query["said"]).words
