"""Finds the numbers in a word sequence, and chooses among the parsers of this package."""

import re
from collections.abc import Sequence
from decimal import Decimal

from dashreply.text.numerals.cardinals import (
    CLAUSE_END,
    HEDGES,
    HOMOPHONES,
    MAX_NUMBER_LENGTH,
    ORDINALS,
    PADDING,
    REPEAT_COUNTS,
    SCALES,
    UNITS,
    VALUES,
    ZEROS,
    Number,
    NumberSpan,
    format_decimal,
    is_decimal,
    is_numeral,
    parse_cardinal,
    parse_digit_groups,
)
from dashreply.text.numerals.clocks import (
    BEFORE_CLOCK,
    NAMED_TIMES,
    format_clock,
    parse_meridiem,
    parse_named_time,
    parse_relative_clock,
    parse_zone,
)
from dashreply.text.numerals.quantities import get_dimension, parse_duration, parse_unit_remainder
from dashreply.text.resources import get_word_set

# What each numeric marker parses as. <money> has a unit, so that its template resembles speech with a price.
SLOT_NUMBERS = {
    "<d>": Number("<d>", None),
    "<time>": Number(None, "<time>"),
    "<money>": Number("<money>", None, "dollars"),
    "<code>": Number("<code>", None),
}

_BEFORE_PRONOUN = get_word_set("numbers", "before_pronoun_one")
_AFTER_PRONOUN = get_word_set("numbers", "after_pronoun_one")
_BEFORE_COUNT, _LABELS = get_word_set("numbers", "before_count"), get_word_set("numbers", "labels")
_BEFORE_TIME = BEFORE_CLOCK.union(CLAUSE_END, get_word_set("numbers", "before_time"))
_BEFORE_NOUN = get_word_set("meaning", "determiners") | get_word_set("numbers", "before_noun_point")
_STREET_TYPES = get_word_set("numbers", "street_types")
_NOT_IN_ADDRESS = get_word_set("meaning", "prepositions", "determiners", "conjunctions", "auxiliaries").union(
    UNITS, CLAUSE_END, ("am", "pm", "oclock", "near", "outside", "down", "up", "off")
)
_SIGNS = ("minus", "negative")
_AFTER_ARTICLE = frozenset([*SCALES, "hour", "quarter", "dollar", "pound", "euro", "buck"])
_FIRST_WORDS = _AFTER_ARTICLE.union(VALUES, NAMED_TIMES, SLOT_NUMBERS, ZEROS, REPEAT_COUNTS, _SIGNS, ("half", "point"))
_MILITARY_TIME = re.compile(r"\d\d:?\d\d")
_ALPHANUMERIC = re.compile(r"\d+(?!(?:st|nd|rd|th|s)$)[a-z][a-z\d]*|\d+(?:-\d+)+")


def find_numbers(words: Sequence[str]) -> list[NumberSpan]:
    """Return the non-overlapping numbers of `words`, which are the tokeniser's, with "," for punctuation."""
    spans: list[NumberSpan] = []
    end = 0
    for start in [index for index, word in enumerate(words) if word in _FIRST_WORDS or word[0].isdigit()]:
        if start < end:
            continue
        if words[start] in _AFTER_ARTICLE and start > end and words[start - 1] in ("a", "an"):
            start -= 1
        preceding = [word for word in words[max(start - 3, 0) : start] if word not in HEDGES]
        window = [*words[start : start + MAX_NUMBER_LENGTH], *PADDING]
        if span := _parse_number(window, preceding[-1] if preceding else ""):
            end = start + span.end
            spans.append(NumberSpan(start, end, span.number, span.implied_unit))
    return spans


def parse_homophone(word: str) -> Number | None:
    """Return the number that `word` sounds like, such as 8 for "ate"."""
    if word not in HOMOPHONES:
        return None
    digits = str(VALUES[HOMOPHONES[word]])
    return Number(digits, format_clock([digits]), doubtful=True)


def _parse_number(words: list[str], previous_word: str) -> NumberSpan | None:
    """Parse the number at the start of `words`. `previous_word` is the last word before it that is not a hedge."""
    first = words[0]
    if number := SLOT_NUMBERS.get(first):
        return NumberSpan(0, 1, number._replace(unit=_get_unit(words, 1)) if first == "<d>" else number, number.unit)
    if first in NAMED_TIMES:
        return parse_named_time(words)
    if first in _SIGNS:
        return None if is_numeral(previous_word) else _parse_negative(words)
    if _ALPHANUMERIC.fullmatch(first):
        return NumberSpan(0, 1, Number(first.upper(), None))
    if first == "a" and get_dimension(words[1]) == "money":  # "a dollar fifty", but not "a dollar"
        return parse_unit_remainder(words, "1", 1)
    if previous_word not in UNITS and ("hour" in words or "hours" in words) and (duration := parse_duration(words)):
        return duration
    if _is_not_number(words, previous_word):
        return None
    return parse_relative_clock(words, previous_word) or _parse_digits(words, previous_word)


def _is_not_number(words: list[str], previous_word: str) -> bool:
    """Return whether `words` start with a pronoun, a preposition, the noun "point", or an ordinal: "twenty first"."""
    if words[0] == "point":
        return previous_word in _BEFORE_NOUN or previous_word in _LABELS
    if words[0] in ("two", "four") and previous_word not in _BEFORE_TIME and VALUES.get(words[1], 10) < 10:
        return bool(parse_meridiem(words, 2, "", allows_day_part=False)[0])  # a misrecognised "for seven p m"
    if words[0] != "one":
        is_seconds = words[1] == "second" and words[2] != "of" and previous_word != "the"  # "a thirty second clip"
        return VALUES.get(words[0], 0) >= 20 and ORDINALS.get(words[1], 10) < 10 and not is_seconds
    if words[1] == "more":
        return words[2] not in UNITS or words[2] == "second"
    if words[1] == "day":  # "one day I will", but "in one day"
        return previous_word not in _BEFORE_COUNT
    is_continued = words[1] in UNITS or words[1] in VALUES or words[1] in SCALES
    return words[1] in _AFTER_PRONOUN or (previous_word in _BEFORE_PRONOUN and not is_continued)


def _parse_negative(words: list[str]) -> NumberSpan | None:
    span = _parse_digits(words[1:], "") if words[1] not in ZEROS else None
    if not span or not span.number.amount:
        return None
    number = span.number._replace(amount=f"-{span.number.amount}", clock=None, price="")
    return NumberSpan(0, span.end + 1, number, span.implied_unit)


def _parse_digits(words: list[str], previous_word: str) -> NumberSpan | None:
    """Parse a plain number, a range, a digit string, or an hour and its minutes."""
    groups, end = parse_digit_groups(words)
    if not groups:
        return None
    if len(groups) == 1 and (span := _parse_continuation(words, groups[0], end, previous_word)):
        return span
    if span := _parse_marked_clock(words, groups, end, previous_word):
        return span
    unit, digits = _get_unit(words, end), "".join(groups)
    is_hundreds = len(digits) == 3 and "hundred" in words[:end]  # "five hundred" is not 5:00
    clock = None if unit or is_hundreds or _is_address(words, end) else format_clock(groups)
    if len(groups) == 1:
        is_clock = ":" in digits or (clock and previous_word in BEFORE_CLOCK and len(digits) > 3)
        may_be_price = (
            not (unit or is_clock) and words[0].isdigit() and len(digits) in (3, 4) and digits[0] != "0"
        )  # "1250"
        price = f"{digits[:-2]}.{digits[-2:]}" if may_be_price and digits[-2:] != "00" else ""
        is_unreadable = is_clock and not clock  # "25:99"
        return NumberSpan(0, end, Number(None if is_clock else digits, clock, unit, bool(is_unreadable), price))
    if not all(group.isdigit() for group in groups):
        amount = None if ":" in groups[0] else groups[0]
        return NumberSpan(0, parse_cardinal(words, 0)[1] or end, Number(amount, format_clock(groups[:1]), "", True))
    is_year = len(digits) == 4 and groups[0] in ("19", "20") and int(groups[1]) not in range(25, 65, 5)
    if get_dimension(unit) == "duration" or (previous_word == "in" and len(groups) == 2 and not is_year):
        is_range = int(groups[0]) < int(groups[1])  # "five ten minutes"; otherwise the second is an insertion error
        amount = f"{groups[0]} to {groups[1]}" if is_range else groups[0]
        return NumberSpan(0, end, Number(amount, None, unit, not is_range or len(groups) > 2))
    cents = "".join(groups[1:])
    price = f"{groups[0]}.{cents}" if len(cents) == 2 and (len(groups) == 2 or groups[1] == "0") else ""
    if clock and previous_word in BEFORE_CLOCK:
        return NumberSpan(0, end, Number(None, clock))
    return NumberSpan(0, end, Number(digits, clock, unit, bool(unit) or (is_year and previous_word == "in"), price))


def _parse_continuation(words: list[str], digits: str, end: int, previous_word: str) -> NumberSpan | None:
    """Parse a number whose first part `digits` continues at `end`: a range, a compound quantity, a split number."""
    following = words[end]
    if following in UNITS:
        return parse_unit_remainder(words, digits, end)
    if following == "grand" and is_decimal(digits) and words[end + 1] not in _STREET_TYPES:
        return NumberSpan(0, end + 1, Number(format_decimal(Decimal(digits) * 1000), None))
    if following in ("to", "or") and previous_word != "from":
        upper, end = parse_cardinal(words, end + 1)
        if upper.isdigit() and digits.isdigit() and int(digits) < int(upper):
            clock = None if words[end] in UNITS else format_clock([digits, upper] if int(upper) > 12 else [digits])
            return NumberSpan(0, end, Number(f"{digits} to {upper}", clock, _get_unit(words, end), clock is not None))
    elif following == "," and digits in ("20", "30", "40", "50", "60", "70", "80", "90"):
        ones, end = parse_cardinal(words, end + 1)  # a recogniser wrote a pause as a stop: "Twenty. Five minutes."
        is_complete = words[end] in CLAUSE_END or (words[end] in UNITS and previous_word not in _LABELS)
        if len(ones) == 1 and ones != "0" and is_complete:
            return NumberSpan(0, end, Number(digits[0] + ones, None, _get_unit(words, end), doubtful=True))
    return None


def _parse_marked_clock(words: list[str], groups: list[str], index: int, previous_word: str) -> NumberSpan | None:
    """Parse `groups` as a time, if the words at `index` mark one: "p m", "in the morning", "hours", a time zone."""
    digits = "".join(groups)
    expects_clock = previous_word in _BEFORE_TIME or len(groups) > 1 or ":" in digits
    hour = groups[0].partition(":")[0]
    meridiem, end = parse_meridiem(words, index, hour, expects_clock)
    is_military = bool(_MILITARY_TIME.fullmatch(digits)) and (
        previous_word in BEFORE_CLOCK or previous_word in CLAUSE_END
    )
    end += end == index and words[end] == "hours" and is_military
    zone, end = parse_zone(words, end) if expects_clock or end > index else ("", end)
    clock = format_clock(groups, meridiem) if end > index else None
    return NumberSpan(0, end, Number(None, clock + zone)) if clock else None


def _is_address(words: list[str], index: int) -> bool:
    """Return whether a street name starts at `index`, which makes the preceding number a house number."""
    for offset, word in enumerate(words[index : index + 4]):
        if word in _NOT_IN_ADDRESS:
            break
        if offset and word in _STREET_TYPES:
            return True
    return False


def _get_unit(words: list[str], index: int) -> str:
    word = words[index + (words[index] in ("more", "extra"))]
    return word if word in UNITS else ""
