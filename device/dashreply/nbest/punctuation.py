"""Replaces spoken punctuation ("comma", "period") with its marks."""

from dashreply.nbest.words import get_punctuation, get_words, set_punctuation
from dashreply.semantics.analysis import DETERMINERS
from dashreply.text.resources import ENGLISH, get_word_set
from dashreply.text.tokeniser import Token

_MARKS = {tuple(name.split("_")): mark for name, mark in ENGLISH["punctuation"]["marks"].items()}
# "That" and "this" end a clause far more often than they precede one of these nouns.
_BEFORE_NOUN = get_word_set("punctuation", "before_noun").union(DETERMINERS - {"that", "this"})
_AFTER_NOUN = get_word_set("punctuation", "after_noun")
_ADJECTIVE_SUFFIXES = tuple(ENGLISH["punctuation"]["adjective_suffixes"].split())

TRIGGER_WORDS = frozenset(max(name, key=len) for name in _MARKS)


def apply_spoken_punctuation(tokens: list[Token]) -> list[Token]:
    """Return `tokens` with the name of each mark removed, and the mark attached to the preceding word."""
    words, edited, index = [*get_words(tokens), "", ""], tokens[:1], 1
    while index < len(tokens):
        name = next((name for name in _MARKS if tuple(words[index : index + len(name)]) == name), ())
        follows_adjective = words[index - 2] in ("a", "an") and words[index - 1].endswith(_ADJECTIVE_SUFFIXES)
        is_modified = (words[index - 1] in _BEFORE_NOUN or follows_adjective) and not get_punctuation(edited)
        if name and not is_modified and words[index + len(name)] not in _AFTER_NOUN:
            edited = set_punctuation(edited, _MARKS[name])
            index += len(name)
        else:
            edited.append(tokens[index])
            index += 1
    return edited
