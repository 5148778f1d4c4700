"""Fine-tunes MiniLM to separate reply groups, and computes the student's target vectors with it."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from dashreply.bundle.tables import Array
from dashreply_training.datasets.slot_values import fill_template
from dashreply_training.models.encoder.contrastive import (
    Family,
    compute_contrastive_loss,
    encode_by_length,
    generate_batches,
)
from dashreply_training.models.optimisation import minimise_loss

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def compute_teacher_vectors(
    reply_families: Sequence[Family],
    paraphrase_families: Sequence[Family],
    texts: list[str],
    width: int,
    step_count: int,
    seed: int,
) -> Array:
    """Fine-tune the teacher on both sets of families, and return a vector of size `width` for each of `texts`."""
    torch.manual_seed(seed)
    rng = Random(seed)
    tokeniser, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    model.embeddings.requires_grad_(False)  # keeps words outside the corpus close to their neighbours inside it

    def pool_states(batch: list[str]) -> torch.Tensor:
        inputs = tokeniser(batch, padding=True, truncation=True, max_length=32, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16):
            hidden = model(**inputs).last_hidden_state
        return torch.nn.functional.normalize((hidden.float() * inputs["attention_mask"][..., None]).sum(1))

    def encode_templates(batch: list[str]) -> torch.Tensor:
        return encode_by_length([fill_template(text, rng)[0] for text in batch], len, pool_states, 4)

    with torch.no_grad():
        sample = encode_templates(rng.sample(texts, min(len(texts), 2000)))
    mean = sample.mean(0)
    projection = torch.linalg.svd(sample - mean, full_matrices=False).Vh[:width].T.clone().requires_grad_()

    def project_templates(batch: list[str]) -> torch.Tensor:
        return torch.nn.functional.normalize((encode_templates(batch) - mean) @ projection)

    reply_batches = generate_batches(reply_families, 160, 3, rng)
    paraphrase_batches = generate_batches(paraphrase_families, 128, 2, rng)

    def compute_loss(_step: int) -> torch.Tensor:
        batch, labels = next(reply_batches if rng.random() < 0.8 else paraphrase_batches)
        return compute_contrastive_loss(project_templates(batch), labels)

    groups = [{"params": model.encoder.parameters()}, {"params": [projection], "lr": 1e-3}]
    minimise_loss(groups, 2e-4, step_count, compute_loss, "teacher", weight_decay=0.01, max_gradient_norm=None)
    with torch.no_grad():
        chunks = tqdm([texts[start : start + 512] for start in range(0, len(texts), 512)], "labelling", disable=None)
        return np.concatenate([project_templates(chunk).half().numpy() for chunk in chunks])
