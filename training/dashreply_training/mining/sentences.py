"""Splits a message into sentences, and removes emoticons, emoji and laughter."""

import re
import unicodedata

from dashreply.text.numerals import VALUES
from dashreply_training.mining.word_lists import build_alternation, get_word_list

# Anonymised logs have these placeholders. Any value of the right type yields the same slot.
_PLACEHOLDER_VALUES = {
    "#": "25",
    "d": "25",
    "decimal": "25",
    "number": "25",
    "time": "6:30",
    "day": "Friday",
    "date": "Friday",
    "money": "$25",
    "name": "Sarah",
    "place": "Denver",
}
_PLACEHOLDER = re.compile(f"<({'|'.join(_PLACEHOLDER_VALUES)})>", re.IGNORECASE)
_HOMOGLYPHS = str.maketrans("’‘ʼ`“”–。", "''''\"\"-.")
_CATEGORY_REPLACEMENTS = {"So": "\n", "Sk": "", "Cf": "", "Mn": "", "Me": ""}  # "So" includes emoji
_PUNCTUATION_RUN = re.compile(r"[.!?]{4,}")
_LONG_WORD = re.compile(r"(\S{60})\S+")  # truncated, so that later searches take linear time

# Masked before splitting: a "?" or ".." inside a link would make its remainder a separate sentence.
_LINK = re.compile(r"(?<!\S)\S*?(?:://|\w@\w|\.[^\W\d]+[/?])\S*[\w/]")
_EMOTICON = re.compile(
    r"(?:[:;=]['-]?[()*]+|[:;=]-?[DPpOoXx/|]+(?!\S)|\(-?:|\):|<3+|\^[_.]?\^|-[_.]-|>[_.]?<| (?:[xX]D|x+|xoxo)$)(?!\d)"
)
_LAUGH = r"a?(?:h+a+){2,}[hsz]?|ha(?: ha)+|(?:h+e+){2,}h?|hee+|heh|l+o+l+[sz]?|rofl"
_LAUGHTER = re.compile(rf"(?<![^\s,.!?])(?:{_LAUGH})(?![^\s,.!?])(?![.]\w),?", re.IGNORECASE)
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")

# A full stop is not a boundary if no space follows it, or if a top-level domain does.
_SENTENCE_END = re.compile(
    rf"(?<! )[.!?]+[\"')]*\s+(?!{build_alternation(get_word_list('private', 'domains'))})"
    r"|\.\.+|[!?]+(?=\s|[^\W\d]+(?:\s|$))|\n+"
)
_ABBREVIATION = re.compile(
    rf"({build_alternation(get_word_list('names', 'titles'))})\. ?|(\b[ap]\.m)\.(?= (?-i:[a-z]))", re.IGNORECASE
)
_TRAILING_NUMBER = re.compile(rf"(?:\d|{build_alternation(VALUES)})$", re.IGNORECASE)
_LEADING_NUMBER = re.compile(rf"\s*(?:\d|{build_alternation(VALUES)})", re.IGNORECASE)


def normalise_message(message: str) -> str:
    """Return `message` with homoglyphs unified, invisible characters removed, and each emoji as a line break."""
    if not message.isascii():
        message = "".join(map(_normalise_character, unicodedata.normalize("NFKC", message.translate(_HOMOGLYPHS))))
    message = "\n".join(" ".join(words) for words in map(str.split, message.replace("`", "'").splitlines()) if words)
    message = _LONG_WORD.sub(r"\1#", _PUNCTUATION_RUN.sub(lambda match: "?" if "?" in match[0] else "...", message))
    return _PLACEHOLDER.sub(lambda match: _PLACEHOLDER_VALUES[match[1].lower()], message)


def split_sentences(message: str) -> list[str]:
    """Return the sentences of the normalised `message` that contain a letter or a digit."""
    message = _ABBREVIATION.sub(r"\1\2 ", _EMOTICON.sub("\n", _LINK.sub("www", message)))
    sentences, start = [], 0
    for end in _SENTENCE_END.finditer(message):
        if not _is_within_number(message, *end.span()):
            sentences.append(message[start : end.end()])
            start = end.end()
    sentences.append(message[start:])
    return [_strip_laughter(sentence) for sentence in sentences if _LETTER_OR_DIGIT.search(sentence)]


def _is_within_number(message: str, start: int, end: int) -> bool:
    """Return whether the boundary from `start` to `end` would split a number such as "555. 0142" and so hide it."""
    return bool(_LEADING_NUMBER.match(message, end) and _TRAILING_NUMBER.search(message, max(start - 10, 0), start))


def _strip_laughter(sentence: str) -> str:
    """Keep laughter only as a whole sentence; inside one it would split the count of a template."""
    remainder = " ".join(_LAUGHTER.sub("", sentence).split())
    return remainder if _LETTER_OR_DIGIT.search(remainder) else "Haha"


def _normalise_character(character: str) -> str:
    category = unicodedata.category(character)
    return str(unicodedata.digit(character)) if category == "Nd" else _CATEGORY_REPLACEMENTS.get(category, character)
