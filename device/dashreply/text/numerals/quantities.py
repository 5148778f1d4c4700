"""Parsers of the quantities whose unit is inside the phrase: "an hour and a half", "twelve dollars fifty"."""

from decimal import Decimal

from dashreply.text.numerals.cardinals import (
    CLAUSE_END,
    SCALES,
    UNITS,
    Number,
    NumberSpan,
    format_decimal,
    is_decimal,
    is_numeral,
    parse_added_fraction,
    parse_cardinal,
    parse_digit_groups,
    parse_fraction,
)

_HOURS, _MINUTES = ("hour", "hours"), ("minute", "minutes")


def get_dimension(word: str) -> str:
    """Return the dimension that `word` is a unit of, or ""."""
    return UNITS[word][0] if word in UNITS else ""


def parse_duration(words: list[str]) -> NumberSpan | None:
    """Parse a duration that has the word "hour". One that is not a whole number of hours is read in minutes."""
    fraction, end = parse_fraction(words, int(words[0] == "1" and words[1] == "half"))
    if fraction:
        end += words[end] == "of"
        end += words[end] in ("an", "a")
        return _build_minutes(60 * fraction, end + 1) if words[end] == "hour" else None
    hours, end = ("1", int(words[0] == "an")) if words[0] in ("an", "hour") else parse_cardinal(words, 0)
    if not hours.isdigit() or words[end] not in _HOURS:
        return None
    fraction, fraction_end = parse_added_fraction(words, end + 1)
    if fraction:
        return _build_minutes(60 * (int(hours) + fraction), fraction_end)
    minutes, end = parse_cardinal(words, end + 1 + (words[end + 1] == "and"))
    if minutes.isdigit() and words[0] != "hour" and words[end] in (*_MINUTES, *CLAUSE_END):
        return _build_minutes(Decimal(60 * int(hours) + int(minutes)), end + (words[end] in _MINUTES))
    return NumberSpan(0, 1, Number("1", None, "hour")) if words[0] == "an" else None


def parse_unit_remainder(words: list[str], amount: str, index: int) -> NumberSpan | None:
    """Parse `amount` with the unit at `index` and what continues it: "miles and a half", "dollars fifty"."""
    unit = words[index]
    if not is_decimal(amount):
        return None
    fraction, end = parse_added_fraction(words, index + 1)
    if fraction:
        total = format_decimal(Decimal(amount) + fraction)
    elif get_dimension(unit) != "money":
        return None
    elif words[index + 1] in SCALES:  # the tokeniser's order for "$2 million"
        total, end = format_decimal(Decimal(amount) * SCALES[words[index + 1]]), index + 2
    else:
        cents, end = _parse_cents(words, index + 1)
        if not cents or not amount.isdigit():
            return None
        total = f"{amount}.{cents}"
    unit = unit if unit.endswith("s") or unit == "quid" else f"{unit}s"
    return NumberSpan(0, end, Number(total, None, unit), unit)


def _parse_cents(words: list[str], index: int) -> tuple[str, int]:
    """Return the two digits and the end of "fifty", "oh five" or "and five cents" at `index`, or "" and `index`."""
    has_conjunction = words[index] == "and"
    if words[index] == "oh" and is_numeral(words[index + 1]):
        digit, end = parse_cardinal(words, index + 1)
        digits = f"0{digit}"
    else:
        groups, end = parse_digit_groups(words, index + has_conjunction)
        digits = groups[0] if len(groups) == 1 else ""
    if not digits.isdigit() or len(digits) > 2:
        return "", index
    if get_dimension(words[end]) == "cents" or words[end] == "p":
        return digits.zfill(2), end + 1
    is_other_number = len(digits) == 1 or words[end] in UNITS or (has_conjunction and words[end] not in CLAUSE_END)
    return ("", index) if is_other_number else (digits, end)


def _build_minutes(minutes: Decimal, end: int) -> NumberSpan:
    return NumberSpan(0, end, Number(format_decimal(minutes), None, "minutes"), "minutes")
