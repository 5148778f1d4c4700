"""Learns which words are interchangeable, and how often a paraphrase omits each word."""

from collections import Counter, defaultdict
from itertools import combinations

import numpy as np

from dashreply.bundle.tables import Tables, hash_text
from dashreply.paraphrase.ngrams import hash_word_pair
from dashreply.paraphrase.thesaurus import WEIGHT_SCALE
from dashreply.semantics.analysis import PERSONS, index_content_stems
from dashreply.semantics.antonyms import ANTONYMS
from dashreply.text.sequences import count_common_ends
from dashreply.text.stemmer import stem_word
from dashreply_training import replies
from dashreply_training.models.paraphrase.pairs import Pair, canonicalise_pairs

_MAX_PAIRING_COUNT = 4  # the product of the two texts' unmatched word counts; above it, the pairing is ambiguous
_MIN_SUPPORT, _MIN_FRACTION = 1, 0.8  # of paraphrases, among the pairs with a substitution
_PRIOR_COUNT, _PRIOR_KEEP_RATE = 20, 0.8  # a rare word is assumed to be important


def fit_thesaurus(pairs: list[Pair]) -> Tables:
    sentences = canonicalise_pairs(pairs)
    stems = {text: frozenset(index_content_stems(sentence)) for text, sentence in sentences.items()}
    substitution_counts: defaultdict[int, list[float]] = defaultdict(lambda: [0.0, 0.0])  # indexed by label
    keep_counts, drop_counts = Counter[str](), Counter[str]()
    for a, b, is_paraphrase in pairs:
        left_only, right_only = stems[a] - stems[b], stems[b] - stems[a]
        if is_paraphrase:
            keep_counts.update(stems[a] - left_only)
            drop_counts.update(left_only | right_only)
        if key := _find_single_substitution(sentences[a].words, sentences[b].words):
            substitution_counts[key][is_paraphrase] += 1
        elif is_paraphrase and (pairing_count := len(left_only) * len(right_only)) <= _MAX_PAIRING_COUNT:
            # Only for paraphrases: a negative pair does not show which of its substitutions changed the meaning.
            for key in [hash_word_pair(x, y) for x in left_only for y in right_only]:
                substitution_counts[key][True] += 1 / pairing_count**2
    excluded_keys = {hash_word_pair(stem_word(x), stem_word(y)) for x, antonyms in ANTONYMS.items() for y in antonyms}
    excluded_keys |= {hash_word_pair(stem_word(x), stem_word(y)) for x in PERSONS for y in PERSONS}
    learned_keys = {
        key
        for key, (negatives, positives) in substitution_counts.items()
        if positives >= max(_MIN_SUPPORT, _MIN_FRACTION * (positives + negatives))
    }
    weights = {
        hash_text(word): (2 * keep_counts[word] + _PRIOR_COUNT * _PRIOR_KEEP_RATE)
        / (2 * keep_counts[word] + drop_counts[word] + _PRIOR_COUNT)
        for word in sorted(keep_counts | drop_counts)
    }
    words = sorted(weights)
    return {
        "words": np.array(words, np.uint32),
        "weights": np.array([int(weights[word] * WEIGHT_SCALE) for word in words], np.uint8),
        "swaps": np.array(sorted((learned_keys | _load_synonym_keys()) - excluded_keys), np.uint32),
    }


def _find_single_substitution(a: tuple[str, ...], b: tuple[str, ...]) -> int | None:
    """Return the key of the word pair if `a` and `b` differ in exactly one word, even a function word; else None."""
    if len(a) == len(b) and sum(common_lengths := count_common_ends(a, b)) == len(a) - 1:
        return hash_word_pair(stem_word(a[common_lengths[0]]), stem_word(b[common_lengths[0]]))
    return None


def _load_synonym_keys() -> set[int]:
    rows = replies.read_rows(replies.CORPUS_DIRECTORY / "synonyms.tsv")
    return {
        hash_word_pair(stem_word(x), stem_word(y)) for row in rows for x, y in combinations(row["words"].split(), 2)
    }
