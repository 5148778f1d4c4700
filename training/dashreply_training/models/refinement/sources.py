"""Reads a refiner's training data: the user's files and the built-in data of their language."""

import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

from dashreply import limits
from dashreply.bundle.reader import read_bundle
from dashreply.errors import InputError
from dashreply.io.files import describe_path, locate_errors, read_lines
from dashreply_export.formats.table_file import read_table
from dashreply_training.models.refinement import korean
from dashreply_training.models.refinement.english import load_english
from dashreply_training.models.refinement.language import Language, Pair
from dashreply_training.models.refinement.language_model import split_phrases, unpack_language_model

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z0-9]{2,8})*", re.IGNORECASE | re.ASCII)
_MAX_CELL_LENGTH = 2_000  # aligning takes quadratic time


def load_language(tag: str, seed: int) -> Language:
    if not (match := _LANGUAGE_TAG.fullmatch(tag)):
        raise InputError("--language must be a tag such as en, ko or de-AT")
    if match[1].lower() == "en":
        return load_english(tag, unpack_language_model(read_bundle().sections.tables("refiner_words")), seed)
    return Language(tag, misspell_word=korean.misspell_word if match[1].lower() == "ko" else None)


def read_pairs(path: Path) -> list[Pair]:
    """Return the NFC-normalised pairs in the table at `path`, skipping rows that have no word on one side."""
    pairs = []
    for row, cells in read_table(path, Pair._fields):
        with locate_errors(path, row):
            texts = [limits.check_text(cells[name], f"the {name} text", _MAX_CELL_LENGTH) for name in Pair._fields]
        pair = Pair(*(normalize("NFC", text.strip()) for text in texts))
        if all(map(_has_words, pair)):
            pairs.append(pair)
    if not pairs:
        raise InputError(
            f"{describe_path(path)}: no usable rows; each needs words in both the raw and the clean column"
        )
    return pairs


def read_sentences(paths: Sequence[Path]) -> list[str]:
    sentences: list[str] = []
    for path in paths:
        previous_count = len(sentences)
        for row, line in enumerate(read_lines(path), 1):
            with locate_errors(path, row):
                sentence = normalize("NFC", limits.check_text(line, "the line", limits.MESSAGE_LENGTH).strip())
            if _has_words(sentence):
                sentences.append(sentence)
        if len(sentences) == previous_count:
            raise InputError(f"{describe_path(path)}: no usable lines; it needs clean text, a sentence a line")
    return sentences


def _has_words(text: str) -> bool:
    return any(split_phrases(text))
