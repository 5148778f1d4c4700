"""The batches and the contrastive loss that the teacher and the student share."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

import torch

Family = Sequence[Sequence[str]]  # the variants of each of its groups

_TEMPERATURE = 0.07


def generate_batches(
    families: Sequence[Family], batch_size: int, variants_per_group: int, rng: Random
) -> Iterator[tuple[list[str], list[int]]]:
    """Yield texts and their group labels endlessly. A batch has whole families, whose groups are hard negatives."""
    texts: list[str] = []
    labels: list[int] = []
    while True:
        for family in rng.sample(families, len(families)):
            for group in family:
                variants = rng.sample(group, min(variants_per_group, len(group)))
                labels += [len(texts)] * len(variants)
                texts += variants
            if len(texts) >= batch_size:
                yield texts, labels
                texts, labels = [], []


def compute_contrastive_loss(vectors: torch.Tensor, labels: list[int]) -> torch.Tensor:
    """Return the InfoNCE loss of each pair of `vectors` with equal `labels`, against those with other labels."""
    label_tensor = torch.tensor(labels)
    is_positive = label_tensor[:, None] == label_tensor
    logits = vectors @ vectors.T / _TEMPERATURE
    negative_logits = logits.masked_fill(is_positive, -1e4).logsumexp(1, keepdim=True)
    return torch.nn.functional.softplus(negative_logits - logits)[is_positive.clone().fill_diagonal_(False)].mean()


def encode_by_length[T](
    items: Sequence[T], get_length: Callable[[T], int], encode: Callable[[list[T]], Any], chunk_count: int
) -> Any:
    """Return `encode` of `items` in their order, computed in `chunk_count` length-sorted chunks to reduce padding."""
    order = torch.tensor([get_length(item) for item in items]).argsort(stable=True)
    chunks = [encode([items[index] for index in chunk.tolist()]) for chunk in order.chunk(chunk_count)]
    return torch.cat(chunks)[order.argsort()]
