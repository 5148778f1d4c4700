"""The tokeniser, shared by recogniser output and templates."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from dashreply.text.numerals import VALUES, Number, NumberSpan, find_numbers
from dashreply.text.resources import ENGLISH, get_word_set

NUMBER = "#"  # the word for every number, time and numeric slot
PAUSE = ","  # the word for all punctuation
SLOT = re.compile(r"<[a-z][a-z0-9_]{0,30}>")  # a built-in or custom slot marker
WORD_CACHE_SIZE = 1024

_NOISE = re.compile(r"\[[^][]*]|\*[^*]*\*|\+\+\w+\+\+|<(?!(?:d|time|name|place)>)[^<>]*>|♪[^♪]*♪")
_PARENTHESISED = re.compile(r"\([^()]*\)")
_NOISE_START = re.compile(r"[\[*+<♪(]")
_SLOT_SPLITTER = re.compile(f"({SLOT.pattern})")
_VULGAR_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_TOKEN = re.compile(
    r"""[A-Za-z]{2,}+(?![\w'])  # the commonest token first
      | (?=\d{3,}-\d|\d+-\d{4}|\d+-0\d\d|\d+-\d+-\d\d|\d\d-\d+-\d)\d+(?:-\d+)++(?![:.]\d)  # "4712-03", not a range
      | \d++(?:(?![aApP]\.?[ ]?[mM]\b|[ps]\b)[A-Za-z]\b|(?![aApP][mM])[A-Za-z]{1,3}\d[A-Za-z\d]*)  # "4A", "4x4"
      | [$£€]\d+(?:\.\d+)?[kKmM]\b
      | [$£€]?(?:MARKER|\d+(?:[:./]\d+|,\d{3}(?!\d))*(?:(?i:st|nd|rd|th)\b)?|(?<![\w.])\.\d+)
      | (?<![^\s(])[-−](?=[$£€]?\.?\d)[$£€]?\.?\d+(?:\.\d+|,\d{3}(?!\d))*  # a negative number
      | (?<=>)'s\b | (?<=\d[ ])o(?=\d\b) | (?<![^\W\d])[aApP]\.[ ]?[mM]\b\.?
      | [^\W\d_][^\W_]*(?:'[^\W\d_]+)* | [,.;:!?—&%@] | (?<=\d)[-–](?=\d) | \s-+\s""".replace("MARKER", SLOT.pattern),
    re.VERBOSE,
)
_APOSTROPHES = str.maketrans("’‘ʼ`´", "'''''")
_CLITICS = {"n't": "not", "'ll": "will", "'re": "are", "'ve": "have", "'m": "am", "'d": "would"}
_FILLERS, _TAKES_IS = get_word_set("text", "fillers"), get_word_set("text", "takes_is")
_BEFORE_ADJECTIVE = get_word_set("text", "before_adjective")
_BEFORE_ABBREVIATION = get_word_set("text", "before_abbreviation")
_SPELLINGS: dict[str, str] = ENGLISH["text"]["spellings"]
_CURRENCIES: dict[str, str] = ENGLISH["numbers"]["currencies"]
_SCALE_SUFFIXES = {"k": 1_000, "m": 1_000_000}
_CONTRACTIONS = {word.replace("'", ""): word for word in ENGLISH["text"]["apostrophes"]["always"].split()}
_CONDITIONAL_CONTRACTIONS = {
    word.replace("'", ""): (word, next_words.split())
    for word, next_words in ENGLISH["text"]["apostrophes"]["before"].items()
}
_AMBIGUOUS_WORDS = frozenset(["ill", "er", "-", *_CONDITIONAL_CONTRACTIONS])
_get_word = itemgetter(0)

Token = tuple[str, str]  # a normalised word and its written form, which is "" for the second word of a contraction


class Sentence(NamedTuple):
    words: tuple[str, ...]  # lower case, with contractions expanded and numbers replaced by NUMBER
    written: tuple[str, ...]  # the written form of each word
    numbers: tuple[Number, ...]  # one for each NUMBER in `words`
    paused: tuple[str, ...]  # `words`, with PAUSE wherever the text has punctuation
    question_mark: bool


def tokenise(text: str) -> Sentence:
    return build_sentence(split_tokens(text), "?" in text)


def strip_noise(text: str) -> str:
    """Return `text` without a recogniser's annotations: [NOISE], <unk>, (engine revving), the (2) of to(2)."""
    if _NOISE_START.search(text):
        text = _PARENTHESISED.sub(" ", _NOISE.sub(" ", text))
    return " ".join(text.split())


def split_tokens(text: str) -> list[Token]:
    """Return the tokens of `text`, without fillers. Number words are not yet merged."""
    if not text.isascii() or "`" in text:
        text = "".join(map(_normalise_unicode, _SLOT_SPLITTER.split(text)))
    tokens = [*chain.from_iterable(map(_expand_token, _TOKEN.findall(text)))]
    if not _AMBIGUOUS_WORDS.isdisjoint(map(_get_word, tokens)):
        for index in range(len(tokens) - 1, -1, -1):
            if tokens[index][0] in _AMBIGUOUS_WORDS:
                tokens[index : index + 1] = _disambiguate_token(tokens, index)
    return tokens


def build_sentence(tokens: Sequence[Token], question_mark: bool) -> Sentence:
    """Return the sentence of `tokens`, with each number merged into one NUMBER."""
    paused, written = _unzip_tokens(tokens)
    numbers: tuple[Number, ...] = ()
    if spans := find_numbers(paused):
        tokens, numbers = _merge_numbers(tokens, spans), tuple([span.number for span in spans])
        paused, written = _unzip_tokens(tokens)
    words = paused
    if PAUSE in paused:
        words, written = _unzip_tokens([token for token in tokens if token[0] != PAUSE])
    return Sentence(words, written, numbers, paused, question_mark)


def strip_accents(text: str) -> str:
    """Return `text` without combining marks, and with ASCII digits."""
    if text.isascii():
        return text
    characters = [c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)]
    return "".join(str(unicodedata.digit(c)) if c.isdigit() else c for c in characters)


def _unzip_tokens(tokens: Sequence[Token]) -> tuple[tuple[str, ...], ...]:
    return tuple(zip(*tokens)) or ((), ())


def _normalise_unicode(segment: str) -> str:
    """Apply NFKC to `segment`, without creating a slot marker from full-width brackets or altering one."""
    if SLOT.fullmatch(segment):
        return segment
    segment = _VULGAR_FRACTION.sub(" ", segment.translate(_APOSTROPHES))  # "1½" must not become "11/2"
    return unicodedata.normalize("NFKC", segment).replace("⁄", "/").replace("<", " ")


@lru_cache(WORD_CACHE_SIZE)
def _expand_token(written: str) -> tuple[Token, ...]:
    """Return the tokens for one match of _TOKEN."""
    word = strip_accents(written.casefold())
    if not word or (word in _FILLERS and word not in _AMBIGUOUS_WORDS):
        return ()
    if word in ("-", "–"):
        return (("-", "-"),)
    if word[0] in "-−":
        return ("minus", "minus"), *_expand_token(written[1:])
    if currency := _CURRENCIES.get(word[0]):
        scale = _SCALE_SUFFIXES.get(word[-1])
        amount = f"{(Decimal(word[1:-1]) * scale).normalize():f}" if scale else written[1:]
        return *_expand_token(amount), (currency, currency)
    if word[0] == "." and word[1:]:
        return ((f"0{word}", f"0{word}"),)
    if word == "'s":  # after a slot marker
        return ((word, ""),)
    if word[:2] in ("a.", "p."):
        return ((word[0] + "m", written),)
    if word not in _SPELLINGS and not word[0].isalnum() and word[0] != "<":
        return ((PAUSE, ""),)
    if word in _CONTRACTIONS:
        word = written = _CONTRACTIONS[word]
    first_word, *other_words = _expand_word(word)
    return (first_word, written), *((word, "") for word in other_words)


def _expand_word(word: str) -> list[str]:
    """Return the standard words for `word`, which may be a contraction or an informal spelling."""
    if word in _SPELLINGS:
        return _SPELLINGS[word].split()
    if word.removesuffix("ish") in VALUES:  # "sixish"
        return [word.removesuffix("ish")]
    for clitic, expansion in _CLITICS.items():
        if word.endswith(clitic) and word != clitic:
            return [word.removesuffix(clitic), expansion]
    if word.endswith("'s"):
        return [word[:-2], "is" if word[:-2] in _TAKES_IS else "'s"]
    return [word]


def _disambiguate_token(tokens: list[Token], index: int) -> Sequence[Token]:
    """Return the replacement of `tokens[index]`, one of _AMBIGUOUS_WORDS, according to its neighbours."""
    word, written = token = tokens[index]
    previous_word = tokens[index - 1][0] if index else ""
    next_word = tokens[index + 1][0] if index + 1 < len(tokens) else PAUSE
    if word == "-":  # "5-10" is a range, and "4-7-1" is a digit string
        window = [word for word, _ in tokens[max(index - 2, 0) : index + 3]]
        is_range = len(previous_word) <= 2 and window.count("-") == 1 and not any(w[0].isdigit() for w in window[4:])
        return [("to", "to")] if is_range and not next_word.startswith("0") else []
    if word == "er":  # a filler, except in "at the ER"
        is_last = index + 1 == len(tokens) and previous_word == "the"
        return [(word, "ER")] if is_last or (written == "ER" and previous_word in _BEFORE_ABBREVIATION) else []
    if word == "ill":
        is_adjective = previous_word in _BEFORE_ADJECTIVE or previous_word == "'s" or next_word == PAUSE
        return [token] if is_adjective else _expand_token("I'll")
    contraction, next_words = _CONDITIONAL_CONTRACTIONS[word]
    is_contraction = next_word in next_words and previous_word in ("", PAUSE, "okay", "yes")
    return _expand_token(contraction) if is_contraction else [token]


def _merge_numbers(tokens: Sequence[Token], spans: Sequence[NumberSpan]) -> list[Token]:
    merged: list[Token] = []
    previous_end = 0
    for start, end, _, implied_unit in spans:
        merged += tokens[previous_end:start]
        merged.append((NUMBER, " ".join([written for _, written in tokens[start:end] if written])))
        if implied_unit:
            merged.append((implied_unit, ""))
        previous_end = end
    return [*merged, *tokens[previous_end:]]
