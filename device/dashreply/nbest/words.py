"""Splits a text into tokens that keep its spelling and punctuation, so that it can be edited and joined again."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from dashreply.text.resources import get_word_set
from dashreply.text.tokeniser import PAUSE, WORD_CACHE_SIZE, Token, split_tokens

SYMBOL = "*"  # the word of a token without one, such as an emoji or a masked profanity
PUNCTUATION = ".,;:!?…—"

_FILLERS = get_word_set("text", "fillers")
_AMBIGUOUS_SPELLINGS = get_word_set("formatting", "ambiguous_spellings")
_INTERJECTION = re.compile(r"(?i)\b(uh) (?=(?:huh|oh)\b)")  # this "uh" is no filler
_CLITIC = re.compile(r"(?i)(\w+?)(n't|'(?:s|ll|re|ve|m|d))(\W*)")
_SPACE_BEFORE_CLITIC = re.compile(r"(?i) (?=(?:n't|'(?:s|ll|re|ve|m|d))\b(?!'))")
_IRREGULAR_HOSTS = {"ca": "can", "wo": "will"}
_IRREGULAR_CONTRACTION = re.compile(r"(?i)\b(?:(c)ann|(w)illn)'t")


def split_words(text: str) -> list[Token]:
    """Return the tokens of `text` without fillers. Punctuation stays attached, and a clitic is a token of its own."""
    tokens = [*chain.from_iterable(map(_split_chunk, _INTERJECTION.sub(r"\1-", text).split()))]
    for index in reversed(range(len(tokens))):
        if tokens[index][0] == PAUSE:  # free-standing punctuation
            marks = tokens.pop(index)[1]
            if index:
                tokens[:index] = set_punctuation(tokens[:index], marks)
    return tokens


def join_words(tokens: Iterable[Token]) -> str:
    """Return the text of `tokens`; the inverse of `split_words`."""
    text = " ".join([written for _, written in tokens if written])
    if " '" in text or " n't" in text:
        text = _SPACE_BEFORE_CLITIC.sub("", text)
        text = _IRREGULAR_CONTRACTION.sub(lambda match: f"{match[1]}an't" if match[1] else f"{match[2]}on't", text)
    return text


def get_words(tokens: Iterable[Token]) -> list[str]:
    return [word for word, _ in tokens]


def get_punctuation(tokens: Sequence[Token]) -> str:
    """Return the punctuation at the end of `tokens`."""
    written = next((written for _, written in reversed(tokens) if written), "")
    return written[len(written.rstrip(PUNCTUATION)) :]


def set_punctuation(tokens: Sequence[Token], marks: str) -> list[Token]:
    """Return `tokens` with the punctuation at their end replaced by `marks`."""
    edited = list(tokens)
    for index in reversed(range(len(edited))):
        word, written = edited[index]
        if written:
            edited[index] = word, written.rstrip(PUNCTUATION) + marks
            break
    return edited


def replace_word(token: Token, word: str) -> Token:
    """Return a token for `word` with the trailing punctuation of `token`."""
    return word, word + get_punctuation([token])


@lru_cache(WORD_CACHE_SIZE)
def _split_chunk(chunk: str) -> tuple[Token, ...]:
    """Return the tokens of one whitespace-delimited `chunk`. Except for a clitic, only the first has a written form."""
    chunk = chunk.replace("’", "'")
    bare = chunk.strip(PUNCTUATION)
    if not bare:
        return ((PAUSE, chunk),)
    if bare.lower() in _FILLERS and (not bare.isupper() or bare in ("UM", "UH")):  # "ER" is an abbreviation
        return ()
    tokens = [token for token in split_tokens(chunk) if token[0] != PAUSE]
    if not tokens or "*" in chunk:
        return ((SYMBOL, chunk),)
    if (
        "'" in tokens[0][1] and "'" not in chunk and bare.lower() not in _AMBIGUOUS_SPELLINGS
    ):  # the tokeniser restored an apostrophe
        restored = tokens[0][1]
        chunk = chunk.replace(bare, bare[0] + restored[1:]) if restored.replace("'", "") == bare.lower() else chunk
    if len(tokens) == 2 and (match := _CLITIC.fullmatch(chunk)):
        host = match[1]
        if match[2].lower() == "n't" and host.lower() in _IRREGULAR_HOSTS:
            host = host[0] + _IRREGULAR_HOSTS[host.lower()][1:]
        return (tokens[0][0], host), (tokens[1][0], match[2].lower() + match[3])
    return (tokens[0][0], chunk), *((word, "") for word, _ in tokens[1:])
