"""Merges spelt letters into one word, so that "k a r i" is tagged and matched as "Kari"."""

from bisect import bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from dashreply.slots.slot_type import Span
from dashreply.text.codes import parse_letter
from dashreply.text.numerals.cardinals import REPEAT_COUNTS
from dashreply.text.resources import get_word_set
from dashreply.text.tokeniser import PAUSE, Sentence

_SPELLING_VERBS = get_word_set("slots", "spelling_verbs")
_SPELT_LOGIT = 4.0
_MIN_SPELLING_RATIO = 0.6  # above this, the word before the letters is the same name: "carrie, k a r i"
_MAX_INITIALISM_LENGTH = 3


class MergedSentence(NamedTuple):
    sentence: Sentence
    logits: Sequence[float]
    starts: Sequence[int]  # each word's index in the original sentence, and a final end offset

    def to_original(self, span: Span) -> Span:
        return Span(self.starts[span.start], self.starts[span.end])

    def from_original(self, span: Span) -> Span:
        return Span(bisect_right(self.starts, span.start) - 1, bisect_right(self.starts, span.end - 1))


def merge_spelt_letters(sentence: Sentence, logits: Sequence[float], is_place: bool) -> MergedSentence:
    """Return `sentence` and its word `logits` with each run of letters replaced by one word."""
    runs = find_letter_runs(sentence)
    if not runs:
        return MergedSentence(sentence, logits, range(len(sentence.words) + 1))
    paused, forms, starts, merged_logits = [], [], [], list[float]()
    index = run_end = 0
    for word in sentence.paused:
        if index >= run_end and word == PAUSE:
            paused.append(word)
        elif index >= run_end:
            run_end, letters = runs.get(index, (0, ""))
            is_initialism = len(letters) <= (_MAX_INITIALISM_LENGTH if is_place else 2)
            paused.append(f"{letters.lower()}*" if letters else word)  # "*" keeps "a n" from being a function word
            forms.append((letters if is_initialism else letters.title()) or sentence.written[index])
            merged_logits += [_SPELT_LOGIT] if letters else logits[index : index + 1]
            starts.append(index)
        index += word != PAUSE
    words = tuple(word for word in paused if word != PAUSE)
    merged = sentence._replace(words=words, written=tuple(forms), paused=tuple(paused))
    return MergedSentence(merged, merged_logits, [*starts, index])


def find_letter_runs(sentence: Sentence) -> dict[int, tuple[int, str]]:
    """Return the end and the letters of each run, by its start. A run includes a spoken form of the same name."""
    if [*map(len, sentence.written)].count(1) < 2:
        return {}
    words, letters = sentence.words, [*map(parse_letter, zip(sentence.words, sentence.written)), ""]
    runs, start, previous_end = {}, 0, 0
    while start < len(words):
        text, end = "", start
        while letters[end] or (end < len(words) and words[end] in REPEAT_COUNTS and letters[end + 1]):
            text += letters[end] or letters[end + 1] * (REPEAT_COUNTS[words[end]] - 1)
            end += 1
        if len(text) > 2 or (len(text) == 2 and not set(text) & set("AI")):
            if start - previous_end > 1 and words[start - 1] in _SPELLING_VERBS:
                start -= 2
            elif start > previous_end and len(text) > 2:
                start -= SequenceMatcher(None, words[start - 1], text.lower()).ratio() >= _MIN_SPELLING_RATIO
            runs[start], previous_end = (end, text), end
        start = max(end, start + 1)
    return runs
