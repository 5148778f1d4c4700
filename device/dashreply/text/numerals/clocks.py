"""Parsers of times of day."""

import re
from collections.abc import Sequence

from dashreply.text.numerals.cardinals import CLAUSE_END, UNITS, VALUES, Number, NumberSpan, parse_cardinal
from dashreply.text.resources import ENGLISH, get_word_set

NAMED_TIMES: dict[str, str] = ENGLISH["numbers"]["named_times"]
BEFORE_CLOCK = get_word_set("numbers", "before_clock")

_PAST, _TO = get_word_set("numbers", "past"), get_word_set("numbers", "to")
DAY_PARTS = {tuple(phrase.split("_")): meridiem for phrase, meridiem in ENGLISH["numbers"]["day_parts"].items()}
_ZONES = {tuple(phrase.split("_")): name for phrase, name in ENGLISH["numbers"]["time_zones"].items()}
_WRITTEN_CLOCK = re.compile(r"([01]?\d|2[0-3])[:.]?([0-5]\d)")
_OPPOSITE_MERIDIEMS = {" am": " pm", " pm": " am"}
_FIRST_EVENING_HOUR = 5  # "two at night" is in the morning


def format_clock(groups: Sequence[str], meridiem: str = "") -> str | None:
    """Return the digit `groups` as a time of day, or None. `meridiem` is "", " am" or " pm"."""
    digits = "".join(groups)
    if len(groups) == 1 and digits.isdigit() and len(digits) <= 2:
        return f"{int(digits)}:00{meridiem}" if 1 <= int(digits) <= (12 if meridiem else 23) else None
    if len(groups) > 2 and groups[0] == "0":  # "oh six thirty"
        groups = groups[1:]
    if len(groups) == 2 and len(groups[1]) == 1 and meridiem:  # "six five p m"
        digits = "0".join(groups)
    elif len(groups) > 3 or (len(groups) > 1 and groups[-2] != "0" and (len(groups) == 3 or len(groups[1]) != 2)):
        return None
    match = _WRITTEN_CLOCK.fullmatch(digits)
    return f"{int(match[1])}:{match[2]}{meridiem if int(match[1]) <= 12 else ''}" if match else None


def parse_meridiem(words: list[str], index: int, hour: str, allows_day_part: bool) -> tuple[str, int]:
    """Return " am", " pm" or "" for the words at `index` that follow a time with `hour`, and their end."""
    end = index + (words[index] == "oclock")
    meridiem = ""
    if words[end] in ("am", "pm") and words[end : end + 2] != ["am", "i"]:
        meridiem, end = f" {words[end]}", end + 1
    elif words[end] in ("a", "p") and words[end + 1] == "m":
        meridiem, end = f" {words[end]}m", end + 2
    elif words[end] in NAMED_TIMES and hour == "12":
        return NAMED_TIMES[words[end]][-3:], end + 1
    for length in (3, 2) if allows_day_part or end > index else ():
        if day_part := DAY_PARTS.get(tuple(words[end : end + length])):
            is_after_midnight = words[end + 1] == "night" and hour.isdigit() and int(hour) % 12 < _FIRST_EVENING_HOUR
            return meridiem or (" am" if is_after_midnight else f" {day_part}"), end + length
    return meridiem, end


def parse_zone(words: list[str], index: int) -> tuple[str, int]:
    """Return the time zone at `index` after a space, and its end; or "" and `index`."""
    for length in (3, 2, 1):
        if name := _ZONES.get(tuple(words[index : index + length])):
            is_adjective = length == 1 and not name.isupper() and words[index + 1] not in CLAUSE_END  # "central park"
            return ("", index) if is_adjective else (f" {name}", index + length)
    return "", index


def parse_named_time(words: list[str]) -> NumberSpan:
    zone, end = parse_zone(words, 1)
    return NumberSpan(0, end, Number(None, NAMED_TIMES[words[0]] + zone))


def parse_relative_clock(words: list[str], previous_word: str) -> NumberSpan | None:
    """Parse "half past five", "ten to nine", "quarter to midnight" or the British "half five"."""
    end = 1 + (words[0] == "a")
    minutes = {"half": "30", "quarter": "15"}.get(words[end - 1], "")
    is_fraction, expects_clock = bool(minutes), previous_word in BEFORE_CLOCK or previous_word in CLAUSE_END
    if not is_fraction:
        minutes, end = parse_cardinal(words, 0)
    if not minutes.isdigit() or not 0 < int(minutes) <= 30:
        return None
    has_unit = words[end] in ("minute", "minutes") and (words[end + 1] == "past" or previous_word in BEFORE_CLOCK)
    link = words[end := end + has_unit]
    if link not in _PAST and link not in _TO and words[0] != "half":
        return None
    end += link in _PAST or link in _TO
    if words[end] in NAMED_TIMES:
        hour, meridiem, end = "12", NAMED_TIMES[words[end]][-3:], end + 1
    else:
        hour, end = parse_cardinal(words, end)
        if not hour.isdigit() or not 1 <= int(hour) <= 12 or words[end] in UNITS or words[end] in VALUES:
            return None
        meridiem, end = parse_meridiem(words, end, hour, allows_day_part=True)
    zone, end = parse_zone(words, end)
    if link not in _TO:
        return NumberSpan(0, end, Number(None, f"{int(hour)}:{int(minutes):02}{meridiem}{zone}"))
    may_be_range = not (is_fraction or has_unit)
    is_unusual = may_be_range and int(minutes) % 5 != 0
    if may_be_range and previous_word in ("from", "in", "between"):
        return None
    if is_unusual and not (expects_clock and int(minutes) > int(hour)):
        return None
    if hour == "12":  # ten to noon is in the morning
        meridiem = _OPPOSITE_MERIDIEMS.get(meridiem, "")
    is_range = may_be_range and previous_word not in BEFORE_CLOCK and int(minutes) < int(hour)
    clock = f"{int(hour) - 1 or 12}:{60 - int(minutes)}{meridiem}{zone}"
    is_doubtful = is_unusual and previous_word != "at"  # "nine to five"
    return NumberSpan(0, end, Number(f"{minutes} to {hour}" if is_range else None, clock, doubtful=is_doubtful))
