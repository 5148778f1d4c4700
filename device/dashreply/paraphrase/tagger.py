"""The part-of-message tagger: Viterbi over the tables of a linear-chain CRF (Wu et al., Table 1)."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from dashreply.bundle.tables import Array, Tables, find_key, hash_text
from dashreply.semantics.encoder import build_encoder_input
from dashreply.text.tokeniser import WORD_CACHE_SIZE, Sentence

TAGS = "VTLQCPSO"  # verb, time, location, question, condition, prefix, subject, other


def add_boundary_tokens(sentence: Sentence) -> tuple[str, ...]:
    """Return the words of `sentence`, truncated as for the encoder, between a start token and an end token."""
    return "^", *build_encoder_input(sentence)[0]


def get_word_attributes(word: str) -> tuple[list[str], list[str], list[str]]:
    """Return the CRF attributes that `word` contributes to the next word, to itself and to the previous word."""
    return [f"after {word}"], ["bias", f"is {word}", f"ends {word[-3:]}", f"starts {word[:4]}"], [f"before {word}"]


class Tagger:
    def __init__(self, tables: Tables) -> None:
        self._keys, self._weights = tables["attributes"].data, tables["weights"]
        self._transitions = tables["transitions"][:, None]  # [from, any sentence, to]
        self._get_emissions = lru_cache(WORD_CACHE_SIZE)(self._compute_emissions)

    def tag_sentences(self, sentences: Sequence[Sentence]) -> list[bytes]:
        """Return each word's index in TAGS, for each of `sentences`. Decoding is batched."""
        sequences = [add_boundary_tokens(sentence) for sentence in sentences]
        max_length = max(3, *map(len, sequences))
        packed = b"".join(
            [self._get_emissions(word) for words in sequences for word in words + ("",) * (max_length - len(words))]
        )
        emissions = np.frombuffer(packed, np.float32).reshape(len(sequences), max_length, 3, len(TAGS)).swapaxes(0, 1)
        scores = emissions[:-2, :, 0] + emissions[1:-1, :, 1] + emissions[2:, :, 2]  # [word, sentence, tag]
        source_scores = scores.swapaxes(1, 2)[..., None]
        for previous, current in zip(source_scores, scores[1:]):
            current += np.maximum.reduce(previous + self._transitions)
        backpointers, best_tags = (source_scores + self._transitions).argmax(1).tolist(), scores.argmax(2).tolist()
        paths = []
        for index, words in enumerate(sequences):
            end = len(words) - 3
            path = [best_tags[end][index]] if end >= 0 else []
            for step in range(end - 1, -1, -1):
                path.append(backpointers[step][index][path[-1]])
            paths.append(bytes(path[::-1]))
        return paths

    def _compute_emissions(self, word: str) -> bytes:
        emissions: Array = np.zeros((3, len(TAGS)), np.float32)
        for offset, names in enumerate(get_word_attributes(word)):
            for name in names:
                if (row := find_key(self._keys, hash_text(name))) is not None:
                    emissions[offset] += self._weights[row]
        return emissions.tobytes()
