"""Phase two: applies the longest matching rule at each token."""

import re
from collections.abc import Iterator
from itertools import pairwise

from dashreply.refinement.analysis import Message
from dashreply.refinement.disambiguation import Disambiguator
from dashreply.refinement.language_model import UNKNOWN, LanguageModel
from dashreply.refinement.rules import NO_NODE, Trie
from dashreply.refinement.tokens import Casing, classify_casing, copy_casing, is_sentence_initial, join_tokens
from dashreply.refinement.typos import TypoCorrector, is_suspect

_APOSTROPHES = "'’"
_QUOTATION = re.compile(r"^(?>.*?['‘’]_).*_\W*?['’]", re.DOTALL)
_MIN_ALL_CAPS_TOKENS = 4  # a shorter upper-case sentence may consist of codes, so all its tokens must be recognised
_MAX_COMMON_WORD_COST = 9.0
_MAX_REPETITIONS = 3


def get_casing(message: Message, index: int) -> Casing:
    token = message.tokens[index]
    return Casing.LOWER if token.islower() else classify_casing(token, is_sentence_initial(message.separators, index))


def _find_repetitions(message: Message, index: int) -> Iterator[int]:
    """Yield the indices of the nearest copies of the token at `index` that only spaces and copies separate from it."""
    separators, _, analyses = message
    for step in (-1, 1):
        for other in range(index + step, index + step * _MAX_REPETITIONS, step):
            if not 0 <= other < len(analyses) or analyses[other].candidates != analyses[index].candidates:
                break
            if separators[max(other, other - step)] != " ":
                break
            yield other


class SpellingCorrector:
    def __init__(
        self, word_rules: Trie, disambiguator: Disambiguator, model: LanguageModel, typos: TypoCorrector | None
    ) -> None:
        self._typos = typos
        self._rules, self._disambiguator, self._model = word_rules, disambiguator, model

    def correct_message(self, message: Message) -> str:
        """Return the text of `message` with the matching rules applied."""
        separators, tokens, end = list(message.separators), list(message.tokens), 0
        all_caps_indices = self._find_all_caps_tokens(message)
        has_quotation = _QUOTATION.search("_".join(separators)) is not None
        for index, analysis in enumerate(message.analyses):
            if index < end or not (
                analysis.candidates or analysis.phrase_node != NO_NODE or self._is_suspect(message, index)
            ):
                continue
            casing, all_caps = get_casing(message, index), index in all_caps_indices
            end, replacement = self._find_longest_match(message, index, Casing.LOWER if all_caps else casing)
            if replacement is None or (not replacement and end == len(tokens) and not any(tokens[:index])):
                continue  # no rule matches, or it would delete the last remaining token
            if not has_quotation:  # the apostrophe of 'em or comin' is removed with the elision
                separators[index] = separators[index].rstrip(_APOSTROPHES)
                separators[end] = separators[end].lstrip(_APOSTROPHES)
            elif separators[index].endswith(tuple(_APOSTROPHES)) or separators[end].startswith(tuple(_APOSTROPHES)):
                continue  # ambiguous between an elision and a quotation mark
            tokens[index] = replacement.upper() if all_caps else copy_casing(tokens[index], replacement, casing)
            tokens[index + 1 : end] = separators[index + 1 : end] = [""] * (end - index - 1)
            if not replacement:  # deleting a token also deletes one adjacent space
                side = index if separators[index] == " " else end
                separators[side] = separators[side].removeprefix(" ")
        return join_tokens(separators, tokens)

    def count_suspect_characters(self, message: Message) -> int:
        """Return the total length of the tokens of `message` that the typo corrector would examine."""
        return sum(len(token) for index, token in enumerate(message.tokens) if self._is_suspect(message, index))

    def _find_all_caps_tokens(self, message: Message) -> set[int]:
        """Return the indices of the tokens in upper-case sentences, except those that may consist of codes."""
        separators, tokens, analyses = message
        if not any(map(str.isupper, tokens)):
            return set()
        if len(tokens) >= _MIN_ALL_CAPS_TOKENS and "".join(tokens).isupper():
            return set(range(len(tokens)))
        starts = [index for index in range(len(tokens)) if is_sentence_initial(separators, index)]
        indices: set[int] = set()
        for start, end in pairwise([*starts, len(tokens)]):
            if end - start < 2 or not "".join(tokens[start:end]).isupper():
                continue
            if end - start >= _MIN_ALL_CAPS_TOKENS or all(
                analysis.candidates or self._is_common_word(analysis.word_id) for analysis in analyses[start:end]
            ):
                indices.update(range(start, end))
        return indices

    def _is_suspect(self, message: Message, index: int) -> bool:
        return self._typos is not None and is_suspect(message.analyses[index], self._model)

    def _is_common_word(self, word_id: int) -> bool:
        return word_id != UNKNOWN and self._model.get_cost(word_id) < _MAX_COMMON_WORD_COST

    def _find_longest_match(self, message: Message, index: int, casing: Casing) -> tuple[int, str | None]:
        """Return the end index of the longest match at `index` and its replacement, which is None for no match."""
        separators, tokens, analyses = message
        analysis, phrase_match = analyses[index], None
        node, end = analysis.phrase_node, index + 1
        while node != NO_NODE and end < len(tokens) and separators[end] == " " and not tokens[end][0].isupper():
            node, end = self._rules.find_node(analyses[end].folded + " ", node), end + 1
            if rule := self._rules.get_value(node):
                phrase_match = end, rule[0][0]
        if phrase_match:
            return phrase_match
        if self._typos and self._is_suspect(message, index):
            return index + 1, self._typos.correct_token(message, index, casing)
        if not analysis.casings & casing._value_:
            return index + 1, None
        if analysis.unambiguous:
            return index + 1, analysis.candidates[0].text
        candidate = self._disambiguator.select_candidate(message, index, casing)
        if candidate and analysis.folded.isalpha():  # a repeated word ("fr fr") is replaced only if all copies agree
            for other in _find_repetitions(message, index):
                if self._disambiguator.select_candidate(message, other, casing) != candidate:
                    return index + 1, None
        return index + 1, candidate.text if candidate else None
