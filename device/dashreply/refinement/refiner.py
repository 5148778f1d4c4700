"""Runs spacing correction and spelling correction over a message."""

import re
from functools import cached_property
from typing import TYPE_CHECKING
from unicodedata import normalize

from dashreply.bundle.reader import Sections
from dashreply.refinement.analysis import Analyser, Message
from dashreply.refinement.boundaries import BoundaryModel
from dashreply.refinement.disambiguation import Disambiguator
from dashreply.refinement.hmm import SpacingHmm
from dashreply.refinement.language_model import LanguageModel
from dashreply.refinement.literals import EnglishLiterals, protect_matches
from dashreply.refinement.spacing import SpacingCorrector, SpacingSettings
from dashreply.refinement.spelling import SpellingCorrector
from dashreply.refinement.typos import TypoCorrector

if TYPE_CHECKING:
    from dashreply.refinement.spoken import SpeechFormatter

_MAX_PASSES = 8
_GUARANTEED_LENGTH = 2_000  # this prefix is refined even if the whole message exceeds _MAX_WORK
_MAX_WORK = 6_000  # per pass; the unit is one character searched by phase one
_WORK_PER_TOKEN = 0.16
_WORK_PER_CONTEXT = 1.6  # for each distinct context of an ambiguous token
_WORK_PER_DISTINCT_TOKEN = 0.2
_WORK_PER_TYPO_CHARACTER = 2.5
# Such as "A B 1 2", which is also how the spoken form writes a code.
_SPELT_CODE = re.compile(r"\b(?=(?:[A-Z] ){0,20}+\d\b)([A-Z\d](?:,? [A-Z\d]\b){3,}+)")
_JAMO = re.compile("[\uac00-\ud7a3]?[\u1100-\u11ff]+")


class Refiner:
    def __init__(self, sections: Sections) -> None:
        metadata, model = sections.tables("refiner"), LanguageModel(sections.tables("refiner_words"))
        settings = SpacingSettings(**metadata["spacing"])
        self.language: str = metadata["language"]
        self._literals = EnglishLiterals(model) if self.language.lower().partition("-")[0] == "en" else None
        self._supports_hangul = "HANGUL" in settings.scripts
        spacing_tables = sections.tables("refiner_spacing")
        hmm = SpacingHmm(spacing_tables)
        self._analyser = Analyser(sections.tables("refiner_rules"), model, hmm)
        self._spacing = SpacingCorrector(hmm, BoundaryModel(spacing_tables), model, settings)
        context_tables = sections.tables("refiner_context")
        disambiguator = Disambiguator(context_tables, model)
        typos = None
        if "typo_keys" in context_tables:  # only a refiner trained on enough pairs has these tables
            typos = TypoCorrector(context_tables, self._analyser.word_rules, model)
        self._spelling = SpellingCorrector(self._analyser.word_rules, disambiguator, model, typos)

    def correct_spacing(self, text: str) -> str:
        """Return `text` after phase one only: "lemme c" becomes "lem me c"."""
        text = self._compose_hangul(text)
        return self._spacing.correct_message(self._analyse_message(text)) or text

    def correct_spelling(self, text: str) -> str:
        """Return `text` after phase two only: "lem me c" becomes "let me see"."""
        return self._spelling.correct_message(self._analyse_message(self._compose_hangul(text)))

    def refine(self, text: str, spoken: bool = False) -> str:
        """Return `text` after both phases, iterated to a fixed point so that the method is idempotent."""
        versions = [self._compose_hangul(text)]
        for _ in range(_MAX_PASSES):
            refined = self._run_pass(versions[-1])
            if spoken:
                refined = self._speech.format_message(refined)
            if refined in versions:  # if rules form a cycle, its minimum is the same from every starting point
                return min(versions[versions.index(refined) :])
            versions.append(refined)
        return self._speech.format_message(versions[0]) if spoken else versions[0]

    @cached_property
    def _speech(self) -> SpeechFormatter:
        from dashreply.refinement.spoken import SpeechFormatter

        return SpeechFormatter(english=self._literals is not None)

    def _run_pass(self, text: str) -> str:
        remainder = ""
        if len(text) > _GUARANTEED_LENGTH and self._exceeds_work_limit(text):
            end = max(text.rfind(separator, 0, _GUARANTEED_LENGTH + 1) for separator in " \n") + 1
            text, remainder = text[:end], text[end:]
        message = self._analyse_message(text)
        respaced = self._spacing.correct_message(message)
        return self._spelling.correct_message(self._analyse_message(respaced) if respaced else message) + remainder

    def _exceeds_work_limit(self, text: str) -> bool:
        """Return whether a pass over `text` would exceed _MAX_WORK. It counts work, not time, to be deterministic."""
        work = 0.0
        for start in range(0, len(text), _GUARANTEED_LENGTH):
            message = self._analyser.analyse_message(text[start : start + _GUARANTEED_LENGTH])
            work += self._spacing.count_searched_characters(message)
            indices = [index for index, analysis in enumerate(message.analyses) if analysis.candidates]
            ambiguous = (index for index in indices if not message.analyses[index].unambiguous)
            contexts = {tuple(message.tokens[max(index - 1, 0) : index + 3]) for index in ambiguous}
            work += _WORK_PER_CONTEXT * len(contexts) + _WORK_PER_TOKEN * len(message.tokens)
            work += _WORK_PER_TYPO_CHARACTER * self._spelling.count_suspect_characters(message)
            work += _WORK_PER_DISTINCT_TOKEN * len(set(message.tokens))
            if work > _MAX_WORK:
                return True
        return False

    def _analyse_message(self, text: str) -> Message:
        message = self._analyser.analyse_message(text)
        if any(analysis.candidates or analysis.split_hint for analysis in message.analyses):
            protect_matches(_SPELT_CODE, text, message)
            if self._literals:
                self._literals.protect_tokens(text, message)
        return message

    def _compose_hangul(self, text: str) -> str:
        return _JAMO.sub(lambda match: normalize("NFC", match[0]), text) if self._supports_hangul else text
