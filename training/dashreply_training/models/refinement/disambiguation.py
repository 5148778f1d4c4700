"""Fits the disambiguator on the ambiguous tokens of the pairs and on abbreviations injected into clean text."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from dashreply.bundle.tables import Tables
from dashreply.refinement.analysis import Analyser
from dashreply.refinement.disambiguation import extract_features, get_context
from dashreply.refinement.language_model import LanguageModel
from dashreply.refinement.spelling import get_casing
from dashreply.refinement.tokens import (
    classify_casing,
    copy_casing,
    fold_case,
    is_sentence_initial,
    join_tokens,
    split_tokens,
)
from dashreply_training.models.refinement.alignment import Alignment
from dashreply_training.models.refinement.linear import Choice, fit_linear_model
from dashreply_training.models.refinement.word_rules import WordRule

_MAX_EXAMPLES_PER_WORD = 1_200  # from clean text
_SYNTHETIC_PER_OBSERVED = 25
_L2_PENALTY = 0.5


class Example(NamedTuple):
    text: str
    token_index: int
    label: str
    weight: float = 1.0


def extract_examples(
    alignments: Iterable[Alignment], rules: Mapping[str, WordRule], weight: float
) -> Iterator[Example]:
    """Yield an example for each token of `alignments` that has an ambiguous rule."""
    for alignment in alignments:
        for index, raw, clean, _ in alignment.links:
            if raw in rules and not rules[raw].unambiguous:
                yield Example(alignment.raw, index, clean, weight)


def synthesise_examples(
    text: Iterable[str], rules: Mapping[str, WordRule], counts: Mapping[str, Counter[str]], weight: float, seed: int
) -> Iterator[Example]:
    """Yield the literal uses of ambiguous tokens in `text`, and their expansions abbreviated according to `counts`."""
    ambiguous = {raw: [*map(fold_case, rule.replacements)] for raw, rule in rules.items() if not rule.unambiguous}
    relevant_words = {*ambiguous, *(word for replacements in ambiguous.values() for word in replacements)}
    occurrences = defaultdict(list)
    for line in text:
        for index, word in enumerate(split_tokens(fold_case(line))[1]):
            if word in relevant_words:
                occurrences[word].append((line, index))
    rng = random.Random(seed)
    for raw, replacements in ambiguous.items():
        literal_uses = rng.sample(occurrences[raw], min(len(occurrences[raw]), _MAX_EXAMPLES_PER_WORD))
        yield from (Example(line, index, raw, weight) for line, index in literal_uses)
        # Without contrasting examples, synthetic ones would only teach that the token is always replaced.
        limit = _MAX_EXAMPLES_PER_WORD if len(replacements) > 1 else min(2 * len(literal_uses), _MAX_EXAMPLES_PER_WORD)
        for replacement in replacements:
            count = min(len(occurrences[replacement]), _SYNTHETIC_PER_OBSERVED * counts[raw][replacement], limit)
            for line, index in rng.sample(occurrences[replacement], count):
                separators, tokens = split_tokens(line)
                casing = classify_casing(tokens[index], is_sentence_initial(separators, index))
                tokens[index] = copy_casing(tokens[index], raw, casing)
                noisy = join_tokens(separators, tokens)
                yield Example(rng.choice([noisy, noisy.lower().rstrip(".?!")]), index, replacement, weight)


def fit_disambiguator(examples: Iterable[Example], analyser: Analyser, model: LanguageModel, margin: float) -> Tables:
    """Return the tables of the `refiner_context` section."""
    choices = []
    for text, index, label, weight in examples:
        message = analyser.analyse_message(text)
        if index >= len(message.tokens):
            continue
        analysis, casing = message.analyses[index], get_casing(message, index)
        replacements = [fold_case(candidate.text) for candidate in analysis.candidates]
        if analysis.casings & casing and label in (analysis.folded, *replacements):
            edits = extract_features(analysis, get_context(message, index, casing, model), model)
            choices.append(Choice(edits, [replacement == label for replacement in replacements], weight))
    return fit_linear_model(choices, _L2_PENALTY) | {"margin": margin}
