"""A jamo-level model of Korean spelling errors: phonetic spellings and confused letters."""

import random
import re
from functools import cache
from unicodedata import lookup, name, normalize

from dashreply_training.replies import CORPUS_DIRECTORY, read_rows

_JAMO_TYPES = {"<": "CHOSEONG", "": "JUNGSEONG", ">": "JONGSEONG", "=": "LETTER"}
_LETTER = re.compile(r"([<>=]?)([\u3131-\u3163])")


def _parse_jamo(notation: str) -> str:
    """Return `notation` as jamo: < marks an initial consonant, > a final one, and = a standalone letter."""
    return _LETTER.sub(
        lambda match: lookup(name(match[2]).replace("LETTER", _JAMO_TYPES[match[1]])), notation.replace(" ", "")
    )


@cache
def _load_error_rules() -> list[tuple[re.Pattern[str], str, float]]:
    rows = read_rows(CORPUS_DIRECTORY / "korean_errors.tsv")
    return [(re.compile(_parse_jamo(row["correct"])), _parse_jamo(row["wrong"]), float(row["weight"])) for row in rows]


def misspell_word(word: str, rng: random.Random) -> str:
    """Return `word` with one randomly drawn error, or unchanged if no error rule matches."""
    letters = normalize("NFD", word)
    errors = [
        (match, replacement, weight)
        for pattern, replacement, weight in _load_error_rules()
        for match in pattern.finditer(letters)
    ]
    if not errors:
        return word
    match, replacement, _ = rng.choices(errors, [weight for _, _, weight in errors])[0]
    return normalize("NFC", letters[: match.start()] + replacement + letters[match.end() :])
