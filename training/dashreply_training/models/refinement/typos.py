"""Fits the typo corrector. Its examples must come from pairs that the rules and the vocabulary have not seen."""

from collections import Counter
from collections.abc import Iterable, Iterator

from dashreply.bundle.tables import StringTable, Tables
from dashreply.refinement.analysis import Analyser
from dashreply.refinement.language_model import LanguageModel
from dashreply.refinement.spelling import get_casing
from dashreply.refinement.typo_candidates import MAX_REWRITE_LENGTH, compute_skeleton, extract_rewrite
from dashreply.refinement.typos import TypoFeatureExtractor, is_suspect
from dashreply_training.models.refinement.alignment import Alignment
from dashreply_training.models.refinement.language import Language
from dashreply_training.models.refinement.linear import Choice, fit_linear_model

_MAX_WORDS = 30_000
_ALPHABET_SIZE = 27
_MIN_REWRITE_COUNT = 2
_UNREACHABLE_WEIGHT = 0.3  # of a misspelt token whose correction was not proposed: replacing it loses little
_MIN_CORRECTIONS = 20
_L2_PENALTY = 1.0
_MARGIN = 0.0


def pack_generator(word_counts: Counter[str], alignments: Iterable[Alignment], language: Language) -> Tables:
    """Return the tables of ProposalGenerator: an index of `word_counts`, and the rewrites seen in `alignments`."""
    words = [word for word, _ in word_counts.most_common(_MAX_WORDS) if word.replace("'", "").isalpha()]
    entries = sorted((compute_skeleton(word.replace("'", "")), word) for word in words)
    letter_counts = Counter("".join(words).replace("'", ""))
    errors = {(link.raw, link.clean) for alignment in alignments for link in alignment.links}
    errors |= {(entry.raw, entry.clean.lower()) for entry in language.abbreviations}
    counts = Counter(extract_rewrite(raw, clean) for raw, clean in errors if raw.isalpha() and clean not in ("", raw))
    rewrites: dict[str, dict[str, int]] = {}
    for (source, target), count in sorted(counts.items()):
        if count >= _MIN_REWRITE_COUNT and len(source) <= MAX_REWRITE_LENGTH and len(target) <= MAX_REWRITE_LENGTH + 2:
            rewrites.setdefault(source, {})[target] = count
    return {
        **StringTable.pack("typo_skeletons", (skeleton for skeleton, _ in entries)),
        **StringTable.pack("typo_words", (word for _, word in entries)),
        "typo_alphabet": "".join(sorted(letter for letter, _ in letter_counts.most_common(_ALPHABET_SIZE))),
        "typo_rewrites": rewrites,
        "typo_open_vocabulary": language.lexicon is None,
    }


def extract_typo_choices(
    alignments: Iterable[Alignment], generator_tables: Tables, analyser: Analyser, model: LanguageModel
) -> Iterator[Choice]:
    """Yield a choice for each suspect token of `alignments`."""
    extractor = TypoFeatureExtractor(generator_tables, analyser.word_rules, model)
    for alignment in alignments:
        message = analyser.analyse_message(alignment.raw)
        for index, raw, clean, _ in alignment.links:
            if " " not in raw and is_suspect(message.analyses[index], model):
                features = extractor.extract_features(message, index, get_casing(message, index))
                weight = 1.0 if clean == raw or clean in features else _UNREACHABLE_WEIGHT
                yield Choice([*features.values()], [text == clean for text in features], weight)


def fit_typo_corrector(choices: list[Choice], generator_tables: Tables) -> Tables:
    """Return the tables of TypoCorrector, or none if `choices` have too few corrections to learn from."""
    if sum(any(choice.labels) for choice in choices) < _MIN_CORRECTIONS:
        return {}
    return generator_tables | fit_linear_model(choices, _L2_PENALTY, "typo_") | {"typo_margin": _MARGIN}
