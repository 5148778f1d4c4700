"""Context-free analysis of a token: its vocabulary entry, candidate replacements and possible spacing errors."""

import math
import re
from enum import IntEnum
from functools import lru_cache
from itertools import product
from typing import NamedTuple
from unicodedata import normalize

from dashreply.bundle.tables import Tables, hash_text
from dashreply.refinement.hmm import SpacingHmm
from dashreply.refinement.language_model import UNKNOWN, LanguageModel
from dashreply.refinement.rules import NO_NODE, LetterRules, Trie
from dashreply.refinement.tokens import Casing, fold_case, is_plain_word, split_tokens

_CACHE_SIZE = 2048
_MAX_WORD_LENGTH = 24
_ELONGATION = re.compile(r"([^\W\d])\1{2,}")
_MAX_ELONGATIONS = 3
_RARE_WORD_COST = 11.0
_RUN_ON_COMPOUND = re.compile(r"(?=.*[^\W\d_]{8}|[a-z]{2,}\d)[\w']++(?:(?:-|[:,](?=\d))[\w']++)++")


class Candidate(NamedTuple):
    text: str
    first_id: int  # language model ids of the first and last words of `text`
    last_id: int
    key: int  # hash of the token and `text`; seeds the disambiguator's feature hashes


class SplitHint(IntEnum):
    NONE = 0
    POSSIBLE = 1  # the token may be several words
    FUSED = 2  # the training pairs split this token, like "lemme"


class TokenAnalysis(NamedTuple):
    folded: str
    word_id: int
    joinable: bool = False  # whether the token may be a fragment of a word
    split_hint: SplitHint = SplitHint.NONE
    candidates: tuple[Candidate, ...] = ()  # most frequent first
    casings: int = 0  # mask of the casings in which the token may be replaced
    unambiguous: bool = False  # whether the single candidate applies in every context
    phrase_node: int = NO_NODE  # trie node of the phrase rules that start with this token


class Message(NamedTuple):
    separators: list[str]
    tokens: list[str]
    analyses: list[TokenAnalysis]


def create_candidate(token: str, replacement: str, model: LanguageModel) -> Candidate:
    folded = fold_case(replacement)
    words = folded.split(" ")
    return Candidate(replacement, model.find_word(words[0]), model.find_word(words[-1]), hash_text(f"{token}>{folded}"))


class Analyser:
    def __init__(self, rules: Tables, model: LanguageModel, hmm: SpacingHmm) -> None:
        self._hmm, self._min_hmm_gain = hmm, rules["least_gain"]
        self.word_rules, self._letter_rules, self._model = Trie(rules, "words"), LetterRules(rules), model
        self._min_word_length: int = rules["shortest"]
        self._max_correction_cost: float = rules["rarest"]
        self._analyse_cached = lru_cache(_CACHE_SIZE)(self._analyse_token)

    def analyse_message(self, text: str) -> Message:
        """Return the tokens of `text` with an analysis of each."""
        separators, tokens = split_tokens(text)
        cached, uncached = self._analyse_cached, self._analyse_token
        analyses = [cached(token) if len(token) <= _MAX_WORD_LENGTH else uncached(token) for token in tokens]
        return Message(separators, tokens, analyses)

    def _analyse_token(self, token: str) -> TokenAnalysis:
        model, rules = self._model, self.word_rules
        folded = token if token.islower() and token.isascii() else normalize("NFC", fold_case(token))
        word_id, node = model.find_word(folded), rules.find_node(folded + " ")
        rule = rules.get_value(node)
        node = node if node != NO_NODE and rules.has_children(node) else NO_NODE
        if rule:
            replacements, casings, unambiguous, fused = rule
            candidates = tuple(create_candidate(folded, replacement, model) for replacement in replacements)
            hint = SplitHint.FUSED if fused and not token.isupper() else SplitHint.NONE
            return TokenAnalysis(folded, word_id, False, hint, candidates, casings, unambiguous, node)
        if len(token) > 1 and token.isupper():
            return TokenAnalysis(folded, word_id)
        if not is_plain_word(folded):
            hint = SplitHint.POSSIBLE if _RUN_ON_COMPOUND.fullmatch(folded) else SplitHint.NONE
            return TokenAnalysis(folded, word_id, split_hint=hint)
        if word_id != UNKNOWN or model.is_rare_word(folded):
            hint = SplitHint.POSSIBLE if self._has_likelier_split(folded, word_id) else SplitHint.NONE
            return TokenAnalysis(folded, word_id, True, hint, phrase_node=node)
        if correction := self._correct_unknown_word(token, folded):
            candidates, casings = (create_candidate(folded, correction, model),), Casing.LOWER | Casing.SENTENCE
            return TokenAnalysis(folded, word_id, candidates=candidates, casings=int(casings), unambiguous=True)
        return TokenAnalysis(folded, word_id, True, SplitHint.POSSIBLE, phrase_node=node)

    def _correct_unknown_word(self, token: str, folded: str) -> str | None:
        """Return a correction of `token`, or None. Letter rules skip a capitalised token, which is probably a name."""
        if len(token) > _MAX_WORD_LENGTH or token[1:] != folded[1:]:
            return None
        return self._remove_elongation(folded) or (self._apply_letter_rules(folded) if token == folded else None)

    def _has_likelier_split(self, word: str, word_id: int) -> bool:
        """Return whether a rare `word` is less probable than two common words that spell it ("tome", "to me")."""
        model = self._model
        cost = model.rare_word_cost if word_id == UNKNOWN else model.get_cost(word_id)
        if cost < _RARE_WORD_COST:
            return False
        for offset in range(1, len(word)):
            left_id = model.find_word(word[:offset])
            if left_id == UNKNOWN or model.get_cost(left_id) >= _RARE_WORD_COST:
                continue
            right_id = model.find_word(word[offset:])
            if right_id != UNKNOWN and model.get_cost(left_id) + model.get_cost(right_id, left_id) < cost - 1:
                return True
        return False

    def _remove_elongation(self, word: str) -> str | None:
        """Return `word` with repeated letters collapsed to a known word ("tiiired") or abbreviation ("plsss")."""
        parts = _ELONGATION.split(word)
        if not 1 < len(parts) <= 2 * _MAX_ELONGATIONS + 1 or len(set(word)) == 1 or not word.isalpha():
            return None
        choices = [(part, part * 2) if index % 2 else (part,) for index, part in enumerate(parts)]
        spellings, rules = list(map("".join, product(*choices))), self.word_rules
        return self._select_spelling(spellings) or next(
            (spelling for spelling in spellings if rules.get_value(rules.find_node(spelling + " "))), None
        )

    def _apply_letter_rules(self, word: str) -> str | None:
        if len(word) < self._min_word_length or not word.isalpha():
            return None
        compute_cost, min_gain = self._hmm.compute_viterbi_cost, self._min_hmm_gain
        for spellings in self._letter_rules.generate_corrections(word):
            correction = self._select_spelling(spellings)
            if min_gain:  # the HMM test then also admits an unknown word, if the rule merged a stray letter into it
                correction = correction or next((text for text in spellings if 1 < len(text) < len(word)), None)
            if correction and (not min_gain or compute_cost(word) - compute_cost(correction) >= min_gain):
                return correction
        return None

    def _select_spelling(self, spellings: list[str]) -> str | None:
        """Return the most frequent of `spellings`, or None if its cost exceeds the maximum for a correction."""
        cost, best = min(((self._model.get_unigram_cost(text), text) for text in spellings), default=(math.inf, ""))
        return best if cost <= self._max_correction_cost else None
