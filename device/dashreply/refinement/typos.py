"""Corrects rare and unknown tokens that no rule covers, with a log-linear model learnt from a user's pairs."""

import math
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from dashreply.bundle.tables import Tables, hash_text
from dashreply.refinement.analysis import Message, TokenAnalysis
from dashreply.refinement.disambiguation import get_neighbour
from dashreply.refinement.language_model import UNKNOWN, LanguageModel
from dashreply.refinement.linear import Features, LinearModel
from dashreply.refinement.rules import Trie
from dashreply.refinement.tokens import Casing
from dashreply.refinement.typo_candidates import VOWELS, Proposal, ProposalGenerator, extract_rewrite

_TOKEN_LENGTHS = range(2, 21)
_MIN_TOKEN_COST = 11.5  # a more frequent word is taken as typed
_TYPICAL_COST, _TYPICAL_LENGTH = 10, 5  # centre the real-valued features
_WINDOW = 5  # tokens on each side that show how noisy the message is
_CACHE_SIZE = 128


class _Correction(NamedTuple):
    text: str
    word_ids: list[int]
    features: Features  # those that do not depend on the context


def is_suspect(analysis: TokenAnalysis, model: LanguageModel) -> bool:
    """Return whether `analysis` is of a rare or unknown word that has no rule and is not protected."""
    if not analysis.joinable or len(analysis.folded) not in _TOKEN_LENGTHS or analysis.folded.isdigit():
        return False
    return analysis.word_id == UNKNOWN or model.get_cost(analysis.word_id) > _MIN_TOKEN_COST


def _classify_letters(letters: str) -> str:
    return "".join(
        "a" if each in VOWELS else "b" if each.isalpha() else "0" if each.isdigit() else each for each in letters[:3]
    )


def _describe_edits(token: str, spelling: str) -> list[list[str]]:
    """Return the feature names of each edit that turns `token` into `spelling`."""
    source, target, edits = f"^{token}$", f"^{spelling}$", []
    for tag, start, end, target_start, target_end in SequenceMatcher(None, source, target).get_opcodes():
        if tag == "equal":
            continue
        old, new = source[start:end], target[target_start:target_end]
        left, right = source[start - 1], source[end : end + 1]
        is_repetition = not (old and new) and set(old + new) in ({left}, {right})
        edit, kind = f"{old}>{new}", f"{_classify_letters(old)}>{_classify_letters(new)} {is_repetition}"
        position = f"{left == '^'} {right == '$'} {left.isdigit()} {right.isdigit()}"
        edits.append([edit, f"{left}|{edit}", f"{edit}|{right}", kind, f"{kind} {position}", f"{tag} {is_repetition}"])
    return edits


class TypoFeatureExtractor:
    def __init__(self, tables: Tables, word_rules: Trie, model: LanguageModel) -> None:
        self._generator, self._model = ProposalGenerator(tables, word_rules, model), model
        self._generate_cached = lru_cache(_CACHE_SIZE)(self._generate_corrections)

    def extract_features(self, message: Message, index: int, casing: Casing) -> dict[str, Features]:
        """Return the features of each correction of the token at `index`."""
        model, analysis = self._model, message.analyses[index]
        previous_id, _ = get_neighbour(message, index - 1, index, model)
        next_id, _ = get_neighbour(message, index + 1, index + 1, model)

        def compute_association(word_ids: list[int]) -> float:
            """Return the pointwise mutual information of `word_ids` with the two neighbours."""
            left = model.get_cost(word_ids[0]) - model.get_cost(word_ids[0], previous_id)
            return left + model.get_cost(next_id) - model.get_cost(next_id, word_ids[-1])

        window = message.analyses[max(index - _WINDOW, 0) : index + _WINDOW + 1]
        names = [
            "bias",
            f"casing {casing.value}",
            f"cost {min(model.get_unigram_cost(analysis.folded), 30) // 1.5}",
            f"length {min(len(analysis.folded), 9)}",
            f"unknown {min(sum(each.word_id == UNKNOWN and each.joinable for each in window), 4)}",
            f"abbreviations {min(sum(each.unambiguous for each in window), 3)}",
        ]
        token_keys, token_association = [*map(hash_text, names)], compute_association([analysis.word_id])
        return {
            text: Features((compute_association(word_ids), token_association, *values), token_keys + keys)
            for text, word_ids, (values, keys) in self._generate_cached(analysis.folded)
        }

    def _generate_corrections(self, token: str) -> list[_Correction]:
        return [self._create_correction(token, proposal) for proposal in self._generator.generate_proposals(token)]

    def _create_correction(self, token: str, proposal: Proposal) -> _Correction:
        word_ids = [*map(self._model.find_word, proposal.text.split(" "))]
        edits, (source, target) = _describe_edits(token, proposal.spelling), extract_rewrite(token, proposal.spelling)
        cost = 0.0 if UNKNOWN in word_ids else self._model.compute_phrase_cost(word_ids) - _TYPICAL_COST
        values = (
            cost * (len(word_ids) == 1),
            cost * (len(word_ids) > 1),
            len(edits),
            10 * len(edits) / len(token),
            len(token) - _TYPICAL_LENGTH,
            3 * math.log1p(self._generator.get_rewrite_count(source, target)),
        )
        names = [
            proposal.sources,
            *proposal.sources.split(),
            f"{source}>>{target}",
            *(name for edit in edits for name in edit),
        ]
        return _Correction(proposal.text, word_ids, Features(values, [*map(hash_text, names)]))


class TypoCorrector:
    def __init__(self, tables: Tables, word_rules: Trie, model: LanguageModel) -> None:
        self._extractor, self._scorer = TypoFeatureExtractor(tables, word_rules, model), LinearModel(tables, "typo_")
        self._margin: float = tables["typo_margin"]

    def correct_token(self, message: Message, index: int, casing: Casing) -> str | None:
        """Return the correction of the suspect token at `index`, or None if no score exceeds the margin."""
        features = self._extractor.extract_features(message, index, casing)
        scores = {text: self._scorer.compute_score(each) for text, each in features.items()}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] > self._margin else None
