"""Tunes an entailment cross-encoder on the labelled pairs, and has it label the others."""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from dashreply.bundle.tables import Array
from dashreply_training.models.optimisation import DEVICE, minimise_loss, use_mixed_precision
from dashreply_training.models.verifier.pairs import Pair, fill_slots

_MAX_TOKENS = 48
_TUNING_BATCH, _LABELLING_BATCH = 256, 2048
_LEARNING_RATE = 5e-5


class Teacher:
    def __init__(self, name: str) -> None:
        """`name` is a Hugging Face model, or its directory, with an `entailment` label."""
        self._tokeniser = AutoTokenizer.from_pretrained(name)
        self._model = AutoModelForSequenceClassification.from_pretrained(name).float().to(DEVICE)

    def tune(self, pairs: Sequence[Pair], rng: Random) -> None:
        """One epoch, with each pair in a random order, which turns entailment into equivalence."""
        self._model.train().get_input_embeddings().requires_grad_(False)
        batches = [*_batch_by_length(pairs, _TUNING_BATCH)]
        rng.shuffle(batches)

        def compute_loss(step: int) -> torch.Tensor:
            batch = [pairs[index] for index in batches[step]]
            labels = torch.tensor([pair.label for pair in batch], device=DEVICE) * 0.98 + 0.01  # some are wrong
            return torch.nn.functional.binary_cross_entropy_with_logits(self._predict_logits(batch, rng), labels)

        minimise_loss(self._model.parameters(), _LEARNING_RATE, len(batches), compute_loss, "teacher")

    def predict_logits(self, pairs: Sequence[Pair], rng: Random) -> Array:
        self._model.eval()
        batches = [*_batch_by_length(pairs, _LABELLING_BATCH)]
        with torch.no_grad():
            outputs = [self._predict_logits([pairs[i] for i in batch], rng) for batch in tqdm(batches, disable=None)]
        logits = np.empty(len(pairs), np.float32)
        logits[np.concatenate(batches)] = torch.cat(outputs).cpu().numpy()
        return logits

    def _predict_logits(self, pairs: Sequence[Pair], rng: Random) -> torch.Tensor:
        filled = [fill_slots(pair, (), rng) for pair in pairs]
        texts = [tuple(rng.sample([utterance, variants[0]], 2)) for utterance, variants in filled]
        inputs = self._tokeniser(texts, padding=True, truncation=True, max_length=_MAX_TOKENS)
        tensors = {
            name: torch.from_numpy(np.array(inputs[name])).to(DEVICE) for name in ("input_ids", "attention_mask")
        }
        with use_mixed_precision():
            logits = self._model(**tensors).logits.float()
        entailment = self._model.config.label2id["entailment"]
        return logits[:, entailment] - logits[:, [i for i in range(logits.shape[1]) if i != entailment]].logsumexp(1)


def _batch_by_length(pairs: Sequence[Pair], batch_size: int) -> Iterator[Array]:
    order = np.argsort([len(pair.utterance) + len(pair.reply) for pair in pairs], kind="stable")
    return (order[start : start + batch_size] for start in range(0, len(order), batch_size))
