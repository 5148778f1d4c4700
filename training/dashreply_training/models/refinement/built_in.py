"""Fits the built-in refiner, whose lexicon is the base of every other English refiner."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from dashreply.bundle.tables import hash_text
from dashreply.refinement.language_model import BOUNDARY
from dashreply_training.datasets import public
from dashreply_training.models.lexicon import load_common_words
from dashreply_training.models.refinement.english import load_english, read_corpus_lines, substitute_digits
from dashreply_training.models.refinement.fitting import fit_refiner
from dashreply_training.models.refinement.language_model import NgramProbabilities

_VOCABULARY_SIZE = 56_000
_MAX_RANK_PRODUCT = 1_500_000  # a bigram is queried if the product of its words' ranks is at most this
_LOG_BASE = 1.0001  # PocketSphinx's
_NUMERALS = {"two": "0", "five": "0", "ten": "00", "twenty": "00"}  # digit tokens inherit the n-grams of these words


def fit_built_in_refiner(data_directory: Path, seed: int) -> dict[str, bytes]:
    sentences = public.load_sentences(data_directory)
    language = load_english("en", NgramProbabilities({}, {}), seed)
    abbreviations = {entry.raw for entry in language.abbreviations if not entry.ambiguous}
    entries = [
        word for word, _ in load_common_words() if word not in abbreviations and not re.search(r"(.)\1\1|'$", word)
    ]
    blocked = frozenset(hash_text(word) for word in entries[:_VOCABULARY_SIZE] if language.is_profane(word))
    rare_words = {
        word.removesuffix("'s")
        for word in (*entries, *_load_dictionary_words(), *read_corpus_lines("modern_words.txt"))
    }
    rare_keys = frozenset(map(hash_text, rare_words - abbreviations))
    lexicon = replace(
        _extract_recogniser_probabilities(entries[:_VOCABULARY_SIZE]), blocked=blocked, rare_keys=rare_keys
    )
    text = [*language.text, *sentences, *substitute_digits(sentences)]
    return fit_refiner(replace(language, lexicon=lexicon, text=text), [], [], seed)


def _load_dictionary_words() -> list[str]:
    """Return a spell checker's words. The recogniser lacks many, such as "kiddo", which phase one would split."""
    from spellchecker import SpellChecker

    return [word for word in SpellChecker("en") if word.isalpha() and not re.search(r"(.)\1\1", word)]


def _extract_recogniser_probabilities(entries: list[str]) -> NgramProbabilities:
    """Return the unigrams and bigrams of `entries` in PocketSphinx's model, which has no enumeration API."""
    import pocketsphinx

    model = pocketsphinx.NGramModel.readfile(pocketsphinx.get_model_path("en-us/en-us.lm.bin"))
    successors = ["</s>", *entries]
    keys = [hash_text(word) for word in (BOUNDARY, *entries)]
    priors = _LOG_BASE ** np.array([model.prob([word]) for word in successors], float)
    unigrams, bigrams = dict(zip(keys, priors.tolist())), {}
    numerals = {hash_text(word): hash_text(digits) for word, digits in _NUMERALS.items()}
    for rank, word in enumerate(tqdm(["<s>", *entries], "bigrams", disable=None, leave=False)):
        queried = successors[: _MAX_RANK_PRODUCT // (rank + 1)]
        conditionals = _LOG_BASE ** np.array([model.prob([successor, word]) for successor in queried], float)
        ratios = conditionals / priors[: len(queried)]
        backoff = min(np.median(ratios), 1.0)
        for index in np.flatnonzero(ratios > 1.2 * backoff).tolist():
            bigram = keys[rank], keys[index]
            probability = float(priors[rank] * (conditionals[index] - backoff * priors[index]))
            bigrams[bigram] = probability
            if (digit_bigram := (numerals.get(bigram[0], bigram[0]), numerals.get(bigram[1], bigram[1]))) != bigram:
                bigrams[digit_bigram] = bigrams.get(digit_bigram, 0.0) + probability
    for word_key, digits in numerals.items():
        unigrams[digits] = unigrams.get(digits, 0.0) + unigrams[word_key]
    return NgramProbabilities(unigrams, bigrams)
