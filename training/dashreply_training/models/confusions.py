"""Learns phone and word confusions from real recogniser output."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Array, StringTable, pack_tables
from dashreply.phonetics.confusions import compute_alignment_gains
from dashreply.phonetics.lexicon import GAP, PHONE_CODES, Lexicon
from dashreply.text.numerals import UNITS, VALUES
from dashreply_export.models.asr_errors import split_spoken_words
from dashreply_training import replies

_SIMULATOR_VOCABULARY_SIZE = 8_000
_MAX_PHRASE_LENGTH = 2
_MAX_SUBSTITUTES = 12

WordListPair = tuple[list[str], list[str]]  # the words of the reference, and those of one hypothesis


def fit_confusions(models: Sections, common_words: list[str] | None = None) -> dict[str, bytes]:
    """Return the confusion sections. `common_words`, most frequent first, replace the error simulator's vocabulary."""
    words = common_words or StringTable(models.tables("mishearing"), "words")[0].split()
    lexicon = Lexicon(models.tables("lexicon"))
    test_texts = {text for group in replies.meanings("test") for text in group.variants}
    rows = [row for text, rows in replies.load_nbest_lists().items() if text not in test_texts for row in rows]
    pairs = [
        (split_spoken_words(row["said"]), split_spoken_words(item["text"]))
        for row in rows
        for item in row["hypotheses"][:3]
    ]
    # Digits for a number word are no error.
    pairs = [(reference, hypothesis) for reference, hypothesis in pairs if not re.search(r"\d", " ".join(hypothesis))]
    phone_counts = _count_phone_confusions(pairs, lexicon)
    phrase_counts = _count_phrase_confusions(pairs)
    lines = [
        "|".join(
            [reference, *(f"{count} {hypothesis}" for hypothesis, count in substitutes.most_common(_MAX_SUBSTITUTES))]
        )
        for reference, substitutes in phrase_counts
    ]
    simulator_tables = {
        "phone_counts": phone_counts,
        **StringTable.pack("phrases", ["\n".join(lines)]),
        **StringTable.pack("words", [" ".join(words[:_SIMULATOR_VOCABULARY_SIZE])]),
    }
    runtime_tables = {"phone_odds": _compute_log_odds(phone_counts), "numbers": _find_misrecognised_numbers(pairs)}
    return {"mishearing.msgpack": pack_tables(simulator_tables), "confusions.msgpack": pack_tables(runtime_tables)}


def _iter_differences(pairs: list[WordListPair]) -> Iterator[WordListPair]:
    for reference, hypothesis in pairs:
        for operation, start, end, other_start, other_end in SequenceMatcher(
            None, reference, hypothesis, autojunk=False
        ).get_opcodes():
            if operation != "equal":
                yield reference[start:end], hypothesis[other_start:other_end]


def _count_phrase_confusions(pairs: list[WordListPair]) -> list[tuple[str, Counter[str]]]:
    """Return the counts of each reference phrase's substitutes. Those of the empty phrase are insertions."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for reference, hypothesis in _iter_differences(pairs):
        if len(reference) <= _MAX_PHRASE_LENGTH and len(hypothesis) <= len(reference) + 1:
            counts[" ".join(reference)][" ".join(hypothesis)] += 1
    return sorted((reference, substitutes) for reference, substitutes in counts.items() if len(substitutes) > 1)


def _count_phone_confusions(pairs: list[WordListPair], lexicon: Lexicon) -> Array:
    """Return phone counts in misrecognised words, indexed [reference, hypothesis]; GAP is an insertion or deletion."""
    phone_pairs = [[b"".join(map(lexicon.pronounce, words)) for words in pair] for pair in _iter_differences(pairs)]
    log_odds = np.eye(PHONE_CODES) * 2 + 0.1
    for _ in range(3):
        counts, gains = np.ones((PHONE_CODES, PHONE_CODES), np.int32), log_odds.tolist()
        for reference, hypothesis in phone_pairs:
            for phone_pair in _align_phones(reference, hypothesis, gains):
                counts[phone_pair] += 1
        log_odds = _compute_log_odds(counts)
    return counts


def _compute_log_odds(counts: Array) -> Array:
    """Return the symmetric gain of aligning two phones, relative to deleting one and inserting the other."""
    pairs = (counts + counts.T)[1:, 1:].astype(np.float64)
    expected = np.outer(pairs.sum(1), pairs.sum(0)) / pairs.sum()
    return np.pad(np.log(pairs / expected) + 1, (1, 0)).astype(np.float32)


def _align_phones(reference: bytes, hypothesis: bytes, gains: list[list[float]]) -> Iterator[tuple[int, int]]:
    totals = compute_alignment_gains(reference, hypothesis, gains)
    i, j = len(reference), len(hypothesis)
    while i or j:
        is_deletion, is_insertion = i and totals[i][j] == totals[i - 1][j], j and totals[i][j] == totals[i][j - 1]
        step_i, step_j = (1, 0) if is_deletion else (0, 1) if is_insertion else (1, 1)
        i, j = i - step_i, j - step_j
        yield reference[i] if step_i else GAP, hypothesis[j] if step_j else GAP


def _find_misrecognised_numbers(pairs: list[WordListPair]) -> dict[str, int]:
    """Return the value of each word, such as "tend", that is usually one misrecognised number before a unit."""
    reference_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for reference, hypothesis in pairs:
        for unit in sorted(UNITS.keys() & set(reference[1:]) & set(hypothesis[1:])):
            reference_counts[hypothesis[hypothesis.index(unit, 1) - 1]][reference[reference.index(unit, 1) - 1]] += 1
    modes = {
        word: (*substitutes.most_common(1)[0], substitutes.total())
        for word, substitutes in sorted(reference_counts.items())
    }
    return {
        word: VALUES[number]
        for word, (number, count, total) in modes.items()
        if number in VALUES and word not in VALUES and count >= max(2, 0.75 * total)
    }
