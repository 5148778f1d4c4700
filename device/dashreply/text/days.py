"""Parses days and dates: "next tuesday", "the day after tomorrow", "the twelfth of march"."""

import re
from typing import NamedTuple

from dashreply.text.numerals import ORDINALS, VALUES
from dashreply.text.resources import ENGLISH, PhraseMatcher, get_word_set
from dashreply.text.tokeniser import NUMBER, Sentence

WEEKDAYS: list[str] = ENGLISH["days"]["weekdays"].split()
MONTH_LENGTHS: dict[str, int] = ENGLISH["days"]["month_lengths"]

_RELATIVE_DAYS = PhraseMatcher("days", "relative_days")
_PREFIXES, _SUFFIXES = PhraseMatcher("days", "prefixes"), PhraseMatcher("days", "suffixes")
_BEFORE_DATE, _AFTER_DATE = get_word_set("days", "before_date"), get_word_set("days", "after_date")
_TRIGGER_WORDS = frozenset(
    [*WEEKDAYS, *MONTH_LENGTHS, *ORDINALS, *(phrase.split("_")[-1] for phrase in get_word_set("days", "relative_days"))]
)
_WRITTEN_ORDINAL = re.compile(r"(\d\d?)(?:st|nd|rd|th)")
_YEAR = re.compile(r"(?:19|20)\d\d")
_PADDING = ("",) * 6


class DaySpan(NamedTuple):
    start: int
    end: int
    text: str


def find_days(sentence: Sentence) -> list[DaySpan]:
    """Return the non-overlapping days of `sentence`, with spans in `sentence.words` and their written forms."""
    if _TRIGGER_WORDS.isdisjoint(sentence.words) and not any(word[0].isdigit() for word in sentence.words):
        return []
    numbers = iter(sentence.numbers)
    words = [_get_digits(next(numbers).amount) if word == NUMBER else word for word in sentence.words]
    words += _PADDING
    spans, start = [], 0
    while start < len(sentence.words):
        text, end = _parse_named_day(words, start)
        if not text:
            text, end = _parse_date(words, start, start == 0 or words[start - 1] in _BEFORE_DATE)
        if text:
            spans.append(DaySpan(start, end, text))
        start = max(end, start + 1)
    return spans


def _get_digits(amount: str | None) -> str:
    return amount if amount and amount.isdigit() else NUMBER


def _parse_named_day(words: list[str], start: int) -> tuple[str, int]:
    """Parse a weekday or a relative day at `start`, with its modifiers and any date that follows it."""
    end = start + _PREFIXES.match_length(words, start)
    if words[end] in WEEKDAYS:
        end += 1
        date, date_end = _parse_date(words, end, allows_bare_ordinal=True)
        if date:
            return f"{_join_words(words[start:end])} {date}", date_end
    elif length := _RELATIVE_DAYS.match_length(words, start):
        end = start + length
    elif end > start and words[end] in ("today", "tomorrow"):  # "a week from today"
        end += 1
    else:
        return "", start
    end += _SUFFIXES.match_length(words, end)
    return _join_words(words[start:end]), end


def _parse_date(words: list[str], start: int, allows_bare_ordinal: bool) -> tuple[str, int]:
    """Parse "march twelfth", "the twelfth of march" or, if `allows_bare_ordinal`, "the twelfth" at `start`."""
    if (month := words[start]) in MONTH_LENGTHS:
        day, end = _parse_day_number(words, start + 1 + (words[start + 1] == "the"))
        text = f"{month.title()} {day}"
    else:
        day, end = _parse_day_number(words, start + (words[start] == "the"))
        is_ordinal, month_index = not words[end - 1].isdigit(), end + (words[end] == "of")
        if (month := words[month_index]) in MONTH_LENGTHS and (month != "may" or is_ordinal or month_index > end):
            text, end = f"{day} {month.title()}", month_index + 1
        elif 0 < day <= 31 and is_ordinal and allows_bare_ordinal and words[start] == "the":
            suffix = "th" if 10 < day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
            return (f"the {day}{suffix}", end) if words[end] in _AFTER_DATE or not words[end] else ("", start)
        else:
            return "", start
    if not 0 < day <= MONTH_LENGTHS[month]:
        return "", start
    return (f"{text} {words[end]}", end + 1) if _YEAR.fullmatch(words[end]) else (text, end)


def _parse_day_number(words: list[str], index: int) -> tuple[int, int]:
    """Return the value and the end of the ordinal or cardinal at `index`; the value is 0 if there is none."""
    word = words[index]
    if VALUES.get(word) in (20, 30) and ORDINALS.get(words[index + 1], 10) < 10:
        return VALUES[word] + ORDINALS[words[index + 1]], index + 2
    if match := _WRITTEN_ORDINAL.fullmatch(word):
        return int(match[1]), index + 1
    return int(word) if word.isdecimal() else ORDINALS.get(word, 0), index + 1


def _join_words(words: list[str]) -> str:
    return " ".join(word.title() if word in WEEKDAYS else word for word in words)
