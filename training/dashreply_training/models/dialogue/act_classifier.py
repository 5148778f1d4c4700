"""Fits the network of `dashreply.dialogue.act_classifier`, and packs its weights."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array, Tables, pack_tables
from dashreply.dialogue.act_classifier import (
    ACTS,
    MAX_HYPOTHESES,
    Words,
    extract_feature_keys,
    find_embedding_rows,
)
from dashreply.phonetics.lexicon import Lexicon
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_training.models.dialogue.examples import TurnSampler, generate_examples
from dashreply_training.replies import CORPUS_DIRECTORY, read_rows

_EXAMPLE_COUNT, _EPOCH_COUNT, _BATCH_SIZE = 1_400_000, 3, 512
_VOCABULARY_SIZE, _EMBEDDING_WIDTH, _HIDDEN_WIDTH = 12_000, 32, 128
_SUM_SCALE = 0.2  # brings the sum of a hypothesis's embeddings to the range of their maximum
_FEATURE_DROPOUT = 0.05
_YES_THRESHOLD = 0.92  # about 0.2% of misrecognised other turns exceed it, on phrases of the training table


class Dataset(NamedTuple):
    vocabulary: Array  # sorted feature keys
    rows: Array  # the embedding rows of every distinct hypothesis, concatenated
    starts: Array  # the offset in `rows` of each distinct hypothesis, then the total
    lists: Array  # [example, MAX_HYPOTHESES]: indices of distinct hypotheses, padded with -1
    labels: Array


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Parameter(0.1 * torch.randn(_VOCABULARY_SIZE + 1, _EMBEDDING_WIDTH))
        self.hypothesis = nn.Linear(2 * _EMBEDDING_WIDTH, _HIDDEN_WIDTH)
        self.list = nn.Linear(3 * _HIDDEN_WIDTH, _HIDDEN_WIDTH)
        self.output = nn.Linear(_HIDDEN_WIDTH, len(ACTS))

    def forward(self, rows: torch.Tensor, offsets: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        sums, maxima = (functional.embedding_bag(rows, self.embedding, offsets, mode=mode) for mode in ("sum", "max"))
        vectors = torch.zeros(*present.shape, _HIDDEN_WIDTH)
        vectors[present] = self.hypothesis(torch.cat([_SUM_SCALE * sums, maxima], 1)).relu()
        pooled = torch.cat([vectors[:, 0], vectors.sum(1) / present.sum(1, True), vectors.amax(1)], 1)
        return self.output(self.list(pooled).relu())


def fit_act_classifier(models: Sections, seed: int) -> dict[str, bytes]:
    """Return the section of the classifier, fitted on corpus/dialogue_acts.tsv."""
    rng = Random(seed)
    sampler = TurnSampler(read_rows(CORPUS_DIRECTORY / "dialogue_acts.tsv"), rng)
    examples = generate_examples(sampler, AsrErrorSimulator(models), _EXAMPLE_COUNT, rng)
    dataset = build_dataset(examples, Lexicon(models.tables("lexicon")))
    return {"dialogue_acts.msgpack": pack_tables(build_tables(train_network(dataset, seed), dataset.vocabulary))}


def build_dataset(examples: Iterable[tuple[str, Sequence[Words]]], lexicon: Lexicon) -> Dataset:
    """Extract the features of each distinct hypothesis once. The vocabulary is the features that most of them have."""
    indices: dict[Words, int] = {}
    lists, labels = [], []
    for act, hypotheses in examples:
        members = [indices.setdefault(words, len(indices)) for words in hypotheses]
        lists.append(members + [-1] * (MAX_HYPOTHESES - len(members)))
        labels.append(ACTS.index(act))
    keys_by_hypothesis = [np.array(extract_feature_keys(words, lexicon), np.uint32) for words in indices]
    keys, lengths = np.concatenate(keys_by_hypothesis), np.array([*map(len, keys_by_hypothesis)])
    list_array, label_array = np.array(lists), np.array(labels)
    # Features of replies and cabin talk count for less, since the unknown row can stand for them.
    example_weights = np.where(label_array == ACTS.index("reply"), 0.2, 1)
    hypothesis_weights = np.bincount(list_array[:, 0], example_weights, len(indices))
    distinct_keys, key_indices = np.unique(keys, return_inverse=True)
    key_weights = np.bincount(key_indices, hypothesis_weights.repeat(lengths))
    vocabulary = np.sort(distinct_keys[np.argsort(-key_weights, kind="stable")[:_VOCABULARY_SIZE]])
    starts = np.concatenate([[0], lengths.cumsum()])
    return Dataset(vocabulary, find_embedding_rows(vocabulary, keys).astype(np.int32), starts, list_array, label_array)


def train_network(dataset: Dataset, seed: int) -> Network:
    torch.manual_seed(seed)
    rng, network = np.random.default_rng(seed), Network()
    batch_count = len(dataset.labels) // _BATCH_SIZE
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=_EPOCH_COUNT * batch_count)
    for _ in range(_EPOCH_COUNT):
        for batch in np.array_split(rng.permutation(len(dataset.labels)), batch_count):
            logits = network(*_gather_inputs(dataset, batch, rng))
            optimiser.zero_grad()
            functional.cross_entropy(logits, torch.from_numpy(dataset.labels[batch])).backward()
            optimiser.step()
            schedule.step()
    return network


def _gather_inputs(dataset: Dataset, batch: Array, rng: np.random.Generator) -> list[torch.Tensor]:
    """Return the arguments of `Network.forward` for the examples at the indices `batch`."""
    lists = dataset.lists[batch]
    members = lists[lists >= 0]
    lengths = dataset.starts[members + 1] - dataset.starts[members]
    offsets = lengths.cumsum() - lengths
    rows = dataset.rows[np.arange(lengths.sum()) + (dataset.starts[members] - offsets).repeat(lengths)]
    rows *= rng.random(len(rows)) >= _FEATURE_DROPOUT * rng.random(len(members)).repeat(lengths) ** 2
    return [*map(torch.from_numpy, (rows.astype(np.int64), offsets, lists >= 0))]


def build_tables(network: Network, vocabulary: Array) -> Tables:
    """Return the runtime's tables. The embedding has 8 bits, and the first layer absorbs its scale."""
    weights = {name: value.numpy().copy() for name, value in network.state_dict().items()}
    scale = np.abs(weights["embedding"]).max() / 127
    weights["hypothesis.weight"] *= scale * np.repeat([_SUM_SCALE, 1], _EMBEDDING_WIDTH)
    embedding = np.rint(weights.pop("embedding") / scale).astype(np.int8)
    layers = {name.replace(".", "_"): np.ascontiguousarray(value.T) for name, value in weights.items()}
    return {"vocabulary": vocabulary, "embedding": embedding, "yes_threshold": _YES_THRESHOLD, **layers}
