"""Splits a message into tokens and separators, and classifies and restores the casing of tokens."""

import re
from enum import IntFlag

_WORD = r"[\w\u0300-\u036f]++"
_CONNECTOR = r"['’\-/\\&+=*]|[.:,](?=\d)(?<=\d.)|\.(?=[a-z])|(?<=\b[A-Z])\.(?=[A-Z]\b)|\.(?=[A-Z]{2,3}\b)(?<=[A-Z]\.)"
# A link, an address, a tag, an amount, an emoticon or a compound is one token, so no word rule matches its parts.
_TOKEN = re.compile(
    rf"""(
        (?<!\S)[^\s:@/]*+(?::[^\s:@/]*+)?(?:@|/(?<=:/)|/(?<=\.\w\w/)|/(?<=\.\w\w\w/))\S++
      | (?:[@\#$£€₹/\\]|(?<!\w)(?:[:;=]-?|[-+]))?{_WORD}(?:(?:{_CONNECTOR}){_WORD})*+[%+\#/°]*+
    )""",
    re.VERBOSE,
)
_PLAIN_WORD = re.compile(r"[^\W_]++(?:'[^\W_]++)*+")
_SENTENCE_END = re.compile(r"[.!?…\n]")
_DIGIT_MASK = str.maketrans("123456789", "0" * 9)


class Casing(IntFlag):
    LOWER = 1
    SENTENCE = 2  # capitalised at the start of a sentence
    TITLE = 4  # capitalised elsewhere: probably a name
    UPPER = 8  # probably a code or an acronym


def split_tokens(text: str) -> tuple[list[str], list[str]]:
    """Return the separators and tokens of `text`. A separator precedes each token, and one follows the last."""
    parts = _TOKEN.split(text)
    return parts[::2], parts[1::2]


def join_tokens(separators: list[str], tokens: list[str]) -> str:
    return "".join(map(str.__add__, separators, tokens)) + separators[-1]


def fold_case(token: str) -> str:
    """Return `token` in lower case, with ASCII apostrophes."""
    return token.lower().replace("’", "'")


def mask_digits(word: str) -> str:
    """Return `word` with every digit replaced by 0, as in the models' training text."""
    return word if word.isalpha() else word.translate(_DIGIT_MASK)


def is_plain_word(word: str) -> bool:
    """Return whether `word` has only letters, digits and internal apostrophes."""
    return word.isalnum() or _PLAIN_WORD.fullmatch(word) is not None


def is_sentence_initial(separators: list[str], index: int) -> bool:
    return index == 0 or _SENTENCE_END.search(separators[index]) is not None


def classify_casing(token: str, sentence_initial: bool) -> Casing:
    if token[1:] != token[1:].lower():
        return Casing.UPPER
    if not token[0].isupper():
        return Casing.LOWER
    return Casing.SENTENCE if sentence_initial else Casing.TITLE


def copy_casing(token: str, replacement: str, casing: Casing) -> str:
    """Return `replacement` capitalised to match `token`, which has the given `casing`."""
    if casing is Casing.UPPER and token.isupper():
        return replacement.upper()
    if casing is Casing.LOWER or (casing is Casing.TITLE and len(token) == 1):
        return replacement
    return replacement[:1].upper() + replacement[1:]
