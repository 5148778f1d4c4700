"""Phonetic lookup in the driver's lists of contacts and places."""

import re
from functools import lru_cache
from typing import NamedTuple

from dashreply import limits
from dashreply.phonetics.confusions import Confusions
from dashreply.phonetics.lexicon import PHONES, Lexicon
from dashreply.phonetics.similarity import PhoneticScorer
from dashreply.semantics.analysis import FUNCTION_WORDS
from dashreply.text.resources import ENGLISH, get_word_set
from dashreply.text.sequences import count_common_ends
from dashreply.text.tokeniser import NUMBER, Sentence, strip_accents

_SPEAKABLE = re.compile(r"[^\W_]+(?:(?:['’.&-]|[.,]? | & )[^\W_]+)*")
_RESPELLINGS: dict[str, str] = ENGLISH["slots"]["respellings"]
_EXPANSIONS: dict[str, list[str]] = ENGLISH["slots"]["expansions"]
_NOT_FIRST_NAMES = (FUNCTION_WORDS - {"will", "may"}) | get_word_set("slots", "titles")
_LETTER_VOWELS = {letter: PHONES[name] for letter, name in ENGLISH["phones"]["letter_vowels"].items()}
_VOWELS = frozenset(code for name, code in PHONES.items() if name[0] in "AEIOU")
# The lexicon has IH or AH for the same reduced vowel in a last syllable: "Katherine", "Catherine".
_VOWEL_CLASS, _SCHWA = re.escape(bytes(sorted(_VOWELS))), bytes([PHONES["AH"]])
_REDUCED_VOWEL = re.compile(
    b"([%b][^%b]*)%b(?=[^%b]+\\Z)" % (_VOWEL_CLASS, _VOWEL_CLASS, re.escape(bytes([PHONES["IH"]])), _VOWEL_CLASS)
)
_RESCORED_COUNT = 8  # entries that the fast scorer passes to the learned one
_CHANCE_SIMILARITY, _MIN_SIMILARITY, _SIMILARITY_MARGIN = 0.6, 0.68, 0.08
_ONE_PHONE_SIMILARITY = 0.68  # the floor for a name that differs in one phone, whichever it is
_MAX_MATCHES = 3
_MAX_SPAN_LENGTH = 6  # words
_MAX_LENGTH = 40  # in letters, and in phones


class Match(NamedTuple):
    name: str
    similarity: float  # 1 for a homophone, 0 for chance similarity


class Gazetteer:
    """A list of names. In the list called "contacts", the first word of each name is an entry too."""

    def __init__(self, names: object, list_name: str, lexicon: Lexicon, confusions: Confusions) -> None:
        items = limits.check_list(names, list_name, limits.NAMES)
        texts = [limits.check_text(item, f"one of the {list_name}", limits.NAME_LENGTH) for item in items]
        entries = [" ".join(_SPEAKABLE.findall(text)) for text in texts]
        if list_name == "contacts":
            first_names = [name.split()[0].rstrip(",") for name in entries if " " in name]
            entries += [name for name in first_names if name.lower().rstrip(".") not in _NOT_FIRST_NAMES]
        self._lexicon, self._confusions = lexicon, confusions
        self._names_by_spelling = {name.casefold(): name for name in reversed(entries) if name}
        self._entries = [
            (name, phones)
            for name in reversed(self._names_by_spelling.values())
            for phones in dict.fromkeys([self._pronounce(name), self._pronounce(name, as_spelt=True)])
        ]
        self._names_by_phones = {phones: name for name, phones in reversed(self._entries) if phones}
        self._scorer = PhoneticScorer([phones for _, phones in self._entries] or [b""])
        self.find_matches = lru_cache(64)(self._find_matches)

    def __len__(self) -> int:
        return len(self._names_by_spelling)

    def find_exact_match(self, text: str) -> str | None:
        """Return the entry that is spelt as `text`, or else one that is pronounced as `text`."""
        return self._names_by_spelling.get(text.casefold()) or self._names_by_phones.get(self._pronounce(text))

    def find_spans(self, sentence: Sentence) -> list[tuple[int, int]]:
        """Return the spans of `sentence` that have the phones of an entry, and a content word at each end.

        A single word is left to the encoder's tags, unless it is a number: "seven eleven".
        """
        words, spans = sentence.words, []
        for start in range(len(words)):
            prefix = b""
            for last in (
                range(start, min(start + _MAX_SPAN_LENGTH, len(words))) if words[start] not in FUNCTION_WORDS else ()
            ):
                written = sentence.written[last].lower()
                is_candidate = words[last] not in FUNCTION_WORDS and (last > start or words[last] == NUMBER)
                if is_candidate and prefix + self._pronounce_word(written, is_last=True) in self._names_by_phones:
                    spans.append((start, last + 1))
                prefix += self._pronounce_word(written, is_last=False)
        return spans

    def _find_matches(self, text: str) -> tuple[Match, ...]:
        """Return the entries that sound most like `text`, best first. One with the same spelling wins a tie."""
        phones, same_spelling = self._pronounce(text), self._names_by_spelling.get(text.casefold())
        nearest = (-self._scorer.compute_similarities(phones)).argsort(kind="stable")[:_RESCORED_COUNT]
        scores = {same_spelling: 1.0} if same_spelling else {}
        for name, name_phones in map(self._entries.__getitem__, nearest):
            floor = _ONE_PHONE_SIMILARITY if len(phones) > 2 and _differ_in_one_phone(phones, name_phones) else 0
            scores[name] = max(scores.get(name, 0), floor, self._confusions.compute_similarity(phones, name_phones))
        threshold = max(_MIN_SIMILARITY, max(scores.values()) - _SIMILARITY_MARGIN)
        matches = [
            Match(name, round((score - _CHANCE_SIMILARITY) / (1 - _CHANCE_SIMILARITY), 6))
            for name, score in scores.items()
            if score >= threshold
        ]
        return tuple(sorted(matches, key=lambda match: -match.similarity)[:_MAX_MATCHES])

    def _pronounce(self, name: str, as_spelt: bool = False) -> bytes:
        words = strip_accents(name[:_MAX_LENGTH].lower()).removeprefix("the ").split()
        phones = [self._pronounce_word(word, 0 < index == len(words) - 1) for index, word in enumerate(words)]
        if as_spelt:
            phones = [self._respell_vowels(word, word_phones) for word, word_phones in zip(words, phones)]
        return b"".join(phones)[:_MAX_LENGTH]

    def _respell_vowels(self, word: str, phones: bytes) -> bytes:
        """Return `phones` with the vowels that most languages give the letters of an unknown `word`, as in "Devi"."""
        vowels = [_LETTER_VOWELS[letter] for letter in word if letter in _LETTER_VOWELS]
        if len(vowels) != sum(map(_VOWELS.__contains__, phones)) or self._lexicon.has_word(word):
            return phones
        return bytes(vowels.pop(0) if phone in _VOWELS else phone for phone in phones)

    def _pronounce_word(self, word: str, is_last: bool) -> bytes:
        expansions = _EXPANSIONS.get(word.rstrip(".,"))
        phones = self._lexicon.pronounce(expansions[is_last] if expansions else _RESPELLINGS.get(word, word))
        return _REDUCED_VOWEL.sub(lambda match: match[1] + _SCHWA, phones)


def _differ_in_one_phone(left: bytes, right: bytes) -> bool:
    return max(len(left), len(right)) - sum(count_common_ends(left, right)) <= 1
