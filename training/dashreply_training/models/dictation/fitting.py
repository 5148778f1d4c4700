"""Fits the dictation section: the n-gram model, the words' case, the rescoring weights and the calibration."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Tables, hash_text, pack_tables
from dashreply.dictation.dictator import is_single_text, select_hypothesis
from dashreply.dictation.ngram_model import NGramModel
from dashreply.dictation.rescoring import RescoringFeatures, extract_rescoring_features, map_word_classes
from dashreply.model_loader import ModelLoader
from dashreply.nbest.hypotheses import parse_hypotheses
from dashreply.text.resources import get_word_set
from dashreply.text.tokeniser import tokenise
from dashreply_training import replies
from dashreply_training.datasets.clusters import load_clusters
from dashreply_training.datasets.public import load_sentences
from dashreply_training.datasets.slot_values import fill_template
from dashreply_training.evaluation.offer_metrics import normalise_text
from dashreply_training.models.dictation.ngram_model import fit_ngram_model
from dashreply_training.models.logistic import fit_logistic

_PARTS: tuple[replies.Part, ...] = ("train", "development", "test")
_MAX_NGRAM_COUNT = 240_000  # 4 bytes each
_MIN_CASE_FRACTION = 0.9
# The prior for a single text: it is typed or clear speech this many times as often as the top of a noisy list.
_CLEAN_TEXT_WEIGHT = 20
_INNER_WORD = re.compile(r"(?<=[a-z,] )[A-Za-z]+\b")


class _Example(NamedTuple):
    rows: list[RescoringFeatures]
    labels: list[bool]  # whether each hypothesis is word for word what was said
    is_single_text: bool
    weight: float


def fit_dictation(models: Sections, data_directory: Path, seed: int) -> dict[str, bytes]:
    """Return the dictation section, fitted on the corpus and on the public text in `data_directory`."""
    texts = {text for cluster in load_clusters(*_PARTS) for text in (*cluster.paraphrases, *cluster.near_misses)}
    corpus_texts = sorted(texts.union(replies.load_unmatched(*_PARTS)))
    nbest_rows = [row for rows in replies.load_nbest_lists().values() for row in rows]
    tables = fit_tables(models, corpus_texts, load_sentences(data_directory), nbest_rows, seed)
    return {"dictation.msgpack": pack_tables(tables)}


def fit_tables(
    models: Sections, corpus_texts: Sequence[str], public_texts: Sequence[str], nbest_rows: Sequence[Tables], seed: int
) -> Tables:
    """Return the section's tables. `public_texts` supply only vocabulary and case: their n-grams lower accuracy."""
    rng = Random(seed)
    spoken_texts = [fill_template(text, rng)[0] for text in corpus_texts]
    sentences = [map_word_classes(tokenise(text).words) for text in spoken_texts]
    word_counts = Counter(word for text in public_texts for word in map_word_classes(tokenise(text).words))
    vocabulary = [word for word, count in word_counts.items() if count > 1]
    # The weights are fitted with a model that has not seen the sentences of the lists.
    held_out = {_get_sentence_key(row[field]) for row in nbest_rows for field in ("text", "said")}
    training_sentences = [
        sentence
        for text, sentence in zip(corpus_texts, sentences)
        if tuple(sentence) not in held_out and _get_sentence_key(text) not in held_out
    ]
    held_out_model = NGramModel(fit_ngram_model(training_sentences, vocabulary, _MAX_NGRAM_COUNT))
    return (
        fit_ngram_model(sentences, vocabulary, _MAX_NGRAM_COUNT)
        | _fit_word_cases([*spoken_texts, *public_texts])
        | _fit_weights(_build_examples(ModelLoader(models), held_out_model, nbest_rows))
    )


def _get_sentence_key(text: str) -> tuple[str, ...]:
    return tuple(map_word_classes(tokenise(text).words))


def _build_examples(loader: ModelLoader, model: NGramModel, nbest_rows: Iterable[Tables]) -> list[_Example]:
    """Return an example for each list, one for its top hypothesis alone, and one for its transcript alone."""
    examples = []
    for row in nbest_rows:
        expected = normalise_text(row["said"])
        for items, weight in ((row["hypotheses"], 1), (row["hypotheses"][:1], 1), (row["said"], _CLEAN_TEXT_WEIGHT)):
            if hypotheses := parse_hypotheses(items, loader.lexicon, loader.repairer):
                labels = [normalise_text(hypothesis.message) == expected for hypothesis in hypotheses]
                rows = extract_rescoring_features(hypotheses, model)
                examples.append(_Example(rows, labels, is_single_text(hypotheses), weight))
    return examples


def _fit_weights(examples: Sequence[_Example]) -> Tables:
    """Return the rescoring weights, fitted on pairs of a correct and an incorrect hypothesis, and the calibration's."""
    differences = np.array(
        [
            np.subtract(example.rows[example.labels.index(True)], row, dtype=float)
            for example in examples
            if True in example.labels
            for row, label in zip(example.rows, example.labels)
            if not label
        ]
    )
    pair_labels = np.repeat([True, False], len(differences))
    rescoring_weights = fit_logistic(np.vstack([differences, -differences]), pair_labels, intercept=False).coef_[0]
    tables = {"rescoring_weights": rescoring_weights.tolist()}
    for name, is_single in (("list", False), ("single_text", True)):
        subset = [example for example in examples if example.is_single_text == is_single]
        indices, features = zip(*[select_hypothesis(example.rows, tables["rescoring_weights"]) for example in subset])
        labels = np.array([example.labels[index] for example, index in zip(subset, indices)])
        weights = np.array([example.weight for example in subset])
        calibrator = fit_logistic(np.array(features), labels, weights, intercept=False)
        tables[f"{name}_calibration_weights"] = calibrator.coef_[0].tolist()
    return tables


def _fit_word_cases(texts: Iterable[str]) -> Tables:
    """Return the keys of the words that `texts` nearly always capitalise, or write in capitals, inside a sentence."""
    form_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        if not text.islower():
            for form in _INNER_WORD.findall(text):
                form_counts[form.lower()][form] += 1
    capitalised = set(map(hash_text, get_word_set("meaning", "first_names", "months")))
    upper_case: set[int] = set()
    for word, counts in form_counts.items():
        form, count = counts.most_common(1)[0]
        if count > 1 and (len(word) > 1 or word == "i") and counts[word] <= (1 - _MIN_CASE_FRACTION) * counts.total():
            (upper_case if form.isupper() else capitalised).add(hash_text(word))
    return {
        "capitalised_words": np.array(sorted(capitalised), np.uint32),
        "upper_case_words": np.array(sorted(upper_case), np.uint32),
    }
