"""Removes stutters and false starts: "m-m-maria", "the lib- the library", "I I'm late"."""

import re
from collections.abc import Sequence

from dashreply.nbest.words import get_punctuation, get_words
from dashreply.semantics.analysis import AUXILIARIES, DETERMINERS, PERSONS
from dashreply.text.resources import get_word_set
from dashreply.text.tokeniser import Token

_NEVER_DOUBLED, _SUBORDINATORS = get_word_set("stutters", "never_doubled"), get_word_set("stutters", "subordinators")
_RESTARTABLE = get_word_set("meaning", "prepositions").union(
    AUXILIARIES, DETERMINERS, PERSONS, _NEVER_DOUBLED, get_word_set("stutters", "light_words")
)
# An onset is repeated before its word. One repetition with a vowel is a prefix or a compound: "re-read", "so-so".
_STUTTER = re.compile(
    r"(?i)(?<![\w-])(?:([a-z]{1,3})-(?:\1-)+(?=\1[a-z])|([b-df-hj-np-tv-z]{1,3}|[aiou])-(?=\2[a-z])|(?:i-)+(?=i\b(?!-)))"
)
_FRAGMENT_END = re.compile(r"[^\W\d_]-{1,2},?(?: |$)")
_MAX_RESTART_LENGTH = 4  # words


def strip_stutters(text: str) -> str:
    """Return `text` without the repeated onsets of words."""
    return _STUTTER.sub("", text) if "-" in text else text


def may_have_false_start(text: str, words: Sequence[str]) -> bool:
    """A prefilter for `strip_false_starts`, given `text` and its `words`."""
    if "-" in text and _FRAGMENT_END.search(text):
        return True
    return len(set(words)) < len(words) and any(_measure_repetition(words, start) for start in range(len(words)))


def strip_false_starts(tokens: list[Token]) -> list[Token]:
    """Return `tokens` without the broken-off words and repeated function words that the speaker restarted from."""
    tokens, index = list(tokens), 0
    while index < len(tokens):
        words = get_words(tokens)
        if _FRAGMENT_END.search(tokens[index][1]) and (start := _find_restart(words, index)) is not None:
            del tokens[start : index + 1]
            index = start
        elif (length := _measure_repetition(words, index)) and get_punctuation(tokens[: index + length]) in ("", ","):
            del tokens[index : index + length]
        else:
            index += 1
    return tokens


def _find_restart(words: Sequence[str], fragment_index: int) -> int | None:
    """Return the index from which the words after the fragment restart, or None ("pre- and post-op")."""
    following = words[fragment_index + 1 :]
    for length in range(min(fragment_index, _MAX_RESTART_LENGTH), 0, -1):
        start = fragment_index - length
        if words[start:fragment_index] == following[:length]:
            return start
    if following and following[0].startswith(words[fragment_index]):
        return fragment_index
    # The speaker may have changed a later word too: "I can't- I won't".
    starts = range(max(fragment_index - _MAX_RESTART_LENGTH, 0), fragment_index)
    return next((start for start in starts if following[:1] == [words[start]] and words[start] in PERSONS), None)


def _measure_repetition(words: Sequence[str], start: int) -> int:
    """Return the length of the function-word phrase at `start` that is repeated and then continued, or 0."""
    for length in range(1, min(_MAX_RESTART_LENGTH, (len(words) - start - 1) // 2) + 1):
        if words[start + length - 1] not in _RESTARTABLE:
            break
        if words[start : start + length] == words[start + length : start + 2 * length]:
            is_grammatical = words[start] not in _NEVER_DOUBLED if length == 1 else words[start - 1] in _SUBORDINATORS
            if not is_grammatical:
                return length
    return 0
