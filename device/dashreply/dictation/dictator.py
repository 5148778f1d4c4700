"""Selects the likeliest hypothesis of an N-best list, and formats it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from dashreply.bundle.tables import Tables
from dashreply.dictation.formatting import Formatter, normalise_message
from dashreply.dictation.listed_names import Segment, segment_names
from dashreply.dictation.ngram_model import NGramModel
from dashreply.dictation.rescoring import RescoringFeatures, extract_calibration_features, extract_rescoring_features
from dashreply.nbest.hypotheses import Hypothesis
from dashreply.slots.slot_type import Gazetteers
from dashreply.text.numerals import is_numeral
from dashreply.text.written_numbers import write_numbers

_MAX_LOGIT = 30


class Dictation(NamedTuple):
    text: str  # ready to send
    probability: float  # that `text` is word for word what the driver said
    hypothesis_index: int  # of the hypothesis that `text` formats


class Dictator:
    def __init__(self, tables: Tables) -> None:
        self._model, self._formatter = NGramModel(tables), Formatter(tables)
        self._rescoring_weights: list[float] = tables["rescoring_weights"]
        self._list_weights: list[float] = tables["list_calibration_weights"]
        self._single_text_weights: list[float] = tables["single_text_calibration_weights"]

    def transcribe(self, hypotheses: Sequence[Hypothesis], gazetteers: Gazetteers) -> Dictation:
        """Return the dictation for the non-empty `hypotheses`, with names spelt as in `gazetteers`."""
        name_lists = [*filter(len, gazetteers.values())]
        listed_words = {
            word
            for names in name_lists
            for hypothesis in hypotheses
            for word in hypothesis.sentence.words
            if not self._model.has_word(word) and names.find_exact_match(word)
        }
        rows = extract_rescoring_features(hypotheses, self._model, listed_words)
        index, features = select_hypothesis(rows, self._rescoring_weights)
        weights = self._single_text_weights if is_single_text(hypotheses) else self._list_weights
        probability = 1 / (1 + math.exp(min(-math.sumprod(features, weights), _MAX_LOGIT)))
        hypothesis = hypotheses[index]
        text = normalise_message(hypothesis.message) or hypothesis.message
        segments = segment_names(text, name_lists, self._is_common_word) if name_lists else [Segment(text, False)]
        has_numbers = bool(hypothesis.sentence.numbers)
        text = " ".join([write_numbers(part) if has_numbers and not is_name else part for part, is_name in segments])
        return Dictation(self._formatter.finish_text(text, hypothesis), probability, index)

    def capitalise_names(self, text: str) -> str:
        return self._formatter.capitalise_names(text)

    def _is_common_word(self, word: str) -> bool:
        """Return whether the lower-case `word` is in the n-gram model, as an ordinary word or a contraction."""
        is_proper_noun = word != "i" and self._formatter.restore_case(word) != word
        return "'" in word or is_numeral(word) or (self._model.has_word(word) and not is_proper_noun)


def select_hypothesis(rows: Sequence[RescoringFeatures], weights: Sequence[float]) -> tuple[int, list[float]]:
    """Return the index of the row that scores highest under `weights`, and its calibration features."""
    scores = [math.sumprod(row, weights) for row in rows]
    index = scores.index(max(scores))
    return index, extract_calibration_features(rows, scores, index)


def is_single_text(hypotheses: Sequence[Hypothesis]) -> bool:
    """Return whether the host passed one text, so that no alternative shows how sure the recogniser was."""
    return len(hypotheses) == 1 == hypotheses[0].entry_count
