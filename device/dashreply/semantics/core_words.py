"""Reduces a message to the words that matter, so that "yeah, running late" equals "I'm running late."."""

from collections.abc import Sequence

from dashreply.text.resources import PhraseMatcher, get_word_set
from dashreply.text.stemmer import stem_word
from dashreply.text.tokeniser import PAUSE

_OPENERS, _CLOSERS = get_word_set("core", "openers"), get_word_set("core", "closers")
_SUBJECTS, _FUTURE_VERBS = PhraseMatcher("core", "subjects"), get_word_set("core", "future_verbs")
OPTIONAL_STEMS = frozenset(map(stem_word, get_word_set("core", "openers", "closers", "optional"))) | {PAUSE, "?"}


def get_core_words(words: Sequence[str]) -> Sequence[str]:
    """Return `words` without courtesies at either end, or a first-person subject that speech may drop."""
    start, end = 0, len(words)
    while start + 1 < end and words[start] in _OPENERS:
        start += 1
    while start + 1 < end and words[end - 1] in _CLOSERS:
        end -= 1
    core = words[start:end]
    if len(core) > 3 and (core[0], core[1]) == ("i", "will"):
        return core[2:] if core[2] in _FUTURE_VERBS or core[3] == "you" else core
    return core[_SUBJECTS.match_length(core, 0) :] if len(core) > 2 else core
