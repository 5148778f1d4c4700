"""A suffix-stripping stemmer with a table of irregular forms."""

from functools import lru_cache

from dashreply.text.resources import ENGLISH
from dashreply.text.tokeniser import WORD_CACHE_SIZE

_IRREGULAR_STEMS: dict[str, str] = ENGLISH["meaning"]["stems"]
_SYNONYMS: dict[str, str] = ENGLISH["meaning"]["same_sense"]


@lru_cache(WORD_CACHE_SIZE)
def stem_word(word: str) -> str:
    """Return a key that the inflections of `word` share. It need not be a word."""
    word = _IRREGULAR_STEMS.get(word) or _SYNONYMS.get(word, word)
    for suffix in ("ing", "ed", "es", "s", "e"):
        if word.endswith(suffix) and len(word) - len(suffix) >= 2 + (suffix != "ing"):
            word = word.removesuffix(suffix)
            break
    return word[:-1] if len(word) > 2 and word[-1] == word[-2] else word


def is_participle(word: str) -> bool:
    return word.endswith("ed") or word in _IRREGULAR_STEMS
