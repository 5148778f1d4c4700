"""A prefilter for `find_contradiction`: keys computed at export exclude most replies without parsing them."""

from functools import lru_cache

from dashreply.semantics.analysis import TIMES, SentenceAnalysis
from dashreply.semantics.antonyms import ANTONYMS, get_antonyms
from dashreply.semantics.rules.hard import get_negated_words
from dashreply.text.stemmer import stem_word
from dashreply.text.tokeniser import NUMBER, WORD_CACHE_SIZE

_NEGATED_PREFIX, _TIME_KEY, _NUMBER_KEY = "!", "<day>", "<number>"
_ANSWER_KEYS = {1: "<yes>", -1: "<no>"}


def build_contradiction_keys(reply: SentenceAnalysis) -> str:
    """Return the stems, negated stems and category keys of `reply`, sorted and joined by spaces."""
    words = reply.vocabulary
    roots = [root for word in words for root in get_antonyms(word) if root not in ANTONYMS.get(word, ())]
    negated = [_NEGATED_PREFIX + stem_word(word) for word in (*get_negated_words(reply), *roots)]
    return " ".join(sorted({*map(stem_word, words), *negated, *_get_category_keys(reply, reply.answer)}))


def build_probe_keys(transcript: SentenceAnalysis) -> set[str]:
    """Return keys of which a reply must have at least one to contradict `transcript`."""
    keys = {*map(stem_word, get_negated_words(transcript)), *_get_category_keys(transcript, -transcript.answer)}
    return keys.union(*map(_get_word_probe_keys, transcript.vocabulary))


@lru_cache(WORD_CACHE_SIZE // 2)
def _get_word_probe_keys(word: str) -> tuple[str, ...]:
    return _NEGATED_PREFIX + stem_word(word), *map(stem_word, get_antonyms(word)), *([word] if word == "until" else ())


def _get_category_keys(analysis: SentenceAnalysis, answer: int) -> list[str]:
    keys = [_ANSWER_KEYS[answer]] if answer else []
    if NUMBER in analysis.vocabulary and not all(number.is_slot for number in analysis.sentence.numbers):
        keys.append(_NUMBER_KEY)
    return keys if TIMES.isdisjoint(analysis.vocabulary) else [*keys, _TIME_KEY]
