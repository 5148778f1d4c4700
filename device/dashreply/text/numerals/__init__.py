"""The grammar of spoken and written numbers: counts, digit strings, durations, prices and times of day."""

from dashreply.text.numerals.cardinals import (
    CURRENCY_SYMBOLS,
    HEDGES,
    HOMOPHONES,
    ORDINALS,
    UNITS,
    VALUES,
    Number,
    NumberSpan,
    is_numeral,
    spell_number,
)
from dashreply.text.numerals.grammar import SLOT_NUMBERS, find_numbers, parse_homophone

__all__ = [
    "CURRENCY_SYMBOLS",
    "HEDGES",
    "HOMOPHONES",
    "ORDINALS",
    "SLOT_NUMBERS",
    "UNITS",
    "VALUES",
    "Number",
    "NumberSpan",
    "find_numbers",
    "is_numeral",
    "parse_homophone",
    "spell_number",
]
