"""Number words, and the parsers of one cardinal and of a sequence of digit groups.

Every parser in this package takes `words` that end in PADDING, so it can look ahead without bounds checks.
"""

import re
from decimal import Decimal
from typing import NamedTuple

from dashreply.text.resources import ENGLISH, get_word_set

_TABLE = ENGLISH["numbers"]
_ONES, _TENS = _TABLE["ones"].split(), _TABLE["tens"].split()
VALUES = {word: value for value, word in enumerate(_ONES)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
ORDINALS = {word: value for value, word in enumerate(_TABLE["ordinals"].split(), 1)} | {"thirtieth": 30}
UNITS: dict[str, tuple[str, int]] = {
    word: (dimension, size) for unit, (dimension, size) in _TABLE["units"].items() for word in (unit, unit + "s")
}
CURRENCY_SYMBOLS: dict[str, str] = {
    word: symbol for unit, symbol in _TABLE["currency_symbols"].items() for word in (unit, unit + "s")
}
HEDGES = get_word_set("numbers", "hedges")
HOMOPHONES = {word: number for number, words in _TABLE["homophones"].items() for word in words.split()}
SCALES: dict[str, int] = _TABLE["scales"]  # in descending order
REPEAT_COUNTS: dict[str, int] = _TABLE["repeats"]
ZEROS = get_word_set("numbers", "zeros")
MAX_NUMBER_LENGTH = 24  # in words, and in digits; enough for a telephone number
PADDING = ("",) * 8
CLAUSE_END = ("", ",")

_DIGITS = {word: str(value) for value, word in enumerate(_ONES[:10])} | {digit: digit for digit in "0123456789"}
_DIGITS_AND_ZEROS = _DIGITS | dict.fromkeys(ZEROS, "0")
_FRACTIONS = {tuple(phrase.split("_")): Decimal(value) for phrase, value in _TABLE["fractions"].items()}
_WRITTEN_NUMBER = re.compile(r"[\d,.:/]+")
_DECIMAL = re.compile(r"\d+(?:\.\d+)?")


class Number(NamedTuple):
    """Every reading of one spoken number, because only a template can choose: "five to ten", "twelve fifty"."""

    amount: str | None  # as a <d> slot takes it: "25", "-0.5", "0471", "4A", "5 to 10"
    clock: str | None  # as a <time> slot takes it: "6:30", "7:00 pm"
    unit: str = ""  # a key of UNITS
    doubtful: bool = False  # the driver must confirm any reading
    price: str = ""  # the reading of two digit groups as a price: "12.50"

    @property
    def is_slot(self) -> bool:
        return (self.amount or self.clock or "").startswith("<")


class NumberSpan(NamedTuple):
    start: int
    end: int
    number: Number
    implied_unit: str = ""  # a unit inside the span, to emit after the number: "half an hour" is "30 minutes"


def spell_number(value: int) -> list[str]:
    """Return the words for a `value` from 0 to 99."""
    if value < 20:
        return [_ONES[value]]
    return [_TENS[value // 10 - 2], *([_ONES[value % 10]] if value % 10 else [])]


def is_numeral(word: str) -> bool:
    return word in VALUES or word[:1].isdigit()


def is_decimal(amount: str) -> bool:
    """Return whether `amount` is one unsigned number, unlike "4A", "1/2" or "5 to 10"."""
    return bool(_DECIMAL.fullmatch(amount))


def format_decimal(value: Decimal) -> str:
    return f"{value.normalize():f}"


def parse_fraction(words: list[str], index: int) -> tuple[Decimal, int]:
    """Return the value and the end of the fraction at `index`, such as "three quarters", or 0 and `index`."""
    for length in (2, 1):
        if value := _FRACTIONS.get(tuple(words[index : index + length])):
            return value, index + length
    return Decimal(0), index


def parse_added_fraction(words: list[str], index: int) -> tuple[Decimal, int]:
    """Return the value and the end of "and a half" or of the "1/2" in "1 1/2" at `index`, or 0 and `index`."""
    if words[index] == "and" or "/" in words[index]:
        value, end = parse_fraction(words, index + (words[index] == "and"))
        if value and words[end] not in ("past", "to", "of"):  # "between five and quarter past"
            return value, end
    return Decimal(0), index


def parse_cardinal(words: list[str], index: int) -> tuple[str, int]:
    """Return the digits and the end of the number at `index`, or "" and `index`."""
    word = words[index]
    if word[:1].isdigit():
        if not _WRITTEN_NUMBER.fullmatch(word) or len(word) > MAX_NUMBER_LENGTH:  # "3rd", "4a"
            return "", index
        digits, end = word.replace(",", ""), index + 1
    elif word in ("point", "nought", "oh") and "point" in words[index : index + 2]:
        digits, end = "0", index + (word != "point")
    else:
        value, end = _parse_integer(words, index, tuple(SCALES))
        if end == index:
            return "", index
        digits = str(value)
    if digits.isdigit():
        fraction, end = parse_added_fraction(words, end)
        decimals, end = ("", end) if fraction else _parse_decimals(words, end)
        digits += str(fraction)[1:] + decimals
        if word not in VALUES and not word[0].isdigit() and digits == "0":  # a "point" without decimals
            return "", index
    if words[end] in SCALES and (word[0].isdigit() or "." in digits) and is_decimal(digits):  # "1.5 million"
        return format_decimal(Decimal(digits) * SCALES[words[end]]), end + 1
    return digits, end


def parse_digit_groups(words: list[str], index: int = 0) -> tuple[list[str], int]:
    """Return the numbers spoken in sequence from `index`, such as "six", "oh" and "five", and their end."""
    groups: list[str] = []
    end = index
    while True:
        if words[end] in REPEAT_COUNTS and words[end + 1] in _DIGITS_AND_ZEROS:
            group, end = _DIGITS_AND_ZEROS[words[end + 1]] * REPEAT_COUNTS[words[end]], end + 2
        elif words[end] in ZEROS and words[end + 1] != "point":
            if not _is_zero(words, end, groups):
                break
            group, end = "0", end + 1
        else:
            group, end = parse_cardinal(words, end)
        if not group:
            break
        groups.append(group)
        if words[end] == "," and words[end + 1] and _continues_after_pause(group, words, end + 1):
            end += 1
    return groups, end


def _is_zero(words: list[str], index: int, groups: list[str]) -> bool:
    """Return whether the "oh" at `index` is a digit rather than an interjection, given the preceding `groups`."""
    following = words[index + 1]
    if following in REPEAT_COUNTS:
        return words[index + 2] in _DIGITS_AND_ZEROS
    if groups:
        return following in _DIGITS_AND_ZEROS or following == "" or (following == "," and not words[index + 2])
    third = words[index + 2]  # not "oh five minutes"
    return following in _DIGITS_AND_ZEROS and (is_numeral(third) or third in (*ZEROS, *REPEAT_COUNTS, "hundred"))


def _continues_after_pause(group: str, words: list[str], index: int) -> bool:
    """True for "4, 7, 1", "at 12, 45" and "five, ten minutes", and false for "exit 12, 3 miles on"."""
    following, end = parse_cardinal(words, index)
    if not following.isdigit() or not group.isdigit():
        return False
    if words[end] in UNITS:
        return UNITS[words[end]][0] == "duration" and int(group) < int(following)
    return len(group) == len(following) == 1 or (0 < int(group) <= 12 and int(following) in range(10, 60, 5))


def _parse_decimals(words: list[str], index: int) -> tuple[str, int]:
    """Return ".25" and the end for "point two five" or "point twenty five" at `index`, or "" and `index`."""
    if words[index] != "point":
        return "", index
    if VALUES.get(words[index + 1], 0) >= 10:
        value, end = _parse_integer(words, index + 1, ())
        return f".{value}", end
    decimals, end = "", index + 1
    while words[end] in _DIGITS_AND_ZEROS or words[end].isdigit():
        decimals, end = decimals + _DIGITS_AND_ZEROS.get(words[end], words[end]), end + 1
    return (f".{decimals}", end) if decimals else ("", index)


def _parse_integer(words: list[str], index: int, scales: tuple[str, ...]) -> tuple[int, int]:
    """Return the value and the end of the spelt-out integer at `index` that uses only the words in `scales`."""
    if scales and SCALES.keys().isdisjoint(words):
        scales = ()
    if not scales:
        if (value := VALUES.get(words[index])) is None:
            return 0, index
        if value >= 20 and 0 < VALUES.get(words[index + 1], 0) < 10:
            return value + VALUES[words[index + 1]], index + 2
        return value, index + 1
    scale, *_ = scales
    value, end = (
        (1, index + 1) if words[index : index + 2] == ["a", scale] else _parse_integer(words, index, scales[1:])
    )
    if words[end] != scale:
        return value, end
    remainder, end = _parse_integer(words, end + 1 + (words[end + 1] == "and" and words[end + 2] in VALUES), scales[1:])
    return (value or 1) * SCALES[scale] + remainder, end
