"""Selects the replacement for an ambiguous token, such as "2" or "ur", from its context."""

from functools import lru_cache
from zlib import crc32

from dashreply.bundle.tables import Tables
from dashreply.refinement.analysis import Candidate, Message, TokenAnalysis
from dashreply.refinement.language_model import UNKNOWN, LanguageModel
from dashreply.refinement.linear import Features, LinearModel
from dashreply.refinement.tokens import Casing, mask_digits

_MAX_STANDARD_WORD_COST = 13.0
_STANDARD_WORD_MARGIN_FACTOR = 3
_CACHE_SIZE = 512
_MAX_CACHED_LENGTH = 48

# A token's casing, the text of its two neighbours, and the ids of the previous, next and second next words.
Context = tuple[Casing, str, str, int, int, int]


def get_neighbour(message: Message, index: int, separator_index: int, model: LanguageModel) -> tuple[int, str]:
    """Return the word id and normalised text of the token at `index`, or of the punctuation at `separator_index`."""
    if not 0 <= index < len(message.tokens) or not message.separators[separator_index].isspace():
        return model.boundary_id, message.separators[min(separator_index, len(message.tokens))].strip()[:1]
    analysis = message.analyses[index]
    if analysis.unambiguous and analysis.candidates[0].text:
        candidate = analysis.candidates[0]
        words = candidate.text.lower().split(" ")
        return (candidate.last_id, words[-1]) if index < separator_index else (candidate.first_id, words[0])
    return analysis.word_id, "1" if analysis.folded == "1" else mask_digits(analysis.folded)  # "1 min" is singular


def get_context(message: Message, index: int, casing: Casing, model: LanguageModel) -> Context:
    previous_id, left = get_neighbour(message, index - 1, index, model)
    next_id, right = get_neighbour(message, index + 1, index + 1, model)
    second_id = next_id if next_id == model.boundary_id else get_neighbour(message, index + 2, index + 2, model)[0]
    return casing, left, right, previous_id, next_id, second_id


def extract_features(analysis: TokenAnalysis, context: Context, model: LanguageModel) -> list[Features]:
    """Return the features of each candidate of `analysis` in `context`."""
    casing, left, right, previous_id, next_id, second_id = context
    left_class, right_class = model.get_class(previous_id), model.get_class(next_id)
    names = (
        (
            f"\tc{casing._value_}\tl{left}\tr{right}\tL{left_class}\tR{right_class}\te{right[-3:]}\ts{right[-1:]}"
            f"\tB{left_class} {right_class}\tF{right_class} {model.get_class(second_id)}"
        )
        .encode()
        .split(b"\t")
    )
    return [
        Features(
            _compute_fluency(previous_id, analysis.word_id, next_id, candidate, model),
            [crc32(feature, candidate.key) for feature in names],
        )
        for candidate in analysis.candidates
    ]


def _compute_fluency(
    previous_id: int, word_id: int, next_id: int, candidate: Candidate, model: LanguageModel
) -> tuple[float, float]:
    """Return the decrease in left and right bigram cost when `candidate` replaces `word_id`."""
    if not candidate.text:
        return 0.0, model.get_cost(next_id, word_id) - model.get_cost(next_id, previous_id)
    return (
        model.get_cost(word_id, previous_id) - model.get_cost(candidate.first_id, previous_id),
        model.get_cost(next_id, word_id) - model.get_cost(next_id, candidate.last_id),
    )


class Disambiguator:
    """A log-linear model over a token's candidates."""

    def __init__(self, tables: Tables, model: LanguageModel) -> None:
        self._scorer, self._model = LinearModel(tables), model
        self._margin: float = tables["margin"]
        self._select_cached = lru_cache(_CACHE_SIZE)(self._select_in_context)

    def select_candidate(self, message: Message, index: int, casing: Casing) -> Candidate | None:
        """Return the best candidate for the token at `index`, or None if no score exceeds the margin."""
        context = get_context(message, index, casing, self._model)
        select = (
            self._select_cached if len(context[1]) + len(context[2]) <= _MAX_CACHED_LENGTH else self._select_in_context
        )
        return select(message.analyses[index], context)

    def _select_in_context(self, analysis: TokenAnalysis, context: Context) -> Candidate | None:
        scores = [*map(self._scorer.compute_score, extract_features(analysis, context, self._model))]
        best_score = max(scores)
        return analysis.candidates[scores.index(best_score)] if best_score > self._get_margin(analysis) else None

    def _get_margin(self, analysis: TokenAnalysis) -> float:
        # Wrongly replacing a standard word is more misleading than wrongly replacing a letter or a digit.
        is_standard_word = (
            len(analysis.folded) > 2
            and analysis.word_id != UNKNOWN
            and self._model.get_cost(analysis.word_id) < _MAX_STANDARD_WORD_COST
        )
        return self._margin * (_STANDARD_WORD_MARGIN_FACTOR if is_standard_word else 1)
