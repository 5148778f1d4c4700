"""Handles what a recogniser writes but nobody said: noise marks, masks, strays, sign-offs and decoder loops."""

import re
from collections.abc import Sequence

from dashreply.nbest.words import get_punctuation, get_words, set_punctuation
from dashreply.text.numerals import is_numeral
from dashreply.text.resources import PhraseMatcher, get_word_set
from dashreply.text.tokeniser import Token, strip_noise

SIGN_OFFS = PhraseMatcher("artefacts", "sign_offs")

_STRAYS = get_word_set("artefacts", "strays")
# "*******", "f***" and "sh*t" are masked words; "*cough*" and "*engine noise*" are noise marks.
_MASK = re.compile(r"(?<![\w*])(\*{2,}(?:ing|ed|er|s)?|[^\W\d_]{1,6}\*{2,}\w*|[^\W\d_]+(?:\*[^\W\d_]+)+)(?![\w*])")
_MAX_LOOP_PERIOD = 12  # words
_MAX_CODE_LENGTH = 8  # digits; "five five five" is a code, not a loop
_MIN_ECHO_LENGTH = 3  # words; "bye bye" and "I know, I know" are idioms


def strip_noise_marks(text: str) -> str:
    """Return `text` without noise marks. Masked words stay, so that no word between two of them is removed."""
    if "*" not in text:
        return strip_noise(text)
    masks = iter(_MASK.findall(text := text.replace("\0", " ")))
    return re.sub("\0", lambda _: next(masks), strip_noise(_MASK.sub("\0", text)))


def strip_masks(text: str) -> str:
    return _MASK.sub(" ", text) if "*" in text else text


def is_stray(words: Sequence[str], has_question_mark: bool) -> bool:
    """Return whether `words` are a recogniser's output for silence. "You?" is a reply."""
    return len(words) == 1 and words[0] in _STRAYS and not has_question_mark


def strip_sign_offs(tokens: list[Token]) -> list[Token]:
    """Return `tokens` without the subtitle sign-offs at their end."""
    end = len(tokens)
    for _, span_end in reversed(spans := SIGN_OFFS.find_spans(get_words(tokens))):
        if span_end == end:
            end = min(other_start for other_start, other_end in spans if other_end == span_end)
    return tokens[:end]


def is_loop(words: Sequence[str]) -> bool:
    """Return whether `words` repeat a few words many times, as Whisper does on noise."""
    vocabulary = set(words)
    return len(words) >= 3 * len(vocabulary) and (len(words) > _MAX_CODE_LENGTH or not all(map(is_numeral, vocabulary)))


def is_echo(words: Sequence[str]) -> bool:
    """Return whether `words` are one sentence written twice."""
    half = len(words) // 2
    return half >= _MIN_ECHO_LENGTH and words[:half] == words[half:] and not all(map(is_numeral, words))


def strip_repetitions(tokens: list[Token]) -> list[Token]:
    """Return the first period of `tokens`, or all of them if they are not periodic."""
    words = get_words(tokens)
    for period in range(1, min(len(words) // 2, _MAX_LOOP_PERIOD) + 1):
        if words[period:] == words[:-period]:
            return set_punctuation(tokens[:period], get_punctuation(tokens))
    return tokens
