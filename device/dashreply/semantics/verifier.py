"""A cross-encoder that scores whether a reply tells the recipient what the hypotheses say."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import pairwise
from operator import or_
from typing import NamedTuple

import numpy as np

from dashreply.bundle.onnx_model import OnnxModel
from dashreply.bundle.tables import Array, find_key, hash_text
from dashreply.phonetics.lexicon import PHONE_CLASSES, PHONE_CODES, Lexicon
from dashreply.text.stemmer import stem_word
from dashreply.text.tokeniser import NUMBER, PAUSE, WORD_CACHE_SIZE, Sentence

MAX_TOKENS = 32  # of one text; the rest is not seen
MAX_VARIANTS = 3
SEGMENT_COUNT = 2 + MAX_VARIANTS  # the top hypothesis, the words that only later ones have, and each variant
UNKNOWN_ROW, FIRST_WORD_ROW = 1, 2  # row 0 is padding
QUESTION_MARK, EMPTY_SLOT = "?", "<slot>"
# A token is its embedding row, 1 + its position among all segments, and then features from 0 to FEATURE_SCALE.
COLUMNS = ("row", "position", "own_side", "other_side", "other_first", "stem", "bigram", "phones", "classes", "noise")
FEATURE_SCALE = 16

_PUNCTUATION = (PAUSE, QUESTION_MARK)
_MAX_UNKNOWN_FRACTION = 0.35
_MAX_ALTERNATIVE_WORDS = 6
_MAX_SEQUENCE = 56  # tokens; a further variant is left out if it would exceed this


class Token(NamedTuple):
    word: str
    row: int
    stem: str
    phone_bigrams: int  # bit sets
    class_bigrams: int


class EncodedText(NamedTuple):
    tokens: list[Token]
    words: set[str]
    stems: set[str]
    bigrams: list[tuple[str, str]]  # each token's word with the word before it

    def has_same_words(self, other: EncodedText) -> bool:
        """Return whether the texts are equal apart from punctuation and the values of numbers."""
        return self.get_words() == other.get_words()

    def get_words(self) -> list[str]:
        return [token.word for token in self.tokens if token.word not in _PUNCTUATION]


class VerifierPair(NamedTuple):
    hypotheses: Sequence[EncodedText]
    weights: Sequence[float]  # of the hypotheses; empty for one written text, which cannot have been misheard
    variants: Sequence[EncodedText]  # the reply, then others of its group


def get_verifier_words(sentence: Sentence) -> list[tuple[str, str]]:
    """Return each token of `sentence` with its written form, including pauses and a question mark."""
    written, numbers, words = iter(sentence.written), iter(sentence.numbers), list[tuple[str, str]]()
    for word in sentence.paused:
        if word != PAUSE:
            is_slot = next(numbers).is_slot if word == NUMBER else word[0] == "<"
            words.append((EMPTY_SLOT if is_slot else word, next(written)))
        elif words and words[-1][0] != PAUSE:
            words.append((PAUSE, ""))
    if sentence.question_mark and words:
        words[len(words) - (words[-1][0] == PAUSE) :] = [(QUESTION_MARK, "")]
    return words[:MAX_TOKENS]


def is_verifiable(left: EncodedText, right: EncodedText) -> bool:
    """Return whether the verifier's score can be trusted: it cannot for a truncated text, or another language."""
    if max(len(left.tokens), len(right.tokens)) >= MAX_TOKENS:
        return False
    rows = [token.row for token in (*left.tokens, *right.tokens) if token.word not in _PUNCTUATION]
    return rows.count(UNKNOWN_ROW) <= _MAX_UNKNOWN_FRACTION * len(rows) or left.has_same_words(right)


class TextEncoder:
    """Looks up the tokens of a sentence in `vocabulary`, a sorted array of word hashes."""

    def __init__(self, vocabulary: Array, lexicon: Lexicon) -> None:
        self._vocabulary, self._lexicon = vocabulary.data, lexicon
        self._get_token = lru_cache(WORD_CACHE_SIZE)(self._build_token)

    def encode(self, sentence: Sentence) -> EncodedText:
        tokens = [self._get_token(*word) for word in get_verifier_words(sentence)]
        words = [token.word for token in tokens]
        return EncodedText(tokens, set(words), {token.stem for token in tokens}, [*pairwise(["", *words])])

    def _build_token(self, word: str, written: str) -> Token:
        index, phones = find_key(self._vocabulary, hash_text(word)), self._lexicon.pronounce(written)
        row = UNKNOWN_ROW if index is None else FIRST_WORD_ROW + index
        return Token(word, row, stem_word(word), _hash_bigrams(phones), _hash_bigrams(phones.translate(PHONE_CLASSES)))


def _hash_bigrams(phones: bytes) -> int:
    """Return a bit for each phone and each pair of adjacent phones."""
    return sum({1 << first * PHONE_CODES + second for first, second in (*pairwise(phones), *((0, p) for p in phones))})


def build_sequence(pair: VerifierPair) -> list[int]:
    """Return the COLUMNS of each token of `pair`, flattened."""
    hypotheses, weights, variants = pair.hypotheses, pair.weights or (1.0,), [*pair.variants[:MAX_VARIANTS]]
    top = hypotheses[0]
    alternatives = {
        token.word: (MAX_TOKENS + index, token, bigram)
        for text in hypotheses[1:]
        for index, (token, bigram) in enumerate(zip(text.tokens, text.bigrams))
        if token.word not in top.words and token.phone_bigrams
    }
    left = [*zip(range(MAX_TOKENS), top.tokens, top.bigrams), *[*alternatives.values()][:_MAX_ALTERNATIVE_WORDS]]
    while len(variants) > 1 and len(left) + sum([len(text.tokens) for text in variants]) > _MAX_SEQUENCE:
        variants.pop()
    right = [
        entry
        for segment, text in enumerate(variants, 2)
        for entry in zip(range(segment * MAX_TOKENS, (segment + 1) * MAX_TOKENS), text.tokens, text.bigrams)
    ]
    left_support = _sum_support(hypotheses, weights)
    right_support = _sum_support(variants, [1 / len(variants)] * len(variants))
    noise = min(len(pair.weights) * FEATURE_SCALE // 4, FEATURE_SCALE)
    return [
        *_build_side(left, left_support, right_support, variants, noise),
        *_build_side(right, right_support, left_support, hypotheses, noise),
    ]


def _sum_support(texts: Sequence[EncodedText], weights: Sequence[float]) -> dict[str, int]:
    """Return, for each word, the total weight of the `texts` that have it, scaled to FEATURE_SCALE."""
    totals: dict[str, float] = {}
    for text, weight in zip(texts, weights):
        for word in text.words:
            totals[word] = totals.get(word, 0) + weight
    return {word: round(total * FEATURE_SCALE) for word, total in totals.items()}


def _build_side(
    entries: list[tuple[int, Token, tuple[str, str]]],
    own_support: dict[str, int],
    other_support: dict[str, int],
    others: Sequence[EncodedText],
    noise: int,
) -> list[int]:
    # A misheard word can only stand for a word that is not already matched, so only those lend their phones.
    unmatched = [token for text in others for token in text.tokens if own_support.get(token.word, 0) < FEATURE_SCALE]
    phones = reduce(or_, [token.phone_bigrams for token in unmatched], 0)
    classes = reduce(or_, [token.class_bigrams for token in unmatched], 0)
    stems, bigrams = set[str]().union(*[text.stems for text in others]), {b for text in others for b in text.bigrams}
    first_words, values = others[0].words, list[int]()
    for position, (word, row, stem, own_phones, own_classes), bigram in entries:
        support = other_support.get(word, 0)
        is_compared = own_phones and not support
        values += (
            row,
            position + 1,
            own_support[word],
            support,
            FEATURE_SCALE * (word in first_words),
            FEATURE_SCALE * (stem in stems),
            FEATURE_SCALE * (bigram in bigrams),
            FEATURE_SCALE * (own_phones & phones).bit_count() // own_phones.bit_count() if is_compared else 0,
            FEATURE_SCALE * (own_classes & classes).bit_count() // own_classes.bit_count() if is_compared else 0,
            noise,
        )
    return values


def pad_sequences(sequences: Sequence[list[int]]) -> Array:
    """Return an array of shape [sequence, token, COLUMNS], padded with zeros."""
    length = max(map(len, sequences))
    padded = [sequence + [0] * (length - len(sequence)) for sequence in sequences]
    return np.array(padded, np.int32).reshape(len(sequences), -1, len(COLUMNS))


class Verifier:
    def __init__(self, tables: dict[str, Array], model: OnnxModel, lexicon: Lexicon) -> None:
        self.encode = TextEncoder(tables["vocabulary"], lexicon).encode
        self._embedding, self._model = tables["embedding"], model

    def predict_logits(self, pairs: Sequence[VerifierPair], batch_size: int = 8) -> list[float]:
        """Return the log odds that the first variant of each pair means the same as its hypotheses."""
        logits: list[float] = []
        for start in range(0, len(pairs), batch_size):
            sequences = [*map(build_sequence, pairs[start : start + batch_size])]
            tokens = pad_sequences(sequences)
            lengths = np.array([len(sequence) // len(COLUMNS) for sequence in sequences], np.int32)
            words = self._embedding.take(tokens[:, :, 0], 0)
            logits += self._model.run(words=words, tokens=tokens, lengths=lengths)[0].tolist()
        return logits
