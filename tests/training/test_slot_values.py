"""Slot values have consistent spoken and written forms."""

import random
import re

import pytest

from dashreply_training.datasets.slot_values import fill_template, verbalise_number
from dashreply_training.replies import CORPUS_DIRECTORY


def sample_fillings(template: str) -> dict[str, list[str]]:
    rng = random.Random(0)
    return dict(fill_template(template, rng) for _ in range(5000))


@pytest.mark.parametrize(
    ("template", "transcript", "value"),
    [
        ("in <d> minutes", "in twenty five minutes", "25"),
        ("in <d> minutes", "in one minute", "1"),
        ("<d> more hours", "one more hour", "1"),
        ("send <d> dollars", "send two hundred fifty dollars", "250"),
        ("at <time>", "at half past six", "6:30"),
        ("at <time>", "at six thirty", "6:30"),
        ("at <time>", "at six oh five", "6:05"),
        ("at <time>", "at seven o'clock", "7:00"),
        ("at <time>", "at seven p m", "7:00 pm"),
        ("at <time>", "at quarter to nine", "8:45"),
        ("at <time>", "at quarter to one", "12:45"),
        ("ask <name>", "ask Priya", "Priya"),
        ("I'm at <place>", "I'm at the station", "the station"),
    ],
)
def test_spoken_and_written_forms_agree(template: str, transcript: str, value: str) -> None:
    assert sample_fillings(template)[transcript] == [value]


@pytest.mark.parametrize(("number", "words"), [(0, "zero"), (13, "thirteen"), (40, "forty"), (101, "one hundred one")])
def test_numbers_are_spelt_out(number: int, words: str) -> None:
    assert verbalise_number(number) == words


def test_values_are_ordered_and_fully_verbalised() -> None:
    for transcript, (name, other, time, number) in sample_fillings(
        "<name> and <name> come at <time> for <d> hours"
    ).items():
        assert transcript.startswith(f"{name} and {other} come")
        assert name != other
        assert ":" in time
        assert int(number) <= 12
        assert not re.search(r"[\d<>]", transcript)


def test_a_time_never_contradicts_the_part_of_the_day() -> None:
    assert not any(time.endswith("m") for (time,) in sample_fillings("at <time> tonight").values())


def test_text_without_slots_is_unchanged() -> None:
    assert fill_template("On my way.", random.Random(0)) == ("On my way.", [])


@pytest.mark.parametrize("filename", ["names.txt", "places.txt"])
def test_entries_are_distinct_and_fit_a_slot(filename: str) -> None:
    entries = (CORPUS_DIRECTORY / filename).read_text(encoding="utf-8").splitlines()
    assert len(set(entries)) == len(entries)
    assert all(1 <= len(entry.split()) <= 5 for entry in entries)
