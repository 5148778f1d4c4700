"""Spells the contacts and places in a message as the driver's lists do."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from dashreply.nbest.words import PUNCTUATION
from dashreply.semantics.analysis import DETERMINERS, FUNCTION_WORDS, PERSONS
from dashreply.slots.gazetteer import Gazetteer
from dashreply.text.numerals import is_numeral
from dashreply.text.resources import get_word_set

_BEFORE_NAME = get_word_set("formatting", "before_name")
_MAX_NAME_LENGTH = 5  # words


class Segment(NamedTuple):
    text: str
    is_name: bool


def segment_names(text: str, gazetteers: Collection[Gazetteer], is_common_word: Callable[[str], bool]) -> list[Segment]:
    """Split `text` at each span that is spelt or pronounced as an entry of `gazetteers`, and respell that span."""
    chunks = text.split()
    stems = [chunk.rstrip(PUNCTUATION).removesuffix("'s") for chunk in chunks]
    words = [stem.lower() for stem in stems]
    segments, previous_end = [], 0
    for start in range(len(chunks)):
        for end in range(min(start + _MAX_NAME_LENGTH, len(chunks)), start, -1) if start >= previous_end else ():
            span = " ".join([*chunks[start : end - 1], stems[end - 1]])
            name = next(filter(None, [gazetteer.find_exact_match(span) for gazetteer in gazetteers]), None)
            if name and _is_name(words, start, end, name, is_common_word):
                respelt = _match_article(name, stems[start]) + chunks[end - 1].removeprefix(stems[end - 1])
                segments += [Segment(" ".join(chunks[previous_end:start]), False), Segment(respelt, True)]
                previous_end = end
                break
    return [segment for segment in (*segments, Segment(" ".join(chunks[previous_end:]), False)) if segment.text]


def _is_name(words: list[str], start: int, end: int, name: str, is_common_word: Callable[[str], bool]) -> bool:
    """Return whether `words[start:end]`, which match the entry `name`, are a name and not ordinary words."""
    span = words[start:end]
    if not all(map(is_common_word, span)):
        return True
    is_spelt_alike = span == name.lower().split() or all(map(is_numeral, span))
    if not is_spelt_alike or (len(span) > 1 and FUNCTION_WORDS.issuperset(span)):
        return False
    # The contact Mark is in "I'm with mark", but not in "I have to mark the tests".
    following = "".join(words[end : end + 1])
    is_object = (
        start > 0 and words[start - 1] in _BEFORE_NAME and following not in DETERMINERS and following not in PERSONS
    )
    return len(span) > 1 or is_object


def _match_article(name: str, first_word: str) -> str:
    """Return `name` with a leading "the" if and only if `first_word` is one: the lookup ignores that article."""
    has_article = name.lower().startswith("the ")
    if first_word.lower() == "the":
        return name if has_article else f"{first_word} {name}"
    return name[4:] if has_article else name
