"""Fits the verifier, from scratch or onward from the one that the models hold."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from scipy.special import expit

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import hash_text
from dashreply.model_loader import ModelLoader
from dashreply.text.tokeniser import tokenise
from dashreply_training import replies
from dashreply_training.datasets import public
from dashreply_training.datasets.clusters import load_clusters
from dashreply_training.models.lexicon import load_common_words
from dashreply_training.models.optimisation import DEVICE, minimise_loss, use_mixed_precision
from dashreply_training.models.verifier.edits import SentenceEditor, split_words
from dashreply_training.models.verifier.examples import Examples, build_examples
from dashreply_training.models.verifier.pairs import (
    Pair,
    draw_edited_pairs,
    draw_labelled_pairs,
    find_neighbour_pairs,
)
from dashreply_training.models.verifier.recipe import Recipe
from dashreply_training.models.verifier.student import Student
from dashreply_training.models.verifier.teacher import Teacher
from dashreply_training.models.verifier.vocabulary import choose_words, embed_words
from dashreply_training.models.verifier.wordnet import read_related_words

_WORDNET_DIRECTORY = Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))  # WordNet's own variable
_WIDTH, _LAYER_COUNT = 96, 3
_BATCH_SIZE = 2048 if DEVICE == "cuda" else 256
_LEARNING_RATE, _CONTINUED_LEARNING_RATE = 2e-3, 1e-3
_NEIGHBOUR_COUNT = 6


_TUNING_COUNT = 260_000  # pairs for the teacher
_SHORT_SENTENCE = re.compile(r"[\w',?!. -]{2,64}")


def fit_verifier(models: Sections, recipe: Recipe, seed: int) -> dict[str, bytes]:
    torch.manual_seed(seed)
    rng, sentences = Random(seed), load_sentences(recipe.data)
    if recipe.from_scratch:
        words = choose_words(sentences, [word for word, _ in load_common_words()])
        student, vocabulary = (
            Student(embed_words(words), _WIDTH, _LAYER_COUNT),
            np.array([*map(hash_text, words)], "u4"),
        )
    else:
        student, vocabulary = Student.from_sections(models), models.tables("verifier")["vocabulary"]
    pairs = _draw_pairs(sentences, recipe, rng)
    if recipe.teacher_name:
        vectors = ModelLoader(models).encoder.embed_sentences([*map(tokenise, sentences)])
        pairs = _relabel(
            [*pairs, *find_neighbour_pairs(sentences, vectors, _NEIGHBOUR_COUNT)], recipe.teacher_name, rng
        )
    examples = build_examples(models, vocabulary, sorted(pairs, key=lambda pair: pair.reply), seed)  # caches hit more
    _train_student(
        student, examples, recipe.epochs, _LEARNING_RATE if recipe.from_scratch else _CONTINUED_LEARNING_RATE
    )
    return student.export_sections(vocabulary)


def _draw_pairs(sentences: Sequence[str], recipe: Recipe, rng: Random) -> list[Pair]:
    clusters, words = load_clusters("train"), {word for text in sentences for word in split_words(text)}
    editor = SentenceEditor(sentences, read_related_words(_WORDNET_DIRECTORY, words) if recipe.data else {})
    pairs = draw_labelled_pairs(clusters, recipe.pair_count, rng)
    pairs += draw_edited_pairs(clusters, sentences, editor, recipe.pair_count * 3 // 4, rng)
    pairs += [Pair(text, text, 1) for text in rng.choices(load_sentences(None), k=recipe.pair_count // 20)]
    if recipe.data:  # sentences that share a translation often differ in tense, person or detail
        linked = [rng.sample(cluster, 2) for cluster in public.load_tatoeba_clusters(recipe.data)]
        pairs += [Pair(left, right, 0.85, True) for left, right in linked[: recipe.pair_count // 10]]
    return pairs


def _relabel(pairs: Sequence[Pair], teacher_name: str, rng: Random) -> list[Pair]:
    """Return `pairs` with the teacher's probability in place of an estimated label, and averaged with any other."""
    teacher, written = Teacher(teacher_name), [pair for pair in pairs if not pair.is_estimated]
    teacher.tune(rng.sample(written, min(len(written), _TUNING_COUNT)), rng)
    return [
        pair._replace(label=probability if pair.is_estimated else (probability + pair.label) / 2)
        for pair, probability in zip(pairs, expit(teacher.predict_logits(pairs, rng)).tolist())
    ]


def load_sentences(data: Path | None) -> list[str]:
    """Return the distinct sentences of the corpus's train part and the short public ones, less any held out."""
    own = [text for cluster in load_clusters("train") for text in (*cluster.paraphrases, *cluster.near_misses)]
    others = [*public.load_sentences(data), *(t for c in public.load_tatoeba_clusters(data) for t in c)] if data else []
    held_out = {text for c in load_clusters("development", "test") for text in (*c.paraphrases, *c.near_misses)}
    short = [text for text in others if _SHORT_SENTENCE.fullmatch(text) and text[-1] in ".?!"]
    return [text for text in dict.fromkeys([*own, *replies.load_unmatched("train"), *short]) if text not in held_out]


def _train_student(student: Student, examples: Examples, epochs: int, learning_rate: float) -> None:
    buckets = [[torch.from_numpy(array).to(DEVICE) for array in arrays] for arrays in examples.values()]
    batches = [
        (tokens, labels, indices)
        for _ in range(epochs)
        for tokens, labels in buckets
        for indices in torch.randperm(len(labels), device=DEVICE).split(_BATCH_SIZE)
        if 4 * len(indices) >= _BATCH_SIZE  # a few examples give too noisy a gradient
    ]
    order = torch.randperm(len(batches)).tolist()

    def compute_loss(step: int) -> torch.Tensor:
        tokens, labels, indices = batches[order[step]]
        with use_mixed_precision():
            logits = student(tokens[indices])
        return torch.nn.functional.binary_cross_entropy_with_logits(logits, labels[indices])

    minimise_loss(student.to(DEVICE).train().parameters(), learning_rate, len(batches), compute_loss, "verifier")
    student.eval()
