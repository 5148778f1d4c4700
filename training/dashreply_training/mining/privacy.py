"""Detects private content. It runs on raw text too, because refining can rewrite a code as common words."""

import re

from dashreply.semantics.analysis import FUNCTION_WORDS
from dashreply.text.numerals import UNITS, VALUES
from dashreply_training.mining.word_lists import build_alternation, get_word_list


def _build_list_pattern(name: str) -> str:
    return build_alternation(get_word_list("private", name))


_WORD = re.compile(r"\d+|[^\W\d_]+|'s\b")
_NUMBER = rf"(?:\d+|{build_alternation(VALUES)})"
_DIGIT_GROUP = rf"(?:\b\d+\b|{build_alternation([*VALUES, *get_word_list('private', 'digits')])})"
_STREET_NAME = (
    rf"(?!{build_alternation([*UNITS, *FUNCTION_WORDS - {'a', 'the'}, 'min', 'mins', 'hr', 'pm', 'stop'])})\w+"
)
_STREET_TYPE = build_alternation(get_word_list("places", "streets", "other_streets"))

_SECRET = re.compile(_build_list_pattern("secrets"))
_NON_SECRET = re.compile(
    rf"{_build_list_pattern('not_secrets')}"
    rf"|^what(?: is| 's| s|s) (?:the|your) (?:\w+ )?{_SECRET.pattern}$"
)
_ADDRESS = re.compile(
    "|".join(
        [
            _build_list_pattern("addresses"),
            rf"{_build_list_pattern('dwellings')} {_NUMBER}",
            rf"\b{_NUMBER} (?:{_STREET_NAME} ){{1,3}}{_STREET_TYPE}",
        ]
    )
)
_PRIVATE_WORDS = re.compile(
    "|".join(
        [
            r"\d{5}|\d{3} \d{3}|\b\d+ \d+ \d+\b",
            rf"{_DIGIT_GROUP}(?: (?:and |dash |then )?{_DIGIT_GROUP}){{3}}",
            rf"{_build_list_pattern('numbers')} {_DIGIT_GROUP}",
            rf"{_build_list_pattern('alphabet')} {_build_list_pattern('alphabet')}",
            rf"(?<!on the ){_build_list_pattern('link_words')}",
            rf"{_build_list_pattern('domains')}$",
        ]
    )
)
_PRIVATE_SPELLING = re.compile(
    r"""[^\W\d]\.(?!m\b)[^\W\d] | \w\ \.\ ?\w | :// | [^\W\d]/[^\W\d]  # links
      | \w@ | @[^\W\d] | @.*\w\ ?\.\ ?\w                               # e-mail addresses and handles
      | [^\W\d]\d{2} | \d[^\W\d]+\d                                    # letters among digits
      | \b[a-z]{1,2}\d[a-z]?\ \d(?![ap]m)[a-z]{2}\b                    # short postcodes
      | [^\w\s.,!?'"():;$£€%&@/-] | _ | [$£€](?!\ ?\d)                 # symbols that no reply has
    """,
    re.VERBOSE,
)


def is_private_message(message: str) -> bool:
    """Return whether `message` mentions a secret or an address, which makes all of its sentences private.

    A password can be any word, and an address can span several lines.
    """
    words = _join_words(message)
    return bool((_SECRET.search(words) and _SECRET.search(_NON_SECRET.sub("", words))) or _ADDRESS.search(words))


def is_private_sentence(sentence: str) -> bool:
    """Return whether `sentence` has a phone, card or account number, a code, a link or an e-mail address."""
    return bool(_PRIVATE_SPELLING.search(sentence.lower()) or _PRIVATE_WORDS.search(_join_words(sentence)))


def _join_words(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))
