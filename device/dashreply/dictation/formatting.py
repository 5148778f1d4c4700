"""Formats a message as a careful typist would: listed names, digits, capitals and closing punctuation."""

import re
from functools import lru_cache

from dashreply.bundle.tables import Tables, find_key, hash_text
from dashreply.nbest.hypotheses import Hypothesis
from dashreply.nbest.words import PUNCTUATION, join_words, split_words
from dashreply.semantics.analysis import AUXILIARIES, Mood
from dashreply.text.resources import PhraseMatcher, get_word_set
from dashreply.text.tokeniser import PAUSE, WORD_CACHE_SIZE

_QUESTION_STARTS = AUXILIARIES | get_word_set("meaning", "question_words")
_EXCLAMATIONS = PhraseMatcher("formatting", "not_questions")
_ABBREVIATIONS = get_word_set("formatting", "abbreviations")
_LOWER_CASE_WORD = re.compile(r"(?<![^\s\"(])[a-z]+(?=(?:'[a-z]+)?[.,;:!?\")]*(?:\s|$))")
_SENTENCE_START = re.compile(r"(?:^[\"(]?|([\w.]*)[.!?] )([a-z])(?![A-Z]|\w*[.@:/]\S)")


class Formatter:
    def __init__(self, tables: Tables) -> None:
        self._capitalised_keys, self._upper_case_keys = (
            tables["capitalised_words"].data,
            tables["upper_case_words"].data,
        )
        self.restore_case = lru_cache(WORD_CACHE_SIZE)(self._restore_case)

    def finish_text(self, text: str, hypothesis: Hypothesis) -> str:
        """Return `text`, a form of the message of `hypothesis`, with capitals and closing punctuation."""
        text = _SENTENCE_START.sub(_capitalise_sentence, self.capitalise_names(text).lstrip(PUNCTUATION + "- "))
        if text.count('"') == 1:  # Whisper closes quotations that it never opened
            text = text.replace('"', "")
        body = text.rstrip(PUNCTUATION + "- ")
        marks = text[len(body) :]
        if "?" in marks or "!" in marks:
            return body + ("?" if "?" in marks else "!")
        if not marks and not (body[-1].isalnum() or body[-1] in "%*)"):  # an emoji or a quotation ends the message
            return body
        return body + ("?" if _is_question(hypothesis) and "?" not in body else ".")

    def capitalise_names(self, text: str) -> str:
        """Return `text` with each lower-case word in the case that it has inside a sentence."""
        return _LOWER_CASE_WORD.sub(lambda match: self.restore_case(match[0]), text)

    def _restore_case(self, word: str) -> str:
        """Return the lower-case `word` in the case that it has inside a sentence."""
        key = hash_text(word)
        if find_key(self._capitalised_keys, key) is not None:
            return word.capitalize()
        return word if find_key(self._upper_case_keys, key) is None else word.upper()


def normalise_message(message: str) -> str:
    """Return `message` without fillers, and in lower case if the recogniser writes only capitals."""
    return join_words(split_words(message.lower() if message.isupper() else message))


def _capitalise_sentence(match: re.Match[str]) -> str:
    previous_word = (match[1] or "").lower()
    if "." in previous_word or previous_word in _ABBREVIATIONS:  # "p.m. today", "well... maybe"
        return match[0]
    return match[0][:-1] + match[2].upper()


def _is_question(hypothesis: Hypothesis) -> bool:
    """Return whether the word order of `hypothesis` is that of a question, which includes a polite request."""
    analysis, words = hypothesis.analysis, hypothesis.sentence.paused
    if analysis.opening == len(words):
        return False
    clause = [word for word in words[analysis.opening :] if word != PAUSE]
    if _EXCLAMATIONS.match_length(clause, 0):
        return False
    return analysis.mood is Mood.QUESTION or (clause[0] in _QUESTION_STARTS and analysis.mood is Mood.REQUEST)
