"""Rewrites spoken numbers, times, prices and codes as people text them."""

import re
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from dashreply.text.codes import find_codes
from dashreply.text.numerals import CURRENCY_SYMBOLS, HEDGES, VALUES, NumberSpan, find_numbers
from dashreply.text.numerals.cardinals import SCALES, is_decimal
from dashreply.text.numerals.clocks import BEFORE_CLOCK, NAMED_TIMES
from dashreply.text.resources import get_word_set
from dashreply.text.tokeniser import PAUSE, Token, split_tokens

_LABELS, _PRICE_WORDS = get_word_set("numbers", "labels"), get_word_set("numbers", "price_words")
_CODE_LABELS = get_word_set("codes", "labels") | _LABELS
_LOCATIVES = get_word_set("numbers", "before_label")
_NOT_LABELS = (
    get_word_set("numbers", "before_clock", "before_time", "hedges", "not_labels")
    | get_word_set("meaning", "determiners", "prepositions", "days")
    | _PRICE_WORDS
)
_KEPT_AS_WORDS = frozenset([*NAMED_TIMES, "hour", "hours", "morning", "afternoon", "evening", "night"])
_TRAILING_PUNCTUATION = re.compile(r"[^\w%]*$")
_LEADING_PUNCTUATION = re.compile(r"[\"'“(]*")
_CONTEXT_LENGTH = 3  # words


class WrittenForm(NamedTuple):
    start: int
    end: int
    text: str


def write_numbers(text: str) -> str:
    """Return `text` with its spoken numbers in digits: "gate four b at six thirty" becomes "gate 4B at 6:30"."""
    chunks = text.split()
    chunk_tokens = [*map(split_tokens, chunks)]
    starts = [0, *accumulate(map(len, chunk_tokens))]
    tokens = [*chain.from_iterable(chunk_tokens)]
    for start, end, written in reversed(find_written_forms(tokens)):
        indices = [index for index in range(len(chunks)) if starts[index] < end and starts[index + 1] > start]
        first, last = indices[0], indices[-1]
        if all(word == PAUSE for word, _ in (*tokens[starts[first] : start], *tokens[end : starts[last + 1]])):
            prefix = _LEADING_PUNCTUATION.findall(chunks[first])[0]
            suffix = _TRAILING_PUNCTUATION.findall(chunks[last])[0]
            if chunks[last].lower().endswith(".m.") and last + 1 < len(chunks):  # the stop of "p.m." ends no sentence
                suffix = ""
            chunks[first : last + 1] = [prefix + written + suffix]
    return " ".join(chunks)


def find_written_forms(tokens: Sequence[Token]) -> list[WrittenForm]:
    """Return the spans of `tokens` that spell out a number, time, price or code, in order, with their written forms.

    A doubtful number, one that is already in digits, a lone "one" and set phrases such as "half an hour" have none.
    """
    words = [word for word, _ in tokens]
    forms = [form for span in find_codes(tokens) if (form := _write_code(words, *span))]
    for span in find_numbers(words):
        is_spelt = not VALUES.keys().isdisjoint(words[span.start : span.end]) or words[span.start] == "a"
        is_in_code = any(form.start < span.end and span.start < form.end for form in forms)
        if is_spelt and not is_in_code and not span.number.doubtful and (form := _write_number(words, span)):
            forms.append(form)
    return sorted(forms)


def has_label(words: Sequence[str], index: int) -> bool:
    """Return whether the number at `index` identifies a thing: after a listed label, or a noun as in "in pod 205"."""
    preposition, noun = ("", "", *words[:index])[-2:]
    return noun in _LABELS or (preposition in _LOCATIVES and noun.isalpha() and noun not in _NOT_LABELS)


def _write_code(words: Sequence[str], start: int, end: int, text: str) -> WrittenForm | None:
    """Letters next to digits are a code only after a label, or when they cannot be words or "a m" and "p m"."""
    letters = "".join(filter(str.isalpha, text))
    if not letters or letters == text or end - start == 1 or letters in ("AM", "PM") or PAUSE in words[start:end]:
        return None
    is_labelled = not _CODE_LABELS.isdisjoint(words[max(start - 2, 0) : start])
    if letters in ("A", "I"):
        is_code = is_labelled and text[0].isdigit() and words[end : end + 1] in ([], [PAUSE])
    else:
        is_code = is_labelled or (len(letters) > 1 and text[0] not in "AI") or (text[:2].isalpha() and text[1] != "I")
    return WrittenForm(start, end, text) if is_code else None


def _write_number(words: Sequence[str], span: NumberSpan) -> WrittenForm | None:
    start, end, number, implied_unit = span
    spoken, context = words[start:end], [w for w in words[max(start - _CONTEXT_LENGTH, 0) : start] if w not in HEDGES]
    previous_word, amount = "".join(context[-1:]), number.amount
    has_set_phrase = not _KEPT_AS_WORDS.isdisjoint(spoken)
    if number.price and not _PRICE_WORDS.isdisjoint(context) and previous_word not in BEFORE_CLOCK:
        return WrittenForm(start, end, number.price)
    is_round_time = number.price.endswith(("0", "5")) and not has_label(words, start) and words[start][0] != "0"
    if number.clock and (not amount or is_round_time):
        if has_set_phrase:  # "six in the morning" keeps its words after the digits
            return _write_leading_number(words, start, end)
        return WrittenForm(start, end, number.clock if "oclock" in spoken else number.clock.replace(":00 ", " "))
    if not amount or has_set_phrase or (spoken[0] == "a" and len(spoken) == 2 and not number.unit):  # "a hundred"
        return None
    if spoken == ["one"] and not number.unit and previous_word not in BEFORE_CLOCK and previous_word not in _LABELS:
        return None
    if amount.isdigit() and len(amount) > 4 and not SCALES.keys().isdisjoint(spoken):
        amount = f"{int(amount):,}"
    if words[end : end + 1] == ["p"] and amount.isdigit() and not _PRICE_WORDS.isdisjoint(context):
        return WrittenForm(start, end + 1, f"{amount}p")
    unit_end = end + (not implied_unit)
    is_weight = number.unit.startswith("pound") and not implied_unit and _PRICE_WORDS.isdisjoint(context)
    is_adjective = not number.unit.endswith("s") and amount != "1"  # "a ten dollar bill"
    if number.unit in CURRENCY_SYMBOLS and is_decimal(number.amount or "") and not (is_weight or is_adjective):
        if number.unit.startswith(("dollar", "pound", "euro")) and (implied_unit or words[end] == number.unit):
            return WrittenForm(start, unit_end, CURRENCY_SYMBOLS[number.unit] + amount)
    elif number.unit == "percent" == words[end]:
        return WrittenForm(start, unit_end, f"{amount}%")
    amount = amount.replace(" to ", " or " if "or" in spoken else " to " if "to" in spoken else "-")
    return WrittenForm(start, end, f"{amount} {implied_unit}".rstrip())


def _write_leading_number(words: Sequence[str], start: int, end: int) -> WrittenForm | None:
    """Return the form of the time in `words[start:end]` without the part of the day that follows it."""
    day_part_start = next((index for index in range(start, end) if words[index] in ("in", "at")), start)
    spans = find_numbers(["at", *words[start:day_part_start]])
    if not spans or not spans[0].number.clock:
        return None
    return WrittenForm(start, day_part_start, spans[0].number.clock.removesuffix(":00").replace(":00 ", " "))
