"""Fits every section of a refiner, for any language."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from dashreply.bundle.reader import Sections
from dashreply.bundle.tables import Tables, hash_text, pack_tables
from dashreply.refinement.analysis import Analyser
from dashreply.refinement.hmm import SpacingHmm
from dashreply.refinement.language_model import LanguageModel
from dashreply.refinement.refiner import Refiner
from dashreply.refinement.tokens import fold_case
from dashreply_training.models.refinement.alignment import (
    Alignment,
    align_pair,
    align_pairs,
    compute_similarity,
    merge_frequent_insertions,
)
from dashreply_training.models.refinement.boundaries import fit_boundary_weights
from dashreply_training.models.refinement.disambiguation import extract_examples, fit_disambiguator, synthesise_examples
from dashreply_training.models.refinement.hmm import fit_hmm
from dashreply_training.models.refinement.language import Language, Pair
from dashreply_training.models.refinement.language_model import (
    estimate_probabilities,
    interpolate_probabilities,
    pack_language_model,
    split_phrases,
)
from dashreply_training.models.refinement.letter_rules import Misspelling, extract_rules, pack_letter_rules
from dashreply_training.models.refinement.linear import Choice
from dashreply_training.models.refinement.spacing import fit_spacing_settings
from dashreply_training.models.refinement.trie import pack_trie
from dashreply_training.models.refinement.typos import extract_typo_choices, fit_typo_corrector, pack_generator
from dashreply_training.models.refinement.word_rules import CleanVocabulary, TokenUsage, WordRule, fit_word_rules

_LEXICON_WEIGHT = 0.5
_UNKNOWN_PROBABILITY_WITH_LEXICON = 0.01
_MARGIN = 0.7
_HALF_WEIGHT_PAIR_COUNT = 100  # this many user pairs halve the weight of the built-in examples
_MISSPELT_WORD_COUNT = 20_000
_OVERSAMPLED_WORD_COUNT = 2_000
_CORRECT_WORD_COUNT = 30_000
_MIN_TYPO_PAIR_COUNT = 200
_FOLD_COUNT = 3
_MAX_FOLD_PAIR_COUNT = 5_000


class _LetterRuleThresholds(NamedTuple):
    """The field names are keys of the `refiner_rules` section."""

    precision: float  # the minimum precision of a rule on the training words
    shortest: int  # the minimum length of a word that rules apply to
    rarest: float  # the maximum cost of a correction
    least_gain: float  # the minimum decrease in HMM cost; 0 disables the test


_WITH_LEXICON = _LetterRuleThresholds(0.75, 4, 13.5, 0.0)
_PAIRS_ONLY = _LetterRuleThresholds(0.6, 3, 20.0, 0.0)
_SYNTHETIC = _LetterRuleThresholds(0.1, 2, 20.0, 5.0)  # precision on synthetic errors is uninformative; the HMM decides


def fit_refiner(language: Language, pairs: Sequence[Pair], text: Sequence[str], seed: int) -> dict[str, bytes]:
    """Return the refiner's sections. The user's `pairs` and `text` take precedence over the data in `language`."""
    with threadpool_limits(1), tqdm(total=6, desc="refiner", disable=None, leave=False) as progress:
        trainer = _Trainer(language, pairs, text, seed)
        for step in (
            trainer.fit_language_model,
            trainer.fit_spacing,
            trainer.fit_rules,
            trainer.fit_disambiguator,
            trainer.fit_typo_corrector,
            trainer.prune_fused_tokens,
        ):
            step()
            progress.update()
    return trainer.pack_sections()


class _Trainer:
    def __init__(self, language: Language, pairs: Sequence[Pair], text: Sequence[str], seed: int) -> None:
        self._language, self._seed, self._pairs, self._user_text = language, seed, pairs, text
        known_links = defaultdict(set)
        for entry in language.abbreviations:
            known_links[entry.raw].add(fold_case(entry.clean))
        self._user_alignments = merge_frequent_insertions(align_pairs(pairs, known_links))
        self._built_in_alignments = [align_pair(*pair, known_links) for pair in language.pairs]
        user_usage, self._built_in_usage = TokenUsage(self._user_alignments), TokenUsage(self._built_in_alignments)
        self._text = [*language.text, *text]
        clean_lines = [*self._text, *(pair.clean for pair in (*language.pairs, *pairs))]
        vocabulary = CleanVocabulary(clean_lines)
        vocabulary.update_casing(CleanVocabulary([*text, *(pair.clean for pair in pairs)]))
        self._phrases = [phrase for line in clean_lines for phrase in split_phrases(line)]
        self._word_counts = Counter(word for phrase in self._phrases for word in phrase)
        self._word_rules = fit_word_rules(user_usage, self._built_in_usage, vocabulary, language)
        self._fused_tokens = {
            raw: partial
            for raw, (partial, clean) in (self._built_in_usage.splits | user_usage.splits).items()
            if (rule := self._word_rules.get(raw)) and rule.unambiguous and fold_case(rule.replacements[0]) == clean
        }
        self._tables: dict[str, Tables] = {}

    def pack_sections(self) -> dict[str, bytes]:
        return {f"{name}.msgpack": pack_tables(tables) for name, tables in self._tables.items()}

    def fit_language_model(self) -> None:
        language, counts = self._language, self._word_counts
        # Phase one must be able to produce partial forms such as "lem me".
        partial_phrases = (partial.split() for partial in self._fused_tokens.values() for _ in range(3))
        probabilities = replace(
            estimate_probabilities([*self._phrases, *partial_phrases]),
            blocked=frozenset(hash_text(word) for word in counts if language.is_profane(word)),
        )
        unknown_probability = (sum(count == 1 for count in counts.values()) + 1) / (counts.total() + 2)  # Good-Turing
        if language.lexicon:
            components = (probabilities, 1 - _LEXICON_WEIGHT), (language.lexicon, _LEXICON_WEIGHT)
            probabilities = interpolate_probabilities(*components)
            unknown_probability = _UNKNOWN_PROBABILITY_WITH_LEXICON
        self._tables["refiner_words"] = pack_language_model(probabilities, unknown_probability, self._seed)
        self._model = LanguageModel(self._tables["refiner_words"])

    def fit_spacing(self) -> None:
        alignments = (*self._user_alignments, *self._built_in_alignments)
        phrases = [*self._phrases, *(phrase for each in alignments for phrase in split_phrases(each.partial))]
        has_lexicon = self._language.lexicon is not None
        settings = fit_spacing_settings(self._phrases, has_lexicon, self._user_alignments)
        weights = np.zeros(0, np.int8)
        if settings.gap_weight:
            weights = fit_boundary_weights([*phrases, *self._misspell_phrases()], self._seed)
        self._tables["refiner_spacing"] = fit_hmm(phrases, 3 if has_lexicon else 1) | {"gap_weights": weights}
        self._tables["refiner"] = {"language": self._language.tag, "spacing": asdict(settings)}

    def _misspell_phrases(self) -> list[list[str]]:
        misspell, rng = self._language.misspell_word, random.Random(self._seed)
        if not misspell:
            return []
        return [[misspell(word, rng) if rng.random() < 0.3 else word for word in phrase] for phrase in self._phrases]

    def fit_rules(self) -> None:
        model, counts, rng = self._model, self._word_counts, random.Random(self._seed)
        errors = {(raw, fold_case(rule.replacements[0])) for raw, rule in self._word_rules.items() if not counts[raw]}
        errors |= {error for alignment in self._user_alignments for error in _find_misspelt_segments(alignment)}
        by_frequency = [word for word, _ in counts.most_common() if word.isalpha()]
        if misspell := self._language.misspell_word:
            sample = [*by_frequency[:_MISSPELT_WORD_COUNT], *by_frequency[:_OVERSAMPLED_WORD_COUNT] * 3]
            synthetic = ((misspell(word, rng), word) for word in sample)
            errors |= {(raw, word) for raw, word in synthetic if model.get_unigram_cost(raw) == math.inf}
        thresholds = _WITH_LEXICON if self._language.lexicon else _SYNTHETIC if misspell else _PAIRS_ONLY
        rules = extract_rules(
            sorted(error for error in errors if all(map(str.isalpha, error)) and compute_similarity(*error) >= 0.5),
            by_frequency[-_CORRECT_WORD_COUNT:],  # the rarest words best approximate correct words unseen in training
            lambda word: model.get_unigram_cost(word) <= thresholds.rarest,
            thresholds.precision,
        )
        self._tables["refiner_rules"] = pack_letter_rules(rules) | thresholds._asdict()
        self._pack_word_rules()

    def fit_disambiguator(self) -> None:
        rules = self._word_rules
        weight = _HALF_WEIGHT_PAIR_COUNT / (_HALF_WEIGHT_PAIR_COUNT + len(self._user_alignments))
        examples = [
            *extract_examples(self._user_alignments, rules, 1.0),
            *extract_examples(self._built_in_alignments, rules, 2 * weight),
            *synthesise_examples(self._text, rules, self._built_in_usage.targets, weight, self._seed),
        ]
        self._tables["refiner_context"] = fit_disambiguator(
            examples, self._create_analyser(), self._model, _MARGIN * weight
        )

    def fit_typo_corrector(self) -> None:
        """Fit the typo corrector by cross-validation, so that its examples are as unfamiliar as new messages."""
        pair_count = len(self._pairs)
        if pair_count < _MIN_TYPO_PAIR_COUNT or not self._tables["refiner"]["spacing"]["gated"]:
            return
        choices: list[Choice] = []
        for fold in range(_FOLD_COUNT):
            start, end = pair_count * fold // _FOLD_COUNT, pair_count * (fold + 1) // _FOLD_COUNT
            trainer = _Trainer(self._language, [*self._pairs[:start], *self._pairs[end:]], self._user_text, self._seed)
            trainer.fit_language_model()
            trainer.fit_spacing()
            trainer.fit_rules()
            held_out = self._user_alignments[start:end][:_MAX_FOLD_PAIR_COUNT]
            choices += extract_typo_choices(
                held_out, trainer._pack_generator(), trainer._create_analyser(), trainer._model
            )
        self._tables["refiner_context"] |= fit_typo_corrector(choices, self._pack_generator())

    def _pack_generator(self) -> Tables:
        return pack_generator(self._word_counts, self._user_alignments, self._language)

    def _create_analyser(self) -> Analyser:
        return Analyser(self._tables["refiner_rules"], self._model, SpacingHmm(self._tables["refiner_spacing"]))

    def prune_fused_tokens(self) -> None:
        """Keep a token marked as fused only if phase one splits it as the pairs do; otherwise its word rule applies."""
        refiner = Refiner(Sections().with_sections(self.pack_sections()))
        self._fused_tokens = {
            raw: partial for raw, partial in self._fused_tokens.items() if refiner.correct_spacing(raw) == partial
        }
        self._pack_word_rules()

    def _pack_word_rules(self) -> None:
        rules: dict[str, WordRule] = {}
        for raw, rule in self._word_rules.items():
            rules[f"{raw} "] = rule._replace(fused=raw in self._fused_tokens)
            if raw in self._fused_tokens and self._fused_tokens[raw] != fold_case(rule.replacements[0]):
                rules[f"{self._fused_tokens[raw]} "] = rule
        self._tables["refiner_rules"] |= pack_trie("words", rules)


def _find_misspelt_segments(alignment: Alignment) -> list[Misspelling]:
    """Return the misspellings in `alignment` that appear only after its spacing is corrected."""
    respaced = [link for link in alignment.links if link.partial != link.raw]
    return [
        (raw, clean)
        for link in respaced
        for raw, clean in zip(link.partial.split(), link.clean.split())
        if raw != clean
    ]
