"""Detects replies that are not English, without flagging abbreviations or names."""

import re
import unicodedata
from pathlib import Path

from dashreply.phonetics.lexicon import Lexicon
from dashreply.text.tokeniser import SLOT, tokenise

_WORD_LIST_LINES = (Path(__file__).parents[1] / "data/foreign_words.txt").read_text("utf-8").splitlines()
_FOREIGN_WORDS = frozenset(word for line in _WORD_LIST_LINES if not line.startswith("#") for word in line.split())
_WORD = re.compile(r"\b[^\W\d_]+(?:'[^\W\d_]+)*\b")
_PRONOUNCEABLE = re.compile(r"(?=.*[aeiouy]).{4}|.*[^\0-\x7f]")  # excludes "brb", "omw" and "ttyl"


def is_foreign(text: str, lexicon: Lexicon) -> bool:
    """Return whether `text` shows evidence of another language. One out-of-vocabulary word is not sufficient."""
    text = unicodedata.normalize("NFKC", SLOT.sub(" ", text)).replace("’", "'")
    words = _WORD.findall(text.lower() if text.isupper() else text)
    # A capitalised word inside a sentence is a name, which is language-neutral.
    words = [word.lower() for index, word in enumerate(words) if not (index and word[0].isupper())]
    english_count = foreign_count = unknown_count = 0
    for word in words:
        if word in _FOREIGN_WORDS or not _is_latin(word):
            foreign_count += 1
        elif lexicon.has_word(word) or all(map(lexicon.has_word, tokenise(word).words)):
            english_count += 1
        elif _PRONOUNCEABLE.match(word):
            unknown_count += 1
    if foreign_count:
        return 2 * (foreign_count + unknown_count) >= english_count + 1
    return unknown_count > max(english_count, 1)


def _is_latin(word: str) -> bool:
    return word.isascii() or unicodedata.name(word[0], "").startswith("LATIN")
