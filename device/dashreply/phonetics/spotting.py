"""Approximate search for phone strings in word sequences, by local alignment of all patterns at once."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from dashreply.phonetics.confusions import Confusions
from dashreply.phonetics.lexicon import GAP

# A cell of the alignment is a score in steps of 1 / _SCALE phones, above _START_BITS that hold its first word's index.
_SCALE, _START_BITS = 20, 11
_PHONE = _SCALE << _START_BITS
_GAP_PENALTY = (_SCALE * 6 // 10) << _START_BITS
_MIN_SUBSTITUTION_SCORE = -0.6
_UNREACHABLE = -(1 << 29)
_MAX_WORDS = 64  # of each sequence
_MAX_WORD_PHONES = 24


class PhoneSpotter:
    """An equal phone scores 1, a substitution less by its learned log odds, and a gap is penalised."""

    def __init__(self, confusions: Confusions) -> None:
        log_odds = np.array(confusions.log_odds)
        diagonal = np.maximum(np.diag(log_odds), 1)
        scores = np.clip(2 * log_odds / (diagonal[:, None] + diagonal), _MIN_SUBSTITUTION_SCORE, 0.8)
        np.fill_diagonal(scores, 1)
        self._scores = np.rint(scores * _SCALE).astype(np.int32) << _START_BITS
        self._scores[:, GAP] = _UNREACHABLE // 128

    def find_matches(
        self, patterns: Sequence[bytes], sequences: Sequence[Sequence[bytes]], min_similarity: float
    ) -> Iterator[tuple[int, int, int, int, float]]:
        """Yield (pattern index, sequence index, start, end, score), highest score first, for whole-word spans.

        A sequence is the phones of each word. For each pattern and end word, only the best start is considered. A match
        must score at least `min_similarity` times the length of its pattern.
        """
        # Each sequence ends with a word of one GAP, which no alignment can afford to cross.
        words: list[bytes] = []
        owners: list[tuple[int, int]] = []
        for sequence_index, sequence in enumerate(sequences):
            words += [*(word[:_MAX_WORD_PHONES] for word in sequence[:_MAX_WORDS]), bytes([GAP])]
            owners += [(sequence_index, word_index) for word_index in range(len(words) - len(owners))]
        boundaries = np.array([0, *accumulate(map(len, words))])
        text = np.frombuffer(b"".join(words), np.uint8)
        # Scores are offset by the cost of inserting every phone so far, which makes insertion a running maximum.
        offsets = np.concatenate([[0], np.where(text == GAP, 128 * _GAP_PENALTY, _GAP_PENALTY).cumsum()]).astype(
            np.int32
        )
        first_row = np.full(len(text) + 1, _UNREACHABLE, np.int32)
        first_row[boundaries[:-1]] = offsets[boundaries[:-1]] + np.arange(len(words))
        np.maximum.accumulate(first_row, out=first_row)

        order = sorted(range(len(patterns)), key=lambda index: -len(patterns[index]))
        lengths = [len(patterns[index]) for index in order]
        padded = b"".join([patterns[index].ljust(lengths[0], b"\0") for index in order])
        columns = np.frombuffer(padded, np.uint8).reshape(len(order), -1).T
        # Adding the cost of a deletion to each diagonal step makes deletion free; it is subtracted at the end.
        step_scores = self._scores.take(text, 1) + np.int32(2 * _GAP_PENALTY)
        rows, active_count = np.tile(first_row, (len(order), 1)), len(order)
        for depth, phones in enumerate(columns):
            while lengths[active_count - 1] <= depth:
                active_count -= 1
            active = rows[:active_count]
            diagonal = step_scores.take(phones[:active_count], 0)
            diagonal += active[:, :-1]
            np.maximum(active[:, 1:], diagonal, out=diagonal)
            np.maximum.accumulate(diagonal, 1, out=active[:, 1:])

        length_column = np.array(lengths, np.int32)[:, None]
        cells = rows.take(boundaries[1:], 1) - offsets.take(boundaries[1:]) - length_column * _GAP_PENALTY
        row_indices, last_words = (cells >= length_column * int(min_similarity * _PHONE)).nonzero()
        matches = zip(cells[row_indices, last_words].tolist(), row_indices.tolist(), last_words.tolist())
        for cell, row_index, last_word in sorted(matches, reverse=True):
            (sequence_index, start), (_, last) = owners[cell & ((1 << _START_BITS) - 1)], owners[last_word]
            yield order[row_index], sequence_index, start, last + 1, (cell >> _START_BITS) / _SCALE
