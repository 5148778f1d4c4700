"""Restores numbers that a recogniser wrote as similar-sounding words."""

from functools import lru_cache

from dashreply.phonetics.confusions import Confusions
from dashreply.phonetics.lexicon import Lexicon
from dashreply.semantics.analysis import AUXILIARIES, FUNCTION_WORDS
from dashreply.text.numerals import HEDGES, HOMOPHONES, VALUES, find_numbers, is_numeral, spell_number
from dashreply.text.resources import ENGLISH, PhraseMatcher, get_word_set
from dashreply.text.tokeniser import PAUSE, Token

_MISHEARD_PM = PhraseMatcher("numbers", "misheard_pm")
_MEASURES, _AFTER_HOUR = get_word_set("numbers", "measures"), frozenset(["oclock", "pm"])
_NOT_NUMBERS, _BEFORE_CLOCK = get_word_set("numbers", "not_numbers"), get_word_set("numbers", "before_clock")
_MISHEARD_OH = get_word_set("numbers", "misheard_oh")
_PM_FIRST_WORDS = frozenset(phrase.partition("_")[0] for phrase in get_word_set("numbers", "misheard_pm"))
TRIGGER_WORDS = _MEASURES | _AFTER_HOUR | _PM_FIRST_WORDS | _BEFORE_CLOCK | {"past", "quarter"}
_NUMBER_PRIORS: dict[str, float] = ENGLISH["numbers"]["commonness"]
_PRICE_WORDS = get_word_set("numbers", "price_words")
_MIN_SIMILARITY = 0.6


class NumberRestorer:
    def __init__(self, lexicon: Lexicon, confusions: Confusions) -> None:
        self._lexicon, self._confusions = lexicon, confusions
        self._get_similar_number = lru_cache(256)(self._find_similar_number)

    def restore_numbers(self, tokens: list[Token]) -> list[Token]:
        """Replace each word that its context marks as a misrecognised number: "tend minutes", "half past night"."""
        words, restored = ["", "", *[word for word, _ in tokens], "", ""], tokens.copy()
        trigger_indices = [index for index, word in enumerate(words) if word in TRIGGER_WORDS]
        for index in sorted({index + offset for index in trigger_indices for offset in (-1, 0, 1, 2)}, reverse=True):
            word, previous = words[index], words[index - 1]
            if word in _PM_FIRST_WORDS and is_numeral(previous) and (length := _MISHEARD_PM.match_length(words, index)):
                if words[index : index + 2] != ["p", "m"] and not (word == "p" and _is_price(words[:index])):
                    restored[index - 2 : index - 2 + length], words[index] = [("pm", "pm")], "pm"
            elif word and (number := self._infer_number(words, index)):
                restored[index - 2] = (number, tokens[index - 2][1])
        return restored

    def _infer_number(self, words: list[str], index: int) -> str | None:
        """Return the number word that `words[index]` was misrecognised from, or None."""
        second_previous, previous, word, following, second_following = words[index - 2 : index + 3]
        is_descending = VALUES.get(previous, 0) > VALUES.get(following, 99) == 5
        if word in _MISHEARD_OH and second_previous in _BEFORE_CLOCK and is_descending:
            return "oh"  # "at seven or five": alternatives are spoken in ascending order
        if word in VALUES or word in _NOT_NUMBERS or word in AUXILIARIES or not word.isalpha():
            return None
        minutes = VALUES.get(following, int(following) if following.isdigit() and len(following) < 3 else 0)
        if previous in _BEFORE_CLOCK and minutes > 12:
            return HOMOPHONES.get(word)  # "at for thirty"
        if (second_previous, previous) in (("half", "past"), ("quarter", "past"), ("quarter", "to")):
            return self._get_similar_number(word, 12)
        if following in _AFTER_HOUR or (following, second_following) == ("p", "m"):
            return HOMOPHONES.get(word) if previous in _BEFORE_CLOCK or previous in ("", PAUSE) else None
        if following not in _MEASURES:
            return None
        expects_number = previous == "in" or previous in HEDGES or VALUES.get(previous, 0) >= 20
        if word in FUNCTION_WORDS:
            return HOMOPHONES.get(word) if expects_number else None  # not "stuck here for hours"
        if previous in ("the", "my", "your") or (following == "hours" and not expects_number):
            return None  # "the meeting minutes", "late hours"
        return self._get_similar_number(word, 90)

    def _find_similar_number(self, word: str, max_value: int) -> str | None:
        """Return the number word up to `max_value` that is phonetically closest to `word`, or None if none is close."""
        learned_value = self._confusions.numbers.get(word)
        homophone = HOMOPHONES.get(word) if learned_value is None else spell_number(learned_value)[0]
        if homophone and VALUES[homophone] <= max_value:
            return homophone
        phones, pronounce = self._lexicon.pronounce(word), self._lexicon.pronounce
        score, number = max(
            (self._confusions.compute_similarity(phones, pronounce(number)) + _NUMBER_PRIORS.get(number, 0), number)
            for number, value in VALUES.items()
            if 0 < value <= max_value
        )
        return number if score >= _MIN_SIMILARITY else None


def _is_price(words: list[str]) -> bool:
    """Return whether the number that ends `words` is in pence: it is no time, or follows a word such as "paid"."""
    words = [word for word in words if word]
    if not (spans := find_numbers([*words, "pm"])):
        return False
    context = words[max(spans[-1].start - 3, 0) : spans[-1].start]
    return not spans[-1].number.clock or (not _PRICE_WORDS.isdisjoint(context) and _BEFORE_CLOCK.isdisjoint(context))
