"""Rewrites set phrases to canonical forms, so that the models need not learn every synonym of "a bit"."""

import re

from dashreply.text.resources import ENGLISH
from dashreply.text.tokeniser import PAUSE, Sentence

_CANONICAL_FORMS = {
    phrase.replace("_", " "): canonical.split("_")
    for canonical, phrases in ENGLISH["meaning"]["plain_forms"].items()
    for phrase in phrases.split()
}
_PHRASE = re.compile(f" ({'|'.join(sorted(_CANONICAL_FORMS, key=len, reverse=True))})(?= )")
_NOT_UNTIL_LATE = re.compile(r" not(?: \w+){1,5} until(?= later? )")  # means "late"


def canonicalise_phrases(sentence: Sentence) -> Sentence:
    """Return `sentence` with its set phrases rewritten, or the same object if it has none."""
    text = f" {' '.join(sentence.paused)} "
    edits = [
        (text.count(" ", 0, match.start()), match[0].count(" "), _CANONICAL_FORMS[match[1]])
        for match in _PHRASE.finditer(text)
    ]
    if not edits and (match := _NOT_UNTIL_LATE.search(text)):
        edits = [(text.count(" ", 0, match.start()), 1, []), (text.count(" ", 0, match.end()) - 1, 1, [])]
    if not edits:
        return sentence
    surface_forms = iter(sentence.written)
    tokens = [(word, "" if word == PAUSE else next(surface_forms)) for word in sentence.paused]
    for start, length, words in reversed(edits):
        tokens[start : start + length] = zip(words, words)
    new_words, new_surface_forms = zip(*[token for token in tokens if token[0] != PAUSE])
    return sentence._replace(words=new_words, written=new_surface_forms, paused=tuple([word for word, _ in tokens]))
