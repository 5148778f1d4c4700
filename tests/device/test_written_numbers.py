import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashreply.text.written_numbers import write_numbers

REWRITTEN = {
    "be there in twenty-five minutes.": "be there in 25 minutes.",
    "five to ten minutes": "5 to 10 minutes",
    "See you at six thirty, okay?": "See you at 6:30, okay?",
    "at six oh five": "at 6:05",
    "at quarter to nine": "at 8:45",
    "At seven p.m. today": "At 7 pm today",
    "at six in the morning": "at 6 in the morning",
    "at one": "at 1",
    "you owe me twelve fifty": "you owe me 12.50",
    "it was twelve dollars fifty": "it was $12.50",
    "twenty five thousand dollars": "$25,000",
    "a ten dollar bill": "a 10 dollar bill",
    "i lost ten pounds": "i lost 10 pounds",
    "twenty percent": "20%",
    "it's minus five": "it's -5",
    "room two twenty": "room 220",
    "the code is double oh seven one": "the code is 0071",
    "gate four b at six": "gate 4B at 6",
    "my plate is alpha bravo one two": "my plate is AB12",
    "two a day": "2 a day",
    "i have a four a.m. flight": "i have a 4 am flight",
}
UNCHANGED = "no one is home; that one; half an hour; at noon; a hundred times; at 5pm; $2 million; the twenty first"


@pytest.mark.parametrize(("spoken", "expected"), REWRITTEN.items())
def test_spoken_numbers_are_written_in_digits(spoken, expected):
    assert write_numbers(spoken) == expected


@pytest.mark.parametrize("text", UNCHANGED.split("; "))
def test_pronouns_set_phrases_and_digits_are_unchanged(text):
    assert write_numbers(text) == text


WORDS = "a at one two twenty thirty 5 oh half past to hundred and point double b p m dollars cents percent , um gate"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=12), st.lists(st.sampled_from(WORDS.split()), max_size=12))
def test_words_outside_numbers_are_preserved(before, after):
    assert "Maria's" in write_numbers(" ".join([*before, "Maria's", *after])).split()
