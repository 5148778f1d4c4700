"""Parses alphanumeric codes and spelt words: "alpha bravo double seven", "k a r i", "AB-12"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dashreply.text.numerals.cardinals import PADDING, REPEAT_COUNTS, UNITS, VALUES, ZEROS, parse_cardinal
from dashreply.text.resources import ENGLISH
from dashreply.text.tokeniser import NUMBER, PAUSE, Sentence, Token, split_tokens

_ALPHABET = {word: word[0].upper() for word in ENGLISH["codes"]["alphabet"].split()}
_SEPARATORS: dict[str, str] = ENGLISH["codes"]["separators"]
_ALPHANUMERIC = re.compile(r"(?=.*\d)(?!\d+(?:st|nd|rd|th)$)[a-z\d]+(?:-\d+)*")
_MAX_CODE_LENGTH = 32  # tokens


class CodeSpan(NamedTuple):
    start: int
    end: int
    text: str


def find_codes(tokens: Sequence[Token]) -> list[CodeSpan]:
    """Return each maximal run of letters and digits in `tokens`. It may be a single word, such as "a" or "hotel"."""
    words = [*(word for word, _ in tokens), *PADDING]
    is_case_meaningful = any(not written.isupper() for _, written in tokens if written.isalnum())
    spans, start = [], 0
    while start < len(tokens):
        text, end, previous_symbols = "", start, ""
        while end < min(len(tokens), start + _MAX_CODE_LENGTH):
            separator = _SEPARATORS.get(words[end]) if text else None
            index = end + (separator is not None)
            symbols, symbols_end = _parse_symbols(tokens, words, index, is_case_meaningful)
            if not symbols or (words[end] == PAUSE and len(previous_symbols + symbols) > 2):  # "A, B", but not "12, 3"
                break
            text, end, previous_symbols = text + (separator or "") + symbols, symbols_end, symbols
        if text:
            spans.append(CodeSpan(start, end, text))
        start = max(end, start + 1)
    return spans


def find_sentence_codes(sentence: Sentence) -> list[CodeSpan]:
    """Return the codes of `sentence` as `find_codes` does, with spans in `sentence.words`."""
    tokens: list[Token] = []
    word_indices: list[int] = []
    forms = enumerate(sentence.written)
    for word in sentence.paused:
        index, written = (-1, "") if word == PAUSE else next(forms)
        word_tokens = split_tokens(written) if word == NUMBER else [(word, written)]
        tokens += word_tokens
        word_indices += [index] * len(word_tokens)
    word_indices.append(-2)
    return [
        CodeSpan(word_indices[start], word_indices[end - 1] + 1, text)
        for start, end, text in find_codes(tokens)
        # A part of a number, such as the "five" of "half past five", is no code.
        if word_indices[start - 1] != word_indices[start] and word_indices[end - 1] != word_indices[end]
    ]


def parse_letter(token: Token) -> str:
    """Return the upper-case letter that `token` is, or "". The tokeniser expands "k" and "u" to words."""
    written = token[1]
    return written.upper() if len(written) == 1 and written.isalpha() else ""


def _parse_symbols(tokens: Sequence[Token], words: list[str], index: int, is_case_meaningful: bool) -> tuple[str, int]:
    """Return the characters of a code that start at `index` and their end, or "" and `index`."""
    if index >= len(tokens):
        return "", index
    word, written = tokens[index]
    if word in REPEAT_COUNTS and words[index + 1] not in REPEAT_COUNTS:
        symbol, end = _parse_symbols(tokens, words, index + 1, is_case_meaningful)
        return (symbol * REPEAT_COUNTS[word], end) if len(symbol) == 1 else ("", index)
    if word in ZEROS and word != "o":
        return "0", index + 1
    if word in VALUES or words[index : index + 2] == ["a", "hundred"]:
        digits, end = parse_cardinal(words, index)
        return ("", index) if words[end] in UNITS else (digits, end)
    if _ALPHANUMERIC.fullmatch(word):
        return ("", index) if words[index + 1] in UNITS else (word.upper(), index + 1)
    if (word, words[index + 1]) == ("x", "ray"):
        return "X", index + 2
    if is_case_meaningful and 1 < len(written) <= 4 and written.isupper() and written.isalpha() and word != "okay":
        return written, index + 1  # "AB 12"
    if letter := parse_letter(tokens[index]):  # "b for bravo" and "b as in boy" are one letter
        if words[index + 1] == "for" and _ALPHABET.get(words[index + 2]) == letter:
            return letter, index + 3
        if words[index + 1 : index + 3] == ["as", "in"] and words[index + 3][:1].upper() == letter:
            return letter, index + 4
    symbol = letter or _ALPHABET.get(word, "")
    return symbol, index + bool(symbol)
