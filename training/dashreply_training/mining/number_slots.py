"""Replaces numbers, times, days, prices and codes with slots."""

from dashreply.text.codes import find_sentence_codes
from dashreply.text.days import find_days
from dashreply.text.numerals import CURRENCY_SYMBOLS, HEDGES, UNITS, Number
from dashreply.text.resources import get_word_set
from dashreply.text.tokeniser import NUMBER, PAUSE, Sentence, Token

_BEFORE_CLOCK = get_word_set("numbers", "before_clock")
_FIXED_PHRASES = ("an", "half an hour", "an hour and a half")  # the "an" of "an hour"
_CODE_LABELS = get_word_set("numbers", "labels") | get_word_set("codes", "labels")
_PRICE_WORDS = get_word_set("numbers", "price_words")
_CURRENCIES = frozenset(word for word in CURRENCY_SYMBOLS if word.endswith("s") or word in ("quid", "pence"))
_INVARIANT_UNITS = ("people", "percent", "quid")


def replace_numbers(sentence: Sentence) -> list[Token]:
    """Return the tokens of `sentence`, including pauses. The form of each NUMBER is a slot or a fixed phrase."""
    numbers, forms, markers = iter(sentence.numbers), enumerate(sentence.written), _find_typed_spans(sentence)
    tokens: list[Token] = []
    for word in sentence.paused:
        index, form = (-1, "") if word == PAUSE else next(forms)
        previous_words, number = [word for word, _ in tokens], next(numbers) if word == NUMBER else None
        if index in markers:
            tokens += [(NUMBER, markers[index])] if markers[index] else []
        elif number:
            tokens.append((NUMBER, _choose_slot(number, form.lower(), previous_words)))
        elif word in UNITS and previous_words[-1:] == [NUMBER] and tokens[-1][1] == "<d>":
            unit = word if previous_words[-2:-1] in (["a"], ["an"]) else _pluralise_unit(word)  # "a 10 minute drive"
            tokens.append((unit, unit))
        elif form or word not in UNITS:  # the tokeniser adds "minutes" to "half an hour"
            tokens.append((word, form))
    return tokens


def _find_typed_spans(sentence: Sentence) -> dict[int, str]:
    """Return, by word index, the marker of the first word of each day, price and code, and "" for its other words.

    "Today" and "tomorrow" stay as words, because replies with them are frequent enough to be templates of their own.
    """
    words, spans = ("", *sentence.words, ""), []
    for start, end, text in find_sentence_codes(sentence):
        is_mixed = not (text.isalpha() or text.isdigit()) and text.isalnum()
        if is_mixed and words[start] in _CODE_LABELS and words[end] not in ("a", "i", "am", "pm", "m"):
            spans.append((start, end, "<code>"))
    for index, word in enumerate(sentence.words):
        is_weight = words[index + 2] == "pounds" and _PRICE_WORDS.isdisjoint(words)
        if word == NUMBER and words[index + 2] in _CURRENCIES and not is_weight:
            spans.append((index, index + 2, "<money>"))
    spans += [
        (start, end, "<day>") for start, end, text in find_days(sentence) if not text.islower() or text[-3].isdigit()
    ]
    return {index: marker if index == start else "" for start, end, marker in spans for index in range(start, end)}


def _choose_slot(number: Number, form: str, previous_words: list[str]) -> str:
    previous_word = next((word for word in reversed(previous_words) if word not in HEDGES), "")
    is_hedged = previous_words[-1:] in (["around"], ["about"]) and previous_word not in ("in", "for")
    is_count = number.unit or previous_word in _BEFORE_CLOCK
    if form in _FIXED_PHRASES or (form == "one" and not is_count):
        return form
    is_clock = number.clock and (previous_word in _BEFORE_CLOCK or previous_word in ("from", "since") or is_hedged)
    return "<time>" if is_clock or number.amount is None else "<d>"


def _pluralise_unit(unit: str) -> str:
    """The runtime restores the singular when the value is 1."""
    return unit if unit.endswith("s") or unit in _INVARIANT_UNITS else f"{unit}s"
