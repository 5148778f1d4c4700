"""Classifies an N-best list as a dialogue act, from its words and phones. It does not see the offered texts."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from zlib import crc32

import numpy as np

from dashreply.bundle.tables import Array, Tables, hash_text
from dashreply.phonetics.lexicon import PHONE_CLASSES, Lexicon
from dashreply.semantics.dialogue_acts import parse_dialogue_acts

# `decline` ("not now"), `pardon` ("sorry") and `delay` ("one minute") are `cancel`, `repeat` and `wait` in words that
# could also be a reply to the message.
# `doubt` is a hesitation, a question or a qualified yes; `reply` is any other speech.
ACTS = (
    *("yes", "no", "cancel", "decline", "repeat", "pardon", "wait", "delay", "doubt", "reply"),
    *("first", "second", "third", "middle", "last"),
)
MAX_HYPOTHESES, MAX_WORDS = 4, 12
UNKNOWN_ROW = 0  # of the embedding, for every feature that is not in the vocabulary

type Words = tuple[str, ...]

_WORD = re.compile(r"\w+(?:'\w+)*")
_PHONE_SEED, _CLASS_SEED = 1, 2  # CRC-32 start values, which separate the kinds of feature


def split_hypotheses(texts: Sequence[str]) -> list[Words]:
    """Return the first distinct word sequences of `texts`. Unlike the tokeniser, it keeps fillers: "uh huh"."""
    sequences = (tuple(_WORD.findall(text.lower().replace("’", "'"))) for text in texts)
    return [*dict.fromkeys(sequences)][:MAX_HYPOTHESES]


def extract_feature_keys(words: Words, lexicon: Lexicon) -> list[int]:
    """Return the hashes of the word n-grams, phone n-grams and listed dialogue acts of `words`."""
    words = words[:MAX_WORDS]
    parsed = parse_dialogue_acts(" ".join(words))
    names = [
        *words,
        *map(" ".join, pairwise(("^", *words, "$"))),
        *(f"act={act}" for act in sorted(parsed.acts)),
        f"length={len(words)}",
        f"unmatched={min(len(parsed.unmatched_words), 4)}",
    ]
    phones = b"\0" + b"".join(map(lexicon.pronounce, words)) + b"\0"
    classes = phones.translate(PHONE_CLASSES)
    return [
        *map(hash_text, names),
        *[crc32(phones[index : index + 2], _PHONE_SEED) for index in range(len(phones) - 1)],
        *[crc32(classes[index : index + 4], _CLASS_SEED) for index in range(max(len(classes) - 3, 1))],
    ]


def find_embedding_rows(vocabulary: Array, keys: Array) -> Array:
    """Return the embedding row of each of `keys`: 1 plus its index in the sorted `vocabulary`, or UNKNOWN_ROW."""
    indices = vocabulary.searchsorted(keys)
    return np.where(vocabulary.take(indices, mode="clip") == keys, indices + 1, UNKNOWN_ROW)


class ActClassifier:
    """Pools feature embeddings into a vector for each hypothesis, and those into a vector for the list."""

    def __init__(self, tables: Tables, lexicon: Lexicon) -> None:
        self._tables, self._lexicon = tables, lexicon
        self.yes_threshold: float = tables["yes_threshold"]

    def predict_acts(self, hypotheses: Sequence[Words]) -> dict[str, float]:
        """Return the probability of each of ACTS, given the non-empty result of `split_hypotheses`."""
        tables = self._tables
        keys = [extract_feature_keys(words, self._lexicon) for words in hypotheses]
        rows = find_embedding_rows(tables["vocabulary"], np.array([key for row in keys for key in row], np.uint32))
        embedded = tables["embedding"].take(rows, 0).astype(np.float32)
        starts = [0, *accumulate(map(len, keys[:-1]))]
        pooled = np.concatenate([np.add.reduceat(embedded, starts), np.maximum.reduceat(embedded, starts)], 1)
        vectors = self._apply_layer("hypothesis", pooled).clip(0)
        hidden = self._apply_layer("list", np.concatenate([vectors[0], vectors.mean(0), vectors.max(0)])).clip(0)
        logits = self._apply_layer("output", hidden)
        odds = np.exp(logits - logits.max())
        return dict(zip(ACTS, (odds / odds.sum()).tolist()))

    def _apply_layer(self, name: str, inputs: Array) -> Array:
        outputs: Array = inputs.dot(self._tables[f"{name}_weight"]) + self._tables[f"{name}_bias"]
        return outputs
