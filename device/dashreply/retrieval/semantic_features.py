"""Binary features on which a reply and the hypotheses should agree."""

from dashreply.semantics.analysis import DAYS, Mood, SentenceAnalysis
from dashreply.semantics.encoder import TAGGED_SLOTS
from dashreply.text.numerals import UNITS

SEMANTIC_FEATURES = (
    "name",
    "place",
    "negated",
    "no",
    "question",
    "statement",
    "condition",
    "day",
    "number",
    "count",
    "time",
    "minutes",
    "hours",
)
_NAME, _PLACE = TAGGED_SLOTS


def extract_semantic_features(analysis: SentenceAnalysis) -> list[float]:
    """Return the SEMANTIC_FEATURES of `analysis`. For a hypothesis, the caller replaces the first two by tag scores."""
    words, numbers = analysis.vocabulary, analysis.sentence.numbers
    units = [UNITS.get(number.unit) for number in numbers]
    return [
        _NAME in words,
        _PLACE in words,
        analysis.is_negated,
        analysis.answer < 0,
        analysis.mood is Mood.QUESTION,
        analysis.mood is Mood.STATEMENT,
        analysis.conditional,
        not DAYS.isdisjoint(words) or "<day>" in words,
        bool(numbers),
        bool(numbers) and any(number.clock is None for number in numbers),
        bool(numbers) and any(number.amount is None for number in numbers),
        UNITS["minute"] in units,
        UNITS["hour"] in units,
    ]
