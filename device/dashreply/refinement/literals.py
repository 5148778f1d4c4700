"""Protects codes, quantities, units and names that only context distinguishes from abbreviations, as in "gate b4"."""

import re
import tomllib
from collections.abc import Iterator
from string import Template

from dashreply.refinement.analysis import Message, TokenAnalysis, create_candidate
from dashreply.refinement.language_model import UNKNOWN, LanguageModel
from dashreply.refinement.tokens import Casing
from dashreply.text.resources import DATA_DIRECTORY

_MAX_MODIFIERS = 2  # between a quantity and its plural noun
_MAX_NOMINAL_COST = 0.9  # of a noun or adjective after a determiner, relative to its unigram cost
_NON_VERB_MARGIN = 3.5  # by which a word that is not a verb must be likelier after a determiner than after a modal
_MODAL_CLITICS = ("'ll", "'d")
_NOUN_PHRASE_MARGIN = 5.5  # by which the previous word must favour the replacement over a number
_NUMBER_PAIR_MARGINS = {"4": 2.4}  # lower for "for", which often precedes a number


def _find_captured_tokens(pattern: re.Pattern[str], text: str, message: Message) -> Iterator[range]:
    """Yield, for each match of `pattern` in `text`, the indices of the tokens that start in its last capture group."""
    separators, tokens, _ = message
    index, offset = 0, len(separators[0])
    for match in pattern.finditer(text):
        start, end = match.span(match.lastindex or 0)
        first_index = index
        while index < len(tokens) and offset < end:
            first_index += offset < start
            offset += len(tokens[index]) + len(separators[index + 1])
            index += 1
        yield range(first_index, index)


def _protect_token(message: Message, index: int) -> None:
    analysis = message.analyses[index]
    if analysis.candidates or analysis.split_hint or analysis.joinable:
        message.analyses[index] = TokenAnalysis(analysis.folded, analysis.word_id)


def protect_matches(pattern: re.Pattern[str], text: str, message: Message) -> None:
    """Clear, in place, the candidates and split hints of the tokens of `message` that `pattern` captures."""
    for indices in _find_captured_tokens(pattern, text, message):
        for index in indices:
            _protect_token(message, index)


class EnglishLiterals:
    def __init__(self, model: LanguageModel) -> None:
        data = tomllib.loads((DATA_DIRECTORY / "verbatim.toml").read_text("utf-8"))
        word_lists = {name: f"(?:{'|'.join(words.split())})" for name, words in data["words"].items()}

        def compile_pattern(source: str) -> re.Pattern[str]:
            expanded = Template(source).safe_substitute(word_lists)
            return re.compile(rf"\b(?=\w)(?:{expanded})", re.IGNORECASE | re.VERBOSE)

        self._literal_pattern = compile_pattern("|".join(data["literals"].values()))
        self._series_pattern = compile_pattern("|".join(data["series"].values()))
        calendar_words = f"{data['words']['weekday']} {data['words']['month']}".split()
        self._calendar_names = {
            word: next(name for name in calendar_words if name[:3] == word[:3]).title() for word in calendar_words
        }
        self._irregular_plurals = frozenset(data["words"]["irregular_plural"].split())
        self._model = model
        self._determiner_ids = [*map(model.find_word, data["words"]["determiner"].split())]
        self._modal_ids = [*map(model.find_word, data["words"]["modal"].split())]

    def protect_tokens(self, text: str, message: Message) -> None:
        """Clear, in place, the candidates of literal tokens, and resolve each series of weekdays or months."""
        original = list(message.analyses)
        protect_matches(self._literal_pattern, text, message)
        for index, analysis in enumerate(message.analyses):
            if analysis.candidates and (
                self._is_quantity(message, index) if analysis.folded.isdigit() else self._is_modifier(message, index)
            ):
                _protect_token(message, index)
        for indices in _find_captured_tokens(self._series_pattern, text, message):
            self._resolve_series(message, original, indices)

    def _resolve_series(self, message: Message, original: list[TokenAnalysis], indices: range) -> None:
        """Expand every abbreviation of a series such as "Sat or Sun", if the refiner has a rule for one of them."""
        names = {index: name for index in indices if (name := self._calendar_names.get(original[index].folded))}
        replacements = {candidate.text.title() for index in names for candidate in original[index].candidates}
        if replacements.isdisjoint(names.values()):
            return
        for index, name in names.items():
            folded, word_id = original[index].folded, original[index].word_id
            if folded != name.lower():
                candidates = (create_candidate(folded, name, self._model),)
                message.analyses[index] = TokenAnalysis(
                    folded, word_id, candidates=candidates, casings=~Casing(0), unambiguous=True
                )

    def _is_modifier(self, message: Message, index: int) -> bool:
        """Return whether the word at `index` resembles a modal contraction but precedes a noun: "shell station"."""
        separators, _, analyses = message
        analysis = analyses[index]
        if analysis.unambiguous or not all(text.endswith(_MODAL_CLITICS) for text, *_ in analysis.candidates):
            return False
        if index + 1 == len(analyses) or separators[index + 1] != " " or analyses[index + 1].candidates:
            return False
        next_id = analyses[index + 1].word_id
        verb_cost = self._get_min_cost(next_id, self._modal_ids)
        return verb_cost - self._get_min_cost(next_id, self._determiner_ids) > _NON_VERB_MARGIN

    def _is_quantity(self, message: Message, index: int) -> bool:
        """Return whether the digit at `index` can count what follows it, as in "2 work days" or "take 4 2 times"."""
        separators, _, analyses = message
        following: list[TokenAnalysis] = []
        for next_index in range(index + 1, min(index + _MAX_MODIFIERS + 2, len(analyses))):
            if separators[next_index] != " ":
                break
            following.append(analyses[next_index])
        if following and following[0].folded.isdigit():
            margin = _NUMBER_PAIR_MARGINS.get(analyses[index].folded, _NOUN_PHRASE_MARGIN)
        elif self._is_plural_noun_phrase(following):
            margin = _NOUN_PHRASE_MARGIN
        else:
            return False
        model, analysis = self._model, analyses[index]
        previous_id = model.boundary_id
        if index and separators[index].isspace():
            previous = analyses[index - 1]
            previous_id = previous.candidates[0].last_id if previous.unambiguous else previous.word_id
        replacement_cost = model.get_cost(analysis.candidates[0].first_id, previous_id)
        return model.get_cost(analysis.word_id, previous_id) - replacement_cost < margin

    def _is_plural_noun_phrase(self, analyses: list[TokenAnalysis]) -> bool:
        for analysis in analyses:
            if not self._is_nominal(analysis.word_id):
                return False
            word = analysis.folded
            if word in self._irregular_plurals or (word.endswith("s") and not word.endswith(("ss", "us", "'s"))):
                return True
        return False

    def _is_nominal(self, word_id: int) -> bool:
        """Return whether `word_id` is frequent enough after a determiner to be a noun or an adjective."""
        if word_id == UNKNOWN:
            return False
        return self._get_min_cost(word_id, self._determiner_ids) - self._model.get_cost(word_id) < _MAX_NOMINAL_COST

    def _get_min_cost(self, word_id: int, previous_ids: list[int]) -> float:
        return min(self._model.get_cost(word_id, previous_id) for previous_id in previous_ids)
