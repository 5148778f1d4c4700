"""Rules for the differences that no score may override: polarity, number, day and name."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from dashreply.semantics.analysis import (
    CLAUSE_ENDS,
    DATES,
    DAY_PARTS,
    FUNCTION_WORDS,
    NEGATIONS,
    NO,
    YES,
    SentenceAnalysis,
    get_content_stems,
    has_nested_content,
)
from dashreply.semantics.antonyms import find_antonym_pair
from dashreply.semantics.encoder import TAGGED_SLOTS
from dashreply.semantics.rules.context import Context
from dashreply.text.numerals import UNITS, Number
from dashreply.text.resources import ENGLISH, get_word_set
from dashreply.text.stemmer import stem_word
from dashreply.text.tokeniser import PAUSE

PERIODS = get_word_set("meaning", "days", "periods")

_IMPLICIT_NEGATIONS = get_word_set("meaning", "implicit_negations")
_DEGREE_WORDS, _NEGATION_RAISING_WORDS = get_word_set("meaning", "degrees"), get_word_set("meaning", "see_through")
_REVERSING_WORDS, _DAY_MODIFIERS = get_word_set("meaning", "reversing"), get_word_set("meaning", "which_day")
_ORDINALS: dict[str, str] = ENGLISH["meaning"]["ordinals"]


# Polarity


def has_negated_word(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """One sentence affirms a word that the other negates: "okay" and "not okay"."""
    return bool((left.negations and _negates(left, right)) or (right.negations and _negates(right, left)))


def has_negated_until(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """As in "home until six" and "not home until six", whose "not" is absent from `negations`."""
    return differs_in_not_until(left, right) and has_nested_content(left, right)


def has_opposite_answer(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """One sentence answers yes and the other no, to the same content."""
    return (
        left.answer * right.answer < 0
        and not (left.negations and right.negations)
        and not differs_in_not_until(left, right)
        and has_nested_content(left, right, YES | NO)
    )


def has_reversing_word(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """One sentence adds a word that reverses the other without a negation."""
    if left.negations or right.negations or _REVERSING_WORDS.isdisjoint(left.vocabulary ^ right.vocabulary):
        return False
    return left.content.keys() <= right.content.keys() or right.content.keys() <= left.content.keys()


def has_extra_negation(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """The sentence with more negations has all the content of the other."""
    if len(left.negations) == len(right.negations) or not _has_negation_word(left, right):
        return False
    fewer, more = sorted((left, right), key=lambda analysis: len(analysis.negations))
    is_bare_no = fewer.answer < 0 and not fewer.content  # "No." agrees with "I'm afraid not."
    return fewer.content.keys() <= more.content.keys() and not is_bare_no


def has_extra_idiomatic_negation(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """The content is equal, and one sentence has an extra negation inside an idiom, such as "can't wait"."""
    return (
        len(left.negations) == len(right.negations)
        and _has_negation_word(left, right)
        and left.content.keys() == right.content.keys()
        and _count_negation_words(left) != _count_negation_words(right)
    )


def differs_only_in_not(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """The vocabularies are equal apart from "not", whether or not it is inside an idiom."""
    return (left.vocabulary ^ right.vocabulary) - {"do", PAUSE} == {"not"}


def has_one_sided_negation(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    return left.is_negated != right.is_negated


def has_one_sided_no(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    return (left.answer < 0) != (right.answer < 0)


def differs_in_not_until(left: SentenceAnalysis, right: SentenceAnalysis) -> bool:
    """Return whether both sentences have "until" and exactly one has "not"."""
    both_have_until = "until" in left.vocabulary and "until" in right.vocabulary
    return both_have_until and ("not" in left.vocabulary) != ("not" in right.vocabulary)


def get_negated_words(analysis: SentenceAnalysis) -> list[str]:
    """Return the word that each negation of `analysis` applies to."""
    return [_find_negated_word(analysis.sentence.paused, index) for index in analysis.negations]


def _negates(negative: SentenceAnalysis, other: SentenceAnalysis) -> bool:
    implicit = _IMPLICIT_NEGATIONS & (other.vocabulary - negative.vocabulary)
    if implicit and (
        implicit - _DEGREE_WORDS or not get_content_stems(other) - implicit <= get_content_stems(negative)
    ):
        return False
    affirmed = _get_affirmed_stems(other) - _get_affirmed_stems(negative)
    if affirmed.isdisjoint(map(stem_word, get_negated_words(negative))):
        return False
    return find_antonym_pair(negative, other) is None or has_nested_content(negative, other, ("with", "one"))


def _get_affirmed_stems(analysis: SentenceAnalysis) -> set[str]:
    """Return the stems of the clauses that have no negation."""
    words = analysis.sentence.paused
    if not analysis.negations:
        return set(map(stem_word, words))
    boundaries = [-1, *(index for index, word in enumerate(words) if word in CLAUSE_ENDS), len(words)]
    return {
        stem_word(word)
        for start, end in pairwise(boundaries)
        if not any(start < index < end for index in analysis.negations)
        for word in words[start + 1 : end]
    }


def _find_negated_word(words: Sequence[str], negation_index: int) -> str:
    """Return the first content word after `negation_index`, or a neighbouring word if there is none ("I can't")."""
    following, raising_word = [], ""
    for word in words[negation_index + 1 :]:
        if word in CLAUSE_ENDS:
            break
        if word in _NEGATION_RAISING_WORDS:
            raising_word = word
        elif word not in FUNCTION_WORDS and (word, words[negation_index]) != ("one", "no"):
            return word
        following.append(word)
    if raising_word:
        return raising_word
    if following and words[negation_index - 1] != "can":
        return following[-1]
    return words[negation_index - 1] if negation_index else ""


def _has_negation_word(left: SentenceAnalysis, right: SentenceAnalysis) -> bool:
    return not (NEGATIONS.isdisjoint(left.vocabulary) and NEGATIONS.isdisjoint(right.vocabulary))


def _count_negation_words(analysis: SentenceAnalysis) -> int:
    words = analysis.sentence.words
    starts_with_negation = analysis.answer >= 0 and not NEGATIONS.isdisjoint(words[:1])
    return starts_with_negation + sum(word in NEGATIONS and previous != "or" for previous, word in pairwise(words))


# Number


def has_conflicting_number(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """Each sentence has a literal number that the other lacks."""
    if not (left.sentence.numbers and right.sentence.numbers):
        return False
    left_numbers, right_numbers = _get_literal_numbers(left), _get_literal_numbers(right)
    return _has_unmatched_number(left_numbers, right_numbers) and _has_unmatched_number(right_numbers, left_numbers)


def has_one_sided_number(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """Either sentence has a number or a number slot that the other lacks."""
    left_numbers, right_numbers = left.sentence.numbers, right.sentence.numbers
    return bool(left_numbers or right_numbers) and (
        _has_unmatched_number(left_numbers, right_numbers) or _has_unmatched_number(right_numbers, left_numbers)
    )


def has_unassignable_number(transcript: SentenceAnalysis, reply: SentenceAnalysis, _: Context) -> bool:
    """`transcript` has more numbers than `reply` can hold, or lacks a literal number of `reply`."""
    numbers = transcript.sentence.numbers
    return len(numbers) > len(reply.sentence.numbers) or _has_unmatched_number(_get_literal_numbers(reply), numbers)


def has_one_sided_ordinal(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """The ordinals differ, or only one sentence has some other word that starts with a digit."""
    one_sided = left.vocabulary ^ right.vocabulary
    if not one_sided.isdisjoint(_ORDINALS) and _look_up_words(left, _ORDINALS) != _look_up_words(right, _ORDINALS):
        return True
    return any(word[0].isdigit() and word not in _ORDINALS for word in one_sided)


def has_swapped_numbers(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """As in "2 adults and 3 children" and "3 adults and 2 children"."""
    return are_numbers_reversed(left, right) and [*left.content] == [*right.content]


def are_numbers_reversed(left: SentenceAnalysis, right: SentenceAnalysis) -> bool:
    return right.sentence.numbers != left.sentence.numbers == right.sentence.numbers[::-1]


def _look_up_words(analysis: SentenceAnalysis, table: Mapping[str, str]) -> set[str]:
    """Return the values in `table` for the words of `analysis`."""
    return {table[word] for word in analysis.vocabulary if word in table}


def _get_literal_numbers(analysis: SentenceAnalysis) -> list[Number]:
    return [number for number in analysis.sentence.numbers if not number.is_slot]


def _has_unmatched_number(numbers: Sequence[Number], others: Sequence[Number]) -> bool:
    distinct = set(others)
    return any(not any(_are_compatible(number, other) for other in distinct) for number in set(numbers) - distinct)


def _are_compatible(left: Number, right: Number) -> bool:
    """Return whether the values can be equal: "5" and "5:00 pm", "5" and "5 miles", "2 hours" and "120 minutes"."""
    if left.amount and right.amount:
        if left.amount == right.amount and not (left.unit and right.unit):
            return True
        return _normalise_quantity(left.amount, left.unit) == _normalise_quantity(right.amount, right.unit)
    if not (left.clock and right.clock):
        return False
    left_time, _, left_meridiem = left.clock.partition(" ")
    right_time, _, right_meridiem = right.clock.partition(" ")
    return left_time == right_time and (left_meridiem == right_meridiem or not (left_meridiem and right_meridiem))


def _normalise_quantity(amount: str, unit: str) -> tuple[object, ...]:
    dimension, scale = UNITS[unit or "minute"]
    is_integer = amount.isdigit() and not amount.startswith("0")
    return (int(amount) * scale, dimension) if is_integer else (amount, dimension, scale)


# Day


def has_conflicting_day(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """Both sentences name a day or month, and they share none."""
    left_dates = _get_dates(left)
    return bool(left_dates and (right_dates := _get_dates(right)) and left_dates.isdisjoint(right_dates))


def has_conflicting_day_part(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """Both sentences name a part of the day, and they share none."""
    if left.vocabulary.isdisjoint(DAY_PARTS) or right.vocabulary.isdisjoint(DAY_PARTS):
        return False
    return _look_up_words(left, DAY_PARTS).isdisjoint(_look_up_words(right, DAY_PARTS))


def has_one_sided_day(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """Only one sentence names a day or month. "today" is ignored, because it is often implied."""
    return not DATES.isdisjoint((left.vocabulary ^ right.vocabulary) - {"today"})


def has_different_day_modifier(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """As in "next Friday" and "last Friday"."""
    if _DAY_MODIFIERS.isdisjoint(left.vocabulary ^ right.vocabulary):
        return False
    return _get_day_modifiers(left) != _get_day_modifiers(right)


def _get_dates(analysis: SentenceAnalysis) -> frozenset[str]:
    dates = DATES & analysis.vocabulary
    return dates | {"today"} if "tonight" in analysis.vocabulary else dates


def _get_day_modifiers(analysis: SentenceAnalysis) -> set[str]:
    bigrams = pairwise(analysis.sentence.words)
    return {word for word, following in bigrams if word in _DAY_MODIFIERS and following in PERIODS}


# Name


def has_one_sided_name(left: SentenceAnalysis, right: SentenceAnalysis, context: Context) -> bool:
    """A name in either sentence is absent from the content of the other."""
    return any(name not in other.content for names, other in zip(context.names, (right, left)) for name in names)


def has_one_sided_name_slot(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    return not (left.vocabulary ^ right.vocabulary).isdisjoint(TAGGED_SLOTS)
