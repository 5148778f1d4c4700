"""The word lists in data/."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

from dashreply.semantics.analysis import FUNCTION_WORDS
from dashreply.text.numerals import UNITS
from dashreply_training.replies import CORPUS_DIRECTORY

_DATA_DIRECTORY = Path(__file__).parent / "data"
_TABLES = tomllib.loads((_DATA_DIRECTORY / "words.toml").read_text("utf-8"))
VOCABULARY_PATH = _DATA_DIRECTORY / "vocabulary.txt"


def get_word_list(table: str, *names: str) -> frozenset[str]:
    """Return the union of the lists `names` in the section `table` of words.toml."""
    return frozenset(word.replace("_", " ") for name in names for word in _TABLES[table][name].split())


def build_alternation(phrases: Iterable[str]) -> str:
    """Return a regular expression that matches any of `phrases` as whole words, preferring the longest."""
    ordered = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
    return rf"\b(?:{'|'.join(map(re.escape, ordered))})\b"


PROPER_NOUNS = {word.lower(): word for word in get_word_list("ordinary", "proper")}
FIRST_NAMES = frozenset((CORPUS_DIRECTORY / "names.txt").read_text("utf-8").lower().split())
COMMON_WORDS = frozenset(
    [
        *VOCABULARY_PATH.read_text("utf-8").split(),
        *get_word_list("ordinary", "more"),
        *get_word_list("profanity", "roots", "words"),
        *PROPER_NOUNS,
        *FUNCTION_WORDS,
        *UNITS,
    ]
)

_INFLECTION = re.compile(r"(?<=\w{4})(?:s|ed|ing)$")
_PROFANITY = re.compile(
    "|".join([*get_word_list("profanity", "roots"), build_alternation(get_word_list("profanity", "words", "phrases"))])
)


def is_common_word(word: str) -> bool:
    """Return whether `word` is on the allowlist for templates. Any other word is treated as private."""
    return word in COMMON_WORDS or (_INFLECTION.sub("", word) in COMMON_WORDS and word not in FIRST_NAMES)


def is_profane(text: str) -> bool:
    return bool(_PROFANITY.search(text.lower()))
