"""Similarity of phone strings by longest common subsequence (LCS), computed for many pairs at once."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from dashreply.bundle.tables import Array
from dashreply.phonetics.lexicon import GAP, PHONE_CLASSES, PHONE_CODES

_SEPARATOR = b"\xff"
_CODES = np.arange(PHONE_CODES, dtype=np.uint8)[:, None]
_BLOCK_SIZE = 1 << 14  # a multiple of 8; bounds the unpacked matrix, which is 25 MB for a full list of contacts


def _pack_occurrences(codes: Array) -> Array:
    """Return a bit row for each phone, with the positions at which it occurs in `codes`."""
    occurrences = codes == _CODES
    occurrences[GAP] = codes != _SEPARATOR[0]  # GAP matches nothing, so its row can carry the mask of all phones
    return np.packbits(occurrences, 1, "little")


class PhoneMatcher:
    """Bit-parallel LCS (Crochemore et al., 2001) against `references`, concatenated in the bits of one integer."""

    def __init__(self, references: Sequence[bytes]) -> None:
        lengths = [len(phones) for phones in references]
        self.lengths = np.array(lengths, np.float32)
        self._starts = np.array([0, *accumulate([length + 1 for length in lengths[:-1]])])
        codes = np.frombuffer(_SEPARATOR.join(references) + _SEPARATOR, np.uint8)
        blocks = [_pack_occurrences(codes[start : start + _BLOCK_SIZE]) for start in range(0, len(codes), _BLOCK_SIZE)]
        packed = np.concatenate(blocks, 1).tobytes()
        self._byte_count = size = len(packed) // PHONE_CODES
        self._masks = [int.from_bytes(packed[start : start + size], "little") for start in range(0, len(packed), size)]
        self._full_mask, self._masks[GAP] = self._masks[GAP], 0

    def compute_lcs_lengths(self, queries: Sequence[bytes]) -> Array:
        """Return the LCS length of each pair, indexed by [query, reference]."""
        masks, full_mask, rows = self._masks, self._full_mask, []
        for query in queries:
            unmatched = full_mask
            for phone in query:
                matches = unmatched & masks[phone]
                unmatched = ((unmatched + matches) | (unmatched - matches)) & full_mask
            rows.append((full_mask ^ unmatched).to_bytes(self._byte_count, "little"))
        bits = np.unpackbits(np.frombuffer(b"".join(rows), np.uint8), bitorder="little").reshape(len(queries), -1)
        lengths: Array = np.add.reduceat(bits, self._starts, 1, np.float32)
        return lengths


class PhoneticScorer:
    """Similarity for names and short answers, in which a substitution within a phone class counts as half a match."""

    def __init__(self, references: Sequence[bytes]) -> None:
        self._phone_matcher = PhoneMatcher(references)
        self._class_matcher = PhoneMatcher([phones.translate(PHONE_CLASSES) for phones in references])

    def compute_similarities(self, query: bytes) -> Array:
        """Return the similarity of `query` to each reference, from 0 to 1."""
        phone_matches = self._phone_matcher.compute_lcs_lengths([query])[0]
        class_matches = self._class_matcher.compute_lcs_lengths([query.translate(PHONE_CLASSES)])[0]
        similarities: Array = (phone_matches + class_matches) / np.maximum(self._phone_matcher.lengths + len(query), 1)
        return similarities
