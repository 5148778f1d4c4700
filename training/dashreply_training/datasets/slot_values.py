"""Fills a template's slots with plausible values, as a driver says them and as the product writes them."""

import random
import re
from collections.abc import Sequence
from functools import cache

from dashreply.text.days import WEEKDAYS
from dashreply.text.numerals import spell_number
from dashreply_training.replies import CORPUS_DIRECTORY

LEAD_INS = ("yeah", "oh", "hey", "okay", "so", "well", "the", "and", "just", "like", "i", "right", "look")
SUFFIXES = ("mate", "then", "okay", "love", "thanks", "actually", "you know", "by the way")

_SLOT = re.compile(r"<(d|time|day|money|code|name|place)>")

# Round values are listed more than once because people say them more often.
_ROUND_NUMBERS = (*range(1, 21), *range(5, 65, 5), *(5, 10, 15, 20, 25, 30, 40, 45) * 2, 90)
_PRICES = (*range(5, 105, 5), 12, 18, 32, 120, 150, 200, 250, 500)
_COUNTS = (2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8, 9, 10, 12)
_CLOCK_MINUTES = (*(0,) * 12, *(30,) * 6, *(15, 45) * 3, 5, 10, 20, 25, 35, 40, 50, 55)
# The first pattern to match the words around a number, which is replaced by "#", gives its possible values.
_VALUES_BY_CONTEXT: tuple[tuple[str, Sequence[int]], ...] = (
    (r"# (more |extra )?(min|sec|mile|kilomet|km)", _ROUND_NUMBERS),
    (r"# (more |extra )?(hour|hr|day|night|week|month|year)", (1, 2, 2, 3, 3, 4, 5, 6, 8)),
    (r"# (more |extra )?(dollar|buck|pound|quid|euro)", _PRICES),
    (r"# (percent|degrees)", range(5, 100, 5)),
    (r"\b(exit|junction|gate|room|number|route|highway|bus|page|table|bay|space|spot|flat) #", range(1, 100)),
    (r"\b(terminal|platform|track|level|floor|deck|option|choice) #", range(1, 10)),
    (r"\boven\b", (160, 180, 200, 220, 350, 375, 400, 425)),
    (r"\bin #(\W*$|,)", _ROUND_NUMBERS),
    # A number with no unit is most often money.
    (r"#(\W*$|,)", _PRICES + _COUNTS),
)
_PLURAL_UNIT = re.compile(r"^( (?:more |extra )?(?:min|minute|sec|second|mile|hour|hr|day|night|week|month|year))s\b")


def fill_template(template: str, rng: random.Random) -> tuple[str, list[str]]:
    """Return the sentence as it is said aloud, and its slots' values in order as the product writes them."""
    transcript, *rest = _SLOT.split(template)
    values: list[str] = []
    for slot, after in zip(rest[::2], rest[1::2], strict=True):
        if slot == "d":
            number = _choose_number(transcript, after, rng)
            spoken, written = verbalise_number(number), str(number)
            if number == 1:
                after = _PLURAL_UNIT.sub(r"\1", after)
        elif slot == "time":
            spoken, written = _choose_time(template, transcript, after, rng)
        elif slot == "day":
            spoken = written = rng.choice(WEEKDAYS).title()
        elif slot == "money":
            spoken, written = f"{verbalise_number(number := rng.choice(_PRICES))} dollars", f"${number}"
        elif slot == "code":
            letter, number = rng.choice("BCDFG"), rng.randint(1, 99)
            spoken, written = f"{letter} {verbalise_number(number)}", f"{letter}{number}"
        else:
            spoken = written = rng.choice([entry for entry in _load_entries(f"{slot}s.txt") if entry not in values])
        transcript += spoken + after
        values.append(written)
    return transcript, values


def verbalise_number(number: int) -> str:
    """Spell out a number from 0 to 999."""
    hundreds, rest = divmod(number, 100)
    return " ".join(
        [
            *([*spell_number(hundreds), "hundred"] if hundreds else []),
            *(spell_number(rest) if rest or not hundreds else []),
        ]
    )


def _choose_number(before: str, after: str, rng: random.Random) -> int:
    context = f"{before}#{after}".lower()
    return rng.choice(next((values for pattern, values in _VALUES_BY_CONTEXT if re.search(pattern, context)), _COUNTS))


def _choose_time(template: str, before: str, after: str, rng: random.Random) -> tuple[str, str]:
    hour, minute = rng.randint(1, 12), rng.choice(_CLOCK_MINUTES)
    written = f"{hour}:{minute:02}"
    digital = verbalise_number(hour)
    if minute:
        digital += f" {'oh ' if minute < 10 else ''}{verbalise_number(minute)}"
    # A sentence that names the part of the day could contradict "a m" or "p m".
    if rng.random() < 0.2 and not re.search(r"morning|noon|evening|night|\b[ap] ?m\b", template, re.IGNORECASE):
        meridiem = "a" if 6 <= hour <= 11 and rng.random() < 0.5 else "p"
        return f"{digital} {meridiem} m", f"{written} {meridiem}m"
    # Nobody says "the a quarter to nine train" or "past half past six".
    if re.search(r"\b(a|the|past) $", before, re.IGNORECASE) or after.startswith(" o'clock"):
        return digital, written
    return rng.choice([digital, digital, *_get_analogue_forms(hour, minute)]), written


def _get_analogue_forms(hour: int, minute: int) -> list[str]:
    if minute == 0:
        return [f"{verbalise_number(hour)} o'clock"]
    if minute == 30:
        return [f"half past {verbalise_number(hour)}"]
    distance = min(minute, 60 - minute)
    anchor = f"past {verbalise_number(hour)}" if minute < 30 else f"to {verbalise_number(hour % 12 + 1)}"
    amounts = ["quarter", "a quarter"] if distance == 15 else [verbalise_number(distance)]
    return [f"{amount} {anchor}" for amount in amounts]


@cache
def _load_entries(filename: str) -> list[str]:
    return (CORPUS_DIRECTORY / filename).read_text(encoding="utf-8").splitlines()
