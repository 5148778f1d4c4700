"""Turns labelled pairs into the verifier's token arrays, with further variants and recogniser errors."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import batched
from random import Random

import numpy as np
from joblib import Parallel, cpu_count, delayed

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array
from dashreply.model_loader import ModelLoader
from dashreply.nbest.hypotheses import parse_hypotheses
from dashreply.semantics.verifier import (
    COLUMNS,
    UNKNOWN_ROW,
    TextEncoder,
    VerifierPair,
    build_sequence,
    pad_sequences,
)
from dashreply.text.tokeniser import tokenise
from dashreply_export.models.asr_errors import AsrErrorSimulator
from dashreply_training import replies
from dashreply_training.datasets.clusters import Cluster, load_clusters
from dashreply_training.models.verifier.pairs import Pair, fill_slots

_LENGTH_STEP = 8  # tokens; examples are padded to a multiple of this
_PUNCTUATION = re.compile(r"[,.?!](?= |$)")
_UNKNOWN_RATE = 0.08  # examples in which one word is made unknown, as an owner's jargon is
_BOTH_ORDERS = 0.35  # pairs whose utterance and reply change places

Examples = dict[int, tuple[Array, Array]]  # tokens and labels, by padded length


class ExampleBuilder:
    def __init__(self, models: Sections, vocabulary: Array, clusters: Sequence[Cluster]) -> None:
        self._models, self._simulator = ModelLoader(models), AsrErrorSimulator(models)
        self._encoder = TextEncoder(vocabulary, self._models.lexicon)
        self._encode_text = lru_cache(1 << 16)(lambda text: self._encoder.encode(tokenise(text)))
        self._paraphrases = {text: cluster.paraphrases for cluster in clusters for text in cluster.paraphrases}
        self._recognised = {text: rows for text, rows in replies.load_nbest_lists().items() if "<" not in text}

    def build_examples(self, pairs: Sequence[Pair], rng: Random) -> Examples:
        buckets: defaultdict[int, list[tuple[list[int], float]]] = defaultdict(list)
        for sequence, label in self._iter_sequences(pairs, rng):
            buckets[math.ceil(len(sequence) / len(COLUMNS) / _LENGTH_STEP) * _LENGTH_STEP].append((sequence, label))
        examples = {}
        for length, rows in buckets.items():
            sequences, labels = zip(*rows)
            tokens = pad_sequences([*sequences, [0] * (length * len(COLUMNS))])[:-1]
            examples[length] = tokens.astype(np.int16), np.array(labels, np.float32)
        return examples

    def _iter_sequences(self, pairs: Sequence[Pair], rng: Random) -> Iterator[tuple[list[int], float]]:
        for pair in pairs:
            # Real recogniser output is scarce, so a text that has some is the utterance more often.
            advantage = (pair.reply in self._recognised) - (pair.utterance in self._recognised)
            if rng.random() < _BOTH_ORDERS + 0.3 * advantage:
                pair = pair._replace(utterance=pair.reply, reply=pair.utterance)
            others = [text for text in self._paraphrases.get(pair.reply, ()) if text not in pair[:2]]
            siblings = rng.sample(others, min(len(others), rng.choice((0, 0, 1, 2, 2, 2))))
            utterance, variants = fill_slots(pair, siblings, rng)
            encoded = [text for text in map(self._encode_text, variants) if text.tokens]
            if encoded and (example := self._recognise(utterance, rng)).hypotheses:
                yield _hide_word(build_sequence(example._replace(variants=encoded)), rng), pair.label

    def _recognise(self, text: str, rng: Random) -> VerifierPair:
        """Return a pair with no variants yet: `text` as written, as typed, or as a recogniser gives it."""
        draw = rng.random()
        if text in self._recognised and rng.random() < 0.6:
            given = rng.choice(self._recognised[text])["hypotheses"][: rng.choice((1, 3, *[5] * 12))]
        elif draw < 0.72 or "<" in text:
            encoded = self._encode_text(_PUNCTUATION.sub("", text) if draw < 0.15 else text)
            return VerifierPair([encoded] if encoded.tokens else [], [1.0] * (draw < 0.55), ())
        elif draw < 0.75:
            given = [self._simulator.spell_phonetically(text, rng.uniform(0.1, 0.35), rng)]
        else:
            given = self._simulator.simulate_nbest(text, rng.uniform(0.02, 0.3), rng, 1 if draw < 0.77 else 5)
            given = [hypothesis + text[-1] for hypothesis in given] if rng.random() < 0.5 else given
        hypotheses = parse_hypotheses(given, self._models.lexicon, self._models.repairer)
        return VerifierPair([self._encoder.encode(h.sentence) for h in hypotheses], [h.weight for h in hypotheses], ())


def _hide_word(sequence: list[int], rng: Random) -> list[int]:
    if rng.random() < _UNKNOWN_RATE:
        rows = sequence[:: len(COLUMNS)]
        hidden = min(rng.choices(rows, k=3), key=rows.count)
        sequence[:: len(COLUMNS)] = [UNKNOWN_ROW if row == hidden else row for row in rows]
    return sequence


def build_examples(models: Sections, vocabulary: Array, pairs: Sequence[Pair], seed: int) -> Examples:
    """Featurise `pairs` on every core."""
    sections = {name: bytes(data) for name, data in models.items()}
    chunks = batched(pairs, -(-len(pairs) // cpu_count()))
    parts = Parallel(-1)(
        delayed(_build_chunk)(sections, vocabulary, chunk, f"{seed} {index}") for index, chunk in enumerate(chunks)
    )
    return _merge_examples(parts)


def _build_chunk(sections: dict[str, bytes], vocabulary: Array, pairs: Sequence[Pair], seed: str) -> Examples:
    builder, rng = (
        ExampleBuilder(Sections().with_sections(sections), vocabulary.copy(), load_clusters("train")),
        Random(seed),
    )
    return _merge_examples([builder.build_examples(batch, rng) for batch in batched(pairs, 20_000)])


def _merge_examples(parts: Sequence[Examples]) -> Examples:
    merged = {}
    for length in sorted(set[int]().union(*parts)):
        tokens, labels = zip(*[part[length] for part in parts if length in part])
        merged[length] = np.concatenate(tokens), np.concatenate(labels)
    return merged
