"""Trains the student to match the teacher's vectors, to separate groups, and to tag names and places."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from random import Random

import numpy as np
import torch
from joblib import Memory
from torch.nn import functional

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array, pack_tables
from dashreply.semantics.encoder import FIRST_WORD_ROW, TAGGED_SLOTS
from dashreply_training import replies
from dashreply_training.datasets import public
from dashreply_training.models.encoder.contrastive import (
    Family,
    compute_contrastive_loss,
    encode_by_length,
    generate_batches,
)
from dashreply_training.models.encoder.examples import IGNORED_TAG, Example, ExampleBuilder, build_vocabulary
from dashreply_training.models.encoder.student import WIDTH, Student
from dashreply_training.models.encoder.teacher import compute_teacher_vectors
from dashreply_training.models.optimisation import minimise_loss

_TEACHER_STEP_COUNT, _STUDENT_STEP_COUNT = 1_000, 11_000
_MAX_TEXT_LENGTH = 100
_REPLY_BATCH_SIZE, _PARAPHRASE_BATCH_SIZE, _GENERAL_BATCH_SIZE = 288, 64, 160
_DISTILLATION_WEIGHT, _CONTRASTIVE_WEIGHT, _TAGGING_WEIGHT, _ERROR_DETECTION_WEIGHT = 4.0, 0.5, 1.0, 0.15


def fit_encoder(models: Sections, data_directory: Path, cache_directory: Path | None, seed: int) -> dict[str, bytes]:
    """Return the encoder's sections. The teacher's vectors are cached in `cache_directory`, if it is given."""
    families = [
        [group.training_variants for group in family] for family in replies.group_by_family(replies.meanings("train"))
    ]
    clusters = [c for c in public.load_tatoeba_clusters(data_directory) if max(map(len, c)) < _MAX_TEXT_LENGTH]
    # The clusters are in alphabetical order, so adjacent ones are hard negatives.
    paraphrase_families = [clusters[start : start + 8] for start in range(0, len(clusters), 8)]
    general_texts = public.load_sentences(data_directory) + replies.load_unmatched("train")
    general_texts = [text for text in general_texts if len(text) < _MAX_TEXT_LENGTH]
    texts = list(dict.fromkeys(_flatten_texts(families) + _flatten_texts(paraphrase_families) + general_texts))
    compute_cached_vectors = Memory(cache_directory, verbose=0).cache(compute_teacher_vectors)
    targets = compute_cached_vectors(families, paraphrase_families, texts, WIDTH, _TEACHER_STEP_COUNT, seed)
    return train_student(models, families, paraphrase_families, dict(zip(texts, targets)), _STUDENT_STEP_COUNT, seed)


def train_student(
    models: Sections,
    reply_families: Sequence[Family],
    paraphrase_families: Sequence[Family],
    targets: dict[str, Array],
    step_count: int,
    seed: int,
) -> dict[str, bytes]:
    """Return the sections of a student trained on `targets`, the teacher's vector for each text."""
    torch.manual_seed(seed)
    rng, reply_texts = Random(seed), set(_flatten_texts(reply_families))
    general_texts = [text for text in targets if text not in reply_texts]
    vocabulary, rare_words = build_vocabulary(_flatten_texts(reply_families), general_texts)
    builder, student = ExampleBuilder(models, vocabulary, rare_words, rng), Student(FIRST_WORD_ROW + len(vocabulary))
    reply_batches = generate_batches(reply_families, _REPLY_BATCH_SIZE, 3, rng)
    paraphrase_batches = generate_batches(paraphrase_families, _PARAPHRASE_BATCH_SIZE, 2, rng)

    def compute_loss(_step: int) -> torch.Tensor:
        (texts, labels), (other_texts, other_labels) = next(reply_batches), next(paraphrase_batches)
        labels += [len(texts) + label for label in other_labels]
        other_texts += rng.choices(general_texts, k=_GENERAL_BATCH_SIZE)
        batch = [*map(builder.sample_reply_example, texts), *map(builder.sample_general_example, other_texts)]
        vectors, tagging_loss = run_student(student, batch, builder)
        target_vectors = torch.from_numpy(np.array([targets[text] for text in texts + other_texts], np.float32))
        distillation_loss = 1 - (vectors * target_vectors).sum(1).mean()
        return (
            _DISTILLATION_WEIGHT * distillation_loss
            + _CONTRASTIVE_WEIGHT * compute_contrastive_loss(vectors[: len(labels)], labels)
            + _TAGGING_WEIGHT * tagging_loss
        )

    minimise_loss(
        student.parameters(), 4e-3, step_count, compute_loss, "student", weight_decay=0.05, max_gradient_norm=None
    )
    embedding, graph = student.export_model()
    return {"encoder.msgpack": pack_tables({"vocabulary": vocabulary, "embedding": embedding}), "encoder.onnx": graph}


def run_student(student: Student, batch: list[Example], builder: ExampleBuilder) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the sentence vectors of `batch`, and the mean loss of its slot tags and error flags."""
    batch_word_ids = sorted({0}.union(*(example.word_ids + example.alternative_ids for example in batch)))
    local_ids = {word_id: index for index, word_id in enumerate(batch_word_ids)}
    bags = [builder.embedding_rows[word_id] for word_id in batch_word_ids]
    rows, offsets = [row for bag in bags for row in bag], [0, *accumulate(map(len, bags[:-1]))]
    word_vectors = functional.embedding_bag(_to_tensor(rows), student.embedding, _to_tensor(offsets), mode="sum")
    losses = []

    def encode_chunk(chunk: list[Example]) -> torch.Tensor:
        max_length = len(chunk[-1].word_ids)

        def pad_ids(ids: list[int]) -> list[int]:
            return [local_ids[word_id] for word_id in ids] + [0] * (max_length - len(ids))

        word_ids = _to_tensor([pad_ids(example.word_ids) for example in chunk])
        alternative_ids = _to_tensor([pad_ids(example.alternative_ids) for example in chunk])
        inputs = functional.embedding(word_ids, word_vectors).lerp(
            functional.embedding(alternative_ids, word_vectors), torch.rand(len(chunk), 1, 1) * 0.7
        )
        tags = _to_tensor([example.tags + [IGNORED_TAG] * (max_length - len(example.tags)) for example in chunk])
        with torch.autocast("cpu", torch.bfloat16):
            vectors, logits = student(inputs, word_ids > 0)
        is_tagged = tags != IGNORED_TAG
        tag_targets = functional.one_hot(tags[is_tagged], 1 + len(TAGGED_SLOTS))[:, 1:].float()
        losses.append(_sum_cross_entropy(logits[is_tagged][:, :-1], tag_targets))
        error_targets = _to_tensor([flag for example in chunk for flag in example.error_flags]).float()
        losses.append(_ERROR_DETECTION_WEIGHT * _sum_cross_entropy(logits[word_ids > 0][:, -1], error_targets))
        return vectors

    return encode_by_length(batch, lambda example: len(example.word_ids), encode_chunk, 4), sum(losses) / len(batch)


def _sum_cross_entropy(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(logits.float(), targets, reduction="sum")


def _to_tensor(integers: Sequence[object]) -> torch.Tensor:
    return torch.from_numpy(np.array(integers, np.int64))


def _flatten_texts(families: Sequence[Family]) -> list[str]:
    return [text for family in families for group in family for text in group]
