"""Rules for differences in conditions and time expressions, and for truncated speech."""

from itertools import pairwise

from dashreply.semantics.analysis import SentenceAnalysis
from dashreply.semantics.rules.context import Context
from dashreply.text.numerals import HEDGES
from dashreply.text.resources import ENGLISH, get_word_set
from dashreply.text.tokeniser import NUMBER

_DANGLING_WORDS = get_word_set("status", "dangling")
_PREPOSITION_SENSES: dict[str, str] = ENGLISH["meaning"]["before_number"]


def has_one_sided_unless(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """Only one sentence has "unless", and no negation in the other compensates for it."""
    return ("unless" in left.vocabulary) != ("unless" in right.vocabulary) and left.is_negated == right.is_negated


def has_different_time_preposition(left: SentenceAnalysis, right: SentenceAnalysis, _: Context) -> bool:
    """As in "before six" and "after six"."""
    one_sided = left.vocabulary ^ right.vocabulary
    if NUMBER not in left.vocabulary or "not" in one_sided or one_sided.isdisjoint(_PREPOSITION_SENSES):
        return False
    left_senses, right_senses = _get_preposition_senses(left), _get_preposition_senses(right)
    return bool(left_senses and right_senses) and left_senses.isdisjoint(right_senses)


def is_truncated(transcript: SentenceAnalysis, reply: SentenceAnalysis, _: Context) -> bool:
    """`transcript` ends in a word that needs a continuation, and `reply` lacks that word: "sounds good but"."""
    last_word = transcript.sentence.words[-1]
    return last_word in _DANGLING_WORDS and last_word not in reply.vocabulary


def _get_preposition_senses(analysis: SentenceAnalysis) -> set[str]:
    words = [word for word in analysis.sentence.words if word not in HEDGES]
    prepositions = [word for word, following in pairwise(words) if following == NUMBER]
    return {sense for word in prepositions for sense in _PREPOSITION_SENSES.get(word, "").split()}
