"""A two-layer transformer that embeds a sentence, and tags the words of a name or a place."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array, find_key, hash_text
from dashreply.phonetics.lexicon import GAP, PHONE_CODES, Lexicon
from dashreply.text.sequences import count_common_ends
from dashreply.text.tokeniser import WORD_CACHE_SIZE, Sentence

MAX_TOKENS = 32  # longer texts are truncated
STEM_ROWS = 2048
FIRST_WORD_ROW = PHONE_CODES**2 + STEM_ROWS
MAX_PHONE_BIGRAMS = 9  # per word
TAGGED_SLOTS = ("<name>", "<place>")
_MAX_EXTRA_WORDS = 2  # by which the alignment reference may be longer than the top hypothesis


class Encoding(NamedTuple):
    vectors: Array  # [sentence, width], unit length
    token_logits: Array  # [sentence, word, TAGGED_SLOTS]: the logit that the word is in such a slot's value


TokenLogits = list[list[list[float]]]  # [hypothesis][word]: a logit for each of TAGGED_SLOTS, then an error logit


class NBestEncoding(NamedTuple):
    vector: Array
    token_logits: TokenLogits


def build_encoder_input(sentence: Sentence) -> tuple[Sequence[str], Sequence[str]]:
    """Return the truncated words and surface forms of `sentence`, with an end token that encodes a question mark."""
    end = "?" if sentence.question_mark else "."
    return (*sentence.words[: MAX_TOKENS - 1], end), (*sentence.written[: MAX_TOKENS - 1], "")


def get_embedding_rows(word: str, phones: bytes, vocabulary: memoryview) -> list[int]:
    """Return the rows whose sum embeds `word`. Phone bigram rows keep an unknown word close to its homophones."""
    rows = [first * PHONE_CODES + second for first, second in zip((GAP, *phones), (*phones, GAP)) if first or second][
        :MAX_PHONE_BIGRAMS
    ]
    rows.append(PHONE_CODES**2 + hash_text(word[:4]) % STEM_ROWS)
    if (index := find_key(vocabulary, hash_text(word))) is not None:
        rows.append(FIRST_WORD_ROW + index)
    return rows


class Encoder:
    def __init__(self, sections: Sections, lexicon: Lexicon) -> None:
        tables = sections.tables("encoder")
        self._vocabulary, self._embedding = tables["vocabulary"].data, tables["embedding"]
        self.lexicon, self._model = lexicon, sections.model("encoder")
        self._embed = lru_cache(WORD_CACHE_SIZE)(self._embed_word)
        self._padding = bytes(2 * self._embedding.shape[1])

    def encode(self, sentences: Sequence[Sentence]) -> Encoding:
        """Encode `sentences` in one batch."""
        embedded = [list(map(self._embed, *build_encoder_input(sentence))) for sentence in sentences]
        lengths = [len(words) for words in embedded]
        max_length = max(lengths)
        packed = b"".join([b"".join(words) + self._padding * (max_length - len(words)) for words in embedded])
        words = np.frombuffer(packed, np.int16).reshape(len(sentences), max_length, -1)
        vectors, token_logits = self._model.run(words=words, lengths=np.array(lengths, np.int32))
        return Encoding(vectors, token_logits[:, :, : len(TAGGED_SLOTS)])

    def encode_nbest(self, hypotheses: Sequence[Sentence], weights: Array) -> NBestEncoding:
        """Encode the word-by-word mixture of `hypotheses` by `weights`. It approximates encoding each separately."""
        embedded = [list(map(self._embed, *build_encoder_input(sentence))) for sentence in hypotheses]
        reference = max([words for words in embedded if len(words) <= len(embedded[0]) + _MAX_EXTRA_WORDS], key=len)
        aligned = [
            words[index] if index >= 0 else token
            for words in embedded
            for token, index in zip(reference, align_tokens(reference, words))
        ]
        mixture = weights.dot(np.frombuffer(b"".join(aligned), np.int16).reshape(len(embedded), -1))
        # Truncation would amplify floating-point differences between processors where all hypotheses agree.
        words = np.rint(mixture).astype(np.int16).reshape(1, len(reference), -1)
        vectors, token_logits = self._model.run(words=words, lengths=np.array([len(reference)], np.int32))
        reference_logits = token_logits[0].tolist()
        hypothesis_logits = [
            [reference_logits[index] for index in align_tokens(words, reference)][:-1] for words in embedded
        ]
        return NBestEncoding(vectors[0], hypothesis_logits)

    def embed_sentences(self, sentences: Sequence[Sentence], batch_size: int = 16) -> Array:
        """Return the vectors of `sentences`. `batch_size` bounds the memory use."""
        return np.concatenate(
            [
                self.encode(sentences[index : index + batch_size]).vectors
                for index in range(0, len(sentences), batch_size)
            ]
        )

    def _embed_word(self, word: str, written: str) -> bytes:
        rows = get_embedding_rows(word, self.lexicon.pronounce(written), self._vocabulary)
        vector: Array = np.add.reduce(self._embedding.take(rows, 0), 0, np.int16)
        return vector.tobytes()


def align_tokens(source: Sequence[object], target: Sequence[object]) -> Sequence[int]:
    """Return for each token of `source` its index in `target`, or -1. Between the common ends, align linearly."""
    if len(source) == len(target):
        return range(len(source))
    prefix_length, suffix_length = count_common_ends(source, target)
    source_count, target_count = (len(tokens) - prefix_length - suffix_length for tokens in (source, target))
    middle = [
        prefix_length + (2 * index + 1) * target_count // (2 * source_count) if target_count else -1
        for index in range(source_count)
    ]
    return [*range(prefix_length), *middle, *range(len(target) - suffix_length, len(target))]
