"""A pronunciation dictionary, with letter-to-phone rules for out-of-vocabulary words."""

import re
from collections.abc import Iterator
from functools import lru_cache

from dashreply.bundle.tables import StringTable, Tables, find_key, hash_text
from dashreply.text.numerals import spell_number
from dashreply.text.resources import ENGLISH
from dashreply.text.tokeniser import WORD_CACHE_SIZE, Sentence

_CLASSES = [names.split() for names in ENGLISH["phones"]["classes"]]
GAP = 0  # the phone code of a slot marker, which has no pronunciation
PHONES = {name: code for code, name in enumerate((name for names in _CLASSES for name in names), 1)}
PHONE_CODES = len(PHONES) + 1
PHONE_CLASSES = bytes([GAP, *(code for code, names in enumerate(_CLASSES, 1) for _ in names)]).ljust(256, b"\0")
LETTER_WINDOWS = ((2, 3), (2, 2), (1, 1), (0, 0))  # letter counts before and after, the most specific first

_SEGMENT = re.compile(r"<\w+>|\d\d?(?=(?:\d\d)*(?!\d))|[^\W\d]+(?:'\w+)*")  # a marker, a digit pair or a word
_MAX_WORD_LENGTH = 32


def iter_letter_contexts(word: str, index: int) -> Iterator[str]:
    """Yield the substring around `word[index]` for each of LETTER_WINDOWS."""
    padded = f"^^{word}$$$"
    return (padded[index + 2 - before : index + 3 + after] for before, after in LETTER_WINDOWS)


class Lexicon:
    """A pronunciation is one byte for each phone. It has no word boundaries, which recognisers often misplace."""

    def __init__(self, tables: Tables) -> None:
        self._word_keys, self._word_phones = tables["words"].data, StringTable(tables, "phones")
        self._context_keys, self._letter_phones = tables["contexts"].data, StringTable(tables, "letter_phones")
        self.pronounce = lru_cache(WORD_CACHE_SIZE)(self._pronounce_text)

    def pronounce_sentence(self, sentence: Sentence) -> bytes:
        return b"".join(map(self.pronounce, sentence.written))

    def has_word(self, word: str) -> bool:
        return find_key(self._word_keys, hash_text(word)) is not None

    def _pronounce_text(self, text: str) -> bytes:
        return b"".join(map(self._pronounce_segment, _SEGMENT.findall(text.lower())))

    def _pronounce_segment(self, segment: str) -> bytes:
        if segment[0] == "<":
            return bytes([GAP])
        if segment.isdecimal():
            return b"".join(map(self._pronounce_segment, spell_number(int(segment)))) if segment != "00" else b""
        if (word_index := find_key(self._word_keys, hash_text(segment))) is not None:
            return self._word_phones.raw(word_index)
        word = segment.replace("'", "")[:_MAX_WORD_LENGTH]
        return b"".join([self._pronounce_letter(word, index) for index in range(len(word))])

    def _pronounce_letter(self, word: str, index: int) -> bytes:
        for context in iter_letter_contexts(word, index):
            if (rule_index := find_key(self._context_keys, hash_text(context))) is not None:
                return self._letter_phones.raw(rule_index)
        return b""
