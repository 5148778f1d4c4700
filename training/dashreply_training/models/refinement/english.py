"""Loads the built-in English training data: the corpus, and a lexicon with bigrams."""

import random
import re

from dashreply_training.datasets.slot_values import fill_template
from dashreply_training.models.refinement.language import Abbreviation, Language, Pair
from dashreply_training.models.refinement.language_model import NgramProbabilities
from dashreply_training.replies import CORPUS_DIRECTORY, load_unmatched, meanings, read_rows

_SLOT = re.compile(r"<\w+>")
_DIGITS = {"two": "2", "three": "4", "four": "4", "five": "2", "six": "8", "eight": "8", "ten": "4"}
_NUMBER_WORD = re.compile(rf"\b({'|'.join(_DIGITS)})\b(?!-)")


def load_english(tag: str, lexicon: NgramProbabilities, seed: int) -> Language:
    profanity = re.compile("|".join(read_corpus_lines("profanities.txt")))
    return Language(
        tag,
        pairs=[Pair(row["raw"], row["clean"]) for row in read_rows(CORPUS_DIRECTORY / "texting.tsv")],
        text=[*_generate_replies(random.Random(seed)), *load_unmatched("train"), *_generate_literal_uses()],
        abbreviations=[
            Abbreviation(row["raw"], row["clean"], row["ambiguous"] == "yes")
            for row in read_rows(CORPUS_DIRECTORY / "abbreviations.tsv")
        ],
        names=frozenset(name.lower() for name in read_corpus_lines("names.txt")),
        lexicon=lexicon,
        is_profane=lambda word: profanity.fullmatch(word) is not None,
    )


def substitute_digits(text: list[str]) -> list[str]:
    """Return the lines of `text` that have a number word, with an ambiguous digit substituted for it."""
    return [_NUMBER_WORD.sub(lambda match: _DIGITS[match[0]], line) for line in text if _NUMBER_WORD.search(line)]


def read_corpus_lines(name: str) -> list[str]:
    return (CORPUS_DIRECTORY / name).read_text("utf-8").splitlines()


def _generate_replies(rng: random.Random) -> list[str]:
    def fill_slots(template: str) -> str:
        values = iter(fill_template(template, rng)[1])
        return _SLOT.sub(lambda _: next(values), template)

    templates = [text for group in meanings() for text in group.written]
    digit_templates = [re.sub("<d>|<time>", lambda _: rng.choice("22448"), text) for text in templates]
    text = [
        *map(fill_slots, templates),
        *(fill_slots(text) for text, original in zip(digit_templates, templates) if text != original),
    ]
    return text + substitute_digits(text)


def _generate_literal_uses() -> list[str]:
    """Return sentences that use ambiguous tokens literally, with `#` expanded to digits and `@` to letters."""
    lines = [
        line.replace("#", digit).replace("@", letter)
        for line in read_corpus_lines("literal.txt")
        for digit in ("1248" if "#" in line else "#")
        for letter in ("bcdefhkmnoqrsuvwyBCDEKMNRUVY" if "@" in line else "@")
    ]
    return lines + [line.lower().rstrip(".?!") for line in lines]
