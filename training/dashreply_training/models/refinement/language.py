"""The built-in training data of a language, to which the user's files are added."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dashreply_training.models.refinement.language_model import NgramProbabilities


class Pair(NamedTuple):
    raw: str
    clean: str


class Abbreviation(NamedTuple):
    raw: str
    clean: str
    ambiguous: bool


@dataclass(frozen=True)
class Language:
    tag: str
    pairs: Sequence[Pair] = ()
    text: Sequence[str] = ()
    abbreviations: Sequence[Abbreviation] = ()
    names: frozenset[str] = frozenset()
    lexicon: NgramProbabilities | None = None  # covers nearly the whole vocabulary
    is_profane: Callable[[str], bool] = field(default=lambda word: False)
    misspell_word: Callable[[str, random.Random], str] | None = None  # synthesises errors if pairs are lacking
